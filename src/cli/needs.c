#include "cli/needs.h"

#include "model/cpu_mix.h"
#include "pipeline/readers.h"
#include "profiles/kinds.h"
#include "transform/roots.h"

enum {
    OF_INPUT = TM_WITH_EVENTS | TM_WITH_RECORDING | TM_WITH_PROCESSES | TM_WITH_GC_ROWS | TM_WITH_ARCHIVE,
    OF_KIND = TM_WITH_ALLOCATIONS | TM_WITH_THROWS | TM_WITH_SNAPSHOT | TM_WITH_ESTIMATE | TM_WITH_TIME_ORDER |
              TM_WITH_COLLECTIONS,
    OF_FORMAT = TM_WITH_STACKS | TM_WITH_CODE | TM_WITH_LABELS | TM_WITH_TIMELINE,
};

static const unsigned met_by_reader[] = {
    [TM_READS_EVENTS] = TM_WITH_EVENTS | TM_WITH_RECORDING | TM_WITH_PROCESSES | TM_WITH_GC_ROWS,
    [TM_READS_SNAPSHOT] = TM_WITH_RECORDING | TM_WITH_PROCESSES,
    [TM_READS_PROFILE] = 0,
};

#define GIVE_THE_TRACE "give the trace that it was made from"

/* Of an option's needs, the first that is not met is the reason. */
static const struct reason {
    enum tm_option_need need;
    const char *what, *advice;
} reasons[] = {
    {TM_WITH_EVENTS, "the events of a trace", GIVE_THE_TRACE},
    {TM_WITH_RECORDING, "a trace or a heap snapshot", GIVE_THE_TRACE},
    {TM_WITH_PROCESSES, "processes", GIVE_THE_TRACE},
    {TM_WITH_GC_ROWS, "collections", GIVE_THE_TRACE},
    {TM_WITH_ARCHIVE, "an archive", "leave it out"},
    {TM_WITH_STACKS, "stacks", "leave it out"},
    {TM_WITH_CODE, "stacks", "leave it out"},
    {TM_WITH_FRAMES, "frames to show", "leave it out"},
    {TM_WITH_ROOTS, "whole stacks to show", "use `tracemill tree`, or write a file such as -f folded"},
    {TM_WITH_LABELS, "samples with labels", "use -f pprof"},
    {TM_WITH_TIMELINE, "a timeline that can be left out", "leave it out"},
    {TM_WITH_REPORT, "a report", "leave it out"},
    {TM_WITH_ONE_TRACE, "one trace", "`tracemill batch -f gc-csv --merge` lists the collections of many"},
    {TM_WITH_THREADS, "what belongs to a thread", "leave it out"},
    {TM_WITH_REQUESTS, "what belongs to a request", "use --from and --to with a time that `tracemill requests` gives"},
    {TM_WITH_SAMPLE_TYPES, "sample types", "leave it out"},
    {TM_WITH_ALLOCATIONS, "allocations", "use -p alloc or -p live"},
    {TM_WITH_THROWS, "throws", "use -p exceptions"},
    {TM_WITH_SNAPSHOT, "heap snapshots", "use -p heap or -p retained"},
    {TM_WITH_ESTIMATE, "thread samples to tell work from waits in", "it is for `cpu` and `latency` from such samples"},
    {TM_WITH_TIME_ORDER, "samples in time order", "leave it out"},
    {TM_WITH_COLLECTIONS, "collections", "use -p gc-induced, or `tracemill gc`"},
};

/* What one step of a run does not have. `here` ends "and ...". */
struct lack {
    unsigned needs;
    const char *here;
    const char *advice; /* in place of the reason's own; or NULL */
    enum tm_error_kind kind;
};

static const struct reason *reason_for(unsigned needs)
{
    const struct reason *reason = reasons;
    while (!(needs & reason->need))
        reason++;
    return reason;
}

static bool refuse(const struct tm_given_option *given, struct lack lack, struct tm_error *error)
{
    const struct reason *reason = reason_for(given->needs & lack.needs);
    bool is_about_value = given->needs != given->row.needs;
    return tm_fail(error, lack.kind, TM_NO_OFFSET, "--%s%s%s needs %s, and %s; %s", given->row.name,
                   is_about_value ? " " : "", is_about_value ? given->text : "", reason->what, lack.here,
                   lack.advice ? lack.advice : reason->advice);
}

static bool check_all(const struct tm_call *call, struct lack lack, struct tm_error *error)
{
    TM_EACH(const struct tm_given_option, given, &call->given)
        if (given->needs & lack.needs)
            return refuse(given, lack, error);
    return true;
}

static struct lack lack_of(const struct tm_call *call, unsigned needs, const char *name)
{
    return (struct lack){.needs = needs, .here = tm_format(call->pool, "%s has none", name), .kind = TM_ERROR_USAGE};
}

