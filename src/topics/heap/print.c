#include "topics/heap/print.h"

#include "topics/functions/print/changes.h"

enum { HEAP_ROWS = 40, GROWTH_ROWS = 20 }; /* without -n */

/* NULL for a whole snapshot. */
static const char *word_for(enum tm_heap_lack lack)
{
    static const char *const words[] = {
        [TM_HEAP_CAPPED] = "capped", [TM_HEAP_THINNED] = "thinned", [TM_HEAP_CUT] = "cut", [TM_HEAP_LOST] = "lost"};
    return words[lack];
}

static void report_contents(struct tm_report *report, const struct tm_heap *heap, uint32_t rows)
{
    struct tm_heap_contents contents = heap->contents;
    bool managed = contents.is_managed;
    tm_report_fact(report, "bytes", NULL, tm_int(contents.bytes));
    tm_report_fact(report, "megabytes", "Megabytes", tm_real((double)contents.bytes / 1e6));
    tm_report_fact(report, "allocations", managed ? "Objects" : "Allocations", tm_int(contents.allocations));
    tm_report_fact(report, "stacks", managed ? "Types" : "Distinct stacks", tm_int(contents.stacks));
    const char *lack = word_for(heap->profile->heap_lack);
    tm_report_fact(report, "incomplete", lack ? "Incomplete" : NULL, tm_string(lack));
    const struct tm_report_column columns[] = {
        {.key = "bytes", .title = "bytes"},
        {.key = "allocations", .title = managed ? "objects" : "allocations"},
        {.key = "name", .title = managed ? "type" : "frame"},
    };
    TM_REPORT_TABLE(report, "top", NULL, columns);
    for (uint32_t i = 0; i < contents.parts.count && i < rows; i++) {
        const struct tm_heap_part *part = tm_table_row(&contents.parts, i);
        const char *name = tm_tree_text(heap->profile->tree, part->name);
        if (tm_starts_with(name, TM_TYPE_MARK))
            name += strlen(TM_TYPE_MARK);
        TM_REPORT_ROW(report, tm_bytes(part->bytes), tm_int(part->allocations), tm_string(name));
    }
    tm_report_end(report);
}

void tm_report_snapshots(struct tm_report *report, const struct tm_summary *summary)
{
    static const struct tm_report_column columns[] = {
        {.key = "number", .title = "--snapshot"},
        {.key = "time_ms", .title = "at"},
        {.key = "pid", .title = "pid"},
        {.key = "refusal", .title = "refused because"},
        {.key = "incomplete", .title = "incomplete"},
    };
    bool is_listed = summary && (summary->snapshots.count > 1 || tm_report_is_data(report));
    TM_REPORT_TABLE(report, "snapshots", "Snapshots", columns);
    for (size_t i = 0; is_listed && i < summary->snapshots.count; i++) {
        const struct tm_snapshot *snapshot = &summary->snapshots.at[i];
        uint32_t pid = tm_summary_process(summary, snapshot->process)->pid;
        TM_REPORT_ROW(report, tm_int((int64_t)i + 1), tm_instant(snapshot->time),
                      tm_int(pid == UINT32_MAX ? TM_UNKNOWN : pid), tm_string(snapshot->refusal),
                      tm_string(snapshot->graph ? word_for(snapshot->graph->lack) : NULL));
    }
    tm_report_end(report);
}

static struct tm_value snapshot_of(const struct tm_heap *heap)
{
    return tm_int(heap->snapshot ? heap->snapshot : TM_UNKNOWN);
}

static void report_heap(struct tm_report *report, const struct tm_heap *heap, uint32_t rows)
{
    tm_report_section(report, NULL, heap->title);
    tm_report_context(report, "file", tm_string(heap->path));
    tm_report_context(report, "snapshot", snapshot_of(heap));
    tm_report_fact(report, "file", NULL, tm_string(heap->path));
    tm_report_fact(report, "snapshot", NULL, snapshot_of(heap));
    tm_report_fact(report, "pid", "Process", tm_int(heap->pid == UINT32_MAX ? TM_UNKNOWN : heap->pid));
    report_contents(report, heap, rows);
    tm_report_snapshots(report, heap->profile->summary);
    tm_report_end(report);
}

static void report_change(struct tm_report *report, const struct tm_heap *old, const struct tm_heap *new, uint32_t rows)
{
    struct tm_pool *pool = tm_report_pool(report);
    bool is_one_file = old->snapshot && old->profile->summary == new->profile->summary;
    tm_report_section(report, NULL,
                      is_one_file ? tm_format(pool, "From snapshot %u to snapshot %u", old->snapshot, new->snapshot)
                                  : tm_format(pool, "From %s to %s", old->title, new->title));
    tm_report_fact(report, "old", NULL, tm_string(old->path));
    tm_report_fact(report, "new", NULL, tm_string(new->path));
    tm_report_fact(report, "old_snapshot", NULL, snapshot_of(old));
    tm_report_fact(report, "new_snapshot", NULL, snapshot_of(new));
    tm_report_growth(report, new->change, rows);
    tm_report_end(report);
}

void tm_print_heaps(struct tm_report *report, const void *answer)
{
    const struct tm_heaps *heaps = answer;
    tm_report_main(report, "top");
    tm_report_list(report, "heaps", NULL);
    TM_EACH(const struct tm_heap, heap, &heaps->all)
        if (!heap->is_baseline)
            report_heap(report, heap, heaps->rows ? heaps->rows : HEAP_ROWS);
    tm_report_end(report);
    tm_report_list(report, "changes", NULL);
    for (size_t i = 1; i < heaps->all.count; i++)
        report_change(report, &heaps->all.at[i - 1], &heaps->all.at[i], heaps->rows ? heaps->rows : GROWTH_ROWS);
    tm_report_end(report);
}
