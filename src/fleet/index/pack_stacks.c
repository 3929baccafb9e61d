#include "fleet/index/stacks.h"
#include "names/frame_name.h"
#include "topics/functions/view.h"

/* What is known of a node of the profile's tree. Links are indexes of nodes, and 0 is none. */
struct node {
    uint32_t frame, depth;
    uint32_t first_child, next_sibling;
    int64_t self, ending;
    bool is_used;
};

/* The index's number for a step. A step's name depends on its caller only for a few marks. */
struct numbered {
    uint32_t name, number;
    bool is_known;
};

struct packer {
    struct tm_view view;
    struct tm_indexed_frames *frames;
    struct node *nodes;
    struct numbered *numbers; /* by the tree's frame */
};

static const char *source_name_of(struct packer *packer, const struct tm_step *step, struct tm_frame frame)
{
    const char *name = tm_view_text(&packer->view, step->name);
    if (frame.kind == TM_FRAME_UNNAMED)
        return name;
    struct tm_span recorded = tm_span_of(name);
    bool follows_caller = step->name != step->function;
    if (!follows_caller)
        return tm_frames_source_name(packer->frames, recorded);
    recorded.size -= strlen(" " TM_NATIVE_MARK);
    return tm_format(packer->view.pool, "%s " TM_NATIVE_MARK, tm_frames_source_name(packer->frames, recorded));
}

static uint32_t number_of(struct packer *packer, const struct tm_step *step)
{
    struct numbered *known = &packer->numbers[step->frame];
    if (known->is_known && known->name == step->name)
        return known->number;
    struct tm_frame frame = tm_tree_frame(packer->view.profile->tree, step->frame);
    enum tm_frame_use use = TM_USE_FUNCTION;
    if (frame.kind == TM_FRAME_MARK)
        use = step->code ? TM_USE_CODE_MARK : TM_USE_MARK;
    uint32_t number = tm_frames_number(packer->frames, source_name_of(packer, step, frame),
                                       tm_view_text(&packer->view, frame.module), use);
    *known = (struct numbered){.name = step->name, .number = number, .is_known = true};
    return number;
}

static void add_sample(struct packer *packer, struct tm_node_id stack, int64_t weight)
{
    struct tm_view *view = &packer->view;
    const struct tm_stack_tree *tree = view->profile->tree;
    tm_view_load(view, stack);
    bool has_type_below_steps = view->path.count > view->steps.count;
    if (has_type_below_steps)
        stack = tm_tree_node(tree, stack).parent;
    packer->nodes[stack.index].ending = tm_add(packer->nodes[stack.index].ending, weight);
    for (size_t depth = view->steps.count; depth--;) {
        struct node *node = &packer->nodes[stack.index];
        if (depth == view->leaf)
            node->self = tm_add(node->self, weight);
        if (node->is_used && depth <= view->leaf)
            return;
        struct tm_node_id parent = tm_tree_node(tree, stack).parent;
        if (!node->is_used) {
            node->is_used = true;
            node->frame = number_of(packer, &view->steps.at[depth]);
            node->depth = (uint32_t)depth;
            node->next_sibling = packer->nodes[parent.index].first_child;
            packer->nodes[parent.index].first_child = stack.index;
        }
        stack = parent;
    }
}

static void put_varint(struct tm_text *out, uint64_t value)
{
    enum { MORE = 0x80, BITS = 7 };
    for (; value >= MORE; value >>= BITS)
        tm_put_char(out, (char)(value | MORE));
    tm_put_char(out, (char)value);
}

static void put_tree(struct tm_text *out, const struct node *nodes)
{
    tm_ids pending = {0};
    TM_PUSH(out->pool, &pending, nodes[0].first_child);
    while (pending.count) {
        uint32_t index = pending.at[--pending.count];
        if (!index)
            continue;
        const struct node *node = &nodes[index];
        put_varint(out, node->depth);
        put_varint(out, node->frame);
        put_varint(out, (uint64_t)node->self);
        put_varint(out, (uint64_t)node->ending);
        TM_PUSH(out->pool, &pending, node->next_sibling);
        TM_PUSH(out->pool, &pending, node->first_child);
    }
}

struct tm_span tm_pack_stacks(struct tm_pool *pool, const struct tm_profile *profile, struct tm_indexed_frames *frames)
{
    struct tm_node_id no_stack = tm_tree_push_named(profile->tree, (struct tm_node_id){0}, TM_NO_STACK_MARK);
    struct packer packer = {.view = tm_view_make(pool, profile, (struct tm_view_options){.group = TM_BY_FUNCTION}),
                            .frames = frames,
                            .nodes = TM_ARRAY(pool, struct node, profile->tree->nodes.count),
                            .numbers = TM_ARRAY(pool, struct numbered, profile->tree->frames.count)};
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        int64_t weight = sample->values[packer.view.column];
        if (weight)
            add_sample(&packer, sample->key.stack.index ? sample->key.stack : no_stack, weight);
    }
    struct tm_text out = {.pool = pool};
    tm_text_reserve(&out, sizeof(uint64_t));
    put_tree(&out, packer.nodes);
    uint64_t hash = tm_stable_hash(out.data, out.size);
    tm_put_bytes(&out, &hash, sizeof hash);
    return tm_text_span(&out);
}
