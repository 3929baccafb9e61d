#include "transform/compare.h"

#include "names/frame_name.h"
#include "names/own_code.h"
#include "names/source_name.h"
#include "transform/common.h"
#include "transform/sampling.h"

static const double VARIANCE_PARTS = 1e17;

/* The frames of any side that count as one function. */
struct function {
    struct function_key {
        uint32_t name;           /* a text of the aligned profile's tree */
        uint32_t is_source_name; /* so that an async method's body is not taken for the method that starts it */
    } key;
    const struct tm_stack_tree *tree; /* of the frame that stands for them all */
    struct tm_frame frame;
    int64_t weight; /* of that frame */
};

struct matcher {
    struct tm_stack_tree *tree; /* the aligned profile's */
    bool source_names;
    struct tm_table functions;
    struct tm_text name;
};

static struct function_key key_of(struct matcher *matcher, const char *recorded)
{
    if (!matcher->source_names && !tm_is_generated_name(recorded))
        return (struct function_key){.name = tm_tree_add_text(matcher->tree, recorded)};
    matcher->name.size = 0;
    tm_put_source_name(&matcher->name, recorded);
    return (struct function_key){.name = tm_tree_add_text(matcher->tree, tm_text_string(&matcher->name)),
                                 .is_source_name = true};
}

/* By frame: the weight of the stacks that pass through it. */
static const int64_t *weigh_frames(struct tm_pool *pool, const struct tm_profile *side)
{
    const struct tm_stack_tree *tree = side->tree;
    int64_t *stacks = TM_ARRAY(pool, int64_t, tree->nodes.count);
    int64_t *frames = TM_ARRAY(pool, int64_t, tree->frames.count);
    size_t column = tm_profile_text_column(side);
    TM_EACH_ROW(const struct tm_sample, sample, &side->samples)
        stacks[sample->key.stack.index] = tm_add(stacks[sample->key.stack.index], sample->values[column]);
    for (struct tm_node_id stack = {tree->nodes.count - 1}; stack.index > 0; stack.index--) {
        struct tm_stack_node node = tm_tree_node(tree, stack);
        stacks[node.parent.index] = tm_add(stacks[node.parent.index], stacks[stack.index]);
        frames[node.frame] = tm_add(frames[node.frame], stacks[stack.index]);
    }
    return frames;
}

/* Gives each frame's index among the functions. The side that is matched first has the say in their names. */
static const uint32_t *match_frames(struct matcher *matcher, const struct tm_profile *side)
{
    const struct tm_stack_tree *tree = side->tree;
    const int64_t *weights = weigh_frames(matcher->tree->pool, side);
    uint32_t *functions = TM_ARRAY(matcher->tree->pool, uint32_t, tree->frames.count);
    for (uint32_t id = 0; id < tree->frames.count; id++) {
        struct tm_frame frame = tm_tree_frame(tree, id);
        struct function_key key = key_of(matcher, tm_recorded_name(tree, frame));
        functions[id] = tm_table_index(&matcher->functions, &key);
        struct function *function = tm_table_row(&matcher->functions, functions[id]);
        bool is_heavier = function->tree == tree && weights[id] > function->weight;
        if (!function->tree || is_heavier)
            *function = (struct function){.key = key, .tree = tree, .frame = frame, .weight = weights[id]};
    }
    return functions;
}

static uint32_t add_function(const struct matcher *matcher, uint32_t index)
{
    const struct function *function = tm_table_row(&matcher->functions, index);
    struct tm_frame frame = tm_frame_named(matcher->tree, tm_recorded_name(function->tree, function->frame));
    if (function->frame.module)
        frame.module = tm_tree_add_text(matcher->tree, tm_tree_text(function->tree, function->frame.module));
    if (matcher->source_names && function->key.name != frame.name) {
        frame.recorded = frame.name;
        frame.name = function->key.name;
    }
    return tm_tree_add_frame(matcher->tree, frame);
}

/* The aligned profile's frame for each frame of `side`. */
static const uint32_t *add_frames(const struct matcher *matcher, const struct tm_profile *side,
                                  const uint32_t *functions)
{
    uint32_t *frames = TM_ARRAY(matcher->tree->pool, uint32_t, side->tree->frames.count);
    for (uint32_t id = 0; id < side->tree->frames.count; id++)
        frames[id] = add_function(matcher, functions[id]);
    return frames;
}

