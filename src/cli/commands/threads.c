/* threads.c: the command to show which threads are busy, with what, and whether the pool is starved. */
#include "topics/threads/print/threads.h"
#include "cli/call.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
};

static const struct options defaults = {.view.rows = 40};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_own_table, struct options, view)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static struct tm_profile *profile_named(struct tm_trace *trace, struct tm_profile_options *wanted, const char *name,
                                        struct tm_error *error)
{
    wanted->name = name;
    return tm_trace_profile(trace, wanted, error);
}

/* The error is that of `cpu`, and matters only if there is no profile at all. */
static struct tm_thread_profiles make_profiles(struct tm_trace *trace, struct tm_profile_options wanted,
                                               struct tm_error *error)
{
    struct tm_error ignored = {0};
    struct tm_thread_profiles profiles = {.cpu = profile_named(trace, &wanted, "cpu", error)};
    if (profiles.cpu)
        wanted.merged_threads = tm_threads_described_by_cpu(trace->pool, trace->summary, profiles.cpu);
    profiles.wall = profile_named(trace, &wanted, "wall", &ignored);
    if (!profiles.wall)
        profiles.waits = profile_named(trace, &wanted, "waits", &ignored);
    return profiles;
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->profile.by = TM_BY_NONE;
    options->profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    tm_plan_profile(call->pool, &options->profile, &options->read);
    options->read.session.needs |= TM_NEED_THREADS | TM_NEED_COLLECTIONS;
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    if (!trace)
        return false;
    struct tm_thread_profiles profiles = make_profiles(trace, options->profile, error);
    struct tm_printing printing;
    if ((!profiles.cpu && !profiles.wall && !profiles.waits) ||
        !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    if (profiles.cpu)
        tm_warn_of_gaps(trace, profiles.cpu);
    if (profiles.wall || profiles.cpu)
        tm_call_check_own(call, profiles.wall ? profiles.wall : profiles.cpu, options->view);
    tm_report_threads(printing.report, trace->choice, profiles, tm_printed_view(options->view, &options->printing));
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_threads_command = {
    .name = "threads",
    .operands = "TRACE",
    .summary = "show which threads are busy, with what, and whether the pool is starved",
    .example = "tracemill threads app.nettrace --own Shop",
    .fewest = 1,
    .most = 1,
    .options = table,
    .options_size = sizeof(struct options),
    .defaults = &defaults,
    .run = run,
};
