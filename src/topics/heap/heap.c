#include "topics/heap/heap.h"

#include "topics/functions/functions.h"
#include "topics/heap/print.h"
#include "topics/topic.h"
#include "transform/compare.h"
#include "transform/roots.h"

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

static struct tm_heap_contents contents_of(struct tm_pool *pool, const struct tm_profile *heap)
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

static uint32_t pid_of(const struct tm_profile *heap)
{
    if (!heap->summary || !heap->samples.count)
        return UINT32_MAX;
    return tm_summary_process(heap->summary, tm_profile_sample(heap, 0)->key.process)->pid;
}

static struct tm_profile_options heap_options(const struct tm_question *question)
{
    struct tm_profile_options options = question->profile;
    options.name = "heap";
    options.by = TM_BY_NONE;
    return options;
}

tm_ids tm_default_snapshots(const struct tm_trace *trace)
{
    struct tm_outer_snapshots outer = tm_trace_outer_snapshots(trace);
    bool has_baseline = outer.first != outer.last && !trace->summary->snapshots.at[outer.last - 1].refusal;
    tm_ids numbers = {0};
    if (has_baseline)
        TM_PUSH(trace->pool, &numbers, outer.first);
    TM_PUSH(trace->pool, &numbers, has_baseline ? outer.last : 0);
    return numbers;
}

bool tm_add_heap(struct tm_heaps *heaps, struct tm_trace *trace, const struct tm_question *question, uint32_t number,
                 bool is_baseline, struct tm_error *error)
{
    const struct tm_profile *profile = tm_profile_of_snapshot(trace, heap_options(question), number, error);
    if (!profile)
        return false;
    if (profile->column_count != 2 || profile->shown != BYTES_COLUMN)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "does not have just a count and a size for each stack; compare it with `tracemill diff`");
    uint32_t last = tm_trace_outer_snapshots(trace).last;
    struct tm_heap heap = {.path = trace->path,
                           .title = trace->path,
                           .profile = profile,
                           .pid = pid_of(profile),
                           .snapshot = last && number ? number : last,
                           .is_baseline = is_baseline};
    if (heap.snapshot && profile->summary->snapshots.count > 1)
        heap.title = tm_format(trace->pool, "%s, snapshot %u", heap.path, heap.snapshot);
    if (!is_baseline)
        heap.contents = contents_of(trace->pool, profile);
    heaps->rows = question->view.rows;
    TM_PUSH(trace->pool, &heaps->all, heap);
    return true;
}

bool tm_compare_heaps(struct tm_pool *pool, const struct tm_heap *old, struct tm_heap *new, bool source_names,
                      struct tm_notes *notes, struct tm_error *error)
{
    new->change =
        tm_compare(pool, old->profile, new->profile, (struct tm_comparison){.source_names = source_names}, error);
    bool has_pids = old->pid != UINT32_MAX && (new->pid != UINT32_MAX);
    if (new->change && has_pids && old->pid != new->pid)
        tm_warn(notes, "its process id, %u, differs from that of %s, %u, so growth between them need not be a leak",
                new->pid, old->title, old->pid);
    return new->change != NULL;
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    struct tm_profile_options options = heap_options(question);
    tm_plan_profile(pool, &options, read);
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_heaps *heaps = TM_NEW(trace->pool, struct tm_heaps);
    tm_ids numbers = tm_default_snapshots(trace);
    for (size_t i = 0; i < numbers.count; i++)
        if (!tm_add_heap(heaps, trace, question, numbers.at[i], i + 1 < numbers.count, error))
            return NULL;
    bool source_names = question->profile.shaping.source_names;
    if (numbers.count > 1 &&
        !tm_compare_heaps(trace->pool, &heaps->all.at[0], &heaps->all.at[1], source_names, trace->notes, error))
        return NULL;
    return heaps;
}

const struct tm_topic tm_heap_topic = {
    .name = "heap",
    .plan = plan,
    .answer = answer,
    .print = tm_print_heaps,
};
