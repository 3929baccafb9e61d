#include "fleet/run/plan.h"

#include <dirent.h>
#include <limits.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/escape.h"
#include "fleet/store/hash_text.h"
#include "pipeline/etl_parts.h"
#include "pipeline/perfcollect.h"
#include "transform/roots.h"

enum { LONGEST_PART = 160 };

bool tm_batch_writes_profiles(const struct tm_batch_options *options)
{
    TM_EACH(const struct tm_format *const, format, &options->formats)
        if ((*format)->profile)
            return true;
    return false;
}

bool tm_batch_needs_events(const struct tm_batch_options *options)
{
    const struct tm_read_options *read = &options->read;
    const struct tm_profile_options *profile = &options->output.profile;
    bool chooses = read->session.from.given || read->session.to.given || read->session.request_filters.count ||
                   read->processes.count || read->threads.count || tm_gc_filter_is_set(&read->gc_filter) ||
                   profile->snapshot || read->session.route_field;
    bool judges = profile->frame_rules.waits.count || profile->frame_rules.work.count || profile->shaping.repair;
    bool adds_frames = read->naming.addresses || (profile->by != TM_BY_DEFAULT && profile->by != TM_BY_NONE);
    return chooses || judges || adds_frames;
}

bool tm_batch_reshapes(const struct tm_batch_options *options)
{
    const struct tm_profile_options *profile = &options->output.profile;
    const struct tm_shaping *shaping = &profile->shaping;
    bool shapes =
        shaping->include.count || shaping->exclude.count || shaping->hide.count || shaping->root || shaping->leaf;
    return shapes || tm_batch_needs_events(options) || options->read.naming.style != TM_STYLE_DEFAULT ||
           profile->weight != TM_WEIGHT_DEFAULT;
}

static bool continues_character(char byte)
{
    return (byte & 0xC0) == 0x80;
}

/* Leaves at most `size` bytes, and only whole characters. */
static void cut_to(struct tm_text *name, size_t size)
{
    if (name->size <= size)
        return;
    name->size = size;
    while (continues_character(name->data[name->size]))
        name->size--;
}

const char *tm_batch_safe_name(struct tm_pool *pool, const char *path)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    struct tm_text name = {.pool = scratch};
    while (tm_starts_with(path, "./"))
        path += 2;
    for (const char *part = path; *part;) {
        size_t size = strcspn(part, "/"), start = name.size;
        if (size)
            tm_put_file_name(&name, tm_copy(scratch, part, size));
        cut_to(&name, start + LONGEST_PART);
        part += size + (part[size] == '/');
        tm_put(&name, size && *part ? "/" : "");
    }
    if (strcmp(tm_text_string(&name), path) != 0 || !*path)
        tm_putf(&name, "~%.8s", tm_hash_text(scratch, path));
    const char *kept = tm_copy(pool, name.data, name.size);
    tm_pool_destroy(scratch);
    return kept;
}

struct folder_key {
    uint64_t device, inode;
};

struct walk {
    struct tm_pool *pool;
    struct stat outputs;
    struct tm_table folders; /* those seen, since links can make a loop */
    tm_strings files;
    const char *root; /* ends with a slash */
};

struct listing {
    struct dirent **entries;
    int count;
};

static void free_listing(void *resource)
{
    struct listing *listing = resource;
    while (listing->count > 0)
        free(listing->entries[--listing->count]);
    free(listing->entries);
}

/* Sorted, so that the path by which a linked folder is first reached does not vary. */
static void walk_folder(struct walk *walk, const char *path, const struct stat *status)
{
    uint32_t known = walk->folders.count;
    struct folder_key key = {.device = status->st_dev, .inode = status->st_ino};
    if (tm_table_index(&walk->folders, &key) < known)
        return;
    struct tm_pool *scratch = tm_pool_child(walk->pool);
    struct listing *listing = TM_NEW(scratch, struct listing);
    tm_pool_defer(scratch, free_listing, listing);
    if ((listing->count = scandir(path, &listing->entries, NULL, alphasort)) < 0)
        TM_PUSH(walk->pool, &walk->files, tm_copy_string(walk->pool, path));
    for (int i = 0; i < listing->count; i++) {
        const char *name = listing->entries[i]->d_name,
                   *child = tm_format(scratch, "%s/%s", strcmp(path, "/") ? path : "", name);
        struct stat inner;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        bool cannot_be_examined = stat(child, &inner) != 0;
        if (cannot_be_examined || S_ISREG(inner.st_mode))
            TM_PUSH(walk->pool, &walk->files, tm_copy_string(walk->pool, child));
        else if (S_ISDIR(inner.st_mode) &&
                 (inner.st_dev != walk->outputs.st_dev || inner.st_ino != walk->outputs.st_ino))
            walk_folder(walk, child, &inner);
    }
    tm_pool_destroy(scratch);
}

