/* threads.h: who is busy, with what, and whether the thread pool is starved. */
#pragma once

#include "report/view.h"

/* All by thread. Any may be NULL, but not all. */
struct tm_thread_profiles {
    const struct tm_profile *cpu, *wall, *waits;
};

void tm_report_threads(struct tm_report *report, const struct tm_summary *summary, struct tm_thread_profiles profiles,
                       struct tm_view_options options);
/* Its part about the thread pool. */
void tm_report_starvation(struct tm_report *report, const struct tm_summary *summary,
                          struct tm_thread_profiles profiles, struct tm_view_options options);
