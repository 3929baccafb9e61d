#include "profiles/heaps.h"

#include "profiles/builder.h"
#include "transform/heap_profiles.h"

enum { MOST_LISTED = 20 };
enum snapshots { ANY_SNAPSHOT, MANAGED_SNAPSHOT };

static bool serves(const struct tm_profile_context *context, const struct tm_snapshot *snapshot, enum snapshots wanted)
{
    if (wanted == MANAGED_SNAPSHOT && !snapshot->graph)
        return false;
    return tm_process_is_chosen(context->choice, snapshot->process) &&
           tm_result_covers(context->result, snapshot->time);
}

static bool has_any(const struct tm_profile_context *context, enum snapshots wanted)
{
    TM_EACH(const struct tm_snapshot, snapshot, &context->result->summary.snapshots)
        if (serves(context, snapshot, wanted))
            return true;
    return false;
}

/* A pass that was not asked for snapshots has still counted their events. */
static bool has_unread_snapshot(const struct tm_result *result)
{
    return !(result->options.needs & TM_NEED_SNAPSHOTS) && tm_result_count(result, TM_EVENT_HEAP_NODES);
}

bool tm_has_snapshot(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    (void)selection;
    return has_any(context, ANY_SNAPSHOT);
}

bool tm_has_managed_snapshot(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    (void)selection;
    return has_any(context, MANAGED_SNAPSHOT);
}

bool tm_has_heap(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    return tm_has_snapshot(context, selection) || has_unread_snapshot(context->result) ||
           tm_has_totals(context, selection);
}

bool tm_has_retained(const struct tm_profile_context *context, const struct tm_selection *selection)
{
    return tm_has_managed_snapshot(context, selection) || has_unread_snapshot(context->result);
}

static bool are_of_one_heap(const struct tm_summary *summary, const struct tm_snapshot *a, const struct tm_snapshot *b)
{
    struct tm_process_id of_a = tm_summary_process(summary, a->process)->same_as;
    struct tm_process_id of_b = tm_summary_process(summary, b->process)->same_as;
    return of_a.index == of_b.index && (a->graph == NULL) == (b->graph == NULL);
}

struct tm_outer_snapshots tm_find_outer_snapshots(const struct tm_profile_context *context)
{
    const struct tm_summary *summary = &context->result->summary;
    struct tm_outer_snapshots outer = {0};
    for (uint32_t number = (uint32_t)summary->snapshots.count; number; number--) {
        const struct tm_snapshot *snapshot = &summary->snapshots.at[number - 1];
        if (!serves(context, snapshot, ANY_SNAPSHOT))
            continue;
        if (!outer.last)
            outer = (struct tm_outer_snapshots){.first = number, .last = number};
        else if (!snapshot->refusal && are_of_one_heap(summary, snapshot, &summary->snapshots.at[outer.last - 1]))
            outer.first = number;
    }
    return outer;
}

static const struct tm_snapshot *choose(const struct tm_profile_context *context, const struct tm_selection *selection,
                                        enum snapshots wanted, struct tm_error *error)
{
    const struct tm_summary *summary = &context->result->summary;
    struct tm_pool *pool = context->result->pool;
    uint32_t number = selection->snapshot;
    const struct tm_snapshot *chosen = NULL;
    struct tm_text list = {.pool = pool};
    size_t count = 0;
    for (size_t i = 0; i < summary->snapshots.count; i++) {
        const struct tm_snapshot *snapshot = &summary->snapshots.at[i];
        const struct tm_process *process = tm_summary_process(summary, snapshot->process);
        if (!serves(context, snapshot, wanted))
            continue;
        if (++count <= MOST_LISTED)
            tm_put_item(&list, tm_format(pool, "%zu: %s (%u) at %.3f ms", i + 1, tm_process_name(process), process->pid,
                                         (double)snapshot->time / 1e6));
        if (!number || number == i + 1)
            chosen = snapshot;
    }
    if (!number && count > 1)
        tm_warn(context->notes, "has %zu heap snapshots, and this is the last; choose one with --snapshot N: %s", count,
                tm_text_string(&list));
    if (!chosen) {
        tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no snapshot %u; it has %s", number,
                     tm_text_string(&list));
        return NULL;
    }
    if (chosen->refusal) {
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                     "snapshot %zu cannot be used: %s; take it again, with larger buffers",
                     (size_t)(chosen - summary->snapshots.at) + 1, chosen->refusal);
        return NULL;
    }
    return chosen;
}

static bool is_of_other_snapshot(const struct tm_total *total, size_t snapshot)
{
    return total->key.origin == TM_FROM_SNAPSHOT && (size_t)total->key.flags >> TM_TALLY_SNAPSHOT_SHIFT != snapshot;
}

/* Native blocks are totals, and those of all snapshots share one origin. `snapshot` is an index. */
static struct tm_profile *build_native_blocks(const struct tm_profile_context *context,
                                              const struct tm_selection *selection, size_t snapshot)
{
    const struct tm_table *totals = &context->result->tally.totals;
    struct tm_builder builder = tm_builder_start(context, selection);
    for (uint32_t i = 0; i < totals->count; i++) {
        const struct tm_total *total = tm_table_row(totals, i);
        if (tm_builder_wants(&builder, total) && !is_of_other_snapshot(total, snapshot))
            tm_builder_add(&builder, i, tm_builder_charge(&builder, total));
    }
    tm_builder_add_timelines(&builder, NULL);
    return tm_builder_finish(&builder);
}

/* A managed snapshot has no totals, so its profile is still empty. */
static struct tm_profile *start_snapshot(const struct tm_profile_context *context, struct tm_selection selection,
                                         const struct tm_snapshot *snapshot)
{
    selection.origin = TM_FROM_SNAPSHOT;
    return build_native_blocks(context, &selection, (size_t)(snapshot - context->result->summary.snapshots.at));
}

static struct tm_sample_key key_of(struct tm_profile *profile, const struct tm_snapshot *snapshot)
{
    const char *process = tm_process_name(tm_summary_process(profile->summary, snapshot->process));
    return (struct tm_sample_key){.labels = tm_profile_label_text(profile, 0, "process", process),
                                  .process = snapshot->process};
}

struct tm_profile *tm_build_heap(const struct tm_profile_context *context, const struct tm_selection *selection,
                                 struct tm_error *error)
{
    if (!tm_has_snapshot(context, selection))
        return build_native_blocks(context, selection, 0);
    const struct tm_snapshot *snapshot = choose(context, selection, ANY_SNAPSHOT, error);
    if (!snapshot)
        return NULL;
    struct tm_profile *profile = start_snapshot(context, *selection, snapshot);
    if (snapshot->graph)
        tm_add_heap_by_type(profile, snapshot->graph, key_of(profile, snapshot));
    return profile;
}

struct tm_profile *tm_build_retained(const struct tm_profile_context *context, const struct tm_selection *selection,
                                     struct tm_error *error)
{
    if (!tm_has_managed_snapshot(context, selection))
        return tm_build_from_totals(context, selection, error); /* which is empty, since the kind has no origins */
    const struct tm_snapshot *snapshot = choose(context, selection, MANAGED_SNAPSHOT, error);
    if (!snapshot)
        return NULL;
    struct tm_profile *profile = start_snapshot(context, *selection, snapshot);
    if (!tm_add_heap_retained(profile, snapshot->graph, key_of(profile, snapshot)))
        tm_warn(context->notes,
                "some objects are held through more than %d types; retained counts them for the last of those, and `-p "
                "heap` has their own",
                TM_DEEPEST_RETAINED);
    return profile;
}
