/* pauses.c: pairs the GC's events into a row for each collection.
 *
 * A suspension's events come from one thread, and those of different threads interleave: a thread logs its begin, then
 * waits for the lock. So the suspension that a collection runs in is the last one for a GC that took effect. */
#include "event/clr.h"
#include "event/clr_gc.h"
#include "model/gc_table.h"
#include "normalize/collect/gc/large_heaps.h"
#include "normalize/collect/gc/paused_samples.h"
#include "normalize/collect/gc/sizes.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct suspension {
    int64_t begin, taken_effect;
    bool open, for_gc;
    bool for_background; /* the reason that a background collection gives for its later pauses */
};

/* A collection that may still get events. */
struct pending {
    bool present, ended;
    bool has_finished_marking; /* of a background collection: its final pause is known for certain */
    struct tm_gc_draft draft;
    struct tm_tally_key cause;
    struct tm_large_heaps large_heaps, large_heaps_earlier; /* the second as the last full collection left them */
};

struct heap {
    struct tm_thread_id suspender; /* the thread whose suspension for a GC is in effect, or 0 */
    struct pending blocking, background;
    struct pending *payer; /* the collection that the suspension is being charged to, or NULL */
    int64_t paid_until;
    int64_t resumed; /* the end of the pause in which the last collection began; TM_UNKNOWN until then */
    struct tm_large_heaps large_heaps; /* as the last full collection left them */
    bool ended_background_last;
    struct tm_tally_key trigger;
    bool has_only_trigger; /* the pause has had an induced trigger, and no event of a collection since */
    int64_t last_number;
    int64_t highest_number; /* up to which losses are counted; 0 until a start or stop gives one to count from */
    bool has_stopped;
    int64_t ticked, sampled; /* the bytes of all allocation ticks so far, and of all random samples */
    struct tm_paused_samples samples;
};

struct state {
    TM_VEC(struct heap *) heaps;           /* by process */
    TM_VEC(struct suspension) suspensions; /* by thread */
    tm_gc_drafts drafts;
};

static int64_t plus(int64_t total, int64_t time)
{
    return tm_add(total == TM_UNKNOWN ? 0 : total, TM_MAX(time, 0));
}

/* Returns TM_FROM_NOTHING for a collection whose trigger's stack is not kept. */
static enum tm_origin origin_of(const struct tm_collection *row)
{
    if (tm_collection_is_induced(row))
        return TM_FROM_INDUCED_GC;
    if (row->by_pinned_heap)
        return TM_FROM_PINNED_OBJECT_GC;
    return tm_reason_in(row->reason, TM_REASONS_LARGE) ? TM_FROM_LARGE_OBJECT_GC : TM_FROM_NOTHING;
}

/* Charges the part of the pause that lies between --from and --to to the stack that caused it. */
static void tally_cause(struct tm_session *session, const struct tm_collection *row, struct tm_tally_key cause)
{
    int64_t paused = tm_gc_paused_within(row, session->from, session->to);
    cause.origin = (uint16_t)origin_of(row);
    if (!cause.site.index || !cause.origin || (!paused && !tm_session_covers(session, row->start)))
        return;
    if (cause.origin == TM_FROM_INDUCED_GC && !tm_gc_filter_takes(&session->options.induced, row))
        return;
    int64_t start = TM_MIN(row->start, tm_add(session->to, -paused));
    tm_tally_add(&session->tally, cause, tm_whole_microseconds(TM_MAX(start, session->from)), 1,
                 tm_whole_microseconds(paused));
}

static void close_pending(struct tm_session *session, struct state *state, struct pending *pending)
{
    struct tm_collection *row = &pending->draft.row;
    row->by_pinned_heap = tm_reason_in(row->reason, TM_REASONS_LARGE) &&
                          tm_pinned_heap_ran_out(&pending->large_heaps_earlier, &pending->large_heaps);
    struct tm_follower *follower = session->options.follower;
    if (pending->present && pending->ended && follower && follower->take_collection) {
        if (tm_session_covers(session, row->start))
            follower->take_collection(follower, row);
    } else if (pending->present && pending->ended) {
        TM_PUSH(session->pool, &state->drafts, pending->draft);
        tally_cause(session, row, pending->cause);
    }
    pending->present = false;
}

