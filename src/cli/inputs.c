#include "cli/inputs.h"

#include <sys/stat.h>

#include "fleet/store/losses.h"
#include "fleet/store/overlap.h"
#include "fleet/store/results.h"
#include "transform/roots.h"

static const struct tm_choice root_words[] = {
    {"process", TM_BY_PROCESS}, {"thread", TM_BY_THREAD}, {"request", TM_BY_REQUEST}, {"none", TM_BY_NONE}, {0}};

/* The options that act while a trace is read, and so can change nothing in what a batch stored. */
static const char *const options_of_traces[] = {
    "from",        "to",           "thread",     "process",    "request",       "member",   "large",     "pinned",
    "no-rethrows", "alloc-source", "wait-frame", "work-frame", "repair-stacks", "snapshot", "addresses",
};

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
     .take = take_where,
     .offset = offsetof(struct tm_input_options, labels.where)},
    {0},
};

static bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool tm_has_folder_operand(const struct tm_call *call)
{
    TM_EACH(const char *const, path, &call->operands)
        if (is_folder(*path))
            return true;
    return false;
}

bool tm_has_several_inputs(const struct tm_call *call)
{
    return call->operands.count > 1 || tm_has_folder_operand(call);
}

static bool check_options_for_folder(const struct tm_call *call, struct tm_error *error)
{
    TM_EACH(const char *const, setting, &call->settings)
        for (size_t i = 0; i < TM_COUNT(options_of_traces); i++)
            if (tm_starts_with(*setting, tm_format(call->pool, "%s=", options_of_traces[i])))
                return tm_fail_usage(error,
                                     "--%s cannot apply to the results that a batch stored; give the traces "
                                     "themselves, or choose among the results with --where",
                                     options_of_traces[i]);
    return true;
}

/* Gives false if the failure ends the walk. */
static bool go_past_failure(struct tm_input_walk *walk, const struct tm_error *error)
{
    struct tm_call *call = walk->call;
    if (walk->strict || error->kind == TM_ERROR_USAGE)
        return false;
    tm_call_about(call, call->subject);
    tm_print_error(call->subject, error);
    call->status = TM_EXIT_FAILED;
    walk->failed++;
    return true;
}

static bool visit(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                  struct tm_error *error)
{
    tm_call_about(walk->call, input->path);
    bool is_taken = walk->take(walk, pool, input, error);
    walk->taken += is_taken;
    if (!is_taken && !go_past_failure(walk, error))
        return false;
    tm_call_about(walk->call, NULL);
    return true;
}

static tm_strings labels_of_entry(struct tm_pool *pool, const struct tm_entry *entry)
{
    tm_strings labels = {0};
    TM_EACH(const struct tm_entry_label, label, &entry->labels)
        TM_PUSH(pool, &labels, tm_format(pool, "%s=%s", label->key, label->value));
    TM_PUSH(pool, &labels, tm_format(pool, "trace=%s", entry->name));
    return labels;
}

/* The folder that is being walked, and what its traces were passed over for. */
struct folder_visit {
    size_t operand;
    const struct tm_overlap *overlap;
    size_t chosen, failed, lacking, repeated;
    struct tm_missing_files missing;
    struct tm_losses losses;
};

enum result_use { RESULT_IS_UNWANTED, RESULT_HAS_FAILED, RESULT_LACKS_THE_PART, RESULT_IS_USABLE };

/* Fills in `input`, which then points to `result`. */
static enum result_use choose_result(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_results *results,
                                     size_t place, struct tm_stored_result *result, struct tm_report_input *input)
{
    bool is_usable = tm_results_read(results, place, pool, result);
    if (result->entry.same_as)
        return RESULT_IS_UNWANTED;
    *input = (struct tm_report_input){.entry = &result->entry};
    if (result->entry.name)
        input->labels = labels_of_entry(pool, &result->entry);
    if (tm_labels_are_refused(walk->chooser.choice, &input->labels))
        return RESULT_IS_UNWANTED;
    if (!is_usable)
        return RESULT_HAS_FAILED;
    TM_EACH(const struct tm_result_file, file, &result->files)
        if (!walk->stored_name && strcmp(file->name, TM_GC_PART) != 0)
            walk->stored_name = tm_copy_string(walk->call->pool, file->name);
    input->stored_name = walk->stored_name;
    input->path = tm_result_path(result, walk->stored_name);
    return input->path ? RESULT_IS_USABLE : RESULT_LACKS_THE_PART;
}

/* Only usable results are entered, so that a recording is taken from a folder that has what the report needs. */
static void add_to_overlap(struct tm_input_walk *walk, struct tm_overlap *overlap, size_t operand)
{
    struct tm_pool *pool = tm_pool_child(walk->call->pool);
    struct tm_error reported_by_the_visit = {0};
    const struct tm_results *results = tm_results_open(pool, walk->call->operands.at[operand], &reported_by_the_visit);
    for (size_t place = 0; results && place < results->places.count; place++) {
        struct tm_stored_result result;
        struct tm_report_input input;
        if (choose_result(walk, walk->call->pool, results, place, &result, &input) == RESULT_IS_USABLE &&
            !tm_is_missing(input.path))
            tm_overlap_add(overlap, operand, &result.entry);
    }
    tm_pool_destroy(pool);
}

