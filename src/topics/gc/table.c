#include "topics/gc/table.h"

const tm_collections *tm_filter_collections(struct tm_pool *pool, const struct tm_gc_filter *filter,
                                            const tm_collections *rows)
{
    if (!tm_gc_filter_is_set(filter))
        return rows;
    tm_collections *chosen = TM_NEW(pool, tm_collections);
    TM_EACH(const struct tm_collection, row, rows)
        if (tm_gc_filter_takes(filter, row))
            TM_PUSH(pool, chosen, *row);
    return chosen;
}

const char *const tm_gc_column_names[TM_GC_COLUMNS] = {
    [TM_GC_COLUMN_PID] = "pid",
    "number",
    "start_ms",
    [TM_GC_COLUMN_GENERATION] = "generation",
    [TM_GC_COLUMN_TYPE] = "type",
    [TM_GC_COLUMN_REASON] = "reason",
    "suspend_ms",
    [TM_GC_COLUMN_PAUSE] = "pause_ms",
    "duration_ms",
    "heap_before_bytes",
    "heap_after_bytes",
    "promoted_bytes",
    "compacting",
    "gen0_after_bytes",
    "gen1_after_bytes",
    "gen2_after_bytes",
    "loh_after_bytes",
    "start_utc",
    "gen0_before_bytes",
    "gen1_before_bytes",
    "gen2_before_bytes",
    "loh_before_bytes",
    "poh_before_bytes",
    "poh_after_bytes",
    "heap_count",
    "final_pause_ms",
    "freed_percent",
    "allocated_bytes",
    "survival_percent",
    "fragmentation_bytes",
    "pinned_objects",
    "gen0_budget_bytes",
    [TM_GC_COLUMN_PROCESS] = "process",
    "since_previous_ms",
};

struct tm_value tm_gc_type_value(uint32_t type)
{
    return tm_gc_type_name(type) ? tm_string(tm_gc_type_name(type)) : tm_int(type);
}

struct tm_value tm_gc_reason_value(uint32_t reason)
{
    return tm_gc_reason_name(reason) ? tm_string(tm_gc_reason_name(reason)) : tm_int(reason);
}

void tm_collection_cells(const struct tm_summary *summary, const struct tm_collection *row,
                         struct tm_value cells[TM_GC_COLUMNS])
{
    const struct tm_process *process = tm_summary_process(summary, row->process);
    const struct tm_value values[] = {
        tm_int(process->pid == UINT32_MAX ? TM_UNKNOWN : process->pid),
        tm_int(row->number),
        tm_instant(row->start),
        tm_int(row->generation),
        tm_gc_type_value(row->type),
        tm_gc_reason_value(row->reason),
        tm_ms(row->suspend),
        tm_ms(row->pause),
        tm_ms(row->duration),
        tm_bytes(row->heap_before),
        tm_bytes(row->heap_after),
        tm_bytes(row->promoted),
        tm_bool(row->compacting),
        tm_bytes(row->after[TM_GEN0]),
        tm_bytes(row->after[TM_GEN1]),
        tm_bytes(row->after[TM_GEN2]),
        tm_bytes(row->after[TM_LARGE_HEAP]),
        tm_utc(summary->start_utc == TM_UNKNOWN ? TM_UNKNOWN : summary->start_utc + row->start),
        tm_bytes(row->before[TM_GEN0]),
        tm_bytes(row->before[TM_GEN1]),
        tm_bytes(row->before[TM_GEN2]),
        tm_bytes(row->before[TM_LARGE_HEAP]),
        tm_bytes(row->before[TM_PINNED_HEAP]),
        tm_bytes(row->after[TM_PINNED_HEAP]),
        tm_int(row->heap_count),
        tm_ms(row->final_pause),
        tm_share(tm_collection_freed(row)),
        tm_bytes(row->allocated),
        tm_share(tm_collection_survival(row)),
        tm_bytes(row->fragmentation),
        tm_int(row->pinned_objects),
        tm_bytes(row->gen0_budget),
        tm_string(process->name),
        tm_ms(row->since_previous),
    };
    _Static_assert(TM_COUNT(values) == TM_GC_COLUMNS, "a cell for each name");
    memcpy(cells, values, sizeof values);
}

static size_t place_of(const tm_strings *header, const char *name)
{
    size_t place = 0;
    while (place < header->count && strcmp(header->at[place], name) != 0)
        place++;
    return place;
}

static bool fail_as_damaged(struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "is not a whole table of collections");
}

bool tm_gc_csv_open(struct tm_gc_csv *csv, struct tm_pool *pool, const char *path, struct tm_error *error)
{
    *csv = (struct tm_gc_csv){.rows = {.pool = pool, .source = tm_source_open(pool, path, error)}};
    if (!csv->rows.source)
        return false;
    const tm_strings *header = &csv->rows.cells;
    if (!tm_csv_next_row(&csv->rows) || place_of(header, tm_gc_column_names[TM_GC_COLUMN_PAUSE]) == header->count)
        return fail_as_damaged(error);
    csv->width = header->count;
    for (size_t column = 0; column < TM_GC_COLUMNS; column++)
        csv->places[column] = place_of(header, tm_gc_column_names[column]);
    return true;
}

bool tm_gc_csv_next(struct tm_gc_csv *csv)
{
    if (!tm_csv_next_row(&csv->rows))
        return false;
    csv->is_damaged = csv->rows.cells.count != csv->width;
    if (csv->is_damaged)
        return false;
    for (size_t column = 0; column < TM_GC_COLUMNS; column++)
        csv->cells[column] = csv->places[column] < csv->width ? csv->rows.cells.at[csv->places[column]] : "";
    return true;
}

bool tm_gc_csv_end(const struct tm_gc_csv *csv, struct tm_error *error)
{
    return (!csv->is_damaged && tm_csv_ended_whole(&csv->rows)) || fail_as_damaged(error);
}
