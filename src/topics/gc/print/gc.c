/* gc.c: the reports on the collections of one trace and of several. */
#include "topics/gc/gc.h"

#include <math.h>

#include "topics/functions/print/ranking.h"
#include "topics/gc/groups.h"
#include "topics/gc/table.h"

static void report_cause(struct tm_report *report, const struct tm_gc_cause *cause)
{
    tm_report_fact(report, "count", NULL, tm_int(cause->count));
    tm_report_fact(report, "pause_ms", NULL, tm_ms(cause->pause));
    if (cause->stacks_title) {
        const struct tm_profile *profile = cause->stacks.profile;
        const char *unit = tm_profile_display_unit(profile, tm_profile_text_column(profile));
        tm_report_fact(report, "stack_unit", NULL, tm_string(unit));
    } else {
        tm_report_say(report, "The recording has no stacks for them.");
    }
    tm_report_stacks(report, &cause->stacks, cause->stacks_title);
}

static void report_cpu_share(struct tm_report *report, const struct tm_gc_cpu_share *share)
{
    tm_report_fact(report, "percent", NULL, tm_share(share->percent));
    tm_report_fact(report, "collector_ms", NULL, tm_ms(share->collecting));
    tm_report_fact(report, "cpu_ms", NULL, tm_ms(share->total));
}

static void report_growth(struct tm_report *report, const struct tm_growth *growth)
{
    tm_report_fact(report, "from_ms", NULL, tm_instant(growth->from));
    tm_report_fact(report, "to_ms", NULL, tm_instant(growth->to));
    tm_report_fact(report, "before_bytes", NULL, tm_bytes(growth->before));
    tm_report_fact(report, "after_bytes", NULL, tm_bytes(growth->after));
    tm_report_fact(report, "bytes_per_second", NULL, tm_bytes(growth->per_second));
}

static void report_finding(struct tm_report *report, const struct tm_gc_finding *finding)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_process *process = finding->process;
    const char *severity = tm_severity_name(finding->severity);
    const char *where = process ? tm_format(pool, " in %s", tm_gc_process_title(pool, process)) : "";
    bool has_pid = process && process->pid != UINT32_MAX;
    tm_report_section(report, NULL, tm_format(pool, "Finding (%s)%s: %s", severity, where, finding->message));
    tm_report_fact(report, "kind", NULL, tm_string(finding->kind));
    tm_report_fact(report, "severity", NULL, tm_string(severity));
    tm_report_fact(report, "pid", NULL, tm_int(has_pid ? process->pid : TM_UNKNOWN));
    tm_report_fact(report, "message", NULL, tm_string(finding->message));
    tm_report_fact(report, "advice", NULL, tm_string(finding->advice));
    tm_report_say(report, "Next: %s", finding->advice);
    if (finding->cause)
        report_cause(report, finding->cause);
    if (finding->cpu_share)
        report_cpu_share(report, finding->cpu_share);
    if (finding->heap_growth)
        report_growth(report, finding->heap_growth);
    if (finding->native_growth)
        report_growth(report, finding->native_growth);
    tm_report_end(report);
}

static void report_findings(struct tm_report *report, const tm_gc_findings *findings)
{
    tm_report_list(report, "findings", NULL);
    TM_EACH(const struct tm_gc_finding, finding, findings)
        report_finding(report, finding);
    if (!findings->count)
        tm_report_say(report, "No findings.");
    tm_report_end(report);
}

static const struct {
    const char *word, *why_more, *why_fewer;
} bases[] = {
    [TM_HEAP_BASIS_UNKNOWN] = {.why_more = "the trace does not say", .why_fewer = "the trace does not say"},
    [TM_HEAP_BASIS_TIME] = {.word = "time",
                            .why_more = "collecting cost more time than the target",
                            .why_fewer = "collecting cost less time than the target"},
    [TM_HEAP_BASIS_TIME_AND_MEMORY] = {.word = "time-and-memory",
                                       .why_more = "the time saved was worth the memory",
                                       .why_fewer = "the memory saved was worth the time"},
    [TM_HEAP_BASIS_FULL_COLLECTIONS] = {.word = "full-collections",
                                        .why_more = "full collections cost more time than the target",
                                        .why_fewer = "full collections cost less time than the target"},
};

static void report_heap_count_changes(struct tm_report *report, const tm_heap_count_changes *changes)
{
    static const struct tm_report_column columns[] = {
        {.key = "number", .title = "number"},
        {.key = "start_ms", .title = "start"},
        {.key = "from", .title = "from"},
        {.key = "to", .title = "to"},
        {.key = "cost_percent", .title = "cost"},
        {.key = "basis"},
        {.key = "why", .title = "why", .is_prose = true},
    };
    static const struct tm_heap_decision unknown = {.basis = TM_HEAP_BASIS_UNKNOWN, .cost_percent = NAN};
    TM_REPORT_TABLE(report, "heap_count_changes", "Changes in the number of heaps", columns);
    TM_EACH(const struct tm_heap_count_change, change, changes) {
        const struct tm_heap_decision *decision = change->decision ? change->decision : &unknown;
        const char *why =
            change->to > change->from ? bases[decision->basis].why_more : bases[decision->basis].why_fewer;
        TM_REPORT_ROW(report, tm_int(change->number), tm_instant(change->start), tm_int(change->from),
                      tm_int(change->to), tm_share(decision->cost_percent), tm_string(bases[decision->basis].word),
                      tm_string(why));
    }
    tm_report_end(report);
}

