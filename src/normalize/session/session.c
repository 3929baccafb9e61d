#include "normalize/session/session.h"

#include <assert.h>
#include <inttypes.h>

#include "base/recording_tool.h"
#include "model/route_totals.h"
#include "normalize/naming/aot.h"
#include "normalize/pass.h"
#include "normalize/session/async_tasks.h"
#include "normalize/session/collectors.h"

enum { PREFETCH_BATCH = 32, SITES_IN_CACHE = 2048 };

static int64_t resolve(const struct tm_session *session, struct tm_moment moment, int64_t otherwise)
{
    int64_t start = session->stream.header.start_utc;
    if (!moment.given || (moment.absolute && start == TM_UNKNOWN))
        return otherwise;
    return moment.absolute ? moment.nanoseconds - start : moment.nanoseconds;
}

static void start_collector(struct tm_session *session, const struct tm_collector *collector)
{
    assert(session->collector_count < TM_MOST_COLLECTORS);
    void *state = tm_alloc(session->pool, 1, collector->state_size);
    session->collectors[session->collector_count] = collector;
    session->states[session->collector_count++] = state;
    if (collector->start)
        collector->start(session, state);
}

/* Once the decoder has read the header. */
static void begin(struct tm_session *session)
{
    if (session->begun)
        return;
    session->begun = true;
    session->summary.start_utc = session->stream.header.start_utc;
    session->from = resolve(session, session->options.from, INT64_MIN);
    session->to = resolve(session, session->options.to, INT64_MAX);
    if (session->stream.header.pid != TM_NO_ID)
        tm_process_table_process(&session->process_table, session->stream.header.pid);
    for (size_t i = 0; i < tm_collector_count; i++)
        if (!tm_collectors[i]->needs || tm_collectors[i]->needs & session->options.needs)
            start_collector(session, tm_collectors[i]);
    for (size_t i = 0; i < session->options.collector_count; i++)
        start_collector(session, session->options.collectors[i].collector);
}

static bool is_among(const enum tm_event_kind *kinds, enum tm_event_kind wanted)
{
    for (const enum tm_event_kind *kind = kinds; kind && *kind; kind++)
        if (*kind == wanted)
            return true;
    return false;
}

static enum tm_interest interest_of(struct tm_session *session, size_t index, const struct tm_event_type *type)
{
    const struct tm_collector *collector = session->collectors[index];
    if (is_among(collector->kinds, type->kind))
        return TM_IN_ORDER;
    return collector->interest ? collector->interest(session, session->states[index], type) : TM_IGNORE;
}

static void drain(void *context)
{
    tm_order_drain(&((struct tm_session *)context)->order);
}

static void stop_second_thread(struct tm_session *session)
{
    session->stream.stacks.readers = NULL;
    tm_relay_stop_thread(session->order.relay);
}

/* Steps are put in order by holding other events back, which a live stream and an ordered one do not allow. */
static void start_async_steps(struct tm_session *session)
{
    bool can_hold_back = !session->options.follower && !session->stream.header.traits.ordered_events;
    if (session->async_batches || !session->request_tracker || !can_hold_back)
        return;
    uint32_t takers = 0;
    for (size_t i = 0; i < session->collector_count; i++)
        if (session->collectors[i]->takes_async_steps)
            takers |= UINT32_C(1) << i;
    session->async_batches = tm_async_batches_create(&session->order, takers);
    session->async_tasks = tm_async_tasks_create(session);
}

static void declare(void *context, struct tm_event_type *type)
{
    struct tm_session *session = context;
    drain(session);
    begin(session);
    if (tm_is_async_batch(type))
        start_async_steps(session);
    for (size_t i = 0; i < session->collector_count; i++) {
        enum tm_interest interest = interest_of(session, i, type);
        if (interest == TM_AT_ONCE)
            type->at_once |= UINT32_C(1) << i;
        else if (interest == TM_IN_ORDER)
            type->in_order |= UINT32_C(1) << i;
        if (is_among(session->collectors[i]->kinds_using_stream, type->kind))
            stop_second_thread(session);
    }
}

