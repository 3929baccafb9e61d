#include "write/html/stacks.h"

#include "names/frame_category.h"
#include "names/source_name.h"

struct frame {
    uint32_t name;  /* the key */
    uint32_t first; /* of the tree's frames that have this name */
};

struct node {
    uint32_t parent, frame;
};

struct tm_page_stacks tm_page_stacks_make(struct tm_pool *pool, const struct tm_stack_tree *tree)
{
    struct tm_page_stacks stacks = {
        .pool = pool,
        .tree = tree,
        .frames = tm_table_make(pool, sizeof(uint32_t), sizeof(struct frame)),
        .nodes = tm_table_make(pool, sizeof(struct node), sizeof(struct node)),
        .node_of = TM_ARRAY(pool, uint32_t, tree->nodes.count),
    };
    tm_table_index(&stacks.frames, &(uint32_t){TM_ABSENT});
    tm_table_index(&stacks.nodes, &(struct node){0});
    return stacks;
}

static uint32_t add_frame(struct tm_page_stacks *stacks, uint32_t frame)
{
    uint32_t name = tm_tree_frame(stacks->tree, frame).name;
    uint32_t known = stacks->frames.count;
    uint32_t index = tm_table_index(&stacks->frames, &name);
    if (index == known)
        ((struct frame *)tm_table_row(&stacks->frames, index))->first = frame;
    return index;
}

uint32_t tm_page_stack(struct tm_page_stacks *stacks, struct tm_node_id stack)
{
    for (struct tm_node_id above = stack; above.index && !stacks->node_of[above.index];
         above = tm_tree_node(stacks->tree, above).parent)
        TM_PUSH(stacks->pool, &stacks->pending, above);
    while (stacks->pending.count) {
        struct tm_node_id next = stacks->pending.at[--stacks->pending.count];
        struct tm_stack_node from = tm_tree_node(stacks->tree, next);
        struct node node = {.parent = stacks->node_of[from.parent.index], .frame = add_frame(stacks, from.frame)};
        stacks->node_of[next.index] = tm_table_index(&stacks->nodes, &node);
    }
    return stacks->node_of[stack.index];
}

static struct tm_frame frame_at(const struct tm_page_stacks *stacks, uint32_t index)
{
    const struct frame *frame = tm_table_row(&stacks->frames, index);
    return tm_tree_frame(stacks->tree, frame->first);
}

static const char *name_at(const struct tm_page_stacks *stacks, uint32_t index)
{
    return index ? tm_tree_text(stacks->tree, frame_at(stacks, index).name) : "";
}

static void put_frames(const struct tm_page_stacks *stacks, struct tm_json *page)
{
    struct tm_json frames = tm_json_object(page, "frames", TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&frames, "name", TM_JSON_COMPACT);
    for (uint32_t index = 0; index < stacks->frames.count; index++)
        tm_json_string(&column, NULL, name_at(stacks, index));
    tm_json_end(&column);

    struct tm_text spelling = {.pool = stacks->pool};
    column = tm_json_array(&frames, "source", TM_JSON_COMPACT);
    for (uint32_t index = 0; index < stacks->frames.count; index++) {
        spelling.size = 0;
        tm_put_source_name(&spelling, name_at(stacks, index));
        const char *source = tm_text_string(&spelling);
        tm_json_string(&column, NULL, strcmp(source, name_at(stacks, index)) == 0 ? "" : source);
    }
    tm_json_end(&column);

    column = tm_json_array(&frames, "category", TM_JSON_COMPACT);
    tm_json_int(&column, NULL, TM_CATEGORY_OTHER);
    for (uint32_t index = 1; index < stacks->frames.count; index++)
        tm_json_int(&column, NULL, tm_frame_category(stacks->tree, frame_at(stacks, index)));
    tm_json_end(&column);
    tm_json_end(&frames);
}

static void put_nodes(const struct tm_page_stacks *stacks, struct tm_json *page)
{
    struct tm_json nodes = tm_json_object(page, "stacks", TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&nodes, "parent", TM_JSON_COMPACT);
    for (uint32_t index = 0; index < stacks->nodes.count; index++) {
        const struct node *node = tm_table_row(&stacks->nodes, index);
        tm_json_int(&column, NULL, index - node->parent);
    }
    tm_json_end(&column);
    column = tm_json_array(&nodes, "frame", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct node, node, &stacks->nodes)
        tm_json_int(&column, NULL, node->frame);
    tm_json_end(&column);
    tm_json_end(&nodes);
}

void tm_put_page_stacks(const struct tm_page_stacks *stacks, struct tm_json *page)
{
    struct tm_json categories = tm_json_array(page, "categories", TM_JSON_COMPACT);
    for (enum tm_frame_category category = 0; category < TM_CATEGORIES; category++)
        tm_json_string(&categories, NULL, tm_category_name(category));
    tm_json_end(&categories);
    put_frames(stacks, page);
    put_nodes(stacks, page);
}
