/* heading.h: the facts that every report about a profile starts with. */
#pragma once

#include "model/profile.h"
#include "table/report.h"

/* Its name, unit and total, in its text column, and for `cpu` how many samples it kept. */
void tm_report_profile(struct tm_report *report, const struct tm_profile *profile);
/* A value of the text column. JSON has it in the unit that the heading names. */
struct tm_value tm_weight_value(const struct tm_profile *profile, int64_t value);
/* Such a value with its unit, as `14.3 s` or `120 samples`. */
const char *tm_weight_text(struct tm_pool *pool, const struct tm_profile *profile, int64_t value);
