#include "topics/jit/jit.h"

#include "base/number.h"
#include "normalize/naming/stack_ends.h"
#include "topics/jit/collect.h"
#include "topics/jit/start_up.h"
#include "topics/topic.h"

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

static void add_awaited(struct tm_caller_namer *namer, struct tm_jit_costs *costs, const struct tm_compilation *one)
{
    add(&costs->awaited, one);
    if (one->time == TM_UNKNOWN)
        return;
    const char *caller = tm_own_caller(namer, tm_namer_stack(namer->trace->namer, one->caller));
    if (caller)
        tm_shares_add(&costs->callers, caller, one->time, NULL);
}

static struct tm_jit_costs sum_chosen(struct tm_caller_namer *namer, const tm_compilations *compilations)
{
    struct tm_trace *trace = namer->trace;
    struct tm_pool *pool = trace->pool;
    const struct tm_stack_tree *tree = trace->tree;
    struct tm_table empty = tm_table_make(pool, sizeof(const char *), sizeof(struct tm_jit_sum));
    struct tm_jit_costs costs = {.by_tier = empty,
                                 .by_module = empty,
                                 .by_method = empty,
                                 .callers = tm_shares_make(pool),
                                 .summary = trace->summary};
    struct tm_table methods = tm_table_make(pool, sizeof(const char *), sizeof(const char *)); /* as recorded */
    TM_EACH(const struct tm_compilation, one, compilations) {
        if (!tm_thread_is_chosen(trace->choice, one->thread))
            continue;
        struct tm_node_id stack = tm_event_stack(trace->namer, one->site);
        struct tm_frame frame =
            tm_tree_leaf(tree, namer->source_names ? tm_rename_stack(&namer->renamer, stack) : stack);
        const char *method = tm_tree_text(tree, frame.name),
                   *module = frame.module ? tm_tree_text(tree, frame.module) : "?";
        tm_table_index(&methods, &(const char *){tm_recorded_name(tree, frame)});
        add(&costs.total, one);
        if (one->is_awaited)
            add_awaited(namer, &costs, one);
        if (one->is_generated)
            add(&costs.generated, one);
        add(tm_table_put(&costs.by_tier, &tm_jit_tier_names[one->tier]), one);
        add(tm_table_put(&costs.by_module, &module), one);
        add(tm_table_put(&costs.by_method, &method), one);
    }
    costs.distinct_methods = methods.count;
    sort_by_cost(&costs.by_tier);
    sort_by_cost(&costs.by_module);
    sort_by_cost(&costs.by_method);
    tm_shares_sort(&costs.callers);
    return costs;
}

static bool fail_as_empty(const struct tm_trace *trace, struct tm_error *error)
{
    const struct tm_result *result = trace->result;
    bool has_span = result->options.from.given || result->options.to.given;
    if (tm_compilations_of(result)->count || (has_span && tm_result_count(result, TM_EVENT_METHOD_LOAD)))
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "the filters leave no compilation; widen --process, --thread, --from or --to");
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no compilations. To record them: %s",
                   tm_trace_recording_command(trace, TM_RECIPE_JIT));
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_jit_costs *costs = TM_NEW(trace->pool, struct tm_jit_costs);
    struct tm_caller_namer namer = {
        .trace = trace, .source_names = question->profile.shaping.source_names, .renamer = {.tree = trace->tree}};
    *costs = sum_chosen(&namer, tm_compilations_of(trace->result));
    costs->start_up = tm_measure_start_up(&namer, question);
    costs->rows = question->view.rows;
    if (!costs->total.count) {
        fail_as_empty(trace, error);
        return NULL;
    }
    if (!tm_result_count(trace->result, TM_EVENT_JIT_START))
        tm_warn(trace->notes, "has no JittingStarted events, so times are unknown. To record them: %s",
                tm_trace_recording_command(trace, TM_RECIPE_JIT));
    return costs;
}

const struct tm_topic tm_jit_topic = {
    .name = "jit",
    .needs = TM_NEED_EVENTS | TM_NEED_TOTALS | TM_NEED_COLLECTIONS,
    .collectors = TM_COLLECTORS(&tm_jit_collector),
    .plan = tm_plan_start_up,
    .answer = answer,
    .print = tm_print_jit,
};
