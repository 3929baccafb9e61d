/* gc.c: the command to summarise garbage collections, and say what to do about them. */
#include "topics/gc/gc.h"
#include "cli/follow.h"
#include "cli/inputs.h"
#include "topics/gc/groups.h"
#include "transform/roots.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_input_options inputs;
    struct tm_gc_question details;
    bool follow;
    const char *plot;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {.name = "list",
     .help = "print a line for each collection",
     .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("at", "thread"),
     TM_SETS(flag, struct options, details.lists)},
    {.name = "at",
     .value = "TIME",
     .help = "print the collection in progress then",
     .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("follow", "thread"),
     TM_SETS(moment, struct options, details.at)},
    {.name = "plot",
     .value = "FILE.svg",
     .help = "draw heap size and pauses over time",
     .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("follow"),
     TM_SETS(text, struct options, plot)},
    {TM_INCLUDES(tm_input_table, struct options, inputs)},
    {TM_INCLUDES(tm_gc_filter_table, struct options, read.gc_filter)},
    {TM_INCLUDES(tm_follow_table, struct options, follow), .needs = TM_WITH_ONE_TRACE,
     .without = TM_OPTION_NAMES("request", "member", "thread", "from", "to")},
    {TM_INCLUDES(tm_naming_table, struct options, read), .without = TM_OPTION_NAMES("list", "at", "follow")},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

struct summing {
    const struct tm_read_options *read;
    struct tm_pause_groups sum;
};

static bool add_input(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                      struct tm_error *error)
{
    struct summing *summing = walk->context;
    struct tm_pause_input pauses = {.pool = pool, .labels = input->labels};
    if (input->entry) {
        pauses.covered = input->entry->covered;
        return tm_add_stored_pauses(&summing->sum, &pauses, input->path, input->entry->process, error);
    }
    const struct tm_trace *trace = tm_call_read_into(walk->inputs.caller, pool, input->path, summing->read, error);
    if (!trace)
        return false;
    pauses.covered = trace->summary->to - trace->summary->from;
    tm_add_recorded_pauses(&summing->sum, &pauses, trace->summary, trace->collections);
    return true;
}

/* Without --by, each trace is a group. */
static bool choose_groups(struct tm_call *call, struct tm_input_options *inputs, struct tm_error *error)
{
    if (inputs->roots & (TM_BY_THREAD | TM_BY_REQUEST))
        return tm_fail_usage(error,
                             "a collection pauses all threads and requests; give --by a label, trace or process");
    if (inputs->roots & TM_BY_PROCESS)
        TM_PUSH(call->lasting, &inputs->labels.by, "process");
    if (inputs->roots == TM_BY_DEFAULT && !inputs->labels.by.count)
        TM_PUSH(call->lasting, &inputs->labels.by, "trace");
    return true;
}

static bool report_groups(struct tm_call *call, struct options *options, struct tm_error *error)
{
    unsigned lacking = TM_WITH_ONE_TRACE | TM_WITH_STACKS | TM_WITH_CODE | TM_WITH_THREADS;
    if (!tm_check_lack(call, lacking, "a table of pauses by group", error))
        return false;
    options->read.session.needs |= tm_gc_topic.needs;
    struct summing summing = {.read = &options->read};
    struct tm_input_walk walk = {
        .chooser = {.choice = &options->inputs.labels, .keys = tm_interner_make(call->pool)},
        .strict = options->read.strict || !tm_has_several_inputs(call),
        .stored_name = TM_GC_PART,
        .take = add_input,
        .context = &summing,
    };
    summing.sum = (struct tm_pause_groups){
        .filter = &options->read.gc_filter, .chooser = &walk.chooser, .names = tm_interner_make(call->pool)};
    struct tm_printing printing;
    if (!tm_call_begin_report(call, &options->printing, &printing, error) ||
        !choose_groups(call, &options->inputs, error) || !tm_call_inputs(call, true, &walk.inputs, error) ||
        !tm_walk_inputs(&walk, error) || !tm_pause_groups_finish(&summing.sum, &call->notes, error))
        return false;
    const tm_strings *keys = &options->inputs.labels.by;
    tm_report_pause_groups(printing.report, &summing.sum, keys->count == 1 ? keys->at[0] : "group");
    return tm_call_end_report(call, &printing, error);
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    options->read.gc_filter.of_chosen_requests = options->read.session.request_filters.count > 0;
    if (tm_has_several_inputs(call) || options->inputs.roots || tm_label_choice_is_set(&options->inputs.labels))
        return report_groups(call, options, error);
    if (options->follow)
        return tm_follow_input(
            call, &(struct tm_follow_options){.printing = &options->printing, .read = &options->read}, error);
    options->details.plots = options->plot != NULL;
    struct tm_question question = {.details = &options->details};
    question.profile.shaping.source_names = tm_shows_source_names(&options->read, &options->printing);
    tm_plan_topic(call->pool, &tm_gc_topic, &question, &options->read);

    struct tm_printing printing;
    struct tm_sink *plot =
        options->plot
            ? tm_call_open_output(call, (struct tm_named_output){.path = options->plot, .kind = TM_OUTPUT_PLOT}, error)
            : NULL;
    if ((options->plot && !plot) || !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    struct tm_trace *trace = tm_call_read(call, call->operands.at[0], &options->read, error);
    const struct tm_gc_answer *answer = trace ? tm_gc_topic.answer(trace, &question, error) : NULL;
    if (!answer)
        return false;
    if (plot) {
        tm_plot_gc(call->pool, tm_sink_text(plot), answer->summary, answer->chosen);
        if (!tm_sink_commit(plot, error))
            return false;
    }
    tm_print_gc(printing.report, answer);
    return tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_gc_command = {
    .name = "gc",
    .operands = "TRACE...|DIR",
    .summary = "summarise garbage collections, and say what to do about them",
    .example = "tracemill gc app.nettrace --list --generation 2 --min-pause 10ms",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .run = run,
};
