/* report.h: shares over time and their changes, as a report, as CSV and as a plot. */
#pragma once

#include "fleet/trend/trend.h"
#include "table/report.h"

struct tm_trend_heading {
    const char *profile, *unit;
    const char *label; /* that names the groups, or NULL */
    bool has_focus;
    uint32_t rows; /* the most changes that text shows */
};

void tm_report_trend(struct tm_report *report, const struct tm_trend *trend, const struct tm_trend_heading *heading);
/* SVG with a chart for each of the first functions, and a line for each group. */
void tm_plot_trend(struct tm_pool *pool, struct tm_text *out, const struct tm_trend *trend,
                   const struct tm_trend_heading *heading);
/* The date, with the time of day unless that is midnight. */
const char *tm_trend_time(struct tm_pool *pool, int64_t utc);