bool tm_check_lack(const struct tm_call *call, unsigned lacking, const char *here, struct tm_error *error)
{
    struct lack lack = {.needs = lacking, .here = tm_format(call->pool, "this is %s", here), .kind = TM_ERROR_USAGE};
    return check_all(call, lack, error);
}

/* The last, since that one counts. NULL if it was not given. */
static const struct tm_given_option *find_given(const struct tm_call *call, const char *name)
{
    const struct tm_given_option *found = NULL;
    TM_EACH(const struct tm_given_option, given, &call->given)
        if (strcmp(given->row.name, name) == 0)
            found = given;
    return found;
}

static const char *first_given(const struct tm_call *call, const char *const *names)
{
    while (names && *names && !find_given(call, *names))
        names++;
    return names ? *names : NULL;
}

bool tm_check_options(const struct tm_call *call, struct tm_error *error)
{
    struct lack lack = lack_of(call, call->command->lacks, tm_format(call->pool, "`%s`", call->command->name));
    if (!check_all(call, lack, error))
        return false;
    TM_EACH(const struct tm_given_option, given, &call->given) {
        const struct tm_option *row = &given->row;
        const char *rival = first_given(call, row->without);
        if (rival)
            return tm_fail_usage(error, "--%s cannot act with --%s; give one of them, not both", row->name, rival);
        if (row->with && !first_given(call, row->with))
            return tm_fail_usage(error, "--%s needs --%s, and does nothing without it", row->name, row->with[0]);
    }
    return true;
}

static unsigned met_by_kind(const struct tm_profile_kind *kind)
{
    bool is_estimated = kind->origins[0] == TM_FROM_CPU_SAMPLES || kind->needs & TM_NEED_LATENCY;
    bool is_timeless = kind->needs & (TM_NEED_SNAPSHOTS | TM_NEED_LOCK_HOLDERS);
    return (kind->is_of_allocations ? TM_WITH_ALLOCATIONS : 0U) |
           (kind->origins[0] == TM_FROM_THROWS ? TM_WITH_THROWS : 0U) |
           (kind->origins[0] == TM_FROM_INDUCED_GC ? TM_WITH_COLLECTIONS : 0U) |
           (kind->needs & TM_NEED_SNAPSHOTS ? TM_WITH_SNAPSHOT : 0U) | (is_estimated ? TM_WITH_ESTIMATE : 0U) |
           (is_timeless ? 0U : TM_WITH_TIME_ORDER);
}

/* With what the format shows beside its profile. */
static unsigned met_by_format(const struct tm_format *format, bool aggregate)
{
    unsigned met = format->collections ? TM_WITH_COLLECTIONS : 0U;
    if (format->profile)
        met |= TM_WITH_STACKS | TM_WITH_CODE | TM_WITH_THREADS;
    if (format->labels)
        met |= TM_WITH_LABELS;
    if (format->aggregates && (format->timeline || format->overview))
        met |= TM_WITH_TIMELINE;
    if (format->markers && !aggregate)
        met |= TM_WITH_COLLECTIONS | TM_WITH_THROWS;
    if (format->overview && !aggregate)
        met |= OF_KIND;
    return met;
}

bool tm_check_format(struct tm_call *call, const struct tm_output_options *output, struct tm_error *error)
{
    call->met_by_format = met_by_format(output->format, output->aggregate);
    unsigned lacking = (OF_FORMAT | TM_WITH_THREADS) & ~call->met_by_format;
    return check_all(call, lack_of(call, lacking, output->format->name), error);
}

/* NULL if all options can act on such an input. */
static const char *warning_for_reader(const struct tm_call *call, enum tm_reader_kind kind)
{
    unsigned lacking = (TM_WITH_EVENTS | TM_WITH_RECORDING | TM_WITH_PROCESSES) & ~met_by_reader[kind];
    struct tm_text idle = {.pool = call->pool};
    TM_EACH(const struct tm_given_option, given, &call->given)
        if (given->needs & lacking)
            tm_put_item(&idle, tm_format(call->pool, "--%s", given->row.name));
    return idle.size ? tm_format(call->pool, "has no events, so %s cannot act on it", tm_text_string(&idle)) : NULL;
}

static bool has_routes(const struct tm_batch_options *batch)
{
    bool found = batch->read.session.request_filters.count || batch->output.profile.by & TM_BY_REQUEST;
    TM_EACH(const struct tm_format *const, format, &batch->formats)
        found |= ((*format)->markers || (*format)->overview) && !batch->output.aggregate;
    TM_EACH(const char *const, name, &batch->profiles) {
        const struct tm_profile_kind *kind = tm_profile_kind_named(*name);
        found |= kind && kind->needs & TM_NEED_REQUESTS;
    }
    return found;
}