static void charge_until(struct heap *heap, int64_t time)
{
    if (heap->payer)
        heap->payer->draft.row.pause = plus(heap->payer->draft.row.pause, time - heap->paid_until);
    heap->paid_until = time;
}

/* A background collection pauses to finish marking. With survival events on, it pauses again to report the survivors.
 */
static void take_later_pause(struct pending *background, const struct suspension *suspension, int64_t end)
{
    struct tm_collection *row = &background->draft.row;
    row->suspend = plus(row->suspend, suspension->taken_effect - suspension->begin);
    row->later_pauses = plus(row->later_pauses, end - suspension->begin);
    if (background->has_finished_marking)
        return;
    background->has_finished_marking = suspension->for_background;
    background->draft.sweep_start = end;
    row->final_pause = end - suspension->begin;
}

/* A no-GC region that needs no collection has a pause, a trigger and a number of its own, and no other event. */
static void skip_number_of_no_gc_region(struct heap *heap)
{
    if (heap->highest_number)
        heap->highest_number++;
    heap->trigger.site.index = 0;
    heap->has_only_trigger = false;
}

static void end_pause(struct tm_session *session, struct state *state, struct heap *heap, int64_t time)
{
    struct suspension *suspension = &state->suspensions.at[heap->suspender.index];
    struct pending *background = &heap->background;
    if (heap->has_only_trigger)
        skip_number_of_no_gc_region(heap);
    if (heap->payer) {
        heap->resumed = time;
        if (session->options.needs & TM_NEED_PAUSED_CPU)
            tm_paused_samples_add_pause(session, &heap->samples, suspension->begin, time);
    }
    if (!heap->payer && background->present && !background->ended) {
        take_later_pause(background, suspension, time);
        heap->payer = background;
    }
    charge_until(heap, time);
    heap->payer = NULL;
    heap->suspender.index = 0;
}

static void take_effect(struct tm_session *session, struct state *state, struct heap *heap, struct tm_thread_id thread,
                        int64_t time)
{
    struct suspension *suspension = &state->suspensions.at[thread.index];
    suspension->taken_effect = time;
    if (!suspension->for_gc)
        return;
    if (heap->suspender.index &&
        heap->suspender.index != thread.index) { /* its thread has let go, and has not logged that yet */
        state->suspensions.at[heap->suspender.index].open = false;
        end_pause(session, state, heap, time);
    }
    heap->suspender = thread;
    heap->has_only_trigger = false;
    heap->payer = NULL;
    heap->paid_until = suspension->begin;
}

static void take_suspension(struct tm_session *session, struct state *state, struct heap *heap,
                            const struct tm_event *event)
{
    struct tm_thread_id thread = tm_thread_of(session, event);
    uint32_t reason;
    TM_COVER(session->pool, &state->suspensions, thread.index);
    struct suspension *suspension = &state->suspensions.at[thread.index];
    if (event->type->kind == TM_EVENT_SUSPEND_BEGIN &&
        tm_session_check(session, event, tm_gc_reason_parse(event, &reason))) {
        *suspension =
            (struct suspension){.begin = event->time,
                                .taken_effect = event->time,
                                .open = true,
                                .for_background = reason == TM_SUSPEND_FOR_GC_PREPARATION,
                                .for_gc = reason == TM_SUSPEND_FOR_GC || reason == TM_SUSPEND_FOR_GC_PREPARATION};
        if (suspension->for_gc &&
            (!heap->suspender.index || heap->suspender.index == thread.index)) /* old runtimes log no end */
            take_effect(session, state, heap, thread, event->time);
    } else if (event->type->kind == TM_EVENT_SUSPEND_END && suspension->open) {
        if (heap->suspender.index && heap->suspender.index != thread.index && !heap->payer && suspension->for_gc &&
            state->suspensions.at[heap->suspender.index].taken_effect ==
                state->suspensions.at[heap->suspender.index].begin)
            heap->suspender.index = 0; /* that thread began first, and is still waiting for the lock */
        take_effect(session, state, heap, thread, event->time);
    } else if (event->type->kind == TM_EVENT_RESTART_END) {
        /* A background collection's own thread may restart what another one suspended. */
        bool for_another = !suspension->open && heap->payer && heap->background.present && !heap->background.ended &&
                           heap->background.draft.row.start >= state->suspensions.at[heap->suspender.index].begin;
        if (heap->suspender.index && (heap->suspender.index == thread.index || for_another))
            end_pause(session, state, heap, event->time);
        suspension->open = false;
    }
}

