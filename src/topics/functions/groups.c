#include "topics/functions/groups.h"

static int by_weight(const void *left, const void *right, void *unused)
{
    const struct tm_profile_group *a = left, *b = right;
    return a->total != b->total ? TM_COMPARE(b->total, a->total) : strcmp(a->name, b->name);
}

tm_profile_groups tm_split_profile(const struct tm_profile *whole, const char *key)
{
    struct tm_stack_tree *tree = whole->tree;
    struct tm_table values = tm_table_make(tree->pool, sizeof(uint32_t), sizeof(uint32_t));
    tm_profile_groups groups = {0};
    TM_EACH_ROW(const struct tm_sample, sample, &whole->samples) {
        uint32_t value = tm_profile_label_value(whole, sample->key.labels, key);
        uint32_t index = tm_table_index(&values, &value);
        TM_COVER(tree->pool, &groups, index);
        struct tm_profile_group *group = &groups.at[index];
        if (!group->profile) {
            group->name = tm_tree_text(tree, value);
            group->profile = tm_profile_create(tree, whole->name, whole->columns, whole->column_count);
            group->profile->shown = whole->shown;
            group->profile->shown_by_user = whole->shown_by_user;
        }
        tm_profile_add(group->profile, (struct tm_sample_key){.stack = sample->key.stack}, sample->values);
    }
    TM_EACH(struct tm_profile_group, group, &groups)
        group->total = tm_profile_total(group->profile, tm_profile_text_column(whole));
    TM_SORT(tree->pool, &groups, by_weight, NULL);
    return groups;
}
