#include "topics/jit/collect_loads.h"

#include "base/text.h"
#include "event/clr_runtime.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct open_load {
    size_t depth;
    struct tm_assembly_load outermost;
};

struct state {
    struct tm_load_log log;
    TM_VEC(struct open_load) open; /* by thread */
};

static void take_start(struct tm_session *session, struct open_load *open, const struct tm_event *event)
{
    struct tm_span name;
    if (!tm_session_check(session, event, tm_assembly_load_parse(event, &name)) || open->depth++)
        return;
    open->outermost = (struct tm_assembly_load){
        .name = tm_from_utf16(session->pool, name),
        .start = event->time,
        .thread = tm_thread_of(session, event),
        .caller = tm_sites_find(&session->sites, tm_process_of(session, event), event->stack, event->time),
    };
}

static void take_stop(struct tm_session *session, struct state *state, struct open_load *open, int64_t time)
{
    if (!open->depth || --open->depth || !tm_session_covers(session, open->outermost.start))
        return;
    open->outermost.end = TM_MAX(time, open->outermost.start);
    TM_PUSH(session->pool, &state->log.loads, open->outermost);
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    if (event->type->kind == TM_EVENT_RUNTIME_INFO) {
        if (!event->type->rundown)
            TM_PUSH(session->pool, &state->log.starts,
                    (struct tm_runtime_start){.process = tm_process_of(session, event), .time = event->time});
        return;
    }
    struct tm_thread_id thread = tm_thread_of(session, event);
    TM_COVER(session->pool, &state->open, thread.index);
    if (event->type->kind == TM_EVENT_ASSEMBLY_LOAD_START)
        take_start(session, &state->open.at[thread.index], event);
    else
        take_stop(session, state, &state->open.at[thread.index], event->time);
}

const struct tm_collector tm_load_collector = {
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_RUNTIME_INFO, TM_EVENT_ASSEMBLY_LOAD_START, TM_EVENT_ASSEMBLY_LOAD_STOP),
    .take = take,
};

const struct tm_load_log *tm_load_log_of(const struct tm_result *result)
{
    const struct state *state = tm_result_state(result, &tm_load_collector);
    return &state->log;
}
