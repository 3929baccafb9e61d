#include "normalize/collect/heap/growth.h"

#include "base/number.h"
#include "base/table.h"
#include "event/clr.h"

enum { TICKS = 0 };

struct numbered_row {
    uint64_t number;
    const struct tm_collection *row;
};

static bool has_sizes(const struct tm_collection *row)
{
    return row->heap_before != TM_UNKNOWN && row->heap_after != TM_UNKNOWN && row->fragmentation != TM_UNKNOWN;
}

static int64_t objects_after(const struct tm_collection *row)
{
    return TM_MAX(row->heap_after - row->fragmentation, 0);
}

/* The size from which growth counts. Ticks add up to exactly what was allocated, so with them the heap's size is also
 * known for the start of the recording. */
static int64_t starting_size(const struct tm_collection *row, const struct tm_replayed_collection *first, size_t source)
{
    if (source != TICKS)
        return objects_after(row);
    int64_t before_recording = TM_MAX(row->heap_before - first->at_start.of_source[TICKS], 0);
    return TM_MIN(objects_after(row), before_recording);
}

/* `promoted` has the older generations too if they were collected, but then generation 1 holds little else. */
static int64_t young_survivors_of(const struct tm_collection *row)
{
    return row->generation == TM_GEN0 ? row->promoted : tm_add(row->after[TM_GEN0], row->after[TM_GEN1]);
}

struct tm_heap_growth tm_heap_growth_of(struct tm_pool *pool, const tm_collections *rows,
                                        const tm_replayed_collections *replayed)
{
    struct tm_table by_number = tm_table_make(pool, sizeof(uint64_t), sizeof(struct numbered_row));
    TM_EACH(const struct tm_collection, row, rows)
        if (has_sizes(row))
            ((struct numbered_row *)tm_table_put(&by_number, &(uint64_t){row->number}))->row = row;

    struct tm_heap_growth growth = {0};
    int64_t start[TM_SAMPLE_SOURCES] = {0};
    bool has_start = false, lacks_sizes = false;
    TM_EACH(const struct tm_replayed_collection, collection, replayed) {
        const struct numbered_row *found = tm_table_find(&by_number, &(uint64_t){collection->number});
        lacks_sizes = lacks_sizes || !found;
        if (!found)
            continue;
        const struct tm_collection *row = found->row;
        /* The sizes after a background collection have the garbage that was allocated while it ran. */
        bool is_exact = row->type != TM_GC_BACKGROUND;
        for (size_t source = 0; source < TM_SAMPLE_SOURCES; source++) {
            if (is_exact && !has_start)
                start[source] = starting_size(row, collection, source);
            int64_t grown = TM_MAX(objects_after(row) - start[source], 0);
            int64_t unexplained = grown - collection->at_end.of_source[source];
            bool deserves_a_sample = unexplained >= TM_SAMPLING_DISTANCE;
            if (is_exact || unexplained < growth.unsampled[source])
                growth.unsampled[source] = deserves_a_sample ? unexplained : 0;
        }
        has_start = has_start || is_exact;
        growth.time = row->start;
        growth.young_survivors = tm_add(growth.young_survivors, young_survivors_of(row));
    }
    if (lacks_sizes)
        growth.young_survivors = TM_UNKNOWN;
    tm_table_deinit(&by_number);
    return growth;
}
