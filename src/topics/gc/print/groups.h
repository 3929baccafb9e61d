/* groups.h: the report of `gc` on several traces. */
#pragma once

#include "table/report.h"
#include "topics/gc/groups.h"

/* `title` heads the column of the groups' names. */
void tm_report_pause_groups(struct tm_report *report, const struct tm_pause_groups *sum, const char *title);
