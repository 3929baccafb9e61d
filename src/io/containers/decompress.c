#include "io/containers/decompress.h"

#define ZLIB_CONST
#include <bzlib.h>
#include <lzma.h>
#include <zlib.h>
#include <zstd.h>
#include <zstd_errors.h>

#include "base/vec.h"

enum step { STEP_MORE, STEP_END, STEP_DAMAGED, STEP_NO_MEMORY, STEP_WINDOW };

struct transfer {
    struct tm_span in; /* both shrink by what a step used */
    uint8_t *out;
    size_t room;
};

struct unpacker {
    const struct codec *codec;
    struct tm_source *packed;
    bool started;
    size_t headroom;
    union {
        z_stream gzip;
        ZSTD_DStream *zstd;
        lzma_stream xz;
        bz_stream bzip2;
    };
};

struct codec {
    const char *name;
    bool (*start)(struct unpacker *);
    enum step (*step)(struct unpacker *, struct transfer *);
    void (*stop)(struct unpacker *);
};

static bool gzip_start(struct unpacker *self)
{
    self->gzip = (z_stream){0};
    return inflateInit2(&self->gzip, 16 + MAX_WBITS) == Z_OK;
}

static enum step gzip_step(struct unpacker *self, struct transfer *transfer)
{
    z_stream *stream = &self->gzip;
    stream->next_in = transfer->in.data;
    stream->avail_in = (uInt)transfer->in.size;
    stream->next_out = transfer->out;
    stream->avail_out = (uInt)transfer->room;
    int status = inflate(stream, Z_NO_FLUSH);
    transfer->in.size = stream->avail_in;
    transfer->room = stream->avail_out;
    switch (status) {
    case Z_OK:
    case Z_BUF_ERROR:
        return STEP_MORE;
    case Z_STREAM_END:
        return STEP_END;
    case Z_MEM_ERROR:
        return STEP_NO_MEMORY;
    default:
        return STEP_DAMAGED;
    }
}

static void gzip_stop(struct unpacker *self)
{
    inflateEnd(&self->gzip);
}

static bool zstd_start(struct unpacker *self)
{
    int window_log = 31; /* what `zstd --long=31` needs */
    while (window_log > 23 && (size_t)1 << window_log > self->headroom)
        window_log--;
    self->zstd = ZSTD_createDStream();
    if (self->zstd)
        ZSTD_DCtx_setParameter(self->zstd, ZSTD_d_windowLogMax, window_log);
    return self->zstd;
}

static enum step zstd_step(struct unpacker *self, struct transfer *transfer)
{
    /* A call that fails does not say how much it wrote. So first take what is ready, and then give input only up to
     * the end of one block, or of the checksum. */
    ZSTD_inBuffer in = {transfer->in.data, 0, 0};
    ZSTD_outBuffer out = {transfer->out, transfer->room, 0};
    size_t status = ZSTD_decompressStream(self->zstd, &out, &in);
    if (!out.pos && status && !ZSTD_isError(status)) {
        in.size = TM_MIN(transfer->in.size, status);
        status = ZSTD_decompressStream(self->zstd, &out, &in);
    }
    transfer->in.size -= in.pos;
    transfer->room -= out.pos;
    if (!ZSTD_isError(status))
        return status ? STEP_MORE : STEP_END;
    switch (ZSTD_getErrorCode(status)) {
    case ZSTD_error_memory_allocation:
        return STEP_NO_MEMORY;
    case ZSTD_error_frameParameter_windowTooLarge:
        return STEP_WINDOW;
    default:
        return STEP_DAMAGED;
    }
}

static void zstd_stop(struct unpacker *self)
{
    ZSTD_freeDStream(self->zstd);
}

static bool xz_start(struct unpacker *self)
{
    self->xz = (lzma_stream)LZMA_STREAM_INIT;
    return lzma_stream_decoder(&self->xz, self->headroom, 0) == LZMA_OK;
}

static enum step xz_step(struct unpacker *self, struct transfer *transfer)
{
    self->xz.next_in = transfer->in.data;
    self->xz.avail_in = transfer->in.size;
    self->xz.next_out = transfer->out;
    self->xz.avail_out = transfer->room;
    lzma_ret status = lzma_code(&self->xz, LZMA_RUN);
    transfer->in.size = self->xz.avail_in;
    transfer->room = self->xz.avail_out;
    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return STEP_MORE;
    case LZMA_STREAM_END:
        return STEP_END;
    case LZMA_MEM_ERROR:
        return STEP_NO_MEMORY;
    case LZMA_MEMLIMIT_ERROR:
        return STEP_WINDOW;
    default:
        return STEP_DAMAGED;
    }
}

