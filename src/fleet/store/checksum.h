/* checksum.h: the last key of a line of the manifest, `check`, which is the CRC-32 of the bytes before its comma.
 * It tells that a line has changed, and if only one byte has, which byte that is and what it was. */
#pragma once

#include "base/text.h"

enum tm_line_state {
    TM_LINE_SOUND,
    TM_LINE_MENDED,
    TM_LINE_UNPROVEN, /* it has no checksum, or has changed by more than a byte */
};

/* Appends `line`, which is a JSON object and a newline, with its checksum. */
void tm_put_checked_line(struct tm_text *out, struct tm_span line);
/* Puts one wrong byte right. `line` is without its end. */
enum tm_line_state tm_mend_line(char *line, size_t size);
/* The size of the sound line that `bytes` starts with, whatever follows it. 0 if there is none. */
size_t tm_sound_line_size(struct tm_span bytes);
/* Whether `text`, in any layout, has no checksum or the one of `line`, which is as for tm_put_checked_line. */
bool tm_checksum_agrees(const char *text, struct tm_span line);
