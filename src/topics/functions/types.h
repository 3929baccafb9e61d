/* types.h: the weight of a profile by the type that its samples allocated or threw. */
#pragma once

#include "topics/functions/ranking.h"

/* Both rankings are sorted. They are empty if no sample has a type. */
struct tm_type_weights {
    struct tm_table by_type, by_type_and_own_frame;
};

struct tm_type_weights tm_weigh_types(struct tm_view *view);
/* Keeps the samples whose type has `part` in its name. Fails if none has. */
bool tm_keep_type(struct tm_profile *profile, const char *part, struct tm_error *error);
