#include "topics/gc/groups.h"

#include <math.h>
#include <stdlib.h>

#include "topics/gc/table.h"

static void add(struct tm_pool *pool, struct tm_pause_group *group, size_t trace, int64_t covered,
                const tm_collections *rows)
{
    if (group->last_trace != trace)
        group->traces++;
    group->last_trace = trace;
    group->collections += (int64_t)rows->count;
    bool is_timed = covered != TM_UNKNOWN && group->covered != TM_UNKNOWN;
    group->covered = is_timed ? tm_add(group->covered, covered) : TM_UNKNOWN;
    TM_EACH(const struct tm_collection, row, rows)
        if (row->pause != TM_UNKNOWN)
            TM_PUSH(pool, &group->figures, row->pause);
}

/* `name` is NULL for a trace without collections, or a table that names no process. */
static void add_process(struct tm_pause_groups *sum, const struct tm_pause_input *input, const char *name,
                        const tm_collections *rows)
{
    tm_strings labels = {0};
    TM_EACH(const char *, label, &input->labels)
        TM_PUSH(input->pool, &labels, *label);
    TM_PUSH(input->pool, &labels, tm_format(input->pool, "process=%s", name ? name : ""));
    const char *group = tm_group_of_labels(input->pool, sum->chooser, &labels);
    if (!group)
        return;
    struct tm_pool *pool = sum->names.pool;
    const tm_collections *chosen = tm_filter_collections(input->pool, sum->filter, rows);
    uint32_t id = tm_intern_string(&sum->names, *group ? group : "all");
    TM_COVER(pool, &sum->groups, id);
    sum->groups.at[id].name = tm_interned(&sum->names, id);
    add(pool, &sum->groups.at[id], sum->inputs, input->covered, chosen);
    add(pool, &sum->all, sum->inputs, input->covered, chosen);
}

void tm_add_recorded_pauses(struct tm_pause_groups *sum, const struct tm_pause_input *input,
                            const struct tm_summary *summary, const tm_collections *rows)
{
    sum->inputs++;
    struct tm_collections_by_process split = tm_split_collections(input->pool, summary, rows);
    TM_EACH(const struct tm_process_id, process, &split.processes)
        add_process(sum, input, tm_summary_process(summary, *process)->name, &split.rows[process->index]);
    if (!split.processes.count)
        add_process(sum, input, NULL, rows);
}

static uint32_t number_named(const char *word, const char *(*name_of)(uint32_t))
{
    for (uint32_t number = 0; name_of(number); number++)
        if (strcmp(word, name_of(number)) == 0)
            return number;
    return UINT32_MAX;
}

/* It has only what the filters and the sums need. */
static struct tm_collection collection_of(const char *const cells[TM_GC_COLUMNS])
{
    return (struct tm_collection){
        .generation = *cells[TM_GC_COLUMN_GENERATION] ? strtoll(cells[TM_GC_COLUMN_GENERATION], NULL, 10) : TM_UNKNOWN,
        .type = number_named(cells[TM_GC_COLUMN_TYPE], tm_gc_type_name),
        .reason = number_named(cells[TM_GC_COLUMN_REASON], tm_gc_reason_name),
        .pause = *cells[TM_GC_COLUMN_PAUSE] ? tm_round(strtod(cells[TM_GC_COLUMN_PAUSE], NULL) * 1e6) : TM_UNKNOWN,
    };
}

static bool fail_with_advice(struct tm_error *error)
{
    if (error->kind == TM_ERROR_DAMAGED)
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "is no whole GC table; delete it and run the batch again");
    return false;
}

bool tm_add_stored_pauses(struct tm_pause_groups *sum, const struct tm_pause_input *input, const char *path,
                          const char *main_process, struct tm_error *error)
{
    struct stored_process {
        int64_t pid; /* the key */
        const char *name;
        tm_collections rows;
    };
    struct tm_gc_csv csv;
    if (!tm_gc_csv_open(&csv, input->pool, path, error))
        return fail_with_advice(error);
    struct tm_table processes = tm_table_make(input->pool, sizeof(int64_t), sizeof(struct stored_process));
    while (tm_gc_csv_next(&csv)) {
        int64_t pid = strtoll(csv.cells[TM_GC_COLUMN_PID], NULL, 10);
        struct stored_process *process = tm_table_put(&processes, &pid);
        if (!process->name && *csv.cells[TM_GC_COLUMN_PROCESS])
            process->name = tm_copy_string(input->pool, csv.cells[TM_GC_COLUMN_PROCESS]);
        TM_PUSH(input->pool, &process->rows, collection_of(csv.cells));
    }
    if (!tm_gc_csv_end(&csv, error))
        return fail_with_advice(error);
    sum->inputs++;
    TM_EACH_ROW(const struct stored_process, process, &processes)
        add_process(sum, input, process->name, &process->rows);
    if (!processes.count)
        add_process(sum, input, main_process, &(tm_collections){0});
    return true;
}

static void finish(struct tm_pool *pool, struct tm_pause_group *group)
{
    group->pauses = tm_distribution_of(pool, &group->figures);
    group->paused_percent = NAN;
    if (group->pauses.count && group->covered > 0)
        group->paused_percent = tm_percent(TM_MIN(group->pauses.total, group->covered), group->covered);
}

static int by_pause(const void *left, const void *right, void *unused)
{
    const struct tm_pause_group *a = left, *b = right;
    return a->pauses.total != b->pauses.total ? TM_COMPARE(b->pauses.total, a->pauses.total) : strcmp(a->name, b->name);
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

bool tm_pause_groups_finish(struct tm_pause_groups *sum, struct tm_notes *notes, struct tm_error *error)
{
    struct tm_pool *pool = sum->names.pool;
    size_t kept = 0;
    TM_EACH(struct tm_pause_group, group, &sum->groups) {
        finish(pool, group);
        if (group->traces)
            sum->groups.at[kept++] = *group;
    }
    sum->groups.count = kept;
    finish(pool, &sum->all);
    TM_SORT(pool, &sum->groups, by_pause, NULL);
    if (!tm_gc_filter_is_set(sum->filter))
        warn_of_idle_groups(notes, sum);
    return sum->all.traces || tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                                      "--where leaves no trace; `--by KEY` in place of it lists the values of a label");
}
