/* threads.h: who is busy, with what, and whether the thread pool is starved. */
#pragma once

#include "model/chosen.h"
#include "table/report.h"
#include "topics/threads/threads.h"

void tm_report_threads(struct tm_report *report, const struct tm_chosen *choice, struct tm_thread_profiles profiles,
                       struct tm_view_options options);
