#include "fleet/store/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "io/sink.h"

enum { LONGEST_LINE = 16 << 20 };

static bool fail_to_use(const struct tm_manifest *manifest, int cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot write %s: %s; once that is mended, the same command resumes", manifest->path,
                   strerror(cause));
}

static void index_line(struct tm_manifest *manifest, const struct tm_entry *entry, struct tm_manifest_line line)
{
    struct tm_pool *pool = manifest->pool;
    uint32_t name = tm_intern_string(&manifest->names, entry->file),
             input = tm_intern_string(&manifest->inputs, entry->input);
    TM_COVER(pool, &manifest->files, name);
    TM_COVER(pool, &manifest->name_of_input, input);
    manifest->name_of_input.at[input] = name;
    struct tm_manifest_file *file = &manifest->files.at[name];
    if (!file->name || file->traces != entry->traces || strcmp(file->stamp, entry->stamp) != 0)
        *file = (struct tm_manifest_file){.name = tm_interned(&manifest->names, name),
                                          .stamp = tm_copy_string(pool, entry->stamp),
                                          .traces = entry->traces};
    file->input = tm_interned(&manifest->inputs, input);
    TM_COVER(pool, &file->lines, entry->index);
    file->lines.at[entry->index] = line;
}

/* A damaged line, such as the last one of a run that was killed, is dropped, and its trace is done again. */
bool tm_manifest_load(struct tm_manifest *manifest, struct tm_error *error)
{
    struct tm_pool *pool = manifest->pool;
    manifest->files.count = manifest->name_of_input.count = 0;
    if (access(manifest->path, F_OK) != 0)
        return true;
    struct tm_source *source = tm_source_open(pool, manifest->path, error);
    if (!source) {
        tm_error_locate(error, manifest->path);
        return false;
    }
    manifest->region = source->region;
    for (size_t wanted = 4096;;) {
        struct tm_span bytes = tm_source_peek(source, wanted);
        const uint8_t *end = memchr(bytes.data, '\n', bytes.size);
        if (!end && bytes.size < wanted)
            return !source->error.kind || fail_to_use(manifest, EIO, error);
        if (!end && wanted < LONGEST_LINE) {
            wanted *= 2;
            continue;
        }
        size_t size = end ? (size_t)(end + 1 - bytes.data) : bytes.size;
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_entry entry;
        if (tm_parse_entry(scratch, tm_copy(scratch, bytes.data, size), &entry, error))
            index_line(manifest, &entry, (struct tm_manifest_line){source->offset, (uint32_t)size});
        else if (error->kind == TM_ERROR_UNSUPPORTED)
            return false;
        tm_pool_destroy(scratch);
        tm_source_take(source, size);
    }
}

struct tm_manifest *tm_manifest_open(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    struct tm_manifest *manifest = TM_NEW(pool, struct tm_manifest);
    *manifest = (struct tm_manifest){.pool = pool,
                                     .path = tm_format(pool, "%s/" TM_MANIFEST_NAME, folder),
                                     .names = tm_interner_make(pool),
                                     .inputs = tm_interner_make(pool)};
    if (!tm_make_parents(pool, manifest->path, error))
        return NULL;
    if ((manifest->folder = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) < 0) {
        fail_to_use(manifest, errno, error);
        return NULL;
    }
    tm_close_with(pool, manifest->folder);
    return tm_manifest_load(manifest, error) ? manifest : NULL;
}

void tm_manifest_lock(const struct tm_manifest *manifest)
{
    flock(manifest->folder, LOCK_EX);
}

void tm_manifest_unlock(const struct tm_manifest *manifest)
{
    flock(manifest->folder, LOCK_UN);
}

static struct tm_manifest_file *file_at(const struct tm_manifest *manifest, uint32_t name)
{
    return name < manifest->files.count && manifest->files.at[name].name ? &manifest->files.at[name] : NULL;
}

struct tm_manifest_file *tm_manifest_by_name(const struct tm_manifest *manifest, const char *name)
{
    return file_at(manifest, tm_interner_find(&manifest->names, name, strlen(name)));
}

const struct tm_manifest_file *tm_manifest_by_input(const struct tm_manifest *manifest, const char *input)
{
    uint32_t id = tm_interner_find(&manifest->inputs, input, strlen(input));
    const struct tm_manifest_file *file =
        id < manifest->name_of_input.count ? file_at(manifest, manifest->name_of_input.at[id]) : NULL;
    return file && strcmp(file->input, input) == 0 ? file : NULL;
}

static const char *read_line(const struct tm_manifest *manifest, struct tm_pool *pool, struct tm_manifest_line line)
{
    char *text = tm_alloc(pool, line.size + (size_t)1, 1);
    tm_region_read(manifest->region, line.offset, text, line.size);
    return text;
}

bool tm_manifest_entry(const struct tm_manifest *manifest, const struct tm_manifest_file *file, uint32_t index,
                       struct tm_pool *pool, struct tm_entry *entry)
{
    struct tm_error error;
    return index < file->lines.count && file->lines.at[index].size &&
           tm_parse_entry(pool, read_line(manifest, pool, file->lines.at[index]), entry, &error);
}

static bool append_line(int fd, struct tm_span line)
{
    off_t size = lseek(fd, 0, SEEK_END);
    char last = '\n';
    if (size < 0 || (size && pread(fd, &last, 1, size - 1) != 1))
        return false;
    if ((last == '\n' || tm_write_all(fd, "\n", 1)) && tm_write_all(fd, line.data, line.size))
        return true;
    int cause = errno;
    errno = ftruncate(fd, size) == 0 ? cause : errno;
    return false;
}

/* It is opened each time, since another run may have replaced it. */
bool tm_manifest_append(struct tm_manifest *manifest, struct tm_pool *scratch, const struct tm_entry *entry,
                        struct tm_error *error)
{
    struct tm_text line = {.pool = scratch};
    tm_put_entry(&line, entry);
    int fd = open(manifest->path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC, 0666);
    int cause = fd >= 0 && append_line(fd, tm_text_span(&line)) ? 0 : errno;
    if (fd >= 0)
        close(fd);
    return !cause || fail_to_use(manifest, cause, error);
}

static int by_name(const void *left, const void *right, void *context)
{
    const struct tm_interner *names = context;
    return strcmp(tm_interned(names, *(const uint32_t *)left), tm_interned(names, *(const uint32_t *)right));
}

bool tm_manifest_settle(struct tm_manifest *manifest, tm_ids *order, struct tm_error *error)
{
    struct tm_sink *sink =
        tm_manifest_load(manifest, error) ? tm_sink_open(manifest->pool, manifest->path, TM_PACK_NONE, error) : NULL;
    if (!sink)
        return false;
    for (uint32_t name = 0; name < manifest->files.count; name++)
        if (file_at(manifest, name))
            TM_PUSH(manifest->pool, order, name);
    TM_SORT(manifest->pool, order, by_name, &manifest->names);
    TM_EACH(uint32_t, name, order) {
        TM_EACH(struct tm_manifest_line, line, &manifest->files.at[*name].lines) {
            struct tm_text *out = tm_sink_text(sink);
            tm_text_reserve(out, line->size);
            out->size += tm_region_read(manifest->region, line->offset, out->data + out->size, line->size);
        }
    }
    return tm_sink_commit(sink, error);
}
