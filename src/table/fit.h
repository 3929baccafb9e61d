/* fit.h: makes one piece of text fit a number of terminal columns. The text must already be escaped by tm_put_plain. */
#pragma once

#include "base/text.h"

/* A function, type or path that is too wide loses its arguments, then its type arguments, then its start, since its end
 * tells most. An ellipsis marks each gap. Indentation, with any `+` or `>` in it, stays. */
const char *tm_fit_name(struct tm_pool *pool, const char *name, size_t width);
/* Breaks prose into lines, between words where it can. Nothing is lost, and there is at least one line. */
tm_strings tm_fit_prose(struct tm_pool *pool, const char *prose, size_t width);
