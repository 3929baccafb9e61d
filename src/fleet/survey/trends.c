#include "fleet/survey/trends.h"

#include <math.h>

#include "base/time_units.h"
#include "fleet/survey/commands.h"
#include "fleet/trend/gather.h"
#include "fleet/trend/report.h"
#include "fleet/trend/steps.h"

#define HOUR (3600 * TM_SECOND)
#define DAY (24 * HOUR)

enum { FEWEST_POINTS = 2 * TM_LASTING, MOST_PLOTS = 8 };
/* A step that a group has is told of the whole folder, unless it is this much larger in the group. */
static const double LOCAL_RATIO = 1.5;

struct asking {
    struct tm_pool *pool;
    struct tm_index *index;
    tm_strings own;
    struct tm_survey *survey;
    tm_survey_steps found;
};

static const char *group_of(const struct tm_entry *entry, const char *label)
{
    const char *value = label ? tm_entry_label(entry, label) : NULL;
    if (!value && label && strcmp(label, "process") == 0)
        value = entry->process;
    return value ? value : "";
}

/* Whether asking could find a step: some group has traces in enough intervals, and a label makes several groups. */
static bool can_show_steps(const struct asking *asking, const char *label, int64_t every)
{
    struct tm_pool *scratch = tm_pool_child(asking->pool);
    struct tm_interner groups = tm_interner_make(scratch), points = tm_interner_make(scratch);
    tm_ids lengths = {0};
    size_t group_count = 0, longest = 0;
    TM_EACH(const struct tm_surveyed_trace, trace, &asking->survey->traces) {
        if (!trace->counts || trace->entry.start_utc == TM_UNKNOWN)
            continue;
        uint32_t group = tm_intern_string(&groups, group_of(&trace->entry, label));
        int64_t point[] = {group, trace->entry.start_utc / every};
        if (tm_interner_find(&points, point, sizeof point) != TM_ABSENT)
            continue;
        tm_intern(&points, point, sizeof point);
        TM_COVER(scratch, &lengths, group);
        group_count += lengths.at[group]++ == 0;
        longest = TM_MAX(longest, lengths.at[group]);
    }
    tm_pool_destroy(scratch);
    return longest >= FEWEST_POINTS && (!label || group_count > 1);
}

static const char *command_for(const struct asking *asking, const struct tm_trend_choice *choice)
{
    struct tm_text line = tm_folder_command(asking->pool, "trend", asking->survey->folder);
    tm_put_command_option(&line, "-p", choice->profile);
    if (choice->label)
        tm_put_command_option(&line, "--by", choice->label);
    if (asking->survey->every == HOUR)
        tm_put_command_option(&line, "--every", "1h");
    TM_EACH(const char *const, prefix, &choice->own)
        tm_put_command_option(&line, "--own", *prefix);
    return tm_text_string(&line);
}

static const char *plot_of(struct tm_pool *scratch, const struct tm_trend *trend, const char *profile,
                           const char *function)
{
    struct tm_trend of_function = {0};
    TM_EACH(const struct tm_trend_series, series, &trend->series)
        if (strcmp(series->function, function) == 0)
            TM_PUSH(scratch, &of_function.series, *series);
    struct tm_text plot = {.pool = scratch};
    tm_plot_trend(scratch, &plot, &of_function, &(struct tm_trend_heading){.profile = profile});
    return tm_text_string(&plot);
}

/* A question that the folder cannot answer has no steps. `trend` gives its warnings to whoever runs the command. */
static void ask(struct asking *asking, const char *profile, const char *label)
{
    struct tm_pool *scratch = tm_pool_child(asking->pool);
    struct tm_notes dropped = {.pool = scratch};
    struct tm_error ignored = {0};
    struct tm_trend_choice choice = {.profile = profile, .label = label};
    if (strcmp(profile, TM_GC_TREND) != 0)
        choice.own = asking->own;
    struct tm_trend_question question = {.every = asking->survey->every};
    struct tm_trend trend = {0};
    if (tm_gather_trend(scratch, asking->index, &choice, &question, &dropped, &ignored))
        trend = tm_find_trend(scratch, &question);
    const char *command = command_for(asking, &choice);
    TM_EACH(const struct tm_trend_change, change, &trend.changes) {
        if (change->follows_others)
            continue;
        struct tm_survey_step step = {.change = *change, .profile = profile, .label = label, .command = command};
        step.change.group = tm_copy_string(asking->pool, change->group);
        step.change.function = tm_copy_string(asking->pool, change->function);
        if (change - trend.changes.at < MOST_PLOTS)
            step.plot = tm_copy_string(asking->pool, plot_of(scratch, &trend, profile, change->function));
        TM_PUSH(asking->pool, &asking->found, step);
    }
    tm_pool_destroy(scratch);
}

