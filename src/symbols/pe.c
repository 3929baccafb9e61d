#include "symbols/pe.h"

#include <zlib.h>

#include "base/vec.h"

enum { EMBEDDED_PDB = 17, SECTION_SIZE = 40, ENTRY_SIZE = 28, MOST_DEFLATE_RATIO = 1032 };

/* Shorter than `size` where the image ends first. */
static struct tm_span load(struct tm_pool *pool, struct tm_region image, uint64_t offset, uint64_t size)
{
    size = offset < image.size ? TM_MIN(size, image.size - offset) : 0;
    uint8_t *bytes = tm_alloc(pool, size + 1, 1);
    return (struct tm_span){bytes, tm_region_read(image, offset, bytes, size)};
}

static bool damaged(struct tm_error *error, const char *what)
{
    return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "its %s is damaged", what);
}

bool tm_pe_read(struct tm_pool *pool, struct tm_region image, struct tm_pe *pe, struct tm_error *error)
{
    uint64_t at = tm_u32_at(load(pool, image, 0x3C, 4), 0);
    struct tm_span header = load(pool, image, at, 24);
    size_t optional_size = tm_u16_at(header, 20), sections_size = (size_t)tm_u16_at(header, 6) * SECTION_SIZE;
    pe->image = image;
    pe->optional_header = load(pool, image, at + 24, optional_size);
    pe->sections = load(pool, image, at + 24 + optional_size, sections_size);
    pe->is_64_bit = tm_u16_at(pe->optional_header, 0) == 0x20B;
    bool is_whole = pe->optional_header.size && sections_size && pe->sections.size == sections_size;
    return (TM_SPAN_HAS(header, 0, "PE\0\0") && is_whole) || damaged(error, "PE header");
}

uint64_t tm_pe_file_offset(const struct tm_pe *pe, uint32_t address)
{
    for (size_t section = 0; section < pe->sections.size; section += SECTION_SIZE) {
        uint32_t start = tm_u32_at(pe->sections, section + 12), size = tm_u32_at(pe->sections, section + 16);
        if (address >= start && address - start < size)
            return (uint64_t)tm_u32_at(pe->sections, section + 20) + (address - start);
    }
    return 0;
}

bool tm_pe_load_directory(struct tm_pool *pool, const struct tm_pe *pe, enum tm_pe_directory directory,
                          struct tm_span *out)
{
    size_t directories = pe->is_64_bit ? 112 : 96, entry = directories + (size_t)8 * directory;
    uint32_t count = tm_u32_at(pe->optional_header, directories - 4), size = tm_u32_at(pe->optional_header, entry + 4);
    *out = (struct tm_span){0};
    if (count <= directory || !size)
        return true;
    uint64_t offset = tm_pe_file_offset(pe, tm_u32_at(pe->optional_header, entry));
    if (offset)
        *out = load(pool, pe->image, offset, size);
    return out->size == size;
}

static bool unpack(struct tm_pool *pool, struct tm_span packed, struct tm_span *out, struct tm_error *error)
{
    struct tm_cursor in = tm_cursor_at(packed, 4);
    uint32_t size = tm_read_u32(&in);
    struct tm_span deflated = tm_read_rest(&in);
    if (!TM_SPAN_HAS(packed, 0, "MPDB") || !size || size / MOST_DEFLATE_RATIO > deflated.size)
        return damaged(error, "embedded PDB");
    if (size > tm_pool_headroom(pool) / 2)
        return tm_fail(error, TM_ERROR_LIMIT, TM_NO_OFFSET, "its embedded PDB is too large for the memory limit");
    uint8_t *bytes = tm_resize(pool, NULL, size, 1);
    z_stream stream = {
        .next_in = (Bytef *)deflated.data, .avail_in = (uInt)deflated.size, .next_out = bytes, .avail_out = size};
    if (inflateInit2(&stream, -MAX_WBITS) != Z_OK)
        tm_pool_exhausted(pool);
    bool whole = inflate(&stream, Z_FINISH) == Z_STREAM_END && !stream.avail_out;
    inflateEnd(&stream);
    *out = (struct tm_span){bytes, size};
    return whole || damaged(error, "embedded PDB");
}

static bool find_embedded(struct tm_pool *pool, struct tm_pool *scratch, struct tm_region image, struct tm_span *out,
                          struct tm_error *error)
{
    struct tm_span directory;
    struct tm_pe pe;
    if (!tm_pe_read(scratch, image, &pe, error))
        return false;
    if (!tm_pe_load_directory(scratch, &pe, TM_PE_DEBUG, &directory))
        return damaged(error, "debug directory");
    for (size_t at = 0; at + ENTRY_SIZE <= directory.size; at += ENTRY_SIZE)
        if (tm_u32_at(directory, at + 12) == EMBEDDED_PDB)
            return unpack(pool, load(scratch, image, tm_u32_at(directory, at + 24), tm_u32_at(directory, at + 16)), out,
                          error);
    return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "it embeds no PDB");
}

bool tm_pe_embedded_pdb(struct tm_pool *pool, struct tm_region image, struct tm_span *out, struct tm_error *error)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    bool found = find_embedded(pool, scratch, image, out, error);
    tm_pool_destroy(scratch);
    return found;
}
