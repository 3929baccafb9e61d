/* wording.h: the steps, outliers and sums of a survey in sentences. */
#pragma once

#include "fleet/survey/survey.h"

/* As a finding of one trace. What does not apply is NULL. */
struct tm_survey_finding {
    const char *kind; /* step, outlier or sum */
    bool is_alarm;
    const char *message, *advice, *command;
    const char *profile, *function, *trace;
};

typedef TM_VEC(struct tm_survey_finding) tm_survey_findings;

tm_survey_findings tm_word_steps(struct tm_pool *pool, const struct tm_survey *survey);
/* One for each trace, which leads with its farthest figure. */
tm_survey_findings tm_word_outliers(struct tm_pool *pool, const struct tm_survey *survey);
tm_survey_findings tm_word_sums(struct tm_pool *pool, const struct tm_survey *survey);
/* As in "1 trace" and "2,345 traces". */
const char *tm_traces_in_words(struct tm_pool *pool, size_t count);
