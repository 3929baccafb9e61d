#include "model/profile.h"

#include "base/text.h"
#include "model/sample_types.h"

struct tm_profile *tm_profile_create(struct tm_stack_tree *tree, const char *name, const struct tm_value_type *columns,
                                     size_t column_count)
{
    struct tm_profile *profile = TM_NEW(tree->pool, struct tm_profile);
    *profile = (struct tm_profile){
        .name = name,
        .tree = tree,
        .columns = tm_copy(tree->pool, columns, column_count * sizeof *columns),
        .column_count = column_count,
        .shown = column_count - 1,
        .period_type = {"", ""},
        .samples = tm_table_make(tree->pool, sizeof(struct tm_sample_key),
                                 sizeof(struct tm_sample) + column_count * sizeof(int64_t)),
        .label_sets = tm_interner_make(tree->pool),
    };
    return profile;
}

uint32_t tm_profile_add(struct tm_profile *profile, struct tm_sample_key key, const int64_t *values)
{
    uint32_t index = tm_table_index(&profile->samples, &key);
    struct tm_sample *sample = tm_table_row(&profile->samples, index);
    for (size_t i = 0; i < profile->column_count; i++)
        sample->values[i] = tm_add(sample->values[i], values[i]);
    return index;
}

const struct tm_label *tm_profile_labels(const struct tm_profile *profile, uint32_t labels, size_t *count)
{
    struct tm_span set = profile->label_sets.keys.at[labels];
    *count = set.size / sizeof(struct tm_label);
    return (const void *)set.data;
}

uint32_t tm_profile_label_value(const struct tm_profile *profile, uint32_t labels, const char *key)
{
    size_t count;
    const struct tm_label *set = tm_profile_labels(profile, labels, &count);
    for (size_t i = 0; i < count; i++)
        if (strcmp(tm_tree_text(profile->tree, set[i].key), key) == 0)
            return set[i].text;
    return 0;
}

int tm_label_compare(const struct tm_stack_tree *tree, const struct tm_label *a, const struct tm_label *b)
{
    const uint32_t left[] = {a->key, a->text, a->unit}, right[] = {b->key, b->text, b->unit};
    for (size_t i = 0; i < TM_COUNT(left); i++)
        if (left[i] != right[i])
            return strcmp(tm_tree_text(tree, left[i]), tm_tree_text(tree, right[i]));
    return TM_COMPARE(a->number, b->number);
}

uint32_t tm_profile_label(struct tm_profile *profile, uint32_t labels, struct tm_label label, bool replace)
{
    enum { USUAL_LABELS = 16 };
    struct tm_label usual[USUAL_LABELS];
    size_t count, kept = 0;
    const struct tm_label *old = tm_profile_labels(profile, labels, &count);
    struct tm_label *set = count < USUAL_LABELS ? usual : tm_resize(profile->tree->pool, NULL, count + 1, sizeof *set);
    for (size_t i = 0; i < count; i++)
        if (!replace || old[i].key != label.key)
            set[kept++] = old[i];
    size_t at = kept++;
    for (; at && tm_label_compare(profile->tree, &set[at - 1], &label) > 0; at--)
        set[at] = set[at - 1];
    set[at] = label;
    uint32_t id = tm_intern(&profile->label_sets, set, kept * sizeof *set);
    if (set != usual)
        tm_release(profile->tree->pool, set);
    return id;
}

uint32_t tm_profile_label_text(struct tm_profile *profile, uint32_t labels, const char *key, const char *text)
{
    struct tm_label label = {.key = tm_tree_add_text(profile->tree, key)};
    label.text = tm_tree_add_text(profile->tree, text);
    return tm_profile_label(profile, labels, label, true);
}

bool tm_profile_choose(struct tm_profile *profile, enum tm_weight weight, struct tm_error *error)
{
    static const char *const units[] = {
        [TM_WEIGHT_COUNT] = "count", [TM_WEIGHT_TIME] = "nanoseconds", [TM_WEIGHT_BYTES] = "bytes"};
    if (weight == TM_WEIGHT_DEFAULT || tm_profile_is_untyped(profile))
        return true;
    /* The nearest to the left, since Go pairs its columns: inuse_objects, inuse_space. */
    for (size_t i = 0; i < profile->column_count; i++) {
        size_t column = (profile->shown + profile->column_count - i) % profile->column_count;
        if (strcmp(profile->columns[column].unit, units[weight]) == 0) {
            profile->shown = column;
            return profile->shown_by_user = true;
        }
    }
    return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                   "the %s profile is weighed in %s and has no such weight; leave out --weight", profile->name,
                   tm_profile_display_unit(profile, profile->shown));
}

size_t tm_profile_folded_column(const struct tm_profile *profile)
{
    return !profile->shown_by_user && strcmp(profile->columns[0].type, "samples") == 0 ? 0 : profile->shown;
}

size_t tm_profile_text_column(const struct tm_profile *profile)
{
    bool is_uneven = tm_sample_type_named(profile->columns[profile->shown].type)->is_uneven;
    return is_uneven ? profile->shown : tm_profile_folded_column(profile);
}

bool tm_profile_is_time(const struct tm_profile *profile, size_t column)
{
    return strcmp(profile->columns[column].unit, "nanoseconds") == 0;
}

int64_t tm_profile_display(const struct tm_profile *profile, size_t column, int64_t value)
{
    return tm_profile_is_time(profile, column) ? value / 1000 + value % 1000 / 500 : value;
}

const char *tm_profile_display_unit(const struct tm_profile *profile, size_t column)
{
    struct tm_value_type type = profile->columns[column];
    if (tm_profile_is_time(profile, column))
        return "microseconds";
    bool is_count = !*type.unit || strcmp(type.unit, "count") == 0;
    return is_count ? type.type : type.unit;
}

int64_t tm_profile_total(const struct tm_profile *profile, size_t column)
{
    int64_t total = 0;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        total = tm_add(total, sample->values[column]);
    return total;
}

struct tm_profile_quality tm_profile_quality(const struct tm_profile *profile)
{
    const struct tm_stack_tree *tree = profile->tree;
    struct counts {
        uint32_t frames, unnamed;
        bool truncated;
    } *counts = tm_resize(tree->pool, NULL, tree->nodes.count, sizeof *counts);
    uint32_t truncated_mark = tm_interner_find(&tree->strings, TM_TRUNCATED_MARK, strlen(TM_TRUNCATED_MARK));
    counts[0] = (struct counts){0};
    for (struct tm_node_id stack = {1}; stack.index < tree->nodes.count; stack.index++) {
        struct tm_frame frame = tm_tree_leaf(tree, stack);
        struct counts above = counts[tm_tree_node(tree, stack).parent.index];
        counts[stack.index] = (struct counts){.frames = above.frames + (frame.kind != TM_FRAME_MARK),
                                              .unnamed = above.unnamed + (frame.kind == TM_FRAME_UNNAMED),
                                              .truncated = above.truncated || frame.name == truncated_mark};
    }
    double total = 0, frames = 0, unnamed = 0, truncated = 0;
    size_t column = tm_profile_text_column(profile);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        double weight = (double)sample->values[column];
        total += weight;
        frames += weight * counts[sample->key.stack.index].frames;
        unnamed += weight * counts[sample->key.stack.index].unnamed;
        truncated += weight * counts[sample->key.stack.index].truncated;
    }
    tm_release(tree->pool, counts);
    return (struct tm_profile_quality){.unnamed_frames = frames > 0 ? 100 * unnamed / frames : 0,
                                       .truncated_stacks = total > 0 ? 100 * truncated / total : 0};
}
