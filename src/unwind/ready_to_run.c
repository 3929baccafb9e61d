#include "unwind/ready_to_run.h"

#include "symbols/pe.h"

enum { FUNCTION_SIZE = 12 };

struct function {
    uint64_t file_offset;
    uint32_t size;
};

struct tm_ready_to_run {
    struct tm_region image;
    TM_VEC(struct function) functions; /* sorted */
};

static bool read_functions(struct tm_ready_to_run *self, struct tm_pool *pool, struct tm_region image)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_error error;
    struct tm_pe pe;
    struct tm_span table = {0};
    bool is_assembly = tm_pe_read(scratch, image, &pe, &error) && pe.is_64_bit &&
                       tm_pe_load_directory(scratch, &pe, TM_PE_EXCEPTIONS, &table);
    for (struct tm_cursor in = tm_cursor_at(table, 0); is_assembly && tm_left(&in) >= FUNCTION_SIZE;) {
        struct tm_cursor row = tm_read_part(&in, FUNCTION_SIZE);
        uint32_t start = tm_read_u32(&row), end = tm_read_u32(&row);
        if (start < end)
            TM_PUSH(pool, &self->functions, (struct function){tm_pe_file_offset(&pe, start), end - start});
    }
    tm_pool_destroy(scratch);
    TM_SORT(pool, &self->functions, tm_by_u64, NULL);
    return is_assembly;
}

static bool take_assembly(void *context, struct tm_pool *pool, struct tm_region image)
{
    struct tm_ready_to_run *self = context;
    if (!read_functions(self, pool, image)) {
        tm_pool_destroy(pool);
        return false;
    }
    self->image = image;
    return true;
}

struct tm_region tm_ready_to_run_image(struct tm_address_space *space, struct tm_unwind_files *files,
                                       struct tm_unwind_file *file)
{
    if (!file->assembly) {
        file->assembly = TM_NEW(tm_unwind_files_pool(files), struct tm_ready_to_run);
        tm_unwind_file_offer_same_inode(files, file, space->running, take_assembly, file->assembly);
    }
    return file->assembly->image;
}

void tm_add_ready_to_run_method(struct tm_address_space *space, struct tm_unwind_files *files,
                                const struct tm_code_range *range, uint64_t address)
{
    if (!tm_ready_to_run_image(space, files, range->file).size)
        return;
    const struct tm_ready_to_run *assembly = range->file->assembly;
    uint64_t offset = address - range->start + range->file_offset;
    size_t count = TM_COUNT_UP_TO(&assembly->functions, offset);
    const struct function *function = count ? &assembly->functions.at[count - 1] : NULL;
    if (function && offset - function->file_offset < function->size)
        tm_address_space_add_method(space, address - (offset - function->file_offset), function->size,
                                    TM_TIER_OPTIMIZED, (struct tm_span){0});
}
