/* print.h: what fills a heap, and the snapshots that a file has. */
#pragma once

#include "model/profile.h"
#include "table/report.h"

/* A `heap` profile's size, and its largest types or the frames that most allocations cross. */
void tm_report_heap(struct tm_report *report, const struct tm_profile *heap, uint32_t rows);
/* `summary` may be NULL. Text lists snapshots only where there is a choice among them. */
void tm_report_snapshots(struct tm_report *report, const struct tm_summary *summary);
