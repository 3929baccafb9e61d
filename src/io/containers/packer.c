#include "io/containers/packer.h"

#define ZLIB_CONST
#include <zlib.h>
#include <zstd.h>

#include "base/background.h"

enum {
    WORTH_A_THREAD = 64 * 1024, /* bytes; fewer are packed sooner than they are handed over */
    OUTPUT_STEP = 32 * 1024,
    GZIP_LEVEL = 1, /* on profiles, higher levels take twice the time to save a few percent */
    GZIP_MEMORY_LEVEL = 8,
    WITH_GZIP_HEADER = 16 + MAX_WBITS,
    WITHOUT_HEADER = -MAX_WBITS,
};

enum ending { GOES_ON, ENDS_ON_A_BYTE, ENDS };

/* One compressor, with the input that it is to take next. */
struct stream {
    z_stream gzip;
    ZSTD_CStream *zstd; /* NULL for gzip */
    struct tm_span input;
    enum ending ending;
    struct tm_text packed;
    struct tm_cache_gap gap;
};

struct tm_packer {
    struct tm_pool *pool;
    struct tm_background *background;
    void (*emit)(void *context, const void *data, size_t size);
    void *context;
    struct tm_text piece; /* that `stream` reads */
    struct stream stream;
    struct stream tail; /* for the second half of a large last piece of gzip */
};

static void pack_gzip(struct stream *stream)
{
    static const int flushes[] = {[GOES_ON] = Z_NO_FLUSH, [ENDS_ON_A_BYTE] = Z_SYNC_FLUSH, [ENDS] = Z_FINISH};
    stream->gzip.next_in = stream->input.data;
    stream->gzip.avail_in = (uInt)stream->input.size;
    do {
        tm_text_reserve(&stream->packed, OUTPUT_STEP);
        stream->gzip.next_out = (uint8_t *)stream->packed.data + stream->packed.size;
        stream->gzip.avail_out = OUTPUT_STEP;
        deflate(&stream->gzip, flushes[stream->ending]);
        stream->packed.size += OUTPUT_STEP - stream->gzip.avail_out;
    } while (!stream->gzip.avail_out);
}

static void pack_zstd(struct stream *stream)
{
    static const ZSTD_EndDirective directives[] = {
        [GOES_ON] = ZSTD_e_continue, [ENDS_ON_A_BYTE] = ZSTD_e_flush, [ENDS] = ZSTD_e_end};
    ZSTD_inBuffer in = {.src = stream->input.data, .size = stream->input.size};
    size_t pending;
    do {
        tm_text_reserve(&stream->packed, OUTPUT_STEP);
        ZSTD_outBuffer out = {.dst = stream->packed.data + stream->packed.size, .size = OUTPUT_STEP};
        pending = ZSTD_compressStream2(stream->zstd, &out, &in, directives[stream->ending]);
        if (ZSTD_isError(pending))
            tm_pool_exhausted(stream->packed.pool);
        stream->packed.size += out.pos;
    } while (stream->ending == GOES_ON ? in.pos < in.size : pending);
}

static void pack(void *data)
{
    struct stream *stream = data;
    if (stream->zstd)
        pack_zstd(stream);
    else
        pack_gzip(stream);
}

static void release_streams(void *resource)
{
    struct tm_packer *packer = resource;
    deflateEnd(&packer->stream.gzip);
    deflateEnd(&packer->tail.gzip);
    ZSTD_freeCStream(packer->stream.zstd);
}

