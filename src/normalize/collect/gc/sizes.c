#include "normalize/collect/gc/sizes.h"

struct tm_gc_draft tm_gc_draft_make(struct tm_process_id process, const struct tm_gc_start *start, int64_t time)
{
    struct tm_collection row = {
        .start = time, .process = process, .number = start->number, .type = start->type, .reason = start->reason};
    row.generation = start->generation < 0 ? TM_UNKNOWN : start->generation;
    row.pause_start = row.suspend = row.pause = row.final_pause = row.duration = TM_UNKNOWN;
    row.heap_before = row.heap_after = row.promoted = row.survived = row.allocated = row.fragmentation = TM_UNKNOWN;
    row.pinned_objects = row.handles = row.heap_count = row.gen0_budget = row.compacting = TM_UNKNOWN;
    for (size_t i = 0; i < TM_GENERATIONS; i++)
        row.before[i] = row.after[i] = TM_UNKNOWN;
    return (struct tm_gc_draft){
        .row = row, .is_concurrent = start->type == TM_GC_BACKGROUND, .sweep_start = TM_UNKNOWN};
}

static void add(int64_t *total, int64_t size)
{
    *total = tm_add(*total == TM_UNKNOWN ? 0 : *total, size);
}

static bool take_stats(struct tm_collection *row, const struct tm_event *event)
{
    struct tm_heap_stats stats;
    if (!tm_heap_stats_parse(event, &stats))
        return false;
    if (row->heap_after != TM_UNKNOWN) /* these belong to a collection whose other events are missing */
        return true;
    for (size_t i = 0; i < stats.generations; i++)
        add(&row->heap_after, row->after[i] = stats.size[i]);
    row->promoted = stats.promoted;
    row->pinned_objects = stats.pinned_objects;
    row->handles = stats.handles;
    return true;
}

static int64_t objects_before(const struct tm_generation_history *part)
{
    return TM_MAX(part->before - part->free_before, 0);
}

static int64_t objects_after(const struct tm_generation_history *part)
{
    return TM_MAX(part->after - part->free_after, 0);
}

static void add_young(struct tm_gc_draft *draft, const struct tm_generation_history *part)
{
    add(&draft->young_before.size, part->before);
    add(&draft->young_before.objects, objects_before(part));
    add(&draft->young_before.free_list, part->free_list_before);
    add(&draft->young_after.size, part->after);
    add(&draft->young_after.objects, objects_after(part));
    add(&draft->young_after.free_list, part->free_list_after);
}

/* A background collection sweeps the young generations too, but does not count their survivors. */
static bool reports_survivors(const struct tm_gc_draft *draft, int generation)
{
    if (draft->is_concurrent)
        return generation >= TM_GEN2;
    return TM_MIN(generation, TM_GEN2) <= draft->row.generation;
}

bool tm_gc_draft_has_histories(const struct tm_gc_draft *draft)
{
    return draft->row.heap_count > 0 && draft->histories >= draft->row.heap_count;
}

static bool take_heap_history(struct tm_gc_draft *draft, const struct tm_event *event)
{
    struct tm_collection *row = &draft->row;
    struct tm_heap_history history;
    if (!tm_heap_history_parse(event, &history))
        return false;
    if (tm_gc_draft_has_histories(draft))
        return true;
    draft->histories++;
    for (int i = 0; i < (int)history.generations; i++) {
        const struct tm_generation_history *part = &history.generation[i];
        add(&row->before[i], part->before);
        add(&row->heap_before, part->before);
        add(&row->fragmentation, part->free_after);
        if (i == TM_GEN0) {
            add_young(draft, part);
        } else if (i >= TM_LARGE_HEAP) {
            add(&draft->large_before, objects_before(part));
            add(&draft->large_after, objects_after(part));
        }
        if (reports_survivors(draft, i)) {
            add(&row->condemned, objects_before(part));
            if (history.has_survivors)
                add(&row->survived, part->survived);
        }
    }
    return true;
}

static bool take_global_history(struct tm_gc_draft *draft, const struct tm_event *event)
{
    struct tm_collection *row = &draft->row;
    struct tm_global_history history;
    if (!tm_global_history_parse(event, &history))
        return false;
    if (row->heap_count == TM_UNKNOWN) {
        row->heap_count = history.heaps;
        row->gen0_budget = history.gen0_budget ? tm_round((double)history.gen0_budget * history.heaps) : TM_UNKNOWN;
        row->compacting = history.compacting;
        row->starts_no_gc_region = history.starts_no_gc_region;
        draft->is_concurrent = draft->is_concurrent && history.concurrent;
    }
    return true;
}

bool tm_gc_draft_take(struct tm_gc_draft *draft, const struct tm_event *event)
{
    if (event->type->kind == TM_EVENT_GC_HEAP_STATS)
        return take_stats(&draft->row, event);
    return event->type->kind == TM_EVENT_GC_HEAP_HISTORY ? take_heap_history(draft, event)
                                                         : take_global_history(draft, event);
}

void tm_gc_draft_take_inner(struct tm_gc_draft *background, const struct tm_event *event)
{
    struct tm_heap_history history;
    if (event->type->kind != TM_EVENT_GC_HEAP_HISTORY || !tm_heap_history_parse(event, &history) ||
        history.generations <= TM_GEN2)
        return;
    const struct tm_generation_history *oldest = &history.generation[TM_GEN2];
    add(&background->row.condemned, TM_MAX(objects_after(oldest) - objects_before(oldest), 0));
}