/* `name_key` spells a group's key. Without it the key is a number. */
static void report_groups(struct tm_report *report, const char *what, const struct tm_table *groups,
                          struct tm_value (*name_key)(uint32_t))
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_report_column columns[] = {
        {.key = what, .title = what},
        {.key = "count", .title = "count"},
        {.key = "pause_ms", .title = "paused"},
        {.key = "max_pause_ms", .title = "longest"},
    };
    TM_REPORT_TABLE(report, tm_format(pool, "by_%s", what), tm_format(pool, "By %s", what), columns);
    TM_EACH_ROW(const struct tm_gc_group, group, groups) {
        struct tm_value key = name_key ? name_key((uint32_t)group->key) : tm_int(group->key);
        int64_t pause = group->longest_pause == TM_UNKNOWN ? TM_UNKNOWN : group->pause;
        TM_REPORT_ROW(report, key, tm_int(group->count), tm_ms(pause), tm_ms(group->longest_pause));
    }
    tm_report_end(report);
}

static struct tm_value total_of(struct tm_distribution times)
{
    return tm_ms(times.count ? times.total : TM_UNKNOWN);
}

static void report_times_row(struct tm_report *report, const char *what, struct tm_distribution times)
{
    TM_REPORT_ROW(report, tm_string(what), tm_int(times.count), total_of(times), tm_ms(times.p50), tm_ms(times.p99),
                  tm_ms(times.max));
}

static void report_times(struct tm_report *report, const struct tm_gc_statistics *statistics)
{
    static const struct tm_report_column columns[] = {
        {.key = "of", .title = "of"},      {.key = "count", .title = "count"}, {.key = "total_ms", .title = "total"},
        {.key = "p50_ms", .title = "p50"}, {.key = "p99_ms", .title = "p99"},  {.key = "max_ms", .title = "max"},
    };
    TM_REPORT_TABLE(report, "times", "Times", columns);
    report_times_row(report, "suspensions", statistics->suspensions);
    report_times_row(report, "pauses", statistics->pauses);
    tm_report_end(report);
}

static void report_time_between(struct tm_report *report, struct tm_distribution between)
{
    int64_t mean = between.count ? between.total / between.count : TM_UNKNOWN;
    tm_report_fact(report, "between_mean_ms", "Time between, mean", tm_ms(mean));
    tm_report_fact(report, "between_p50_ms", "Time between, p50", tm_ms(between.p50));
    tm_report_fact(report, "between_max_ms", "Time between, max", tm_ms(between.max));
}

static void report_process(struct tm_report *report, const struct tm_gc_statistics *statistics)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_process *process = statistics->process;
    tm_report_section(report, NULL, tm_gc_process_title(pool, process));
    tm_report_fact(report, "pid", NULL, tm_int(process->pid == UINT32_MAX ? TM_UNKNOWN : process->pid));
    tm_report_fact(report, "process", NULL, tm_string(process->name));
    tm_report_fact(report, "gc_mode", "GC mode", tm_string(process->gc_mode));
    tm_report_fact(report, "collections", "Collections", tm_int((int64_t)statistics->count));
    tm_report_fact(report, "collections_in_all",
                   statistics->count < statistics->count_unfiltered ? "Without the filters" : NULL,
                   tm_int((int64_t)statistics->count_unfiltered));
    tm_report_fact(report, "pause_ms", "Paused", total_of(statistics->pauses));
    tm_report_fact(report, "paused_percent", "Share of the time", tm_share(statistics->paused_percent));
    report_time_between(report, statistics->between);
    tm_report_fact(report, "allocated_bytes_per_second", "Allocated each second",
                   tm_bytes(statistics->allocation_rate));
    tm_report_fact(report, "peak_heap_bytes", "Peak heap", tm_bytes(statistics->peak_heap));
    report_times(report, statistics);
    report_groups(report, "generation", &statistics->by_generation, NULL);
    report_groups(report, "type", &statistics->by_type, tm_gc_type_value);
    report_groups(report, "reason", &statistics->by_reason, tm_gc_reason_value);
    report_heap_count_changes(report, &statistics->heap_count_changes);
    tm_report_end(report);
}

static void report_summary(struct tm_report *report, const struct tm_gc_answer *found)
{
    tm_report_fact(report, "duration_ms", "Time covered", tm_ms(found->summary->to - found->summary->from));
    if (!found->chosen->count)
        tm_report_say(report, "No collections.");
    tm_report_main(report, "processes");
    tm_report_list(report, "processes", NULL);
    TM_EACH(const struct tm_gc_statistics, statistics, &found->processes)
        report_process(report, statistics);
    if (tm_report_wants_blank_row(report))
        report_process(report, &(struct tm_gc_statistics){.process = &(struct tm_process){0}});
    tm_report_end(report);
    report_findings(report, &found->findings);
}

