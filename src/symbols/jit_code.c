#include "symbols/symbol_file.h"

bool tm_find_in_jit_code(struct tm_symbol_file *file, uint64_t address, struct tm_symbol *out)
{
    const struct tm_code_event *range =
        tm_code_map_find(&file->jit_code(file)->ranges, (struct tm_process_id){0}, address, INT64_MAX).event;
    out->name = range ? range->detail : NULL;
    return range != NULL;
}
