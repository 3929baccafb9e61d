#include "cli/shared_options.h"

#include <stdlib.h>

#include "io/encoding.h"
#include "transform/roots.h"

enum tm_table_format tm_printed_format(const struct tm_printing_options *printing)
{
    if (printing->format_is_given || !printing->path)
        return printing->format;
    return tm_table_format_of_path(printing->path);
}

bool tm_prints_data(const struct tm_printing_options *printing)
{
    return tm_table_formats[tm_printed_format(printing)].is_data;
}

bool tm_shows_source_names(const struct tm_read_options *read, const struct tm_printing_options *printing)
{
    if (read->naming.style != TM_STYLE_DEFAULT)
        return read->naming.style == TM_STYLE_SOURCE;
    return printing && !tm_prints_data(printing);
}

struct tm_view_options tm_printed_view(struct tm_view_options view, const struct tm_printing_options *printing)
{
    view.for_text = !tm_prints_data(printing);
    return view;
}

void tm_add_symbol_variable(struct tm_call *call, struct tm_read_options *read)
{
    const char *places = getenv("_NT_SYMBOL_PATH");
    if (!places || !*places)
        return;
    TM_PUSH(call->lasting, &read->symbol_paths, places);
    TM_PUSH(call->lasting, &call->settings, tm_format(call->lasting, "symbols=%s", places));
}

static void finish_reading(struct tm_call *call, void *read)
{
    tm_add_symbol_variable(call, read);
}

void tm_need_roots(struct tm_call *call, unsigned roots)
{
    struct tm_given_option *by = &call->given.at[call->given.count - 1];
    if (roots & (TM_BY_PROCESS | TM_BY_REQUEST))
        by->needs |= TM_WITH_PROCESSES;
    if (roots & TM_BY_THREAD)
        by->needs |= TM_WITH_EVENTS | TM_WITH_THREADS;
}

static TM_TAKER(take_roots)
{
    const unsigned *roots = field;
    if (!tm_take_choices(call, option, field, text, error))
        return false;
    tm_need_roots(call, *roots);
    if (*roots & TM_BY_NONE && *roots != TM_BY_NONE)
        return tm_fail_usage(error, "--by none goes with nothing else");
    return true;
}

static TM_TAKER(take_strict)
{
    call->fails_on_warnings = true;
    return tm_take_flag(call, option, field, text, error);
}

static TM_TAKER(take_encoding)
{
    return tm_encoding_check(text, error) && tm_take_text(call, option, field, text, error);
}

static TM_TAKER(take_memory_limit)
{
    return tm_take_size(call, option, &call->max_memory, text, error);
}

const struct tm_option tm_json_table[] = {
    {.name = "json", .help = "print JSON", .take = tm_take_json, .neutral = true},
    {0},
};

const struct tm_option tm_report_format_table[] = {
    {.name = "format",
     .letter = 'f',
     .value = "FORMAT",
     .help = "how to print; by default what the output's name says, else text",
     .take = tm_take_table_format,
     .neutral = true},
    {.include = tm_json_table},
    {0},
};

static const struct tm_option report_path_table[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "where to write; - is standard output",
     TM_SETS(text, struct tm_printing_options, path)},
    {0},
};

const struct tm_option tm_printing_table[] = {
    {.include = report_path_table},
    {.include = tm_report_format_table},
    {0},
};

const struct tm_option tm_diff_printing_table[] = {
    {.include = report_path_table},
    {.name = "format",
     .letter = 'f',
     .value = "FORMAT",
     .help = "what to write; by default what the output's name says, else text",
     .take = tm_take_diff_format},
    {.include = tm_json_table},
    {0},
};

const struct tm_option tm_file_table[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "where to write; - is standard output",
     TM_SETS(text, struct tm_file_options, path)},
    {.name = "format",
     .letter = 'f',
     .value = "FORMAT",
     .help = "what to write; by default what the output's name says, else pprof",
     TM_SETS(format, struct tm_file_options, output.format)},
    {0},
};

const struct tm_option tm_output_table[] = {
    {.name = "label",
     .value = "KEY=VALUE",
     .help = "tag every pprof sample (repeatable)",
     .needs = TM_WITH_LABELS,
     TM_SETS(label, struct tm_output_options, profile.labels)},
    {.name = "aggregate",
     .help = "for speedscope, only the profile of all threads together",
     .needs = TM_WITH_TIMELINE | TM_WITH_EVENTS,
     TM_SETS(flag, struct tm_output_options, aggregate)},
    {0},
};

