#include "fleet/sum/profile.h"

#include "fleet/store/vintage.h"
#include "pipeline/trace.h"
#include "profiles/kinds.h"
#include "transform/merge.h"
#include "transform/roots.h"

struct summing {
    const struct tm_profile_sum *sum;
    struct tm_merger merger;
    struct tm_error emptied; /* how the filters of stacks last left nothing of an input */
    struct tm_vintages vintages;
};

/* The profile before the filters of stacks, which may leave nothing of one input without that being a failure. */
static struct tm_profile *load(const struct tm_profile_sum *sum, struct tm_pool *pool,
                               const struct tm_report_input *input, struct tm_error *error)
{
    struct tm_profile_options options = *sum->options;
    options.shaping = (struct tm_shaping){.repair = options.shaping.repair};
    options.by = TM_BY_NONE;
    if (!input->entry)
        return sum->load(sum->inputs.caller, pool, input->path, sum->read, &options, error);
    if (tm_profile_kind_named(input->stored_name))
        options.name = input->stored_name;
    struct tm_trace *stored = tm_trace_open(pool, input->path, sum->read, sum->inputs.notes, error);
    struct tm_profile *profile = stored ? tm_trace_profile(stored, &options, error) : NULL;
    if (profile)
        profile->name = input->stored_name;
    return profile;
}

static bool add_input(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                      struct tm_error *error)
{
    struct summing *summing = walk->context;
    struct tm_profile *profile = load(summing->sum, pool, input, error);
    if (!profile)
        return false;
    tm_strings labels = input->labels;
    if (input->entry && input->entry->process)
        TM_PUSH(pool, &labels, tm_format(pool, "process=%s", input->entry->process));
    struct tm_shaping shaping = summing->sum->options->shaping;
    shaping.repair = false;
    bool has_stacks = tm_profile_shape(profile, &shaping, &summing->emptied);
    if (has_stacks && profile->summary)
        tm_profile_add_roots(profile, summing->sum->options->by);
    tm_profile_group(profile, &walk->chooser, &labels);
    if (!profile->samples.count)
        return true;
    if (!tm_merger_add(&summing->merger, profile, error)) {
        walk->strict = true; /* otherwise the order of the inputs would choose the kind */
        return false;
    }
    if (input->entry)
        tm_vintages_add(&summing->vintages, input->entry->method, input->entry->may_be_shaped);
    else if (profile->summary)
        tm_vintages_add(&summing->vintages, TM_BATCH_METHOD, false);
    return true;
}

static struct tm_profile *finish(struct summing *summing, struct tm_error *error)
{
    tm_warn_of_vintages(&summing->vintages, summing->sum->inputs.notes);
    struct tm_profile *sum = tm_merger_finish(&summing->merger);
    if (!sum && summing->emptied.kind != TM_ERROR_NONE)
        *error = summing->emptied;
    else if (!sum)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "no samples are left; `--by KEY` in place of --where lists the values of a label");
    return sum;
}

struct tm_profile *tm_sum_profiles(const struct tm_profile_sum *sum, struct tm_error *error)
{
    struct tm_pool *pool = sum->inputs.pool;
    struct summing summing = {.sum = sum, .merger.tree = tm_tree_create(pool)};
    struct tm_input_walk walk = {
        .inputs = sum->inputs,
        .chooser = {.choice = sum->labels, .keys = tm_interner_make(pool)},
        .stored_name = sum->options->name,
        .strict = sum->strict,
        .take = add_input,
        .context = &summing,
    };
    return tm_walk_inputs(&walk, error) ? finish(&summing, error) : NULL;
}
