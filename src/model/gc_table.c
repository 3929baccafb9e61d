#include "model/gc_table.h"

#include <math.h>

#include "base/number.h"
#include "model/route_totals.h"

struct tm_collections_by_process tm_split_collections(struct tm_pool *pool, const struct tm_summary *summary,
                                                      const tm_collections *rows)
{
    struct tm_collections_by_process split = {.rows = TM_ARRAY(pool, tm_collections, summary->processes.count)};
    size_t *counts = TM_ARRAY(pool, size_t, summary->processes.count);
    TM_EACH(const struct tm_collection, row, rows) {
        if (!counts[row->process.index])
            TM_PUSH(pool, &split.processes, row->process);
        counts[row->process.index]++;
    }
    TM_EACH(const struct tm_process_id, process, &split.processes) {
        tm_collections *own = &split.rows[process->index];
        own->capacity = counts[process->index];
        own->at = tm_resize(pool, NULL, own->capacity, sizeof *own->at);
    }
    TM_EACH(const struct tm_collection, row, rows)
        TM_PUSH(pool, &split.rows[row->process.index], *row);
    return split;
}

const char *tm_gc_type_name(uint32_t type)
{
    static const char *const names[TM_GC_TYPES] = {"NonConcurrentGC", "BackgroundGC", "ForegroundGC"};
    return type < TM_GC_TYPES ? names[type] : NULL;
}

const char *tm_gc_reason_name(uint32_t reason)
{
    static const char *const names[TM_GC_REASONS] = {
        "AllocSmall",        "Induced",
        "LowMemory",         "Empty",
        "AllocLarge",        "OutOfSpaceSOH",
        "OutOfSpaceLOH",     "InducedNotForced",
        "Internal",          "InducedLowMemory",
        "InducedCompacting", "LowMemoryHost",
        "PMFullGC",          "LowMemoryHostBlocking",
        "BGCTuningSOH",      "BGCTuningLOH",
        "BGCStepping",       "InducedAggressive",
    };
    return reason < TM_GC_REASONS ? names[reason] : NULL;
}

double tm_collection_freed(const struct tm_collection *collection)
{
    if (collection->heap_before <= 0 || collection->heap_after == TM_UNKNOWN)
        return NAN;
    return tm_percent(collection->heap_before - collection->heap_after, collection->heap_before);
}

double tm_collection_survival(const struct tm_collection *collection)
{
    int64_t survived = collection->survived;
    if (survived == TM_UNKNOWN && collection->type != TM_GC_BACKGROUND) /* the oldest histories have no survivors */
        survived = collection->promoted;
    if (survived == TM_UNKNOWN || collection->condemned <= 0)
        return NAN;
    return fmin(100, tm_percent(survived, collection->condemned));
}

static struct tm_gc_pause cut(struct tm_gc_pause pause, int64_t from, int64_t to)
{
    int64_t start = TM_MAX(pause.start, from), end = TM_MIN(tm_add(pause.start, pause.length), to);
    return (struct tm_gc_pause){.start = start, .length = end > start ? end - start : 0};
}

struct tm_gc_pauses tm_gc_pauses_within(const struct tm_collection *collection, int64_t from, int64_t to)
{
    if (collection->pause == TM_UNKNOWN)
        return (struct tm_gc_pauses){0};
    struct tm_gc_pause later = {0};
    if (collection->duration != TM_UNKNOWN)
        later =
            (struct tm_gc_pause){.start = tm_add(collection->start, collection->duration - collection->later_pauses),
                                 .length = collection->later_pauses};
    struct tm_gc_pause first = {.start =
                                    collection->pause_start == TM_UNKNOWN ? collection->start : collection->pause_start,
                                .length = collection->pause - later.length};
    return (struct tm_gc_pauses){.first = cut(first, from, to), .later = cut(later, from, to)};
}

int64_t tm_gc_paused_within(const struct tm_collection *collection, int64_t from, int64_t to)
{
    struct tm_gc_pauses pauses = tm_gc_pauses_within(collection, from, to);
    return tm_add(pauses.first.length, pauses.later.length);
}

struct tm_distribution tm_distribution_of(struct tm_pool *pool, tm_figures *figures)
{
    struct tm_distribution result = {
        .count = (int64_t)figures->count, .total = 0, .p50 = TM_UNKNOWN, .p99 = TM_UNKNOWN, .max = TM_UNKNOWN};
    if (!figures->count)
        return result;
    TM_SORT(pool, figures, tm_by_i64, NULL);
    for (size_t i = 0; i < figures->count; i++)
        result.total = tm_add(result.total, figures->at[i]);
    result.p50 = figures->at[(figures->count * 50 + 99) / 100 - 1];
    result.p99 = figures->at[(figures->count * 99 + 99) / 100 - 1];
    result.max = figures->at[figures->count - 1];
    return result;
}

struct tm_distribution tm_collections_distribution(struct tm_pool *pool, const tm_collections *rows, size_t offset)
{
    tm_figures figures = {0};
    TM_EACH(const struct tm_collection, row, rows) {
        int64_t value = *(const int64_t *)((const char *)row + offset);
        if (value != TM_UNKNOWN)
            TM_PUSH(pool, &figures, value);
    }
    struct tm_distribution result = tm_distribution_of(pool, &figures);
    tm_release(pool, figures.at);
    return result;
}

static bool set_takes(unsigned set, uint32_t number)
{
    return !set || (number < 32 && set >> number & 1);
}

bool tm_gc_filter_takes(const struct tm_gc_filter *filter, const struct tm_collection *row)
{
    if (filter->of_chosen_requests && !tm_route_is_real(row->route))
        return false;
    return set_takes(filter->generations, row->generation == TM_UNKNOWN ? UINT32_MAX : (uint32_t)row->generation) &&
           set_takes(filter->types, row->type) && set_takes(filter->reasons, row->reason) &&
           (!filter->min_pause || row->pause >= filter->min_pause);
}
