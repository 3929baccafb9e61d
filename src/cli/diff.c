#include "cli/call.h"
#include "report/changes.h"
#include "transform/compare.h"
#include "transform/roots.h"

static bool write_diff(struct tm_call *call, const struct tm_profile *pair, struct tm_error *error)
{
    const struct tm_arguments *arguments = &call->arguments;
    const char *path = arguments->output ? arguments->output : "-";
    bool folded = arguments->diff_format == TM_DIFF_FOLDED ||
                  (!arguments->diff_format && tm_format_of_path(call->pool, path)->write == tm_folded_write);
    if (folded || arguments->diff_format == TM_DIFF_PPROF ||
        (!arguments->diff_format && tm_ends_with(path, tm_formats->extension))) {
        const struct tm_format *format = folded ? tm_format_named("folded") : tm_formats;
        struct tm_sink *sink =
            tm_call_spares_inputs(call, path, error) ? tm_open_output(call->pool, format, path, error) : NULL;
        return sink &&
               tm_write_output(call->pool, format,
                               &(struct tm_output){.profile = folded ? pair : tm_difference(pair), .paired = folded},
                               sink, &call->notes, error);
    }
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &printing, error))
        return false;
    tm_report_diff(printing.report, pair, tm_call_view_options(call, 20).rows);
    return tm_call_end_report(call, &printing, error);
}

bool tm_run_diff(struct tm_call *call, struct tm_error *error)
{
    struct tm_arguments *arguments = &call->arguments;
    struct tm_profile_options options = arguments->profile;
    options.by = options.by ? options.by : TM_BY_NONE; /* process ids differ */
    tm_plan_profile(call->pool, &options, &arguments->read);
    const struct tm_profile *old = tm_call_profile(call, call->pool, arguments->operands.at[0], &options, error);
    if (old && old->summary)
        options.name = old->name;
    const struct tm_profile *new =
        old ? tm_call_profile(call, call->pool, arguments->operands.at[1], &options, error) : NULL;
    const struct tm_profile *pair = new ? tm_compare(call->pool, old, new, arguments->normalize, error) : NULL;
    if (!pair || !write_diff(call, pair, error))
        return false;
    double growth = arguments->percent.given ? tm_largest_growth(call->pool, pair) : 0;
    if (growth > arguments->percent.value) {
        tm_call_about(call, NULL);
        tm_print_diagnostic(
            NULL, NULL,
            tm_format(call->pool, "%s grew by %.2f%% of the old total, in all or in one function, which is above %g%%",
                      pair->name, growth, arguments->percent.value));
        call->status = TM_EXIT_ABOVE_LIMIT;
    }
    return true;
}
