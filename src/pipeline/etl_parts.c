#include "pipeline/etl_parts.h"

#include <dirent.h>
#include <strings.h>
#include <sys/stat.h>

#include "base/table.h"
#include "base/text.h"
#include "decode/etl/etl.h"
#include "io/containers/companions.h"
#include "io/fingerprint.h"

#define SYMBOL_FOLDER ".ngenpdb"

enum { SYMBOL_FOLDER_DEPTH = 3 }; /* NAME/KEY/NAME */

const char *tm_etl_main_name(struct tm_pool *pool, const char *name)
{
    static const char *const parts[] = {"kernel", "clrRundown", "clr", "userheap", "user", "heap"};
    if (!tm_ends_with(name, ".etl"))
        return name;
    const char *extension = name + strlen(name) - 4;
    for (const char *dot = strchr(tm_base_name(name), '.'); dot && dot < extension; dot = strchr(dot + 1, '.')) {
        for (size_t i = 0; i < TM_COUNT(parts); i++) {
            size_t size = strlen(parts[i]);
            if (strncasecmp(dot + 1, parts[i], size) == 0 && strchr("._0123456789", dot[1 + size]))
                return tm_format(pool, "%.*s%s", (int)(dot - name), name, extension);
        }
    }
    return name;
}

static bool is_symbol_folder(const char *name)
{
    return tm_ends_with(name, SYMBOL_FOLDER);
}

/* X.etl, for X.etl.NGENPDB and for X.NGENPDB. */
static const char *trace_of_symbol_folder(struct tm_pool *pool, const char *name)
{
    const char *stem = tm_copy(pool, name, strlen(name) - strlen(SYMBOL_FOLDER));
    return tm_ends_with(stem, ".etl") ? stem : tm_format(pool, "%s.etl", stem);
}

static void close_folder(void *folder)
{
    closedir(folder);
}

struct tm_etl_folders {
    struct tm_pool *pool;
    struct tm_interner folders; /* those that have been read */
    struct tm_interner mains;   /* see key_of */
    TM_VEC(tm_strings) parts;   /* by main file */
};

struct tm_etl_folders *tm_etl_folders_create(struct tm_pool *pool)
{
    struct tm_etl_folders *known = TM_NEW(pool, struct tm_etl_folders);
    *known = (struct tm_etl_folders){.pool = pool, .folders = tm_interner_make(pool), .mains = tm_interner_make(pool)};
    return known;
}

/* The case of a file's name does not matter, but that of its folder does. */
static const char *key_of(struct tm_pool *pool, const char *prefix, const char *main)
{
    return tm_format(pool, "%s%s", prefix, tm_lower_case(pool, main));
}

/* `prefix` is empty, or ends with a slash. */
static void read_folder_once(struct tm_etl_folders *known, struct tm_pool *scratch, const char *prefix)
{
    const char *path = *prefix ? prefix : ".";
    if (tm_interner_find(&known->folders, path, strlen(path)) != TM_ABSENT)
        return;
    tm_intern_string(&known->folders, path);
    DIR *folder = opendir(path);
    if (!folder)
        return;
    tm_pool_defer(scratch, close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *main = is_symbol_folder(entry->d_name) ? trace_of_symbol_folder(scratch, entry->d_name)
                                                           : tm_etl_main_name(scratch, entry->d_name);
        if (main == entry->d_name)
            continue;
        uint32_t id = tm_intern_string(&known->mains, key_of(scratch, prefix, main));
        TM_COVER(known->pool, &known->parts, id);
        TM_PUSH(known->pool, &known->parts.at[id], tm_format(known->pool, "%s%s", prefix, entry->d_name));
    }
}

static tm_strings lying_beside(struct tm_etl_folders *known, const char *path)
{
    struct tm_pool *scratch = tm_pool_child(known->pool);
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    const char *prefix = tm_copy(scratch, path, (size_t)(name - path)), *key = key_of(scratch, prefix, name);
    read_folder_once(known, scratch, prefix);
    uint32_t id = tm_interner_find(&known->mains, key, strlen(key));
    tm_strings parts = id < known->parts.count ? known->parts.at[id] : (tm_strings){0};
    TM_SORT(scratch, &parts, tm_by_string, NULL);
    tm_pool_destroy(scratch);
    return parts;
}

