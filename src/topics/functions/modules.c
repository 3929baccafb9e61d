#include "topics/functions/modules.h"

#include "base/number.h"

static int by_weight(const void *left, const void *right, void *tree)
{
    const struct tm_module_weight *a = left, *b = right;
    if (a->weight != b->weight)
        return TM_COMPARE(b->weight, a->weight);
    return strcmp(tm_tree_text(tree, a->name), tm_tree_text(tree, b->name));
}

struct tm_table tm_weigh_modules(struct tm_pool *pool, const struct tm_profile *profile, size_t column)
{
    struct tm_table modules = tm_table_make(pool, 2 * sizeof(uint32_t), sizeof(struct tm_module_weight));
    for (uint32_t i = 0; i < profile->samples.count; i++) {
        const struct tm_sample *sample = tm_profile_sample(profile, i);
        for (struct tm_node_id stack = sample->key.stack; stack.index;
             stack = tm_tree_node(profile->tree, stack).parent) {
            struct tm_frame frame = tm_tree_leaf(profile->tree, stack);
            if (frame.kind == TM_FRAME_MARK)
                continue;
            struct tm_module_weight *module = tm_table_put(&modules, (uint32_t[]){frame.module, frame.build_id});
            module->weight += module->last_sample == i + 1 ? 0 : sample->values[column];
            module->last_sample = i + 1;
            module->frames += sample->values[column];
            module->named += frame.kind == TM_FRAME_CODE ? sample->values[column] : 0;
        }
    }
    tm_sort(pool, modules.rows, modules.count, modules.row_size, by_weight, profile->tree);
    return modules;
}
