/* compound.h: the streams of a compound file (MS-CFB), through libolecf. */
#pragma once

#include "base/vec.h"
#include "io/source.h"

struct tm_compound;

/* Reads the directory. The result lives in `pool`. NULL if the file is cut or damaged there. */
struct tm_compound *tm_compound_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error);
/* The paths of all streams, with a slash after each storage. A stream's number is its place in this list. */
tm_strings tm_compound_paths(const struct tm_compound *file);
/* The bytes of a stream, up to any cut or damage. Each stream can have one source at a time. */
struct tm_source *tm_compound_stream(struct tm_compound *file, struct tm_pool *pool, size_t number);
