#include "topics/gc/heap_count_changes.h"

/* Returns the decision that led to the count of `row`, or NULL. It looks at those from `*next` on that came before the
 * collection, and moves past them. */
static const struct tm_heap_decision *decision_for(const struct tm_collection *row, const tm_heap_decisions *decisions,
                                                   size_t *next)
{
    const struct tm_heap_decision *with_count = NULL; /* the first of the last few that agree */
    const struct tm_heap_decision *without_count = NULL;
    for (; *next < decisions->count; ++*next) {
        const struct tm_heap_decision *decision = &decisions->at[*next];
        if (decision->number >= row->number)
            break;
        if (!decision->heaps)
            without_count = decision;
        else if (!with_count || with_count->heaps != decision->heaps)
            with_count = decision;
    }
    if (with_count && with_count->heaps == row->heap_count)
        return with_count;
    /* The collector reports on full collections also when they decide nothing, so only the timing speaks for them. */
    return without_count && without_count->number + 1 == row->number ? without_count : NULL;
}

/* Both lists are of one process. */
static tm_heap_count_changes find_changes(struct tm_pool *pool, const tm_collections *rows,
                                          const tm_heap_decisions *decisions)
{
    tm_heap_count_changes changes = {0};
    int64_t heaps = TM_UNKNOWN;
    size_t next = 0;
    TM_EACH(const struct tm_collection, row, rows) {
        if (row->heap_count == TM_UNKNOWN)
            continue;
        if (heaps != TM_UNKNOWN && heaps != row->heap_count) {
            struct tm_heap_count_change change = {
                .start = row->start,
                .number = row->number,
                .from = heaps,
                .to = row->heap_count,
                .decision = decision_for(row, decisions, &next),
            };
            TM_PUSH(pool, &changes, change);
        }
        heaps = row->heap_count;
    }
    return changes;
}

const tm_heap_count_changes *tm_find_heap_count_changes(struct tm_pool *pool, const struct tm_summary *summary,
                                                        const struct tm_collections_by_process *collections,
                                                        const tm_heap_decisions *decisions)
{
    tm_heap_decisions *by_process = TM_ARRAY(pool, tm_heap_decisions, summary->processes.count);
    TM_EACH(const struct tm_heap_decision, decision, decisions)
        TM_PUSH(pool, &by_process[decision->process.index], *decision);
    tm_heap_count_changes *changes = TM_ARRAY(pool, tm_heap_count_changes, summary->processes.count);
    TM_EACH(const struct tm_process_id, process, &collections->processes)
        changes[process->index] = find_changes(pool, &collections->rows[process->index], &by_process[process->index]);
    return changes;
}
