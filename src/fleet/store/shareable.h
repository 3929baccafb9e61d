/* shareable.h: what went wrong with a trace, for a page that may be passed on. */
#pragma once

#include "fleet/store/entry.h"

/* The entry's error, its loss and its warnings, each once. They name its input and `folder` without their folders. */
tm_strings tm_shareable_problems(struct tm_pool *pool, const char *folder, const struct tm_entry *entry);
