/* open_index.h: an open index, as the files of this folder see it. */
#pragma once

#include "fleet/index/frames.h"
#include "fleet/index/index.h"

struct tm_index {
    struct tm_pool *pool;
    const char *path;
    struct tm_database *database; /* in a transaction, so that it stays as it is */
    struct tm_indexed_frames *frames;
    tm_indexed_traces traces;
    struct tm_interner trace_names; /* an id is 1 more than the place in `traces` */
    tm_strings profiles;
};

/* Always false. Describes the database's failure, and deletes a damaged index so that the next command builds one. */
bool tm_index_fail(const struct tm_index *index, struct tm_error *error);
