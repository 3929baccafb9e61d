/* folded.c: writes folded stacks in byte order, without holding the lines.
 * All lines under a node start with `name;`, and its own is `name VALUE`. So sorting those two among siblings sorts
 * all. */
#include <inttypes.h>
#include <stdio.h>

#include "base/escape.h"
#include "write/formats.h"

struct node_key {
    uint32_t parent, name;
};

struct node {
    struct node_key key;
    int64_t value, old;
    uint32_t first_child, sibling;
    bool has_line;
};

struct item {
    uint32_t child; /* without a child, it is a line */
    struct tm_span name;
    char tail[48];
};

struct folder {
    struct tm_pool *pool;
    struct tm_interner names;
    struct tm_table nodes; /* the profile's stacks, with frames that are spelled alike taken as one */
    TM_VEC(struct item) items;
    struct tm_text prefix;
    bool paired;
};

static struct node *node_at(const struct folder *folder, uint32_t index)
{
    return tm_table_row(&folder->nodes, index);
}

/* A trace's event may weigh nothing and still have happened. An estimate of nothing says nothing. */
static bool has_line(const struct folder *folder, const struct tm_profile *profile, const struct tm_sample *sample)
{
    bool is_recorded = profile->summary && !profile->offered;
    return sample->values[tm_profile_folded_column(profile)] || is_recorded || folder->paired;
}

static void add_stacks(struct folder *folder, const struct tm_profile *profile)
{
    const struct tm_stack_tree *tree = profile->tree;
    size_t column = tm_profile_folded_column(profile);
    uint32_t *node_of = TM_ARRAY(folder->pool, uint32_t, tree->nodes.count),
             *name_of = TM_ARRAY(folder->pool, uint32_t, tree->frames.count);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples)
        if (has_line(folder, profile, sample))
            for (struct tm_node_id stack = sample->key.stack; stack.index && !node_of[stack.index];
                 stack = tm_tree_node(tree, stack).parent)
                node_of[stack.index] = 1;
    for (struct tm_node_id stack = {1}; stack.index < tree->nodes.count; stack.index++) {
        struct tm_stack_node from = tm_tree_node(tree, stack);
        if (!node_of[stack.index])
            continue;
        if (!name_of[from.frame]) {
            folder->prefix.size = 0;
            tm_put_folded(&folder->prefix, tm_frame_name(tree, from.frame));
            name_of[from.frame] = tm_intern(&folder->names, folder->prefix.data, folder->prefix.size);
        }
        struct node_key key = {.parent = node_of[from.parent.index], .name = name_of[from.frame]};
        node_of[stack.index] = tm_table_index(&folder->nodes, &key);
    }
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        struct node *node = node_at(folder, node_of[sample->key.stack.index]);
        node->value = tm_add(node->value, sample->values[column]);
        node->old = tm_add(node->old, sample->values[0]);
        node->has_line |= has_line(folder, profile, sample);
    }
    TM_EACH_ROW(struct node, node, &folder->nodes) {
        node->value = tm_profile_display(profile, column, node->value);
        node->old = tm_profile_display(profile, column, node->old);
    }
    folder->prefix.size = 0;
}

static int compare_items(const void *left, const void *right, void *unused)
{
    const struct item *a = left, *b = right;
    size_t at = TM_MIN(a->name.size, b->name.size);
    int order = memcmp(a->name.data, b->name.data, at);
    for (; !order; at++) {
        uint8_t x = at < a->name.size ? a->name.data[at] : (uint8_t)a->tail[at - a->name.size];
        uint8_t y = at < b->name.size ? b->name.data[at] : (uint8_t)b->tail[at - b->name.size];
        if (!x || !y)
            return x - y;
        order = x - y;
    }
    return order;
}

static void write_under(struct folder *folder, uint32_t parent, struct tm_text *out)
{
    size_t first = folder->items.count, prefix_size = folder->prefix.size;
    for (uint32_t child = node_at(folder, parent)->first_child; child; child = node_at(folder, child)->sibling) {
        const struct node *node = node_at(folder, child);
        struct item item = {.name = folder->names.keys.at[node->key.name]};
        if (node->first_child)
            TM_PUSH(folder->pool, &folder->items, (struct item){.child = child, .name = item.name, .tail = ";"});
        if (node->has_line) {
            size_t size = folder->paired ? (size_t)snprintf(item.tail, sizeof item.tail, " %" PRId64, node->old) : 0;
            snprintf(item.tail + size, sizeof item.tail - size, " %" PRId64 "\n", node->value);
            TM_PUSH(folder->pool, &folder->items, item);
        }
    }
    size_t end = folder->items.count;
    if (end > first)
        tm_sort(folder->pool, folder->items.at + first, end - first, sizeof(struct item), compare_items, NULL);
    for (size_t i = first; i < end; i++) {
        const struct item *item = &folder->items.at[i];
        tm_put_bytes(&folder->prefix, item->name.data, item->name.size);
        tm_put(&folder->prefix, item->tail);
        if (item->child)
            write_under(folder, item->child, out);
        else
            tm_put_bytes(out, folder->prefix.data, folder->prefix.size);
        folder->prefix.size = prefix_size;
    }
    folder->items.count = first;
}

void tm_folded_write(struct tm_pool *scratch, const struct tm_output *output, struct tm_text *out)
{
    struct folder folder = {
        .pool = scratch,
        .names = tm_interner_make(scratch),
        .nodes = tm_table_make(scratch, sizeof(struct node_key), sizeof(struct node)),
        .prefix.pool = scratch,
        .paired = output->paired,
    };
    tm_table_index(&folder.nodes, &(struct node_key){.parent = TM_ABSENT});
    add_stacks(&folder, output->profile);
    for (uint32_t index = 1; index < folder.nodes.count; index++) {
        struct node *node = node_at(&folder, index), *parent = node_at(&folder, node->key.parent);
        node->sibling = parent->first_child;
        parent->first_child = index;
    }
    write_under(&folder, 0, out);
}
