#include "profiles/builder.h"

#include "model/route_totals.h"
#include "names/frame_name.h"
#include "normalize/naming/stack_ends.h"
#include "profiles/kinds.h"

static struct tm_profile *create_profile(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    const struct tm_profile_kind *kind = selection->kind;
    const struct tm_summary *summary = &context->result->summary;
    struct tm_value_type columns[] = {kind->count, kind->weight};
    const char *name = kind->prefix ? selection->name : kind->name;
    struct tm_profile *profile = tm_profile_create(context->tree, name, columns, kind->weight.type ? 2 : 1);
    profile->summary = summary;
    profile->period_type = kind->period;
    profile->start_utc = summary->start_utc == TM_UNKNOWN ? 0 : summary->start_utc + summary->from;
    profile->duration = summary->to - summary->from;
    return profile;
}

struct tm_builder tm_builder_start(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    const struct tm_result *result = context->result;
    size_t processes = result->summary.processes.count;
    struct tm_pool *scratch = tm_pool_child(result->pool);
    struct tm_builder builder = {
        .context = context,
        .selection = selection,
        .profile = create_profile(context, selection),
        .scratch = scratch,
        .timelines = &result->tally.timelines,
        .origins = TM_ARRAY(scratch, enum tm_origin, processes),
        .samples = TM_ARRAY(scratch, uint32_t, result->tally.totals.count),
        .process_labels = TM_ARRAY(scratch, uint32_t, processes),
    };
    for (struct tm_process_id process = {0}; process.index < processes; process.index++)
        builder.origins[process.index] = tm_origin_for(context, selection, process);
    return builder;
}

bool tm_builder_is_chosen(const struct tm_builder *builder, struct tm_process_id process, struct tm_thread_id thread)
{
    const struct tm_chosen *choice = builder->context->choice;
    if (builder->selection->unfiltered)
        return true;
    if (thread.index)
        return tm_thread_is_chosen(choice, thread);
    /* What belongs to no thread goes with its process, unless threads were chosen. */
    return !choice->threads && tm_process_is_chosen(choice, process);
}

bool tm_builder_takes_route(const struct tm_builder *builder, struct tm_route_id route)
{
    if (builder->selection->unfiltered || builder->selection->of_all_requests)
        return true;
    return !builder->context->result->options.request_filters.count || tm_route_is_real(route);
}

bool tm_builder_wants(const struct tm_builder *builder, const struct tm_total *total)
{
    struct tm_process_id process = tm_process_of_total(builder->context->result, total);
    if (total->key.origin != builder->origins[process.index])
        return false;
    if (builder->selection->heaps && !(total->key.flags & builder->selection->heaps))
        return false;
    return tm_builder_is_chosen(builder, process, total->key.thread) &&
           tm_builder_takes_route(builder, total->key.route);
}

uint32_t tm_builder_labels(struct tm_builder *builder, const struct tm_total *total)
{
    const struct tm_result *result = builder->context->result;
    struct tm_process_id process = tm_process_of_total(result, total);
    uint32_t *labels = &builder->process_labels[process.index];
    if (!*labels)
        *labels = tm_profile_label_text(builder->profile, 0, "process",
                                        tm_process_name(tm_summary_process(&result->summary, process)));
    const char *leaf = result->tally.leaves.at[total->key.leaf];
    if (leaf && tm_starts_with(leaf, TM_TYPE_MARK))
        return tm_profile_label_text(builder->profile, *labels, "type", leaf + strlen(TM_TYPE_MARK));
    return *labels;
}

struct tm_charge tm_builder_charge(struct tm_builder *builder, const struct tm_total *total)
{
    const struct tm_profile_context *context = builder->context;
    struct tm_node_id stack = tm_total_stack(context->namer, total->key);
    if (total->key.leaf)
        stack = tm_tree_push_named(context->tree, stack, context->result->tally.leaves.at[total->key.leaf]);
    return (struct tm_charge){
        .stack = stack, .labels = tm_builder_labels(builder, total), .count = total->count, .weight = total->weight};
}

