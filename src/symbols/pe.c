#include "symbols/pe.h"

#include <zlib.h>

#include "base/vec.h"

enum { DEBUG_DIRECTORY = 6, EMBEDDED_PDB = 17, SECTION_SIZE = 40, ENTRY_SIZE = 28, MOST_DEFLATE_RATIO = 1032 };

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

static bool load_debug_directory(struct tm_pool *pool, struct tm_region image, struct tm_span *out,
                                 struct tm_error *error)
{
    uint64_t at = tm_u32_at(load(pool, image, 0x3C, 4), 0);
    struct tm_span header = load(pool, image, at, 24);
    size_t optional_size = tm_u16_at(header, 20), sections_size = (size_t)tm_u16_at(header, 6) * SECTION_SIZE;
    struct tm_span optional = load(pool, image, at + 24, optional_size),
                   sections = load(pool, image, at + 24 + optional_size, sections_size);
    if (!TM_SPAN_HAS(header, 0, "PE\0\0") || !optional.size || !sections.size || sections.size < sections_size)
        return damaged(error, "PE header");
    size_t directories = tm_u16_at(optional, 0) == 0x20B ? 112 : 96, entry = directories + (size_t)8 * DEBUG_DIRECTORY;
    uint32_t rva = tm_u32_at(optional, entry), size = tm_u32_at(optional, entry + 4);
    *out = (struct tm_span){0};
    if (tm_u32_at(optional, directories - 4) <= DEBUG_DIRECTORY || !size)
        return true;
    for (size_t section = 0; section < sections.size && !out->size; section += SECTION_SIZE) {
        uint32_t start = tm_u32_at(sections, section + 12);
        if (rva >= start && rva - start < tm_u32_at(sections, section + 16))
            *out = load(pool, image, (uint64_t)tm_u32_at(sections, section + 20) + (rva - start), size);
    }
    return out->size == size || damaged(error, "debug directory");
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
    if (!load_debug_directory(scratch, image, &directory, error))
        return false;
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
