#include "cli/inputs.h"

#include "fleet/sum/profile.h"
#include "transform/roots.h"

static const struct tm_choice root_words[] = {
    {"process", TM_BY_PROCESS}, {"thread", TM_BY_THREAD}, {"request", TM_BY_REQUEST}, {"none", TM_BY_NONE}, {0}};

static TM_TAKER(take_by)
{
    struct tm_input_options *options = field;
    tm_strings words = {0};
    tm_split(call->lasting, text, ',', &words);
    if (!words.count)
        return tm_fail_usage(error, "--by takes process, thread, request, none, or the key of a label");
    TM_EACH(const char *, word, &words) {
        const struct tm_choice *root = root_words;
        while (root->word && strcasecmp(root->word, *word) != 0)
            root++;
        options->roots |= root->value;
        if (!root->word)
            TM_PUSH(call->lasting, &options->labels.by, *word);
    }
    tm_need_roots(call, options->roots);
    if (options->roots & TM_BY_NONE && (options->roots != TM_BY_NONE || options->labels.by.count))
        return tm_fail_usage(error, "--by none goes with nothing else");
    return true;
}

static TM_TAKER(take_where)
{
    if (*text == '=' || !strchr(text, '='))
        return tm_fail_usage(error, "--where takes KEY=VALUE, as in host=web-*, and not '%s'", text);
    return tm_take_another(call, option, field, text, error);
}

const struct tm_option tm_input_table[] = {
    {.name = "by",
     .value = "LIST",
     .help = "group by these: the keys of labels, trace, process, thread, request or none",
     .take = take_by},
    {.name = "where",
     .value = "KEY=VALUE",
     .help = "only what has this label; the value may be a glob (repeatable)",
     .heading = TM_HEADING_FILTERS,
     .take = take_where,
     .offset = offsetof(struct tm_input_options, labels.where)},
    {0},
};

bool tm_has_several_inputs(const struct tm_call *call)
{
    return call->operands.count > 1 || tm_has_folder(&call->operands);
}

static void set_subject(void *call, const char *path)
{
    tm_call_about(call, path);
}

static void report_failure(void *caller, const struct tm_error *error)
{
    struct tm_call *call = caller;
    call->status = TM_EXIT_FAILED;
    if (!error)
        return;
    tm_call_about(call, call->subject);
    tm_print_error(call->subject, error);
}

bool tm_call_inputs(struct tm_call *call, bool for_collections, struct tm_inputs *inputs, struct tm_error *error)
{
    TM_EACH(const char *, path, &call->operands) {
        if (!tm_has_folder(&(tm_strings){.at = path, .count = 1}))
            continue;
        tm_call_about(call, *path);
        if (!tm_check_folder(call, for_collections, error))
            return false;
    }
    tm_call_about(call, NULL);
    *inputs = (struct tm_inputs){.pool = call->pool,
                                 .lasting = call->lasting,
                                 .paths = call->operands,
                                 .notes = &call->notes,
                                 .set_subject = set_subject,
                                 .report_failure = report_failure,
                                 .caller = call};
    return true;
}

/* Stored profiles know their process and their requests only as labels, and their threads not at all. */
static void turn_roots_into_labels(struct tm_call *call, struct tm_input_options *inputs)
{
    if (inputs->roots & TM_BY_PROCESS)
        TM_PUSH(call->lasting, &inputs->labels.by, "process");
    if (inputs->roots & TM_BY_REQUEST)
        TM_PUSH(call->lasting, &inputs->labels.by, "request");
    inputs->roots = inputs->roots & TM_BY_THREAD ? TM_BY_THREAD : TM_BY_NONE;
}

static struct tm_profile *load(void *call, struct tm_pool *pool, const char *path, const struct tm_read_options *read,
                               const struct tm_profile_options *options, struct tm_error *error)
{
    return tm_call_profile(call, pool, path, read, options, error);
}

struct tm_profile *tm_call_summed_profile(struct tm_call *call, struct tm_input_options *inputs,
                                          struct tm_read_options *read, struct tm_profile_options *options,
                                          struct tm_error *error)
{
    bool is_several = tm_has_several_inputs(call), is_sum = is_several || tm_label_choice_is_set(&inputs->labels);
    if (tm_has_folder(&call->operands))
        turn_roots_into_labels(call, inputs);
    options->by = is_several && inputs->roots == TM_BY_DEFAULT ? TM_BY_NONE : inputs->roots;
    options->with_details &= !is_sum;
    tm_plan_profile(call->pool, options, read);
    if (!is_sum)
        return tm_call_profile(call, call->pool, call->operands.at[0], read, options, error);
    struct tm_profile_sum sum = {.labels = &inputs->labels,
                                 .read = read,
                                 .options = options,
                                 .strict = read->strict || !is_several,
                                 .load = load};
    return tm_call_inputs(call, false, &sum.inputs, error) ? tm_sum_profiles(&sum, error) : NULL;
}

/* The label that --by makes groups of, or NULL. Of several roots it is the innermost. */
static const char *group_label(const struct tm_input_options *inputs)
{
    if (inputs->labels.by.count)
        return TM_GROUP_LABEL;
    if (inputs->roots & TM_BY_REQUEST)
        return "request";
    if (inputs->roots & TM_BY_THREAD)
        return "thread";
    return inputs->roots & TM_BY_PROCESS ? "process" : NULL;
}

bool tm_call_ask_profile(struct tm_call *call, const struct tm_topic *topic, struct tm_question *question,
                         struct tm_input_options *inputs, struct tm_read_options *read,
                         const struct tm_printing_options *options, struct tm_error *error)
{
    struct tm_printing printing;
    if (!tm_call_begin_report(call, options, &printing, error))
        return false;
    question->profile.shaping.source_names = tm_shows_source_names(read, options);
    question->view = tm_printed_view(question->view, options);
    struct tm_profile_options wanted = tm_topic_profile(topic, question);
    struct tm_profile *profile;
    if (inputs) {
        profile = tm_call_summed_profile(call, inputs, read, &wanted, error);
        question->group_label = group_label(inputs);
    } else {
        tm_plan_topic(call->pool, topic, question, read);
        profile = tm_call_profile(call, call->pool, call->operands.at[0], read, &wanted, error);
    }
    const void *answer = profile ? topic->answer_profile(call->pool, profile, question, &call->notes, error) : NULL;
    if (!answer)
        return false;
    topic->print(printing.report, answer);
    return tm_call_end_report(call, &printing, error);
}
