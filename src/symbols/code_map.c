#include "symbols/code_map.h"

#include "base/radix_sort.h"
#include "symbols/overlaps.h"

/* Nearly every cluster has an event or two, and reading them is faster than building an index. */
enum { MOST_WITHOUT_INDEX = 32 };

/* Events of one process whose ranges overlap, directly or through others. No other range overlaps them. They lie
 * together in the map's events, in the order of compare_turns. */
struct tm_code_cluster {
    uint64_t start;
    struct tm_code_event *events;
    struct tm_overlaps *index; /* of a large cluster, once it was searched */
    size_t count;
};

/* Where those of one process lie in the map's clusters. */
struct tm_process_clusters {
    uint32_t first, count;
};

_Static_assert(offsetof(struct tm_code_event, start) == 0, "tm_radix_sort takes the first field as its key");

typedef int comparison(const void *left, const void *right, void *unused);

void tm_code_map_add(struct tm_code_map *map, struct tm_code_event event)
{
    if (map->events.count == UINT32_MAX)
        tm_pool_exhausted(map->pool);
    event.size = TM_MIN(event.size, UINT64_MAX - event.start);
    if (event.size)
        TM_PUSH(map->pool, &map->events, event);
}

static int compare_places(const void *left, const void *right, void *unused)
{
    const struct tm_code_event *a = left, *b = right;
    if (a->process.index != b->process.index)
        return TM_COMPARE(a->process.index, b->process.index);
    if (a->start != b->start)
        return TM_COMPARE(a->start, b->start);
    return a->size != b->size ? TM_COMPARE(a->size, b->size) : TM_COMPARE(a->time, b->time);
}

static int compare_times(const void *left, const void *right, void *unused)
{
    const struct tm_code_event *a = left, *b = right;
    return TM_COMPARE(a->time, b->time);
}

/* At one time, ranges end before others take their place. */
static int compare_phases(const void *left, const void *right, void *unused)
{
    const struct tm_code_event *a = left, *b = right;
    return a->time != b->time ? TM_COMPARE(a->time, b->time) : TM_COMPARE(a->stays, b->stays);
}

static int compare_turns(const void *left, const void *right, void *unused)
{
    int order = compare_phases(left, right, NULL);
    return order ? order : compare_places(left, right, NULL);
}

/* The cluster's events come sorted by compare_places. */
static void put_in_turn(struct tm_pool *pool, const struct tm_code_cluster *cluster)
{
    struct tm_code_event *events = cluster->events;
    for (size_t i = cluster->count; i--;) {
        bool is_last_word = i + 1 == cluster->count || compare_places(&events[i], &events[i + 1], NULL) != 0;
        events[i].stays = is_last_word ? events[i].begins : events[i + 1].stays;
    }
    tm_sort(pool, events, cluster->count, sizeof *events, compare_turns, NULL);
}

static void find_clusters(struct tm_code_map *map)
{
    /* A rundown lists its methods in no order. Once they are sorted by start, the full sort has little left to do. */
    tm_radix_sort(map->pool, map->events.at, (uint32_t)map->events.count, sizeof *map->events.at);
    TM_SORT(map->pool, &map->events, compare_places, NULL);
    map->clusters.count = map->processes.count = 0;
    TM_RESERVE(map->pool, &map->clusters, map->events.count);
    struct tm_code_event *event = map->events.at, *end = event + map->events.count;
    while (event < end) {
        struct tm_process_id process = event->process;
        struct tm_code_cluster cluster = {.start = event->start, .events = event};
        uint64_t reach = event->start + event->size;
        for (; event < end && event->process.index == process.index && event->start < reach; event++) {
            reach = TM_MAX(reach, event->start + event->size);
            cluster.count++;
        }
        put_in_turn(map->pool, &cluster);
        TM_COVER(map->pool, &map->processes, process.index);
        struct tm_process_clusters *own = &map->processes.at[process.index];
        if (!own->count)
            own->first = (uint32_t)map->clusters.count;
        own->count++;
        TM_PUSH(map->pool, &map->clusters, cluster);
    }
    map->clustered = map->events.count;
}

