#include "topics/diff/print.h"

#include <inttypes.h>
#include <math.h>

#include "topics/functions/print/changes.h"

enum { MOST_NAMED = 10 };
/* Recordings whose durations differ by no more than this part count as equally long. */
static const double LIKE_LENGTHS = 0.1;

static const char *const work_units[] = {[TM_PER_OPERATION] = "operation", [TM_PER_REQUEST] = "request"};

static struct tm_change_scale scale_of(const struct tm_diff *diff)
{
    return (struct tm_change_scale){.profile = diff->pair,
                                    .total = diff->total,
                                    .work = diff->new_work,
                                    .has_noise = diff->total.noise > 0 || diff->baselines > 1};
}

/* Such as `cpu per request`. */
static const char *subject_of(struct tm_pool *pool, const struct tm_diff *diff)
{
    const char *unit = work_units[diff->question.per];
    return unit ? tm_format(pool, "%s per %s", diff->pair->name, unit) : diff->pair->name;
}

static const char *verdict_of(struct tm_pool *pool, const struct tm_diff *diff)
{
    const char *subject = subject_of(pool, diff);
    const char *limit = tm_format(pool, "more than %g%% of the old total%s", diff->question.limit,
                                  scale_of(diff).has_noise ? " and more than noise" : "");
    if (!diff->fails)
        return tm_format(pool, "%s did not grow by %s", subject, limit);
    if (diff->total_fails)
        return tm_format(pool, "%s grew by %s", subject, limit);
    size_t count = diff->regressions.count;
    return tm_format(pool, "%s of %zu function%s grew by %s", subject, count, count == 1 ? "" : "s", limit);
}

static const char *describe(struct tm_pool *pool, const struct tm_diff *diff, const struct tm_change *change)
{
    struct tm_change_scale scale = scale_of(diff);
    struct tm_text line = {.pool = pool};
    tm_putf(&line, "%s went from %s to %s", change->name ? change->name : "the total",
            tm_change_text(pool, &scale, change->old), tm_change_text(pool, &scale, change->new));
    if (diff->total.old != 0)
        tm_putf(&line, ": %+.2f%% of the old total", tm_change_percent(&scale, change->change));
    if (diff->total.old != 0 && scale.has_noise)
        tm_putf(&line, ", where noise is %.2f%%", tm_change_percent(&scale, change->noise));
    return tm_text_string(&line);
}

static void describe_all(struct tm_pool *pool, const struct tm_diff *diff, const tm_changes *changes, tm_strings *lines)
{
    for (size_t i = 0; i < changes->count && i < MOST_NAMED; i++)
        TM_PUSH(pool, lines, describe(pool, diff, &changes->at[i]));
    if (changes->count > MOST_NAMED)
        TM_PUSH(pool, lines, tm_format(pool, "and %zu more, which --json has", changes->count - MOST_NAMED));
}

/* What the verdict cannot tell, or NULL. */
static const char *caveat_of(struct tm_pool *pool, const struct tm_diff *diff)
{
    struct tm_change_scale scale = scale_of(diff);
    bool is_of_time = tm_profile_is_time(diff->pair, TM_NEW) || strcmp(diff->pair->columns[0].type, "samples") == 0;
    if (diff->fails && diff->baselines == 1 && is_of_time && scale.has_noise)
        return "one baseline cannot show how much the machine's speed varies; give three or more";
    if (diff->grew_in_callees)
        return tm_format(pool,
                         "%s grew by %.2f%% of the old total with what it calls; with --own, library code counts for "
                         "the function of yours that called it",
                         diff->grew_in_callees->name, tm_change_percent(&scale, diff->grew_in_callees->change));
    double noise = tm_change_percent(&scale, diff->total.noise);
    if (!diff->fails && noise > diff->question.limit && !diff->question.how.normalize)
        return tm_format(pool,
                         "growth of the total by less than %.2f%% cannot be told from noise; more samples or "
                         "steadier baselines would show it",
                         noise);
    return NULL;
}

tm_strings tm_verdict_lines(struct tm_pool *pool, const struct tm_diff *diff)
{
    tm_strings lines = {0};
    TM_PUSH(pool, &lines, verdict_of(pool, diff));
    if (diff->total_fails)
        TM_PUSH(pool, &lines, describe(pool, diff, &diff->total));
    describe_all(pool, diff, &diff->regressions, &lines);
    const char *caveat = caveat_of(pool, diff);
    if (caveat)
        TM_PUSH(pool, &lines, caveat);
    return lines;
}

tm_strings tm_comparison_lines(struct tm_pool *pool, const struct tm_diff *diff)
{
    tm_strings lines = diff->question.has_limit ? tm_verdict_lines(pool, diff) : (tm_strings){0};
    if (!diff->total_fails && !diff->question.how.normalize)
        TM_PUSH(pool, &lines, describe(pool, diff, &diff->total));
    if (!diff->fails) {
        tm_changes grown = {0};
        TM_EACH(const struct tm_change, change, &diff->of_self)
            if (tm_grew_beyond_noise(change))
                TM_PUSH(pool, &grown, *change);
        describe_all(pool, diff, &grown, &lines);
    }
    return lines;
}