static void add_batch(struct tm_builder *builder)
{
    struct tm_profile *profile = builder->profile;
    uint32_t indexes[TM_TABLE_BATCH];
    struct tm_key_batch keys = {
        .first = builder->batch.keys, .stride = sizeof *builder->batch.keys, .count = builder->batch.count};
    tm_table_index_batch(&profile->samples, keys, indexes);
    for (size_t i = 0; i < keys.count; i++) {
        struct tm_sample *sample = tm_table_row(&profile->samples, indexes[i]);
        for (size_t column = 0; column < profile->column_count; column++)
            sample->values[column] = tm_add(sample->values[column], builder->batch.values[i][column]);
        builder->samples[builder->batch.totals[i]] = indexes[i] + 1;
    }
    builder->batch.count = 0;
}

void tm_builder_add(struct tm_builder *builder, uint32_t index, struct tm_charge charge)
{
    const struct tm_result *result = builder->context->result;
    const struct tm_total *total = tm_table_row(&result->tally.totals, index);
    size_t slot = builder->batch.count++;
    builder->batch.keys[slot] = (struct tm_sample_key){.stack = charge.stack,
                                                       .labels = charge.labels,
                                                       .process = tm_process_of_total(result, total),
                                                       .thread = total->key.thread,
                                                       .route = total->key.route};
    builder->batch.values[slot][0] = charge.count;
    builder->batch.values[slot][1] = charge.weight;
    builder->batch.totals[slot] = index;
    if (builder->batch.count == TM_TABLE_BATCH)
        add_batch(builder);
}

void tm_builder_add_timelines(struct tm_builder *builder, const struct tm_run_adjuster *adjuster)
{
    add_batch(builder);
    struct tm_pool *pool = builder->context->tree->pool;
    TM_EACH(const tm_runs, runs, builder->timelines) {
        tm_runs kept = {0};
        TM_RESERVE(pool, &kept, runs->count);
        TM_EACH(const struct tm_run, run, runs) {
            if (!builder->samples[run->sample])
                continue;
            struct tm_run copy = *run;
            if (adjuster)
                adjuster->adjust(adjuster->state, &copy, &kept);
            copy.sample = builder->samples[run->sample] - 1;
            tm_runs_append(pool, &kept, copy);
        }
        TM_PUSH(pool, &builder->profile->timelines, kept);
    }
    TM_EACH(const struct tm_extent, extent, &builder->context->result->tally.extents) {
        if (!builder->samples[extent->sample])
            continue;
        struct tm_extent copy = *extent;
        copy.sample = builder->samples[extent->sample] - 1;
        TM_PUSH(pool, &builder->profile->extents, copy);
    }
}

static int64_t period_of(const struct tm_profile *profile)
{
    if (strcmp(profile->period_type.unit, "nanoseconds") != 0)
        return 1;
    int64_t count = tm_profile_total(profile, 0);
    return count > 0 ? tm_whole_microseconds(tm_profile_total(profile, 1) / count) : 0;
}

struct tm_profile *tm_builder_finish(struct tm_builder *builder)
{
    builder->profile->period = period_of(builder->profile);
    tm_pool_destroy(builder->scratch);
    return builder->profile;
}

struct tm_profile *tm_build_from_totals(const struct tm_profile_context *context, const struct tm_selection *selection,
                                        struct tm_error *error)
{
    (void)error;
    const struct tm_table *totals = &context->result->tally.totals;
    struct tm_builder builder = tm_builder_start(context, selection);
    for (uint32_t i = 0; i < totals->count; i++) {
        const struct tm_total *total = tm_table_row(totals, i);
        if (tm_builder_wants(&builder, total))
            tm_builder_add(&builder, i, tm_builder_charge(&builder, total));
    }
    tm_builder_add_timelines(&builder, NULL);
    return tm_builder_finish(&builder);
}
