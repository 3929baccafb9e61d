#include "topics/functions/print/changes.h"

#include <math.h>

#include "topics/functions/print/heading.h"

/* The share of one operation may be far less than a unit. Below this many, people get fractions. */
static const double FEW_UNITS = 10;

static struct tm_value value_for_people(struct tm_pool *pool, const struct tm_change_scale *scale, double weight)
{
    struct tm_value whole = tm_weight_value(scale->profile, tm_round(weight));
    if (!scale->work)
        return whole;
    double each = weight / (double)scale->work;
    if (whole.kind == TM_VALUE_INT)
        return tm_real(each);
    bool is_bytes = whole.kind == TM_VALUE_BYTES;
    if (each != 0 && fabs(each) < FEW_UNITS)
        return tm_string(tm_format(pool, "%.2f %s", each, is_bytes ? "B" : "ns"));
    return is_bytes ? tm_bytes(tm_round(each)) : tm_ms(tm_round(each));
}

static struct tm_value value_of(struct tm_report *report, const struct tm_change_scale *scale, double weight)
{
    if (!scale->work || !tm_report_is_data(report))
        return value_for_people(tm_report_pool(report), scale, weight);
    bool is_time = tm_profile_is_time(scale->profile, TM_NEW);
    return tm_double(weight / (double)scale->work / (is_time ? 1000 : 1));
}

const char *tm_change_text(struct tm_pool *pool, const struct tm_change_scale *scale, double weight)
{
    struct tm_value value = value_for_people(pool, scale, weight);
    const char *text = tm_value_text(pool, value), *unit = tm_profile_display_unit(scale->profile, TM_NEW);
    bool lacks_unit = value.kind == TM_VALUE_INT || value.kind == TM_VALUE_REAL;
    return lacks_unit ? tm_format(pool, "%s %s", text, unit) : text;
}

double tm_change_percent(const struct tm_change_scale *scale, double weight)
{
    return scale->total.old != 0 ? 100 * weight / scale->total.old : 0;
}

void tm_report_changes(struct tm_report *report, const struct tm_change_scale *scale, const tm_changes *changes,
                       size_t rows, const char *key, const char *title)
{
    const struct tm_report_column columns[] = {
        {.key = "change", .title = "change"},
        {.key = "change_percent", .title = "of old total"},
        {.title = scale->has_noise ? "noise" : NULL},
        {.key = "old", .title = "old"},
        {.key = "new", .title = "new"},
        {.key = "name", .title = "name"},
        {.key = "noise"}, /* last, so that the other columns of CSV keep their places */
    };
    TM_REPORT_TABLE(report, key, title, columns);
    for (size_t i = 0; i < changes->count && i < rows; i++) {
        const struct tm_change *row = &changes->at[i];
        struct tm_value noise = value_of(report, scale, row->noise);
        TM_REPORT_ROW(report, value_of(report, scale, row->change), tm_share(tm_change_percent(scale, row->change)),
                      noise, value_of(report, scale, row->old), value_of(report, scale, row->new), tm_string(row->name),
                      noise);
    }
    tm_report_end(report);
}

void tm_report_totals(struct tm_report *report, const struct tm_change_scale *scale, struct tm_lone_stacks lone)
{
    const struct tm_change *total = &scale->total;
    tm_report_fact(report, "old_total", "Old total", value_of(report, scale, total->old));
    tm_report_fact(report, "new_total", "New total", value_of(report, scale, total->new));
    tm_report_fact(report, "change_percent", "Change", tm_share(tm_change_percent(scale, total->change)));
    tm_report_fact(report, "noise_percent", scale->has_noise ? "Noise" : NULL,
                   tm_share(tm_change_percent(scale, total->noise)));
    tm_report_fact(report, "stacks_only_old", "Stacks only in the old", tm_int(lone.only_old));
    tm_report_fact(report, "stacks_only_new", "Stacks only in the new", tm_int(lone.only_new));
}

void tm_report_growth(struct tm_report *report, const struct tm_profile *pair, uint32_t rows)
{
    struct tm_pool *pool = tm_report_pool(report);
    struct tm_aligned aligned = {.profile = pair, .sides = 2, .scales = (double[]){1, 1}};
    struct tm_change_scale scale = {.profile = pair, .total = tm_change_of_total(pool, &aligned)};
    tm_report_totals(report, &scale, tm_count_lone_stacks(&aligned));
    tm_changes changes = tm_find_changes(pool, &aligned, (struct tm_view_options){0}, TM_TOTAL_WEIGHT);
    tm_changes grew = {0}, shrank = {0};
    TM_EACH(const struct tm_change, change, &changes) {
        tm_changes *list = change->change > 0 ? &grew : &shrank;
        TM_PUSH(pool, list, *change);
    }
    tm_report_changes(report, &scale, &grew, rows, "grew", "Grew most");
    tm_report_changes(report, &scale, &shrank, rows, "shrank", "Shrank most");
}
