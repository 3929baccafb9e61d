#include "symbols/pdb/msf.h"

#include "base/vec.h"

#define MAGIC "Microsoft C/C++ MSF 7.00\r\n\032DS\0\0\0"
#define HEADER_SIZE 52

struct tm_msf_stream {
    uint32_t size;
    struct tm_span blocks; /* their numbers */
};

static uint64_t block_list_size(const struct tm_msf *msf, uint64_t size)
{
    return (size + msf->block_size - 1) / msf->block_size * 4;
}

static struct tm_cursor gather(struct tm_msf *msf, struct tm_msf_stream stream, uint64_t offset, uint64_t size)
{
    struct tm_cursor failed = tm_cursor_over((struct tm_span){0}, 0);
    tm_cursor_fail(&failed);
    if (offset > stream.size || size > stream.size - offset || size > msf->unread)
        return failed;
    msf->unread -= size;
    uint8_t *data = tm_alloc(msf->pool, size + 1, 1);
    for (uint64_t done = 0; done < size;) {
        uint64_t index = (offset + done) / msf->block_size, within = (offset + done) % msf->block_size;
        uint64_t first = tm_u32_at(stream.blocks, index * 4), run = 1;
        /* Neighbouring blocks take one read. */
        while (run * msf->block_size - within < size - done &&
               tm_u32_at(stream.blocks, (index + run) * 4) == first + run)
            run++;
        size_t part = TM_MIN(run * msf->block_size - within, size - done);
        if (tm_region_read(msf->region, first * msf->block_size + within, data + done, part) != part)
            return failed;
        done += part;
    }
    return tm_cursor_over((struct tm_span){data, size}, 0);
}

bool tm_msf_open(struct tm_msf *msf, struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    uint8_t bytes[HEADER_SIZE];
    struct tm_span header = {bytes, tm_region_read(region, 0, bytes, sizeof bytes)};
    if (!TM_SPAN_HAS(header, 0, MAGIC))
        return tm_fail(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET, "not a Windows PDB of format 7");
    uint32_t block_size = tm_u32_at(header, 32), directory_size = tm_u32_at(header, 44);
    if (block_size < 512 || block_size > 65536 || block_size & (block_size - 1))
        return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "the PDB's block size is damaged");
    if ((uint64_t)tm_u32_at(header, 40) * block_size > region.size || directory_size > region.size)
        return tm_fail(error, TM_ERROR_CUT, TM_NO_OFFSET, "the PDB is cut short or damaged");
    *msf = (struct tm_msf){.pool = pool, .region = region, .block_size = block_size, .unread = region.size};

    /* The header lists the blocks that list the blocks of the directory. */
    uint32_t list_size = (uint32_t)block_list_size(msf, directory_size);
    size_t root_size = block_list_size(msf, list_size);
    uint8_t *root = tm_alloc(pool, root_size + 1, 1);
    struct tm_span roots = {root, tm_region_read(region, HEADER_SIZE, root, root_size)};
    struct tm_cursor list = gather(msf, (struct tm_msf_stream){list_size, roots}, 0, list_size);
    struct tm_cursor in = gather(msf, (struct tm_msf_stream){directory_size, tm_read_rest(&list)}, 0, directory_size);

    msf->stream_count = tm_checked_count(&in, tm_read_u32(&in), 4);
    msf->streams = TM_ARRAY(pool, struct tm_msf_stream, msf->stream_count + 1);
    struct tm_cursor sizes = tm_read_part(&in, msf->stream_count * 4);
    for (size_t i = 0; i < msf->stream_count; i++) {
        uint32_t size = tm_read_u32(&sizes);
        if (size != UINT32_MAX) /* a deleted stream */
            msf->streams[i] = (struct tm_msf_stream){size, tm_read_span(&in, block_list_size(msf, size))};
    }
    if (list.failed || in.failed)
        return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "the PDB's list of streams is damaged");
    return true;
}

struct tm_cursor tm_msf_read(struct tm_msf *msf, uint32_t stream, uint64_t offset, uint64_t size)
{
    return gather(msf, stream < msf->stream_count ? msf->streams[stream] : (struct tm_msf_stream){0}, offset, size);
}

struct tm_cursor tm_msf_read_all(struct tm_msf *msf, uint32_t stream)
{
    if (stream == TM_MSF_NO_STREAM)
        return tm_msf_read(msf, stream, 0, 0);
    return tm_msf_read(msf, stream, 0, stream < msf->stream_count ? msf->streams[stream].size : UINT64_MAX);
}
