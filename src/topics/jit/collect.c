/* collect.c: collects compilations. One lasts from JittingStarted to the load of the same method on that thread. They
 * nest, since compiling may run managed code that has to be compiled first. */
#include "topics/jit/collect.h"

#include "event/clr_runtime.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct compilation_key {
    uint64_t method, thread;
};

/* A compilation that fails stays open for good, so they are looked up, and not searched for. */
struct innermost {
    struct compilation_key key;
    size_t depth; /* among the thread's open compilations, from 1; 0 if that method has none */
};

struct started {
    uint32_t row;       /* of its method, in `innermost` */
    size_t outer_depth; /* what that row said before */
    int64_t start, nested;
    struct tm_site_id caller;
    bool has_stack;
};
typedef TM_VEC(struct started) nesting;

struct state {
    tm_compilations compilations;
    TM_VEC(nesting) open; /* by thread */
    struct tm_table innermost;
};

static void start(struct tm_session *session, void *context)
{
    struct state *state = context;
    state->innermost = tm_table_make(session->pool, sizeof(struct compilation_key), sizeof(struct innermost));
}

static void take_start(struct tm_session *session, struct state *state, struct tm_thread_id thread,
                       const struct tm_event *event)
{
    struct compilation_key key = {.thread = thread.index};
    if (!tm_session_check(session, event, tm_jit_start_parse(event, &key.method)))
        return;
    nesting *open = &state->open.at[thread.index];
    uint32_t row = tm_table_index(&state->innermost, &key);
    struct innermost *innermost = tm_table_row(&state->innermost, row);
    struct tm_site_id caller = tm_sites_find(&session->sites, tm_process_of(session, event), event->stack, event->time);
    TM_PUSH(session->pool, open,
            (struct started){.row = row,
                             .outer_depth = innermost->depth,
                             .start = event->time,
                             .caller = caller,
                             .has_stack = event->stack.index != 0});
    innermost->depth = open->count;
}

/* The method's own time, or TM_UNKNOWN. Those that started inside it and never ended are dropped. */
static int64_t close_method(struct state *state, struct compilation_key key, int64_t end, struct started *began)
{
    const struct innermost *found = tm_table_find(&state->innermost, &key);
    size_t depth = found ? found->depth : 0;
    if (!depth)
        return TM_UNKNOWN;
    nesting *open = &state->open.at[key.thread];
    *began = open->at[depth - 1];
    int64_t elapsed = TM_MAX(end - began->start, 0), nested = 0;
    while (open->count >= depth) {
        const struct started *closed = &open->at[--open->count];
        struct innermost *innermost = tm_table_row(&state->innermost, closed->row);
        innermost->depth = closed->outer_depth;
        nested = tm_add(nested, closed->nested);
    }
    if (open->count)
        open->at[open->count - 1].nested = tm_add(open->at[open->count - 1].nested, elapsed);
    return TM_MAX(elapsed - nested, 0);
}

/* A method with a loop gets probes at its first call. Others get them on the JIT's thread, which has no stack. */
static bool is_awaited(const struct tm_method *method, const struct started *began)
{
    enum { TIER1 = 4, TIER1_OSR, TIER0_INSTRUMENTED, TIER1_INSTRUMENTED };
    uint32_t tier = tm_method_tier(method);
    return tier == TIER0_INSTRUMENTED ? began->has_stack : tier < TIER1;
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    struct tm_thread_id thread = tm_thread_of(session, event);
    TM_COVER(session->pool, &state->open, thread.index);
    if (event->type->kind == TM_EVENT_JIT_START) {
        take_start(session, state, thread, event);
        return;
    }
    struct tm_method method;
    if (!tm_method_parse_range(event, &method)) /* the collector of code reports that */
        return;
    struct compilation_key key = {.method = method.id, .thread = thread.index};
    struct started began = {.start = event->time};
    int64_t time = close_method(state, key, event->time, &began);
    bool compiled = time != TM_UNKNOWN || (method.flags & (TM_METHOD_JITTED | TM_METHOD_STUB)) == TM_METHOD_JITTED;
    if (!compiled || !tm_session_covers(session, began.start))
        return;
    /* As a stack of one frame, the method is spelt as it is in every profile. */
    struct tm_span address = {.data = (const uint8_t *)&method.start, .size = sizeof method.start};
    struct tm_stack_handle stack =
        tm_stacks_add(&session->stream.stacks, address, sizeof method.start, TM_MAX_STACK_DEPTH);
    struct tm_site_id site = tm_sites_find(&session->sites, tm_process_of(session, event), stack, event->time);
    TM_PUSH(session->pool, &state->compilations,
            (struct tm_compilation){.time = time,
                                    .start = began.start,
                                    .end = TM_MAX(began.start, event->time),
                                    .thread = thread,
                                    .size = method.size,
                                    .tier = tm_method_tier(&method),
                                    .site = site,
                                    .caller = began.caller,
                                    .is_awaited = is_awaited(&method, &began),
                                    .is_generated = method.flags & TM_METHOD_DYNAMIC});
}

const struct tm_collector tm_jit_collector = {
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_JIT_START, TM_EVENT_METHOD_LOAD),
    .kinds_using_stream = TM_KINDS(TM_EVENT_METHOD_LOAD),
    .start = start,
    .take = take,
};

const tm_compilations *tm_compilations_of(const struct tm_result *result)
{
    const struct state *state = tm_result_state(result, &tm_jit_collector);
    return &state->compilations;
}
