/* trends.h: asks `trend` the questions that a user would ask first, and keeps each step once. */
#pragma once

#include "fleet/index/index.h"
#include "fleet/survey/survey.h"

/* Sets `every` and `steps`. `own` is what the user gave. */
void tm_survey_trends(struct tm_pool *pool, struct tm_index *index, tm_strings own, struct tm_survey *survey);
/* Whether it is a rise that still holds, and is the program's own. */
bool tm_step_is_alarm(const struct tm_survey_step *step);