static const struct tm_overlap *find_overlap(struct tm_input_walk *walk)
{
    const tm_strings *operands = &walk->call->operands;
    struct tm_overlap *overlap = tm_overlap_make(walk->call->pool);
    for (size_t operand = 0; operands->count > 1 && operand < operands->count; operand++)
        if (is_folder(operands->at[operand]))
            add_to_overlap(walk, overlap, operand);
    return overlap;
}

static bool visit_result(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_results *results,
                         size_t place, struct folder_visit *counts, struct tm_error *error)
{
    struct tm_stored_result result;
    struct tm_report_input input;
    enum result_use use = choose_result(walk, pool, results, place, &result, &input);
    counts->chosen += use != RESULT_IS_UNWANTED;
    counts->failed += use == RESULT_HAS_FAILED;
    counts->lacking += use == RESULT_LACKS_THE_PART;
    if (use != RESULT_IS_USABLE)
        return true;
    if (tm_overlap_is_repeat(counts->overlap, pool, counts->operand, result.entry.name)) {
        counts->repeated++;
        return true;
    }
    if (!walk->strict && tm_count_if_missing(&counts->missing, input.path)) {
        walk->call->status = TM_EXIT_FAILED;
        walk->failed++;
        return true;
    }
    input.path = tm_copy_string(walk->call->lasting, input.path); /* an error names it after `pool` is gone */
    tm_count_loss(&counts->losses, result.entry.name, result.entry.loss);
    return visit(walk, pool, &input, error);
}

static void warn_of_passed_over(struct tm_input_walk *walk, struct folder_visit counts)
{
    struct tm_notes *notes = &walk->call->notes;
    const char *name = walk->stored_name ? walk->stored_name : "PROFILE";
    if (counts.failed)
        tm_warn(notes, "%zu of %zu traces failed in the batch, and are left out; " TM_MANIFEST_NAME " says why",
                counts.failed, counts.chosen);
    if (counts.repeated)
        tm_warn(notes, "%zu of %zu traces are also in another of the folders, and count once", counts.repeated,
                counts.chosen);
    tm_warn_of_missing_files(&counts.missing);
    tm_warn_of_losses(&counts.losses);
    if (counts.lacking && strcmp(name, TM_GC_PART) == 0)
        tm_warn(notes,
                "%zu of %zu traces have no stored GC table, and are left out; `batch` stores one from each nettrace or "
                "ETL file, and a speedscope file has none",
                counts.lacking, counts.chosen);
    else if (counts.lacking)
        tm_warn(notes,
                "%zu of %zu traces have no such stored profile, and are left out; `batch -p %s` stores it "
                "for those that recorded it",
                counts.lacking, counts.chosen, name);
}

static bool visit_folder(struct tm_input_walk *walk, const struct tm_overlap *overlap, size_t operand,
                         struct tm_error *error)
{
    struct tm_call *call = walk->call;
    const char *folder = call->operands.at[operand];
    struct tm_pool *pool = tm_pool_child(call->pool);
    const struct tm_results *results = tm_results_open(pool, folder, error);
    if (!results)
        return call->operands.count > 1 && go_past_failure(walk, error);
    tm_call_about(call, folder);
    tm_lines_warn(&results->manifest->text, &call->notes);
    tm_call_about(call, NULL);
    struct folder_visit counts = {
        .operand = operand, .overlap = overlap, .missing = {.notes = &call->notes}, .losses = {.notes = &call->notes}};
    for (size_t place = 0; place < results->places.count; place++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        if (!visit_result(walk, scratch, results, place, &counts, error))
            return false;
        tm_pool_destroy(scratch);
    }
    tm_pool_destroy(pool);
    tm_call_about(call, folder);
    warn_of_passed_over(walk, counts);
    tm_call_about(call, NULL);
    return true;
}

static bool visit_file(struct tm_input_walk *walk, const char *path, struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(walk->call->pool);
    struct tm_report_input input = {.path = path};
    TM_PUSH(pool, &input.labels, tm_format(pool, "trace=%s", tm_from_utf8(pool, tm_span_of(path))));
    bool goes_on = visit(walk, pool, &input, error);
    tm_pool_destroy(pool);
    return goes_on;
}

bool tm_walk_inputs(struct tm_input_walk *walk, struct tm_error *error)
{
    struct tm_call *call = walk->call;
    if (tm_has_folder_operand(call) && !check_options_for_folder(call, error))
        return false;
    const struct tm_overlap *overlap = find_overlap(walk);
    for (size_t operand = 0; operand < call->operands.count; operand++) {
        const char *path = call->operands.at[operand];
        bool goes_on = is_folder(path) ? visit_folder(walk, overlap, operand, error) : visit_file(walk, path, error);
        if (!goes_on)
            return false;
    }
    if (!walk->taken && walk->failed)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "no input could be used, for the reasons above");
    if (!walk->taken)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "no trace%s has a stored result for this; " TM_MANIFEST_NAME " lists their labels and outputs",
                       walk->chooser.choice->where.count ? " that --where chooses" : "");
    if (walk->failed)
        tm_warn(&call->notes, "the report leaves out %zu of %zu inputs", walk->failed, walk->failed + walk->taken);
    return tm_check_label_keys(&walk->chooser, error);
}
