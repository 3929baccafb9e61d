#include "io/containers/archive.h"

#include <archive.h>
#include <archive_entry.h>
#include <errno.h>
#include <langinfo.h>
#include <stdio.h>

#include "base/text.h"
#include "io/containers/diagsession.h"
#include "io/containers/zip_members.h"
#include "io/encoding.h"

#ifdef TM_STATIC
/* libarchive converts names to the locale's character set, and a static binary may find no locale to load.
 * So `make static` links this in the place of nl_langinfo. */
char *tm_langinfo(nl_item item) __asm__("__wrap_nl_langinfo");
char *tm_system_langinfo(nl_item item) __asm__("__real_nl_langinfo");

__attribute__((used)) char *tm_langinfo(nl_item item)
{
    return item == CODESET ? "UTF-8" : tm_system_langinfo(item);
}
#endif

/* The sizes of zip members that are worth inflating in one step, and do not take too much memory for it. */
enum { SMALLEST_AT_ONCE = 256 << 10, LARGEST_AT_ONCE = 30 << 20 };

struct tm_archive {
    struct tm_pool *pool;
    struct tm_region region;
    enum tm_content kind;
    const char *encoding;
    bool name_is_garbled;
    struct tm_diagsession *compound; /* for that kind, in place of all that follows */
    struct archive *reader;
    size_t next; /* the number of the member that the reader comes to next */
    size_t deflate64_passed;
    struct tm_zip_list *deflate_list, *deflate64_list; /* NULL until they are needed */
    struct {
        uint64_t start;    /* of the member's packed bytes */
        size_t size;       /* 0 if the member is not suited, or has been tried */
        uint8_t *inflated; /* if not NULL, `block` is all that is left of the member */
    } at_once;
    uint64_t position;
    bool ran_out;                /* the reader asked for bytes past the end */
    struct tm_span block;        /* what is left of the member's current block */
    struct tm_error after_block; /* a bad checksum, which comes with the last block and is told once that is used up */
    uint64_t delivered, hole;
    uint8_t buffer[65536];
};

static la_ssize_t read_region(struct archive *reader, void *context, const void **data)
{
    struct tm_archive *self = context;
    size_t got = tm_region_read(self->region, self->position, self->buffer, sizeof self->buffer);
    self->position += got;
    self->ran_out = !got;
    *data = self->buffer;
    return (la_ssize_t)got;
}

static la_int64_t seek_region(struct archive *reader, void *context, la_int64_t offset, int whence)
{
    struct tm_archive *self = context;
    uint64_t position = (uint64_t)offset;
    if (whence == SEEK_CUR)
        position += self->position;
    else if (whence == SEEK_END)
        position += self->region.size;
    if (position > INT64_MAX)
        return ARCHIVE_FATAL;
    return (la_int64_t)(self->position = position);
}

static la_int64_t skip_region(struct archive *reader, void *context, la_int64_t size)
{
    struct tm_archive *self = context;
    uint64_t skipped =
        self->position < self->region.size ? TM_MIN((uint64_t)size, self->region.size - self->position) : 0;
    self->position += skipped;
    return (la_int64_t)skipped;
}

static void close_reader(void *resource)
{
    struct tm_archive *self = resource;
    if (self->reader)
        archive_read_free(self->reader);
    self->reader = NULL;
}

struct tm_archive *tm_archive_create(struct tm_pool *pool, struct tm_region region, enum tm_content kind,
                                     const char *encoding)
{
    struct tm_archive *self = TM_NEW(pool, struct tm_archive);
    self->pool = pool;
    self->region = region;
    self->kind = kind;
    self->encoding = encoding;
    tm_pool_defer(pool, close_reader, self);
    return self;
}

