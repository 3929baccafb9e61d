#include "unwind/managed_code.h"

#include "unwind/jit_files.h"
#include "unwind/ready_to_run.h"

struct tm_span tm_managed_code_at(struct tm_address_space *space, struct tm_unwind_files *files, uint64_t address,
                                  uint8_t *room, size_t size)
{
    const struct tm_code_range *range = tm_code_range_at(space, address);
    if (!range)
        return (struct tm_span){0};
    uint64_t offset = address - range->start + range->file_offset;
    struct tm_region source = range->file ? tm_ready_to_run_image(space, files, range->file) : (struct tm_region){0};
    if (!source.size && space->running) {
        source = (struct tm_region){.fd = range->is_in_code_file ? space->running->code_file : space->running->memory};
        source.size = source.fd < 0 ? 0 : INT64_MAX;
        offset = range->is_in_code_file ? offset : address;
    }
    return (struct tm_span){room, offset < source.size ? tm_region_read(source, offset, room, size) : 0};
}

struct tm_method_start *tm_managed_method_at(struct tm_address_space *space, struct tm_unwind_files *files,
                                             uint64_t address)
{
    struct tm_method_start *method = tm_method_around(space, address);
    if (!method) {
        const struct tm_code_range *range = tm_code_range_at(space, address);
        if (range && range->file)
            tm_add_ready_to_run_method(space, files, range, address);
        else if (range && !space->running)
            tm_add_method_of_jit_files(space, files, address);
        method = tm_method_around(space, address);
    }
    if (method && !method->has_bytes && !method->was_read) {
        struct tm_span code =
            tm_managed_code_at(space, files, method->start, method->first_bytes, sizeof method->first_bytes);
        method->was_read = true;
        method->has_bytes = tm_u16_at(code, 0) != 0; /* Code that has been freed reads as zeros. */
    }
    return method;
}
