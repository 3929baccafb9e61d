/* heap.c: the command to summarise heap snapshots, and what grew between them. */
#include "cli/snapshot_choice.h"
#include "topics/heap/print.h"

struct options {
    struct tm_printing_options printing;
    struct tm_read_options read;
    struct tm_profile_options profile;
    struct tm_view_options view;
    tm_ids snapshots;
};

static const struct tm_option table[] = {
    {TM_INCLUDES(tm_printing_table, struct options, printing)},
    {TM_INCLUDES(tm_stack_table, struct options, profile)},
    {TM_INCLUDES(tm_row_count_table, struct options, view)},
    {TM_INCLUDES(tm_snapshot_list_table, struct options, snapshots)},
    {TM_INCLUDES(tm_naming_table, struct options, read)},
    {TM_INCLUDES(tm_trace_table, struct options, read)},
    {0},
};

static void print_failure(struct tm_call *call, const char *path, const struct tm_error *error)
{
    tm_call_about(call, NULL);
    tm_print_error(path, error);
    call->status = TM_EXIT_FAILED;
}

/* What cannot be used is reported, and the rest goes on. */
static void add_operand(struct tm_call *call, const struct options *options, const struct tm_question *question,
                        size_t place, struct tm_heaps *heaps)
{
    const char *path = call->operands.at[place];
    struct tm_error error;
    struct tm_trace *trace = tm_call_read(call, path, &options->read, &error);
    if (!trace) {
        print_failure(call, path, &error);
        return;
    }
    bool is_alone = call->operands.count == 1 && !options->snapshots.count;
    tm_ids numbers = is_alone ? tm_default_snapshots(trace) : tm_snapshots_of_operand(call, options->snapshots, place);
    for (size_t i = 0; i < numbers.count; i++) {
        call->subject = trace->path;
        if (!tm_add_heap(heaps, trace, question, numbers.at[i], is_alone && i + 1 < numbers.count, &error))
            print_failure(call, trace->path, &error);
    }
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    struct options *options = parsed;
    bool source_names = tm_shows_source_names(&options->read, &options->printing);
    struct tm_question question = {.profile = options->profile, .view = options->view};
    question.profile.shaping.source_names = source_names;
    tm_plan_topic(call->pool, &tm_heap_topic, &question, &options->read);
    struct tm_printing printing;
    if (!tm_check_snapshot_list(call, options->snapshots, error) ||
        !tm_call_begin_report(call, &options->printing, &printing, error))
        return false;
    struct tm_heaps heaps = {0};
    for (size_t place = 0; place < call->operands.count; place++)
        add_operand(call, options, &question, place, &heaps);
    for (size_t i = 1; i < heaps.all.count; i++) {
        tm_call_about(call, heaps.all.at[i].path);
        if (!tm_compare_heaps(call->pool, &heaps.all.at[i - 1], &heaps.all.at[i], source_names, &call->notes, error))
            return false;
    }
    tm_print_heaps(printing.report, &heaps);
    return !heaps.all.count || tm_call_end_report(call, &printing, error);
}

const struct tm_command tm_heap_command = {
    .name = "heap",
    .operands = "FILE...",
    .summary = "summarise heap snapshots, and what grew between them",
    .example = "tracemill heap morning.gcdump evening.gcdump",
    .fewest = 1,
    .most = SIZE_MAX,
    .options = table,
    .options_size = sizeof(struct options),
    .lacks = TM_WITH_ESTIMATE | TM_WITH_TIME_ORDER | TM_WITH_REQUESTS,
    .run = run,
};