static void explain(struct tm_archive *self, struct tm_error *error)
{
    const char *cause = archive_error_string(self->reader);
    if (archive_errno(self->reader) == ENOMEM)
        tm_pool_exhausted(self->pool);
    if (cause && (strcasestr(cause, "encrypt") || strcasestr(cause, "passphrase")))
        tm_error_set(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET,
                     "the archive is encrypted; unpack it with its password first");
    else if (cause && strcasestr(cause, "unsupported"))
        tm_error_set(error, TM_ERROR_UNSUPPORTED, TM_NO_OFFSET, "%s; unpack the archive first", cause);
    else if (cause && strstr(cause, "CRC"))
        tm_error_set(error, TM_ERROR_DAMAGED, TM_MIN(self->position, self->region.size),
                     "a member of the archive fails its checksum, so some of its bytes are wrong");
    else if (self->ran_out || !cause || strcasestr(cause, "truncated"))
        tm_error_set(error, TM_ERROR_CUT, self->region.size, "the archive is cut short");
    else
        tm_error_set(error, TM_ERROR_DAMAGED, TM_MIN(self->position, self->region.size), "the archive is damaged (%s)",
                     cause);
}

/* Only the one format, and no filters: some of those would start other programs. */
static bool restart(struct tm_archive *self)
{
    close_reader(self);
    self->next = self->deflate64_passed = self->position = 0;
    if (!(self->reader = archive_read_new()))
        tm_pool_exhausted(self->pool);
    if (self->kind == TM_CONTENT_ZIP)
        archive_read_support_format_zip(self->reader);
    else if (self->kind == TM_CONTENT_TAR)
        archive_read_support_format_tar(self->reader);
    else if (self->kind == TM_CONTENT_CAB)
        archive_read_support_format_cab(self->reader);
    else
        archive_read_support_format_7zip(self->reader);
    if (self->encoding && tm_encoding_has_byte_units(self->encoding))
        archive_read_set_format_option(self->reader, NULL, "hdrcharset", self->encoding);
    archive_read_set_seek_callback(self->reader, seek_region);
    return archive_read_open2(self->reader, self, NULL, read_region, skip_region, NULL) == ARCHIVE_OK;
}

static void release_inflated(struct tm_archive *self)
{
    tm_release(self->pool, self->at_once.inflated);
    self->at_once.inflated = NULL;
}

/* If this does not succeed, libarchive goes on from where it is. */
static void try_inflating_at_once(struct tm_archive *self, struct tm_pool *pool)
{
    size_t size = self->at_once.size;
    self->at_once.size = 0;
    bool has_memory = size <= tm_pool_headroom(pool) / 4;
    if (!has_memory || self->delivered >= size)
        return;
    if (!self->deflate_list)
        self->deflate_list = tm_zip_list(self->pool, self->region, TM_ZIP_DEFLATE);
    uint8_t *inflated = self->at_once.inflated = tm_resize(self->pool, NULL, size, 1);
    if (tm_zip_inflate_member(pool, self->deflate_list, self->at_once.start, inflated, size))
        self->block = (struct tm_span){.data = inflated + self->delivered, .size = size - self->delivered};
    else
        release_inflated(self);
}

/* By blocks, since archive_read_data loses what it had copied when it fails. */
static size_t fill_member(struct tm_source *source, uint8_t *out, size_t room)
{
    struct tm_archive *self = source->state;
    if (source->is_being_copied && self->at_once.size)
        try_inflating_at_once(self, source->pool);
    if (!self->block.size && self->at_once.inflated) {
        release_inflated(self);
        return 0;
    }
    while (!self->block.size && !self->hole) {
        const void *data = NULL;
        size_t size = 0;
        la_int64_t offset = 0;
        int status = archive_read_data_block(self->reader, &data, &size, &offset);
        if (status == ARCHIVE_WARN && data && size) {
            explain(self, &self->after_block);
        } else if (status != ARCHIVE_OK && status != ARCHIVE_EOF) {
            explain(self, &source->error);
            return 0;
        }
        self->block = (struct tm_span){data, status == ARCHIVE_EOF ? 0 : size};
        self->hole = self->kind == TM_CONTENT_TAR && offset > (la_int64_t)self->delivered
                         ? (uint64_t)offset - self->delivered
                         : 0;
        if (status == ARCHIVE_EOF && !self->hole)
            return 0;
    }
    size_t size = TM_MIN(room, self->hole ? self->hole : self->block.size);
    if (self->hole) {
        memset(out, 0, size);
        self->hole -= size;
    } else {
        memcpy(out, self->block.data, size);
        self->block = (struct tm_span){self->block.data + size, self->block.size - size};
    }
    self->delivered += size;
    if (!self->block.size && self->after_block.kind)
        source->error = self->after_block;
    return size;
}