bool tm_check_batch(const struct tm_call *call, struct tm_batch_options *batch, struct tm_error *error)
{
    if (batch->read.session.route_field && !has_routes(batch))
        return tm_fail_usage(
            error, "--route-by needs routes, and no output of this run has them; add --by request or --request");
    for (enum tm_reader_kind kind = 0; kind < TM_COUNT(met_by_reader); kind++)
        batch->idle_options[kind] = warning_for_reader(call, kind);
    unsigned met = TM_WITH_CODE | TM_WITH_LABELS | (batch->merge ? TM_WITH_COLLECTIONS : 0U);
    TM_EACH(const struct tm_format *const, format, &batch->formats)
        met |= met_by_format(*format, batch->output.aggregate);
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++) {
        bool may_be_made = !batch->profiles.count && kind->by_default;
        TM_EACH(const char *const, name, &batch->profiles)
            may_be_made |= tm_profile_kind_named(*name) == kind;
        if (may_be_made)
            met |= met_by_kind(kind);
    }
    struct lack lack = {.needs = (OF_FORMAT | OF_KIND | TM_WITH_THREADS) & ~met,
                        .here = "no output of this run has that",
                        .kind = TM_ERROR_USAGE};
    return check_all(call, lack, error);
}

/* Notes which of the needs in `asked` the subject meets. The last input refuses what none has met. */
static bool check_operand(struct tm_call *call, unsigned asked, struct lack lack, struct tm_error *error)
{
    bool is_last = call->checked_inputs == call->operands.count;
    TM_EACH(struct tm_given_option, given, &call->given) {
        unsigned missing = given->needs & lack.needs;
        given->met |= given->needs & asked & ~missing;
        if (missing && given->row.is_filter)
            return refuse(given, lack, error);
        if (is_last && missing & ~given->met) {
            if (call->operands.count > 1) /* the fault is not this input's alone */
                lack.kind = TM_ERROR_USAGE;
            return refuse(given, lack, error);
        }
        if (missing & TM_WITH_EVENTS)
            tm_warn(&call->notes, "--%s does not act here, since %s", given->row.name, lack.here);
    }
    return true;
}

static struct lack lack_of_kind(const struct tm_call *call, const struct tm_profile_kind *kind)
{
    unsigned lacking = OF_KIND & ~(met_by_kind(kind) | call->met_by_format);
    return lack_of(call, lacking, tm_format(call->pool, "the %s profile", kind->name));
}

bool tm_check_input(struct tm_call *call, const struct tm_recording *recording, struct tm_error *error)
{
    call->checked_inputs++;
    const struct tm_reader *reader = recording->reader;
    unsigned met = met_by_reader[reader->kind] | (recording->members.at[0]->archive ? TM_WITH_ARCHIVE : 0U);
    struct lack lack = {.needs = OF_INPUT & ~met,
                        .here = tm_format(call->pool, "this is %s", reader->description),
                        .advice = reader->kind == TM_READS_SNAPSHOT ? "leave it out" : NULL,
                        .kind = TM_ERROR_MISSING};
    if (!check_operand(call, OF_INPUT, lack, error))
        return false;
    const struct tm_given_option *named = find_given(call, "profile");
    const struct tm_profile_kind *kind = named ? tm_profile_kind_named(named->text) : NULL;
    return !kind || check_all(call, lack_of_kind(call, kind), error);
}

bool tm_check_folder(struct tm_call *call, bool for_collections, struct tm_error *error)
{
    call->checked_inputs++;
    unsigned met = TM_WITH_PROCESSES | TM_WITH_SAMPLE_TYPES | (for_collections ? TM_WITH_GC_ROWS : 0U);
    struct lack lack = {.needs = OF_INPUT & ~met,
                        .here = "these are the results that a batch stored",
                        .advice = "give the traces themselves, or choose among the results with --where",
                        .kind = TM_ERROR_USAGE};
    return check_operand(call, OF_INPUT | TM_WITH_SAMPLE_TYPES, lack, error);
}

static bool is_from_kernel_samples(const struct tm_profile *profile)
{
    TM_EACH(const char *const, comment, &profile->comments)
        if (strcmp(*comment, TM_CPU_MEASURED) == 0)
            return true;
    return false;
}

bool tm_check_profile(struct tm_call *call, const struct tm_profile *profile, struct tm_error *error)
{
    const struct tm_profile_kind *kind = profile->summary ? tm_profile_kind_named(profile->name) : NULL;
    if (!kind) {
        struct lack lack = {.needs = tm_profile_is_untyped(profile) ? TM_WITH_SAMPLE_TYPES : 0U,
                            .here = "this file has only a plain number for each stack",
                            .kind = TM_ERROR_MISSING};
        return check_operand(call, TM_WITH_SAMPLE_TYPES, lack, error);
    }
    struct lack lack = lack_of_kind(call, kind);
    if (is_from_kernel_samples(profile))
        lack.needs |= TM_WITH_ESTIMATE & ~call->met_by_format;
    return check_operand(call, OF_KIND | TM_WITH_SAMPLE_TYPES, lack, error);
}
