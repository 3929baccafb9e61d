/* findings.c: the findings `compilation` and `start-up`, from the answer that `jit` prints. */
#include "base/time_units.h"
#include "topics/findings/finder.h"
#include "topics/jit/jit.h"

/* Less than this is what even the smallest program compiles. */
static const int64_t least_compiling = 100 * TM_MILLISECOND;
/* Of the recording's length. Below it, compiling is the trickle that every warm service has. */
static const double least_compiling_percent = 2;
/* A person notices this delay. */
static const int64_t slow_constructor = 150 * TM_MILLISECOND;
/* The framework's slowest static constructors take about 100 ms on a busy machine. */
static const int64_t slow_library_constructor = 300 * TM_MILLISECOND;
/* Loading an assembly takes about a millisecond, and a web service loads about a hundred. */
static const int64_t slow_loading = 300 * TM_MILLISECOND;
/* A small web service spends half of this on its start. */
static const int64_t slow_preparing = 750 * TM_MILLISECOND;
/* Of the start. Below it, the program is slow for other reasons, or was long at work when it loaded more code. */
static const double least_preparing_percent = 40;
/* A method with less of the time is not what a reader should look at. */
static const double least_caller_percent = 10;

#define READY_TO_RUN "Publish with ReadyToRun (-p:PublishReadyToRun=true), so that this code is compiled ahead of time."

static void put_caller(struct tm_text *message, const struct tm_shares *callers, int64_t total)
{
    const struct tm_time_share *caller = tm_largest_share(callers);
    if (caller && tm_percent(caller->time, total) >= least_caller_percent)
        tm_putf(message, ", %s of it under %s", tm_time_in_words(message->pool, caller->time), caller->name);
}

static const char *compilation_advice(const struct tm_jit_costs *costs)
{
    if (costs->generated.time > costs->total.time / 2)
        return "Keep compiled expressions, regular expressions and serializers, in place of making them again.";
    if (costs->awaited.time > costs->total.time / 2)
        return READY_TO_RUN;
    return "This ends as the program warms up; record later to see its steady state.";
}

static void find_compilation(struct tm_search *search, const struct tm_jit_costs *costs)
{
    struct tm_pool *pool = search->pool;
    const struct tm_summary *summary = search->trace->summary;
    int64_t time = costs->total.time;
    if (time < least_compiling || tm_percent(time, summary->to - summary->from) < least_compiling_percent)
        return;
    struct tm_text message = {.pool = pool};
    tm_putf(&message, "%s compilations took %s", tm_count_in_words(pool, costs->total.count),
            tm_time_in_words(pool, time));
    put_caller(&message, &costs->callers, time);
    if (costs->generated.time > time / 2)
        tm_putf(&message, ". %s of them were of code that the program generated.",
                tm_count_in_words(pool, costs->generated.count));
    else if (costs->awaited.time > time / 2)
        tm_putf(&message, ". The program's threads waited for %.0f%% of that.", tm_percent(costs->awaited.time, time));
    else
        tm_putf(&message, ". %.0f%% of that optimised code that was already running.",
                tm_percent(time - costs->awaited.time, time));
    tm_add_finding(search, (struct tm_finding){.kind = TM_FINDING_COMPILATION,
                                               .time = time,
                                               .message = tm_text_string(&message),
                                               .advice = compilation_advice(costs),
                                               .command = TM_COMMAND(search, "jit", NULL)});
}

static bool is_slow_constructor(const struct tm_time_share *constructor)
{
    return constructor->time >= (constructor->is_own ? slow_constructor : slow_library_constructor);
}

/* The longest of the slow ones, or else the longest; NULL if there is none. */
static const struct tm_time_share *worst_constructor(const struct tm_start_up *start)
{
    TM_EACH_ROW(const struct tm_time_share, constructor, &start->constructors.rows)
        if (is_slow_constructor(constructor))
            return constructor;
    return tm_largest_share(&start->constructors);
}