/* Collections are numbered without gaps, so a number that is skipped was lost. */
static void count_missing_before_start(struct tm_session *session, struct heap *heap, int64_t number)
{
    if (heap->highest_number && number > heap->highest_number)
        session->summary.collections_lost += number - heap->highest_number - 1;
    heap->highest_number = TM_MAX(heap->highest_number, number);
}

/* A stop without a start was lost too, unless the recording began inside that collection. If that may have been a
 * background one, others with higher numbers may also have run before the recording. */
static void count_missing_before_stop(struct tm_session *session, struct heap *heap, const struct tm_gc_end *end)
{
    bool is_first = !heap->highest_number && !heap->has_stopped;
    heap->has_stopped = true;
    if (end->number <= heap->highest_number || (is_first && end->generation == 2))
        return;
    if (!is_first)
        session->summary.collections_lost += heap->highest_number ? end->number - heap->highest_number : 1;
    heap->highest_number = end->number;
}

static int64_t time_since_previous(const struct heap *heap, bool shares_pause)
{
    if (shares_pause)
        return 0;
    if (!heap->suspender.index || heap->resumed == TM_UNKNOWN)
        return TM_UNKNOWN;
    return TM_MAX(heap->paid_until - heap->resumed, 0); /* a thread may ask to suspend before another has restarted */
}

static void take_start(struct tm_session *session, struct state *state, struct heap *heap, const struct tm_event *event)
{
    struct tm_gc_start start;
    /* .NET Framework 4.5.2 logs each start twice. */
    if (!tm_session_check(session, event, tm_gc_start_parse(event, &start)) || start.number == heap->last_number)
        return;
    bool follows_last = start.number == heap->last_number + 1;
    if (!follows_last)
        heap->large_heaps = (struct tm_large_heaps){.is_known = start.number == 1};
    heap->last_number = start.number;
    count_missing_before_start(session, heap, start.number);
    bool shares_pause = heap->payer;
    if (shares_pause)
        charge_until(heap, event->time);
    struct pending *pending = start.type == TM_GC_BACKGROUND ? &heap->background : &heap->blocking;
    close_pending(session, state, pending);
    *pending = (struct pending){.present = true,
                                .draft = tm_gc_draft_make(tm_process_of(session, event), &start, event->time),
                                .cause = heap->trigger,
                                .large_heaps_earlier = heap->large_heaps};
    pending->draft.row.since_previous = follows_last ? time_since_previous(heap, shares_pause) : TM_UNKNOWN;
    pending->draft.ticked = heap->ticked ? heap->ticked : heap->sampled;
    heap->resumed = TM_UNKNOWN;
    if (!heap->trigger.site.index || !session->sites.all.at[heap->trigger.site.index].stack.index)
        pending->cause = tm_place_of(session, event, TM_FROM_INDUCED_GC);
    pending->draft.row.route = heap->trigger.site.index ? heap->trigger.route : pending->cause.route;
    heap->trigger.site.index = 0;
    if (heap->suspender.index) {
        const struct suspension *suspension = &state->suspensions.at[heap->suspender.index];
        pending->draft.row.pause_start = heap->paid_until;
        pending->draft.row.suspend = shares_pause ? 0 : suspension->taken_effect - suspension->begin;
        heap->payer = pending;
    }
}

