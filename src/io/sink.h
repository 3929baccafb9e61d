/* sink.h: an output that appears whole or not at all.
 * A file is written without a name and linked into place by tm_sink_commit, so no failure or signal leaves a part
 * behind. It is no more readable than the least readable file that was read by then. */
#pragma once

#include "base/text.h"
#include "io/containers/packer.h"

struct tm_sink;

/* What the name's ending asks for. */
enum tm_packing tm_packing_of(const char *path);

/* `-` is standard output; it, a device and a pipe are written as the bytes come. NULL on failure.
 * Errors of this file name the output. */
struct tm_sink *tm_sink_open(struct tm_pool *pool, const char *path, enum tm_packing packing, struct tm_error *error);
/* Makes the commit fail if it would replace a file that this process has read. */
void tm_sink_spare_inputs(struct tm_sink *sink);
/* The file holds nothing of the inputs, as in a cache of downloads, so it does not take their modes. */
void tm_sink_share(struct tm_sink *sink);
/* Append to this. A failure to write is kept for the commit. */
struct tm_text *tm_sink_text(struct tm_sink *sink);
bool tm_sink_is_terminal(const struct tm_sink *sink);
/* The columns of its terminal, or COLUMNS if that is set. 0 if it is no terminal, or one of unknown size. */
size_t tm_sink_width(const struct tm_sink *sink);
/* Bytes so far, before compression. */
uint64_t tm_sink_size(const struct tm_sink *sink);
/* Passes on what was appended. False once a write has failed. */
bool tm_sink_flush(struct tm_sink *sink);
bool tm_sink_commit(struct tm_sink *sink, struct tm_error *error);

bool tm_fail_to_replace_input(const char *path, struct tm_error *error);
/* Whether both names lead to one regular file. For `input`, `-` is standard input. */
bool tm_same_file(const char *input, const char *output);
/* Makes the folders that lead to `path`. */
bool tm_make_parents(struct tm_pool *pool, const char *path, struct tm_error *error);
/* Copies a file's bytes through a sink, and makes the folders that lead to it. */
bool tm_copy_file(struct tm_pool *pool, const char *from, const char *to, struct tm_error *error);
