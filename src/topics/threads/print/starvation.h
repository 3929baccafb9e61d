/* starvation.h: the part of the report on threads that is about the thread pool. */
#pragma once

#include "table/report.h"
#include "topics/threads/starvation.h"

void tm_report_starvation(struct tm_report *report, const struct tm_starvation *starvation);
