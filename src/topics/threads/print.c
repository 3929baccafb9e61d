/* print.c: who is busy, with what, and whether the thread pool is starved. */
#include "topics/threads/threads.h"

enum { SHOWN_ROLES = 3 };

/* What both forms say of a thread. */
struct thread_row {
    const struct tm_thread_use *use;
    const struct tm_thread *thread;
    const struct tm_process *process;
    struct tm_value cpu, busy, share;
};

static struct thread_row row_of(const struct tm_summary *summary, const struct tm_thread_use *use, int64_t all_cpu)
{
    const struct tm_thread *thread = tm_summary_thread(summary, use->thread);
    struct thread_row row = {.use = use, .thread = thread, .process = tm_summary_process(summary, thread->process)};
    if (all_cpu != TM_UNKNOWN) {
        int64_t span = TM_MAX(summary->to - summary->from, use->cpu);
        row.cpu = tm_ms(use->cpu);
        row.busy = tm_share(tm_percent(use->cpu, span));
        row.share = tm_share(tm_percent(use->cpu, all_cpu));
    }
    return row;
}

static void report_thread_json(struct tm_report *report, const struct tm_stack_tree *tree, const struct thread_row *row)
{
    static const struct tm_report_column columns[] = {
        {.key = "percent"},
        {.key = "outermost"},
        {.key = "innermost"},
    };
    tm_report_section(report, NULL, NULL);
    tm_report_fact(report, "pid", NULL, tm_int(row->process->pid));
    tm_report_fact(report, "process", NULL, tm_string(tm_process_name(row->process)));
    tm_report_fact(report, "tid", NULL, tm_int(row->thread->tid));
    tm_report_fact(report, "name", NULL, tm_string(tm_thread_name(row->thread)));
    tm_report_fact(report, "cpu_ms", NULL, row->cpu);
    tm_report_fact(report, "busy_percent", NULL, row->busy);
    tm_report_fact(report, "cpu_percent", NULL, row->share);
    TM_REPORT_TABLE(report, "roles", NULL, columns);
    for (uint32_t i = 0; i < row->use->roles.count && i < SHOWN_ROLES; i++) {
        const struct tm_rank *role = tm_table_row(&row->use->roles, i);
        TM_REPORT_ROW(report, tm_share(tm_percent(role->weight, row->use->role_total)),
                      tm_string(tm_tree_text(tree, role->name)), tm_string(tm_tree_text(tree, role->second)));
    }
    tm_report_end(report);
    tm_report_end(report);
}

static void report_thread_text(struct tm_report *report, const struct tm_stack_tree *tree, const struct thread_row *row)
{
    struct tm_value blank = tm_string("");
    for (uint32_t i = 0; i < row->use->roles.count && i < SHOWN_ROLES; i++) {
        const struct tm_rank *role = tm_table_row(&row->use->roles, i);
        struct tm_value part = tm_share(tm_percent(role->weight, row->use->role_total));
        const char *frames = tm_tree_text(tree, role->name);
        if (role->second != role->name)
            frames = tm_format(tm_report_pool(report), "%s > %s", frames, tm_tree_text(tree, role->second));
        if (i == 0)
            TM_REPORT_ROW(report, tm_string(tm_process_name(row->process)), tm_int(row->thread->tid),
                          tm_string(tm_thread_name(row->thread)), row->busy, row->share, part, tm_string(frames));
        else
            TM_REPORT_ROW(report, blank, blank, blank, blank, blank, part, tm_string(frames));
    }
}

enum { SHOWN_BLOCKERS = 5 };

static const char *title_of(const struct tm_starvation *starvation)
{
    if (starvation->is_starved)
        return "Thread-pool starvation";
    return starvation->has_pool ? "Thread pool: no sign of starvation" : NULL;
}

static void report_starvation(struct tm_report *report, const struct tm_starvation *starvation)
{
    static const struct tm_report_column columns[] = {
        {.key = "blocked_ms", .title = "blocked"},
        {.key = "name", .title = "own frame"},
    };
    struct tm_pool_counts pool = starvation->counts;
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
    struct tm_stalls stalls = starvation->stalls;
    tm_report_fact(report, "stalled_ms", stalls.time ? "Work waited beside free processors" : NULL,
                   tm_ms(stalls.is_known ? stalls.time : TM_UNKNOWN));
    tm_report_fact(report, "longest_queue", stalls.time ? "Most work items that waited" : NULL,
                   tm_int(stalls.time ? stalls.longest_queue : TM_UNKNOWN));
    tm_report_fact(report, "likely_blocker", starvation->likely_blocker ? "Sampled entering a wait" : NULL,
                   tm_string(starvation->likely_blocker));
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

void tm_print_threads(struct tm_report *report, const void *answer)
{
    const struct tm_thread_uses *uses = answer;
    static const struct tm_report_column columns[] = {
        {.title = "process"},
        {.title = "tid"},
        {.title = "name"},
        {.title = "busy"},
        {.title = "of all CPU"},
        {.title = "share"},
        {.title = "outermost > innermost own frame"},
    };
    tm_report_fact(report, "thread_count", "Threads", tm_int((int64_t)uses->threads.count));
    tm_report_fact(report, "cpu_ms", "CPU", tm_ms(uses->cpu));
    tm_report_fact(report, "unsampled_ms", uses->unsampled ? "Of that, on no sampled thread" : NULL,
                   tm_ms(uses->unsampled));
    tm_report_main(report, "threads");
    TM_REPORT_TABLE(report, "threads", NULL, columns);
    for (size_t i = 0; i < uses->threads.count && i < uses->rows; i++) {
        struct thread_row row = row_of(uses->summary, &uses->threads.at[i], uses->cpu);
        if (tm_report_is_data(report))
            report_thread_json(report, uses->tree, &row);
        else
            report_thread_text(report, uses->tree, &row);
    }
    tm_report_end(report);
    report_starvation(report, &uses->starvation);
}
