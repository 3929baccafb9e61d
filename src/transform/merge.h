/* merge.h: adds profiles up by name. Their order and grouping do not change the result.
 * It keeps the sample types that they have in common. */
#pragma once

#include "transform/common.h"

/* Start with {.tree = tree}, where the result will live. */
struct tm_merger {
    struct tm_stack_tree *tree;
    struct tm_common common;
    struct tm_profile *typed;
    struct tm_profile *untyped; /* folded input, which takes its unit from the rest at the end */
    tm_strings comments;        /* of all inputs; the result has each once, sorted */
};

/* `profile` may be destroyed afterwards. Fails if it is unlike those before it. */
bool tm_merger_add(struct tm_merger *merger, const struct tm_profile *profile, struct tm_error *error);
/* NULL if nothing was added. */
struct tm_profile *tm_merger_finish(struct tm_merger *merger);

/* Tags every sample. Each of `labels` is KEY=VALUE. */
void tm_profile_tag(struct tm_profile *profile, const tm_strings *labels);
