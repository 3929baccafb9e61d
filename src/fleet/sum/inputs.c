#include "fleet/sum/inputs.h"

#include <sys/stat.h>

#include "base/text.h"
#include "fleet/store/losses.h"
#include "fleet/store/overlap.h"
#include "fleet/store/results.h"
#include "profiles/sample_type.h"

static bool is_folder(const char *path)
{
    struct stat status;
    return strcmp(path, "-") != 0 && stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

bool tm_has_folder(const tm_strings *paths)
{
    TM_EACH(const char *const, path, paths)
        if (is_folder(*path))
            return true;
    return false;
}

static void set_subject(const struct tm_input_walk *walk, const char *path)
{
    walk->inputs.set_subject(walk->inputs.caller, path);
}

/* Gives false if the failure ends the walk. */
static bool go_past_failure(struct tm_input_walk *walk, const struct tm_error *error)
{
    if (walk->strict || error->kind == TM_ERROR_USAGE)
        return false;
    walk->inputs.report_failure(walk->inputs.caller, error);
    walk->failed++;
    return true;
}

static bool visit(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                  struct tm_error *error)
{
    set_subject(walk, input->path);
    bool is_taken = walk->take(walk, pool, input, error);
    walk->taken += is_taken;
    if (!is_taken && !go_past_failure(walk, error))
        return false;
    set_subject(walk, NULL);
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

/* A batch names what it stores of a speedscope file after the sample type, and the rest after the profile. */
static const char *stored_path(struct tm_pool *pool, const struct tm_stored_result *result, const char *name)
{
    if (!name)
        return NULL;
    const struct tm_profile_kind *kind = tm_profile_kind_named(name);
    const char *path = tm_result_path(result, tm_part_name(pool, kind && !kind->prefix ? kind->name : name));
    return path || !kind ? path : tm_result_path(result, tm_sample_type_of(kind));
}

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
            walk->stored_name = tm_copy_string(walk->inputs.pool, file->name);
    input->stored_name = walk->stored_name;
    input->path = stored_path(pool, result, walk->stored_name);
    return input->path ? RESULT_IS_USABLE : RESULT_LACKS_THE_PART;
}

/* Only usable results are entered, so that a recording is taken from a folder that has what the report needs. */
static void add_to_overlap(struct tm_input_walk *walk, struct tm_overlap *overlap, size_t operand)
{
    struct tm_pool *pool = tm_pool_child(walk->inputs.pool);
    struct tm_error reported_by_the_visit = {0};
    const struct tm_results *results = tm_results_open(pool, walk->inputs.paths.at[operand], &reported_by_the_visit);
    for (size_t place = 0; results && place < results->places.count; place++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_stored_result result;
        struct tm_report_input input;
        if (choose_result(walk, scratch, results, place, &result, &input) == RESULT_IS_USABLE &&
            !tm_is_missing(input.path))
            tm_overlap_add(overlap, operand, &result.entry);
        tm_pool_destroy(scratch);
    }
    tm_pool_destroy(pool);
}

static const struct tm_overlap *find_overlap(struct tm_input_walk *walk)
{
    const tm_strings *operands = &walk->inputs.paths;
    struct tm_overlap *overlap = tm_overlap_make(walk->inputs.pool);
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
        walk->inputs.report_failure(walk->inputs.caller, NULL);
        walk->failed++;
        return true;
    }
    input.path = tm_copy_string(walk->inputs.lasting, input.path); /* an error names it after `pool` is gone */
    tm_count_loss(&counts->losses, result.entry.name, result.entry.loss);
    return visit(walk, pool, &input, error);
}

static void warn_of_passed_over(struct tm_input_walk *walk, struct folder_visit counts)
{
    struct tm_notes *notes = walk->inputs.notes;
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
    const char *folder = walk->inputs.paths.at[operand];
    struct tm_pool *pool = tm_pool_child(walk->inputs.pool);
    const struct tm_results *results = tm_results_open(pool, folder, error);
    if (!results)
        return walk->inputs.paths.count > 1 && go_past_failure(walk, error);
    set_subject(walk, folder);
    tm_lines_warn(&results->manifest->text, walk->inputs.notes);
    set_subject(walk, NULL);
    struct folder_visit counts = {.operand = operand,
                                  .overlap = overlap,
                                  .missing = {.notes = walk->inputs.notes},
                                  .losses = {.notes = walk->inputs.notes}};
    for (size_t place = 0; place < results->places.count; place++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        if (!visit_result(walk, scratch, results, place, &counts, error))
            return false;
        tm_pool_destroy(scratch);
    }
    tm_pool_destroy(pool);
    set_subject(walk, folder);
    warn_of_passed_over(walk, counts);
    set_subject(walk, NULL);
    return true;
}

static bool visit_file(struct tm_input_walk *walk, const char *path, struct tm_error *error)
{
    struct tm_pool *pool = tm_pool_child(walk->inputs.pool);
    struct tm_report_input input = {.path = path};
    TM_PUSH(pool, &input.labels, tm_format(pool, "trace=%s", tm_from_utf8(pool, tm_span_of(path))));
    bool goes_on = visit(walk, pool, &input, error);
    tm_pool_destroy(pool);
    return goes_on;
}

bool tm_walk_inputs(struct tm_input_walk *walk, struct tm_error *error)
{
    const struct tm_overlap *overlap = find_overlap(walk);
    for (size_t operand = 0; operand < walk->inputs.paths.count; operand++) {
        const char *path = walk->inputs.paths.at[operand];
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
        tm_warn(walk->inputs.notes, "the report leaves out %zu of %zu inputs", walk->failed,
                walk->failed + walk->taken);
    return tm_check_label_keys(&walk->chooser, error);
}
