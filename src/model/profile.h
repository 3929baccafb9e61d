/* profile.h: totals by stack, and optionally the samples in time. It holds anything that a pprof file can. */
#pragma once

#include "model/heap_graph.h"
#include "model/stack_tree.h"
#include "model/summary.h"

/* With Go's names. A time is in nanoseconds. */
struct tm_value_type {
    const char *type, *unit;
};

/* Text is an id in the tree's strings. A label has `text`, or else `number`. */
struct tm_label {
    int64_t number;
    uint32_t key, text, unit, zero;
};

/* Labels that only `top` asks for. The number of the second is the stack, in the same tree, that held the lock. */
#define TM_MESSAGE_LABEL "exception message"
#define TM_HOLDER_LABEL "lock holder"

struct tm_sample_key {
    struct tm_node_id stack;
    uint32_t labels;
    struct tm_process_id process; /* 0 if unknown, as is the thread */
    struct tm_thread_id thread;
    struct tm_route_id route; /* in the summary's requests */
};

struct tm_sample {
    struct tm_sample_key key;
    int64_t values[]; /* one for each column */
};

/* Samples with one key that follow each other without a gap. */
struct tm_run {
    int64_t start, weight;
    uint32_t sample, count;
};
typedef TM_VEC(struct tm_run) tm_runs;
typedef TM_VEC(tm_runs) tm_timelines; /* by thread, each in time order */

/* Lengthens the last run if `run` continues it. */
static inline void tm_runs_append(struct tm_pool *pool, tm_runs *runs, struct tm_run run)
{
    struct tm_run *last = runs->count ? &runs->at[runs->count - 1] : NULL;
    if (last && last->sample == run.sample && last->start + last->weight == run.start && last->count < INT32_MAX) {
        last->weight += run.weight;
        last->count += run.count;
    } else {
        TM_PUSH(pool, runs, run);
    }
}

/* A part of a sample that is spread evenly over a time. Unlike runs, extents overlap and have no order. */
struct tm_extent {
    int64_t start, length, weight;
    uint32_t sample, count;
};
typedef TM_VEC(struct tm_extent) tm_extents;

enum tm_weight { TM_WEIGHT_DEFAULT, TM_WEIGHT_COUNT, TM_WEIGHT_TIME, TM_WEIGHT_BYTES };

enum tm_cpu_counters { TM_COUNTERS_ABSENT, TM_COUNTERS_USED, TM_COUNTERS_IMPLAUSIBLE, TM_COUNTERS_OF_THREADS };

/* Time of some doubtful kind. */
struct tm_doubt {
    int64_t total;
    uint32_t frame; /* the named function that has the most of it */
    int64_t time;   /* of that function */
};

/* Times are in nanoseconds, and are those before any shaping. */
struct tm_estimate_facts {
    int64_t kept;                  /* samples that count as work */
    int64_t time;                  /* of the whole profile */
    struct tm_doubt guessed_work;  /* kept on a guess */
    struct tm_doubt guessed_wait;  /* left out only because the call was long */
    struct tm_doubt at_safe_point; /* sampled at a GC poll, which the work of other code may have led up to */
    int64_t unsampled;             /* the part that only the process's counters or its threads' clocks show */
    bool is_crowded;               /* the sampler often waited for a processor that the process was not using */
    enum tm_cpu_counters counters;
};

struct tm_profile {
    const char *name;
    struct tm_stack_tree *tree;       /* may be shared; the profile lives in its pool */
    const struct tm_summary *summary; /* NULL unless it comes from one trace */
    const struct tm_value_type *columns;
    size_t column_count;
    size_t shown;       /* the column that a viewer opens with */
    bool shown_by_user; /* so that text outputs do not prefer a count of samples */
    bool repaired;      /* --repair-stacks was given */
    bool has_roots;     /* from --by */
    struct tm_value_type period_type;
    int64_t period, start_utc, duration; /* 0 where unknown */
    tm_strings comments;                 /* those of an imported pprof file */
    struct tm_table samples;
    struct tm_interner label_sets;
    tm_timelines timelines; /* `weight` is of the last column */
    /* For a profile that can have no timelines, after a pass with TM_NEED_EXTENTS. Those of `latency` also cover the
     * requests that never end, which its samples have only with --to. */
    tm_extents extents;
    /* For `cpu` from thread samples: how many there were in all, and how they were judged. */
    int64_t offered;
    struct tm_estimate_facts estimate;
    enum tm_heap_lack heap_lack; /* of the managed snapshot that it was made from */
};

struct tm_profile *tm_profile_create(struct tm_stack_tree *tree, const char *name, const struct tm_value_type *columns,
                                     size_t column_count);
/* Adds `values` to the sample with this key, and gives its index. */
uint32_t tm_profile_add(struct tm_profile *profile, struct tm_sample_key key, const int64_t *values);

static inline const struct tm_sample *tm_profile_sample(const struct tm_profile *profile, uint32_t index)
{
    return tm_table_row(&profile->samples, index);
}

/* The set `labels` with `label` added. Sets are sorted by content, so equal ones have equal ids; 0 is the empty one.
 * With `replace`, earlier labels of that key go. */
uint32_t tm_profile_label(struct tm_profile *profile, uint32_t labels, struct tm_label label, bool replace);
uint32_t tm_profile_label_text(struct tm_profile *profile, uint32_t labels, const char *key, const char *text);
const struct tm_label *tm_profile_labels(const struct tm_profile *profile, uint32_t labels, size_t *count);
/* The text of the label with this key, as an id in the tree; 0 if the set has none. */
uint32_t tm_profile_label_value(const struct tm_profile *profile, uint32_t labels, const char *key);
int tm_label_compare(const struct tm_stack_tree *tree, const struct tm_label *a, const struct tm_label *b);

/* Makes the column that `weight` asks for the shown one. */
bool tm_profile_choose(struct tm_profile *profile, enum tm_weight weight, struct tm_error *error);
/* The column of folded stacks and manifests: samples where the profile counts those, unless the user chose. */
size_t tm_profile_folded_column(const struct tm_profile *profile);
/* The column of reports. It is that of folded stacks, except that samples of unequal time give way to the time. */
size_t tm_profile_text_column(const struct tm_profile *profile);
/* Whether it came from folded stacks, which have no unit. */
static inline bool tm_profile_is_untyped(const struct tm_profile *profile)
{
    return profile->column_count == 1 && !*profile->columns[0].unit;
}

/* For a profile of time, which has that in its last column. */
static inline int64_t tm_sample_time(const struct tm_profile *profile, const struct tm_sample *sample)
{
    return sample->values[profile->column_count - 1];
}

bool tm_profile_is_time(const struct tm_profile *profile, size_t column);
/* Outside pprof, times are shown in microseconds. */
int64_t tm_profile_display(const struct tm_profile *profile, size_t column, int64_t value);
const char *tm_profile_display_unit(const struct tm_profile *profile, size_t column);
int64_t tm_profile_total(const struct tm_profile *profile, size_t column);

/* Shares of the text column, in percent. */
struct tm_profile_quality {
    double unnamed_frames, truncated_stacks;
};
struct tm_profile_quality tm_profile_quality(const struct tm_profile *profile);
