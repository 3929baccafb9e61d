/* starvation.c: the pool is starved when it says so, or when it adds threads, or stalls, because work items block. */
#include "report/threads.h"

/* Without a word from the pool itself, work items must be blocked for most of their time, and for long. */
enum { BLOCKED_PERCENT = 50, LONG_BLOCKED = 100000000, SHOWN_BLOCKERS = 5 };

struct blocking {
    int64_t working, blocked;
    struct tm_table blockers;
};

static struct blocking measure(struct tm_view *view, bool all_are_waits)
{
    enum { UNSEEN, IDLE, RUNNING, BLOCKED };
    struct blocking found = {.blockers = tm_ranking_make(view->pool)};
    struct verdict {
        uint32_t state, owner;
    } *verdicts = TM_ARRAY(view->pool, struct verdict, view->profile->tree->nodes.count);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        struct verdict *verdict = &verdicts[sample->key.stack];
        if (verdict->state == UNSEEN) {
            tm_view_load(view, sample->key.stack);
            *verdict = (struct verdict){!tm_view_serves_pool(view)             ? IDLE
                                        : all_are_waits || tm_view_waits(view) ? BLOCKED
                                                                               : RUNNING,
                                        tm_view_innermost_own(view, view->steps.count)};
        }
        found.working += verdict->state == IDLE ? 0 : sample->values[1];
        if (verdict->state == BLOCKED) {
            found.blocked += sample->values[1];
            tm_ranking_add(&found.blockers, verdict->owner, 0, sample, sample->values[1]);
        }
    }
    return found;
}

void tm_report_starvation(struct tm_report *report, const struct tm_summary *summary,
                          struct tm_thread_profiles profiles, struct tm_view_options options)
{
    static const struct tm_report_column columns[] = {{"blocked_ms", "blocked"}, {"name", "own frame"}};
    struct tm_pool_activity pool = {0};
    TM_EACH(const struct tm_process, process, &summary->processes) {
        if (!process->chosen)
            continue;
        pool.starved += process->pool.starved;
        pool.blocked += process->pool.blocked;
        pool.most_threads = TM_MAX(pool.most_threads, process->pool.most_threads);
    }
    const struct tm_profile *profile = profiles.wall ? profiles.wall : profiles.waits;
    struct tm_view view = profile ? tm_view_make(tm_report_pool(report), profile, options)
                                  : (struct tm_view){.pool = tm_report_pool(report)};
    struct blocking found = profile ? measure(&view, !profiles.wall) : (struct blocking){0};
    double share = tm_percent(found.blocked, found.working);
    bool starved = pool.starved || pool.blocked || (share >= BLOCKED_PERCENT && found.blocked >= LONG_BLOCKED);
    tm_report_section(report, "thread_pool",
                      starved                              ? "Thread-pool starvation"
                      : pool.most_threads || found.working ? "Thread pool: no sign of starvation"
                                                           : NULL);
    bool shown = pool.most_threads || found.working;
    tm_report_fact(report, "starvation", NULL, tm_bool(starved));
    tm_report_fact(report, "starvation_adjustments", shown ? "Threads added since work stalled" : NULL,
                   tm_int(pool.starved));
    tm_report_fact(report, "blocking_adjustments", shown ? "Adjustments for blocked tasks" : NULL,
                   tm_int(pool.blocked));
    tm_report_fact(report, "most_threads", "Most worker threads",
                   tm_int(pool.most_threads ? pool.most_threads : TM_UNKNOWN));
    tm_report_fact(report, "blocked_ms", shown ? "Work items were blocked for" : NULL,
                   tm_ms(profile ? found.blocked : TM_UNKNOWN));
    tm_report_fact(report, "blocked_percent", shown && profiles.wall ? "Share of their time" : NULL,
                   profiles.wall ? tm_share(share) : tm_int(TM_UNKNOWN));
    tm_ranking_sort(&view, &found.blockers);
    TM_REPORT_TABLE(report, "blockers", NULL, columns);
    for (uint32_t i = 0; profile && i < found.blockers.count && i < SHOWN_BLOCKERS; i++) {
        const struct tm_rank *rank = tm_table_row(&found.blockers, i);
        TM_REPORT_ROW(report, tm_ms(rank->weight), tm_string(tm_view_text(&view, rank->name)));
    }
    tm_report_end(report);
    if (starved)
        tm_report_say(report, "Work items block pool threads, so others wait for a thread. Await in place of .Result, "
                              ".Wait() and Sleep, or move that work to threads of its own.");
    tm_report_end(report);
}
