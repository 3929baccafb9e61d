/* top.h: where the weight of a profile is, by function. */
#pragma once

#include "report/view.h"

struct tm_top_options {
    const char *focus; /* a part of a name, or NULL */
    bool stacks;
};

/* By function: the total in `weight`, a recursive one counted once, and the self weight in `other`. */
struct tm_table tm_weigh_functions(struct tm_view *view);
bool tm_report_top(struct tm_report *report, struct tm_view *view, struct tm_top_options options,
                   struct tm_error *error);
/* As `dotnet-trace report topN` prints it. */
void tm_report_top_n(struct tm_report *report, struct tm_view *view, bool inclusive, bool verbose);
/* Keeps the samples whose type has `part` in its name. Fails if none has. */
bool tm_keep_type(struct tm_profile *profile, const char *part, struct tm_error *error);
/* Reorders the ranks of tm_weigh_functions by self weight or by total. */
void tm_sort_functions(const struct tm_view *view, struct tm_table *functions, bool by_self);
