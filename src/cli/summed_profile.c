#include "cli/summed_profile.h"

#include "fleet/store/vintage.h"
#include "profiles/kinds.h"
#include "transform/merge.h"
#include "transform/roots.h"

struct summing {
    const struct tm_read_options *read;
    const struct tm_profile_options *options;
    struct tm_merger merger;
    struct tm_error emptied; /* how the filters of stacks last left nothing of an input */
    struct tm_vintages vintages;
};

/* The profile before the filters of stacks, which may leave nothing of one input without that being a failure. */
static struct tm_profile *load(struct tm_call *call, const struct summing *summing, struct tm_pool *pool,
                               const struct tm_report_input *input, struct tm_error *error)
{
    struct tm_profile_options options = *summing->options;
    options.shaping = (struct tm_shaping){.repair = options.shaping.repair};
    options.by = TM_BY_NONE;
    if (input->entry && tm_profile_kind_named(input->stored_name))
        options.name = input->stored_name;
    struct tm_profile *profile = tm_call_profile(call, pool, input->path, summing->read, &options, error);
    if (profile && input->entry)
        profile->name = input->stored_name;
    return profile;
}

static bool add_input(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                      struct tm_error *error)
{
    struct summing *summing = walk->context;
    struct tm_profile *profile = load(walk->call, summing, pool, input, error);
    if (!profile)
        return false;
    tm_strings labels = input->labels;
    if (input->entry && input->entry->process)
        TM_PUSH(pool, &labels, tm_format(pool, "process=%s", input->entry->process));
    struct tm_shaping shaping = summing->options->shaping;
    shaping.repair = false;
    bool has_stacks = tm_profile_shape(profile, &shaping, &summing->emptied);
    if (has_stacks && profile->summary)
        tm_profile_add_roots(profile, summing->options->by);
    tm_profile_group(profile, &walk->chooser, &labels);
    if (!profile->samples.count)
        return true;
    if (!tm_merger_add(&summing->merger, profile, error))
        return false;
    if (input->entry)
        tm_vintages_add(&summing->vintages, input->entry->method, input->entry->may_be_shaped);
    else if (profile->summary)
        tm_vintages_add(&summing->vintages, TM_BATCH_METHOD, false);
    return true;
}

/* Stored profiles know their process and their requests only as labels, and their threads not at all. */
static bool turn_roots_into_labels(struct tm_call *call, struct tm_input_options *inputs, struct tm_error *error)
{
    if (inputs->roots & TM_BY_THREAD)
        return tm_fail_usage(error, "--by thread cannot apply to the results that a batch stored; give the traces "
                                    "themselves, or group by a label");
    if (inputs->roots & TM_BY_PROCESS)
        TM_PUSH(call->lasting, &inputs->labels.by, "process");
    if (inputs->roots & TM_BY_REQUEST)
        TM_PUSH(call->lasting, &inputs->labels.by, "request");
    inputs->roots = TM_BY_NONE;
    return true;
}

static struct tm_profile *finish(struct tm_call *call, struct summing *summing, struct tm_error *error)
{
    tm_warn_of_vintages(&summing->vintages, &call->notes);
    struct tm_profile *sum = tm_merger_finish(&summing->merger);
    if (!sum && summing->emptied.kind != TM_ERROR_NONE)
        *error = summing->emptied;
    else if (!sum)
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "no samples are left; `--by KEY` in place of --where lists the values of a label");
    return sum;
}

struct tm_profile *tm_call_summed_profile(struct tm_call *call, struct tm_input_options *inputs,
                                          struct tm_read_options *read, struct tm_profile_options *options,
                                          struct tm_error *error)
{
    bool is_several = tm_has_several_inputs(call), is_sum = is_several || tm_label_choice_is_set(&inputs->labels);
    if (tm_has_folder_operand(call) && !turn_roots_into_labels(call, inputs, error))
        return NULL;
    options->by = is_several && inputs->roots == TM_BY_DEFAULT ? TM_BY_NONE : inputs->roots;
    options->with_details &= !is_sum;
    tm_plan_profile(call->pool, options, read);
    if (!is_sum)
        return tm_call_profile(call, call->pool, call->operands.at[0], read, options, error);
    struct summing summing = {.read = read, .options = options, .merger.tree = tm_tree_create(call->pool)};
    struct tm_input_walk walk = {
        .call = call,
        .chooser = {.choice = &inputs->labels, .keys = tm_interner_make(call->pool)},
        .stored_name = options->name,
        .strict = read->strict || !is_several,
        .take = add_input,
        .context = &summing,
    };
    return tm_walk_inputs(&walk, error) ? finish(call, &summing, error) : NULL;
}
