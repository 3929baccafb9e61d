/* heap_count_changes.h: the table of changes in the collector's number of heaps. */
#pragma once

#include "table/report.h"
#include "topics/gc/heap_count_changes.h"

void tm_report_heap_count_changes(struct tm_report *report, const tm_heap_count_changes *changes);
