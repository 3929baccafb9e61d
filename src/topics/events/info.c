/* info.c: what a trace holds, which profiles it can give, and the modules that its samples hit. */
#include "base/number.h"
#include "topics/events/print.h"
#include "topics/topic.h"
#include "transform/roots.h"

static int by_weight(const void *left, const void *right, void *tree)
{
    const struct tm_module_weight *a = left, *b = right;
    if (a->weight != b->weight)
        return TM_COMPARE(b->weight, a->weight);
    return strcmp(tm_tree_text(tree, a->name), tm_tree_text(tree, b->name));
}

static struct tm_table weigh_modules(struct tm_pool *pool, const struct tm_profile *profile, size_t column)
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

static bool lists_modules(const struct tm_question *question)
{
    const struct tm_info_question *details = question->details;
    return details && details->lists_modules;
}

static struct tm_profile_options judged_profile(const struct tm_question *question)
{
    return (struct tm_profile_options){
        .name = question->profile.name, .by = TM_BY_NONE, .prefer_wall = !lists_modules(question)};
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    struct tm_profile_options wanted = judged_profile(question);
    tm_plan_profile(pool, &wanted, read);
    if (lists_modules(question))
        read->session.needs |= TM_NEED_LINES;
}

/* What perf was asked to sample, apart from what gives `cpu`. */
static void add_sampled_profiles(const struct tm_trace *trace, tm_strings *profiles)
{
    TM_EACH(struct tm_event_type *const, type, &trace->result->stream->types)
        if ((*type)->kind == TM_EVENT_PERF_SAMPLE || (*type)->kind == TM_EVENT_PERF_UNTIMED)
            TM_PUSH(trace->pool, profiles, tm_format(trace->pool, "event:%s", (*type)->name));
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_info *info = TM_NEW(trace->pool, struct tm_info);
    *info = (struct tm_info){.choice = trace->choice,
                             .profiles = tm_trace_profiles(trace),
                             .collections = trace->collections->count,
                             .lists_modules = lists_modules(question)};
    add_sampled_profiles(trace, &info->profiles);
    struct tm_profile_options wanted = judged_profile(question);
    struct tm_error no_default;
    info->profile = tm_trace_profile(trace, &wanted, wanted.name ? error : &no_default);
    if (wanted.name && !info->profile)
        return NULL;
    if (info->profile && info->lists_modules)
        info->modules = weigh_modules(trace->pool, info->profile, tm_profile_folded_column(info->profile));
    return info;
}

const struct tm_topic tm_info_topic = {
    .name = "info",
    .needs = TM_NEED_COLLECTIONS | TM_NEED_LIVE_CHECK | TM_NEED_SNAPSHOTS,
    .plan = plan,
    .answer = answer,
    .print = tm_print_info,
};
