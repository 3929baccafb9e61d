#include "topics/jit/jit.h"

#include "base/number.h"

const char *const tm_jit_tier_names[TM_JIT_TIERS] = {
    "unknown", "min-opts", "optimized", "tier0", "tier1", "tier1-osr", "tier0-instrumented", "tier1-instrumented"};

static void add(struct tm_jit_sum *sum, const struct tm_compilation *one)
{
    sum->count++;
    sum->bytes += one->size;
    sum->tiers |= 1U << one->tier;
    if (one->time != TM_UNKNOWN) {
        sum->timed++;
        sum->time = tm_add(sum->time, one->time);
    }
}

static int by_cost(const void *left, const void *right, void *unused)
{
    const struct tm_jit_sum *a = left, *b = right;
    if (a->time != b->time)
        return TM_COMPARE(b->time, a->time);
    return a->bytes != b->bytes ? TM_COMPARE(b->bytes, a->bytes) : strcmp(a->name, b->name);
}

static void sort_by_cost(struct tm_table *sums)
{
    tm_sort(sums->pool, sums->rows, sums->count, sums->row_size, by_cost, NULL);
}

struct tm_jit_costs tm_sum_compilations(struct tm_pool *pool, const struct tm_compilations *compilations,
                                        const struct tm_stack_tree *tree)
{
    struct tm_table empty = tm_table_make(pool, sizeof(const char *), sizeof(struct tm_jit_sum));
    struct tm_jit_costs costs = {.by_tier = empty, .by_module = empty, .by_method = empty};
    struct tm_table methods = tm_table_make(pool, sizeof(const char *), sizeof(const char *)); /* as recorded */
    TM_EACH(const struct tm_compilation, one, &compilations->all) {
        struct tm_frame frame = tm_tree_leaf(tree, one->stack);
        const char *method = tm_tree_text(tree, frame.name),
                   *module = frame.module ? tm_tree_text(tree, frame.module) : "?";
        tm_table_index(&methods, &(const char *){tm_recorded_name(tree, frame)});
        add(&costs.total, one);
        add(tm_table_put(&costs.by_tier, &tm_jit_tier_names[one->tier]), one);
        add(tm_table_put(&costs.by_module, &module), one);
        add(tm_table_put(&costs.by_method, &method), one);
    }
    costs.distinct_methods = methods.count;
    sort_by_cost(&costs.by_tier);
    sort_by_cost(&costs.by_module);
    sort_by_cost(&costs.by_method);
    return costs;
}
