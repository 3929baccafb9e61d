#include "write/html/stacks.h"

#include "names/frame_category.h"
#include "topics/diff/diff.h"

/* What the page draws in place of the callers that it hides. */
#define GAP_NAME "[library callers]"

struct frame {
    uint32_t name; /* the key */
    enum tm_frame_category category;
    bool is_code;
    tm_strings recorded;
};

struct spelling {
    uint32_t frame, text;
};

struct node {
    uint32_t parent, frame;
};

struct tm_placed_stack {
    uint32_t node;           /* 0 until it is added */
    uint32_t profile_number; /* of the last profile that had a sample of it */
};

/* A stack whose self weight goes to a frame that is `distance` above its last. */
struct charge {
    uint32_t node, distance;
};

struct tm_page_stacks tm_page_stacks_make(struct tm_pool *pool, struct tm_stack_tree *tree,
                                          const struct tm_output *output)
{
    struct tm_page_stacks stacks = {
        .pool = pool,
        .tree = tree,
        .takes_source_names = output->style == TM_STYLE_DEFAULT,
        .options = output->diff ? output->diff->question.view : (struct tm_view_options){.for_text = true},
        .renamer = {.tree = tree},
        .frames = tm_table_make(pool, sizeof(uint32_t), sizeof(struct frame)),
        .spellings = tm_table_make(pool, sizeof(struct spelling), sizeof(struct spelling)),
        .nodes = tm_table_make(pool, sizeof(struct node), sizeof(struct node)),
    };
    tm_table_index(&stacks.frames, &(uint32_t){TM_ABSENT});
    tm_table_index(&stacks.frames, &(uint32_t){tm_tree_add_text(tree, GAP_NAME)});
    tm_table_index(&stacks.nodes, &(struct node){0});
    return stacks;
}

void tm_page_stacks_begin_profile(struct tm_page_stacks *stacks, const struct tm_profile *profile)
{
    stacks->profile_number++;
    stacks->view = tm_view_make(stacks->pool, profile, stacks->options);
    stacks->charges = tm_table_make(stacks->pool, sizeof(uint32_t), sizeof(struct charge));
}

static uint32_t add_frame(struct tm_page_stacks *stacks, struct tm_step step)
{
    struct tm_frame from = tm_tree_frame(stacks->tree, step.frame);
    uint32_t known = stacks->frames.count;
    uint32_t index = tm_table_index(&stacks->frames, &step.name);
    struct frame *frame = tm_table_row(&stacks->frames, index);
    if (index == known) {
        frame->category = tm_frame_category(stacks->tree, from);
        frame->is_code = step.code;
    }
    known = stacks->spellings.count;
    struct spelling spelling = {.frame = index, .text = from.recorded};
    if (from.recorded && tm_table_index(&stacks->spellings, &spelling) == known)
        TM_PUSH(stacks->pool, &frame->recorded, tm_tree_text(stacks->tree, from.recorded));
    return index;
}

/* The view keeps a type apart from its steps, but the page draws it as the last frame. */
static struct tm_step step_at(const struct tm_view *view, size_t depth)
{
    if (depth < view->steps.count)
        return view->steps.at[depth];
    uint32_t type = view->path.at[depth];
    return (struct tm_step){.name = tm_tree_frame(view->profile->tree, type).name, .frame = type};
}

/* Adds what the page lacks of `stack`, whose steps the view has. */
static void add_nodes(struct tm_page_stacks *stacks, struct tm_node_id stack)
{
    stacks->pending.count = 0;
    for (; stack.index && !stacks->placed.at[stack.index].node; stack = tm_tree_node(stacks->tree, stack).parent)
        TM_PUSH(stacks->pool, &stacks->pending, stack);
    uint32_t parent = stacks->placed.at[stack.index].node;
    for (size_t left = stacks->pending.count; left; left--) {
        struct tm_step step = step_at(&stacks->view, stacks->view.path.count - left);
        parent = tm_table_index(&stacks->nodes, &(struct node){.parent = parent, .frame = add_frame(stacks, step)});
        stacks->placed.at[stacks->pending.at[left - 1].index].node = parent;
    }
}

/* The step that gets the self weight. With --own, a stack that has no own code leaves it at the leaf. */
static size_t charged_step(struct tm_view *view)
{
    uint32_t name = tm_view_self(view);
    if (name == view->steps.at[view->leaf].name)
        return view->leaf;
    for (size_t step = view->steps.count; step--;)
        if (view->steps.at[step].name == name)
            return step;
    return view->leaf;
}

uint32_t tm_page_stack(struct tm_page_stacks *stacks, struct tm_node_id stack)
{
    TM_COVER(stacks->pool, &stacks->placed, stack.index);
    struct tm_placed_stack *placed = &stacks->placed.at[stack.index];
    if (!stack.index || placed->profile_number == stacks->profile_number)
        return placed->node;
    placed->profile_number = stacks->profile_number;
    struct tm_view *view = &stacks->view;
    tm_view_load(view, stacks->takes_source_names ? tm_rename_stack(&stacks->renamer, stack) : stack);
    add_nodes(stacks, stack);
    uint32_t distance = (uint32_t)(view->path.count - 1 - charged_step(view));
    if (distance)
        ((struct charge *)tm_table_put(&stacks->charges, &placed->node))->distance = distance;
    return placed->node;
}

void tm_put_page_charges(const struct tm_page_stacks *stacks, struct tm_json *profile)
{
    struct tm_json charges = tm_json_object(profile, "charges", TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&charges, "stack", TM_JSON_COMPACT);
    int64_t previous = 0;
    TM_EACH_ROW(const struct charge, charge, &stacks->charges) {
        tm_json_int(&column, NULL, charge->node - previous);
        previous = charge->node;
    }
    tm_json_end(&column);
    column = tm_json_array(&charges, "distance", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct charge, charge, &stacks->charges)
        tm_json_int(&column, NULL, charge->distance);
    tm_json_end(&column);
    tm_json_end(&charges);
}

static void put_frames(const struct tm_page_stacks *stacks, struct tm_json *page)
{
    struct tm_json frames = tm_json_object(page, "frames", TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&frames, "name", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct frame, frame, &stacks->frames)
        tm_json_string(&column, NULL, frame->name == TM_ABSENT ? "" : tm_tree_text(stacks->tree, frame->name));
    tm_json_end(&column);

    column = tm_json_array(&frames, "recorded", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct frame, frame, &stacks->frames)
        tm_json_value(&column, NULL, tm_list(&frame->recorded));
    tm_json_end(&column);

    column = tm_json_array(&frames, "category", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct frame, frame, &stacks->frames)
        tm_json_int(&column, NULL, frame->category);
    tm_json_end(&column);

    column = tm_json_array(&frames, "isCode", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct frame, frame, &stacks->frames)
        tm_json_value(&column, NULL, tm_bool(frame->is_code));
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
