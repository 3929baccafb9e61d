/* lines.h: the weight of each source line, or address, of some functions. */
#pragma once

#include "base/notes.h"
#include "model/profile.h"
#include "table/report.h"

struct tm_lines_options {
    const char *focus;    /* a part of their names */
    const char *source;   /* a folder, or NULL */
    const char *encoding; /* of the source files, or NULL for UTF-8 */
    bool addresses;
};

bool tm_report_lines(struct tm_report *report, const struct tm_profile *profile, struct tm_lines_options options,
                     struct tm_notes *notes, struct tm_error *error);
