#include "cli/summed_pauses.h"

#include "pipeline/stored_pauses.h"
#include "transform/roots.h"

struct summing {
    const struct tm_read_options *read;
    struct tm_gc_filter filter;
    struct tm_pause_groups *sum;
};

/* `name` is NULL for a trace without collections, or a table that names no process. */
static void add_process(struct tm_input_walk *walk, struct tm_pool *pool, tm_strings labels, const char *name,
                        int64_t covered, const tm_collections *rows)
{
    const struct summing *summing = walk->context;
    tm_strings all = {0};
    TM_EACH(const char *, label, &labels)
        TM_PUSH(pool, &all, *label);
    TM_PUSH(pool, &all, tm_format(pool, "process=%s", name ? name : ""));
    const char *group = tm_group_of_labels(pool, &walk->chooser, &all);
    if (!group)
        return;
    tm_collections chosen = {0};
    TM_EACH(const struct tm_collection, row, rows)
        if (tm_gc_filter_takes(&summing->filter, row))
            TM_PUSH(pool, &chosen, *row);
    tm_pause_groups_add(summing->sum, *group ? group : "all", walk->taken + 1, covered, &chosen);
}

static bool add_stored(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                       struct tm_error *error)
{
    const struct tm_entry *entry = input->entry;
    tm_stored_processes processes = {0};
    if (!tm_read_stored_pauses(pool, input->path, &processes, error))
        return false;
    TM_EACH(const struct tm_stored_process, process, &processes)
        add_process(walk, pool, input->labels, process->name, entry->covered, &process->rows);
    if (!processes.count)
        add_process(walk, pool, input->labels, entry->process, entry->covered, &(tm_collections){0});
    return true;
}

static bool add_input(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                      struct tm_error *error)
{
    if (input->entry)
        return add_stored(walk, pool, input, error);
    const struct summing *summing = walk->context;
    const struct tm_trace *trace = tm_call_read_into(walk->inputs.caller, pool, input->path, summing->read, error);
    if (!trace)
        return false;
    const struct tm_summary *summary = trace->summary;
    int64_t covered = summary->to - summary->from;
    struct tm_collections_by_process split = tm_split_collections(pool, summary, trace->collections);
    TM_EACH(const struct tm_process_id, process, &split.processes)
        add_process(walk, pool, input->labels, tm_summary_process(summary, *process)->name, covered,
                    &split.rows[process->index]);
    if (!split.processes.count)
        add_process(walk, pool, input->labels, NULL, covered, trace->collections);
    return true;
}

static void warn_of_idle_groups(struct tm_notes *notes, const struct tm_pause_groups *sum)
{
    int64_t idle = 0;
    TM_EACH(const struct tm_pause_group, group, &sum->groups)
        idle += group->collections ? 0 : group->traces;
    if (idle)
        tm_warn(notes,
                "%.0f%% of the traces are in rows without collections; if they did not record any, the share of the "
                "time is too low",
                tm_percent(idle, sum->all.traces));
}

bool tm_call_summed_pauses(struct tm_call *call, struct tm_input_options *inputs, struct tm_read_options *read,
                           struct tm_pause_groups *sum, struct tm_error *error)
{
    if (inputs->roots & (TM_BY_THREAD | TM_BY_REQUEST))
        return tm_fail_usage(error,
                             "a collection pauses all threads and requests; give --by a label, trace or process");
    if (inputs->roots & TM_BY_PROCESS)
        TM_PUSH(call->lasting, &inputs->labels.by, "process");
    if (inputs->roots == TM_BY_DEFAULT && !inputs->labels.by.count)
        TM_PUSH(call->lasting, &inputs->labels.by, "trace");
    struct summing summing = {.read = read, .filter = read->gc_filter, .sum = sum};
    read->gc_filter = (struct tm_gc_filter){0};
    read->session.needs |= TM_NEED_COLLECTIONS;
    struct tm_input_walk walk = {
        .chooser = {.choice = &inputs->labels, .keys = tm_interner_make(call->pool)},
        .stored_name = TM_GC_PART,
        .strict = read->strict || !tm_has_several_inputs(call),
        .take = add_input,
        .context = &summing,
    };
    if (!tm_call_inputs(call, true, &walk.inputs, error) || !tm_walk_inputs(&walk, error))
        return false;
    tm_pause_groups_finish(sum);
    if (!tm_gc_filter_is_set(&summing.filter))
        warn_of_idle_groups(&call->notes, sum);
    return sum->all.traces || tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                                      "--where leaves no trace; `--by KEY` in place of it lists the values of a label");
}
