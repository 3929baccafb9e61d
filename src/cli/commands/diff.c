/* diff.c: the command to compare a profile of two traces, pprof or folded files, or two snapshots of one trace. */
#include "cli/snapshot_choice.h"
#include "model/cpu_mix.h"
#include "topics/functions/print/changes.h"
#include "transform/compare.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
    bool normalize;
    struct tm_given_percent fail_above;
    tm_ids snapshots;
};

struct sides {
    const struct tm_profile *old, *new;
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
    {.name = "fail-above",
     .value = "PERCENT",
     .help = "exit with 3 if the total, or a function's own weight, grew by more than this share of the old total",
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
    const char *name = tm_base_name(call->operands.at[0]);
    if (sides->snapshots.last)
        return tm_format(call->pool, "%s, snapshot %u to %u", name, sides->snapshots.first, sides->snapshots.last);
    return tm_format(call->pool, "%s to %s", name, tm_base_name(call->operands.at[1]));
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
                       struct tm_sink *sink, const struct tm_profile *pair, const struct sides *sides,
                       struct tm_error *error)
{
    struct tm_output output = {.title = title_of(call, sides),
                               .warnings = sides->warnings,
                               .profile = format->pairs ? pair : tm_difference(pair),
                               .paired = format->pairs,
                               .style = options->read.naming.style};
    return tm_write_output(call->pool, format, &output, sink, &call->notes, error);
}

static bool print_report(struct tm_call *call, struct options *options, struct tm_printing *printing,
                         const struct tm_profile *pair, const struct sides *sides, struct tm_error *error)
{
    struct tm_diff diff = tm_diff_of(call->pool, pair, tm_printed_view(options->view, &options->printing));
    diff.old_snapshot = sides->snapshots.first;
    diff.new_snapshot = sides->snapshots.last;
    tm_print_diff(printing->report, &diff);
    return tm_call_end_report(call, printing, error);
}

static void check_growth(struct tm_call *call, struct options *options, const struct tm_profile *pair)
{
    double limit = options->fail_above.value;
    double growth = tm_largest_growth(call->pool, pair, options->view);
    if (growth <= limit)
        return;
    tm_call_about(call, NULL);
    tm_print_diagnostic(NULL, NULL,
                        tm_format(call->pool,
                                  "%s grew by %.2f%% of the old total, in all or in one function, which is above %g%%",
                                  pair->name, growth, limit));
    call->status = TM_EXIT_ABOVE_LIMIT;
}

static const struct tm_profile *take_side(struct tm_call *call, const struct options *options, struct tm_trace *trace,
                                          uint32_t snapshot, struct tm_error *error)
{
    const struct tm_profile *profile = tm_profile_of_snapshot(trace, options->profile, snapshot, error);
    if (!profile || !tm_check_profile(call, profile, error))
        return NULL;
    tm_call_check_own(call, profile, options->view);
    return profile;
}

static const struct tm_profile *read_side(struct tm_call *call, const struct options *options, size_t place,
                                          struct tm_error *error)
{
    struct tm_trace *trace = tm_call_read(call, call->operands.at[place], &options->read, error);
    uint32_t snapshot = tm_snapshots_of_operand(call, options->snapshots, place).at[0];
    return trace ? take_side(call, options, trace, snapshot, error) : NULL;
}

static void check_cpu_mix(struct tm_call *call, const struct tm_profile *old, const struct tm_profile *new)
{
    struct tm_cpu_mix mix = {0};
    tm_cpu_mix_add(&mix, old, call->operands.at[0]);
    tm_cpu_mix_add(&mix, new, call->operands.at[1]);
    tm_warn_of_cpu_mix(&call->notes, &mix);
}

static bool read_two_files(struct tm_call *call, struct options *options, struct sides *sides, struct tm_error *error)
{
    if (!tm_check_snapshot_list(call, options->snapshots, error))
        return false;
    tm_plan_profile(call->pool, &options->profile, &options->read);
    sides->old = read_side(call, options, 0, error);
    if (!sides->old)
        return false;
    tm_call_keep_warnings(call, &sides->warnings);
    if (sides->old->summary)
        options->profile.name = sides->old->name;
    sides->new = read_side(call, options, 1, error);
    return sides->new;
}

static bool read_two_snapshots(struct tm_call *call, struct options *options, struct sides *sides,
                               struct tm_error *error)
{
    tm_ids numbers = options->snapshots;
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
    sides->old = take_side(call, options, trace, sides->snapshots.first, error);
    sides->new = sides->old ? take_side(call, options, trace, sides->snapshots.last, error) : NULL;
    return sides->new;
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
    bool source_names = tm_shows_source_names(&options->read, format ? NULL : &options->printing);
    options->profile.shaping.source_names = source_names;
    if (options->profile.by == TM_BY_DEFAULT)
        options->profile.by = TM_BY_NONE; /* process ids differ */
    struct sides sides = {0};
    bool is_one_file = call->operands.count == 1;
    bool is_read =
        is_one_file ? read_two_snapshots(call, options, &sides, error) : read_two_files(call, options, &sides, error);
    if (!is_read)
        return false;
    if (format)
        tm_call_keep_warnings(call, &sides.warnings);
    const struct tm_profile *old = sides.old, *new = sides.new;
    struct tm_comparison how = {.normalize = options->normalize, .source_names = source_names};
    const struct tm_profile *pair = tm_compare(call->pool, old, new, how, error);
    if (!pair)
        return false;
    if (!is_one_file)
        check_cpu_mix(call, old, new);
    bool written = format ? write_file(call, options, format, printing.sink, pair, &sides, error)
                          : print_report(call, options, &printing, pair, &sides, error);
    if (!written)
        return false;
    if (!options->fail_above.given)
        return true;
    if (how.source_names) { /* the verdict must not depend on the style that is printed */
        how.source_names = false;
        pair = tm_compare(call->pool, old, new, how, error);
    }
    if (pair)
        check_growth(call, options, pair);
    return pair;
}

const struct tm_command tm_diff_command = {
    .name = "diff",
    .operands = "OLD [NEW]",
    .summary = "compare a profile of two files, or two heap snapshots of one",
    .example = "tracemill diff before.nettrace after.nettrace -p alloc --fail-above 10",
    .fewest = 1,
    .most = 2,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
