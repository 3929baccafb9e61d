/* survivors.c: replays each process's heap up to the end of the chosen time, and collects what was found alive. */
#include "base/number.h"
#include "event/clr_gc.h"
#include "normalize/collect/allocations.h"
#include "normalize/collect/heap/growth.h"
#include "normalize/collect/heap/replay.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

/* Under TM_NEED_LIVE_CHECK alone, the objects of one generation past which no more are followed. The rest count as
 * alive, so `info` may list `live` for a trace in which all objects died. */
enum { ENOUGH_TO_CHECK = 4096 };

struct running {
    bool open;
    bool has_marked; /* a background one */
    uint32_t number;
    struct tm_sweep sweep;
    struct tm_followed_bytes followed; /* at its start */
};

struct heap {
    struct tm_session *session;
    struct tm_replay replay;
    struct tm_followed_bytes followed;
    tm_replayed_collections replayed;
    bool has_source[TM_SAMPLE_SOURCES];
    struct running blocking, background;
    bool doubted; /* the last collection reported no survivors; its statistics will say whether there were none */
    int64_t collections, silent, blind; /* silent: without survivors' events; blind: although there were survivors */
};

struct state {
    TM_VEC(struct heap *) heaps; /* two for each process: the runtime's events, and the profiler's */
};

/* TM_SAMPLE_SOURCES or more for an object of the profiler. */
static size_t source_of(const struct tm_tracked *object)
{
    return (size_t)object->key.origin - TM_FROM_LIVE_TICKS;
}

static void follow(struct heap *heap, struct tm_tracked object)
{
    size_t source = source_of(&object);
    if (source < TM_SAMPLE_SOURCES) {
        heap->has_source[source] = true;
        heap->followed.of_source[source] = tm_add(heap->followed.of_source[source], object.bytes);
    }
    tm_keep_route(heap->session, object.key.route);
    tm_replay_allocate(&heap->replay, object);
}

static void stop_following(void *context, const struct tm_tracked *object)
{
    struct heap *heap = context;
    size_t source = source_of(object);
    if (source < TM_SAMPLE_SOURCES)
        heap->followed.of_source[source] = TM_MAX(heap->followed.of_source[source] - object->bytes, 0);
    tm_release_route(heap->session, object->key.route);
}

static struct heap *heap_of(struct tm_session *session, struct state *state, const struct tm_event *event,
                            bool of_profiler)
{
    size_t index = 2 * (size_t)tm_process_of(session, event).index + of_profiler;
    TM_COVER(session->pool, &state->heaps, index);
    if (!state->heaps.at[index]) {
        struct heap *heap = state->heaps.at[index] = TM_NEW(session->pool, struct heap);
        heap->session = session;
        heap->replay = (struct tm_replay){.pool = session->pool, .on_death = stop_following, .context = heap};
    }
    return state->heaps.at[index];
}

static void tally_alive(struct tm_session *session, const struct tm_tracked *object)
{
    tm_tally_add(&session->tally, object->key, object->time, object->count, object->bytes);
}

/* A check asks only whether anything is alive, so it takes what it has no room to follow for alive. */
static void shed_surplus(struct tm_session *session, struct heap *heap)
{
    if (session->options.needs & TM_NEED_LIVE)
        return;
    for (size_t generation = 0; generation <= TM_OLDEST; generation++) {
        tm_tracked_objects *objects = &heap->replay.generations[generation];
        while (objects->count > ENOUGH_TO_CHECK) {
            const struct tm_tracked *object = &objects->at[--objects->count];
            tally_alive(session, object);
            stop_following(heap, object);
        }
    }
}

static void take_allocation(struct tm_session *session, struct heap *heap, const struct tm_event *event)
{
    struct tm_allocation allocation;
    if (!tm_session_covers(session, event->time) || !tm_allocation_parse(event, &allocation) || !allocation.address)
        return;
    struct tm_tally_key key = tm_allocation_key(session, event, &allocation);
    key.origin = (uint16_t)tm_live_origin(key.origin);
    follow(heap, (struct tm_tracked){.time = event->time,
                                     .address = allocation.address,
                                     .key = key,
                                     .count = allocation.objects,
                                     .bytes = allocation.bytes});
    shed_surplus(session, heap);
}

static void take_end(struct heap *heap, struct running *running, bool of_profiler)
{
    running->open = false;
    heap->collections++;
    heap->doubted = tm_replay_collect(&heap->replay, &running->sweep) && !running->sweep.kept.count && !of_profiler;
    heap->silent += heap->doubted;
    struct tm_replayed_collection done = {
        .number = running->number, .at_start = running->followed, .at_end = heap->followed};
    bool is_in_span = running->sweep.start >= heap->session->from;
    if (is_in_span && heap->session->options.needs & TM_NEED_LIVE)
        TM_PUSH(heap->session->pool, &heap->replayed, done);
}