/* A byte that is not UTF-8 is spelled as %8C, so that names which differ only in such bytes stay apart. */
static void put_spelling_bad_bytes(struct tm_text *text, struct tm_span bytes)
{
    while (bytes.size) {
        uint8_t first = bytes.data[0];
        uint32_t rune = tm_next_rune(&bytes);
        if (rune == TM_BAD_RUNE)
            tm_putf(text, "%%%02X", first);
        else
            tm_put_rune(text, rune);
    }
}

static const char *member_name(struct tm_archive *self, struct tm_pool *pool, struct archive_entry *entry,
                               size_t number)
{
    const char *stored = archive_entry_pathname(entry);
    self->name_is_garbled = !stored || !tm_is_utf8(tm_span_of(stored));
    if (!stored)
        return tm_format(pool, "member-%zu", number);
    struct tm_text name = {.pool = pool};
    put_spelling_bad_bytes(&name, tm_span_of(stored));
    for (size_t at = 0; at < name.size; at++)
        if (name.data[at] == '\\')
            name.data[at] = '/';
    return tm_text_string(&name);
}

bool tm_archive_name_is_garbled(const struct tm_archive *self)
{
    return self->name_is_garbled;
}

static struct tm_source *open_in_compound_file(struct tm_archive *self, struct tm_pool *pool, size_t number,
                                               const char **name, struct tm_error *error)
{
    if (!self->compound)
        self->compound = tm_diagsession_open(self->pool, self->region, error);
    struct tm_source *source = self->compound ? tm_diagsession_member(self->compound, pool, number, name) : NULL;
    if (source) {
        source->packed_size = &self->region.size;
        source->encoding = self->encoding;
    }
    return source;
}

static struct tm_source *open_deflate64(struct tm_archive *self, struct tm_pool *pool)
{
    if (!self->deflate64_list)
        self->deflate64_list = tm_zip_list(self->pool, self->region, TM_ZIP_DEFLATE64);
    return tm_zip_deflate64_member(pool, self->deflate64_list, self->deflate64_passed - 1);
}

static void start_member(struct tm_archive *self, struct archive_entry *entry)
{
    self->block.size = self->delivered = self->hole = 0;
    self->after_block = (struct tm_error){0};
    release_inflated(self);
    la_int64_t size = archive_entry_size(entry);
    bool is_suited = self->kind == TM_CONTENT_ZIP && size >= SMALLEST_AT_ONCE && size <= LARGEST_AT_ONCE;
    self->at_once.size = is_suited ? (size_t)size : 0;
    self->at_once.start = (uint64_t)archive_filter_bytes(self->reader, 0);
}

struct tm_source *tm_archive_open(struct tm_archive *self, struct tm_pool *pool, size_t number, const char **name,
                                  struct tm_error *error)
{
    error->kind = TM_ERROR_NONE;
    if (self->kind == TM_CONTENT_COMPOUND)
        return open_in_compound_file(self, pool, number, name, error);
    int status = (self->reader && number >= self->next) || restart(self) ? ARCHIVE_OK : ARCHIVE_FATAL;
    while (status == ARCHIVE_OK || status == ARCHIVE_WARN) {
        struct archive_entry *entry;
        status = archive_read_next_header(self->reader, &entry);
        bool listed = status == ARCHIVE_OK || status == ARCHIVE_WARN;
        const char *format = listed ? archive_format_name(self->reader) : NULL;
        bool deflate64 = format && strstr(format, "deflation-64");
        self->deflate64_passed += deflate64;
        if (listed && archive_entry_filetype(entry) == AE_IFREG && self->next++ == number) {
            *name = member_name(self, pool, entry, number);
            start_member(self, entry);
            struct tm_source *source = deflate64 && !archive_entry_is_encrypted(entry)
                                           ? open_deflate64(self, pool)
                                           : tm_source_create(pool, fill_member, self);
            source->packed_size = &self->region.size;
            source->encoding = self->encoding;
            return source;
        }
    }
    if (status != ARCHIVE_EOF)
        explain(self, error);
    close_reader(self);
    return NULL;
}