static void take_end(struct tm_session *session, struct heap *heap, const struct tm_event *event)
{
    struct tm_gc_end end;
    if (!tm_session_check(session, event, tm_gc_end_parse(event, &end)))
        return;
    count_missing_before_stop(session, heap, &end);
    /* Some runtimes end a background collection with the number of the last foreground one. */
    bool blocking = heap->blocking.present && !heap->blocking.ended && heap->blocking.draft.row.number == end.number;
    struct pending *pending = blocking ? &heap->blocking : &heap->background;
    struct tm_collection *row = &pending->draft.row;
    if (!pending->present || pending->ended || end.number < row->number || end.number > heap->last_number ||
        (!blocking && end.generation != 2 && end.number != row->number))
        return;
    pending->ended = true;
    row->duration = event->time - row->start;
    if (row->generation == TM_UNKNOWN)
        row->generation = end.generation;
    heap->ended_background_last = !blocking;
}

/* Histories come before the end event, or with some runtimes just after it. */
static struct pending *owner_of_history(struct heap *heap)
{
    bool background_runs = heap->background.present && !heap->background.ended;
    /* A background collection may go on before the thread of a foreground one has logged the end of its pause. */
    bool may_follow_end = heap->payer == &heap->blocking && !tm_gc_draft_has_histories(&heap->blocking.draft);
    if (heap->blocking.present && (!heap->blocking.ended || may_follow_end))
        return &heap->blocking;
    return background_runs || heap->ended_background_last ? &heap->background : &heap->blocking;
}

static void take_sizes(struct tm_session *session, struct heap *heap, const struct tm_event *event)
{
    bool stats = event->type->kind == TM_EVENT_GC_HEAP_STATS;
    struct pending *ended_last = heap->ended_background_last ? &heap->background : &heap->blocking;
    struct pending *pending = stats ? ended_last : owner_of_history(heap);
    if (pending->present && (pending->ended || !stats))
        tm_session_check(session, event, tm_gc_draft_take(&pending->draft, event));
    if (pending->present && pending == &heap->blocking && heap->background.present && !heap->background.ended)
        tm_gc_draft_take_inner(&heap->background.draft, event);
    if (pending->present && event->type->kind == TM_EVENT_GC_HEAP_HISTORY) {
        tm_large_heaps_add(&pending->large_heaps, event);
        if (pending->draft.row.generation == TM_GEN2)
            heap->large_heaps = pending->large_heaps;
    }
}

static void take_trigger(struct tm_session *session, struct heap *heap, const struct tm_event *event)
{
    uint32_t reason;
    heap->trigger = tm_place_of(session, event, TM_FROM_INDUCED_GC);
    heap->has_only_trigger = tm_gc_reason_parse(event, &reason) && tm_reason_in(reason, TM_REASONS_INDUCED);
}

static void take_allocation(struct heap *heap, const struct tm_event *event)
{
    struct tm_allocation allocation;
    int64_t *total = event->type->kind == TM_EVENT_ALLOCATION_TICK ? &heap->ticked : &heap->sampled;
    if (tm_allocation_parse(event, &allocation))
        *total = tm_add(*total, allocation.bytes);
}

static bool is_cpu_sample(const struct tm_event_type *type)
{
    return type->kind == TM_EVENT_CPU_SAMPLE || type->kind == TM_EVENT_UNIVERSAL_CPU || type->kind == TM_EVENT_PERF_CPU;
}

static void take_cpu_sample(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    if (!event->tid || !tm_session_covers(session, event->time)) /* thread 0 is idle */
        return;
    struct tm_process_id process = tm_summary_thread(&session->summary, tm_thread_of(session, event))->process;
    struct heap *heap = process.index < state->heaps.count ? state->heaps.at[process.index] : NULL;
    if (heap)
        tm_paused_samples_take(session, &heap->samples, event, heap->suspender.index != 0);
}

