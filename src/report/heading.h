/* heading.h: the facts that every report about a profile starts with. */
#pragma once

#include "model/profile.h"
#include "report/report.h"

/* Its name, unit and total, in its text column, and for `cpu` how many samples it kept. */
void tm_report_profile(struct tm_report *report, const struct tm_profile *profile);
/* A value of the text column, in the unit that the heading names. */
struct tm_value tm_weight_value(const struct tm_profile *profile, int64_t value);
