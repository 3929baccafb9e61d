/* topic.h: a subject that a user can ask about, from the events that it needs to the report that it prints.
 *
 * Plan one or more topics, read the trace once, and ask each for its answer, in any order. */
#pragma once

#include "profiles/trace.h"
#include "table/report.h"
#include "topics/functions/view.h"

/* Zeroed, it asks about the default profile, with the topic's default details, and lists no rows. */
struct tm_question {
    struct tm_profile_options profile; /* for the profiles that the answer is made from, and for its names */
    struct tm_view_options view;
    const char *group_label; /* the label of the samples that makes groups of a profile, or NULL */
    const void *details;     /* of a type that the topic declares; NULL for its defaults */
};

struct tm_topic {
    const char *name;
    unsigned needs;                               /* of the pass */
    const struct tm_collector *const *collectors; /* its own; ends with NULL. May be NULL */
    /* Adds what depends on the question, such as profiles or a collector's settings. May be NULL. */
    void (*plan)(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read);
    /* The answer lives in the trace's pool, and warnings go to its notes. NULL on failure, with TM_ERROR_MISSING if the
     * trace has nothing on the subject. */
    const void *(*answer)(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error);
    /* With `answer_profile`: sets in the question's options what the topic needs of its profile. May be NULL. */
    void (*choose_profile)(const void *details, struct tm_profile_options *options);
    /* In place of `answer`, for a topic that asks only about the question's profile, which may then be a sum of many
     * inputs. It may change the profile. */
    const void *(*answer_profile)(struct tm_pool *pool, struct tm_profile *profile, const struct tm_question *question,
                                  struct tm_notes *notes, struct tm_error *error);
    void (*print)(struct tm_report *report, const void *answer);
};

#define TM_COLLECTORS(...) ((const struct tm_collector *const[]){__VA_ARGS__, NULL})

/* Ends with NULL. */
extern const struct tm_topic *const tm_topics[];

extern const struct tm_topic tm_summary_topic;
extern const struct tm_topic tm_events_topic;
extern const struct tm_topic tm_info_topic;
extern const struct tm_topic tm_top_topic;
extern const struct tm_topic tm_top_n_topic;
extern const struct tm_topic tm_tree_topic;
extern const struct tm_topic tm_lines_topic;
extern const struct tm_topic tm_samples_topic;
extern const struct tm_topic tm_heap_topic;
extern const struct tm_topic tm_suspensions_topic;
extern const struct tm_topic tm_gc_topic;
extern const struct tm_topic tm_jit_topic;
extern const struct tm_topic tm_requests_topic;
extern const struct tm_topic tm_threads_topic;
extern const struct tm_topic tm_timeline_topic;

/* The options of the profile that `answer_profile` must be given. */
struct tm_profile_options tm_topic_profile(const struct tm_topic *topic, const struct tm_question *question);
/* Adds to `read` what the pass must keep for this question, which must outlive the pass. */
void tm_plan_topic(struct tm_pool *pool, const struct tm_topic *topic, const struct tm_question *question,
                   struct tm_read_options *read);
/* Asks a topic of either kind about one trace. */
const void *tm_ask_topic(const struct tm_topic *topic, struct tm_trace *trace, const struct tm_question *question,
                         struct tm_error *error);
