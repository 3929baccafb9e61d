/* jitdump_loads.c: a runtime may put new code where old code was, and perf does not record that. The jitdump that the
 * process maps says when it happened, so that equal stacks from before and after get different sites. The file is not
 * judged here, since another process's would only make more sites. */
#include "event/system.h"
#include "normalize/naming/jit_files.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

struct load {
    int64_t time;
    uint64_t start, size;
    struct tm_process_id process;
};

struct state {
    TM_VEC(struct load) loads; /* those to come, the next one last */
    TM_VEC(bool) has_dump;     /* by process */
};

static int latest_first(const void *left, const void *right, void *unused)
{
    return tm_by_i64(right, left, NULL);
}

static void take_mapping(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_mapping mapping;
    if (!session->code.jitdumps || !tm_mapping_parse(event, &mapping))
        return;
    uint32_t pid = tm_pid_of_jitdump((const char *)mapping.path.data); /* In perf's payload, a zero ends it. */
    if (!pid)
        return;
    struct tm_process_id process = tm_process_of(session, event);
    TM_COVER(session->pool, &state->has_dump, process.index);
    if (state->has_dump.at[process.index])
        return;
    state->has_dump.at[process.index] = true;
    struct tm_symbol_request request = tm_jit_request(session->pool, TM_SYMBOLS_JITDUMP, pid);
    struct tm_symbol_file *file = tm_library_find(session->code.jitdumps, &request)->file;
    const struct tm_jit_code *code = file ? file->jit_code(file) : NULL;
    if (!code || !code->has_times)
        return;
    int64_t origin = tm_jitdump_origin(&session->stream.header, code, event->time);
    TM_EACH(const struct tm_code_event, range, &code->ranges.events) {
        struct load load = {
            .time = tm_add(range->time, -origin), .start = range->start, .size = range->size, .process = process};
        if (load.time > event->time)
            TM_PUSH(session->pool, &state->loads, load);
    }
    TM_SORT(session->pool, &state->loads, latest_first, NULL);
}

static void take(struct tm_session *session, void *context, const struct tm_event *event)
{
    struct state *state = context;
    while (state->loads.count && state->loads.at[state->loads.count - 1].time <= event->time) {
        struct load load = state->loads.at[--state->loads.count];
        tm_sites_code_changed(&session->sites, load.process, load.start, load.size);
    }
    if (event->type->kind == TM_EVENT_PERF_MAPPING)
        take_mapping(session, state, event);
}

const struct tm_collector tm_jitdump_collector = {
    .needs = TM_NEED_TOTALS,
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_PERF_MAPPING, TM_EVENT_PERF_CPU, TM_EVENT_PERF_SAMPLE, TM_EVENT_PERF_UNTIMED,
                      TM_EVENT_PERF_SCHED_SWITCH, TM_EVENT_PERF_SWITCH),
    .take = take,
};
