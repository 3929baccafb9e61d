/* functions.h: where the weight of a profile is, by function, and what surrounds some of those functions. */
#pragma once

#include "topics/functions/ranking.h"

struct tm_function_weight {
    uint32_t name;                /* a text of the tree; it names a module or namespace if the view groups by those */
    int64_t self, total;          /* a recursive function counts once in the total */
    const struct tm_sample *last; /* the sample that last added to `total` */
};

enum tm_weight_kind { TM_SELF_WEIGHT, TM_TOTAL_WEIGHT };

/* Returns a table of tm_function_weight, keyed by name. */
struct tm_table tm_weigh_functions(struct tm_view *view);
/* Puts the heaviest first. Ties go by the other weight, and then by name. Nothing may be looked up afterwards. */
void tm_sort_functions(const struct tm_view *view, struct tm_table *functions, enum tm_weight_kind order);

/* These rankings are sorted. Calls among the focused frames themselves are neither callers nor callees. */
struct tm_focus {
    struct tm_table frames, callers, callees;
    struct tm_table own_callers; /* the nearest own frame above */
};

/* Focuses on the frames that have `part` in their name. */
struct tm_focus tm_weigh_focus(struct tm_view *view, const char *part);