static inline void dispatch(struct tm_session *session, const struct tm_event *event, uint32_t takers)
{
    for (; takers; takers &= takers - 1) {
        int index = __builtin_ctz(takers);
        session->collectors[index]->take(session, session->states[index], event);
    }
}

/* A sample's way to its total is three dependent reads that miss the cache. Here each is made for many samples at once.
 */
static void prefetch(const struct tm_session *session, const struct tm_chunk *chunk, size_t first)
{
    size_t end = TM_MIN(first + PREFETCH_BATCH, chunk->ready.count);
    for (size_t i = end; i < TM_MIN(end + PREFETCH_BATCH, chunk->ready.count); i++)
        __builtin_prefetch(tm_chunk_at(chunk, chunk->ready.at[i].at));
    if (session->sites.all.count <= SITES_IN_CACHE)
        return;
    for (size_t i = first; i < end; i++) {
        struct tm_stack_handle stack = tm_chunk_at(chunk, chunk->ready.at[i].at)->stack;
        tm_tally_prefetch(&session->tally, tm_sites_guess(&session->sites, stack));
    }
}

static void take_chunk(void *context, const struct tm_chunk *chunk)
{
    struct tm_session *session = context;
    for (size_t i = 0; i < chunk->ready.count; i++) {
        if (i % PREFETCH_BATCH == 0)
            prefetch(session, chunk, i);
        struct tm_ready_event ready = chunk->ready.at[i];
        struct tm_event event = tm_chunk_unpack(tm_chunk_at(chunk, ready.at));
        dispatch(session, &event, ready.is_at_once ? event.type->at_once : event.type->in_order);
    }
}

static void receive(void *context, const struct tm_event *event)
{
    struct tm_session *session = context;
    if (session->stream.header.traits.ordered_events) {
        dispatch(session, event, event->type->at_once | event->type->in_order);
        return;
    }
    if (session->async_batches && tm_is_async_batch(event->type))
        tm_async_batches_unpack(session->async_batches, &session->stream, &session->order, event);
    if (event->type->at_once)
        tm_order_add_at_once(&session->order, event);
    if (event->type->in_order)
        tm_order_add(&session->order, event);
}

static void watermark(void *context, int64_t time)
{
    tm_order_advance(&((struct tm_session *)context)->order, time);
}

static void name_thread(void *context, uint32_t pid, uint32_t tid, const char *name)
{
    struct tm_session *session = context;
    drain(session);
    struct tm_thread_id thread = tm_process_table_thread(&session->process_table, pid, tid);
    tm_summary_thread(&session->summary, thread)->name = name;
}

struct tm_session *tm_session_create(struct tm_pool *pool, struct tm_session_options options, struct tm_notes *notes)
{
    struct tm_session *session = TM_NEW(pool, struct tm_session);
    session->pool = pool;
    session->options = options;
    bool shows_events = false;
    for (size_t i = 0; i < options.collector_count; i++)
        shows_events |= options.collectors[i].collector->shows_events;
    session->stream = (struct tm_stream){
        .pool = pool,
        .notes = notes,
        .consumer = {.context = session,
                     .wants_stacks = options.needs & TM_NEED_TOTALS,
                     .wants_activities = shows_events || options.needs & TM_NEED_REQUESTS,
                     .wants_names = options.event_profiles.count || shows_events || options.needs & TM_NEED_REQUESTS,
                     .declare = declare,
                     .event = receive,
                     .watermark = watermark,
                     .drain = drain,
                     .name_thread = name_thread},
        .header = {.pid = TM_NO_ID, .start_utc = TM_UNKNOWN},
        .stacks = tm_stacks_make(pool),
    };
    session->order =
        (struct tm_order){.pool = pool, .notes = notes, .relay = tm_relay_create(pool, take_chunk, session)};
    session->stream.stacks.readers = tm_relay_thread(session->order.relay);
    if (options.follower) /* it prints while the decoder reads */
        stop_second_thread(session);
    if (options.needs & TM_NEED_REQUESTS)
        session->summary.requests = tm_requests_create(pool);
    if (options.follower) {
        options.follower->session = session;
        options.follower->summary = &session->summary;
    }
    tm_process_table_init(&session->process_table, pool, &session->summary);
    tm_code_init(&session->code, pool);
    tm_sites_init(&session->sites, pool, &session->stream.stacks);
    tm_tally_init(&session->tally, pool, options.needs & TM_NEED_THREADS, options.needs & TM_NEED_TIMELINE);
    return session;
}

