#include "topics/heap/print.h"

#include "topics/heap/heap.h"

/* NULL for a whole snapshot. */
static const char *word_for(enum tm_heap_lack lack)
{
    static const char *const words[] = {
        [TM_HEAP_CAPPED] = "capped", [TM_HEAP_THINNED] = "thinned", [TM_HEAP_CUT] = "cut", [TM_HEAP_LOST] = "lost"};
    return words[lack];
}

void tm_report_heap(struct tm_report *report, const struct tm_profile *heap, uint32_t rows)
{
    struct tm_heap_contents contents = tm_heap_contents_of(tm_report_pool(report), heap);
    bool managed = contents.is_managed;
    tm_report_fact(report, "bytes", NULL, tm_int(contents.bytes));
    tm_report_fact(report, "megabytes", "Megabytes", tm_real((double)contents.bytes / 1e6));
    tm_report_fact(report, "allocations", managed ? "Objects" : "Allocations", tm_int(contents.allocations));
    tm_report_fact(report, "stacks", managed ? "Types" : "Distinct stacks", tm_int(contents.stacks));
    const char *lack = word_for(heap->heap_lack);
    tm_report_fact(report, "incomplete", lack ? "Incomplete" : NULL, tm_string(lack));
    const struct tm_report_column columns[] = {
        {.key = "bytes", .title = "bytes"},
        {.key = "allocations", .title = managed ? "objects" : "allocations"},
        {.key = "name", .title = managed ? "type" : "frame"},
    };
    TM_REPORT_TABLE(report, "top", NULL, columns);
    for (uint32_t i = 0; i < contents.parts.count && i < rows; i++) {
        const struct tm_heap_part *part = tm_table_row(&contents.parts, i);
        const char *name = tm_tree_text(heap->tree, part->name);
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
