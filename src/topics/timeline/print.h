/* print.h: a row for each interval, as text, JSON or CSV. */
#pragma once

#include "table/report.h"
#include "topics/timeline/timeline.h"

/* Text leaves out the columns that the trace lacks, and has bars on a terminal. */
void tm_report_timeline(struct tm_report *report, const struct tm_timeline *timeline);