tm_strings tm_etl_parts_beside(struct tm_etl_folders *known, const char *path)
{
    if (tm_ends_with(path, ".etl"))
        return lying_beside(known, path);
    /* A trace that was packed later, as X.etl.gz, has left its symbols behind. */
    tm_strings folders = {0};
    const char *packed = strcasestr(tm_base_name(path), ".etl.");
    if (!packed)
        return folders;
    tm_strings all = lying_beside(known, tm_copy(known->pool, path, (size_t)(packed - path) + strlen(".etl")));
    TM_EACH(const char *, beside, &all)
        if (is_symbol_folder(*beside))
            TM_PUSH(known->pool, &folders, *beside);
    return folders;
}

static tm_strings parts_beside_input(struct tm_pool *pool, const struct tm_input *input)
{
    return input->parts_beside ? *input->parts_beside : tm_etl_parts_beside(tm_etl_folders_create(pool), input->path);
}

static void add_files(struct tm_pool *pool, const char *path, unsigned depth, tm_strings *files)
{
    DIR *folder = depth ? opendir(path) : NULL;
    if (!folder) {
        TM_PUSH(pool, files, path);
        return;
    }
    struct tm_pool *scratch = tm_pool_child(pool);
    tm_pool_defer(scratch, close_folder, folder);
    for (const struct dirent *entry; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            add_files(pool, tm_format(pool, "%s/%s", path, entry->d_name), depth - 1, files);
    tm_pool_destroy(scratch);
}

tm_strings tm_etl_symbols_beside(struct tm_pool *pool, const struct tm_input *input)
{
    tm_strings beside = parts_beside_input(pool, input), files = {0};
    TM_EACH(const char *, path, &beside)
        if (is_symbol_folder(*path))
            add_files(pool, *path, SYMBOL_FOLDER_DEPTH, &files);
    TM_SORT(pool, &files, tm_by_string, NULL);
    return files;
}

struct gathering {
    struct tm_stream *stream;
    struct tm_spool spool;
    TM_VEC(struct tm_etl_file) files;
};

static bool add_file(struct gathering *gathering, struct tm_source *source, const char *name, struct tm_error *error)
{
    struct tm_etl_file file = {.name = name};
    if (!source || !tm_spool_region(&gathering->spool, source, &file.region, error))
        return false;
    if (source->error.kind && source->error.kind != TM_ERROR_CUT && source->error.kind != TM_ERROR_DAMAGED) {
        *error = source->error;
        return false;
    }
    if (source->error.kind)
        tm_warn_damage(gathering->stream->notes, &source->error);
    TM_PUSH(gathering->stream->pool, &gathering->files, file);
    return true;
}

static struct tm_source *open_part(struct tm_input *input, const struct tm_member *part, struct tm_pool *pool,
                                   struct tm_error *error)
{
    if (tm_companion_is_kept(input, part))
        return tm_companion_open(input, part, pool, error);
    return tm_member_open(input, part, pool, error);
}

static const char *fingerprint_of(const struct gathering *gathering)
{
    struct tm_pool *pool = gathering->stream->pool;
    const struct tm_notes *notes = gathering->stream->notes;
    tm_strings words = {0};
    TM_EACH(const struct tm_etl_file, file, &gathering->files)
        TM_PUSH(pool, &words, tm_etl_fingerprint(pool, file->region, !notes->cut && !notes->damaged));
    return tm_fingerprint_join(pool, &words);
}

bool tm_decode_etl_recording(struct tm_input *input, const struct tm_recording *recording, struct tm_stream *stream,
                             const char **fingerprint, struct tm_error *error)
{
    struct tm_pool *pool = stream->pool;
    struct gathering gathering = {.stream = stream, .spool = {.pool = pool}};
    TM_EACH(const struct tm_member *const, member, &recording->members)
        if (!add_file(&gathering, open_part(input, *member, pool, error),
                      recording->members.count > 1 ? (*member)->name : NULL, error))
            return false;
    tm_strings beside = input->stream ? parts_beside_input(pool, input) : (tm_strings){0};
    TM_EACH(const char *, path, &beside) {
        if (is_symbol_folder(*path))
            continue;
        tm_note_local_path(stream->notes, *path);
        struct stat status;
        bool is_file = stat(*path, &status) == 0 && S_ISREG(status.st_mode); /* opening a FIFO would wait for ever */
        struct tm_source *source = is_file ? tm_source_open(pool, *path, error) : NULL;
        if (!source || input->recognize(source).reader != recording->reader)
            tm_warn(stream->notes, "%s lies beside it, but cannot be read as a part of the recording", *path);
        else if (!add_file(&gathering, source, *path, error))
            return false;
    }
    if (!tm_etl_decode(gathering.files.at, gathering.files.count, stream, error))
        return false;
    if (fingerprint)
        *fingerprint = fingerprint_of(&gathering);
    return true;
}