static void take_start(struct heap *heap, const struct tm_event *event, bool of_profiler)
{
    struct tm_gc_start start;
    if (of_profiler)
        start = tm_profiler_gc_start(event);
    else if (!tm_gc_start_parse(event, &start))
        return;
    struct running *running = start.type == TM_GC_BACKGROUND ? &heap->background : &heap->blocking;
    if (running->open && running->number == start.number)
        return;
    /* A background collection's ranges must be applied before a foreground one moves what they cover. */
    if (running == &heap->blocking && heap->background.open && heap->background.sweep.kept.count)
        take_end(heap, &heap->background, of_profiler);
    heap->blind += heap->doubted + running->open; /* the end of that one was lost */
    heap->doubted = false;
    running->open = true;
    running->has_marked = false;
    running->number = start.number;
    running->followed = heap->followed;
    running->sweep.generation =
        start.generation < 0 || start.generation > TM_OLDEST ? TM_OLDEST : (unsigned)start.generation;
    running->sweep.background = running == &heap->background;
    running->sweep.start = running->sweep.reported = event->time;
    running->sweep.kept.count = running->sweep.layout.count = 0;
}

/* A background collection finishes marking in the first pause that it asks for. */
static void take_suspension(struct heap *heap, const struct tm_event *event)
{
    struct running *background = &heap->background;
    uint32_t reason;
    if (!background->open || background->has_marked || !tm_gc_reason_parse(event, &reason) ||
        reason != TM_SUSPEND_FOR_GC_PREPARATION)
        return;
    background->has_marked = true;
    heap->replay.young_freed = event->time;
}

static struct running *innermost(struct heap *heap)
{
    if (heap->blocking.open)
        return &heap->blocking;
    return heap->background.open ? &heap->background : NULL;
}

/* Generations are listed before and after the survivors, and only the second list counts. */
static void take_ranges(struct tm_session *session, struct tm_sweep *sweep, const struct tm_event *event)
{
    struct tm_kept_ranges ranges;
    struct tm_generation_range range;
    if (event->type->kind == TM_EVENT_GC_GENERATION_RANGE) {
        if (tm_session_check(session, event, tm_generation_range_parse(event, &range)) && range.size)
            TM_PUSH(session->pool, &sweep->layout, range);
    } else if (tm_session_check(session, event, tm_kept_ranges_open(event, &ranges))) {
        sweep->layout.count = 0;
        sweep->reported = event->time;
        for (size_t i = 0; i < ranges.count; i++)
            TM_PUSH(session->pool, &sweep->kept, tm_kept_ranges_next(&ranges));
    }
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    bool of_profiler = kind >= TM_EVENT_PROFILER_ALLOCATION && kind <= TM_EVENT_PROFILER_SURVIVED;
    struct heap *heap = heap_of(session, context, event, of_profiler);
    struct running *running = innermost(heap);
    struct tm_heap_stats stats;
    if (kind == TM_EVENT_GC_HEAP_STATS) {
        heap->doubted = heap->doubted && !(tm_heap_stats_parse(event, &stats) && !stats.promoted);
    } else if (event->time > session->to) {
        return;
    } else if (kind == TM_EVENT_GC_START || kind == TM_EVENT_PROFILER_GC_START) {
        take_start(heap, event, of_profiler);
    } else if (kind == TM_EVENT_GC_END || kind == TM_EVENT_PROFILER_GC_END) {
        if (running)
            take_end(heap, running, of_profiler);
    } else if (kind == TM_EVENT_SUSPEND_BEGIN) {
        take_suspension(heap, event);
    } else if (tm_allocation_origin(kind)) {
        take_allocation(session, heap, event);
    } else if (running) {
        take_ranges(session, &running->sweep, event);
    }
}

static bool is_young_tick(const struct tm_tracked *object)
{
    return object->key.origin == TM_FROM_LIVE_TICKS && !(object->key.flags & (TM_TALLY_LARGE | TM_TALLY_PINNED));
}

/* Ticks that fell on survivors too often stand for more bytes than ever survived. They are scaled down to that. */
static void shrink_ticks(tm_tracked_objects *objects, int64_t young_survivors)
{
    static const double tolerance = 1.1;
    double ticked = 0;
    TM_EACH(const struct tm_tracked, object, objects)
        if (object->standing == TM_SURVIVOR && is_young_tick(object))
            ticked += (double)object->bytes;
    if (young_survivors == TM_UNKNOWN || ticked <= tolerance * (double)young_survivors)
        return;
    double scale = (double)young_survivors / ticked;
    TM_EACH(struct tm_tracked, object, objects) {
        if (is_young_tick(object)) {
            object->bytes = TM_MAX(tm_round(scale * (double)object->bytes), 1);
            object->count = TM_MAX(tm_round(scale * (double)object->count), 1);
        }
    }
}

