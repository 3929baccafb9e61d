/* `threads` reports any sign of starvation. An alarm takes more, since healthy pools show such signs too: they grow
 * while work items compute for long, and may lend a thread for good to one that listens. */
#include <math.h>

#include "base/time_units.h"
#include "profiles/figures.h"
#include "topics/findings/finder.h"
#include "topics/threads/starvation.h"
#include "topics/timeline/collect.h"

/* Of the work items' time, and in all. */
static const double least_blocked_percent = 50;
static const int64_t least_blocked = 250 * TM_MILLISECOND;
/* Blocked threads on average: more than one listener and, unless the pool says that it stalled, most of those that it
 * keeps, one for each processor. */
static const double least_blocked_threads = 1.5, least_blocked_per_processor = 0.75;
/* The pool adds a thread after half a second without progress. One or two come with a slow start. */
enum { LEAST_STALLS = 3 };
static const int64_t length_of_stall = 500 * TM_MILLISECOND;
/* Each task that waits adds a thread and gives it back. Harm takes many of them, and several at once. */
enum { LEAST_BLOCKING_ADJUSTMENTS = 6, LEAST_EXTRA_THREADS = 4 };
/* Of all processors. Above it, work items that keep the pool waiting are computing. */
static const double idle_percent = 25;
/* Three readings in a row, at the usual one a second. Two do if the pool also says that it stalled. */
static const int64_t least_queued = 1500 * TM_MILLISECOND;
/* Of the blocked time. */
static const double least_blocker_percent = 10;

static int64_t total_time(struct tm_search *search, const char *name)
{
    const struct tm_profile *profile = tm_search_profile(search, name);
    return profile ? tm_profile_total(profile, profile->column_count - 1) : 0;
}

/* One, where the input does not say. */
static int64_t processors_of(const struct tm_search *search)
{
    unsigned processors = search->trace->kind == TM_TRACE_RECORDED ? search->trace->summary->processors : 0;
    return processors ? processors : 1;
}

static bool grew_for_blocked_tasks(const struct tm_search *search, struct tm_pool_counts counts)
{
    return counts.blocked >= LEAST_BLOCKING_ADJUSTMENTS &&
           counts.most_threads >= processors_of(search) + LEAST_EXTRA_THREADS;
}

/* From the pool's own events and counters. */
static bool pool_fell_behind(struct tm_search *search, const struct tm_starvation *starvation)
{
    struct tm_stalls stalls = starvation->stalls;
    if (grew_for_blocked_tasks(search, starvation->counts) || stalls.time >= least_queued)
        return true;
    if (stalls.time && starvation->counts.starved)
        return true;
    if (starvation->counts.starved < LEAST_STALLS)
        return false;
    double busy_percent = tm_percent(total_time(search, "cpu"), tm_search_duration(search));
    bool had_no_idle_queue = stalls.is_known && isnan(starvation->blocked_percent);
    return !had_no_idle_queue && busy_percent / (double)processors_of(search) < idle_percent;
}

static bool is_alarming(struct tm_search *search, const struct tm_starvation *starvation)
{
    if (!starvation->is_starved)
        return false;
    bool has_samples = !isnan(starvation->blocked_percent);
    if (has_samples && (starvation->blocked < least_blocked || starvation->blocked_percent < least_blocked_percent))
        return false;
    if (pool_fell_behind(search, starvation))
        return true;
    double threads = least_blocked_threads;
    if (!starvation->counts.starved)
        threads = TM_MAX(threads, least_blocked_per_processor * (double)processors_of(search));
    int64_t duration = tm_search_duration(search);
    return starvation->blocked >= least_blocked && duration &&
           (double)starvation->blocked >= threads * (double)duration;
}

static const struct tm_blocker *own_blocker(const struct tm_starvation *starvation, const struct tm_blocker *other)
{
    TM_EACH(const struct tm_blocker, blocker, &starvation->blockers)
        if (blocker != other && strcmp(blocker->name, TM_NO_OWN_CODE) != 0)
            return tm_percent(blocker->blocked, starvation->blocked) >= least_blocker_percent ? blocker : NULL;
    return NULL;
}

