/* common.h: what profiles have in common. This alone decides whether they may be added or compared, and by what. */
#pragma once

#include "model/profile.h"

/* Whether stacks end in a type, as those of allocations and throws do. It is all that a folded file tells. */
enum tm_leaves { TM_LEAVES_UNKNOWN, TM_LEAVES_ARE_CODE, TM_LEAVES_ARE_TYPES };

/* Start with {.pool = pool}, which gets copies of all texts. */
struct tm_common {
    struct tm_pool *pool;
    const char *kind; /* as -p names it; NULL while no profile has told more than its sample types */
    /* The sample types that all have, in the order of the first. Folded files have none, and take those of the rest. */
    TM_VEC(struct tm_value_type) columns;
    struct tm_value_type shown, period_type; /* of the first that has them */
    int64_t interval;                        /* between samples, in nanoseconds; 0 while unknown */
    bool rates_differ;                       /* then `columns` has no count of samples */
    bool has_folded;
    enum tm_leaves leaves, folded_leaves;
};

/* Fails, and changes nothing, if `profile` is unlike those before it. */
bool tm_common_add(struct tm_common *common, const struct tm_profile *profile, struct tm_error *error);
/* The same for a profile of which only one sample type is known. */
bool tm_common_add_type(struct tm_common *common, struct tm_value_type type, struct tm_error *error);
/* The column to compare: the profile's text column, or beside a folded file its folded one, if all have that, and
 * otherwise the last that they share. */
size_t tm_common_column(const struct tm_common *common, const struct tm_profile *profile);

/* The number of columns if the profile has no such column. */
size_t tm_column_of(const struct tm_profile *profile, struct tm_value_type type);
struct tm_value_type tm_copy_value_type(struct tm_pool *pool, struct tm_value_type type);
