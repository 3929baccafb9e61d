#include "decode/perf/packed.h"

#include <zstd.h>

#include "base/vec.h"

enum { BUFFER_SIZE = 256 * 1024 }; /* several of the longest records */

struct tm_perf_unpacker {
    ZSTD_DStream *zstd;
    ZSTD_inBuffer in;
    ZSTD_outBuffer out;
    size_t taken; /* of `out` */
    uint8_t buffer[BUFFER_SIZE];
};

static void free_zstd(void *zstd)
{
    ZSTD_freeDStream(zstd);
}

struct tm_perf_unpacker *tm_perf_unpacker_create(struct tm_pool *pool)
{
    struct tm_perf_unpacker *unpacker = TM_NEW(pool, struct tm_perf_unpacker);
    unpacker->out = (ZSTD_outBuffer){.dst = unpacker->buffer, .size = BUFFER_SIZE};
    unpacker->zstd = ZSTD_createDStream();
    if (!unpacker->zstd)
        tm_pool_exhausted(pool);
    tm_pool_defer(pool, free_zstd, unpacker->zstd);
    return unpacker;
}

void tm_perf_unpacker_add(struct tm_perf_unpacker *unpacker, const struct tm_perf_record *packed)
{
    struct tm_cursor in = tm_cursor_over(packed->body, 0);
    bool is_padded = packed->type == TM_PERF_RECORD_COMPRESSED2;
    uint64_t size = is_padded ? tm_read_u64(&in) : tm_left(&in);
    unpacker->in = (ZSTD_inBuffer){.src = in.at, .size = TM_MIN(size, tm_left(&in))};
}

enum tm_perf_framing tm_perf_unpacker_next(struct tm_perf_unpacker *unpacker, struct tm_perf_record *record)
{
    for (;;) {
        struct tm_span rest = {unpacker->buffer + unpacker->taken, unpacker->out.pos - unpacker->taken};
        enum tm_perf_framing framing = tm_perf_record_at(rest, record);
        if (framing == TM_PERF_WHOLE)
            unpacker->taken += record->size;
        bool may_hold_more = unpacker->out.pos == BUFFER_SIZE;
        if (framing != TM_PERF_PARTIAL || (unpacker->in.pos == unpacker->in.size && !may_hold_more))
            return framing;
        memmove(unpacker->buffer, rest.data, rest.size);
        unpacker->taken = 0;
        unpacker->out.pos = rest.size;
        if (ZSTD_isError(ZSTD_decompressStream(unpacker->zstd, &unpacker->out, &unpacker->in)))
            return TM_PERF_GARBLED;
    }
}

bool tm_perf_unpacker_is_waiting(const struct tm_perf_unpacker *unpacker)
{
    return unpacker->taken < unpacker->out.pos;
}