/* The only one that may hold the address, or NULL. */
static struct tm_code_cluster *cluster_at(const struct tm_code_map *map, struct tm_process_id process, uint64_t address)
{
    if (process.index >= map->processes.count)
        return NULL;
    struct tm_process_clusters own = map->processes.at[process.index];
    size_t count = tm_count_up_to(&map->clusters.at[own.first], own.count, sizeof *map->clusters.at, address);
    return count ? &map->clusters.at[own.first + count - 1] : NULL;
}

static void build_index(struct tm_pool *pool, struct tm_code_cluster *cluster)
{
    struct tm_address_range *ranges = tm_resize(pool, NULL, cluster->count, sizeof *ranges);
    for (size_t i = 0; i < cluster->count; i++) {
        const struct tm_code_event *event = &cluster->events[i];
        ranges[i] = (struct tm_address_range){.start = event->start, .end = event->start + event->size};
    }
    cluster->index = tm_overlaps_create(pool, ranges, cluster->count);
    tm_release(pool, ranges);
}

/* How many events come before `key` or, if `with_equals`, do not come after it. */
static inline size_t events_before(const struct tm_code_cluster *cluster, const struct tm_code_event *key,
                                   comparison *compare, bool with_equals)
{
    size_t low = 0;
    for (size_t high = cluster->count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = compare(&cluster->events[middle], key, NULL);
        if (order < 0 || (order == 0 && with_equals))
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static bool holds(const struct tm_code_event *event, uint64_t address)
{
    return address - event->start < event->size;
}

/* Of the events that hold the address, the last one before `place`, or NULL. */
static inline const struct tm_code_event *last_before(const struct tm_code_cluster *cluster, uint64_t address,
                                                      size_t place)
{
    if (cluster->index) {
        size_t below = tm_overlaps_count_below(cluster->index, address, place);
        return below ? &cluster->events[tm_overlaps_with_rank(cluster->index, address, below - 1)] : NULL;
    }
    while (place--)
        if (holds(&cluster->events[place], address))
            return &cluster->events[place];
    return NULL;
}

/* Of the events that hold the address, the first one from `place` on, or NULL. */
static const struct tm_code_event *first_from(const struct tm_code_cluster *cluster, uint64_t address, size_t place)
{
    if (cluster->index) {
        size_t below = tm_overlaps_count_below(cluster->index, address, place);
        if (below == tm_overlaps_count_below(cluster->index, address, cluster->count))
            return NULL;
        return &cluster->events[tm_overlaps_with_rank(cluster->index, address, below)];
    }
    for (; place < cluster->count; place++)
        if (holds(&cluster->events[place], address))
            return &cluster->events[place];
    return NULL;
}

/* Several ranges may hold the address in the phase of `next`. Gives the first event of the one that wins. */
static const struct tm_code_event *break_tie(const struct tm_code_cluster *cluster, uint64_t address,
                                             const struct tm_code_event *next)
{
    bool is_alone = next + 1 == cluster->events + cluster->count || next[1].time != next->time;
    if (is_alone) /* as nearly always, which spares three searches */
        return next;
    const struct tm_code_event *winner =
        last_before(cluster, address, events_before(cluster, next, compare_phases, true));
    return &cluster->events[events_before(cluster, winner, compare_turns, false)];
}

struct tm_code_hit tm_code_map_find(struct tm_code_map *map, struct tm_process_id process, uint64_t address,
                                    int64_t time)
{
    if (map->clustered != map->events.count)
        find_clusters(map);
    const struct tm_code_event *before = NULL, *after = NULL;
    struct tm_code_cluster *cluster = cluster_at(map, process, address);
    if (cluster) {
        if (cluster->count > MOST_WITHOUT_INDEX && !cluster->index)
            build_index(map->pool, cluster);
        size_t past = events_before(cluster, &(struct tm_code_event){.time = time}, compare_times, true);
        before = last_before(cluster, address, past);
        after = first_from(cluster, address, past);
    }
    bool live = before && before->begins;
    return (struct tm_code_hit){.event = live || !after ? before : break_tie(cluster, address, after),
                                .stale = !live && !after,
                                .from = before ? before->time : INT64_MIN,
                                .until = after ? after->time : INT64_MAX};
}
