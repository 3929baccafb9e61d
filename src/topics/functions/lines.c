#include "topics/functions/lines.h"

#include "base/number.h"

static int by_place(const void *left, const void *right, void *tree)
{
    const struct tm_spot_key *a = left, *b = right;
    if (a->name != b->name)
        return strcmp(tm_tree_text(tree, a->name), tm_tree_text(tree, b->name));
    if (a->file != b->file)
        return strcmp(tm_tree_text(tree, a->file), tm_tree_text(tree, b->file));
    return a->line != b->line ? TM_COMPARE(a->line, b->line) : TM_COMPARE(a->address, b->address);
}

struct tm_table tm_weigh_spots(struct tm_pool *pool, const struct tm_profile *profile, const char *focus,
                               bool by_address)
{
    size_t column = tm_profile_text_column(profile);
    const struct tm_stack_tree *tree = profile->tree;
    bool *focused = TM_ARRAY(pool, bool, tree->frames.count);
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        focused[frame] = tm_tree_frame(tree, frame).kind != TM_FRAME_MARK &&
                         tm_frame_has_text(tree, tm_tree_frame(tree, frame), focus);
    struct tm_table spots = tm_table_make(pool, sizeof(struct tm_spot_key), sizeof(struct tm_spot));
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct tm_sample *sample = tm_profile_sample(profile, i);
        bool innermost = true;
        for (struct tm_node_id stack = sample->key.stack; stack.index; stack = tm_tree_node(tree, stack).parent) {
            struct tm_frame frame = tm_tree_leaf(tree, stack);
            if (focused[tm_tree_node(tree, stack).frame]) {
                struct tm_spot_key key = {.address = by_address ? frame.address : 0,
                                          .name = frame.name,
                                          .file = frame.file,
                                          .line = frame.line};
                struct tm_spot *spot = tm_table_put(&spots, &key);
                spot->self = tm_add(spot->self, innermost ? sample->values[column] : 0);
                spot->total = tm_add(spot->total, spot->last_sample == i + 1 ? 0 : sample->values[column]);
                spot->last_sample = i + 1;
            }
            innermost &= frame.kind == TM_FRAME_MARK;
        }
    }
    tm_sort(pool, spots.rows, spots.count, spots.row_size, by_place, profile->tree);
    return spots;
}
