#include "topics/threads/print/starvation.h"

enum { SHOWN_BLOCKERS = 5 };

static const char *title_of(const struct tm_starvation *starvation)
{
    if (starvation->is_starved)
        return "Thread-pool starvation";
    return starvation->has_pool ? "Thread pool: no sign of starvation" : NULL;
}

void tm_report_starvation(struct tm_report *report, const struct tm_starvation *starvation)
{
    static const struct tm_report_column columns[] = {
        {.key = "blocked_ms", .title = "blocked"},
        {.key = "name", .title = "own frame"},
    };
    struct tm_pool_activity pool = starvation->activity;
    bool shown = starvation->has_pool;
    struct tm_value share = tm_share(starvation->blocked_percent);
    tm_report_section(report, "thread_pool", title_of(starvation));
    tm_report_fact(report, "starvation", NULL, tm_bool(starvation->is_starved));
    tm_report_fact(report, "starvation_adjustments", shown ? "Threads added since work stalled" : NULL,
                   tm_int(pool.starved));
    tm_report_fact(report, "blocking_adjustments", shown ? "Adjustments for blocked tasks" : NULL,
                   tm_int(pool.blocked));
    tm_report_fact(report, "most_threads", "Most worker threads",
                   tm_int(pool.most_threads ? pool.most_threads : TM_UNKNOWN));
    tm_report_fact(report, "blocked_ms", shown ? "Work items were blocked for" : NULL, tm_ms(starvation->blocked));
    tm_report_fact(report, "blocked_percent", shown && share.kind != TM_VALUE_NONE ? "Share of their time" : NULL,
                   share);
    TM_REPORT_TABLE(report, "blockers", NULL, columns);
    for (size_t i = 0; i < starvation->blockers.count && i < SHOWN_BLOCKERS; i++) {
        const struct tm_blocker *blocker = &starvation->blockers.at[i];
        TM_REPORT_ROW(report, tm_ms(blocker->blocked), tm_string(blocker->name));
    }
    tm_report_end(report);
    if (starvation->is_starved)
        tm_report_say(report, "Work items block pool threads, so others wait for a thread. Await in place of .Result, "
                              ".Wait() and Sleep, or move that work to threads of its own.");
    tm_report_end(report);
}