/* The aligned profile's stack for each stack of `side`. */
static const struct tm_node_id *add_stacks(const struct matcher *matcher, const struct tm_profile *side,
                                           const uint32_t *functions)
{
    const uint32_t *frames = add_frames(matcher, side, functions);
    struct tm_node_id *stacks = TM_ARRAY(matcher->tree->pool, struct tm_node_id, side->tree->nodes.count);
    for (struct tm_node_id stack = {1}; stack.index < side->tree->nodes.count; stack.index++) {
        struct tm_stack_node node = tm_tree_node(side->tree, stack);
        stacks[stack.index] = tm_tree_push(matcher->tree, stacks[node.parent.index], frames[node.frame]);
    }
    return stacks;
}

static void add_value(struct tm_profile *profile, struct tm_node_id stack, size_t column, int64_t value)
{
    struct tm_sample *sample = tm_table_put(&profile->samples, &(struct tm_sample_key){.stack = stack});
    sample->values[column] = tm_add(sample->values[column], value);
}

static size_t weight_column(const struct tm_profile *side, struct tm_value_type type)
{
    return tm_profile_is_untyped(side) ? 0 : tm_column_of(side, type);
}

static void add_weights(struct tm_profile *all, const struct tm_profile *side, const struct tm_node_id *stacks,
                        size_t column)
{
    size_t weight = weight_column(side, all->columns[column]);
    bool is_in_microseconds = tm_profile_is_untyped(side) && tm_profile_is_time(all, column);
    double scale = is_in_microseconds ? 1000 : 1;
    TM_EACH_ROW(const struct tm_sample, sample, &side->samples)
        add_value(all, stacks[sample->key.stack.index], column, tm_round(scale * (double)sample->values[weight]));
}

/* They are kept as parts of the square of the side's total, so that they fit a column whatever the unit. */
static void add_variances(struct tm_profile *all, const struct tm_side *side, const struct tm_node_id *stacks,
                          size_t column)
{
    const struct tm_profile *sampled = side->as_sampled ? side->as_sampled : side->profile;
    size_t weight = side->as_sampled ? sampled->column_count - 1 : weight_column(sampled, all->columns[column]);
    double total = (double)tm_profile_total(sampled, weight);
    TM_EACH_ROW(const struct tm_sample, sample, &sampled->samples) {
        double share = total != 0 ? (double)sample->values[weight] / total : 0;
        double variance = share * share * tm_relative_variance(sampled, sample, weight);
        add_value(all, stacks[sample->key.stack.index], column, tm_round(variance * VARIANCE_PARTS));
    }
}

static bool all_show_the_same_time(const tm_sides *sides)
{
    const struct tm_profile *first = sides->at[0].profile;
    TM_EACH(const struct tm_side, side, sides) {
        const struct tm_profile *profile = side->profile;
        if (!tm_profile_is_time(profile, profile->shown) ||
            strcmp(profile->columns[profile->shown].type, first->columns[first->shown].type) != 0)
            return false;
    }
    return true;
}

/* Has no samples yet. NULL if the sides are unlike. */
static struct tm_profile *create_aligned(struct tm_pool *pool, const tm_sides *sides, bool prefers_time,
                                         struct tm_error *error)
{
    struct tm_common common = {.pool = pool};
    const struct tm_profile *typed = sides->at[0].profile;
    TM_EACH(const struct tm_side, side, sides) {
        if (!tm_common_add(&common, side->profile, error))
            return NULL;
        if (!tm_profile_is_untyped(side->profile))
            typed = side->profile;
    }
    bool wants_time = prefers_time || sides->at[0].work; /* a fraction of a sample says little */
    size_t column = wants_time && all_show_the_same_time(sides) ? typed->shown : tm_common_column(&common, typed);
    struct tm_value_type *columns = TM_ARRAY(pool, struct tm_value_type, 2 * sides->count);
    for (size_t i = 0; i < 2 * sides->count; i++)
        columns[i] = typed->columns[column];
    struct tm_profile *all = tm_profile_create(tm_tree_create(pool), typed->name, columns, 2 * sides->count);
    all->shown = sides->count - 1;
    all->shown_by_user = true;
    TM_EACH(const struct tm_side, side, sides)
        tm_carry_own_code(all->tree, side->profile->tree);
    return all;
}

