/* verdicts.h: the table that shows why each kind of thread sample counts as work or as waiting. */
#pragma once

#include "table/report.h"
#include "topics/functions/view.h"

/* The profile's samples must have the label `verdict`. Guesses have a table of their own, since those are the rows
 * that a reader may want to overrule. */
void tm_report_verdicts(struct tm_report *report, struct tm_view *view);
