/* escape.h: keeps text from a trace harmless wherever it goes. Any bytes are accepted; the result is valid UTF-8. */
#pragma once

#include "base/text.h"

/* With its quotes. */
void tm_put_json(struct tm_text *out, const char *string);
/* One RFC 4180 cell. What a spreadsheet would run as a formula gets a leading apostrophe. */
void tm_put_csv(struct tm_text *out, const char *string);
/* For a terminal: controls, and the marks that reorder text, are shown as \n, \x1b or \u202e. */
void tm_put_plain(struct tm_text *out, const char *string);
/* For XML content and attributes. */
void tm_put_xml(struct tm_text *out, const char *string);
/* One frame of a folded stack. */
void tm_put_folded(struct tm_text *out, const char *string);
/* One part of a path: never empty, `.` or `..`, and without slashes or controls. */
void tm_put_file_name(struct tm_text *out, const char *string);
/* One word of a POSIX shell, in quotes if it needs them. Its bytes stay as they are, so escape the whole command. */
void tm_put_shell_word(struct tm_text *out, const char *string);
/* Likewise the name of a file, so that no program takes it for an option. */
void tm_put_shell_path(struct tm_text *out, const char *path);

/* The columns that text from tm_put_plain takes on a terminal. */
size_t tm_display_width(const char *plain);
size_t tm_rune_width(uint32_t rune);
