/* etl.h: the decoder of Windows' ETL traces. */
#pragma once

#include "event/stream.h"
#include "io/source.h"

struct tm_etl_file {
    struct tm_region region;
    const char *name; /* for warnings; NULL if it is the input itself */
};

/* Whether a file starts with the header record of a log. It takes nothing from `source`. */
bool tm_etl_recognize(struct tm_source *source);
/* The file's word of a fingerprint. A log that was copied before it was closed is a piece of the closed one.
 * `was_read_whole` says that decoding met no cut or damage. */
const char *tm_etl_fingerprint(struct tm_pool *pool, struct tm_region region, bool was_read_whole);
/* Reads the files of one recording as one trace, in time order. A cut or damage goes to the stream's notes;
 * only a first file without a usable header is a failure. */
bool tm_etl_decode(const struct tm_etl_file *files, size_t count, struct tm_stream *stream, struct tm_error *error);
