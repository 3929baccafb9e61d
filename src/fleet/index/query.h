/* query.h: one statement of the user's, which can only read the index. */
#pragma once

#include "base/value.h"
#include "fleet/index/index.h"

struct tm_query;

/* NULL on failure. Wrong SQL, and any that would do more than read, is TM_ERROR_USAGE. An index takes one query. */
struct tm_query *tm_query_open(struct tm_index *index, const char *sql, struct tm_error *error);
const tm_strings *tm_query_columns(const struct tm_query *query);
/* A value for each column, until the next call. A blob is given in hex. NULL after the last row, and on failure, which
 * alone sets `error`. */
const struct tm_value *tm_query_next(struct tm_query *query, struct tm_error *error);
