#include "fleet/store/manifest.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "fleet/store/copies.h"
#include "fleet/store/likeness.h"
#include "io/sink.h"

enum { LONGEST_LINE = 16 << 20 };

static bool fail_to_use(const struct tm_manifest *manifest, int cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                   "cannot write %s: %s; once that is mended, the same command resumes", manifest->path,
                   strerror(cause));
}

static void index_line(struct tm_manifest *manifest, const struct tm_entry *entry, uint64_t offset, uint32_t size)
{
    struct tm_pool *pool = manifest->loaded;
    uint32_t id = tm_intern_string(&manifest->line_names, entry->name);
    uint32_t name = tm_intern_string(&manifest->names, entry->file);
    TM_COVER(pool, &manifest->lines, id);
    manifest->lines.at[id] = (struct tm_manifest_line){
        .offset = offset,
        .size = size,
        .name = tm_interned(&manifest->line_names, id),
        .file = name,
        .index = entry->index,
        .has_result = tm_entry_has_result(entry),
        .has_loss = entry->loss != NULL,
        .fingerprint = entry->fingerprint ? tm_copy_string(pool, entry->fingerprint) : NULL,
        .likeness_keys = tm_likeness_keys(pool, entry),
        .method = entry->method,
        .revision = entry->revision,
        .was_copy = entry->same_as != NULL,
        .original = id,
    };
    TM_COVER(pool, &manifest->files, name);
    struct tm_manifest_file *file = &manifest->files.at[name];
    if (!file->name || file->traces != entry->traces || strcmp(file->stamp, entry->stamp) != 0)
        *file = (struct tm_manifest_file){.name = tm_interned(&manifest->names, name),
                                          .stamp = tm_copy_string(pool, entry->stamp),
                                          .traces = entry->traces};
    uint32_t input = tm_intern_string(&manifest->inputs, entry->input);
    file->input = tm_interned(&manifest->inputs, input);
    TM_COVER(pool, &file->lines, entry->index);
    file->lines.at[entry->index] = id;
    bool is_displaced = !*entry->stamp;
    TM_COVER(pool, &manifest->name_of_input, input);
    if (!is_displaced)
        manifest->name_of_input.at[input] = name;
}

static bool is_last_seen(const struct tm_manifest *manifest, const struct tm_manifest_line *line)
{
    return tm_manifest_line_of(manifest, &manifest->files.at[line->file], line->index) == line;
}

/* An input's last line tells how it was last seen, so what it no longer holds comes first. */
static int by_place(const void *left, const void *right, void *context)
{
    const struct tm_manifest *manifest = context;
    const struct tm_manifest_line *a = &manifest->lines.at[*(const uint32_t *)left];
    const struct tm_manifest_line *b = &manifest->lines.at[*(const uint32_t *)right];
    if (a->file != b->file)
        return strcmp(manifest->files.at[a->file].name, manifest->files.at[b->file].name);
    if (is_last_seen(manifest, a) != is_last_seen(manifest, b))
        return is_last_seen(manifest, a) ? 1 : -1;
    return is_last_seen(manifest, a) ? TM_COMPARE(a->index, b->index) : strcmp(a->name, b->name);
}

static void begin_index(struct tm_manifest *manifest)
{
    if (manifest->loaded)
        tm_pool_destroy(manifest->loaded);
    struct tm_pool *pool = manifest->loaded = tm_pool_child(manifest->pool);
    manifest->names = tm_interner_make(pool);
    manifest->inputs = tm_interner_make(pool);
    manifest->line_names = tm_interner_make(pool);
    manifest->keys = tm_interner_make(pool);
    manifest->files = (tm_manifest_files){0};
    manifest->lines = (tm_manifest_lines){0};
    manifest->originals_by_key = (tm_id_lists){0};
    manifest->name_of_input = manifest->order = (tm_ids){0};
    manifest->lacks_fingerprints = false;
}

/* The failure of a trace that its input no longer holds is forgotten. */
static void end_index(struct tm_manifest *manifest)
{
    for (uint32_t id = 1; id < manifest->lines.count; id++)
        if (manifest->lines.at[id].has_result || is_last_seen(manifest, &manifest->lines.at[id]))
            TM_PUSH(manifest->loaded, &manifest->order, id);
    TM_SORT(manifest->loaded, &manifest->order, by_place, manifest);
    tm_find_copies(manifest);
}

