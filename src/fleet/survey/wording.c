#include "fleet/survey/wording.h"

#include <math.h>

#include "fleet/survey/outliers.h"
#include "fleet/survey/trends.h"
#include "fleet/trend/report.h"
#include "fleet/trend/steps.h"
#include "topics/findings/finder.h"

enum { MOST_NAMES = 4 }; /* of processes or labels */

const char *tm_traces_in_words(struct tm_pool *pool, size_t count)
{
    return tm_format(pool, "%s trace%s", tm_count_in_words(pool, (int64_t)count), count == 1 ? "" : "s");
}

const char *tm_amount_in_words(struct tm_pool *pool, const struct tm_peer_figure *figure, double amount)
{
    const double largest = 1e12; /* it fits an integer, also as nanoseconds */
    amount = fmin(amount, largest);
    if (strcmp(figure->unit, "ms") == 0)
        return tm_time_in_words(pool, llround(amount * 1e6));
    if (strcmp(figure->unit, "bytes") == 0)
        return tm_bytes_in_words(pool, llround(amount));
    return amount < 10 ? tm_format(pool, "%.2g", amount) : tm_count_in_words(pool, llround(amount));
}

static void put_rate(struct tm_text *out, const struct tm_peer_figure *figure, double rate)
{
    tm_putf(out, "%s %s per second", tm_amount_in_words(out->pool, figure, rate), figure->words);
}

static const char *step_in_words(struct tm_pool *pool, const struct tm_survey_step *step)
{
    const struct tm_trend_change *change = &step->change;
    bool is_of_pauses = strcmp(step->profile, TM_GC_PART) == 0;
    struct tm_text text = {.pool = pool};
    if (step->label)
        tm_putf(&text, "%s=%s", step->label, change->group);
    if (step->other_groups)
        tm_putf(&text, " (and %zu more)", step->other_groups);
    const char *since = tm_trend_time(pool, change->since_utc);
    bool is_rise = change->after_percent > change->before_percent;
    if (tm_is_drift(change))
        tm_putf(&text, "%s %s and %s, %s drifted %s", step->label ? ": between" : "Between", since,
                tm_trend_time(pool, change->end_utc), change->function, is_rise ? "up" : "down");
    else
        tm_putf(&text, "%s %s, %s %s", step->label ? ": on" : "On", since, change->function, is_rise ? "rose" : "fell");
    tm_putf(&text, " from %.1f%% to %.1f%% of %s", change->before_percent, change->after_percent,
            is_of_pauses ? "the time" : step->profile);
    if (change->until_utc != TM_UNKNOWN)
        tm_putf(&text, ", until %s", tm_trend_time(pool, change->until_utc));
    tm_put(&text, change->method_changed ? "; tracemill's method changed then." : ".");
    return tm_text_string(&text);
}

tm_survey_findings tm_word_steps(struct tm_pool *pool, const struct tm_survey *survey)
{
    tm_survey_findings findings = {0};
    TM_EACH(const struct tm_survey_step, step, &survey->steps) {
        struct tm_survey_finding finding = {
            .kind = tm_change_kind(&step->change),
            .is_alarm = tm_step_is_alarm(step),
            .message = step_in_words(pool, step),
            .advice = tm_is_drift(&step->change)
                          ? "Look for what changes gradually, such as the load or the size of a cache."
                          : "Look at what was deployed or changed then.",
            .command = step->command,
            .profile = step->profile,
            .function = strcmp(step->profile, TM_GC_PART) == 0 ? NULL : step->change.function,
        };
        TM_PUSH(pool, &findings, finding);
    }
    return findings;
}

static struct tm_survey_finding word_outlier(struct tm_pool *pool, const struct tm_outlier *outlier)
{
    const struct tm_peer_figure *figure = &tm_peer_figures[outlier->figure];
    const struct tm_trace_figure *own = &outlier->trace->figures[outlier->figure];
    const char *name = outlier->trace->entry.name, *peers = tm_count_in_words(pool, (int64_t)outlier->peers);
    struct tm_text text = {.pool = pool};
    tm_putf(&text, "%s has ", name);
    put_rate(&text, figure, own->per_second);
    if (outlier->median > 0)
        tm_putf(&text, ", where %s is usual among its %s peers", tm_amount_in_words(pool, figure, outlier->median),
                peers);
    else
        tm_putf(&text, ", where most of its %s peers recorded none", peers);
    if (own->function)
        tm_putf(&text, "; the largest part is in %s", own->function);
    tm_put_char(&text, '.');
    return (struct tm_survey_finding){
        .kind = "outlier",
        .is_alarm = true,
        .message = tm_text_string(&text),
        .advice = "Compare its load, its settings and the events that it recorded with those of its peers.",
        .command = outlier->command,
        .profile = figure->profile,
        .function = own->function,
        .trace = name,
        .entry = &outlier->trace->entry};
}

