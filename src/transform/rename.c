#include "transform/rename.h"

#include "names/source_name.h"
#include "transform/rekey.h"

/* Only a managed method has arguments, and it alone is spelled differently. */
static void put_short_name(struct tm_text *out, const char *name)
{
    const char *bang = strchr(name, '!');
    const char *method = bang ? bang + 1 : name;
    size_t size = strcspn(method, "(");
    if (name[0] != '[' && size && method[size] && tm_ends_with(method, ")"))
        tm_putf(out, "%.*s", (int)size, method);
    else
        tm_put(out, name);
}

static uint32_t rename_frame(struct tm_renamer *renamer, uint32_t id)
{
    struct tm_stack_tree *tree = renamer->tree;
    tm_ids *renamed = renamer->shortens ? &renamer->frames : &tree->source_frames;
    TM_COVER(tree->pool, renamed, id);
    if (renamed->at[id])
        return renamed->at[id];
    struct tm_frame frame = tm_tree_frame(tree, id);
    renamer->name.pool = tree->pool;
    renamer->name.size = 0;
    if (renamer->shortens)
        put_short_name(&renamer->name, tm_recorded_name(tree, frame));
    else
        tm_put_source_name(&renamer->name, tm_recorded_name(tree, frame));
    uint32_t name = tm_tree_add_text(tree, tm_text_string(&renamer->name));
    if (name != frame.name && frame.kind != TM_FRAME_UNNAMED && frame.source != TM_NAMED_AS_NATIVE) {
        frame.recorded = renamer->shortens ? 0 : frame.name;
        frame.name = name;
    }
    return renamed->at[id] = tm_tree_add_frame(tree, frame);
}

struct tm_node_id tm_rename_stack(struct tm_renamer *renamer, struct tm_node_id stack)
{
    struct tm_stack_tree *tree = renamer->tree;
    TM_COVER(tree->pool, &renamer->stacks, stack.index);
    struct tm_node_id *renamed = renamer->stacks.at;
    for (struct tm_node_id at = stack; at.index && !renamed[at.index].index; at = tm_tree_node(tree, at).parent)
        TM_PUSH(tree->pool, &renamer->pending, at);
    while (renamer->pending.count) {
        struct tm_node_id at = renamer->pending.at[--renamer->pending.count];
        struct tm_stack_node node = tm_tree_node(tree, at);
        struct tm_node_id parent = renamed[node.parent.index];
        uint32_t frame = rename_frame(renamer, node.frame);
        bool is_unchanged = parent.index == node.parent.index && frame == node.frame;
        renamed[at.index] = is_unchanged ? at : tm_tree_push(tree, parent, frame);
    }
    return renamed[stack.index];
}

static bool rename_sample(struct tm_profile *profile, struct tm_sample_key *key, void *renamer)
{
    key->stack = tm_rename_stack(renamer, key->stack);
    return true;
}

void tm_profile_rename(struct tm_profile *profile)
{
    tm_profile_rekey(profile, rename_sample, &(struct tm_renamer){.tree = profile->tree});
}

void tm_profile_shorten(struct tm_profile *profile)
{
    tm_profile_rekey(profile, rename_sample, &(struct tm_renamer){.tree = profile->tree, .shortens = true});
}
