#include "model/gc_pauses.h"

#include "base/number.h"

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