static void put_symptoms(struct tm_text *text, const struct tm_starvation *starvation)
{
    struct tm_stalls stalls = starvation->stalls;
    int64_t threads = TM_MAX(starvation->counts.most_threads, stalls.most_threads);
    if (stalls.time)
        tm_putf(text, "Up to %s work items waited for a pool thread during %s, though processors were free. ",
                tm_count_in_words(text->pool, stalls.longest_queue), tm_time_in_words(text->pool, stalls.time));
    if (starvation->counts.blocked || starvation->counts.starved)
        tm_putf(text, "The pool grew to %s threads because %s. ", tm_count_in_words(text->pool, threads),
                starvation->counts.blocked ? "work items waited for tasks" : "its work stalled");
}

static void name_blocker(struct tm_search *search, const struct tm_starvation *starvation, struct tm_text *message,
                         struct tm_finding *finding)
{
    const struct tm_blocker *blocker = own_blocker(starvation, NULL);
    tm_putf(message, "Pool threads were blocked for %s", tm_time_in_words(search->pool, starvation->blocked));
    if (blocker)
        tm_putf(message, ", %.0f%% of it in %s.", tm_percent(blocker->blocked, starvation->blocked), blocker->name);
    else
        tm_put(message, ", mostly outside your own code.");
    if (blocker && strcmp(blocker->name, TM_INLINED_HANDLER) == 0) {
        tm_put(message, " The trace lacks their names; `-p latency` records their routes.");
        const struct tm_blocker *next = own_blocker(starvation, blocker);
        if (next)
            tm_putf(message, " Next is %s with %.0f%%.", next->name, tm_percent(next->blocked, starvation->blocked));
    }
    finding->place.profile = isnan(starvation->blocked_percent) ? "waits" : "wall";
    finding->place.function = blocker ? blocker->name : NULL;
    bool is_recorded = search->trace->kind == TM_TRACE_RECORDED;
    finding->command = is_recorded ? TM_COMMAND(search, "threads", NULL)
                                   : TM_COMMAND(search, "top", "-p", finding->place.profile, "--stacks");
}

static void ask_for_samples(struct tm_search *search, const struct tm_starvation *starvation, struct tm_text *message,
                            struct tm_finding *finding)
{
    if (starvation->likely_blocker)
        tm_putf(message,
                "CPU samples caught %s entering a wait; samples of waiting threads "
                "would confirm it.",
                starvation->likely_blocker);
    else
        tm_put(message, "Only samples of waiting threads name the method that blocks.");
    finding->place.function = starvation->likely_blocker;
    finding->command = tm_trace_recording_command(search->trace, TM_RECIPE_WALL);
}

/* Waits for locks are the stake of `contention`, which then names the cause. */
static int64_t time_at_stake(struct tm_search *search, const struct tm_starvation *starvation)
{
    double stalled = (double)starvation->counts.starved * (double)length_of_stall * (double)processors_of(search);
    int64_t time = TM_MAX(starvation->stalls.thread_time, (int64_t)TM_MIN(stalled, 1e18));
    if (starvation->blocked >= least_blocked)
        time = starvation->blocked;
    return TM_MAX(time - TM_MAX(total_time(search, "contention"), 0), 0);
}

static const struct tm_profile *timed_profile(struct tm_search *search, const char *name)
{
    const struct tm_profile *profile = tm_search_profile(search, name);
    return profile && tm_profile_is_time(profile, profile->column_count - 1) ? profile : NULL;
}

static void find(struct tm_search *search)
{
    struct tm_thread_profiles profiles = {.cpu = timed_profile(search, "cpu"), .wall = timed_profile(search, "wall")};
    if (!profiles.wall)
        profiles.waits = timed_profile(search, "waits");
    struct tm_starvation starvation = tm_find_starvation(search->trace, profiles, search->question.view);
    if (!is_alarming(search, &starvation))
        return;
    struct tm_finding finding = {
        .kind = TM_FINDING_STARVATION,
        .time = time_at_stake(search, &starvation),
        .advice = "Await in place of .Result, .Wait(), Sleep and blocking I/O, or give that work threads of its own.",
    };
    struct tm_text message = {.pool = search->pool};
    put_symptoms(&message, &starvation);
    if (starvation.blocked >= least_blocked)
        name_blocker(search, &starvation, &message, &finding);
    else
        ask_for_samples(search, &starvation, &message, &finding);
    finding.message = tm_text_string(&message);
    tm_add_finding(search, finding);
}

/* Unlike `threads`, it needs no totals by thread. */
static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, NULL, read);
    tm_add_collector(&read->session, &tm_counter_collector, NULL);
}

const struct tm_finder tm_starvation_finder = {.plan = plan, .find = find, .takes_stored_profiles = true};
