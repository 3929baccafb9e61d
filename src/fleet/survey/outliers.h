/* outliers.h: the traces that have far more of a figure than their peers. docs/summary.md gives the rule. */
#pragma once

#include "fleet/survey/survey.h"

/* With fewer traces, the median and the spread say too little. */
enum { TM_FEWEST_COMPARED = 4 };

/* Sets `outliers`, without their commands, and `compared`. */
void tm_find_outliers(struct tm_pool *pool, struct tm_survey *survey);
