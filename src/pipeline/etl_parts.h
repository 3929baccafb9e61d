/* etl_parts.h: a recording that is several ETL files: X.etl, X.kernel.etl, X.clrRundown.etl and the like. */
#pragma once

#include "pipeline/recordings.h"

struct tm_stream;

/* The X.etl that a part with this name belongs to; for any other name, the name itself. */
const char *tm_etl_main_name(struct tm_pool *pool, const char *name);
/* Remembers the parts in each folder, so that a folder is read once, however many of its files are asked about. */
struct tm_etl_folders *tm_etl_folders_create(struct tm_pool *pool);
/* The parts that lie beside the file at `path`, with any folder of NGEN PDBs, sorted. They live as long as `known`. */
tm_strings tm_etl_parts_beside(struct tm_etl_folders *known, const char *path);
/* The files in the folder of NGEN PDBs that WPR leaves beside a trace, if `input` has one. */
tm_strings tm_etl_symbols_beside(struct tm_pool *pool, const struct tm_input *input);
/* Decodes the recording's members, and the parts beside an input that is no archive. */
bool tm_decode_etl_recording(struct tm_input *input, const struct tm_recording *recording, struct tm_stream *stream,
                             const char **fingerprint, struct tm_error *error);
