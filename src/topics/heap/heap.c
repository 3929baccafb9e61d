#include "topics/heap/heap.h"

#include "topics/functions/functions.h"

enum { ALLOCATIONS_COLUMN, BYTES_COLUMN };

static struct tm_table weigh_parts(struct tm_view *view)
{
    struct tm_table parts = tm_table_make(view->pool, sizeof(uint32_t), sizeof(struct tm_heap_part));
    for (size_t column = ALLOCATIONS_COLUMN; column <= BYTES_COLUMN; column++) {
        view->column = column;
        struct tm_table functions = tm_weigh_functions(view);
        TM_EACH_ROW(const struct tm_function_weight, function, &functions) {
            struct tm_heap_part *part = tm_table_put(&parts, &function->name);
            if (column == BYTES_COLUMN)
                part->bytes = function->total;
            else
                part->allocations = function->total;
        }
    }
    return parts;
}

static int by_allocations(const void *left, const void *right, void *view)
{
    const struct tm_heap_part *a = left, *b = right;
    if (a->allocations != b->allocations)
        return TM_COMPARE(b->allocations, a->allocations);
    if (a->bytes != b->bytes)
        return TM_COMPARE(b->bytes, a->bytes);
    return strcmp(tm_view_text(view, a->name), tm_view_text(view, b->name));
}

static int by_bytes(const void *left, const void *right, void *view)
{
    const struct tm_heap_part *a = left, *b = right;
    if (a->bytes != b->bytes)
        return TM_COMPARE(b->bytes, a->bytes);
    return by_allocations(left, right, view);
}

struct tm_heap_contents tm_heap_contents_of(struct tm_pool *pool, const struct tm_profile *heap)
{
    struct tm_view view = tm_view_make(pool, heap, (struct tm_view_options){0});
    struct tm_table parts = weigh_parts(&view),
                    stacks = tm_table_make(pool, sizeof(struct tm_node_id), sizeof(struct tm_node_id));
    bool is_managed = false;
    TM_EACH_ROW(const struct tm_sample, sample, &heap->samples) {
        tm_table_index(&stacks, &sample->key.stack);
        const char *leaf = tm_view_text(&view, tm_tree_leaf(heap->tree, sample->key.stack).name);
        is_managed |= tm_starts_with(leaf, TM_TYPE_MARK);
    }
    tm_sort(pool, parts.rows, parts.count, parts.row_size, is_managed ? by_bytes : by_allocations, &view);
    return (struct tm_heap_contents){
        .is_managed = is_managed,
        .allocations = tm_profile_total(heap, ALLOCATIONS_COLUMN),
        .bytes = tm_profile_total(heap, BYTES_COLUMN),
        .stacks = stacks.count,
        .parts = parts,
    };
}

uint32_t tm_heap_pid(const struct tm_profile *heap)
{
    if (!heap->summary || !heap->samples.count)
        return UINT32_MAX;
    return tm_summary_process(heap->summary, tm_profile_sample(heap, 0)->key.process)->pid;
}
