/* print.h: a comparison as a report, and as sentences for standard error and the page. */
#pragma once

#include "table/report.h"
#include "topics/diff/diff.h"

/* Markdown is made to be posted without standard error, so it ends with the `warnings`. */
void tm_print_diff(struct tm_report *report, const struct tm_diff *diff, const tm_strings *warnings);
/* Of a comparison with a limit: the verdict, and then a line for each function that it names. */
tm_strings tm_verdict_lines(struct tm_pool *pool, const struct tm_diff *diff);
/* The verdict if there is one, the change of the total, and what grew beyond noise. */
tm_strings tm_comparison_lines(struct tm_pool *pool, const struct tm_diff *diff);
/* Sentences that say how the old weights were scaled, or that they were not. */
const char *tm_scaling_text(struct tm_pool *pool, const struct tm_diff *diff);
/* Such as `request`. NULL for TM_PER_RUN. */
const char *tm_work_unit_name(enum tm_work_unit per);
