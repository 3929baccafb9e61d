/* lines.h: the weight of each source line, or address, of some functions. */
#pragma once

#include "model/profile.h"
#include "table/report.h"

struct tm_lines_question {
    const char *focus;    /* a part of their names */
    const char *source;   /* a folder, or NULL */
    const char *encoding; /* of the source files, or NULL for UTF-8 */
    bool addresses;
};

/* A line of a function, or one address in it. */
struct tm_spot {
    struct tm_spot_key {
        uint64_t address;
        uint32_t name, file, line, padding;
    } key;
    int64_t self, total;
    uint32_t last_sample; /* plus one */
    tm_strings source;    /* the lines of its file, if that was found */
};

/* The answer of tm_lines_topic. */
struct tm_line_weights {
    const struct tm_profile *profile;
    struct tm_lines_question asked;
    int64_t total;
    struct tm_table spots; /* of tm_spot, sorted by function and place */
};

void tm_print_lines(struct tm_report *report, const void *answer);
