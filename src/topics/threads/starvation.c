#include "topics/threads/starvation.h"

#include <math.h>

#include "profiles/trace.h"

/* Without a word from the pool itself, work items must be blocked for most of their time, and for long. */
enum { BLOCKED_PERCENT = 50, LONG_BLOCKED = 100000000 };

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

static uint32_t owner_of_stack(struct tm_view *view)
{
    uint32_t owner = tm_view_owner(view, view->steps.count).name;
    return owner ? owner : tm_tree_add_text(view->profile->tree, TM_NO_OWN_CODE);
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
            meaning->own_frame = owner_of_stack(view);
        }
        int64_t time = tm_sample_time(view->profile, sample);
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

/* A wait spins and calls the kernel before it blocks, and a sample of running threads may fall there. */
static const char *find_likely_blocker(struct tm_pool *pool, const struct tm_profile *cpu,
                                       struct tm_view_options options)
{
    struct tm_view view = tm_view_make(pool, cpu, options);
    struct tm_table callers = tm_ranking_make(pool);
    TM_EACH_ROW(const struct tm_sample, sample, &cpu->samples) {
        tm_view_load(&view, sample->key.stack);
        uint32_t caller = tm_view_owner(&view, view.steps.count).name;
        if (caller && tm_view_serves_pool(&view) && tm_view_is_inside_wait(&view))
            tm_ranking_add(&callers, caller, 0, sample, tm_sample_time(cpu, sample));
    }
    if (!callers.count)
        return NULL;
    tm_ranking_sort(&view, &callers);
    return tm_view_text(&view, ((const struct tm_rank *)tm_table_row(&callers, 0))->name);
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

struct tm_starvation tm_find_starvation(const struct tm_trace *trace, struct tm_thread_profiles profiles,
                                        struct tm_view_options options)
{
    struct tm_pool *pool = trace->pool;
    bool is_recorded = trace->kind == TM_TRACE_RECORDED;
    struct tm_pool_counts counts = is_recorded ? sum_counts(trace->choice) : (struct tm_pool_counts){0};
    struct tm_stalls stalls = is_recorded ? tm_find_stalls(trace->result, trace->choice) : (struct tm_stalls){0};
    struct tm_starvation starvation = {
        .is_starved = counts.starved || counts.blocked || stalls.time,
        .has_pool = counts.most_threads || stalls.time,
        .counts = counts,
        .stalls = stalls,
        .blocked = TM_UNKNOWN,
        .blocked_percent = NAN,
    };
    const struct tm_profile *profile = profiles.wall ? profiles.wall : profiles.waits;
    if (starvation.is_starved && profiles.cpu && !profiles.wall)
        starvation.likely_blocker = find_likely_blocker(pool, profiles.cpu, options);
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