/* A damaged line, such as the last one of a run that was killed, is dropped, and its trace is done again. */
static bool index_lines(struct tm_manifest *manifest, struct tm_error *error)
{
    struct tm_pool *pool = manifest->loaded;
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
            index_line(manifest, &entry, source->offset, (uint32_t)size);
        else if (error->kind == TM_ERROR_UNSUPPORTED)
            return false;
        tm_pool_destroy(scratch);
        tm_source_take(source, size);
    }
}

bool tm_manifest_load(struct tm_manifest *manifest, struct tm_error *error)
{
    begin_index(manifest);
    if (!index_lines(manifest, error))
        return false;
    end_index(manifest);
    return true;
}

struct tm_manifest *tm_manifest_open(struct tm_pool *pool, const char *folder, struct tm_error *error)
{
    struct tm_manifest *manifest = TM_NEW(pool, struct tm_manifest);
    *manifest = (struct tm_manifest){.pool = pool, .path = tm_format(pool, "%s/" TM_MANIFEST_NAME, folder)};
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

static const char *read_line(const struct tm_manifest *manifest, struct tm_pool *pool,
                             const struct tm_manifest_line *line)
{
    char *text = tm_alloc(pool, line->size + (size_t)1, 1);
    tm_region_read(manifest->region, line->offset, text, line->size);
    return text;
}

struct tm_manifest_line *tm_manifest_line_named(const struct tm_manifest *manifest, const char *name)
{
    uint32_t id = tm_interner_find(&manifest->line_names, name, strlen(name));
    return id && id < manifest->lines.count ? &manifest->lines.at[id] : NULL;
}

const struct tm_manifest_line *tm_manifest_line_of(const struct tm_manifest *manifest,
                                                   const struct tm_manifest_file *file, uint32_t index)
{
    uint32_t id = index < file->lines.count ? file->lines.at[index] : 0;
    return id && manifest->lines.at[id].index == index ? &manifest->lines.at[id] : NULL;
}

const struct tm_manifest_line *tm_manifest_next_copy(const struct tm_manifest *manifest,
                                                     const struct tm_manifest_line *line)
{
    return line->next_copy ? &manifest->lines.at[line->next_copy] : NULL;
}

bool tm_manifest_parse(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                       struct tm_entry *entry)
{
    struct tm_error error;
    return tm_parse_entry(pool, read_line(manifest, pool, line), entry, &error);
}

static bool is_copy(const struct tm_manifest *manifest, const struct tm_manifest_line *line)
{
    return line != &manifest->lines.at[line->original];
}

bool tm_manifest_entry(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_pool *pool,
                       struct tm_entry *entry)
{
    if (!tm_manifest_parse(manifest, line, pool, entry))
        return false;
    entry->same_as = is_copy(manifest, line) ? tm_copy_string(pool, manifest->lines.at[line->original].name) : NULL;
    while (!entry->same_as && (line = tm_manifest_next_copy(manifest, line))) {
        struct tm_entry copy;
        if (tm_manifest_parse(manifest, line, pool, &copy))
            tm_absorb_copy(pool, entry, &copy, line->is_piece);
    }
    return true;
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

static void put_settled(const struct tm_manifest *manifest, const struct tm_manifest_line *line, struct tm_text *out)
{
    struct tm_pool *scratch = tm_pool_child(manifest->pool);
    bool has_kin = line->was_copy || line->next_copy || is_copy(manifest, line);
    struct tm_entry entry;
    if (has_kin && tm_manifest_entry(manifest, line, scratch, &entry))
        tm_put_entry(out, &entry);
    else
        tm_put(out, read_line(manifest, scratch, line));
    tm_pool_destroy(scratch);
}

bool tm_manifest_settle(struct tm_manifest *manifest, struct tm_error *error)
{
    struct tm_sink *sink =
        tm_manifest_load(manifest, error) ? tm_sink_open(manifest->pool, manifest->path, TM_PACK_NONE, error) : NULL;
    if (!sink)
        return false;
    TM_EACH(const uint32_t, id, &manifest->order)
        put_settled(manifest, &manifest->lines.at[*id], tm_sink_text(sink));
    return tm_sink_commit(sink, error);
}
