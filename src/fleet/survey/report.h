/* report.h: a survey as a report. */
#pragma once

#include "fleet/survey/survey.h"
#include "table/report.h"

/* As text it has at most 40 lines. */
void tm_report_survey(struct tm_report *report, const struct tm_survey *survey);
