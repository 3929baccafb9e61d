#include "report/info.h"

#include "cli/call.h"
#include "transform/roots.h"

bool tm_run_info(struct tm_call *call, struct tm_error *error)
{
    struct tm_profile_options options = {.by = TM_BY_NONE, .prefer_wall = true};
    tm_plan_profile(call->pool, &options, &call->arguments.read);
    call->arguments.read.session.needs |= TM_NEED_COLLECTIONS;
    struct tm_trace *trace = tm_call_read(call, call->arguments.operands.at[0], error);
    struct tm_printing printing;
    if (!trace || !tm_call_begin_report(call, &printing, error))
        return false;
    tm_strings profiles = tm_trace_profiles(trace);
    struct tm_error none;
    tm_report_info(printing.report, trace->summary, &profiles, tm_trace_profile(trace, &options, &none),
                   trace->collections);
    return tm_call_end_report(call, &printing, error);
}