static void xz_stop(struct unpacker *self)
{
    lzma_end(&self->xz);
}

static bool bzip2_start(struct unpacker *self)
{
    self->bzip2 = (bz_stream){0};
    return BZ2_bzDecompressInit(&self->bzip2, 0, 0) == BZ_OK;
}

static enum step bzip2_step(struct unpacker *self, struct transfer *transfer)
{
    self->bzip2.next_in = (char *)transfer->in.data;
    self->bzip2.avail_in = (unsigned)transfer->in.size;
    self->bzip2.next_out = (char *)transfer->out;
    self->bzip2.avail_out = (unsigned)transfer->room;
    int status = BZ2_bzDecompress(&self->bzip2);
    transfer->in.size = self->bzip2.avail_in;
    transfer->room = self->bzip2.avail_out;
    switch (status) {
    case BZ_OK:
        return STEP_MORE;
    case BZ_STREAM_END:
        return STEP_END;
    case BZ_MEM_ERROR:
        return STEP_NO_MEMORY;
    default:
        return STEP_DAMAGED;
    }
}

static void bzip2_stop(struct unpacker *self)
{
    BZ2_bzDecompressEnd(&self->bzip2);
}

static const struct codec codecs[] = {
    [TM_CONTENT_GZIP] = {"gzip", gzip_start, gzip_step, gzip_stop},
    [TM_CONTENT_ZSTD] = {"zstd", zstd_start, zstd_step, zstd_stop},
    [TM_CONTENT_XZ] = {"xz", xz_start, xz_step, xz_stop},
    [TM_CONTENT_BZIP2] = {"bzip2", bzip2_start, bzip2_step, bzip2_stop},
};

static void stop(void *resource)
{
    struct unpacker *self = resource;
    if (self->started)
        self->codec->stop(self);
    self->started = false;
}

/* Whether another stream follows. Tapes and some copiers pad with zeros. */
static bool skip_padding(struct tm_source *packed)
{
    struct tm_span in;
    while ((in = tm_source_peek_some(packed)).size && !in.data[0])
        tm_source_take(packed, 1);
    return in.size;
}

static void explain(struct tm_source *source, enum step step)
{
    const struct unpacker *self = source->state;
    const char *name = self->codec->name;
    if (step == STEP_NO_MEMORY)
        tm_pool_exhausted(source->pool);
    if (step == STEP_WINDOW)
        tm_error_set(&source->error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                     "the %s window is larger than the memory limit; raise it with --max-memory", name);
    else if (step == STEP_DAMAGED)
        tm_error_set(&source->error, TM_ERROR_DAMAGED, self->packed->offset,
                     "the %s data is damaged or fails its checksum, so earlier bytes may be wrong too", name);
    else if (self->packed->error.kind)
        source->error = self->packed->error;
    else
        tm_error_set(&source->error, TM_ERROR_CUT, self->packed->offset, "the %s data is cut short", name);
}

static size_t fill(struct tm_source *source, uint8_t *out, size_t room)
{
    struct unpacker *self = source->state;
    room = TM_MIN(room, 1U << 30);
    for (;;) {
        if (!self->started) {
            if (!skip_padding(self->packed)) {
                source->error = self->packed->error;
                return 0;
            }
            self->headroom = tm_pool_headroom(source->pool);
            if (!(self->started = self->codec->start(self)))
                tm_pool_exhausted(source->pool);
        }
        struct tm_span in = tm_source_peek_some(self->packed);
        struct transfer transfer = {in, out, room};
        enum step step = self->codec->step(self, &transfer);
        tm_source_take(self->packed, in.size - transfer.in.size);
        size_t made = room - transfer.room;
        if (step == STEP_END)
            stop(self);
        else if (step != STEP_MORE || (!in.size && !made))
            explain(source, step);
        if (made || source->error.kind)
            return made;
    }
}

struct tm_source *tm_source_decompress(struct tm_pool *pool, struct tm_source *packed, enum tm_content kind)
{
    struct unpacker *self = TM_NEW(pool, struct unpacker);
    self->codec = &codecs[kind];
    self->packed = packed;
    tm_pool_defer(pool, stop, self);
    struct tm_source *source = tm_source_create(pool, fill, self);
    source->packed_size = packed->packed_size ? packed->packed_size : &packed->offset;
    return source;
}
