#include "transform/by_label.h"

#include <fnmatch.h>
#include <inttypes.h>

#include "base/text.h"
#include "names/frame_name.h"
#include "transform/rekey.h"

static size_t key_size(const char *label)
{
    return strcspn(label, "=");
}

/* `key` may go on with =VALUE. NULL if no label has it. */
static const char *value_of(const tm_strings *labels, const char *key)
{
    size_t size = key_size(key);
    TM_EACH(const char *const, label, labels)
        if (strncmp(*label, key, size) == 0 && (*label)[size] == '=')
            return *label + size + 1;
    return NULL;
}

static bool matches_any_glob(const tm_strings *where, const char *key, const char *value)
{
    size_t prefix = key_size(key) + 1;
    TM_EACH(const char *const, filter, where)
        if (strncmp(*filter, key, prefix) == 0 &&
            (strcmp(*filter + prefix, value) == 0 || fnmatch(*filter + prefix, value, 0) == 0))
            return true;
    return false;
}

bool tm_labels_are_refused(const struct tm_label_choice *choice, const tm_strings *labels)
{
    TM_EACH(const char *const, filter, &choice->where) {
        const char *value = value_of(labels, *filter);
        if (value && !matches_any_glob(&choice->where, *filter, value))
            return true;
    }
    return false;
}

const char *tm_group_of_labels(struct tm_pool *pool, struct tm_label_chooser *chooser, const tm_strings *labels)
{
    const struct tm_label_choice *choice = chooser->choice;
    TM_EACH(const char *const, label, labels)
        tm_intern(&chooser->keys, *label, key_size(*label));
    TM_EACH(const char *const, filter, &choice->where) {
        const char *value = value_of(labels, *filter);
        if (!value || !matches_any_glob(&choice->where, *filter, value))
            return NULL;
    }
    struct tm_text group = {.pool = pool};
    TM_EACH(const char *const, key, &choice->by) {
        const char *value = value_of(labels, *key);
        tm_put_item(&group, value && *value ? value : tm_format(pool, "[no %s]", *key));
    }
    return tm_text_string(&group);
}

/* What becomes of the samples that have one set of labels in one process. */
struct verdict {
    struct verdict_key {
        uint32_t labels;
        struct tm_process_id process;
    } key;
    bool is_known, is_kept;
    uint32_t group_labels;
};

struct grouping {
    struct tm_label_chooser *chooser;
    const tm_strings *input;
    struct tm_table verdicts;
};

static tm_strings labels_of(const struct tm_profile *profile, struct verdict_key key, const tm_strings *input)
{
    const struct tm_stack_tree *tree = profile->tree;
    struct tm_pool *pool = tree->pool;
    tm_strings all = {0};
    size_t count = 0;
    const struct tm_label *own = tm_profile_labels(profile, key.labels, &count);
    for (size_t i = 0; i < count; i++) {
        const char *value = own[i].text ? tm_tree_text(tree, own[i].text) : tm_format(pool, "%" PRId64, own[i].number);
        TM_PUSH(pool, &all, tm_format(pool, "%s=%s", tm_tree_text(tree, own[i].key), value));
    }
    TM_EACH(const char *const, label, input)
        TM_PUSH(pool, &all, *label);
    if (profile->summary)
        TM_PUSH(pool, &all,
                tm_format(pool, "process=%s", tm_process_name(tm_summary_process(profile->summary, key.process))));
    return all;
}

static bool put_in_group(struct tm_profile *profile, struct tm_sample_key *key, void *context)
{
    struct grouping *grouping = context;
    struct verdict *verdict =
        tm_table_put(&grouping->verdicts, &(struct verdict_key){.labels = key->labels, .process = key->process});
    if (!verdict->is_known) {
        tm_strings labels = labels_of(profile, verdict->key, grouping->input);
        const char *group = tm_group_of_labels(profile->tree->pool, grouping->chooser, &labels);
        verdict->is_known = true;
        verdict->is_kept = group != NULL;
        if (group && *group)
            verdict->group_labels = tm_profile_label_text(profile, 0, TM_GROUP_LABEL, group);
    }
    key->labels = verdict->group_labels;
    return verdict->is_kept;
}

void tm_profile_group(struct tm_profile *profile, struct tm_label_chooser *chooser, const tm_strings *input)
{
    struct grouping grouping = {
        .chooser = chooser,
        .input = input,
        .verdicts = tm_table_make(profile->tree->pool, sizeof(struct verdict_key), sizeof(struct verdict)),
    };
    tm_profile_rekey(profile, put_in_group, &grouping);
}

struct rooting {
    struct tm_text name;
    tm_ids path;
};

static bool add_root(struct tm_profile *profile, struct tm_sample_key *key, void *context)
{
    struct rooting *rooting = context;
    struct tm_stack_tree *tree = profile->tree;
    rooting->name.size = 0;
    tm_put(&rooting->name, TM_GROUP_MARK);
    tm_put(&rooting->name, tm_tree_text(tree, tm_profile_label_value(profile, key->labels, TM_GROUP_LABEL)));
    tm_tree_path(tree, key->stack, &rooting->path);
    key->stack = tm_tree_push_named(tree, (struct tm_node_id){0}, tm_text_string(&rooting->name));
    TM_EACH(uint32_t, frame, &rooting->path)
        key->stack = tm_tree_push(tree, key->stack, *frame);
    return true;
}

void tm_profile_root_groups(struct tm_profile *profile)
{
    tm_profile_rekey(profile, add_root, &(struct rooting){.name.pool = profile->tree->pool});
}

static bool check_keys(const struct tm_interner *offered, const tm_strings *keys, const char *option,
                       struct tm_error *error)
{
    TM_EACH(const char *const, key, keys) {
        if (tm_interner_find(offered, *key, key_size(*key)) != TM_ABSENT)
            continue;
        struct tm_text known = {.pool = offered->pool};
        for (uint32_t id = 1; id < offered->keys.count; id++)
            tm_put_item(&known, tm_interned(offered, id));
        return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                       "%s: no input has the label '%.*s'; the labels are %s. `tracemill batch --label-from` adds more",
                       option, (int)key_size(*key), *key, tm_text_string(&known));
    }
    return true;
}

bool tm_check_label_keys(const struct tm_label_chooser *chooser, struct tm_error *error)
{
    return check_keys(&chooser->keys, &chooser->choice->where, "--where", error) &&
           check_keys(&chooser->keys, &chooser->choice->by, "--by", error);
}