static void put_constructor(struct tm_text *message, const struct tm_start_up *start)
{
    const struct tm_time_share *slowest = worst_constructor(start);
    tm_putf(message, "the static constructor %s took %s", slowest->name,
            tm_time_in_words(message->pool, slowest->time));
    if (start->constructors.time > 2 * slowest->time)
        tm_putf(message, " (all of them %s)", tm_time_in_words(message->pool, start->constructors.time));
}

static void put_loading(struct tm_text *message, const struct tm_start_up *start)
{
    struct tm_pool *pool = message->pool;
    const struct tm_time_share *slowest = tm_largest_share(&start->assemblies);
    tm_putf(message, "loading assemblies took %s (%s %s", tm_time_in_words(pool, start->assemblies.time), slowest->name,
            tm_time_in_words(pool, slowest->time));
    tm_put(message, slowest->caller ? tm_format(pool, ", for %s)", slowest->caller) : ")");
}

static void put_compiling(struct tm_text *message, const struct tm_start_up *start)
{
    struct tm_pool *pool = message->pool;
    tm_putf(message, "compiling %s methods took %s", tm_count_in_words(pool, start->methods),
            tm_time_in_words(pool, start->compiling));
    put_caller(message, &start->callers, start->compiling);
}

struct cause {
    bool is_slow;
    int64_t time;
    void (*put)(struct tm_text *message, const struct tm_start_up *start);
    const char *advice;
};

static int slow_and_long_first(const void *left, const void *right, void *unused)
{
    const struct cause *a = left, *b = right;
    return a->is_slow != b->is_slow ? TM_COMPARE(b->is_slow, a->is_slow) : TM_COMPARE(b->time, a->time);
}

static void find_start_up(struct tm_search *search, const struct tm_start_up *start)
{
    const struct tm_time_share *constructor = worst_constructor(start);
    int64_t constructing = constructor ? constructor->time : 0;
    bool prepares_long = start->preparing >= slow_preparing &&
                         tm_percent(start->preparing, start->to - start->from) >= least_preparing_percent;
    struct cause causes[] = {
        {.is_slow = constructor && is_slow_constructor(constructor),
         .time = constructing,
         .put = put_constructor,
         .advice =
             "Move that work out of the static constructor: do it at build time, in the background, or in parts."},
        {.is_slow = start->assemblies.time >= slow_loading,
         .time = start->assemblies.time,
         .put = put_loading,
         .advice = "Load fewer assemblies at the start, and check handlers of AssemblyResolve and Resolving."},
        {.is_slow = prepares_long, .time = start->compiling, .put = put_compiling, .advice = READY_TO_RUN},
    };
    tm_sort(search->pool, causes, TM_COUNT(causes), sizeof *causes, slow_and_long_first, NULL);
    if (!causes[0].is_slow)
        return;
    struct tm_text message = {.pool = search->pool};
    tm_putf(&message,
            "%s was slow to start: ", tm_process_name(tm_summary_process(search->trace->summary, start->process)));
    causes[0].put(&message, start);
    if (causes[1].time >= least_compiling) {
        tm_put(&message, ", and ");
        causes[1].put(&message, start);
    }
    tm_put(&message, ".");
    tm_add_finding(search,
                   (struct tm_finding){.kind = TM_FINDING_START_UP,
                                       .time = tm_add(start->preparing, constructing),
                                       .message = tm_text_string(&message),
                                       .advice = causes[0].advice,
                                       .command = TM_COMMAND(search, "jit", NULL),
                                       .place = {.profile = start->profile, .from = start->from, .to = start->to}});
}

static void find(struct tm_search *search)
{
    const struct tm_jit_costs *costs = tm_search_ask(search, &tm_jit_topic, NULL);
    if (!costs)
        return;
    find_compilation(search, costs);
    if (costs->start_up)
        find_start_up(search, costs->start_up);
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_topic(pool, &tm_jit_topic, question, read);
}

const struct tm_finder tm_jit_finder = {.plan = plan, .find = find};
