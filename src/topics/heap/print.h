/* print.h: what fills each heap, the snapshots that its file has, and what grew. */
#pragma once

#include "table/report.h"
#include "topics/heap/heap.h"

void tm_print_heaps(struct tm_report *report, const void *answer);
/* `summary` may be NULL. Text lists snapshots only where there is a choice among them. */
void tm_report_snapshots(struct tm_report *report, const struct tm_summary *summary);
