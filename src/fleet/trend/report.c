#include "fleet/trend/report.h"

#include <math.h>

#include "base/clock.h"

static const char *const row_keys[] = {"group", "start_utc", "traces", "function", "value", "percent"};

struct row {
    struct tm_value cells[TM_COUNT(row_keys)];
};

const char *tm_trend_time(struct tm_pool *pool, int64_t utc)
{
    struct tm_text text = {.pool = pool};
    tm_put_utc(&text, utc);
    const char *whole = tm_text_string(&text);
    int size = (int)strlen(strstr(whole, "T00:00:00") ? "2026-01-02" : "2026-01-02T03:04:05");
    return tm_format(pool, "%.*s", size, whole);
}

static int64_t value_at(const struct tm_trend_series *series, size_t index)
{
    double value = round(series->shares[index] * series->group->points.at[index].total);
    return fabs(value) < 0x1p63 ? (int64_t)value : INT64_MAX;
}

static struct row row_at(const struct tm_trend_series *series, size_t index)
{
    const struct tm_trend_point *point = &series->group->points.at[index];
    return (struct row){{tm_string(series->group->name), tm_utc(point->start_utc), tm_int(point->traces),
                         tm_string(series->function), tm_int(value_at(series, index)),
                         tm_share(100 * series->shares[index])}};
}

static void report_json(struct tm_report *report, const struct tm_trend *trend)
{
    static const struct tm_report_column changes[] = {
        {.key = "group"},         {.key = "function"},       {.key = "since_utc"},      {.key = "before_percent"},
        {.key = "after_percent"}, {.key = "follows_others"}, {.key = "method_changed"}, {.key = "until_utc"},
        {.key = "kind"},          {.key = "end_utc"},
    };
    TM_REPORT_TABLE(report, "changes", NULL, changes);
    TM_EACH(const struct tm_trend_change, change, &trend->changes)
        TM_REPORT_ROW(report, tm_string(change->group), tm_string(change->function), tm_utc(change->since_utc),
                      tm_share(change->before_percent), tm_share(change->after_percent),
                      tm_bool(change->follows_others), tm_bool(change->method_changed), tm_utc(change->until_utc),
                      tm_string(tm_change_kind(change)), tm_utc(change->end_utc));
    tm_report_end(report);

    struct tm_report_column columns[TM_COUNT(row_keys)] = {0};
    for (size_t i = 0; i < TM_COUNT(row_keys); i++)
        columns[i].key = row_keys[i];
    tm_report_main(report, "rows");
    TM_REPORT_TABLE(report, "rows", NULL, columns);
    TM_EACH(const struct tm_trend_series, series, &trend->series) {
        for (size_t i = 0; i < series->group->points.count; i++) {
            struct row row = row_at(series, i);
            tm_report_row(report, row.cells);
        }
    }
    tm_report_end(report);
}

static const char *note_of(struct tm_pool *pool, const struct tm_trend_change *change)
{
    if (change->method_changed)
        return " (tracemill's method changed then)";
    if (change->follows_others)
        return " (follows from another function's change)";
    if (change->until_utc != TM_UNKNOWN)
        return tm_format(pool, " (until %s)", tm_trend_time(pool, change->until_utc));
    return "";
}

static const char *time_of(struct tm_pool *pool, const struct tm_trend_change *change)
{
    const char *since = tm_trend_time(pool, change->since_utc);
    return tm_is_drift(change) ? tm_format(pool, "%s to %s", since, tm_trend_time(pool, change->end_utc)) : since;
}

static void report_changes(struct tm_report *report, const struct tm_trend *trend,
                           const struct tm_trend_heading *heading)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_report_column columns[] = {{.title = heading->label}, {.title = "change"}, {.title = "when"},
                                               {.title = "before"},       {.title = "after"},  {.title = "function"}};
    size_t shown = 0, followers = 0;
    TM_REPORT_TABLE(report, NULL, "Steps and drifts", columns);
    TM_EACH(const struct tm_trend_change, change, &trend->changes) {
        if (change->follows_others && !heading->has_focus) {
            followers++;
        } else if (shown < heading->rows) {
            shown++;
            TM_REPORT_ROW(report, tm_string(change->group), tm_string(tm_change_kind(change)),
                          tm_string(time_of(pool, change)), tm_share(change->before_percent),
                          tm_share(change->after_percent),
                          tm_string(tm_format(pool, "%s%s", change->function, note_of(pool, change))));
        }
    }
    tm_report_end(report);
    if (!trend->changes.count)
        tm_report_say(report, "No share made a lasting step or drifted.");
    if (shown + followers < trend->changes.count)
        tm_report_say(report, "Smaller changes: %zu; -n or --json shows them.",
                      trend->changes.count - shown - followers);
    if (followers)
        tm_report_say(report, "Shares that moved only because another did: %zu; --json has them.", followers);
}

static void report_rows(struct tm_report *report, const struct tm_trend *trend, const struct tm_trend_heading *heading)
{
    const struct tm_report_column columns[] = {{.title = heading->label},
                                               {.title = "start"},
                                               {.title = "traces"},
                                               {.title = heading->unit},
                                               {.title = "share"}};
    TM_REPORT_TABLE(report, NULL, trend->series.at[0].function, columns);
    TM_EACH(const struct tm_trend_series, series, &trend->series) {
        for (size_t i = 0; i < series->group->points.count; i++) {
            const struct tm_trend_point *point = &series->group->points.at[i];
            TM_REPORT_ROW(report, tm_string(series->group->name),
                          tm_string(tm_trend_time(tm_report_pool(report), point->start_utc)), tm_int(point->traces),
                          tm_int(value_at(series, i)), tm_share(100 * series->shares[i]));
        }
    }
    tm_report_end(report);
}

void tm_report_trend(struct tm_report *report, const struct tm_trend *trend, const struct tm_trend_heading *heading)
{
    tm_report_fact(report, "profile", "Profile", tm_string(heading->profile));
    tm_report_fact(report, "unit", NULL, tm_string(heading->unit));
    tm_report_fact(report, "by", NULL, tm_string(heading->label));
    if (tm_report_is_data(report)) {
        report_json(report, trend);
        return;
    }
    report_changes(report, trend, heading);
    if (heading->has_focus)
        report_rows(report, trend, heading);
    else if (trend->series.count)
        tm_report_say(report, "--focus FUNCTION shows a share over time.");
}
