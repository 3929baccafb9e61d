#include "profiles/latency/builder.h"

#include "base/text.h"
#include "names/frame_name.h"
#include "profiles/builder.h"
#include "profiles/latency/reading.h"

void tm_plan_latency(struct tm_pool *pool, const char *name, struct tm_session_options *options)
{
    options->cuts_requests = true;
}

bool tm_has_latency(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    const struct tm_result *result = context->result;
    if (result->latency)
        return result->latency->totals.count;
    TM_EACH(const struct tm_event_count, count, &result->summary.counts)
        if (strcmp(count->provider, "Microsoft.AspNetCore.Hosting") == 0 && tm_ends_with(count->name, "Stop"))
            return true;
    return false;
}

static struct tm_node_id whole_stack(struct tm_stack_tree *tree, const struct tm_latency_reading *reading,
                                     struct tm_pool *scratch)
{
    struct tm_node_id stack = reading->stack;
    if (reading->call)
        stack = tm_tree_push_named(tree, stack, tm_format(scratch, TM_CALL_MARK "%s", reading->call));
    if (reading->host)
        stack = tm_tree_push_named(tree, stack, tm_format(scratch, TM_HOST_MARK "%s", reading->host));
    if (reading->leaf)
        return tm_tree_push_named(tree, stack, reading->leaf);
    return stack.index ? stack : tm_tree_push_named(tree, stack, TM_NO_STACK_MARK);
}

static void add_extents(struct tm_profile *profile, uint32_t sample, const struct tm_latency_log *log,
                        struct tm_charge_list charges)
{
    for (uint32_t i = charges.first; i; i = log->charges.at[i].next) {
        const struct tm_latency_charge *charge = &log->charges.at[i];
        TM_PUSH(profile->tree->pool, &profile->extents,
                (struct tm_extent){.start = charge->start,
                                   .length = charge->length,
                                   .weight = charge->time,
                                   .sample = sample,
                                   .count = 1});
    }
}

struct tm_profile *tm_build_latency(const struct tm_profile_context *context, const struct tm_selection *selection,
                                    struct tm_error *error)
{
    const struct tm_summary *summary = &context->result->summary;
    struct tm_builder builder = tm_builder_start(context, selection);
    if (!context->result->latency)
        return tm_builder_finish(&builder);
    struct tm_latency_reader reader = tm_latency_reader_make(context, &selection->frame_rules);
    int64_t unknown = 0, all = 0;
    TM_EACH_ROW(const struct tm_latency_total, total, &context->result->latency->totals) {
        const struct tm_route *route = tm_requests_route(summary->requests, total->key.route);
        struct tm_process_id process = tm_summary_process(summary, route->process)->same_as;
        if (!tm_builder_is_chosen(&builder, process, total->key.thread))
            continue;
        struct tm_latency_reading reading = tm_read_latency(&reader, total->key);
        const char *process_name = tm_process_name(tm_summary_process(summary, process));
        uint32_t labels = tm_profile_label_text(builder.profile, 0, "process", process_name);
        struct tm_sample_key key = {.stack = whole_stack(context->tree, &reading, builder.scratch),
                                    .labels = tm_profile_label_text(builder.profile, labels, "request", route->name),
                                    .process = process,
                                    .thread = total->key.thread,
                                    .route = total->key.route};
        uint32_t sample = tm_profile_add(builder.profile, key, (int64_t[]){total->count, total->time});
        add_extents(builder.profile, sample, context->result->latency, total->charges);
        all = tm_add(all, total->time);
        unknown = tm_add(unknown, reading.is_unknown ? total->time : 0);
    }
    tm_warn_of_unknown_latency(context, unknown, all);
    return tm_builder_finish(&builder);
}
