/* changes.h: what differs between the sides of a pair from tm_compare. */
#pragma once

#include "table/report.h"
#include "topics/functions/changes.h"

/* The largest changes of self weight and of total weight. */
void tm_print_diff(struct tm_report *report, const struct tm_diff *diff);
/* The frames that grew most and shrank most, and the stacks that only one side has. */
void tm_report_growth(struct tm_report *report, const struct tm_profile *pair, uint32_t rows);
