/* changes.h: what differs between the sides of a comparison. */
#pragma once

#include "table/report.h"
#include "topics/functions/changes.h"

/* What the figures of a comparison are shown against. */
struct tm_change_scale {
    const struct tm_profile *profile; /* which gives them their unit */
    struct tm_change total;
    int64_t work;   /* they are divided by this, unless it is 0 */
    bool has_noise; /* people are shown it */
};

/* A weight, such as `14.3 ms` or `120 samples`. */
const char *tm_change_text(struct tm_pool *pool, const struct tm_change_scale *scale, double weight);
/* In percent of the old total. */
double tm_change_percent(const struct tm_change_scale *scale, double weight);

void tm_report_totals(struct tm_report *report, const struct tm_change_scale *scale, struct tm_lone_stacks lone);
/* A table of the first `rows` changes. */
void tm_report_changes(struct tm_report *report, const struct tm_change_scale *scale, const tm_changes *changes,
                       size_t rows, const char *key, const char *title);
/* Of a pair from tm_compare: the frames that grew most and shrank most, and the stacks that only one side has. */
void tm_report_growth(struct tm_report *report, const struct tm_profile *pair, uint32_t rows);
