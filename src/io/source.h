/* source.h: a buffered stream of bytes, read once from front to back. It lives as long as its pool. */
#pragma once

#include "base/cursor.h"
#include "base/pool.h"

/* Bytes that can be read in any order: a stretch of an open file. */
struct tm_region {
    int fd;
    uint64_t start, size;
};

struct tm_source {
    struct tm_pool *pool;
    /* Writes from 1 to `room` bytes to `out`, which need not lie in `buffer`, or gives 0 at the end.
     * It may set `error` with its last bytes, and is not called after that. */
    size_t (*fill)(struct tm_source *source, uint8_t *out, size_t room);
    void *state;
    struct tm_error error; /* why the stream ended early, if it did */
    uint64_t offset;       /* of the next byte */
    bool seekable;         /* then `region` holds the whole stream */
    struct tm_region region;
    const uint64_t *packed_size; /* of the file that this is unpacked from, so far; NULL if it is not packed */
    const char *encoding;        /* from --encoding, of any text in it; NULL if none was declared */
    struct tm_hasher *hasher;    /* see fingerprint.h; NULL if none watches it */
    bool is_being_copied;        /* all of it is wanted before any is used, so `fill` may work ahead */
    uint8_t *buffer;
    size_t at, end, capacity;
    bool ended;
};

struct tm_source *tm_source_create(struct tm_pool *pool, size_t (*fill)(struct tm_source *, uint8_t *, size_t),
                                   void *state);
/* `-` is standard input. NULL on failure. */
struct tm_source *tm_source_open(struct tm_pool *pool, const char *path, struct tm_error *error);
/* Fails, with what to do instead, if `path` is a folder that `perf record` wrote. */
bool tm_check_not_perf_folder(struct tm_pool *pool, const char *path, struct tm_error *error);
struct tm_source *tm_source_of_region(struct tm_pool *pool, struct tm_region region);
/* Borrows `bytes`. */
struct tm_source *tm_source_of_bytes(struct tm_pool *pool, struct tm_span bytes);

/* The next `size` bytes, without taking them; fewer only at the end. The span holds until the next peek.
 * The buffer grows only as bytes arrive, so a length that lies costs no more than the input has. */
struct tm_span tm_source_peek(struct tm_source *source, size_t size);
/* Whatever is at hand, after one read if nothing is. Empty only at the end. */
struct tm_span tm_source_peek_some(struct tm_source *source);
/* Takes `size` bytes of the last peek. */
void tm_source_take(struct tm_source *source, size_t size);
/* Takes the next `size` bytes into `out`, past the buffer where it can. Returns how many; fewer only at the end. */
size_t tm_source_read(struct tm_source *source, uint8_t *out, size_t size);
/* The most bytes that are read with nothing of use in them, since a small file can unpack to terabytes. */
#define TM_LONGEST_WASTE (UINT64_C(256) << 20)
/* Reads to the end, so that checksums are checked, but no further than TM_LONGEST_WASTE. */
void tm_source_drain(struct tm_source *source);

/* Reads up to `size` bytes from `offset`; fewer at the end of the region or on a failure. */
size_t tm_region_read(struct tm_region region, uint64_t offset, void *out, size_t size);
/* Has the pool close `fd`. */
void tm_close_with(struct tm_pool *pool, int fd);
/* False, with errno set, unless all was written. */
bool tm_write_all(int fd, const void *data, size_t size);