static void tally_unsampled(struct tm_session *session, const struct heap *heap, struct tm_process_id process,
                            const struct tm_heap_growth *growth)
{
    for (size_t source = 0; source < TM_SAMPLE_SOURCES; source++) {
        if (!heap->has_source[source] || !growth->unsampled[source])
            continue;
        struct tm_tally_key key = {
            .site = tm_sites_find(&session->sites, process, (struct tm_stack_handle){0}, growth->time),
            .leaf = tm_tally_mark_leaf(&session->tally, TM_UNSAMPLED_MARK),
            .origin = (uint16_t)(TM_FROM_LIVE_TICKS + source)};
        tm_tally_add(&session->tally, key, growth->time, 0, growth->unsampled[source]);
    }
}

/* Each source stands for all of them, so they are not added up. */
static int64_t unjudged_large_bytes(const tm_tracked_objects *objects)
{
    int64_t of_source[TM_SAMPLE_SOURCES] = {0}, most = 0;
    TM_EACH(const struct tm_tracked, object, objects) {
        size_t source = source_of(object);
        bool is_large = object->key.flags & (TM_TALLY_LARGE | TM_TALLY_PINNED);
        if (is_large && object->standing != TM_SURVIVOR && source < TM_SAMPLE_SOURCES) {
            of_source[source] = tm_add(of_source[source], object->bytes);
            most = TM_MAX(most, of_source[source]);
        }
    }
    return most;
}

static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    struct tm_collections_by_process collections =
        tm_split_collections(session->pool, &session->summary, &session->collections);
    for (size_t index = 0; index < state->heaps.count; index++) {
        struct heap *heap = state->heaps.at[index], *of_runtime = state->heaps.at[index & ~(size_t)1];
        if (!heap)
            continue;
        tm_tracked_objects *alive = &heap->replay.generations[TM_OLDEST];
        for (size_t generation = 0; generation < TM_OLDEST; generation++)
            TM_EACH(const struct tm_tracked, object, &heap->replay.generations[generation])
                TM_PUSH(session->pool, alive, *object);
        if (session->tally.timeline)
            TM_SORT(session->pool, alive, tm_by_i64, NULL);
        struct tm_process_id id = {(uint32_t)(index / 2)};
        struct tm_process *process = tm_summary_process(&session->summary, id);
        if (heap == of_runtime && session->options.needs & TM_NEED_LIVE) {
            struct tm_heap_growth growth =
                tm_heap_growth_of(session->pool, &collections.rows[id.index], &heap->replayed);
            if (!session->summary.collections_lost)
                shrink_ticks(alive, growth.young_survivors);
            tally_unsampled(session, heap, id, &growth);
            process->unjudged_large_bytes = unjudged_large_bytes(alive);
        }
        TM_EACH(const struct tm_tracked, object, alive)
            if (object->standing == TM_SURVIVOR)
                tally_alive(session, object);
        /* The profiler's objects can be followed only by its own events, which then make the runtime's needless. */
        bool unfollowed = heap != of_runtime && of_runtime && !heap->collections && alive->count;
        if (2 * heap->silent > heap->collections) /* too many to take on the word of the statistics alone */
            process->blind_collections = heap->silent;
        else if (heap == of_runtime || heap->collections || unfollowed)
            process->blind_collections = unfollowed ? of_runtime->collections : heap->blind + heap->doubted;
    }
}

const struct tm_collector tm_live_collector = {
    .needs = TM_NEED_LIVE | TM_NEED_LIVE_CHECK,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_ALLOCATION_TICK, TM_EVENT_ALLOCATION_RANDOM, TM_EVENT_ALLOCATION_OBJECTS,
                      TM_EVENT_GC_START, TM_EVENT_GC_END, TM_EVENT_SUSPEND_BEGIN, TM_EVENT_GC_HEAP_STATS,
                      TM_EVENT_GC_MOVED, TM_EVENT_GC_SURVIVED, TM_EVENT_GC_GENERATION_RANGE,
                      TM_EVENT_PROFILER_ALLOCATION, TM_EVENT_PROFILER_GC_START, TM_EVENT_PROFILER_GC_END,
                      TM_EVENT_PROFILER_MOVED, TM_EVENT_PROFILER_SURVIVED),
    .take = take,
    .finish = finish,
};