static void start_gzip(struct stream *stream, int window_bits)
{
    if (deflateInit2(&stream->gzip, GZIP_LEVEL, Z_DEFLATED, window_bits, GZIP_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)
        tm_pool_exhausted(stream->packed.pool);
}

static void start_zstd(struct stream *stream)
{
    stream->zstd = ZSTD_createCStream();
    if (!stream->zstd)
        tm_pool_exhausted(stream->packed.pool);
    ZSTD_CCtx_setParameter(stream->zstd, ZSTD_c_checksumFlag, 1);
}

struct tm_packer *tm_packer_create(struct tm_pool *pool, enum tm_packing packing,
                                   void (*emit)(void *context, const void *data, size_t size), void *context)
{
    struct tm_packer *packer = TM_NEW(pool, struct tm_packer);
    *packer = (struct tm_packer){.pool = pool,
                                 .emit = emit,
                                 .context = context,
                                 .piece.pool = pool,
                                 .stream.packed.pool = pool,
                                 .tail.packed.pool = pool};
    tm_pool_defer(pool, release_streams, packer);
    packer->background = tm_background_create(pool);
    if (packing == TM_PACK_GZIP)
        start_gzip(&packer->stream, WITH_GZIP_HEADER);
    else
        start_zstd(&packer->stream);
    return packer;
}

static void emit_packed(struct tm_packer *packer, struct stream *stream)
{
    if (stream->packed.size)
        packer->emit(packer->context, stream->packed.data, stream->packed.size);
    stream->packed.size = 0;
}

void tm_packer_wait(struct tm_packer *packer)
{
    tm_background_wait(packer->background, 0);
    emit_packed(packer, &packer->stream);
}

/* Trades buffers with `piece`, once the piece before it is done. */
static void take_piece(struct tm_packer *packer, struct tm_text *piece, enum ending ending)
{
    tm_packer_wait(packer);
    struct tm_text done = packer->piece;
    packer->piece = *piece;
    piece->data = done.data;
    piece->capacity = done.capacity;
    piece->size = 0;
    packer->stream.input = tm_text_span(&packer->piece);
    packer->stream.ending = ending;
}

void tm_packer_add(struct tm_packer *packer, struct tm_text *piece)
{
    take_piece(packer, piece, GOES_ON);
    if (packer->piece.size >= WORTH_A_THREAD)
        tm_background_add(packer->background, pack, &packer->stream);
    else
        pack(&packer->stream);
}

void tm_packer_flush(struct tm_packer *packer, struct tm_span bytes)
{
    tm_packer_wait(packer);
    packer->stream.input = bytes;
    packer->stream.ending = ENDS_ON_A_BYTE;
    pack(&packer->stream);
    emit_packed(packer, &packer->stream);
}

/* Nothing is left to do beside the last piece, and that of a pprof has all its names, so each thread packs a half.
 * Deflate's blocks may follow each other from any byte, so the halves make one gzip member, to which we add the end. */
static void finish_gzip_in_halves(struct tm_packer *packer)
{
    struct stream *head = &packer->stream, *tail = &packer->tail;
    size_t half = head->input.size / 2;
    tail->input = (struct tm_span){.data = head->input.data + half, .size = head->input.size - half};
    tail->ending = ENDS;
    head->input.size = half;
    head->ending = ENDS_ON_A_BYTE;
    tm_background_add(packer->background, pack, head);
    start_gzip(tail, WITHOUT_HEADER);
    pack(tail);
    uLong tail_crc = crc32_z(0, tail->input.data, tail->input.size);
    tm_packer_wait(packer);
    uint32_t crc = (uint32_t)crc32_combine(head->gzip.adler, tail_crc, (z_off_t)tail->input.size);
    uint32_t size = (uint32_t)(head->gzip.total_in + tail->input.size);
    tm_put_bytes(&tail->packed, &crc, sizeof crc);
    tm_put_bytes(&tail->packed, &size, sizeof size);
    emit_packed(packer, tail);
}

void tm_packer_finish(struct tm_packer *packer, struct tm_text *piece)
{
    take_piece(packer, piece, ENDS);
    if (!packer->stream.zstd && packer->piece.size / 2 >= WORTH_A_THREAD) {
        finish_gzip_in_halves(packer);
        return;
    }
    pack(&packer->stream);
    emit_packed(packer, &packer->stream);
}
