/* trace_file.h: the file that a recording goes to. Unlike a sink, it has its name from the start and is written as the
 * bytes come, so that whatever ends the recorder leaves what was recorded. Only its owner may read it. */
#pragma once

#include "base/notes.h"
#include "base/text.h"

enum tm_file_room {
    TM_FILE_HAS_ROOM,
    TM_FILE_AT_LIMIT,
    TM_FILE_DISK_NEARLY_FULL,
    TM_FILE_FAILED, /* nothing more is written; tm_trace_file_close gives the cause */
};

struct tm_trace_file;

/* Compresses as the name's ending asks. `size_limit` may be 0. NULL on failure, also if the disk is nearly full,
 * or the file is another user's or another recording's.
 * Until the first bytes come, an older file stays as it is, and destroying the pool removes a new one. */
struct tm_trace_file *tm_trace_file_open(struct tm_pool *pool, const char *path, uint64_t size_limit,
                                         struct tm_error *error);
/* Before the first bytes: renames an older file that has content to `other_path`, and begins a new one.
 * If no bytes come, destroying the pool gives the older file its name back. */
bool tm_trace_file_keep_older(struct tm_trace_file *file, const char *other_path, struct tm_error *error);
/* Whether that has moved a file for good. */
bool tm_trace_file_has_moved_older(const struct tm_trace_file *file);
/* Append to this. */
struct tm_text *tm_trace_file_text(struct tm_trace_file *file);
/* Writes all that was appended, in a form that can be unpacked. It does not wait for the reader of a pipe. */
void tm_trace_file_flush(struct tm_trace_file *file);
/* Bytes so far, after compression. */
uint64_t tm_trace_file_size(const struct tm_trace_file *file);
/* Whether it can grow on, and still take `more` bytes that are not compressed yet. */
enum tm_file_room tm_trace_file_room(const struct tm_trace_file *file, uint64_t more);
/* False if any write has failed. */
bool tm_trace_file_close(struct tm_trace_file *file, struct tm_notes *notes, struct tm_error *error);