/* 0 unless all durations are known. */
static double new_length_to_old(const struct tm_diff *diff)
{
    double old_sum = 0;
    for (size_t i = 0; i < diff->baselines; i++) {
        if (diff->inputs[i].duration <= 0)
            return 0;
        old_sum += (double)diff->inputs[i].duration;
    }
    return (double)diff->inputs[diff->baselines].duration * (double)diff->baselines / old_sum;
}

const char *tm_scaling_text(struct tm_pool *pool, const struct tm_diff *diff)
{
    struct tm_text text = {.pool = pool};
    const char *unit = work_units[diff->question.per];
    double length = new_length_to_old(diff);
    if (diff->baselines > 1)
        tm_putf(&text, "The old weights are the mean of %zu baselines. ", diff->baselines);
    if (unit) {
        tm_putf(&text,
                "The old weights are scaled to the %" PRId64 " %s%s of the new side. The graph and its tables are for "
                "all of those, and the section Comparison is for one.",
                diff->new_work, unit, diff->new_work == 1 ? "" : "s");
    } else if (diff->question.how.normalize) {
        tm_put(&text, "The old weights are scaled to the new total, so a change is one of share, not of cost.");
    } else {
        tm_put(&text, "Nothing is scaled.");
        if (length > 0 && fabs(length - 1) > LIKE_LENGTHS)
            tm_putf(&text,
                    " The new recording is %.3g times as long as the old; if it did more or less work for that "
                    "reason, compare with --normalize or --per.",
                    length);
    }
    return tm_text_string(&text);
}

const char *tm_work_unit_name(enum tm_work_unit per)
{
    return work_units[per];
}

static void report_heading(struct tm_report *report, const char *title)
{
    if (tm_report_is_data(report))
        return;
    tm_report_section(report, NULL, title);
    tm_report_end(report);
}

static void report_verdict(struct tm_report *report, const struct tm_diff *diff)
{
    struct tm_pool *pool = tm_report_pool(report);
    struct tm_change_scale scale = scale_of(diff);
    tm_report_fact(report, "fail_above", NULL, tm_double(diff->question.limit));
    tm_report_fact(report, "failed", NULL, tm_bool(diff->fails));
    report_heading(report, tm_format(pool, "%s: %s", diff->fails ? "Failed" : "Passed", verdict_of(pool, diff)));
    tm_report_changes(report, &scale, &diff->regressions, SIZE_MAX, "regressions", NULL);
    const char *caveat = caveat_of(pool, diff);
    if (caveat)
        tm_report_say(report, "Note: %s.", caveat);
    report_heading(report, "Totals");
}

static void report_sides(struct tm_report *report, const struct tm_diff *diff)
{
    const struct tm_profile *pair = diff->pair;
    const struct tm_diff_question *question = &diff->question;
    if (question->new_snapshot) {
        tm_report_fact(report, "old_snapshot", "Old snapshot", tm_int(question->old_snapshot));
        tm_report_fact(report, "new_snapshot", "New snapshot", tm_int(question->new_snapshot));
    }
    tm_report_fact(report, "profile", "Profile", tm_string(pair->name));
    tm_report_fact(report, "unit", tm_profile_is_time(pair, TM_NEW) ? NULL : "Unit",
                   tm_string(tm_profile_display_unit(pair, TM_NEW)));
    tm_report_fact(report, "baselines", diff->baselines > 1 ? "Baselines" : NULL, tm_int((int64_t)diff->baselines));
    const char *unit = work_units[question->per];
    if (!unit)
        return;
    struct tm_pool *pool = tm_report_pool(report);
    tm_report_fact(report, "per", "Per", tm_string(unit));
    tm_report_fact(report, "old_count", tm_format(pool, "Old %ss", unit), tm_int(tm_round(diff->old_work)));
    tm_report_fact(report, "new_count", tm_format(pool, "New %ss", unit), tm_int(diff->new_work));
}

static void report_warnings(struct tm_report *report, const tm_strings *warnings)
{
    report_heading(report, "Warnings");
    TM_EACH(const char *const, warning, warnings)
        tm_report_name(report, *warning);
}

void tm_print_diff(struct tm_report *report, const struct tm_diff *diff, const tm_strings *warnings)
{
    struct tm_change_scale scale = scale_of(diff);
    tm_report_main(report, "by_self");
    if (diff->question.has_limit)
        report_verdict(report, diff);
    report_sides(report, diff);
    tm_report_totals(report, &scale, diff->lone_stacks);
    uint32_t rows = diff->question.view.rows;
    tm_report_changes(report, &scale, &diff->of_self, rows, "by_self", "Largest changes of self weight");
    tm_report_changes(report, &scale, &diff->of_total, rows, "by_total", "Largest changes of total weight");
    if (tm_report_format(report) == TM_TABLE_MARKDOWN && warnings->count)
        report_warnings(report, warnings);
}
