/* top.h: where the weight of a profile is, as the answers of tm_top_topic and tm_top_n_topic. Rankings are sorted. */
#pragma once

#include "table/report.h"
#include "topics/functions/functions.h"
#include "topics/functions/states.h"

struct tm_top_question {
    const char *focus, *type; /* parts of names, or NULL */
    bool stacks;
};

struct tm_top_n_question {
    bool inclusive, verbose;
};

struct tm_profile_group {
    const char *name;
    struct tm_profile *profile; /* it shares the tree of the whole */
    int64_t total;              /* of the text column */
};
typedef TM_VEC(struct tm_profile_group) tm_profile_groups;

typedef TM_VEC(struct tm_function_weight) tm_function_weights;

struct tm_top {
    struct tm_view view;
    struct tm_top_question asked;
    bool has_states;
    struct tm_state_weights states;
    /* Each of these is empty if no sample has a type, a message or a holder. */
    struct tm_table by_type, by_type_and_own_frame, by_message, by_holder, by_holder_and_waiter;
    tm_function_weights by_self, by_total;         /* as many as were asked for */
    struct tm_table library_callees, library_uses; /* with --own; see own.h */
    struct tm_focus focus;
    struct tm_ranked_stacks stacks; /* its profile is NULL if none are shown */
    const char *group_label;        /* or NULL */
    bool groups_are_main;           /* their rows are the main table */
    tm_profile_groups groups;       /* heaviest first */
    /* There may be thousands of groups, so each is weighed when its turn comes. The result lives in `pool`. */
    struct tm_top *(*weigh_group)(struct tm_pool *pool, const struct tm_top *whole,
                                  const struct tm_profile_group *group);
};

struct tm_top_n {
    struct tm_view view;
    struct tm_top_n_question asked;
    struct tm_table functions; /* of tm_function_weight */
};

void tm_print_top(struct tm_report *report, const void *answer);
/* As `dotnet-trace report topN` prints it. */
void tm_print_top_n(struct tm_report *report, const void *answer);
