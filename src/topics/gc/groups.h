/* groups.h: the pauses of many traces, by group and in all. Times are nanoseconds. */
#pragma once

#include "base/notes.h"
#include "base/table.h"
#include "model/gc_table.h"
#include "table/report.h"
#include "transform/by_label.h"
#include "transform/filter.h"

struct tm_pause_group {
    const char *name;
    int64_t traces, collections;
    int64_t covered;    /* the time of each trace, once for each process that collected in it */
    tm_figures figures; /* the pauses that are known */
    size_t last_trace;  /* so that the processes of one trace count it once */
    /* These are set by tm_pause_groups_finish. */
    struct tm_distribution pauses;
    double paused_percent; /* not-a-number if the time of a trace is unknown */
};

/* Start with {.filter, .chooser, .names = tm_interner_make(pool)}. */
struct tm_pause_groups {
    const struct tm_gc_filter *filter;
    struct tm_label_chooser *chooser; /* gives each process its group, by the labels and `process` */
    size_t inputs;
    struct tm_interner names;
    TM_VEC(struct tm_pause_group) groups;
    struct tm_pause_group all;
};

struct tm_pause_input {
    struct tm_pool *pool; /* for scratch */
    tm_strings labels;    /* KEY=VALUE */
    int64_t covered;      /* may be TM_UNKNOWN */
};

void tm_add_recorded_pauses(struct tm_pause_groups *sum, const struct tm_pause_input *input,
                            const struct tm_summary *summary, const tm_collections *rows);
/* From a GC table in CSV. One without rows counts for `main_process`, which may be NULL. */
bool tm_add_stored_pauses(struct tm_pause_groups *sum, const struct tm_pause_input *input, const char *path,
                          const char *main_process, struct tm_error *error);
/* Also sorts the groups, by the time that they paused and the longest first. It fails if they have no trace. */
bool tm_pause_groups_finish(struct tm_pause_groups *sum, struct tm_notes *notes, struct tm_error *error);

/* `title` heads the column of the groups' names. */
void tm_report_pause_groups(struct tm_report *report, const struct tm_pause_groups *sum, const char *title);
