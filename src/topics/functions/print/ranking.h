/* ranking.h: rankings as tables, and the heaviest stacks as lists of frames. */
#pragma once

#include "table/report.h"
#include "topics/functions/ranking.h"

struct tm_ranking_layout {
    const char *key, *title;
    const char *first, *second; /* the columns of a rank's two texts; `second` may be NULL */
};

/* Reports the first rows of a sorted ranking. */
void tm_report_ranking(struct tm_report *report, const struct tm_view *view, const struct tm_table *ranking,
                       struct tm_ranking_layout layout);
void tm_report_stacks(struct tm_report *report, const struct tm_ranked_stacks *stacks, const char *title);
