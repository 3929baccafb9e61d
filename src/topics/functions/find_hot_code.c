#include "base/time_units.h"
#include "profiles/figures.h"
#include "topics/findings/finder.h"
#include "topics/functions/suspects.h"

/* Below this share, no method is worth a look of its own. */
static const double least_percent = 5;
/* Fewer samples than this, at the usual one a millisecond, are chance. */
static const int64_t least_samples = 20, least_time = 20 * TM_MILLISECOND;
/* Every program spends some time starting and compiling on threads without own code. */
enum { TIMES_MORE_WITHOUT_OWN_CODE = 25, OR_PERCENT_WITHOUT_OWN_CODE = 75 };
/* The second method is named too from this share on. */
static const double least_next_percent = 10;

static const char *describe(struct tm_pool *pool, const struct tm_suspects *suspects, const struct tm_suspect *hot,
                            bool is_time)
{
    struct tm_text text = {.pool = pool};
    tm_putf(&text, "%.0f%% of the ", tm_percent(hot->weight, suspects->total));
    tm_put(&text, is_time ? tm_format(pool, "CPU time (%s)", tm_time_in_words(pool, hot->weight)) : "profile");
    tm_putf(&text, " is in %s", tm_suspect_in_words(pool, hot));
    if (hot->callee)
        tm_putf(&text, ", mostly in %s", hot->callee);
    tm_put(&text, hot->is_own || !hot->is_function ? "." : ", with no method of yours on the stack.");
    const struct tm_suspect *next = tm_own_suspect(suspects, hot);
    double percent = next ? tm_percent(next->weight, suspects->total) : 0;
    if (next && percent >= least_next_percent)
        tm_putf(&text, " Next is %s with %.0f%%.", next->name, percent);
    return tm_text_string(&text);
}

static const char *advise(const struct tm_suspect *hot)
{
    if (hot->is_own && !hot->is_function)
        return "The trace lacks their names. On a recording with -p latency, `tracemill requests` gives the CPU time "
               "of each route.";
    if (!hot->is_function)
        return "See which threads run it; --symbols names native code, and --own says which code is yours.";
    if (!hot->is_own)
        return "See what calls it; if some of those callers are yours, say so with --own.";
    if (hot->callee)
        return "To use less CPU, make that call less often, keep its result, or give it less to do.";
    return "To use less CPU, start with that method's own loops, or call it less often.";
}

static const char *command_for(const struct tm_search *search, const struct tm_profile *cpu,
                               const struct tm_suspect *hot)
{
    const char *words[5] = {0}, **next = words;
    if (!tm_profile_is_untyped(cpu)) {
        *next++ = "-p";
        *next++ = "cpu";
    }
    if (hot->is_function) {
        *next++ = "--focus";
        *next = hot->name;
    }
    return tm_search_command(search, "top", words);
}

static void find(struct tm_search *search)
{
    const struct tm_profile *cpu = tm_search_profile(search, "cpu");
    if (!cpu)
        return;
    struct tm_suspects suspects = tm_find_suspects(search->pool, cpu, search->question.view);
    const struct tm_suspect *hot = tm_main_suspect(&suspects);
    bool is_time = tm_profile_is_time(cpu, tm_profile_text_column(cpu));
    int64_t least = is_time ? least_time : least_samples;
    if (hot && !hot->is_own && hot->weight < least * TIMES_MORE_WITHOUT_OWN_CODE &&
        tm_percent(hot->weight, suspects.total) < OR_PERCENT_WITHOUT_OWN_CODE)
        hot = tm_own_suspect(&suspects, NULL);
    if (!hot || hot->weight < least || tm_percent(hot->weight, suspects.total) < least_percent)
        return;
    tm_add_finding(search, (struct tm_finding){
                               .kind = TM_FINDING_HOT_CODE,
                               .time = is_time ? hot->weight : 0,
                               .message = describe(search->pool, &suspects, hot, is_time),
                               .advice = advise(hot),
                               .command = command_for(search, cpu, hot),
                               .place = {.profile = "cpu", .function = hot->is_function ? hot->name : NULL},
                           });
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, "cpu", read);
}

const struct tm_finder tm_hot_code_finder = {.plan = plan, .find = find, .takes_stored_profiles = true};