/* Allocation events are many, and only a finished table has `allocated`. */
static enum tm_interest interest(struct tm_session *session, void *context, const struct tm_event_type *type)
{
    if (is_cpu_sample(type))
        return session->options.needs & TM_NEED_PAUSED_CPU ? TM_IN_ORDER : TM_IGNORE;
    bool makes_table = session->options.needs & TM_NEED_COLLECTIONS && !session->options.follower;
    bool is_allocation = type->kind == TM_EVENT_ALLOCATION_TICK || type->kind == TM_EVENT_ALLOCATION_RANDOM;
    return makes_table && is_allocation ? TM_IN_ORDER : TM_IGNORE;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (is_cpu_sample(event->type)) {
        take_cpu_sample(session, state, event);
        return;
    }
    struct tm_process_id process = tm_process_of(session, event);
    TM_COVER(session->pool, &state->heaps, process.index);
    if (!state->heaps.at[process.index])
        state->heaps.at[process.index] = tm_copy(session->pool, &(struct heap){.last_number = -1}, sizeof(struct heap));
    struct heap *heap = state->heaps.at[process.index];
    switch (event->type->kind) {
    case TM_EVENT_GC_START:
        heap->has_only_trigger = false;
        take_start(session, state, heap, event);
        break;
    case TM_EVENT_GC_END:
        heap->has_only_trigger = false;
        take_end(session, heap, event);
        break;
    case TM_EVENT_GC_TRIGGERED:
        take_trigger(session, heap, event);
        break;
    case TM_EVENT_ALLOCATION_TICK:
    case TM_EVENT_ALLOCATION_RANDOM:
        take_allocation(heap, event);
        break;
    case TM_EVENT_SUSPEND_BEGIN:
    case TM_EVENT_SUSPEND_END:
    case TM_EVENT_RESTART_END:
        take_suspension(session, state, heap, event);
        break;
    default:
        heap->has_only_trigger = false;
        take_sizes(session, heap, event);
    }
}

static bool is_whole(const struct heap *heap, const struct pending *pending, bool idle)
{
    const struct tm_collection *row = &pending->draft.row;
    return pending->ended && heap->payer != pending &&
           (idle || (row->heap_after != TM_UNKNOWN && tm_gc_draft_has_histories(&pending->draft)));
}

static void tick(struct tm_session *session, void *context, bool idle)
{
    struct state *state = context;
    TM_EACH(struct heap *, heap, &state->heaps) {
        if (*heap && is_whole(*heap, &(*heap)->blocking, idle))
            close_pending(session, state, &(*heap)->blocking);
        if (*heap && is_whole(*heap, &(*heap)->background, idle))
            close_pending(session, state, &(*heap)->background);
    }
}

static void finish(struct tm_session *session, void *context)
{
    struct state *state = context;
    TM_EACH(struct heap *, heap, &state->heaps) {
        if (!*heap)
            continue;
        if ((*heap)->payer != &(*heap)->blocking) /* else its pause has not ended */
            close_pending(session, state, &(*heap)->blocking);
        close_pending(session, state, &(*heap)->background);
        tm_paused_samples_flush(session, &(*heap)->samples);
    }
    TM_SORT(session->pool, &state->drafts, tm_by_i64, NULL);
    tm_gc_drafts_count_allocated(session->pool, &state->drafts);
    TM_EACH(struct tm_gc_draft, draft, &state->drafts) {
        draft->row.route = tm_final_route(session, draft->row.route);
        if (draft->row.heap_count > 1)
            tm_summary_process(&session->summary, draft->row.process)->gc_mode = "server";
        if (tm_session_covers(session, draft->row.start))
            TM_PUSH(session->pool, &session->collections, draft->row);
        else if (tm_gc_paused_within(&draft->row, session->from, session->to))
            TM_PUSH(session->pool, &session->crossing_collections, draft->row);
    }
    tm_release(session->pool, state->drafts.at);
}

const struct tm_collector tm_gc_collector = {
    .needs = TM_NEED_COLLECTIONS | TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_GC_START, TM_EVENT_GC_END, TM_EVENT_GC_TRIGGERED, TM_EVENT_GC_HEAP_STATS,
                      TM_EVENT_GC_HEAP_HISTORY, TM_EVENT_GC_GLOBAL_HISTORY, TM_EVENT_SUSPEND_BEGIN,
                      TM_EVENT_SUSPEND_END, TM_EVENT_RESTART_END),
    .interest = interest,
    .take = take,
    .finish = finish,
    .tick = tick,
};
