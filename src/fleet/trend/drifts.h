/* drifts.h: tells a gradual change from steps. docs/batch.md gives the rule.
 *
 * Levels alone fit a slope with stairs, whose places mean nothing. So the series is also fitted with pieces that are
 * each level or sloped, by least squares with one penalty for each cut and each slope (optimal partitioning). That
 * fit is the answer if it holds a drift, and its steps are the gaps between its pieces. */
#pragma once

#include "fleet/trend/steps.h"

struct tm_steps tm_find_steps_and_drifts(struct tm_pool *pool, const struct tm_levels *levels,
                                         const struct tm_step_rule *rule);
