#include "io/containers/compound.h"

#include <libbfio.h>
#include <libolecf.h>
#include <stdio.h>

#include "base/text.h"
#include "io/containers/compound_chain.h"

#ifdef TM_SANITIZED
#include <sanitizer/lsan_interface.h>
#endif

/* A name has at most 31 units of UTF-16. */
enum { NAME_SIZE = 128, DEEPEST_STORAGE = 32 };
/* libolecf follows a stream's chain of sectors from its start at each read, so reads grow with the offset. */
enum { FIRST_READ = 128 << 10, LARGEST_READ = 32 << 20, OFFSET_PER_READ = 8 };
/* Its time to read a directory grows with the square of the entries, and its stack with their number. */
enum { MOST_DIRECTORY_BYTES = 1 << 20 };
enum { SMALL_SECTOR_SHIFT = 9, LARGE_SECTOR_SHIFT = 12 };

struct tm_compound {
    struct tm_pool *pool;
    struct tm_region region;
    uint64_t position;
    bool ran_out;               /* the library asked for bytes past the end */
    uint64_t allowance;         /* how many more bytes it may read */
    uint32_t smallest_readable; /* the size of a stream; 0 unless the mini stream is unusable */
    libbfio_handle_t *handle;
    libolecf_file_t *file;
    tm_strings paths;
    TM_VEC(libolecf_item_t *) streams;
};

static ssize_t read_region(intptr_t *context, uint8_t *out, size_t size, libbfio_error_t **unused)
{
    struct tm_compound *self = (struct tm_compound *)context;
    self->allowance -= TM_MIN(size, self->allowance);
    if (!self->allowance)
        return -1;
    size_t got = tm_region_read(self->region, self->position, out, size);
    self->position += got;
    self->ran_out |= got < size;
    return (ssize_t)got;
}

static off64_t seek_region(intptr_t *context, off64_t offset, int whence, libbfio_error_t **unused)
{
    struct tm_compound *self = (struct tm_compound *)context;
    if (whence != SEEK_SET || offset < 0)
        return -1;
    self->position = (uint64_t)offset;
    return offset;
}

static int size_of_region(intptr_t *context, size64_t *size, libbfio_error_t **unused)
{
    *size = ((const struct tm_compound *)context)->region.size;
    return 1;
}

static int is_open(intptr_t *context, libbfio_error_t **unused)
{
    return 1;
}

static void close_file(void *resource)
{
    struct tm_compound *self = resource;
    if (self->file)
        libolecf_file_free(&self->file, NULL);
    if (self->handle)
        libbfio_handle_free(&self->handle, NULL);
}

static void free_item(void *resource)
{
    libolecf_item_t *item = resource;
    libolecf_item_free(&item, NULL);
}

static void explain(const struct tm_compound *self, struct tm_error *error)
{
    if (!self->allowance)
        tm_error_set(error, TM_ERROR_LIMIT, TM_NO_OFFSET,
                     "the directory of the compound file is past the limit of 1 MiB, or some 8,000 streams; if it is a "
                     ".diagsession, record again with fewer snapshots");
    else if (self->ran_out)
        tm_error_set(error, TM_ERROR_CUT, self->region.size, "the compound file is cut short");
    else
        tm_error_set(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "the tables of the compound file are damaged");
}

static const char *name_of(struct tm_pool *pool, libolecf_item_t *item)
{
    char name[NAME_SIZE] = "";
    if (libolecf_item_get_utf8_name(item, (uint8_t *)name, sizeof name - 1, NULL) != 1)
        return "?";
    return tm_from_utf8(pool, tm_span_of(name));
}

/* `prefix` is empty, or ends with a slash. */
static bool list_storage(struct tm_compound *self, libolecf_item_t *storage, const char *prefix, unsigned depth)
{
    int count = 0;
    if (depth > DEEPEST_STORAGE || libolecf_item_get_number_of_sub_items(storage, &count, NULL) != 1)
        return false;
    for (int i = 0; i < count; i++) {
        libolecf_item_t *item = NULL;
        if (libolecf_item_get_sub_item(storage, i, &item, NULL) != 1)
            return false;
        tm_pool_defer(self->pool, free_item, item);
        uint8_t type = LIBOLECF_ITEM_TYPE_EMPTY;
        libolecf_item_get_type(item, &type, NULL);
        const char *path = tm_format(self->pool, "%s%s", prefix, name_of(self->pool, item));
        if (type == LIBOLECF_ITEM_TYPE_STREAM) {
            TM_PUSH(self->pool, &self->paths, path);
            TM_PUSH(self->pool, &self->streams, item);
        } else if (!list_storage(self, item, tm_format(self->pool, "%s/", path), depth + 1)) {
            return false;
        }
    }
    return true;
}

