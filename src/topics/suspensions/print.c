/* print.c: suspensions by reason, the slow ones in full, heap counts and GC handles. */
#include "topics/suspensions/suspensions.h"

static const char *const reasons[] = {"other",    "gc",       "appdomain-shutdown", "code-pitching",
                                      "shutdown", "debugger", "gc-preparation",     "debugger-sweep"};
static const char *const handle_kinds[] = {"weak-short",  "weak-long", "strong",       "pinned",   "variable",
                                           "ref-counted", "dependent", "async-pinned", "sized-ref"};

struct writer {
    struct tm_report *report;
    struct tm_pool *pool;
    const struct tm_suspensions *data;
    const struct tm_summary *summary;
};

static struct tm_value name_of(struct writer *writer, const char *const *names, size_t count, uint32_t number)
{
    if (number < count)
        return tm_string(names[number]);
    return tm_string(number == UINT32_MAX ? "unknown" : tm_format(writer->pool, "%u", number));
}

static const struct tm_process *process_of(const struct writer *writer, struct tm_thread_id thread)
{
    const struct tm_summary *summary = writer->summary;
    const struct tm_process *process = tm_summary_process(summary, tm_summary_thread(summary, thread)->process);
    return tm_summary_process(summary, process->same_as);
}

static struct tm_value leaf_of(const struct writer *writer, struct tm_stack_ref where)
{
    return tm_string(where.stack.index
                         ? tm_frame_name(writer->data->tree, tm_tree_node(writer->data->tree, where.stack).frame)
                         : NULL);
}

static void put_totals(struct writer *writer)
{
    static const struct tm_report_column columns[] = {
        {.key = "pid", .title = "pid"},        {.key = "process", .title = "process"},
        {.key = "reason", .title = "reason"},  {.key = "count", .title = "count"},
        {.key = "slow", .title = "slow"},      {.key = "total_ms", .title = "total"},
        {.key = "max_ms", .title = "longest"},
    };
    int64_t count = 0, slow = 0;
    TM_EACH_ROW(const struct tm_process_suspensions, sum, &writer->data->totals) {
        count += sum->count;
        slow += sum->slow;
    }
    tm_report_fact(writer->report, "count", "Suspensions", tm_int(count));
    tm_report_fact(writer->report, "min_ms", "Slow above", tm_ms(writer->data->threshold));
    tm_report_fact(writer->report, "slow", "Slow", tm_int(slow));
    tm_report_main(writer->report, "reasons");
    TM_REPORT_TABLE(writer->report, "reasons", "Time to suspend, by reason", columns);
    TM_EACH_ROW(const struct tm_process_suspensions, sum, &writer->data->totals) {
        const struct tm_process *process = tm_summary_process(writer->summary, sum->key.process);
        TM_REPORT_ROW(writer->report, tm_int(process->pid), tm_string(tm_process_name(process)),
                      name_of(writer, reasons, TM_COUNT(reasons), sum->key.reason), tm_int(sum->count),
                      tm_int(sum->slow), tm_ms(sum->time), tm_ms(sum->longest));
    }
    tm_report_end(writer->report);
}

static void put_suspension(struct writer *writer, const struct tm_suspension *row, size_t rank)
{
    static const struct tm_report_column columns[] = {
        {.key = "first_ms", .title = "first"}, {.key = "last_ms", .title = "last"},  {.key = "count", .title = "count"},
        {.key = "tid", .title = "tid"},        {.key = "thread", .title = "thread"}, {.key = "provider"},
        {.key = "event", .title = "event"},    {.key = "leaf", .title = "leaf"},
    };
    struct tm_report *report = writer->report;
    const struct tm_thread *threads = writer->summary->threads.at;
    tm_report_section(report, NULL, tm_format(writer->pool, "Slow suspension %zu", rank));
    tm_report_fact(report, "start_ms", "Start", tm_instant(row->start));
    tm_report_fact(report, "suspend_ms", "Took", tm_ms(row->duration));
    tm_report_fact(report, "reason", "Reason", name_of(writer, reasons, TM_COUNT(reasons), row->reason));
    tm_report_fact(report, "pid", "Process", tm_int(process_of(writer, row->thread)->pid));
    tm_report_fact(report, "tid", "By thread", tm_int(threads[row->thread.index].tid));
    tm_report_fact(report, "thread", threads[row->thread.index].name ? "Named" : NULL,
                   tm_string(threads[row->thread.index].name));
    tm_report_fact(report, "leaf", row->where.stack.index ? "In" : NULL, leaf_of(writer, row->where));
    tm_report_fact(report, "unlisted_events", row->unlisted ? "Events not listed" : NULL, tm_int(row->unlisted));
    if (!row->meanwhile.count)
        tm_report_say(report, "No other thread logged anything meanwhile.");
    TM_REPORT_TABLE(report, "meanwhile", "Meanwhile, timed from its start", columns);
    TM_EACH(const struct tm_activity, seen, &row->meanwhile)
        TM_REPORT_ROW(report, tm_ms(seen->first - row->start), tm_ms(seen->last - row->start), tm_int(seen->count),
                      tm_int(threads[seen->thread.index].tid), tm_string(threads[seen->thread.index].name),
                      tm_string(seen->provider), tm_string(seen->event), leaf_of(writer, seen->where));
    tm_report_end(report);
    tm_report_end(report);
}

