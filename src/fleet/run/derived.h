/* derived.h: tells the profiles that a batch must not take for input, since their samples would count twice. */
#pragma once

#include "base/table.h"

/* Whether the absolute `path` is named after another of the `inputs`, as a converter names what it writes, or is an
 * output in the folder of some batch. */
bool tm_batch_is_derived(struct tm_pool *pool, const struct tm_interner *inputs, const char *path);
