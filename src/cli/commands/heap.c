/* heap.c: the command to summarise heap snapshots, and what grew between them. */
#include "topics/heap/heap.h"
#include "cli/snapshot_choice.h"
#include "topics/functions/print/changes.h"
#include "topics/heap/print.h"
#include "transform/compare.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
    tm_ids snapshots;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_snapshot_list_table, struct options, snapshots)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

enum { HEAP_ROWS = 40, GROWTH_ROWS = 20 }; /* without -n */

struct heap {
    const char *path;
    const struct tm_profile *profile;
    uint32_t pid;
    uint32_t snapshot; /* from 1; 0 if the file has none */
};
typedef TM_VEC(struct heap) heap_list;

static const char *title_of(struct tm_pool *pool, const struct heap *heap)
{
    bool is_one_of_several = heap->snapshot && heap->profile->summary->snapshots.count > 1;
    return is_one_of_several ? tm_format(pool, "%s, snapshot %u", heap->path, heap->snapshot) : heap->path;
}

static struct tm_value snapshot_of(const struct heap *heap)
{
    return tm_int(heap->snapshot ? heap->snapshot : TM_UNKNOWN);
}

static void report_heap(struct tm_call *call, struct options *options, struct tm_report *report,
                        const struct heap *heap)
{
    tm_report_section(report, NULL, title_of(call->pool, heap));
    tm_report_context(report, "file", tm_string(heap->path));
    tm_report_context(report, "snapshot", snapshot_of(heap));
    tm_report_fact(report, "file", NULL, tm_string(heap->path));
    tm_report_fact(report, "snapshot", NULL, snapshot_of(heap));
    tm_report_fact(report, "pid", "Process", tm_int(heap->pid == TM_NO_ID ? TM_UNKNOWN : heap->pid));
    tm_report_heap(report, heap->profile, options->view.rows ? options->view.rows : HEAP_ROWS);
    tm_report_snapshots(report, heap->profile->summary);
    tm_report_end(report);
}

static bool report_change(struct tm_call *call, struct options *options, struct tm_report *report,
                          const struct heap *old, const struct heap *new, struct tm_error *error)
{
    tm_call_about(call, new->path);
    struct tm_comparison how = {.source_names = tm_shows_source_names(&options->read, &options->printing)};
    const struct tm_profile *pair = tm_compare(call->pool, old->profile, new->profile, how, error);
    if (!pair)
        return false;
    if (old->pid != new->pid && old->pid != TM_NO_ID &&new->pid != TM_NO_ID)
        tm_warn(&call->notes,
                "its process id, %u, differs from that of %s, %u, so growth between them need not be a leak", new->pid,
                title_of(call->pool, old), old->pid);
    bool is_one_file = old->snapshot && old->profile->summary == new->profile->summary;
    tm_report_section(
        report, NULL,
        is_one_file ? tm_format(call->pool, "From snapshot %u to snapshot %u", old->snapshot, new->snapshot)
                    : tm_format(call->pool, "From %s to %s", title_of(call->pool, old), title_of(call->pool, new)));
    tm_report_fact(report, "old", NULL, tm_string(old->path));
    tm_report_fact(report, "new", NULL, tm_string(new->path));
    tm_report_fact(report, "old_snapshot", NULL, snapshot_of(old));
    tm_report_fact(report, "new_snapshot", NULL, snapshot_of(new));
    tm_report_growth(report, pair, options->view.rows ? options->view.rows : GROWTH_ROWS);
    tm_report_end(report);
    return true;
}

static void print_failure(struct tm_call *call, const char *path, const struct tm_error *error)
{
    tm_call_about(call, NULL);
    tm_print_error(path, error);
    call->status = TM_EXIT_FAILED;
}

/* Adds it to `heaps`, or says why it cannot be used. `number` is 0 for the last snapshot. */
static bool add_heap(struct tm_call *call, const struct options *options, struct tm_trace *trace, uint32_t number,
                     heap_list *heaps)
{
    struct tm_error error;
    call->subject = trace->path;
    const struct tm_profile *profile = tm_profile_of_snapshot(trace, options->profile, number, &error);
    if (profile && (profile->column_count != 2 || profile->shown != 1)) {
        tm_error_set(&error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "does not have just a count and a size for each stack; compare it with `tracemill diff`");
        profile = NULL;
    }
    if (!profile) {
        print_failure(call, trace->path, &error);
        return false;
    }
    uint32_t last = tm_trace_outer_snapshots(trace).last;
    TM_PUSH(call->pool, heaps,
            (struct heap){.path = trace->path,
                          .profile = profile,
                          .pid = tm_heap_pid(profile),
                          .snapshot = last && number ? number : last});
    return true;
}

static void report_snapshot(struct tm_call *call, struct options *options, struct tm_report *report,
                            struct tm_trace *trace, uint32_t number, heap_list *heaps)
{
    if (add_heap(call, options, trace, number, heaps))
        report_heap(call, options, report, &heaps->at[heaps->count - 1]);
}

/* A file that is given alone and without --snapshot is compared with its own first snapshot. */
static void report_operand(struct tm_call *call, struct options *options, struct tm_report *report, size_t place,
                           heap_list *heaps)
{
    const char *path = call->operands.at[place];
    struct tm_error error;
    struct tm_trace *trace = tm_call_read(call, path, &options->read, &error);
    if (!trace) {
        print_failure(call, path, &error);
        return;
    }
    struct tm_outer_snapshots outer = tm_trace_outer_snapshots(trace);
    bool is_alone = call->operands.count == 1 && !options->snapshots.count;
    if (is_alone && outer.first != outer.last && !trace->summary->snapshots.at[outer.last - 1].refusal) {
        add_heap(call, options, trace, outer.first, heaps);
        report_snapshot(call, options, report, trace, outer.last, heaps);
        return;
    }
    tm_ids numbers = tm_snapshots_of_operand(call, options->snapshots, place);
    TM_EACH(const uint32_t, number, &numbers)
        report_snapshot(call, options, report, trace, *number, heaps);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->profile.name = "heap";
    options->profile.by = TM_BY_NONE;
    options->profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    tm_plan_profile(call->pool, &options->profile, &options->read);
    struct tm_printing printing;
    if (!tm_check_snapshot_list(call, options->snapshots, error) ||
        !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    heap_list heaps = {0};
    tm_report_main(printing.report, "top");
    tm_report_list(printing.report, "heaps", NULL);
    for (size_t place = 0; place < call->operands.count; place++)
        report_operand(call, options, printing.report, place, &heaps);
    tm_report_end(printing.report);
    tm_report_list(printing.report, "changes", NULL);
    for (size_t i = 1; i < heaps.count; i++)
        if (!report_change(call, options, printing.report, &heaps.at[i - 1], &heaps.at[i], error))
            return false;
    tm_report_end(printing.report);
    return !heaps.count || tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_heap_command = {
    .name = "heap",
    .operands = "FILE...",
    .summary = "summarise heap snapshots, and what grew between them",
    .example = "tracemill heap morning.gcdump evening.gcdump",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .lacks = TM_WITH_ESTIMATE | TM_WITH_TIME_ORDER | TM_WITH_REQUESTS,
    .run = run,
};
