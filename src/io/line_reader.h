/* line_reader.h: a text file by lines, which may end in LF, CRLF or CR. */
#pragma once

#include "base/text.h"
#include "io/source.h"

struct tm_lines;

/* The text is converted as encoding.h says. With `nul_separated`, a zero ends a line too and, in a file that has one,
 * nothing else does, as `find -print0` needs. */
struct tm_lines *tm_lines_open(struct tm_pool *pool, struct tm_source *source, bool nul_separated);
/* The next line without its end, zero-ended, until the next call; NULL at the end. It is valid UTF-8 only if the file
 * is what it was declared to be. A failure, such as a line over 64 MiB, ends the reading and is in the source's error.
 */
const char *tm_lines_next(struct tm_lines *lines);
/* Whether the file ended within the line that was just given. */
bool tm_lines_lacked_end(const struct tm_lines *lines);
