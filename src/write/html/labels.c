#include "write/html/labels.h"

/* What labels may add to a profile's rows and to its lists, so that the page still opens in a few seconds. */
enum { MOST_ADDED_ROWS = 500000, MOST_KEYS = 16 };

struct key_count {
    uint32_t key, values;
};

static int fewest_values_first(const void *left, const void *right, void *tree)
{
    const struct key_count *a = left, *b = right;
    if (a->values != b->values)
        return TM_COMPARE(a->values, b->values);
    return strcmp(tm_tree_text(tree, a->key), tm_tree_text(tree, b->key));
}

static tm_ids keys_of(struct tm_pool *pool, const struct tm_profile *profile)
{
    struct tm_table keys = tm_table_make(pool, sizeof(uint32_t), sizeof(struct key_count));
    struct tm_table pairs = tm_table_make(pool, sizeof(uint32_t[2]), sizeof(uint32_t[2]));
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        size_t count = 0;
        const struct tm_label *labels = tm_profile_labels(profile, sample->key.labels, &count);
        for (size_t i = 0; i < count; i++) {
            uint32_t pair[] = {labels[i].key, labels[i].text}, known = pairs.count;
            if (labels[i].text && tm_table_index(&pairs, pair) == known)
                ((struct key_count *)tm_table_put(&keys, &labels[i].key))->values++;
        }
    }
    TM_VEC(struct key_count) counts = {0};
    TM_EACH_ROW(const struct key_count, key, &keys)
        TM_PUSH(pool, &counts, *key);
    TM_SORT(pool, &counts, fewest_values_first, profile->tree);
    tm_ids sorted = {0};
    TM_EACH(const struct key_count, key, &counts)
        TM_PUSH(pool, &sorted, key->key);
    return sorted;
}

static void number_sets(struct tm_pool *pool, struct tm_page_labels *labels)
{
    const struct tm_profile *profile = labels->profile;
    uint32_t values[MOST_KEYS];
    labels->sets = tm_interner_make(pool);
    labels->set_of = TM_ARRAY(pool, uint32_t, profile->label_sets.keys.count);
    if (!labels->keys.count)
        return;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        uint32_t set = sample->key.labels;
        if (labels->set_of[set])
            continue;
        for (size_t i = 0; i < labels->keys.count; i++)
            values[i] = tm_profile_label_value(profile, set, tm_tree_text(profile->tree, labels->keys.at[i]));
        labels->set_of[set] = tm_intern(&labels->sets, values, labels->keys.count * sizeof *values);
    }
}

static bool adds_too_many_rows(struct tm_pool *pool, const struct tm_page_labels *labels)
{
    if (!labels->keys.count || labels->profile->samples.count <= MOST_ADDED_ROWS)
        return false;
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_table rows = tm_table_make(scratch, sizeof(uint32_t[2]), sizeof(uint32_t[2]));
    bool *has_row = TM_ARRAY(scratch, bool, labels->profile->tree->nodes.count);
    size_t added = 0;
    for (uint32_t i = 0; i < labels->profile->samples.count && added <= MOST_ADDED_ROWS; i++) {
        struct tm_sample_key key = tm_profile_sample(labels->profile, i)->key;
        uint32_t row[] = {key.stack.index, labels->set_of[key.labels]}, known = rows.count;
        added += tm_table_index(&rows, row) == known && has_row[key.stack.index];
        has_row[key.stack.index] = true;
    }
    tm_pool_destroy(scratch);
    return added > MOST_ADDED_ROWS;
}

struct tm_page_labels tm_page_labels_make(struct tm_pool *pool, const struct tm_profile *profile,
                                          struct tm_notes *notes)
{
    tm_ids all = profile->summary ? (tm_ids){0} : keys_of(pool, profile);
    struct tm_page_labels labels = {.profile = profile, .keys = all};
    labels.keys.count = TM_MIN(all.count, MOST_KEYS);
    number_sets(pool, &labels);
    while (adds_too_many_rows(pool, &labels)) {
        labels.keys.count--;
        number_sets(pool, &labels);
    }
    struct tm_text left_out = {.pool = pool};
    for (size_t i = labels.keys.count; i < all.count; i++)
        tm_put_item(&left_out, tm_tree_text(profile->tree, all.at[i]));
    if (left_out.size)
        tm_warn(notes,
                "%s cannot be chosen by these labels, which would make the page too large: %s; "
                "`tracemill top --where KEY=VALUE` chooses by any",
                profile->name, tm_text_string(&left_out));
    return labels;
}

void tm_put_page_labels(const struct tm_page_labels *labels, struct tm_json *profile)
{
    const struct tm_stack_tree *tree = labels->profile->tree;
    struct tm_json list = tm_json_array(profile, "labels", TM_JSON_COMPACT);
    for (size_t i = 0; i < labels->keys.count; i++) {
        struct tm_json label = tm_json_object(&list, NULL, TM_JSON_COMPACT);
        tm_json_string(&label, "key", tm_tree_text(tree, labels->keys.at[i]));
        struct tm_json values = tm_json_array(&label, "values", TM_JSON_COMPACT);
        tm_json_string(&values, NULL, "");
        for (uint32_t set = 1; set < labels->sets.keys.count; set++) {
            uint32_t value;
            memcpy(&value, tm_interned(&labels->sets, set) + i * sizeof value, sizeof value);
            tm_json_string(&values, NULL, tm_tree_text(tree, value));
        }
        tm_json_end(&values);
        tm_json_end(&label);
    }
    tm_json_end(&list);
}
