#include "normalize/collect/heap/replay.h"

void tm_replay_allocate(struct tm_replay *replay, struct tm_tracked object)
{
    TM_PUSH(replay->pool, &replay->generations[object.key.flags & TM_TALLY_LARGE ? TM_OLDEST : 0], object);
}

static unsigned generation_at(const struct tm_sweep *sweep, uint64_t address, unsigned otherwise)
{
    size_t count = TM_COUNT_UP_TO(&sweep->layout, address);
    const struct tm_generation_range *range = count ? &sweep->layout.at[count - 1] : NULL;
    return range && address - range->start < range->size ? range->generation : otherwise;
}

static void report_death(const struct tm_replay *replay, const struct tm_tracked *object)
{
    if (replay->on_death)
        replay->on_death(replay->context, object);
}

/* A background collection reports what is not free once it has swept, and by then a new large object may lie where a
 * dead one did. */
static void drop_replaced(struct tm_replay *replay)
{
    struct newest {
        uint64_t address, origin;
        int64_t time;
    };
    tm_tracked_objects *oldest = &replay->generations[TM_OLDEST];
    struct tm_table newest = tm_table_make(replay->pool, 2 * sizeof(uint64_t), sizeof(struct newest));
    TM_EACH(const struct tm_tracked, object, oldest) {
        struct newest *row = object->key.flags & TM_TALLY_LARGE
                                 ? tm_table_put(&newest, (uint64_t[]){object->address, object->key.origin})
                                 : NULL;
        if (row)
            row->time = TM_MAX(row->time, object->time);
    }
    size_t kept = 0;
    TM_EACH(const struct tm_tracked, object, oldest) {
        const struct newest *row = object->key.flags & TM_TALLY_LARGE
                                       ? tm_table_find(&newest, (uint64_t[]){object->address, object->key.origin})
                                       : NULL;
        if (!row || row->time <= object->time)
            oldest->at[kept++] = *object;
        else
            report_death(replay, object);
    }
    oldest->count = kept;
    tm_table_deinit(&newest);
}

static void place(struct tm_replay *replay, const struct tm_sweep *sweep, struct tm_tracked object, unsigned generation)
{
    if (object.standing == TM_OVERWRITTEN) {
        report_death(replay, &object);
        return;
    }
    bool is_new = object.time > sweep->start && object.standing != TM_SURVIVOR;
    bool is_condemned = object.time <= sweep->start || (sweep->background && object.time <= sweep->reported);
    const struct tm_kept_range *range = is_condemned ? tm_kept_at(sweep, object.address) : NULL;
    if (range && !(is_new && sweep->background))
        object.standing = TM_SURVIVOR;
    if (range) {
        object.address += range->to - range->from;
        generation = generation_at(sweep, object.address, generation + !sweep->background);
    } else if (is_condemned) {
        /* An event may not say that its object is on the large or the pinned heap, which only a full collection
         * condemns. */
        generation = generation_at(sweep, object.address, 0);
        if (sweep->generation == TM_OLDEST || generation <= TM_OLDEST) {
            report_death(replay, &object);
            return;
        }
    }
    TM_PUSH(replay->pool, &replay->generations[TM_MIN(generation, TM_OLDEST)], object);
}

size_t tm_replay_collect(struct tm_replay *replay, struct tm_sweep *sweep)
{
    TM_SORT(replay->pool, &sweep->kept, tm_by_u64, NULL);
    TM_SORT(replay->pool, &sweep->layout, tm_by_u64, NULL);
    if (replay->young_freed && !sweep->background) {
        tm_find_overwritten(replay->pool, &replay->generations[0], replay->young_freed, sweep);
        replay->young_freed = 0;
    }
    tm_tracked_objects *condemned = &replay->condemned;
    size_t ends[TM_OLDEST + 1] = {0};
    condemned->count = 0;
    for (unsigned generation = 0; generation <= sweep->generation; generation++) {
        TM_EACH(const struct tm_tracked, object, &replay->generations[generation])
            TM_PUSH(replay->pool, condemned, *object);
        replay->generations[generation].count = 0;
        ends[generation] = condemned->count;
    }
    size_t at_risk = 0;
    for (size_t i = 0, generation = 0; i < condemned->count; i++) {
        while (generation < TM_OLDEST && i >= ends[generation])
            generation++;
        at_risk += condemned->at[i].time <= sweep->start;
        place(replay, sweep, condemned->at[i], (unsigned)generation);
    }
    if (sweep->background)
        drop_replaced(replay);
    return at_risk;
}
