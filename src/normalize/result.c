#include "normalize/result.h"

#include "normalize/naming/aot.h"
#include "normalize/naming/jit_files.h"
#include "normalize/naming/jit_programs.h"
#include "normalize/naming/own_modules.h"
#include "normalize/pass.h"
#include "normalize/session/collector.h"

const struct tm_result *tm_session_result(struct tm_session *session, struct tm_symbol_library *library,
                                          struct tm_stack_tree *tree, struct tm_naming naming, struct tm_namer **namer)
{
    tm_name_aot_programs(session, library);
    if (session->stream.header.traits.recorder == TM_RECORDER_PERF) {
        tm_find_jit_programs(session, library);
        session->summary.jit_advice = tm_jit_advice(session, library);
    }
    struct tm_result *result = TM_NEW(session->pool, struct tm_result);
    *result = (struct tm_result){
        .pool = session->pool,
        .options = session->options,
        .from = session->from,
        .to = session->to,
        .summary = session->summary,
        .stream = &session->stream,
        .sites = session->sites,
        .tally = session->tally,
        .round_logs = session->round_logs,
        .clock_log = session->clock_log,
        .messages = session->messages,
        .latency = session->latency,
        .names_lock_owners = session->names_lock_owners,
        .follows_async_steps = session->async_batches != NULL,
        .collections = session->collections,
        .crossing_collections = session->crossing_collections,
        .session = session,
    };
    tm_find_own_modules(session, tree);
    *namer = tm_namer_create(result, tree, naming, library);
    if (session->tally.names_threads)
        tm_name_threads(session, *namer, tree);
    return result;
}

void tm_session_give_jitdumps(struct tm_session *session, struct tm_symbol_library *library)
{
    session->code.jitdumps = library;
}

const void *tm_result_state(const struct tm_result *result, const struct tm_collector *collector)
{
    return tm_session_state(result->session, collector);
}

uint64_t tm_result_count(const struct tm_result *result, enum tm_event_kind kind)
{
    return tm_session_count(result->session, kind);
}
