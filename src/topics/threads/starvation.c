#include "topics/threads/starvation.h"

#include <math.h>

/* Without a word from the pool itself, work items must be blocked for most of their time, and for long. */
enum { BLOCKED_PERCENT = 50, LONG_BLOCKED = 100000000 };
enum { TIME_COLUMN = 1 };

enum pool_state { UNSEEN, IDLE, RUNNING, BLOCKED };

/* What a stack means, which is worked out once for the many threads that share it. */
struct stack_meaning {
    enum pool_state state;
    uint32_t own_frame;
};

struct blocking {
    int64_t working, blocked;
    struct tm_table blockers;
};

static enum pool_state state_of(struct tm_view *view, bool all_are_waits)
{
    if (!tm_view_serves_pool(view))
        return IDLE;
    return all_are_waits || tm_view_waits(view) ? BLOCKED : RUNNING;
}

static struct blocking measure(struct tm_view *view, bool all_are_waits)
{
    struct blocking found = {.blockers = tm_ranking_make(view->pool)};
    struct stack_meaning *meanings = TM_ARRAY(view->pool, struct stack_meaning, view->profile->tree->nodes.count);
    TM_EACH_ROW(const struct tm_sample, sample, &view->profile->samples) {
        struct stack_meaning *meaning = &meanings[sample->key.stack.index];
        if (meaning->state == UNSEEN) {
            tm_view_load(view, sample->key.stack);
            meaning->state = state_of(view, all_are_waits);
            meaning->own_frame = tm_view_innermost_own(view, view->steps.count);
        }
        int64_t time = sample->values[TIME_COLUMN];
        if (meaning->state != IDLE)
            found.working += time;
        if (meaning->state == BLOCKED) {
            found.blocked += time;
            tm_ranking_add(&found.blockers, meaning->own_frame, 0, sample, time);
        }
    }
    tm_ranking_sort(view, &found.blockers);
    return found;
}

static struct tm_pool_counts sum_counts(const struct tm_chosen *choice)
{
    struct tm_pool_counts sum = {0};
    for (struct tm_process_id id = {0}; id.index < choice->summary->processes.count; id.index++) {
        const struct tm_process *process = tm_summary_process(choice->summary, id);
        if (!tm_process_is_chosen(choice, id))
            continue;
        sum.starved += process->pool.starved;
        sum.blocked += process->pool.blocked;
        sum.most_threads = TM_MAX(sum.most_threads, process->pool.most_threads);
    }
    return sum;
}

struct tm_starvation tm_find_starvation(struct tm_pool *pool, const struct tm_chosen *choice,
                                        struct tm_thread_profiles profiles, struct tm_view_options options)
{
    struct tm_pool_counts counts = sum_counts(choice);
    struct tm_starvation starvation = {
        .is_starved = counts.starved || counts.blocked,
        .has_pool = counts.most_threads != 0,
        .counts = counts,
        .blocked = TM_UNKNOWN,
        .blocked_percent = NAN,
    };
    const struct tm_profile *profile = profiles.wall ? profiles.wall : profiles.waits;
    if (!profile)
        return starvation;
    struct tm_view view = tm_view_make(pool, profile, options);
    struct blocking found = measure(&view, !profiles.wall);
    double share = tm_percent(found.blocked, found.working);
    starvation.is_starved |= share >= BLOCKED_PERCENT && found.blocked >= LONG_BLOCKED;
    starvation.has_pool |= found.working != 0;
    starvation.blocked = found.blocked;
    if (profiles.wall)
        starvation.blocked_percent = share;
    TM_EACH_ROW(const struct tm_rank, rank, &found.blockers)
        TM_PUSH(pool, &starvation.blockers,
                (struct tm_blocker){.name = tm_view_text(&view, rank->name), .blocked = rank->weight});
    return starvation;
}
