#include "transform/compare.h"

#include "names/frame_name.h"
#include "names/own_code.h"
#include "names/source_name.h"
#include "transform/common.h"

/* The frames of either side that count as one function. */
struct function {
    struct function_key {
        uint32_t name;           /* a text of the pair's tree */
        uint32_t is_source_name; /* so that an async method's body is not taken for the method that starts it */
    } key;
    const struct tm_stack_tree *tree; /* of the frame that stands for them all */
    struct tm_frame frame;
    int64_t weight; /* of that frame */
};

struct matcher {
    struct tm_stack_tree *tree; /* the pair's */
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

/* The pair's frame for each frame of `side`. */
static const uint32_t *add_frames(const struct matcher *matcher, const struct tm_profile *side,
                                  const uint32_t *functions)
{
    uint32_t *frames = TM_ARRAY(matcher->tree->pool, uint32_t, side->tree->frames.count);
    for (uint32_t id = 0; id < side->tree->frames.count; id++)
        frames[id] = add_function(matcher, functions[id]);
    return frames;
}

static void add_side(struct tm_profile *pair, const struct tm_profile *side, const uint32_t *frames, size_t column,
                     double scale)
{
    size_t weight = tm_profile_is_untyped(side) ? 0 : tm_column_of(side, pair->columns[column]);
    const struct tm_stack_tree *from = side->tree;
    struct tm_node_id *stacks = TM_ARRAY(pair->tree->pool, struct tm_node_id, from->nodes.count);
    for (struct tm_node_id stack = {1}; stack.index < from->nodes.count; stack.index++) {
        struct tm_stack_node node = tm_tree_node(from, stack);
        stacks[stack.index] = tm_tree_push(pair->tree, stacks[node.parent.index], frames[node.frame]);
    }
    TM_EACH_ROW(const struct tm_sample, sample, &side->samples) {
        int64_t values[2] = {0};
        values[column] = tm_round(scale * (double)sample->values[weight]);
        tm_profile_add(pair, (struct tm_sample_key){.stack = stacks[sample->key.stack.index]}, values);
    }
}

struct tm_profile *tm_compare(struct tm_pool *pool, const struct tm_profile *old, const struct tm_profile *new,
                              struct tm_comparison how, struct tm_error *error)
{
    struct tm_common common = {.pool = pool};
    if (!tm_common_add(&common, old, error) || !tm_common_add(&common, new, error))
        return NULL;
    const struct tm_profile *typed = tm_profile_is_untyped(new) ? old : new;
    size_t column = tm_common_column(&common, typed);
    struct tm_value_type type = typed->columns[column];
    struct tm_profile *pair =
        tm_profile_create(tm_tree_create(pool), typed->name, (struct tm_value_type[]){type, type}, 2);
    pair->shown_by_user = true;
    tm_carry_own_code(pair->tree, old->tree);
    tm_carry_own_code(pair->tree, new->tree);
    double microsecond = tm_profile_is_time(typed, column) ? 1000 : 1;
    struct matcher matcher = {.tree = pair->tree,
                              .source_names = how.source_names,
                              .functions = tm_table_make(pool, sizeof(struct function_key), sizeof(struct function)),
                              .name.pool = pool};
    const uint32_t *new_functions = match_frames(&matcher, new);
    const uint32_t *old_functions = match_frames(&matcher, old);
    add_side(pair, old, add_frames(&matcher, old, old_functions), TM_OLD, tm_profile_is_untyped(old) ? microsecond : 1);
    add_side(pair, new, add_frames(&matcher, new, new_functions), TM_NEW, tm_profile_is_untyped(new) ? microsecond : 1);
    int64_t old_total = tm_profile_total(pair, TM_OLD), new_total = tm_profile_total(pair, TM_NEW), scaled = 0;
    double so_far = 0;
    TM_EACH_ROW(struct tm_sample, sample, &pair->samples) {
        if (!how.normalize || !old_total)
            break;
        /* Rounding the running sum keeps the totals equal, however small the stacks. */
        so_far += (double)sample->values[TM_OLD];
        scaled += sample->values[TM_OLD] = tm_round(so_far * (double)new_total / (double)old_total) - scaled;
    }
    return pair;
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
