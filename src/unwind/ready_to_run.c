#include "unwind/ready_to_run.h"

/* Offsets and sizes in a PE32+ image. */
enum {
    PE_HEADER_AT = 0x3C,
    SECTION_COUNT_AT = 6,
    OPTIONAL_HEADER_SIZE_AT = 20,
    OPTIONAL_HEADER_AT = 24,
    PE32_PLUS = 0x20B,
    EXCEPTION_DIRECTORY_AT = 136,
    SECTION_SIZE = 40,
    SECTION_ADDRESS_AT = 12,
    FUNCTION_SIZE = 12,
    HEADERS_SIZE = 4096,
};

struct section {
    uint32_t address, size, file_offset;
};

struct function {
    uint64_t file_offset;
    uint32_t size;
};

struct tm_ready_to_run {
    struct tm_region image;
    TM_VEC(struct section) sections;
    TM_VEC(struct function) functions; /* sorted */
};

/* 0 for an address in no section. */
static uint64_t offset_of(const struct tm_ready_to_run *self, uint32_t address)
{
    TM_EACH(const struct section, section, &self->sections) {
        if (address >= section->address && address - section->address < section->size)
            return (uint64_t)section->file_offset + (address - section->address);
    }
    return 0;
}

static void read_sections(struct tm_ready_to_run *self, struct tm_pool *pool, struct tm_span pe)
{
    struct tm_cursor in = tm_cursor_at(pe, (uint64_t)OPTIONAL_HEADER_AT + tm_u16_at(pe, OPTIONAL_HEADER_SIZE_AT));
    for (size_t left = tm_checked_count(&in, tm_u16_at(pe, SECTION_COUNT_AT), SECTION_SIZE); left; left--) {
        struct tm_cursor row = tm_read_part(&in, SECTION_SIZE);
        struct section section;
        tm_skip(&row, SECTION_ADDRESS_AT);
        section.address = tm_read_u32(&row);
        section.size = tm_read_u32(&row);
        section.file_offset = tm_read_u32(&row);
        TM_PUSH(pool, &self->sections, section);
    }
}

static void read_functions(struct tm_ready_to_run *self, struct tm_pool *pool, struct tm_cursor directory)
{
    uint64_t offset = offset_of(self, tm_read_u32(&directory)), size = tm_read_u32(&directory);
    if (!offset || size > self->image.size)
        return;
    uint8_t *bytes = tm_resize(pool, NULL, size + 1, 1);
    struct tm_cursor in = tm_cursor_at((struct tm_span){bytes, tm_region_read(self->image, offset, bytes, size)}, 0);
    while (tm_left(&in) >= FUNCTION_SIZE) {
        struct tm_cursor row = tm_read_part(&in, FUNCTION_SIZE);
        uint32_t start = tm_read_u32(&row), end = tm_read_u32(&row);
        if (start < end)
            TM_PUSH(pool, &self->functions, (struct function){offset_of(self, start), end - start});
    }
    tm_release(pool, bytes);
    TM_SORT(pool, &self->functions, tm_by_u64, NULL);
}

static bool take_assembly(void *context, struct tm_pool *pool, struct tm_region image)
{
    struct tm_ready_to_run *self = context;
    uint8_t bytes[HEADERS_SIZE];
    struct tm_span headers = {bytes, tm_region_read(image, 0, bytes, sizeof bytes)};
    struct tm_cursor in = tm_cursor_at(headers, tm_u32_at(headers, PE_HEADER_AT));
    struct tm_span pe = tm_read_rest(&in);
    if (!TM_SPAN_HAS(pe, 0, "PE\0\0") || tm_u16_at(pe, OPTIONAL_HEADER_AT) != PE32_PLUS) {
        tm_pool_destroy(pool);
        return false;
    }
    self->image = image;
    read_sections(self, pool, pe);
    read_functions(self, pool, tm_cursor_at(pe, OPTIONAL_HEADER_AT + EXCEPTION_DIRECTORY_AT));
    return true;
}

void tm_read_ready_to_run_method(struct tm_address_space *space, struct tm_unwind_files *files,
                                 const struct tm_code_range *range, uint64_t address)
{
    struct tm_unwind_file *file = range->file;
    if (!file->assembly) {
        file->assembly = TM_NEW(tm_unwind_files_pool(files), struct tm_ready_to_run);
        tm_unwind_file_offer_same_inode(files, file, take_assembly, file->assembly);
    }
    const struct tm_ready_to_run *assembly = file->assembly;
    uint64_t offset = address - range->start + range->file_offset;
    size_t count = TM_COUNT_UP_TO(&assembly->functions, offset);
    const struct function *function = count ? &assembly->functions.at[count - 1] : NULL;
    if (!function || offset - function->file_offset >= function->size)
        return;
    uint8_t bytes[TM_PROLOGUE_SIZE];
    struct tm_span code = {bytes, tm_region_read(assembly->image, function->file_offset, bytes, sizeof bytes)};
    tm_address_space_add_method(space, address - (offset - function->file_offset), function->size, code);
}