/* Text has room for only some of the columns. */
static const char *title_of(const char *key)
{
    static const struct tm_report_column shown[] = {
        {.key = "pid", .title = "pid"},
        {.key = "number", .title = "number"},
        {.key = "start_ms", .title = "start"},
        {.key = "generation", .title = "gen"},
        {.key = "type", .title = "type"},
        {.key = "reason", .title = "reason"},
        {.key = "suspend_ms", .title = "suspend"},
        {.key = "pause_ms", .title = "pause"},
        {.key = "duration_ms", .title = "duration"},
        {.key = "heap_before_bytes", .title = "before"},
        {.key = "heap_after_bytes", .title = "after"},
        {.key = "promoted_bytes", .title = "promoted"},
    };
    for (size_t i = 0; i < TM_COUNT(shown); i++)
        if (strcmp(shown[i].key, key) == 0)
            return shown[i].title;
    return NULL;
}

static void report_rows(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows,
                        const char *key, const char *title)
{
    struct tm_report_column columns[TM_GC_COLUMNS];
    struct tm_value cells[TM_GC_COLUMNS];
    for (size_t i = 0; i < TM_GC_COLUMNS; i++)
        columns[i] = (struct tm_report_column){.key = tm_gc_column_names[i], .title = title_of(tm_gc_column_names[i])};
    tm_report_main(report, key);
    TM_REPORT_TABLE(report, key, title, columns);
    TM_EACH(const struct tm_collection, row, rows) {
        tm_collection_cells(summary, row, cells);
        tm_report_row(report, cells);
    }
    tm_report_end(report);
}

static void report_at_time(struct tm_report *report, const struct tm_gc_answer *found)
{
    tm_report_fact(report, "at_ms", "At", tm_instant(found->time));
    if (!found->running.count)
        tm_report_say(report, "No collection was in progress.");
    tm_report_context(report, "in_progress", tm_bool(true));
    report_rows(report, found->summary, &found->running, "collections", "In progress");
    tm_report_context(report, "in_progress", tm_bool(false));
    report_rows(report, found->summary, &found->nearest, "nearest", "Nearest");
}

void tm_print_gc(struct tm_report *report, const void *answer)
{
    const struct tm_gc_answer *found = answer;
    if (found->question.at.given) {
        report_at_time(report, found);
    } else if (found->question.lists) {
        if (!found->chosen->count)
            tm_report_say(report, "No collections.");
        report_rows(report, found->summary, found->chosen, "collections", NULL);
    } else {
        report_summary(report, found);
    }
}

static struct tm_value pause_of(const struct tm_pause_group *group)
{
    bool is_unknown = group->collections && !group->pauses.count;
    return tm_ms(is_unknown ? TM_UNKNOWN : group->pauses.total);
}

void tm_report_pause_groups(struct tm_report *report, const struct tm_pause_groups *sum, const char *title)
{
    const struct tm_pause_group *all = &sum->all;
    tm_report_fact(report, "traces", "Traces", tm_int(all->traces));
    tm_report_fact(report, "duration_ms", "Time covered", tm_ms(all->covered));
    tm_report_fact(report, "collections", "Collections", tm_int(all->collections));
    tm_report_fact(report, "pause_ms", "Paused", pause_of(all));
    tm_report_fact(report, "paused_percent", "Share of the time", tm_share(all->paused_percent));
    tm_report_fact(report, "p50_ms", "Pause p50", tm_ms(all->pauses.p50));
    tm_report_fact(report, "p99_ms", "Pause p99", tm_ms(all->pauses.p99));
    tm_report_fact(report, "max_ms", "Longest pause", tm_ms(all->pauses.max));
    const struct tm_report_column columns[] = {
        {.key = "traces", .title = "traces"},
        {.key = "duration_ms"},
        {.key = "collections", .title = "collections"},
        {.key = "pause_ms", .title = "paused"},
        {.key = "paused_percent", .title = "share"},
        {.key = "p50_ms", .title = "p50"},
        {.key = "p99_ms", .title = "p99"},
        {.key = "max_ms", .title = "max"},
        {.key = "group", .title = title},
    };
    tm_report_main(report, "groups");
    TM_REPORT_TABLE(report, "groups", tm_format(tm_report_pool(report), "By %s", title), columns);
    TM_EACH(const struct tm_pause_group, group, &sum->groups)
        TM_REPORT_ROW(report, tm_int(group->traces), tm_ms(group->covered), tm_int(group->collections), pause_of(group),
                      tm_share(group->paused_percent), tm_ms(group->pauses.p50), tm_ms(group->pauses.p99),
                      tm_ms(group->pauses.max), tm_string(group->name));
    tm_report_end(report);
}
