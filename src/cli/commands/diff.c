/* diff.c: the command to compare a profile with its baselines, or two snapshots of one trace. */
#include "cli/snapshot_choice.h"
#include "model/cpu_mix.h"
#include "topics/diff/print.h"
#include "topics/diff/work.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
    bool normalize;
    enum tm_work_unit per;
    struct tm_given_percent fail_above;
    tm_ids snapshots;
};

struct sides {
    tm_sides all;                        /* the new one last */
    struct tm_outer_snapshots snapshots; /* where both are of one trace, and otherwise zeros */
    tm_strings warnings;                 /* for an output to show */
};

static const struct options defaults = {.view.rows = 20};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_diff_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_profile_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {TM_INCLUDES(tm_snapshot_list_table, struct options, snapshots)},
    {.name = "normalize",
     .help = "scale the old profile to the new one's total",
     TM_SETS(flag, struct options, normalize)},
    {.name = "per",
     .value = "UNIT",
     .help = "divide each side by its BenchmarkDotNet operations, or by its requests",
     .choices = TM_CHOICES({"operation", TM_PER_OPERATION}, {"request", TM_PER_REQUEST}),
     .needs = TM_WITH_EVENTS,
     .is_filter = true,
     .without = TM_OPTION_NAMES("normalize"),
     TM_SETS(choice, struct options, per)},
    {.name = "fail-above",
     .value = "PERCENT",
     .help = "exit with 3 if the total, or a function's own weight, grew by more than this share of the old total "
             "and more than noise",
     TM_SETS(percent, struct options, fail_above)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

/* NULL for a report. */
static const struct tm_format *format_of(struct tm_pool *pool, const struct options *options)
{
    const char *path = options->printing.path;
    if (options->printing.format_is_given || !path)
        return options->printing.diff_format;
    const struct tm_format *named = tm_format_of_path(pool, path), *pprof = tm_format_named("pprof");
    if (named && named->pairs)
        return named;
    bool names_pprof =
        tm_ends_with(path, pprof->extension) || tm_ends_with(path, ".pprof") || tm_ends_with(path, ".pb");
    return names_pprof ? pprof : NULL;
}

static const char *title_of(const struct tm_call *call, const struct sides *sides)
{
    const char *name = tm_call_input_name(call, call->operands.at[0]);
    if (sides->snapshots.last)
        return tm_format(call->pool, "%s, snapshot %u to %u", name, sides->snapshots.first, sides->snapshots.last);
    if (sides->all.count > 2)
        name = tm_format(call->pool, "%zu baselines", sides->all.count - 1);
    return tm_format(call->pool, "%s to %s", name, sides->all.at[sides->all.count - 1].name);
}

/* For a profile, only the sink is set. */
static bool open_output(struct tm_call *call, struct tm_printing_options *options, const struct tm_format *format,
                        struct tm_printing *printing, struct tm_error *error)
{
    const char *path = options->path ? options->path : "-";
    if (!format) {
        /* That .gz is part of pprof's extension, and no wish for a compressed report. */
        options->uncompressed = tm_ends_with(path, tm_format_named("pprof")->extension);
        return tm_call_begin_report(call, options, printing, error);
    }
    struct tm_named_output output = {
        .path = path, .kind = TM_OUTPUT_PROFILE, .format = format, .is_stated = options->format_is_given};
    printing->sink = tm_call_open_output(call, output, error);
    return printing->sink != NULL;
}

static bool write_file(struct tm_call *call, struct options *options, const struct tm_format *format,
                       struct tm_sink *sink, const struct tm_diff *diff, const struct sides *sides,
                       struct tm_error *error)
{
    struct tm_output output = {.title = title_of(call, sides),
                               .warnings = sides->warnings,
                               .profile = format->pairs ? diff->pair : tm_difference(diff->pair),
                               .diff = diff,
                               .paired = format->pairs,
                               .style = options->read.naming.style};
    return tm_write_output(call->pool, format, &output, sink, &call->notes, error);
}

static bool print_report(struct tm_call *call, struct tm_printing *printing, const struct tm_diff *diff,
                         const struct sides *sides, struct tm_error *error)
{
    tm_print_diff(printing->report, diff, &sides->warnings);
    return tm_call_end_report(call, printing, error);
}

static void tell_of_failure(struct tm_call *call, const struct tm_diff *diff)
{
    tm_call_about(call, NULL);
    tm_strings lines = tm_verdict_lines(call->pool, diff);
    TM_EACH(const char *, line, &lines)
        tm_print_diagnostic(NULL, NULL, *line);
    call->status = TM_EXIT_ABOVE_LIMIT;
}

static bool take_side(struct tm_call *call, const struct options *options, struct tm_trace *trace, uint32_t snapshot,
                      struct sides *sides, struct tm_error *error)
{
    bool is_one_file = call->operands.count == 1;
    const char *name = tm_call_input_name(call, call->operands.at[is_one_file ? 0 : sides->all.count]);
    struct tm_side side = {.name = snapshot ? tm_format(call->pool, "%s, snapshot %u", name, snapshot) : name,
                           .profile = tm_profile_of_snapshot(trace, options->profile, snapshot, error)};
    if (!side.profile || !tm_check_profile(call, side.profile, error) ||
        !tm_complete_side(trace, options->profile, options->per, &side, error))
        return false;
    tm_call_check_own(call, side.profile, options->view);
    tm_call_keep_warnings(call, &sides->warnings);
    TM_PUSH(call->pool, &sides->all, side);
    return true;
}

static bool read_files(struct tm_call *call, struct options *options, struct sides *sides, struct tm_error *error)
{
    if (!tm_check_snapshot_list(call, options->snapshots, error))
        return false;
    if (options->per == TM_PER_OPERATION && options->read.session.request_filters.count)
        return tm_fail_usage(error, "--request cannot act with --per operation, which takes the measured iterations; "
                                    "give one of them, not both");
    tm_plan_profile(call->pool, &options->profile, &options->read);
    tm_plan_work(call->pool, options->per, &options->read);
    struct tm_cpu_mix mix = {0};
    for (size_t place = 0; place < call->operands.count; place++) {
        const char *path = call->operands.at[place];
        struct tm_trace *trace = tm_call_read(call, path, &options->read, error);
        if (!trace) {
            tm_explain_lack_of_work(options->per, error);
            return false;
        }
        uint32_t snapshot = tm_snapshots_of_operand(call, options->snapshots, place).at[0];
        if (!take_side(call, options, trace, snapshot, sides, error))
            return false;
        const struct tm_profile *profile = sides->all.at[place].profile;
        if (profile->summary)
            options->profile.name = profile->name;
        tm_cpu_mix_add(&mix, profile, path);
    }
    tm_warn_of_cpu_mix(&call->notes, &mix);
    tm_call_keep_warnings(call, &sides->warnings);
    return true;
}

static bool read_two_snapshots(struct tm_call *call, struct options *options, struct sides *sides,
                               struct tm_error *error)
{
    tm_ids numbers = options->snapshots;
    if (options->per)
        return tm_fail_usage(error, "diff needs OLD and NEW for --per");
    if (numbers.count && numbers.count != 2)
        return tm_fail_usage(error, "diff of one file compares two of its snapshots; name them as in --snapshot 1,3");
    if (!options->profile.name)
        options->profile.name = "heap";
    const struct tm_profile_kind *kind = tm_profile_kind_named(options->profile.name);
    if (!kind || !(kind->needs & TM_NEED_SNAPSHOTS))
        return tm_fail_usage(error, "diff needs OLD and NEW for %s; only heap and retained can come from one file",
                             options->profile.name);
    tm_plan_profile(call->pool, &options->profile, &options->read);
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    sides->snapshots = tm_trace_outer_snapshots(trace);
    if (!sides->snapshots.last || (!numbers.count && sides->snapshots.first == sides->snapshots.last))
        return tm_fail_usage(error, "diff needs OLD and NEW, or one trace with two snapshots of the same heap");
    if (numbers.count)
        sides->snapshots = (struct tm_outer_snapshots){.first = numbers.at[0], .last = numbers.at[1]};
    return take_side(call, options, trace, sides->snapshots.first, sides, error) &&
           take_side(call, options, trace, sides->snapshots.last, sides, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    const struct tm_format *format = format_of(call->pool, options);
    if (!tm_check_lack(call, format ? TM_WITH_REPORT : TM_WITH_ROOTS, format ? format->name : "a report", error))
        return false;
    struct tm_printing printing = {0};
    if (!open_output(call, &options->printing, format, &printing, error))
        return false;
    bool is_page = format && format->overview;
    bool source_names = tm_shows_source_names(&options->read, format && !is_page ? NULL : &options->printing);
    options->profile.shaping.source_names = source_names;
    if (options->profile.by == TM_BY_DEFAULT)
        options->profile.by = TM_BY_NONE; /* process ids differ */
    struct sides sides = {0};
    bool is_one_file = call->operands.count == 1;
    bool is_read =
        is_one_file ? read_two_snapshots(call, options, &sides, error) : read_files(call, options, &sides, error);
    if (!is_read)
        return false;
    struct tm_diff_question question = {
        /* A verdict is reached in one unit, whatever shows it. */
        .how = {.normalize = options->normalize,
                .source_names = source_names,
                .prefers_time = is_page && !options->fail_above.given},
        .view = tm_printed_view(options->view, &options->printing),
        .per = options->per,
        .has_limit = options->fail_above.given,
        .limit = options->fail_above.value,
        .old_snapshot = sides.snapshots.first,
        .new_snapshot = sides.snapshots.last,
    };
    const struct tm_diff *diff = tm_diff_of(call->pool, &sides.all, &question, error);
    if (!diff)
        return false;
    bool written = format ? write_file(call, options, format, printing.sink, diff, &sides, error)
                          : print_report(call, &printing, diff, &sides, error);
    if (written && diff->fails)
        tell_of_failure(call, diff);
    return written;
}

const struct tm_command tm_diff_command = {
    .name = "diff",
    .operands = "OLD... [NEW]",
    .summary = "compare a profile with its baselines, or two heap snapshots of one file",
    .example = "tracemill diff before.nettrace after.nettrace -p alloc --fail-above 10",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
