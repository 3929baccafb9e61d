/* outliers.h: the traces that have far more of a figure than their peers.
 *
 * A figure's least excess is added to each trace's value, and the logarithms are compared. Among n peers, an outlier
 * has twice the median and lies sqrt(2 ln n) + 2 deviations above it. The deviation comes from the median absolute
 * one, so a fleet whose load varies widely raises no alarm. A trace shorter than a second must have a whole second's
 * excess. docs/reports.md gives the least excesses. */
#pragma once

#include "fleet/survey/survey.h"

/* With fewer traces, the median and the spread say too little. */
enum { TM_FEWEST_COMPARED = 4 };

/* Sets `outliers`, without their commands, and `compared`. */
void tm_find_outliers(struct tm_pool *pool, struct tm_survey *survey);
