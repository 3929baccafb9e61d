/* groups.h: splits a profile by a label of its samples. */
#pragma once

#include "model/profile.h"

struct tm_profile_group {
    const char *name;
    struct tm_profile *profile; /* it shares the tree of the whole */
    int64_t total;              /* of the text column */
};
typedef TM_VEC(struct tm_profile_group) tm_profile_groups;

/* One for each value of the label `key`, the heaviest first. */
tm_profile_groups tm_split_profile(const struct tm_profile *whole, const char *key);