static void widen_root(struct walk *walk, const char *path)
{
    size_t size = 0;
    for (size_t i = 0; path[i] && (!walk->root || walk->root[i] == path[i]); i++)
        size = path[i] == '/' ? i + 1 : size;
    if (!walk->root || size < strlen(walk->root))
        walk->root = tm_copy(walk->pool, path, size);
}

/* A link to a file keeps its own name. */
static void walk_operand(struct walk *walk, const char *path)
{
    char resolved[PATH_MAX];
    struct stat status;
    if (stat(path, &status) == 0 && S_ISDIR(status.st_mode) && realpath(path, resolved)) {
        widen_root(walk, tm_format(walk->pool, "%s/", resolved));
        walk_folder(walk, resolved, &status);
        return;
    }
    const char *slash = strrchr(path, '/'), *file = path;
    bool found = realpath(slash ? tm_copy(walk->pool, path, (size_t)(slash + 1 - path)) : ".", resolved);
    if (found || (*path != '/' && getcwd(resolved, sizeof resolved)))
        file = tm_format(walk->pool, "%s/%s", strcmp(resolved, "/") ? resolved : "", found && slash ? slash + 1 : path);
    if (access(file, F_OK) == 0) /* a wrong name must not move the outputs of the others */
        widen_root(walk, file);
    TM_PUSH(walk->pool, &walk->files, file);
}

static const char *stamp_of(struct tm_pool *pool, const char *path, const tm_strings *parts)
{
    struct tm_pool *scratch = tm_pool_child(pool);
    tm_strings files = {0};
    TM_EACH(const char *const, part, parts)
        TM_PUSH(scratch, &files, *part);
    TM_PUSH(scratch, &files, path);
    struct tm_text text = {.pool = scratch};
    TM_EACH(const char *, file, &files) {
        struct stat status;
        if (stat(*file, &status) == 0)
            tm_putf(&text, "%lld %lld.%ld\n", (long long)status.st_size, (long long)status.st_mtim.tv_sec,
                    status.st_mtim.tv_nsec);
    }
    const char *stamp = tm_hash_text(pool, tm_text_string(&text));
    tm_pool_destroy(scratch);
    return stamp;
}

static bool is_in_shard(struct tm_shard shard, const char *relative)
{
    return !shard.count || tm_stable_hash(relative, strlen(relative)) % shard.count == shard.index;
}

tm_batch_files tm_batch_discover(struct tm_pool *pool, const tm_strings *paths, const struct tm_batch_options *options)
{
    struct walk walk = {.pool = pool,
                        .folders = tm_table_make(pool, sizeof(struct folder_key), sizeof(struct folder_key))};
    walk.root = options->name_root;
    stat(options->folder, &walk.outputs);
    TM_EACH(const char *const, path, paths)
        walk_operand(&walk, *path);
    TM_SORT(pool, &walk.files, tm_by_string, NULL);
    struct tm_interner listed = tm_interner_make(pool);
    TM_EACH(const char *, file, &walk.files)
        tm_intern_string(&listed, *file);
    struct tm_etl_folders *etl_folders = tm_etl_folders_create(pool);
    tm_batch_files files = {0};
    TM_EACH(const char *, file, &walk.files) {
        const char *main = tm_etl_main_name(pool, *file);
        bool is_repeat = file > walk.files.at && strcmp(file[-1], *file) == 0;
        bool comes_with_main = main != *file && tm_interner_find(&listed, main, strlen(main)) != TM_ABSENT;
        bool is_under_root = walk.root && tm_starts_with(*file, walk.root);
        const char *relative = is_under_root ? *file + strlen(walk.root) : *file;
        if (is_repeat || comes_with_main || !is_in_shard(options->shard, relative) ||
            tm_perfcollect_is_spare(pool, &listed, *file))
            continue;
        tm_strings parts = tm_etl_parts_beside(etl_folders, *file);
        struct tm_batch_file found = {.input = *file,
                                      .root = walk.root ? walk.root : "/",
                                      .name = tm_batch_safe_name(pool, relative),
                                      .stamp = stamp_of(pool, *file, &parts),
                                      .parts = parts,
                                      .is_derived = tm_batch_is_derived(pool, &listed, *file)};
        TM_PUSH(pool, &files, found);
    }
    return files;
}
