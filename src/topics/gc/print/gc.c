#include "topics/gc/print/gc.h"

#include "model/gc_columns.h"
#include "topics/gc/gc.h"
#include "topics/gc/print/findings.h"
#include "topics/gc/print/heap_count_changes.h"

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

static void report_process(struct tm_report *report, const struct tm_gc_statistics *statistics,
                           const tm_heap_count_changes *changes)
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
    tm_report_heap_count_changes(report, changes);
    tm_report_end(report);
}

void tm_report_gc(struct tm_report *report, const struct tm_summary *summary, const tm_collections *all,
                  const tm_collections *chosen, const struct tm_gc_evidence *evidence)
{
    struct tm_pool *pool = tm_report_pool(report);
    struct tm_collections_by_process of_all = tm_split_collections(pool, summary, all);
    struct tm_collections_by_process of_chosen = tm_split_collections(pool, summary, chosen);
    const tm_heap_count_changes *changes = tm_find_heap_count_changes(pool, summary, &of_all, evidence->heap_decisions);
    tm_report_fact(report, "duration_ms", "Time covered", tm_ms(summary->to - summary->from));
    if (!chosen->count)
        tm_report_say(report, "No collections.");
    tm_report_main(report, "processes");
    tm_report_list(report, "processes", NULL);
    TM_EACH(const struct tm_process_id, process, &of_chosen.processes) {
        struct tm_gc_statistics statistics =
            tm_gc_statistics_of(pool, summary, &of_all.rows[process->index], &of_chosen.rows[process->index]);
        report_process(report, &statistics, &changes[process->index]);
    }
    tm_report_end(report);
    tm_gc_findings findings = tm_find_in_gc(pool, summary, &of_all, evidence);
    tm_report_gc_findings(report, &findings);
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

void tm_report_gc_list(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows)
{
    if (!rows->count)
        tm_report_say(report, "No collections.");
    report_rows(report, summary, rows, "collections", NULL);
}

void tm_report_gc_at(struct tm_report *report, const struct tm_summary *summary, const tm_collections *rows,
                     int64_t time)
{
    struct tm_gc_moment moment = tm_gc_at(tm_report_pool(report), rows, time);
    tm_report_fact(report, "at_ms", "At", tm_instant(time));
    if (!moment.running.count)
        tm_report_say(report, "No collection was in progress.");
    tm_report_context(report, "in_progress", tm_bool(true));
    report_rows(report, summary, &moment.running, "collections", "In progress");
    tm_report_context(report, "in_progress", tm_bool(false));
    report_rows(report, summary, &moment.nearest, "nearest", "Nearest");
}
