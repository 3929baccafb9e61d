/* modules.h: the modules that samples hit, and their symbols. */
#pragma once

#include "model/profile.h"
#include "table/report.h"

/* `profile` may be NULL. */
void tm_report_modules(struct tm_report *report, const struct tm_profile *profile);