const struct tm_option tm_file_list_table[] = {
    {.name = "files-from",
     .value = "FILE",
     .help = "more inputs, a name to a line; - is standard input",
     .heading = TM_HEADING_GENERAL,
     .take = tm_take_text,
     .neutral = true},
    {0},
};

const struct tm_option tm_profile_name_table[] = {
    {.name = "profile",
     .letter = 'p',
     .value = "PROFILE",
     .help = "what to weigh; by default what the trace was recorded for",
     .needs = TM_WITH_STACKS | TM_WITH_SAMPLE_TYPES,
     TM_SETS(profile, struct tm_profile_options, name)},
    {0},
};

const struct tm_option tm_weight_table[] = {
    {.name = "weight",
     .value = "WEIGHT",
     .help = "weigh by another figure than the profile's usual one",
     .needs = TM_WITH_STACKS | TM_WITH_SAMPLE_TYPES,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(choice, struct tm_profile_options, weight),
     .choices = TM_CHOICES({"count", TM_WEIGHT_COUNT}, {"time", TM_WEIGHT_TIME}, {"bytes", TM_WEIGHT_BYTES})},
    {.name = "large",
     .help = "only allocations on the large object heap",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_ALLOCATIONS,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(flag, struct tm_profile_options, large)},
    {.name = "pinned",
     .help = "only allocations on the pinned object heap",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_ALLOCATIONS,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(flag, struct tm_profile_options, pinned)},
    {.name = "no-rethrows",
     .help = "count each exception once, where it was first thrown",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_THROWS,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(flag, struct tm_profile_options, no_rethrows)},
    {.name = "alloc-source",
     .value = "SOURCE",
     .help = "the allocation events to use; by default the first that a process has",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_ALLOCATIONS,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(choice, struct tm_profile_options, allocation_origin),
     .choices =
         TM_CHOICES({"random", TM_FROM_RANDOM_SAMPLES}, {"ticks", TM_FROM_TICKS}, {"objects", TM_FROM_OBJECT_SAMPLES},
                    {"profiler", TM_FROM_PROFILER}, {"native", TM_FROM_NATIVE_HEAP})},
    {0},
};

const struct tm_option tm_weighing_table[] = {
    {.name = "by",
     .value = "LIST",
     .help = "put these at the root of each stack; by default, except in merge, the process if there are several",
     .needs = TM_WITH_STACKS | TM_WITH_ROOTS,
     .take = take_roots,
     .offset = offsetof(struct tm_profile_options, by),
     .choices = TM_CHOICES({"process", TM_BY_PROCESS}, {"thread", TM_BY_THREAD}, {"request", TM_BY_REQUEST},
                           {"none", TM_BY_NONE})},
    {.include = tm_weight_table},
    {0},
};

const struct tm_option tm_stack_table[] = {
    {.name = "wait-frame",
     .value = "TEXT",
     .help = "for cpu, a leaf whose name has this is a wait (repeatable)",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_ESTIMATE,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(another, struct tm_profile_options, frame_rules.waits)},
    {.name = "work-frame",
     .value = "TEXT",
     .help = "for cpu, a leaf whose name has this is work (repeatable)",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_ESTIMATE,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(another, struct tm_profile_options, frame_rules.work)},
    {.name = "include",
     .value = "REGEX",
     .help = "only stacks with a frame that matches (repeatable)",
     .needs = TM_WITH_STACKS,
     .heading = TM_HEADING_STACKS,
     TM_SETS(regex, struct tm_profile_options, shaping.include)},
    {.name = "exclude",
     .value = "REGEX",
     .help = "no stacks with a frame that matches (repeatable)",
     .needs = TM_WITH_STACKS,
     .heading = TM_HEADING_STACKS,
     TM_SETS(regex, struct tm_profile_options, shaping.exclude)},
    {.name = "hide",
     .value = "REGEX",
     .help = "take frames that match out of their stacks (repeatable)",
     .needs = TM_WITH_STACKS | TM_WITH_FRAMES,
     .heading = TM_HEADING_STACKS,
     TM_SETS(regex, struct tm_profile_options, shaping.hide)},
    {.name = "root",
     .value = "TEXT",
     .help = "start each stack at its outermost frame that has this, and drop the others",
     .needs = TM_WITH_STACKS,
     .heading = TM_HEADING_STACKS,
     TM_SETS(text, struct tm_profile_options, shaping.root)},
    {.name = "leaf",
     .value = "TEXT",
     .help = "end each stack at its innermost frame that has this, and drop the others",
     .needs = TM_WITH_STACKS,
     .heading = TM_HEADING_STACKS,
     TM_SETS(text, struct tm_profile_options, shaping.leaf)},
    {.name = "repair-stacks",
     .help = "give truncated stacks the callers that neighbouring samples show",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_TIME_ORDER,
     .heading = TM_HEADING_STACKS,
     TM_SETS(flag, struct tm_profile_options, shaping.repair)},
    {0},
};

