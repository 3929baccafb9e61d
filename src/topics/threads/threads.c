#include "topics/threads/threads.h"

#include "profiles/figures.h"
#include "topics/functions/own.h"
#include "topics/functions/states.h"
#include "topics/timeline/collect.h"
#include "topics/topic.h"
#include "transform/roots.h"

struct role {
    uint32_t outermost, innermost;
};

/* Context switches show when a thread ran, even without CPU samples. Returns that part of `wall`, or NULL. */
static const struct tm_profile *running_part(struct tm_pool *pool, const struct tm_profile *wall)
{
    if (!wall)
        return NULL;
    struct tm_profile *running = TM_NEW(pool, struct tm_profile);
    *running = *wall;
    running->samples = tm_table_make(pool, wall->samples.key_size, wall->samples.row_size);
    TM_EACH_ROW(const struct tm_sample, sample, &wall->samples)
        if (tm_state_of_stack(wall->tree, sample->key.stack) == TM_THREAD_RUNNING)
            tm_profile_add(running, sample->key, sample->values);
    return running->samples.count ? running : NULL;
}

/* A thread that ran is described by where it ran; any other by where it waited. Many threads share each stack. */
static void add_roles(struct tm_pool *pool, struct tm_thread_use *threads, const struct tm_profile *profile,
                      bool of_busy, struct tm_view_options options)
{
    if (!profile)
        return;
    struct tm_view view = tm_view_make(pool, profile, options);
    struct role *roles = TM_ARRAY(pool, struct role, profile->tree->nodes.count);
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        struct tm_thread_use *thread = &threads[sample->key.thread.index];
        struct role *role = &roles[sample->key.stack.index];
        if (!sample->key.thread.index || (thread->cpu > 0) != of_busy)
            continue;
        if (!role->outermost) {
            tm_view_load(&view, sample->key.stack);
            role->outermost = tm_view_outermost_own(&view);
            role->innermost = tm_view_innermost_own(&view, view.steps.count);
            uint32_t leaf = view.steps.at[view.leaf].name;
            if (tm_is_charged_to_nobody(tm_view_text(&view, leaf)))
                role->outermost = role->innermost = leaf;
        }
        tm_ranking_add(&thread->roles, role->outermost, role->innermost, sample, tm_sample_time(profile, sample));
        thread->role_total += tm_sample_time(profile, sample);
    }
}

static int busiest_first(const void *left, const void *right, void *unused)
{
    const struct tm_thread_use *a = left, *b = right;
    return a->cpu != b->cpu ? TM_COMPARE(b->cpu, a->cpu) : TM_COMPARE(b->observed, a->observed);
}

/* Says for each thread whether `cpu` alone gives its roles and its rank: it ran, and no other ran just as long. Those
 * threads have most of the stacks. */
static const bool *described_by_cpu(struct tm_pool *pool, const struct tm_summary *summary,
                                    const struct tm_profile *cpu)
{
    struct equal_threads {
        int64_t time;
        size_t count;
    };
    size_t count = summary->threads.count;
    int64_t *times = TM_ARRAY(pool, int64_t, count);
    TM_EACH_ROW(const struct tm_sample, sample, &cpu->samples)
        times[sample->key.thread.index] += tm_sample_time(cpu, sample);
    struct tm_table by_time = tm_table_make(pool, sizeof(int64_t), sizeof(struct equal_threads));
    for (size_t i = 0; i < count; i++)
        ((struct equal_threads *)tm_table_put(&by_time, &times[i]))->count++;
    bool *is_described = TM_ARRAY(pool, bool, count);
    for (size_t i = 0; i < count; i++)
        is_described[i] = times[i] > 0 && ((struct equal_threads *)tm_table_put(&by_time, &times[i]))->count == 1;
    return is_described;
}

