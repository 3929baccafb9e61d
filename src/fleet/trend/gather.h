/* gather.h: takes from a batch's index the traces that a trend is made of. */
#pragma once

#include "fleet/index/index.h"
#include "fleet/trend/trend.h"

#define TM_GC_TREND "gc" /* in place of a profile: the share of the time that collections paused */

struct tm_trend_choice {
    const char *profile; /* NULL for the one that `top` opens, which is then filled in */
    const char *label;   /* or NULL for one group */
    const char *focus;   /* or NULL */
    tm_strings own;
    const char *unit; /* is filled in */
};

/* Fills in all of `question` but `every`, and warns of the traces that are left out or may mislead. */
bool tm_gather_trend(struct tm_pool *pool, struct tm_index *index, struct tm_trend_choice *choice,
                     struct tm_trend_question *question, struct tm_notes *notes, struct tm_error *error);