const struct tm_option tm_profile_table[] = {
    {.include = tm_profile_name_table},
    {.include = tm_weighing_table},
    {.include = tm_stack_table},
    {0},
};

const struct tm_option tm_snapshot_table[] = {
    {.name = "snapshot",
     .value = "N",
     .help = "the heap snapshot to take, from 1; by default the last",
     .needs = TM_WITH_RECORDING | TM_WITH_STACKS | TM_WITH_SNAPSHOT,
     .heading = TM_HEADING_WEIGHTS,
     TM_SETS(count, struct tm_profile_options, snapshot)},
    {0},
};

const struct tm_option tm_row_count_table[] = {
    {.name = "number",
     .letter = 'n',
     .value = "N",
     .help = "the rows of each table",
     .needs = TM_WITH_REPORT,
     TM_SETS(count, struct tm_view_options, rows)},
    {0},
};

const struct tm_option tm_own_prefix_table[] = {
    {.name = "own",
     .value = "PREFIX",
     .help = "your own code: how its names or modules start (repeatable)",
     .needs = TM_WITH_CODE,
     .take = tm_take_another},
    {0},
};

const struct tm_option tm_own_table[] = {
    {TM_INCLUDES(tm_own_prefix_table, struct tm_view_options, own)},
    {0},
};

const struct tm_option tm_gc_filter_table[] = {
    {.name = "generation",
     .value = "LIST",
     .help = "only collections of these generations",
     .needs = TM_WITH_GC_ROWS | TM_WITH_COLLECTIONS,
     .heading = TM_HEADING_COLLECTIONS,
     .is_filter = true,
     TM_SETS(choices, struct tm_gc_filter, generations),
     .choices = TM_CHOICES({"0", 1}, {"1", 2}, {"2", 4})},
    {.name = "gc-type",
     .value = "LIST",
     .help = "only collections of these types",
     .needs = TM_WITH_GC_ROWS | TM_WITH_COLLECTIONS,
     .heading = TM_HEADING_COLLECTIONS,
     .is_filter = true,
     TM_SETS(choices, struct tm_gc_filter, types),
     .choices = TM_CHOICES({"blocking", 1}, {"background", 2}, {"foreground", 4}, {"NonConcurrentGC", 1},
                           {"BackgroundGC", 2}, {"ForegroundGC", 4})},
    {.name = "reason",
     .value = "LIST",
     .help = "only collections with these reasons, in the runtime's words or as groups",
     .needs = TM_WITH_GC_ROWS | TM_WITH_COLLECTIONS,
     .heading = TM_HEADING_COLLECTIONS,
     .is_filter = true,
     TM_SETS(reasons, struct tm_gc_filter, reasons),
     .choices = TM_CHOICES({"induced", TM_REASONS_INDUCED}, {"low-memory", TM_REASONS_LOW_MEMORY},
                           {"small", TM_REASONS_SMALL}, {"large", TM_REASONS_LARGE})},
    {.name = "min-pause",
     .value = "TIME",
     .help = "only collections that paused this long, as 10ms",
     .needs = TM_WITH_GC_ROWS | TM_WITH_COLLECTIONS,
     .heading = TM_HEADING_COLLECTIONS,
     .is_filter = true,
     TM_SETS(length, struct tm_gc_filter, min_pause)},
    {0},
};

const struct tm_option tm_follow_table[] = {
    {.name = "follow",
     .help = "print lines as they come, from a growing trace on standard input",
     .without = TM_OPTION_NAMES("request", "route-by", "member"),
     .take = tm_take_flag},
    {0},
};

const struct tm_option tm_event_choice_table[] = {
    {.name = "match",
     .value = "PROVIDER/NAME",
     .help = "print these events; each part may be a glob (repeatable)",
     TM_SETS(another, struct tm_event_choice, matches)},
    {.name = "stacks",
     .help = "print each event's stack",
     .with = TM_OPTION_NAMES("match", "follow"),
     TM_SETS(flag, struct tm_event_choice, stacks)},
    {0},
};

