/* warnings.c: what may mislead in `cpu` from thread samples. */
#include "profiles/cpu/builder.h"

#include "base/value.h"
#include "names/source_name.h"

/* Less than this share of cpu, or than this time, does not change what a reader concludes. */
enum { NOTABLE_PERCENT = 20, NOTABLE_TIME = 100000000 };

static bool is_notable(const struct tm_estimate_facts *facts, int64_t time)
{
    return time >= NOTABLE_TIME && tm_percent(time, facts->time) >= NOTABLE_PERCENT;
}

static const char *name_of(struct tm_pool *pool, const struct tm_profile *profile, struct tm_doubt doubt)
{
    struct tm_text name = {.pool = pool};
    tm_put_source_name(&name, tm_frame_name(profile->tree, doubt.frame));
    return tm_text_string(&name);
}

static void warn_of_functions(struct tm_notes *notes, const struct tm_profile *profile)
{
    const struct tm_estimate_facts *facts = &profile->estimate;
    if (is_notable(facts, facts->at_safe_point.time))
        tm_warn(
            notes, "%.0f%% of cpu was sampled at a safe point in %s, and may be the work of code that ran before it",
            tm_percent(facts->at_safe_point.time, facts->time), name_of(notes->pool, profile, facts->at_safe_point));
    if (facts->counters == TM_COUNTERS_OF_THREADS) /* no guess then adds time or loses it */
        return;
    if (is_notable(facts, facts->guessed_work.time))
        tm_warn(notes, "%.0f%% of cpu is in %s, which is only guessed to work; if it waits, name it with --wait-frame",
                tm_percent(facts->guessed_work.time, facts->time), name_of(notes->pool, profile, facts->guessed_work));
    if (is_notable(facts, facts->guessed_wait.time))
        tm_warn(notes, "cpu leaves out %s in long native calls such as %s; if one computes, name it with --work-frame",
                tm_value_text(notes->pool, tm_ms(facts->guessed_wait.total)),
                name_of(notes->pool, profile, facts->guessed_wait));
}

static const char *counters_command(struct tm_pool *pool, const struct tm_summary *summary)
{
    enum tm_tool tool = summary ? tm_tool_for(summary->traits.recorder, summary->system) : TM_TOOL_TRACEMILL;
    if (tool == TM_TOOL_TRACEMILL)
        return tm_recipe_command(pool, TM_RECIPE_CPU, tool);
    const char *both =
        tm_format(pool, "%s,%s", tm_recipes[TM_RECIPE_CPU].providers, tm_recipes[TM_RECIPE_COUNTERS].providers);
    return tm_providers_command(pool, both, tool);
}

void tm_warn_of_guesses(struct tm_notes *notes, const struct tm_profile *profile)
{
    const struct tm_estimate_facts *facts = &profile->estimate;
    warn_of_functions(notes, profile);
    if (is_notable(facts, facts->unsampled))
        tm_warn(notes,
                "%.0f%% of cpu is " TM_UNSAMPLED_MARK
                ": work that only the %s show, such as the sampler's and the JIT's",
                tm_percent(facts->unsampled, facts->time),
                facts->counters == TM_COUNTERS_OF_THREADS ? "threads' clocks" : "counters");
    if (facts->counters == TM_COUNTERS_IMPLAUSIBLE)
        tm_warn(notes,
                "the cpu-usage counter is far above what its samples allow, as under a CPU limit, so it is not used");
    else if (facts->is_crowded && facts->counters == TM_COUNTERS_ABSENT && facts->time >= NOTABLE_TIME)
        tm_warn(notes, "the machine was busy, so cpu's total may be too high; for the true one, record with `%s`",
                counters_command(notes->pool, profile->summary));
}
