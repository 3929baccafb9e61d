/* counts.c: how many events of each name the chosen threads logged. */
#include <stdlib.h>

#include "topics/events/collect.h"
#include "topics/events/print.h"
#include "topics/topic.h"

static int by_name(const void *left, const void *right)
{
    const struct tm_event_count *a = left, *b = right;
    int order = strcmp(a->provider, b->provider);
    return order ? order : strcmp(a->name, b->name);
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    if (read->processes.count || read->threads.count || read->session.from.given || read->session.to.given)
        tm_add_collector(&read->session, &tm_tally_collector, NULL);
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    const struct tm_table *tally = tm_result_state(trace->result, &tm_tally_collector);
    if (!tally)
        return trace->summary;
    struct tm_summary *summary = tm_copy(trace->pool, trace->summary, sizeof *summary);
    summary->counts.at = tm_copy(trace->pool, summary->counts.at, summary->counts.count * sizeof *summary->counts.at);
    TM_EACH(struct tm_event_count, count, &summary->counts)
        count->count = 0;
    summary->events = 0;
    TM_EACH_ROW(const struct tm_event_tally, row, tally) {
        struct tm_event_count key = {.provider = row->key.provider, .name = row->key.name};
        struct tm_event_count *count = bsearch(&key, summary->counts.at, summary->counts.count, sizeof key, by_name);
        if (count && tm_thread_is_chosen(trace->choice, row->key.thread)) {
            count->count += row->count;
            summary->events += row->count;
        }
    }
    return summary;
}

const struct tm_topic tm_events_topic = {
    .name = "events",
    .needs = TM_NEED_EVENTS,
    .plan = plan,
    .answer = answer,
    .print = tm_print_event_counts,
};
