#include "profiles/figures.h"
#include "topics/findings/finder.h"
#include "topics/functions/suspects.h"

/* Programs probe for files and cancel tasks as they start and stop, which stays below this many. */
static const int64_t least_count = 50;
/* A long recording collects that many from stray timeouts. */
static const double least_per_second = 2;
/* A method with less of all throws is not their cause. */
static const double least_thrower_percent = 5;
/* No event says how long a throw took. This is the usual order of magnitude, and serves only to rank the finding. */
static const int64_t nanoseconds_per_throw = 25000;

/* Each await on an exception's way throws it again. A stored profile cannot tell those throws from the first. */
static const struct tm_profile *first_throws(struct tm_search *search, const struct tm_profile *all)
{
    if (search->trace->kind != TM_TRACE_RECORDED)
        return all;
    struct tm_error ignored = {0};
    struct tm_profile_options options = search->question.profile;
    options.name = "exceptions";
    options.no_rethrows = true;
    const struct tm_profile *first = tm_trace_profile(search->trace, &options, &ignored);
    return first ? first : all;
}

static void put_rate(struct tm_text *text, int64_t count, int64_t duration)
{
    tm_putf(text, "%s exceptions were thrown", tm_count_in_words(text->pool, count));
    if (duration) {
        double per_second = TM_MIN((double)count * 1e9 / (double)duration, 1e15);
        tm_putf(text, ", %s a second", tm_count_in_words(text->pool, (int64_t)(per_second + 0.5)));
    }
    tm_put(text, ".");
}

static void put_thrower(struct tm_text *text, const struct tm_suspect *thrower)
{
    struct tm_pool *pool = text->pool;
    if (thrower->type)
        tm_putf(text, " %s %s %s", tm_count_in_words(pool, thrower->type_weight),
                thrower->type_weight == 1 ? "is" : "are", thrower->type);
    else
        tm_putf(text, " %s come", tm_count_in_words(pool, thrower->weight));
    tm_putf(text, " from %s", tm_suspect_in_words(pool, thrower));
    tm_put(text, thrower->callee ? tm_format(pool, ", thrown inside %s.", thrower->callee) : ".");
}

/* What a library throws in a continuation has no own code on its stack until an await throws it again. */
static const struct tm_suspect *find_awaiter(struct tm_search *search, const struct tm_profile *all,
                                             const struct tm_suspect *thrower)
{
    struct tm_suspects suspects = tm_find_suspects(search->pool, all, search->question.view);
    const struct tm_suspect *own = tm_own_suspect(&suspects, NULL);
    return own && own->weight >= thrower->weight / 2 ? own : NULL;
}

/* Returns the function to look at, or NULL. */
static const char *name_thrower(struct tm_search *search, const struct tm_profile *all,
                                const struct tm_suspect *thrower, struct tm_text *message)
{
    put_thrower(message, thrower);
    const struct tm_suspect *awaiter = thrower->is_own ? NULL : find_awaiter(search, all, thrower);
    if (awaiter)
        tm_putf(message, " Your method that sees the most is %s.", awaiter->name);
    const struct tm_suspect *named = awaiter ? awaiter : thrower;
    return named->is_function ? named->name : NULL;
}

static void find(struct tm_search *search)
{
    const struct tm_profile *all = tm_search_profile(search, "exceptions");
    if (!all || tm_profile_total(all, 0) < least_count)
        return;
    const struct tm_profile *first = first_throws(search, all);
    struct tm_suspects throwers = tm_find_suspects(search->pool, first, search->question.view);
    const struct tm_suspect *thrower = tm_main_suspect(&throwers);
    int64_t duration = tm_search_duration(search);
    if (!thrower || throwers.total < least_count || (double)throwers.total < least_per_second * (double)duration / 1e9)
        return;
    struct tm_text message = {.pool = search->pool};
    put_rate(&message, throwers.total, duration);
    const char *function = NULL;
    if (tm_percent(throwers.heaviest.at[0].weight, throwers.total) < least_thrower_percent)
        tm_putf(&message, " They come from many methods, none of which has %.0f%% of them.", least_thrower_percent);
    else
        function = name_thrower(search, all, thrower, &message);
    int64_t throws = tm_profile_total(all, 0);
    tm_add_finding(
        search,
        (struct tm_finding){
            .kind = TM_FINDING_EXCEPTIONS,
            .time = TM_MIN(throws, INT64_MAX / nanoseconds_per_throw) * nanoseconds_per_throw,
            .message = tm_text_string(&message),
            .advice = "Fix what fails or, where failure is normal, test for it without a throw, as TryParse does.",
            .command = TM_COMMAND(search, "top", "-p", "exceptions", throwers.total < throws ? "--no-rethrows" : NULL),
            .place = {.profile = "exceptions", .function = function},
        });
}

static void plan(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read)
{
    tm_plan_figures(pool, &question->profile, "exceptions", read);
}

const struct tm_finder tm_exceptions_finder = {.plan = plan, .find = find, .takes_stored_profiles = true};
