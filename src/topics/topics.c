/* topics.c: the table of topics. */
#include "topics/topic.h"

const struct tm_topic *const tm_topics[] = {
    &tm_events_topic,      &tm_info_topic,     &tm_top_topic,     &tm_top_n_topic,
    &tm_tree_topic,        &tm_lines_topic,    &tm_samples_topic, &tm_heap_topic,
    &tm_suspensions_topic, &tm_gc_topic,       &tm_jit_topic,     &tm_requests_topic,
    &tm_threads_topic,     &tm_timeline_topic, &tm_summary_topic, NULL,
};
