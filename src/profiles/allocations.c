#include "profiles/allocations.h"

#include <inttypes.h>

#include "base/value.h"
#include "event/clr.h"
#include "names/frame_name.h"
#include "profiles/advice.h"
#include "profiles/builder.h"

/* What `live` cannot place gets a warning from this size and share. */
enum { NOTABLE_BYTES = 10 * TM_SAMPLING_DISTANCE, NOTABLE_PERCENT = 25 };

const struct tm_allocation_source tm_allocation_sources[] = {
    {.name = "random", .origin = TM_FROM_RANDOM_SAMPLES},  {.name = "ticks", .origin = TM_FROM_TICKS},
    {.name = "objects", .origin = TM_FROM_OBJECT_SAMPLES}, {.name = "profiler", .origin = TM_FROM_PROFILER},
    {.name = "native", .origin = TM_FROM_NATIVE_HEAP},     {0},
};

struct tm_profile *tm_build_alloc(const struct tm_profile_context *context, const struct tm_selection *selection,
                                  struct tm_error *error)
{
    struct tm_profile *profile = tm_build_from_totals(context, selection, error);
    if (tm_uses_origin(context, selection, TM_FROM_TICKS) || tm_uses_origin(context, selection, TM_FROM_RANDOM_SAMPLES))
        profile->period = TM_SAMPLING_DISTANCE;
    return profile;
}

/* Ticks come with every verbose recording of collections, and random samples take their place. */
bool tm_alloc_was_asked_for(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    return tm_uses_origin(context, selection, TM_FROM_OBJECT_SAMPLES) ||
           tm_uses_origin(context, selection, TM_FROM_PROFILER) ||
           tm_uses_origin(context, selection, TM_FROM_NATIVE_HEAP);
}

static struct tm_selection select_survivors(struct tm_selection selection)
{
    if (selection.origin)
        selection.origin = tm_live_origin(selection.origin);
    return selection;
}

static bool check_replay(const struct tm_profile_context *context, const struct tm_profile_kind *kind,
                         struct tm_error *error)
{
    const struct tm_summary *summary = &context->result->summary;
    bool losses_explain_gaps = summary->events_lost && tm_result_count(context->result, TM_EVENT_GC_MOVED);
    TM_EACH(const struct tm_process, process, &summary->processes)
        if (tm_process_is_chosen(context->choice,
                                 (struct tm_process_id){(uint32_t)(process - summary->processes.at)}) &&
            process->blind_collections && !losses_explain_gaps)
            return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                           "has no live profile: %" PRId64
                           " collections of %s (%u) lack the events that say what survived and moved. "
                           "To record them: %s",
                           process->blind_collections, tm_process_name(process), process->pid,
                           tm_recording_advice(context, kind, kind->name));
    if (summary->events_lost || summary->buffers_lost)
        tm_warn(context->notes, "with events lost, live may miss objects, or take living ones for dead");
    return true;
}

static bool has_managed_allocations(const struct tm_result *result)
{
    return tm_result_count(result, TM_EVENT_ALLOCATION_TICK) || tm_result_count(result, TM_EVENT_ALLOCATION_RANDOM) ||
           tm_result_count(result, TM_EVENT_ALLOCATION_OBJECTS) ||
           tm_result_count(result, TM_EVENT_PROFILER_ALLOCATION);
}

static bool has_collections(const struct tm_result *result)
{
    return tm_result_count(result, TM_EVENT_GC_END) || tm_result_count(result, TM_EVENT_PROFILER_GC_END);
}

/* A replay needs allocations, and for at least half of the collections the events that say what survived. */
static bool could_replay(const struct tm_result *result)
{
    if (tm_result_count(result, TM_EVENT_PROFILER_ALLOCATION) && tm_result_count(result, TM_EVENT_PROFILER_GC_START))
        return true;
    uint64_t survivor_events =
        tm_result_count(result, TM_EVENT_GC_MOVED) + tm_result_count(result, TM_EVENT_GC_SURVIVED);
    return has_managed_allocations(result) && 2 * survivor_events >= tm_result_count(result, TM_EVENT_GC_END);
}

bool tm_has_live(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    struct tm_selection survivors = select_survivors(*selection);
    if (!has_collections(context->result))
        return tm_uses_origin(context, &survivors, TM_FROM_LIVE_NATIVE_HEAP) && tm_has_totals(context, &survivors);
    bool was_replayed = context->result->options.needs & (TM_NEED_LIVE | TM_NEED_LIVE_CHECK);
    if (!was_replayed) /* every pass follows a native heap */
        return tm_has_totals(context, &survivors) || could_replay(context->result);
    struct tm_error refusal;
    return check_replay(context, selection->kind, &refusal) && tm_has_totals(context, &survivors);
}

