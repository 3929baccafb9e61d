#include "io/containers/zip_members.h"

#include <libdeflate.h>

#include "base/vec.h"
#include "io/containers/deflate64.h"

enum { LOCAL_SIZE = 30, CENTRAL_SIZE = 46, LONGEST_TAIL = 65535 + 22 + 20 };

struct entry {
    uint64_t offset;
    uint32_t crc;
    uint32_t packed_size; /* all ones if it needs zip64; may be 0 in a zip without a directory */
};
typedef TM_VEC(struct entry) entries;

struct tm_zip_list {
    struct tm_region zip;
    entries found;
};

static struct tm_span read_at(struct tm_pool *pool, struct tm_region zip, uint64_t offset, size_t size)
{
    uint8_t *bytes = tm_alloc(pool, size, 1);
    return (struct tm_span){bytes, tm_region_read(zip, offset, bytes, size)};
}

static struct tm_source *source_from(struct tm_pool *pool, struct tm_region zip, uint64_t offset)
{
    offset = TM_MIN(offset, zip.size);
    return tm_source_of_region(pool, (struct tm_region){zip.fd, zip.start + offset, zip.size - offset});
}

/* Past the end if there is none. */
static uint64_t find_directory(struct tm_pool *pool, struct tm_region zip)
{
    struct tm_span tail = read_at(pool, zip, zip.size - TM_MIN(zip.size, LONGEST_TAIL), LONGEST_TAIL);
    for (size_t at = tail.size; at--;) {
        if (!TM_SPAN_HAS(tail, at, "PK\5\6"))
            continue;
        bool zip64 = at >= 20 && TM_SPAN_HAS(tail, at - 20, "PK\6\7");
        return zip64 ? tm_u64_at(read_at(pool, zip, tm_u64_at(tail, at - 12), 56), 48) : tm_u32_at(tail, at + 16);
    }
    return zip.size;
}

/* A field that is all ones stands in the zip64 item, after those sizes that do too. */
static uint64_t offset_of(struct tm_span record)
{
    struct tm_cursor in = tm_cursor_at(record, CENTRAL_SIZE + (size_t)tm_u16_at(record, 28));
    while (tm_u32_at(record, 42) == UINT32_MAX && tm_left(&in)) {
        uint16_t id = tm_read_u16(&in);
        struct tm_span item = tm_read_span(&in, tm_read_u16(&in));
        if (id == 1)
            return tm_u64_at(
                item, 8 * (size_t)((tm_u32_at(record, 20) == UINT32_MAX) + (tm_u32_at(record, 24) == UINT32_MAX)));
    }
    return tm_u32_at(record, 42);
}

static entries list_by_directory(struct tm_pool *pool, struct tm_source *directory, enum tm_zip_method method)
{
    entries found = {0};
    for (struct tm_span record; TM_SPAN_HAS(record = tm_source_peek(directory, CENTRAL_SIZE), 0, "PK\1\2");
         tm_source_take(directory, record.size)) {
        record = tm_source_peek(directory, CENTRAL_SIZE + (size_t)tm_u16_at(record, 28) + tm_u16_at(record, 30) +
                                               tm_u16_at(record, 32));
        if (tm_u16_at(record, 10) == method)
            TM_PUSH(pool, &found,
                    (struct entry){.offset = offset_of(record),
                                   .crc = tm_u32_at(record, 16),
                                   .packed_size = tm_u32_at(record, 20)});
    }
    TM_SORT(pool, &found, tm_by_u64, NULL);
    return found;
}

/* A zip that is cut has no directory. */
static entries list_by_headers(struct tm_pool *pool, struct tm_region zip, enum tm_zip_method method)
{
    entries found = {0};
    struct tm_span head;
    for (uint64_t offset = 0; TM_SPAN_HAS(head = read_at(pool, zip, offset, LOCAL_SIZE), 0, "PK\3\4");) {
        if (tm_u16_at(head, 8) == method)
            TM_PUSH(pool, &found,
                    (struct entry){.offset = offset, .crc = tm_u32_at(head, 14), .packed_size = tm_u32_at(head, 18)});
        offset += LOCAL_SIZE + (uint64_t)tm_u16_at(head, 26) + tm_u16_at(head, 28) + tm_u32_at(head, 18);
    }
    return found;
}

struct tm_zip_list *tm_zip_list(struct tm_pool *pool, struct tm_region zip, enum tm_zip_method method)
{
    struct tm_zip_list *list = TM_NEW(pool, struct tm_zip_list);
    list->zip = zip;
    list->found = list_by_directory(pool, source_from(pool, zip, find_directory(pool, zip)), method);
    if (!list->found.count)
        list->found = list_by_headers(pool, zip, method);
    return list;
}

static uint64_t start_of_data(struct tm_pool *pool, struct tm_region zip, struct entry entry)
{
    struct tm_span head = read_at(pool, zip, entry.offset, LOCAL_SIZE);
    return entry.offset + LOCAL_SIZE + tm_u16_at(head, 26) + tm_u16_at(head, 28);
}

struct tm_source *tm_zip_deflate64_member(struct tm_pool *pool, const struct tm_zip_list *list, size_t index)
{
    struct tm_region zip = list->zip;
    struct entry entry = index < list->found.count ? list->found.at[index] : (struct entry){.offset = zip.size};
    return tm_source_deflate64(pool, source_from(pool, zip, start_of_data(pool, zip, entry)), entry.crc);
}

bool tm_zip_inflate_member(struct tm_pool *pool, const struct tm_zip_list *list, uint64_t start, uint8_t *out,
                           size_t size)
{
    size_t before = TM_COUNT_UP_TO(&list->found, start);
    const struct entry *entry = before ? &list->found.at[before - 1] : NULL;
    if (!entry || entry->packed_size > size || start_of_data(pool, list->zip, *entry) != start)
        return false;
    uint8_t *packed = tm_resize(pool, NULL, entry->packed_size, 1);
    size_t packed_size = tm_region_read(list->zip, start, packed, entry->packed_size);
    struct libdeflate_decompressor *inflater = libdeflate_alloc_decompressor();
    if (!inflater)
        tm_pool_exhausted(pool);
    enum libdeflate_result result = libdeflate_deflate_decompress(inflater, packed, packed_size, out, size, NULL);
    libdeflate_free_decompressor(inflater);
    tm_release(pool, packed);
    return result == LIBDEFLATE_SUCCESS && libdeflate_crc32(0, out, size) == entry->crc;
}
