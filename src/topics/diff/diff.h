/* diff.h: a profile against its baselines, and whether it grew by more than a limit. */
#pragma once

#include "topics/functions/changes.h"

enum tm_work_unit { TM_PER_RUN, TM_PER_OPERATION, TM_PER_REQUEST };

struct tm_diff_question {
    struct tm_comparison how;
    struct tm_view_options view;
    enum tm_work_unit per; /* what the sides' `work` counts */
    bool has_limit;
    double limit;                        /* in percent of the old total */
    uint32_t old_snapshot, new_snapshot; /* where both sides are of one trace, and otherwise 0 */
};

/* An input as it was recorded, before any scaling. */
struct tm_diff_input {
    const char *name;
    int64_t duration; /* 0 if it is unknown, or if the profile is of one moment */
    int64_t total, work;
};

struct tm_diff {
    struct tm_diff_question question;
    const struct tm_profile *pair;
    size_t baselines;
    const struct tm_diff_input *inputs; /* the baselines, and then the new one */
    double old_work;                    /* the baselines' mean; 0 for TM_PER_RUN, like the next */
    int64_t new_work;
    struct tm_change total;
    struct tm_lone_stacks lone_stacks;
    tm_changes of_self, of_total;
    /* The verdict, which does not depend on the style of names. Without a limit, nothing fails. */
    bool fails, total_fails;
    /* The functions whose self weight is above the limit, or if only the total is, those that added most to it. */
    tm_changes regressions;
    /* Where nothing fails and --own was not given: a function whose total weight is above the limit, or NULL. */
    const struct tm_change *grew_in_callees;
};

/* `sides` has the baselines, and then the new one. NULL if they are unlike. */
const struct tm_diff *tm_diff_of(struct tm_pool *pool, const tm_sides *sides, const struct tm_diff_question *question,
                                 struct tm_error *error);
