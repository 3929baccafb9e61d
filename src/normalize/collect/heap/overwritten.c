/* overwritten.c: finds the samples of dead young objects whose place a newer object has taken.
 *
 * When a background collection has finished marking, it frees the dead objects of generation 0 and reports no ranges.
 * If the object that takes such a place survives the next collection, the dead one seems to survive too.
 *
 * Ranges do not say which objects they hold, so this goes by numbers. Old and new objects are sampled at
 * the same rate, so each new survivor that lies among old samples stands for one old sample that only seems alive. */
#include "normalize/collect/heap/replay.h"

#include "model/origin.h"

/* Samples are about 100 kB apart. */
enum { NEAR_BYTES = 1 << 20, NEAR_SAMPLES = 10 };

struct old_sample {
    uint64_t address;
    struct tm_tracked *object;
};
typedef TM_VEC(struct old_sample) old_samples;

static uint64_t distance(const struct old_sample *sample, uint64_t address)
{
    return TM_MAX(sample->address, address) - TM_MIN(sample->address, address);
}

/* The nearest one that seems alive. NULL also if `address` is not among old samples, and so may be fresh memory. */
static struct tm_tracked *overwritten_at(const old_samples *old, uint64_t address, const struct tm_sweep *sweep)
{
    size_t above = TM_COUNT_UP_TO(old, address);
    if (!above || above >= old->count || old->at[above].address - old->at[above - 1].address > NEAR_BYTES)
        return NULL;
    struct tm_tracked *nearest = NULL;
    uint64_t least = NEAR_BYTES;
    for (size_t i = above - TM_MIN(above, NEAR_SAMPLES); i < TM_MIN(above + NEAR_SAMPLES, old->count); i++) {
        const struct old_sample *sample = &old->at[i];
        if (distance(sample, address) < least && sample->object->standing != TM_OVERWRITTEN &&
            tm_kept_at(sweep, sample->address)) {
            nearest = sample->object;
            least = distance(sample, address);
        }
    }
    return nearest;
}

void tm_find_overwritten(struct tm_pool *pool, tm_tracked_objects *young, int64_t freed, const struct tm_sweep *sweep)
{
    /* The other sources do not sample by bytes. */
    static const unsigned origins[] = {TM_FROM_LIVE_TICKS, TM_FROM_LIVE_RANDOM_SAMPLES};
    old_samples old = {0};
    for (size_t i = 0; i < TM_COUNT(origins); i++) {
        old.count = 0;
        TM_EACH(struct tm_tracked, object, young)
            if (object->key.origin == origins[i] && object->time < freed)
                TM_PUSH(pool, &old, ((struct old_sample){.address = object->address, .object = object}));
        TM_SORT(pool, &old, tm_by_u64, NULL);
        TM_EACH(const struct tm_tracked, object, young) {
            bool is_new = object->key.origin == origins[i] && object->time >= freed && object->time <= sweep->start;
            if (!is_new || !tm_kept_at(sweep, object->address))
                continue;
            struct tm_tracked *dead = overwritten_at(&old, object->address, sweep);
            if (dead)
                dead->standing = TM_OVERWRITTEN;
        }
    }
    tm_release(pool, old.at);
}
