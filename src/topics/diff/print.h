/* print.h: a comparison as a report, and as sentences for standard error and the page. */
#pragma once

#include "table/report.h"
#include "topics/diff/diff.h"

/* Markdown is made to be posted without standard error, so it ends with the `warnings`. */
void tm_print_diff(struct tm_report *report, const struct tm_diff *diff, const tm_strings *warnings);
/* Of a comparison with a limit: the verdict, and then a line for each function that it names. */
tm_strings tm_verdict_lines(struct tm_pool *pool, const struct tm_diff *diff);
/* The verdict if there is one, what was compared, and what grew beyond noise. */
tm_strings tm_comparison_lines(struct tm_pool *pool, const struct tm_diff *diff);