static void put_slow(struct writer *writer)
{
    tm_slow_suspensions chosen = writer->data->slow;
    size_t rows = writer->data->rows;
    tm_report_list(writer->report, "suspensions", NULL);
    for (size_t i = 0; i < chosen.count && i < rows; i++)
        put_suspension(writer, &chosen.at[i], i + 1);
    tm_report_end(writer->report);
    if (chosen.count > rows)
        tm_report_say(writer->report, "%zu more are slow; -n lists more.", chosen.count - rows);
}

static void put_heaps(struct writer *writer)
{
    static const struct tm_report_column columns[] = {
        {.key = "pid", .title = "pid"},
        {.key = "heap_count", .title = "heaps"},
        {.key = "collections", .title = "collections"},
        {.key = "first_ms", .title = "first at"},
        {.key = "min_gen0_budget_bytes", .title = "least"},
        {.key = "mean_gen0_budget_bytes", .title = "mean"},
        {.key = "max_gen0_budget_bytes", .title = "most"},
    };
    TM_REPORT_TABLE(writer->report, "heaps", "Heap counts, and the gen 0 budget of each heap", columns);
    TM_EACH(const struct tm_heap_choice, choice, &writer->data->heaps) {
        const struct tm_process *process = tm_summary_process(writer->summary, choice->process);
        TM_REPORT_ROW(writer->report, tm_int(process->pid), tm_int(choice->heaps), tm_int(choice->collections),
                      tm_instant(choice->first), tm_bytes(choice->budgets ? choice->least_budget : TM_UNKNOWN),
                      tm_bytes(choice->budgets ? choice->budget_sum / choice->budgets : TM_UNKNOWN),
                      tm_bytes(choice->budgets ? choice->most_budget : TM_UNKNOWN));
    }
    tm_report_end(writer->report);
}

static void put_handles(struct writer *writer)
{
    static const struct tm_report_column columns[] = {
        {.key = "pid", .title = "pid"},   {.key = "kind", .title = "kind"},
        {.key = "set", .title = "set"},   {.key = "destroyed", .title = "destroyed"},
        {.key = "live", .title = "live"},
    };
    TM_REPORT_TABLE(writer->report, "handles", "GC handles", columns);
    TM_EACH_ROW(const struct tm_process_handles, sum, &writer->data->handles)
        TM_REPORT_ROW(writer->report, tm_int(tm_summary_process(writer->summary, sum->key.process)->pid),
                      name_of(writer, handle_kinds, TM_COUNT(handle_kinds), sum->key.kind), tm_int(sum->set),
                      tm_int(sum->destroyed), tm_int(sum->live));
    tm_report_end(writer->report);
}

void tm_print_suspensions(struct tm_report *report, const void *answer)
{
    const struct tm_suspensions *data = answer;
    struct writer writer = {.report = report, .pool = tm_report_pool(report), .data = data, .summary = data->summary};
    put_totals(&writer);
    put_heaps(&writer);
    put_handles(&writer);
    put_slow(&writer);
    if (data->lack)
        tm_report_say(report, "The trace has no events about %s. To record them: %s", data->lack, data->how_to_record);
}