/* Of the profile that `trend` opens by itself, of CPU time and allocations, and of pauses. */
static void ask_by(struct asking *asking, const char *label)
{
    if (!can_show_steps(asking, label, asking->survey->every))
        return;
    const tm_strings *profiles = tm_index_profiles(asking->index);
    TM_EACH(const char *const, profile, profiles)
        if (profile == profiles->at || strcmp(*profile, "cpu") == 0 || strcmp(*profile, "alloc") == 0)
            ask(asking, *profile, label);
    ask(asking, TM_GC_TREND, label);
}

static bool is_rise(const struct tm_trend_change *change)
{
    return change->after_percent > change->before_percent;
}

bool tm_step_is_alarm(const struct tm_survey_step *step)
{
    const struct tm_trend_change *change = &step->change;
    return is_rise(change) && change->until_utc == TM_UNKNOWN && !change->method_changed;
}

static double size_of(const struct tm_survey_step *step)
{
    return fabs(step->change.after_percent - step->change.before_percent) * (step->label ? 1 : LOCAL_RATIO);
}

static int by_rank(const void *left, const void *right, void *unused)
{
    const struct tm_survey_step *a = left, *b = right;
    if (tm_step_is_alarm(a) != tm_step_is_alarm(b))
        return tm_step_is_alarm(a) ? -1 : 1;
    return TM_COMPARE(size_of(b), size_of(a));
}

static bool holds_middle_of(const struct tm_trend_change *drift, const struct tm_trend_change *other)
{
    int64_t middle = other->since_utc + (other->end_utc - other->since_utc) / 2;
    return drift->since_utc <= middle && middle <= drift->end_utc;
}

/* The ends of a drift are estimates, so they differ between groups that have the same one. */
static int64_t time_to_match(const tm_survey_steps *kept, const struct tm_survey_step *step)
{
    const struct tm_trend_change *change = &step->change;
    if (!tm_is_drift(change))
        return change->since_utc;
    TM_EACH(const struct tm_survey_step, other, kept)
        if (tm_is_drift(&other->change) && strcmp(other->change.function, change->function) == 0 &&
            strcmp(other->profile, step->profile) == 0 && is_rise(&other->change) == is_rise(change) &&
            holds_middle_of(&other->change, change) && holds_middle_of(change, &other->change))
            return other->change.since_utc;
    return change->since_utc;
}

static tm_survey_steps keep_each_once(struct tm_pool *pool, const tm_survey_steps *ranked)
{
    struct tm_interner seen = tm_interner_make(pool);
    tm_survey_steps kept = {0};
    TM_EACH(const struct tm_survey_step, step, ranked) {
        const struct tm_trend_change *change = &step->change;
        const char *key =
            tm_format(pool, "%s %lld %d %s %s", tm_change_kind(change), (long long)time_to_match(&kept, step),
                      is_rise(change), step->profile, change->function);
        size_t place = tm_intern_string(&seen, key) - 1;
        if (place >= kept.count)
            TM_PUSH(pool, &kept, *step);
        else if (kept.at[place].label == step->label)
            kept.at[place].other_groups++;
    }
    return kept;
}

void tm_survey_trends(struct tm_pool *pool, struct tm_index *index, tm_strings own, struct tm_survey *survey)
{
    struct asking asking = {.pool = pool, .index = index, .own = own, .survey = survey};
    if (can_show_steps(&asking, NULL, DAY))
        survey->every = DAY;
    else if (can_show_steps(&asking, NULL, HOUR))
        survey->every = HOUR;
    else
        return;
    ask_by(&asking, NULL);
    TM_EACH(const char *const, key, &survey->label_keys)
        if (strcmp(*key, "process") != 0)
            ask_by(&asking, *key);
    ask_by(&asking, "process");
    TM_SORT(pool, &asking.found, by_rank, NULL);
    survey->steps = keep_each_once(pool, &asking.found);
}
