/* wording.h: the steps, outliers and sums of a survey in sentences. */
#pragma once

#include "fleet/survey/survey.h"

/* As a finding of one trace. What does not apply is NULL. */
struct tm_survey_finding {
    const char *kind; /* step, outlier or sum */
    bool is_alarm;
    const char *message, *advice, *command;
    const char *profile, *function, *trace;
    const struct tm_entry *entry; /* of that trace, with whose name the message begins */
};

typedef TM_VEC(struct tm_survey_finding) tm_survey_findings;

tm_survey_findings tm_word_steps(struct tm_pool *pool, const struct tm_survey *survey);
/* One for each trace, which leads with its farthest figure. */
tm_survey_findings tm_word_outliers(struct tm_pool *pool, const struct tm_survey *survey);
tm_survey_findings tm_word_sums(struct tm_pool *pool, const struct tm_survey *survey);
const char *tm_word_contents(struct tm_pool *pool, const struct tm_survey *survey);
/* These two give NULL if there is nothing to say. */
const char *tm_word_not_stored(struct tm_pool *pool, const struct tm_survey *survey);
const char *tm_word_faults(struct tm_pool *pool, const struct tm_survey *survey);
/* What to say where there is no step, or no outlier. */
const char *tm_word_lack_of_steps(struct tm_pool *pool, const struct tm_survey *survey);
const char *tm_word_lack_of_outliers(struct tm_pool *pool, const struct tm_survey *survey);
/* An amount in the figure's unit, as in "12 ms". */
const char *tm_amount_in_words(struct tm_pool *pool, const struct tm_peer_figure *figure, double amount);
/* As in "1 trace" and "2,345 traces". */
const char *tm_traces_in_words(struct tm_pool *pool, size_t count);