/* libolecf allocates and clears whatever the header claims, so the tables must first be seen to fit in the file. */
static bool check_header(struct tm_compound *self)
{
    uint8_t bytes[HEADER_SIZE];
    struct tm_span header = {bytes, tm_region_read(self->region, 0, bytes, sizeof bytes)};
    self->ran_out = header.size < sizeof bytes;
    unsigned shift = tm_u16_at(header, SECTOR_SHIFT_AT);
    if (self->ran_out || (shift != SMALL_SECTOR_SHIFT && shift != LARGE_SECTOR_SHIFT))
        return false;
    uint64_t sectors = self->region.size >> shift;
    uint64_t in_tables = (uint64_t)tm_u32_at(header, FAT_SECTORS_AT) + tm_u32_at(header, MINI_FAT_SECTORS_AT) +
                         tm_u32_at(header, DIFAT_SECTORS_AT);
    self->ran_out = in_tables > sectors;
    self->allowance += sectors * sizeof(uint32_t); /* the FAT has a word for each */
    if (!self->ran_out && tm_mini_stream_is_circular(self->pool, self->region, header, shift))
        self->smallest_readable = tm_u32_at(header, MINI_STREAM_CUTOFF_AT);
    return !self->ran_out;
}

/* libolecf never frees the entries that a damaged directory leaves out of its tree. */
static bool open_file(struct tm_compound *self)
{
#ifdef TM_SANITIZED
    __lsan_disable();
#endif
    bool opened = libolecf_file_open_file_io_handle(self->file, self->handle, LIBOLECF_OPEN_READ, NULL) == 1;
#ifdef TM_SANITIZED
    __lsan_enable();
#endif
    if (opened)
        self->allowance = UINT64_MAX;
    return opened;
}

static bool read_directory(struct tm_compound *self)
{
    libolecf_item_t *root = NULL;
    if (!check_header(self) || !open_file(self) || libolecf_file_get_root_item(self->file, &root, NULL) != 1)
        return false;
    tm_pool_defer(self->pool, free_item, root);
    return list_storage(self, root, "", 0);
}

struct tm_compound *tm_compound_open(struct tm_pool *pool, struct tm_region region, struct tm_error *error)
{
    struct tm_compound *self = TM_NEW(pool, struct tm_compound);
    *self = (struct tm_compound){.pool = pool, .region = region, .allowance = MOST_DIRECTORY_BYTES};
    tm_pool_defer(pool, close_file, self);
    if (libbfio_handle_initialize(&self->handle, (intptr_t *)self, NULL, NULL, NULL, NULL, read_region, NULL,
                                  seek_region, NULL, is_open, size_of_region, LIBBFIO_FLAG_IO_HANDLE_NON_MANAGED,
                                  NULL) != 1 ||
        libbfio_handle_set_access_flags(self->handle, LIBBFIO_OPEN_READ, NULL) != 1 ||
        libolecf_file_initialize(&self->file, NULL) != 1)
        tm_pool_exhausted(pool);
    if (read_directory(self))
        return self;
    explain(self, error);
    return NULL;
}

tm_strings tm_compound_paths(const struct tm_compound *self)
{
    return self->paths;
}

struct stream {
    struct tm_compound *file;
    libolecf_item_t *item;
    uint64_t offset, size;
    size_t read_limit; /* it shrinks after a failed read, which gives nothing, to get what lies before the fault */
    TM_VEC(uint8_t) buffer;
    struct tm_cursor unread;
};

static bool read_ahead(struct stream *stream, struct tm_pool *pool)
{
    stream->file->ran_out = false;
    if (stream->size < stream->file->smallest_readable)
        return false;
    while (stream->read_limit) {
        size_t size = TM_MIN(TM_MAX(FIRST_READ, stream->offset / OFFSET_PER_READ), stream->read_limit);
        size = TM_MIN(size, stream->size - stream->offset);
        TM_RESERVE(pool, &stream->buffer, size);
        ssize_t got =
            libolecf_stream_read_buffer_at_offset(stream->item, stream->buffer.at, size, (off64_t)stream->offset, NULL);
        if (got > 0) {
            stream->unread = tm_cursor_over((struct tm_span){stream->buffer.at, (size_t)got}, 0);
            stream->offset += (uint64_t)got;
            return true;
        }
        stream->read_limit = size / 2;
    }
    return false;
}

static size_t fill_stream(struct tm_source *source, uint8_t *out, size_t room)
{
    struct stream *stream = source->state;
    if (!tm_left(&stream->unread)) {
        if (stream->offset == stream->size)
            return 0;
        /* A stream that outgrows its file has a chain of sectors that runs in a circle. */
        if (stream->offset > stream->file->region.size || !read_ahead(stream, source->pool)) {
            explain(stream->file, &source->error);
            return 0;
        }
    }
    size_t size = TM_MIN(room, tm_left(&stream->unread));
    tm_read_into(&stream->unread, out, size);
    return size;
}

struct tm_source *tm_compound_stream(struct tm_compound *self, struct tm_pool *pool, size_t number)
{
    libolecf_item_t *item = self->streams.at[number];
    uint32_t size = 0;
    libolecf_item_get_size(item, &size, NULL);
    struct stream *stream = TM_NEW(pool, struct stream);
    *stream = (struct stream){.file = self, .item = item, .size = size, .read_limit = LARGEST_READ};
    return tm_source_create(pool, fill_stream, stream);
}
