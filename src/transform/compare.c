#include "transform/compare.h"

static void add_side(struct tm_profile *pair, const struct tm_profile *side, size_t column, double scale)
{
    const struct tm_stack_tree *from = side->tree;
    uint32_t *stacks = TM_ARRAY(pair->tree->pool, uint32_t, from->nodes.count),
             *frames = TM_ARRAY(pair->tree->pool, uint32_t, from->frames.count);
    for (uint32_t stack = 1; stack < from->nodes.count; stack++) {
        struct tm_stack_node node = tm_tree_node(from, stack);
        if (!frames[node.frame])
            frames[node.frame] =
                tm_tree_add_frame(pair->tree, tm_frame_named(pair->tree, tm_frame_name(from, node.frame)));
        stacks[stack] = tm_tree_push(pair->tree, stacks[node.parent], frames[node.frame]);
    }
    TM_EACH_ROW(const struct tm_sample, sample, &side->samples) {
        int64_t values[2] = {0};
        values[column] = tm_round(scale * (double)sample->values[tm_profile_text_column(side)]);
        tm_profile_add(pair, (struct tm_sample_key){stacks[sample->key.stack]}, values);
    }
}

struct tm_profile *tm_compare(struct tm_pool *pool, const struct tm_profile *old, const struct tm_profile *new,
                              bool normalize, struct tm_error *error)
{
    const struct tm_profile *typed = tm_profile_is_untyped(new) ? old : new;
    size_t column = tm_profile_text_column(typed);
    struct tm_value_type type = typed->columns[column], old_type = old->columns[tm_profile_text_column(old)];
    if (!tm_profile_is_untyped(old) &&
        (strcmp(type.type, old_type.type) != 0 || strcmp(type.unit, old_type.unit) != 0)) {
        tm_error_set(
            error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
            "has other units (%s in %s) than the old profile (%s in %s); choose one for both with -p or --weight",
            type.type, type.unit, old_type.type, old_type.unit);
        return NULL;
    }
    struct tm_profile *pair =
        tm_profile_create(tm_tree_create(pool), typed->name, (struct tm_value_type[]){type, type}, 2);
    pair->shown_by_user = true;
    double microsecond = tm_profile_is_time(typed, column) ? 1000 : 1;
    add_side(pair, old, TM_OLD, tm_profile_is_untyped(old) ? microsecond : 1);
    add_side(pair, new, TM_NEW, tm_profile_is_untyped(new) ? microsecond : 1);
    int64_t old_total = tm_profile_total(pair, TM_OLD), new_total = tm_profile_total(pair, TM_NEW), scaled = 0;
    double so_far = 0;
    TM_EACH_ROW(struct tm_sample, sample, &pair->samples) {
        if (!normalize || !old_total)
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
