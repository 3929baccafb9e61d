/* locks.c: the builders of `contention` and `lock-holders`, which weigh the same waits from their two sides. */

#include "names/frame_name.h"
#include "names/known_frames.h"
#include "normalize/collect/lock_holders.h"
#include "normalize/naming/stack_ends.h"
#include "profiles/builder.h"
#include "record/recipes.h"
#include "transform/rename.h"

#define UNKNOWN_HOLDER "[unknown holder]"

enum { DELAY_COLUMN = 1 };

static bool has_samples(const struct tm_result *result)
{
    return tm_result_count(result, TM_EVENT_THREAD_SAMPLE) || tm_result_count(result, TM_EVENT_CPU_SAMPLE) ||
           tm_result_count(result, TM_EVENT_UNIVERSAL_CPU);
}

bool tm_has_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    (void)selection;
    return context->result->names_lock_owners && has_samples(context->result);
}

/* Time without a holder, and the part of it whose owner has a managed id that the trace does not map. */
struct unknown_time {
    int64_t all, unmapped;
};

static void add_unknown(struct unknown_time *unknown, const struct tm_total *total)
{
    unknown->all = tm_add(unknown->all, total->weight);
    if (total->key.leaf == TM_HOLDING_UNMAPPED)
        unknown->unmapped = tm_add(unknown->unmapped, total->weight);
}

static const char *why_owners_are_unmapped(const struct tm_profile_context *context)
{
    const struct tm_result *result = context->result;
    const char *from_start = tm_launch_command(result->pool, TM_RECIPE_LOCK_HOLDERS, context->tool);
    TM_EACH(struct tm_event_type *, type, &result->stream->types)
        if ((*type)->kind == TM_EVENT_MANAGED_THREAD && (*type)->rundown)
            return tm_format(result->pool,
                             "their owners ended during the recording, and it lacks their start. Record from the "
                             "program's start: %s",
                             from_start);
    /* Other tools do not ask for the rundown that lists the threads of a running process. */
    const char *command = context->tool == TM_TOOL_TRACEMILL
                              ? tm_recipe_command(result->pool, TM_RECIPE_LOCK_HOLDERS, context->tool)
                              : from_start;
    return tm_format(result->pool,
                     "the trace does not map the managed thread ids by which .NET 11 names owners. To record them: %s",
                     command);
}

static void warn_of_unknown_holders(const struct tm_profile_context *context, const struct tm_profile *profile,
                                    struct unknown_time unknown)
{
    double percent = tm_percent(unknown.all, tm_profile_total(profile, DELAY_COLUMN));
    if (!unknown.all || percent < TM_NOTABLE_PERCENT)
        return;
    const char *command = tm_recipe_command(context->result->pool, TM_RECIPE_LOCK_HOLDERS, context->tool);
    const char *cause = "the lock was changing hands, or its holder had no sample during the wait";
    if (!context->result->names_lock_owners)
        cause = tm_format(context->result->pool,
                          "the trace names no owners of locks. To record them, on .NET 8 or later: %s", command);
    else if (!has_samples(context->result))
        cause = tm_format(context->result->pool, "the trace has no samples. To record them: %s", command);
    else if (unknown.unmapped > unknown.all / 2)
        cause = why_owners_are_unmapped(context);
    tm_warn(context->notes, "%.1f%% of the time waited for locks is under " UNKNOWN_HOLDER ": %s", percent, cause);
}

static struct tm_node_id unknown_holder(const struct tm_profile_context *context)
{
    return tm_tree_push_named(context->tree, (struct tm_node_id){0}, UNKNOWN_HOLDER);
}

/* The name of the function that asked for the lock on a waiter's stack, or 0. */
static uint32_t locking_function(const struct tm_stack_tree *tree, struct tm_node_id stack)
{
    for (; stack.index; stack = tm_tree_node(tree, stack).parent) {
        struct tm_frame frame = tm_tree_leaf(tree, stack);
        const char *name = tm_recorded_name(tree, frame), *bare = (const char *)tm_bare_name(name).data;
        enum tm_frame_role role = tm_frame_role(name);
        bool is_of_lock = role == TM_ROLE_PLUMBING || tm_starts_with(bare, "System.Threading.Lock.") ||
                          tm_starts_with(bare, "System.Threading.Monitor.") ||
                          tm_starts_with(bare, "System.Diagnostics.Tracing.");
        if (frame.kind == TM_FRAME_CODE && frame.module && !is_of_lock)
            return frame.name;
    }
    return 0;
}