const struct tm_option tm_naming_table[] = {
    {.name = "names",
     .value = "STYLE",
     .help = "with module and arguments, without them, or as the programmer wrote them (the default of text reports)",
     .needs = TM_WITH_STACKS | TM_WITH_FRAMES,
     .heading = TM_HEADING_NAMES,
     TM_SETS(choice, struct tm_read_options, naming.style),
     .choices = TM_CHOICES({"full", TM_STYLE_FULL}, {"short", TM_STYLE_SHORT}, {"source", TM_STYLE_SOURCE})},
    {.name = "addresses",
     .help = "show a frame without a name as module+0xRVA",
     .needs = TM_WITH_EVENTS | TM_WITH_STACKS | TM_WITH_FRAMES,
     .heading = TM_HEADING_NAMES,
     TM_SETS(flag, struct tm_read_options, naming.addresses)},
    {.name = "paths",
     .help = "keep the paths of requests and values of --route-by, though they may hold secrets",
     .needs = TM_WITH_EVENTS | TM_WITH_REQUESTS,
     .heading = TM_HEADING_NAMES,
     TM_SETS(flag, struct tm_read_options, session.keeps_paths)},
    {.name = "symbols",
     .value = "PATH",
     .help = "look for symbols here too: a folder, a symbol store, srv*CACHE*URL or debuginfod*URL (repeatable)",
     .needs = TM_WITH_RECORDING | TM_WITH_CODE,
     .heading = TM_HEADING_NAMES,
     TM_SETS(another, struct tm_read_options, symbol_paths)},
    {0},
};

const struct tm_option tm_memory_table[] = {
    {.name = "max-memory",
     .value = "SIZE",
     .help = "fail in place of using more, as 512M or 4G; by default 3/4 of the machine's memory",
     .heading = TM_HEADING_GENERAL,
     .take = take_memory_limit,
     .neutral = true},
    {0},
};

const struct tm_option tm_trace_table[] = {
    {.name = "process",
     .value = "NAME|PID",
     .help = "only this process (repeatable)",
     .needs = TM_WITH_RECORDING,
     .heading = TM_HEADING_FILTERS,
     .is_filter = true,
     TM_SETS(another, struct tm_read_options, processes)},
    {.name = "thread",
     .value = "NAME|TID",
     .help = "only this thread (repeatable)",
     .needs = TM_WITH_EVENTS | TM_WITH_THREADS,
     .heading = TM_HEADING_FILTERS,
     .is_filter = true,
     TM_SETS(another, struct tm_read_options, threads)},
    {.name = "request",
     .value = "GLOB",
     .help = "only the requests with this route or path (repeatable)",
     .needs = TM_WITH_EVENTS | TM_WITH_REQUESTS,
     .heading = TM_HEADING_FILTERS,
     .is_filter = true,
     TM_SETS(another, struct tm_read_options, session.request_filters)},
    {.name = "route-by",
     .value = "FIELD",
     .help = "divide routes by the value of this tag of spans, or field of events",
     .needs = TM_WITH_EVENTS | TM_WITH_REQUESTS,
     .heading = TM_HEADING_FILTERS,
     TM_SETS(text, struct tm_read_options, session.route_field)},
    {.name = "from",
     .value = "TIME",
     .help = "start here: 1500ms, 1.5s or 2m into the trace, or an ISO 8601 time",
     .needs = TM_WITH_EVENTS,
     .heading = TM_HEADING_FILTERS,
     .is_filter = true,
     TM_SETS(moment, struct tm_read_options, session.from)},
    {.name = "to",
     .value = "TIME",
     .help = "end here",
     .needs = TM_WITH_EVENTS,
     .heading = TM_HEADING_FILTERS,
     .is_filter = true,
     TM_SETS(moment, struct tm_read_options, session.to)},
    {.name = "member",
     .value = "GLOB",
     .help = "the trace to read in an archive of several",
     .needs = TM_WITH_ARCHIVE,
     .heading = TM_HEADING_GENERAL,
     TM_SETS(text, struct tm_read_options, member)},
    {.name = "encoding",
     .value = "NAME",
     .help = "the encoding of text files and of names in archives, as CP1251; by default UTF-8, or what a byte-order "
             "mark says",
     .heading = TM_HEADING_GENERAL,
     .take = take_encoding,
     .offset = offsetof(struct tm_read_options, encoding)},
    {.name = "strict",
     .help = "fail on a trace that is cut, damaged or has lost events",
     .heading = TM_HEADING_GENERAL,
     .take = take_strict,
     .offset = offsetof(struct tm_read_options, strict)},
    {.include = tm_memory_table},
    {.finish = finish_reading},
    {0},
};