static bool is_unsampled(const struct tm_tally *tally, const struct tm_total *total)
{
    return total->key.leaf && strcmp(tally->leaves.at[total->key.leaf], TM_UNSAMPLED_MARK) == 0;
}

/* Returns the bytes that are under the root TM_UNSAMPLED_MARK. */
static int64_t add_survivors(struct tm_builder *builder)
{
    const struct tm_tally *tally = &builder->context->result->tally;
    int64_t unsampled = 0;
    for (uint32_t i = 0; i < tally->totals.count; i++) {
        const struct tm_total *total = tm_table_row(&tally->totals, i);
        if (!tm_builder_wants(builder, total))
            continue;
        if (!is_unsampled(tally, total)) {
            tm_builder_add(builder, i, tm_builder_charge(builder, total));
            continue;
        }
        struct tm_charge charge = {
            .stack = tm_tree_push_named(builder->context->tree, (struct tm_node_id){0}, TM_UNSAMPLED_MARK),
            .labels = tm_builder_labels(builder, total),
            .weight = total->weight};
        tm_builder_add(builder, i, charge);
        unsampled = tm_add(unsampled, total->weight);
    }
    tm_builder_add_timelines(builder, NULL);
    return unsampled;
}

static int64_t unjudged_large_bytes(const struct tm_profile_context *context)
{
    const struct tm_result *result = context->result;
    int64_t bytes = 0;
    for (struct tm_process_id process = {0}; process.index < result->summary.processes.count; process.index++)
        if (tm_process_is_chosen(context->choice, process))
            bytes = tm_add(bytes, tm_summary_process(&result->summary, process)->unjudged_large_bytes);
    return bytes;
}

static void warn_of_gaps(const struct tm_profile_context *context, const struct tm_selection *survivors, int64_t total,
                         int64_t unsampled)
{
    struct tm_notes *notes = context->notes;
    if (unsampled >= NOTABLE_BYTES && tm_percent(unsampled, total) >= NOTABLE_PERCENT) {
        bool has_ticks = tm_uses_origin(context, survivors, TM_FROM_LIVE_TICKS);
        const char *command = tm_recipe_command(notes->pool, TM_RECIPE_LIVE, context->tool);
        const char *remedy =
            has_ticks ? tm_format(notes->pool, "record with `%s` on .NET 10", command) : "record for longer";
        tm_warn(notes,
                "%.0f%% of live is " TM_UNSAMPLED_MARK
                ", growth of the heap that no sample shows; %s, or compare two heap snapshots",
                tm_percent(unsampled, total), remedy);
    }
    int64_t unjudged = unjudged_large_bytes(context);
    if (unjudged >= NOTABLE_BYTES && tm_percent(unjudged, tm_add(total, unjudged)) >= NOTABLE_PERCENT)
        tm_warn(notes,
                "live leaves out %s of large or pinned objects that no full collection reached; force one before the "
                "recording ends",
                tm_value_text(notes->pool, tm_bytes(unjudged)));
}

struct tm_profile *tm_build_live(const struct tm_profile_context *context, const struct tm_selection *selection,
                                 struct tm_error *error)
{
    if (!check_replay(context, selection->kind, error))
        return NULL;
    struct tm_selection survivors = select_survivors(*selection);
    const struct tm_result *result = context->result;
    if (has_managed_allocations(result) && !has_collections(result) && !tm_has_totals(context, &survivors)) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                     "has no live profile, since it has no collection to say what is alive. Record until one has "
                     "run: %s",
                     tm_recording_advice(context, selection->kind, selection->kind->name));
        return NULL;
    }
    struct tm_builder builder = tm_builder_start(context, &survivors);
    int64_t unsampled = add_survivors(&builder);
    struct tm_profile *profile = tm_builder_finish(&builder);
    if (tm_uses_origin(context, &survivors, TM_FROM_LIVE_TICKS) ||
        tm_uses_origin(context, &survivors, TM_FROM_LIVE_RANDOM_SAMPLES))
        profile->period = TM_SAMPLING_DISTANCE;
    warn_of_gaps(context, &survivors, tm_profile_total(profile, 1), unsampled);
    return profile;
}
