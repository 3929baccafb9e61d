#include "topics/gc/groups.h"

#include <math.h>

static void add(struct tm_pool *pool, struct tm_pause_group *group, size_t trace, int64_t covered,
                const tm_collections *rows)
{
    if (group->last_trace != trace)
        group->traces++;
    group->last_trace = trace;
    group->collections += (int64_t)rows->count;
    bool is_timed = covered != TM_UNKNOWN && group->covered != TM_UNKNOWN;
    group->covered = is_timed ? tm_add(group->covered, covered) : TM_UNKNOWN;
    TM_EACH(const struct tm_collection, row, rows)
        if (row->pause != TM_UNKNOWN)
            TM_PUSH(pool, &group->figures, row->pause);
}

void tm_pause_groups_add(struct tm_pause_groups *sum, const char *group, size_t trace, int64_t covered,
                         const tm_collections *rows)
{
    struct tm_pool *pool = sum->names.pool;
    uint32_t id = tm_intern_string(&sum->names, group);
    TM_COVER(pool, &sum->groups, id);
    sum->groups.at[id].name = tm_interned(&sum->names, id);
    add(pool, &sum->groups.at[id], trace, covered, rows);
    add(pool, &sum->all, trace, covered, rows);
}

static void finish(struct tm_pool *pool, struct tm_pause_group *group)
{
    group->pauses = tm_distribution_of(pool, &group->figures);
    group->paused_percent = NAN;
    if (group->pauses.count && group->covered > 0)
        group->paused_percent = tm_percent(TM_MIN(group->pauses.total, group->covered), group->covered);
}

static int by_pause(const void *left, const void *right, void *unused)
{
    const struct tm_pause_group *a = left, *b = right;
    return a->pauses.total != b->pauses.total ? TM_COMPARE(b->pauses.total, a->pauses.total) : strcmp(a->name, b->name);
}

void tm_pause_groups_finish(struct tm_pause_groups *sum)
{
    struct tm_pool *pool = sum->names.pool;
    size_t kept = 0;
    TM_EACH(struct tm_pause_group, group, &sum->groups) {
        finish(pool, group);
        if (group->traces)
            sum->groups.at[kept++] = *group;
    }
    sum->groups.count = kept;
    finish(pool, &sum->all);
    TM_SORT(pool, &sum->groups, by_pause, NULL);
}