tm_survey_findings tm_word_outliers(struct tm_pool *pool, const struct tm_survey *survey)
{
    tm_survey_findings findings = {0};
    size_t *places = TM_ARRAY(pool, size_t, survey->traces.count + 1); /* by trace: of its finding, from 1 */
    TM_EACH(const struct tm_outlier, outlier, &survey->outliers) {
        size_t *place = &places[outlier->trace - survey->traces.at];
        if (!*place) {
            TM_PUSH(pool, &findings, word_outlier(pool, outlier));
            *place = findings.count;
            continue;
        }
        struct tm_text text = {.pool = pool};
        tm_putf(&text, "%s Also ", findings.at[*place - 1].message);
        put_rate(&text, &tm_peer_figures[outlier->figure], outlier->trace->figures[outlier->figure].per_second);
        tm_put_char(&text, '.');
        findings.at[*place - 1].message = tm_text_string(&text);
    }
    return findings;
}

static const char *sum_in_words(struct tm_pool *pool, const struct tm_survey_sum *sum)
{
    const struct tm_function_share *any = &sum->heaviest, *own = &sum->heaviest_own;
    struct tm_text text = {.pool = pool};
    tm_putf(&text, "%s, in %s", sum->profile, tm_traces_in_words(pool, sum->traces));
    if (sum->figure && !isnan(sum->per_second)) {
        tm_put(&text, ": ");
        put_rate(&text, sum->figure, sum->per_second);
    }
    if (any->name)
        tm_putf(&text, "; %.0f%% is in %s", any->percent, any->name);
    if (own->name && (!any->name || strcmp(own->name, any->name) != 0))
        tm_putf(&text, "; of your methods, %s answers for %.0f%%", own->name, own->percent);
    tm_put_char(&text, '.');
    return tm_text_string(&text);
}

tm_survey_findings tm_word_sums(struct tm_pool *pool, const struct tm_survey *survey)
{
    tm_survey_findings findings = {0};
    TM_EACH(const struct tm_survey_sum, sum, &survey->sums) {
        struct tm_survey_finding finding = {
            .kind = "sum",
            .message = sum_in_words(pool, sum),
            .advice = "Add --by trace to the command to see how the traces share it.",
            .command = sum->command,
            .profile = sum->profile,
            .function = sum->heaviest_own.name ? sum->heaviest_own.name : sum->heaviest.name,
        };
        TM_PUSH(pool, &findings, finding);
    }
    return findings;
}

static void put_names(struct tm_text *out, const char *what, const tm_strings *names)
{
    for (size_t i = 0; i < TM_MIN(names->count, MOST_NAMES); i++)
        tm_putf(out, "%s %s", i ? "," : what, names->at[i]);
    if (names->count > MOST_NAMES)
        tm_putf(out, " and %zu more", names->count - MOST_NAMES);
}

const char *tm_word_contents(struct tm_pool *pool, const struct tm_survey *survey)
{
    struct tm_text text = {.pool = pool};
    tm_putf(&text, "A batch of %s", tm_traces_in_words(pool, survey->counted));
    put_names(&text, " of", &survey->processes);
    if (survey->covered > 0)
        tm_putf(&text, ", %s in all", tm_value_text(pool, tm_ms(survey->covered)));
    if (survey->first_utc != TM_UNKNOWN)
        tm_putf(&text, ", from %s", tm_trend_time(pool, survey->first_utc));
    if (survey->last_utc != survey->first_utc)
        tm_putf(&text, " to %s", tm_trend_time(pool, survey->last_utc));
    put_names(&text, "; labels:", &survey->label_keys);
    return tm_text_string(&text);
}

const char *tm_word_lack_of_steps(struct tm_pool *pool, const struct tm_survey *survey)
{
    if (survey->every)
        return "No share made a lasting step or drifted.";
    return tm_format(pool, "Cannot tell: that takes traces from %d different hours or days.", 2 * TM_LASTING);
}

const char *tm_word_lack_of_outliers(struct tm_pool *pool, const struct tm_survey *survey)
{
    if (survey->compared)
        return tm_format(pool, "None of the %s with peers does.", tm_traces_in_words(pool, survey->compared));
    return tm_format(pool, "Cannot tell: that takes %d whole traces of one program.", TM_FEWEST_COMPARED);
}

const char *tm_word_not_stored(struct tm_pool *pool, const struct tm_survey *survey)
{
    if (!survey->not_stored.count)
        return NULL;
    return tm_format(pool, "Not stored, so not compared: %s; `batch -p cpu,alloc,contention,exceptions` stores them",
                     tm_value_text(pool, tm_list(&survey->not_stored)));
}

const char *tm_word_faults(struct tm_pool *pool, const struct tm_survey *survey)
{
    struct tm_text faults = {.pool = pool};
    if (survey->with_loss)
        tm_put_item(&faults, tm_format(pool, "%zu cut or with lost events", survey->with_loss));
    if (survey->failed)
        tm_put_item(&faults, tm_format(pool, "%zu more that failed", survey->failed));
    if (survey->copies)
        tm_put_item(&faults, tm_format(pool, "%zu left out as copies", survey->copies));
    return faults.size ? tm_format(pool, "Traces: %s", tm_text_string(&faults)) : NULL;
}