struct tm_stream *tm_session_stream(struct tm_session *session)
{
    return &session->stream;
}

void tm_session_take_dump(struct tm_session *session, const struct tm_heap_dump_file *dump)
{
    session->stream.header.format = dump->format;
    session->stream.header.pointer_size = dump->pointer_size;
    session->stream.header.pid = dump->pid;
    struct tm_process_id process = tm_process_table_process(&session->process_table, dump->pid);
    session->summary.processes.at[process.index].name = dump->process_name;
    TM_PUSH(session->pool, &session->summary.snapshots, (struct tm_snapshot){.process = process, .graph = dump->graph});
    session->summary.truncated = dump->graph->lack == TM_HEAP_CAPPED;
    struct tm_aot_program program = {.process = process, .path = dump->aot_path, .build_id = "", .graph = dump->graph};
    if (program.path)
        TM_PUSH(session->pool, &session->code.aot_programs, program);
}

void tm_session_tick(struct tm_session *session, bool idle)
{
    if (idle)
        tm_order_flush(&session->order);
    else
        tm_order_catch_up(&session->order);
    drain(session);
    for (size_t i = 0; i < session->collector_count; i++)
        if (session->collectors[i]->tick)
            session->collectors[i]->tick(session, session->states[i], idle);
}

uint64_t tm_session_count(const struct tm_session *session, enum tm_event_kind kind)
{
    uint64_t count = 0;
    TM_EACH(struct tm_event_type *, type, &session->stream.types)
        count += (*type)->kind == kind ? (*type)->count : 0;
    return count;
}

static int compare_counts(const void *left, const void *right, void *unused)
{
    const struct tm_event_count *a = left, *b = right;
    int order = strcmp(a->provider, b->provider);
    return order ? order : strcmp(a->name, b->name);
}

static void count_events(struct tm_session *session)
{
    struct tm_summary *summary = &session->summary;
    TM_EACH(struct tm_event_type *, type, &session->stream.types)
        if ((*type)->count)
            TM_PUSH(session->pool, &summary->counts,
                    (struct tm_event_count){
                        .provider = (*type)->provider, .name = (*type)->name, .count = (int64_t)(*type)->count});
    TM_SORT(session->pool, &summary->counts, compare_counts, NULL);
    size_t kept = 0;
    TM_EACH(struct tm_event_count, count, &summary->counts) {
        summary->events += count->count;
        if (kept && compare_counts(&summary->counts.at[kept - 1], count, NULL) == 0)
            summary->counts.at[kept - 1].count += count->count;
        else
            summary->counts.at[kept++] = *count;
    }
    summary->counts.count = kept;
}

/* A trace does not say which keywords were on. These events need the GC's, and the last two come without a
 * collection: the runtime also logs each suspension for the sampler. */
static bool has_gc_events(const struct tm_session *session)
{
    return tm_session_count(session, TM_EVENT_GC_START) || tm_session_count(session, TM_EVENT_GC_END) ||
           tm_session_count(session, TM_EVENT_SUSPEND_BEGIN) || tm_session_count(session, TM_EVENT_ALLOCATION_TICK);
}

static void summarize(struct tm_session *session)
{
    const struct tm_stream *stream = &session->stream;
    struct tm_summary *summary = &session->summary;
    summary->format = stream->header.format;
    summary->traits = stream->header.traits;
    summary->system = summary->system ? summary->system : stream->header.system;
    summary->version = stream->header.version;
    summary->pointer_size = stream->header.pointer_size;
    summary->processors = stream->header.processors;
    summary->start_utc = stream->header.start_utc;
    summary->duration = stream->last_time;
    summary->from = TM_MIN(TM_MAX(session->from, 0), stream->last_active);
    summary->to = TM_MAX(TM_MIN(session->to, stream->last_active), summary->from);
    summary->events_lost = tm_size(stream->events_lost);
    summary->buffers_lost = tm_size(stream->buffers_lost);
    summary->truncated |= stream->notes->cut;
    summary->damaged = stream->notes->damaged;
    summary->has_rundown =
        tm_session_count(session, TM_EVENT_METHOD_AT_END) || tm_session_count(session, TM_EVENT_METHOD_AT_START);
    summary->has_gc_events = has_gc_events(session);
    count_events(session);
}