/* No event tells of a release, but a thread that has left the function in which it took the lock has let it go. */
static struct tm_node_id holder_of(const struct tm_profile_context *context, const struct tm_total *total)
{
    const struct tm_stack_tree *tree = context->tree;
    const struct tm_holding *holding = tm_table_row(&context->result->tally.holdings, total->key.leaf);
    if (!holding->sampled.index)
        return unknown_holder(context);
    struct tm_node_id sampled = tm_namer_stack(context->namer, holding->sampled);
    uint32_t locker =
        holding->acquired.index ? locking_function(tree, tm_event_stack(context->namer, holding->acquired)) : 0;
    if (!locker)
        return sampled;
    for (struct tm_node_id stack = sampled; stack.index; stack = tm_tree_node(tree, stack).parent)
        if (tm_tree_leaf(tree, stack).name == locker)
            return sampled;
    return unknown_holder(context);
}

static struct tm_charge charge_without_leaf(struct tm_builder *builder, struct tm_total total)
{
    total.key.leaf = 0;
    return tm_builder_charge(builder, &total);
}

static struct tm_charge charge_waiter(struct tm_builder *builder, struct tm_renamer *renamer,
                                      const struct tm_total *total, struct tm_node_id holder)
{
    const struct tm_profile_context *context = builder->context;
    if (builder->selection->source_names)
        holder = tm_rename_stack(renamer, holder);
    struct tm_charge charge = charge_without_leaf(builder, *total);
    struct tm_label label = {.key = tm_tree_add_text(context->tree, TM_HOLDER_LABEL), .number = holder.index};
    charge.labels = tm_profile_label(builder->profile, charge.labels, label, true);
    return charge;
}

struct tm_profile *tm_build_contention(const struct tm_profile_context *context, const struct tm_selection *selection,
                                       struct tm_error *error)
{
    struct tm_selection by_holder = *selection;
    by_holder.origin = TM_FROM_HELD_WAITS;
    if (!selection->with_details || !tm_has_totals(context, &by_holder))
        return tm_build_from_totals(context, selection, error);
    const struct tm_table *totals = &context->result->tally.totals;
    struct tm_builder builder = tm_builder_start(context, &by_holder);
    struct tm_renamer renamer = {.tree = context->tree};
    struct unknown_time unknown = {0};
    for (uint32_t i = 0; i < totals->count; i++) {
        const struct tm_total *total = tm_table_row(totals, i);
        if (!tm_builder_wants(&builder, total))
            continue;
        struct tm_node_id holder = holder_of(context, total);
        if (holder.index == unknown_holder(context).index)
            add_unknown(&unknown, total);
        tm_builder_add(&builder, i, charge_waiter(&builder, &renamer, total, holder));
    }
    tm_builder_add_timelines(&builder, NULL);
    warn_of_unknown_holders(context, builder.profile, unknown);
    return tm_builder_finish(&builder);
}

struct tm_profile *tm_build_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection,
                                         struct tm_error *error)
{
    (void)error;
    const struct tm_table *totals = &context->result->tally.totals;
    struct tm_builder builder = tm_builder_start(context, selection);
    struct unknown_time unknown = {0};
    for (uint32_t i = 0; i < totals->count; i++) {
        const struct tm_total *total = tm_table_row(totals, i);
        if (!tm_builder_wants(&builder, total))
            continue;
        struct tm_charge charge = charge_without_leaf(&builder, *total);
        charge.stack = holder_of(context, total);
        if (charge.stack.index == unknown_holder(context).index)
            add_unknown(&unknown, total);
        tm_builder_add(&builder, i, charge);
    }
    /* This call also completes the samples. The timelines are dropped, since waits overlap; the extents stay. */
    tm_builder_add_timelines(&builder, NULL);
    builder.profile->timelines.count = 0;
    warn_of_unknown_holders(context, builder.profile, unknown);
    return tm_builder_finish(&builder);
}
