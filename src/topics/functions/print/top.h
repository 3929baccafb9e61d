/* top.h: where the weight of a profile is, by function. */
#pragma once

#include "table/report.h"
#include "topics/functions/types.h"

struct tm_top_options {
    const char *focus; /* a part of a name, or NULL */
    bool stacks;
    bool has_groups; /* that follow this report, and whose rows are the main table */
};

bool tm_report_top(struct tm_report *report, struct tm_view *view, struct tm_top_options options,
                   struct tm_error *error);
/* As `dotnet-trace report topN` prints it. */
void tm_report_top_n(struct tm_report *report, struct tm_view *view, bool inclusive, bool verbose);