static const char *how_to_lose_less(const struct tm_summary *summary)
{
    switch (tm_tool_for(summary->traits.recorder, summary->system)) {
    case TM_TOOL_PERFVIEW:
        return "record with a larger buffer (PerfView /BufferSizeMB) or fewer events";
    case TM_TOOL_PERF:
        return "record with a larger buffer (perf record -m 16M) or a lower frequency (-F)";
    case TM_TOOL_DOTNET_TRACE:
        return "record with a larger buffer (dotnet-trace --buffersize) or fewer events";
    case TM_TOOL_TRACEMILL:
        break;
    }
    return "record with a larger buffer (tracemill record PID --buffersize 1024) or fewer events";
}

static void warn_of_lost_events(struct tm_session *session)
{
    const struct tm_summary *summary = &session->summary;
    bool is_marked = summary->events_lost || summary->buffers_lost;
    const char *advice = how_to_lose_less(summary);
    if (summary->collections_lost)
        tm_warn_loss(
            session->stream.notes,
            tm_format(session->pool,
                      "at least %" PRId64 " collections are missing, as gaps in their numbers show, so %s and totals "
                      "are too low; %s",
                      summary->collections_lost,
                      is_marked ? "they are among the lost events" : "the recorder lost events unmarked", advice));
    if (!is_marked)
        return;
    const char *buffers =
        summary->buffers_lost ? tm_format(session->pool, " and %" PRId64 " whole buffers", summary->buffers_lost) : "";
    tm_warn_loss(session->stream.notes,
                 tm_format(session->pool, "the recorder lost %" PRId64 " events (%.1f%%)%s, so totals are too low; %s",
                           summary->events_lost,
                           tm_percent(summary->events_lost, summary->events_lost + summary->events), buffers, advice));
}

bool tm_session_finish(struct tm_session *session, struct tm_error *error)
{
    begin(session);
    tm_order_flush(&session->order);
    drain(session);
    stop_second_thread(session);
    tm_tally_flush(&session->tally);
    for (size_t i = 0; i < session->collector_count; i++) {
        if (session->collectors[i]->finish)
            session->collectors[i]->finish(session, session->states[i]);
        tm_tally_flush(&session->tally);
    }
    if (session->async_batches)
        tm_async_batches_finish(session->async_batches, session->stream.notes);
    if (session->short_payloads) {
        struct tm_error *first = &session->first_short_payload;
        tm_error_set(first, first->kind, first->offset,
                     "%" PRIu64 " events are damaged: too short for their type, the first a %s",
                     session->short_payloads, first->message);
        tm_warn_damage(session->stream.notes, first);
    }
    if (session->stream.stacks.over_limit)
        tm_warn(session->stream.notes,
                "some stacks pass the stack depth limit of %d frames; their innermost frames are kept",
                TM_MAX_STACK_DEPTH);
    summarize(session);
    warn_of_lost_events(session);
    if ((session->options.from.absolute || session->options.to.absolute) && session->summary.start_utc == TM_UNKNOWN)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "does not say when it started; give --from and --to as times into the trace, such as 1.5s");
    const struct tm_notes *notes = session->stream.notes;
    if (!session->summary.events && !session->summary.snapshots.count && (notes->cut || notes->damaged))
        return tm_fail(error, notes->cut ? TM_ERROR_CUT : TM_ERROR_DAMAGED, TM_NO_OFFSET,
                       "the trace is %s before its first event; copy the file again, or record anew",
                       notes->cut ? "cut short" : "damaged");
    return true;
}
