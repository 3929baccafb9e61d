#include "base/time_units.h"
#include "profiles/figures.h"
#include "topics/findings/finder.h"
#include "topics/functions/suspects.h"
#include "topics/functions/top.h"

/* A lock that is held briefly still makes a thread wait whenever its holder loses the processor. That stays below this
 * share of the CPU time, and of the recording's length. */
static const double least_percent = 10;
static const int64_t least_wait = 100 * TM_MILLISECOND;
/* This much is worth an alarm from a smaller share of the recording, since it may be one stall in a long one. The locks
 * that libraries take while a program starts stay below it. */
static const int64_t long_wait = TM_SECOND;
static const double least_percent_if_long = 1;
/* Of a method's waiting. The rest may have no known holder. */
static const double least_holder_percent = 20;

static bool is_alarming(struct tm_search *search, int64_t wait, bool is_of_own_code)
{
    int64_t duration = tm_search_duration(search);
    if (wait < (is_of_own_code ? least_wait : long_wait))
        return false;
    if (duration && tm_percent(wait, duration) < (wait >= long_wait ? least_percent_if_long : least_percent))
        return false;
    const struct tm_profile *cpu = tm_search_profile(search, "cpu");
    int64_t cpu_time = cpu ? tm_profile_total(cpu, cpu->column_count - 1) : 0;
    return !cpu_time || tm_percent(wait, cpu_time) >= least_percent;
}

static struct tm_question question_for_top(struct tm_question question)
{
    question.profile.name = "contention";
    return question;
}

/* The function that most often held the locks for which `waiter` waited, or NULL. */
static const char *find_holder(struct tm_search *search, const struct tm_suspect *waiter)
{
    struct tm_question question = question_for_top(search->question);
    const struct tm_top *top = tm_search_ask(search, &tm_top_topic, &question);
    if (!top)
        return NULL;
    TM_EACH_ROW(const struct tm_rank, pair, &top->by_holder_and_waiter) {
        const char *holder = tm_view_text(&top->view, pair->name);
        bool is_of_waiter = !waiter->is_own || strcmp(tm_view_text(&top->view, pair->second), waiter->name) == 0;
        bool has_name = *holder != '[' && !tm_ends_with(holder, "?");
        if (is_of_waiter && has_name && tm_percent(pair->weight, waiter->weight) >= least_holder_percent)
            return holder;
    }
    return NULL;
}

/* What the holder mostly called while others waited, or NULL. */
static const char *callee_of_holder(struct tm_search *search, const char *holder)
{
    const struct tm_profile *profile = tm_search_profile(search, "lock-holders");
    if (!profile)
        return NULL;
    struct tm_suspects holders = tm_find_suspects(search->pool, profile, search->question.view);
    TM_EACH(const struct tm_suspect, suspect, &holders.heaviest)
        if (strcmp(suspect->name, holder) == 0)
            return suspect->callee;
    return NULL;
}

static const char *describe(struct tm_search *search, const struct tm_suspects *waiters,
                            const struct tm_suspect *waiter, const char *holder)
{
    struct tm_pool *pool = search->pool;
    struct tm_text text = {.pool = pool};
    int64_t duration = tm_search_duration(search);
    tm_putf(&text, "Threads waited %s for locks", tm_time_in_words(pool, waiters->total));
    if (duration)
        tm_putf(&text, " within %s", tm_time_in_words(pool, duration));
    tm_putf(&text, ", %.0f%% of it in %s.", tm_percent(waiter->weight, waiters->total),
            tm_suspect_in_words(pool, waiter));
    const struct tm_suspect *next = tm_own_suspect(waiters, waiter);
    if (holder) {
        const char *callee = callee_of_holder(search, holder);
        tm_putf(&text, " The lock was held by %s", holder);
        tm_put(&text, callee ? tm_format(pool, ", mostly in %s.", callee) : ".");
    } else if (next && tm_percent(next->weight, waiters->total) >= least_percent) {
        tm_putf(&text, " Next is %s with %.0f%%.", next->name, tm_percent(next->weight, waiters->total));
    }
    return tm_text_string(&text);
}

static void find(struct tm_search *search)
{
    const struct tm_profile *profile = tm_search_profile(search, "contention");
    if (!profile || !tm_profile_is_time(profile, tm_profile_text_column(profile)))
        return;
    struct tm_suspects waiters = tm_find_suspects(search->pool, profile, search->question.view);
    const struct tm_suspect *waiter = tm_main_suspect(&waiters);
    if (!waiter || !is_alarming(search, waiters.total, waiter->is_own))
        return;
    const char *holder = find_holder(search, waiter);
    tm_add_finding(
        search,
        (struct tm_finding){
            .kind = TM_FINDING_CONTENTION,
            .time = waiters.total,
            .message = describe(search, &waiters, waiter, holder),
            .advice = holder ? "Move the slow work out of that lock, or give each part of the data its own."
                             : "Hold that lock for less time. To see who holds it, record with `-p lock-holders`.",
            .command = TM_COMMAND(search, "top", "-p", "contention"),
            .place = {.profile = "contention", .function = waiter->is_function ? waiter->name : NULL},
        });
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    struct tm_question asked = question_for_top(*question);
    tm_plan_topic(pool, &tm_top_topic, tm_copy(pool, &asked, sizeof asked), read);
    tm_plan_figures(pool, &question->profile, "cpu", read);
}

const struct tm_finder tm_contention_finder = {.plan = plan, .find = find, .takes_stored_profiles = true};
