/* trend.c: the command to follow shares over time in a batch's folder, and find lasting steps and drifts. */
#include "cli/call.h"
#include "fleet/store/results.h"
#include "fleet/trend/gather.h"
#include "fleet/trend/report.h"
#include "fleet/trend/steps.h"

struct options {
    struct tm_printing_options printing;
    struct tm_view_options view;
    struct tm_trend_choice choice;
    int64_t every;
    const char *plot;
    struct tm_given_percent fail_above;
};

static const struct options defaults = {.view.rows = 20, .every = INT64_C(86400) * 1000000000};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "profile",
     .letter = 'p',
     .value = "PROFILE",
     .help = "what to weigh, or gc for pauses; by default what top opens",
     TM_SETS(profile, struct options, choice.profile)},
    {.name = "focus",
     .value = "TEXT",
     .help = "follow the functions with this in their name, and all that they call",
     .without = TM_OPTION_NAMES("own"),
     TM_SETS(text, struct options, choice.focus)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {.name = "by",
     .value = "LABEL",
     .help = "follow each value of this label apart",
     TM_SETS(text, struct options, choice.label)},
    {.name = "every",
     .value = "TIME",
     .help = "the length of an interval, as 6h or 7d; by default 1d",
     TM_SETS(duration, struct options, every)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {.name = "plot", .value = "FILE.svg", .help = "draw the shares over time", TM_SETS(text, struct options, plot)},
    {.name = "fail-above",
     .value = "PERCENT",
     .help = "exit with 3 if a share stepped or drifted up by more than this many points, and that still holds",
     TM_SETS(percent, struct options, fail_above)},
    {TM_INCLUDES(tm_memory_table, struct options, printing)},
    {0},
};

static bool check_options(const struct options *options, struct tm_error *error)
{
    return true;
}

static void warn_of_limits(struct tm_call *call, const struct tm_trend *trend)
{
    if (trend->short_groups)
        tm_warn(
            &call->notes,
            "%zu of %zu groups have traces in fewer than %d intervals, too few to show a step; try a shorter --every",
            trend->short_groups, trend->groups, 2 * TM_LASTING);
    size_t doubtful = 0;
    TM_EACH(const struct tm_trend_change, change, &trend->changes)
        doubtful += change->method_changed;
    if (doubtful)
        tm_warn(
            &call->notes,
            "%zu of %zu changes are where tracemill's method changed, so they may not be the program's; --fail-above "
            "does not count them",
            doubtful, trend->changes.count);
}

static void check_growth(struct tm_call *call, const struct tm_trend *trend, double limit)
{
    TM_EACH(const struct tm_trend_change, change, &trend->changes) {
        double growth = change->remaining_points;
        if (change->follows_others || change->method_changed || growth <= limit)
            continue;
        tm_call_about(call, NULL);
        tm_print_diagnostic(NULL, NULL,
                            tm_format(call->pool, "%s grew by %.2f points in %s since %s, which is above %g",
                                      change->function, growth, change->group,
                                      tm_trend_time(call->pool, change->since_utc), limit));
        call->status = TM_EXIT_ABOVE_LIMIT;
        return;
    }
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    if (!check_options(options, error))
        return false;
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    struct tm_sink *plot = NULL;
    if (options->plot) {
        plot =
            tm_call_open_output(call, (struct tm_named_output){.path = options->plot, .kind = TM_OUTPUT_PLOT}, error);
        if (!plot)
            return false;
    }
    options->choice.own = options->view.own;
    if (tm_is_batch_folder(call->pool, call->operands.at[0])) /* otherwise the error names it */
        tm_call_about(call, call->operands.at[0]);
    struct tm_index *index = tm_index_open(call->pool, call->operands.at[0], &call->notes, error);
    struct tm_trend_question question = {.every = options->every};
    if (!index || !tm_gather_trend(call->pool, index, &options->choice, &question, &call->notes, error))
        return false;
    struct tm_trend trend = tm_find_trend(call->pool, &question);
    warn_of_limits(call, &trend);
    struct tm_trend_heading heading = {.profile = options->choice.profile,
                                       .unit = options->choice.unit,
                                       .label = options->choice.label,
                                       .has_focus = question.focus,
                                       .rows = options->view.rows};
    if (plot) {
        tm_plot_trend(call->pool, tm_sink_text(plot), &trend, &heading);
        if (!tm_sink_commit(plot, error))
            return false;
    }
    tm_report_trend(printing.report, &trend, &heading);
    if (!tm_call_end_report(call, &printing, error))
        return false;
    if (options->fail_above.given)
        check_growth(call, &trend, options->fail_above.value);
    return true;
}

const struct tm_command tm_trend_command = {
    .name = "trend",
    .operands = "DIR",
    .summary = "follow shares over time in a batch's folder, and find steps and drifts",
    .example = "tracemill trend out --by host --own Shop",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