static struct tm_thread_uses weigh_threads(struct tm_pool *pool, const struct tm_summary *summary,
                                           struct tm_thread_profiles profiles, struct tm_view_options options)
{
    if (!profiles.cpu)
        profiles.cpu = running_part(pool, profiles.wall);
    const struct tm_profile *idle = profiles.wall ? profiles.wall : profiles.waits;
    struct tm_thread_use *threads = TM_ARRAY(pool, struct tm_thread_use, summary->threads.count);
    for (struct tm_thread_id thread = {0}; thread.index < summary->threads.count; thread.index++)
        threads[thread.index] = (struct tm_thread_use){.thread = thread, .roles = tm_ranking_make(pool)};
    if (profiles.cpu)
        TM_EACH_ROW(const struct tm_sample, sample, &profiles.cpu->samples)
            threads[sample->key.thread.index].cpu += tm_sample_time(profiles.cpu, sample);
    if (idle)
        TM_EACH_ROW(const struct tm_sample, sample, &idle->samples)
            threads[sample->key.thread.index].observed += tm_sample_time(idle, sample);
    add_roles(pool, threads, profiles.cpu, true, options);
    add_roles(pool, threads, idle, false, options);

    struct tm_view view = tm_view_make(pool, profiles.cpu ? profiles.cpu : idle, options);
    struct tm_thread_uses uses = {.summary = summary, .tree = view.profile->tree, .rows = options.rows};
    for (size_t i = 1; i < summary->threads.count; i++) { /* entry 0 has the time that belongs to no thread */
        if (!threads[i].roles.count)
            continue;
        tm_ranking_sort(&view, &threads[i].roles);
        TM_PUSH(pool, &uses.threads, threads[i]);
    }
    TM_SORT(pool, &uses.threads, busiest_first, NULL);
    if (profiles.cpu) {
        uses.cpu = tm_profile_total(profiles.cpu, 1);
        uses.unsampled = TM_MIN(profiles.cpu->estimate.unsampled, threads[0].cpu);
    } else if (!profiles.wall) {
        uses.cpu = TM_UNKNOWN; /* waits alone do not show that the threads were idle */
    }
    return uses;
}

static struct tm_profile *profile_named(struct tm_trace *trace, struct tm_profile_options *wanted, const char *name,
                                        struct tm_error *error)
{
    wanted->name = name;
    return tm_trace_profile(trace, wanted, error);
}

/* The error is that of `cpu`, and matters only if there is no profile at all. */
static struct tm_thread_profiles make_profiles(struct tm_trace *trace, struct tm_profile_options wanted,
                                               struct tm_error *error)
{
    struct tm_error ignored = {0};
    wanted.by = TM_BY_NONE;
    struct tm_thread_profiles profiles = {.cpu = profile_named(trace, &wanted, "cpu", error)};
    if (profiles.cpu)
        wanted.merged_threads = described_by_cpu(trace->pool, trace->summary, profiles.cpu);
    profiles.wall = profile_named(trace, &wanted, "wall", &ignored);
    if (!profiles.wall)
        profiles.waits = profile_named(trace, &wanted, "waits", &ignored);
    return profiles;
}

static const void *answer(struct tm_trace *trace, const struct tm_question *question, struct tm_error *error)
{
    struct tm_thread_profiles profiles = make_profiles(trace, question->profile, error);
    if (!profiles.cpu && !profiles.wall && !profiles.waits)
        return NULL;
    if (profiles.cpu)
        tm_warn_of_gaps(trace, profiles.cpu);
    if (profiles.wall || profiles.cpu) {
        struct tm_view view = tm_view_make(trace->pool, profiles.wall ? profiles.wall : profiles.cpu, question->view);
        tm_warn_of_unmatched_own(&view, trace->notes);
    }
    struct tm_thread_uses *uses = TM_NEW(trace->pool, struct tm_thread_uses);
    *uses = weigh_threads(trace->pool, trace->summary, profiles, question->view);
    uses->starvation = tm_find_starvation(trace, profiles, question->view);
    return uses;
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, NULL, read);
}

const struct tm_topic tm_threads_topic = {
    .name = "threads",
    .needs = TM_NEED_THREADS | TM_NEED_COLLECTIONS,
    .collectors = TM_COLLECTORS(&tm_counter_collector),
    .plan = plan,
    .answer = answer,
    .print = tm_print_threads,
};
