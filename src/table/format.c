#include "table/format.h"

#include <strings.h>

const struct tm_table_format_info tm_table_formats[TM_TABLE_FORMATS] = {
    [TM_TABLE_TEXT] = {.name = "text", .extension = ".txt"},
    [TM_TABLE_JSON] = {.name = "json", .extension = ".json", .is_data = true},
    [TM_TABLE_JSONL] = {.name = "jsonl", .extension = ".jsonl", .is_data = true, .has_only_rows = true},
    [TM_TABLE_CSV] = {.name = "csv", .extension = ".csv", .is_data = true, .has_only_rows = true},
    [TM_TABLE_MARKDOWN] = {.name = "markdown", .extension = ".md"},
};

enum tm_table_format tm_table_format_of_path(const char *path)
{
    bool is_packed = tm_ends_with(path, ".gz") || tm_ends_with(path, ".zst");
    size_t end = is_packed ? (size_t)(strrchr(path, '.') - path) : strlen(path);
    for (enum tm_table_format format = 0; format < TM_TABLE_FORMATS; format++) {
        const char *extension = tm_table_formats[format].extension;
        size_t size = strlen(extension);
        if (end >= size && strncasecmp(path + end - size, extension, size) == 0)
            return format;
    }
    return TM_TABLE_TEXT;
}
