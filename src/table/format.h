/* format.h: the formats in which every report and table can be printed. */
#pragma once

#include "base/text.h"

enum tm_table_format {
    TM_TABLE_TEXT,
    TM_TABLE_JSON,
    TM_TABLE_JSONL,
    TM_TABLE_CSV,
    TM_TABLE_MARKDOWN,
    TM_TABLE_FORMATS
};

struct tm_table_format_info {
    const char *name, *extension;
    bool is_data;       /* for programs: keys and bare numbers, where people get titles and units */
    bool has_only_rows; /* of a report, it has only the main table */
};

extern const struct tm_table_format_info tm_table_formats[TM_TABLE_FORMATS];

/* The format that a file's name promises, also before `.gz` or `.zst`. Any other name gives text. */
enum tm_table_format tm_table_format_of_path(const char *path);