static void add_sides(struct tm_profile *all, const tm_sides *sides, bool source_names)
{
    struct tm_pool *pool = all->tree->pool;
    struct matcher matcher = {.tree = all->tree,
                              .source_names = source_names,
                              .functions = tm_table_make(pool, sizeof(struct function_key), sizeof(struct function)),
                              .name.pool = pool};
    const uint32_t **functions = TM_ARRAY(pool, const uint32_t *, sides->count);
    for (size_t i = sides->count; i--;)
        functions[i] = match_frames(&matcher, sides->at[i].profile);
    for (size_t i = 0; i < sides->count; i++) {
        const struct tm_node_id *stacks = add_stacks(&matcher, sides->at[i].profile, functions[i]);
        add_weights(all, sides->at[i].profile, stacks, i);
        add_variances(all, &sides->at[i], stacks, sides->count + i);
    }
}

bool tm_align(struct tm_pool *pool, const tm_sides *sides, struct tm_comparison how, struct tm_aligned *aligned,
              struct tm_error *error)
{
    struct tm_profile *all = create_aligned(pool, sides, how.prefers_time, error);
    if (!all)
        return false;
    add_sides(all, sides, how.source_names);
    size_t new = sides->count - 1;
    double *scales = TM_ARRAY(pool, double, sides->count), *units = TM_ARRAY(pool, double, sides->count);
    double new_total = (double)tm_profile_total(all, new);
    for (size_t i = 0; i < sides->count; i++) {
        double total = (double)tm_profile_total(all, i);
        units[i] = total * total / VARIANCE_PARTS;
        scales[i] = 1;
        if (sides->at[i].work)
            scales[i] = (double)sides->at[new].work / (double)sides->at[i].work;
        else if (how.normalize && total != 0)
            scales[i] = new_total / total;
    }
    *aligned = (struct tm_aligned){.profile = all, .sides = sides->count, .scales = scales, .variance_units = units};
    return true;
}

struct tm_profile *tm_pair_of(const struct tm_aligned *aligned)
{
    const struct tm_profile *all = aligned->profile;
    struct tm_profile *pair = tm_profile_create(all->tree, all->name, all->columns, 2);
    pair->shown_by_user = true;
    size_t baselines = aligned->sides - 1;
    double carried = 0; /* from each rounding to the next, which keeps the total right however small the stacks */
    TM_EACH_ROW(const struct tm_sample, sample, &all->samples) {
        double mean = 0;
        for (size_t i = 0; i < baselines; i++)
            mean += aligned->scales[i] * (double)sample->values[i] / (double)baselines;
        int64_t old = mean != 0 ? tm_round(mean + carried) : 0;
        carried += mean - (double)old;
        tm_profile_add(pair, sample->key, (int64_t[]){old, sample->values[baselines]});
    }
    return pair;
}

struct tm_profile *tm_compare(struct tm_pool *pool, const struct tm_profile *old, const struct tm_profile *new,
                              struct tm_comparison how, struct tm_error *error)
{
    struct tm_side both[] = {{.profile = old}, {.profile = new}};
    tm_sides sides = {.at = both, .count = TM_COUNT(both)};
    struct tm_aligned aligned;
    return tm_align(pool, &sides, how, &aligned, error) ? tm_pair_of(&aligned) : NULL;
}

struct tm_profile *tm_difference(const struct tm_profile *pair)
{
    struct tm_profile *difference = tm_profile_create(pair->tree, pair->name, pair->columns, 1);
    TM_EACH_ROW(const struct tm_sample, sample, &pair->samples)
        if (sample->values[TM_NEW] != sample->values[TM_OLD])
            tm_profile_add(difference, sample->key,
                           &(int64_t){tm_add(sample->values[TM_NEW], -sample->values[TM_OLD])});
    return difference;
}
