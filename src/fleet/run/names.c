#include "fleet/run/names.h"

#include <errno.h>
#include <unistd.h>

#include "fleet/index/index.h"
#include "fleet/store/hash_text.h"
#include "fleet/store/lock.h"

/* What names are chosen by. Inputs are spelled as in the manifest. */
struct naming {
    struct tm_folder *folder;
    struct tm_pool *pool;
    struct tm_interner subfolders; /* that the names in use lie in */
    struct tm_interner identities;
    tm_ids first_alike, next_alike; /* lists of the manifest's files, by identity; each number is one too high */
    struct tm_interner reserved_inputs;
    tm_ids reserved_names; /* by reserved input */
    bool moved;
};

/* What stays the same when a file is moved. */
static uint32_t identity_of(struct naming *naming, const char *input, const char *stamp)
{
    uint32_t id = tm_intern_string(&naming->identities, tm_format(naming->pool, "%s %s", stamp, tm_base_name(input)));
    TM_COVER(naming->pool, &naming->first_alike, id);
    return id;
}

static void add_subfolders(struct naming *naming, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        tm_intern_string(&naming->subfolders, tm_copy(naming->pool, name, (size_t)(slash - name)));
}

static struct naming survey(struct tm_folder *folder, struct tm_pool *pool)
{
    struct naming naming = {.folder = folder,
                            .pool = pool,
                            .subfolders = tm_interner_make(pool),
                            .identities = tm_interner_make(pool),
                            .reserved_inputs = tm_interner_make(pool)};
    for (uint32_t number = 0; number < folder->manifest->files.count; number++) {
        const struct tm_manifest_file *file = &folder->manifest->files.at[number];
        if (!file->name)
            continue;
        add_subfolders(&naming, file->name);
        uint32_t identity = identity_of(&naming, file->input, file->stamp);
        TM_COVER(pool, &naming.next_alike, number);
        naming.next_alike.at[number] = naming.first_alike.at[identity];
        naming.first_alike.at[identity] = number + 1;
    }
    for (uint32_t name = 0; name < folder->journal->by_name.count; name++) {
        const char *input = folder->journal->by_name.at[name].input;
        if (!input)
            continue;
        add_subfolders(&naming, tm_interned(&folder->journal->names, name));
        uint32_t id = tm_intern_string(&naming.reserved_inputs, input);
        TM_COVER(pool, &naming.reserved_names, id);
        naming.reserved_names.at[id] = name;
    }
    return naming;
}

static const char *as_recorded(struct tm_pool *pool, const char *input)
{
    return tm_from_utf8(pool, tm_span_of(input));
}

/* The name that the journal has for the input, or NULL. */
static const char *reserved_name(const struct naming *naming, const char *input)
{
    uint32_t id = tm_interner_find(&naming->reserved_inputs, input, strlen(input));
    if (id >= naming->reserved_names.count)
        return NULL;
    return tm_interned(&naming->folder->journal->names, naming->reserved_names.at[id]);
}

/* Another run that is at work on one of the files, or 0. */
static int64_t find_rival_run(const struct naming *naming, const tm_batch_files *files)
{
    TM_EACH(const struct tm_batch_file, file, files) {
        const char *name = reserved_name(naming, file->input);
        int64_t run = name ? tm_journal_find(naming->folder->journal, name).run : 0;
        if (run && tm_journal_is_running(naming->folder->journal, run))
            return run;
    }
    return 0;
}

static bool is_for_own_use(const char *name)
{
    return strcmp(name, "merged") == 0 || strcmp(name, ".parts") == 0 || tm_starts_with(name, ".parts/") ||
           tm_starts_with(name, TM_MANIFEST_NAME) || tm_starts_with(name, TM_JOURNAL_NAME) ||
           tm_starts_with(name, TM_INDEX_NAME) || strcmp(name, TM_LOCK_NAME) == 0 ||
           tm_starts_with(name, TM_LOCK_NAME "/");
}

static bool has_owner(const struct naming *naming, const char *name)
{
    return tm_manifest_by_name(naming->folder->manifest, name) || tm_journal_find(naming->folder->journal, name).input;
}

/* The traces of an archive are named below it, so one name may not lie inside another. */
static bool is_free(const struct naming *naming, const char *name)
{
    return !has_owner(naming, name) && tm_interner_find(&naming->subfolders, name, strlen(name)) == TM_ABSENT;
}

static bool lies_inside_another(const struct naming *naming, const char *name)
{
    for (const char *slash = strchr(name, '/'); slash; slash = strchr(slash + 1, '/'))
        if (has_owner(naming, tm_copy(naming->pool, name, (size_t)(slash - name))))
            return true;
    return false;
}

static bool has_moved_to(const struct naming *naming, const struct tm_manifest_file *old,
                         const struct tm_batch_file *file)
{
    struct tm_journal_name state = tm_journal_find(naming->folder->journal, old->name);
    bool is_in_use = state.input && (state.run == naming->folder->journal->run ||
                                     tm_journal_is_running(naming->folder->journal, state.run));
    return !is_in_use && strcmp(old->stamp, file->stamp) == 0 && access(old->input, F_OK) != 0 &&
           (errno == ENOENT || errno == ENOTDIR) && access(file->input, F_OK) == 0;
}

/* What the manifest has of the file from before it was moved, or NULL. */
static const struct tm_manifest_file *find_origin(struct naming *naming, const struct tm_batch_file *file)
{
    const struct tm_manifest *manifest = naming->folder->manifest;
    const struct tm_manifest_file *namesake = tm_manifest_by_name(manifest, file->name);
    if (namesake && has_moved_to(naming, namesake, file))
        return namesake;
    uint32_t identity = identity_of(naming, as_recorded(naming->pool, file->input), file->stamp);
    for (uint32_t *link = &naming->first_alike.at[identity]; *link;) {
        const struct tm_manifest_file *old = &manifest->files.at[*link - 1];
        *link = naming->next_alike.at[*link - 1];
        if (has_moved_to(naming, old, file))
            return old;
    }
    return NULL;
}

static bool follow_move(struct naming *naming, const struct tm_manifest_file *old, const char *input,
                        struct tm_error *error)
{
    naming->moved = true;
    bool appended = true;
    for (uint32_t index = 0; appended && index < old->traces; index++) {
        struct tm_pool *scratch = tm_pool_child(naming->pool);
        struct tm_entry entry;
        const struct tm_manifest_line *line = tm_manifest_line_of(naming->folder->manifest, old, index);
        if (line && tm_manifest_entry(naming->folder->manifest, line, scratch, &entry)) {
            entry.input = input;
            appended = tm_manifest_append(naming->folder->manifest, scratch, &entry, error);
        }
        tm_pool_destroy(scratch);
    }
    return appended;
}

static const char *new_name(const struct naming *naming, const struct tm_batch_file *file)
{
    struct tm_pool *pool = naming->folder->pool;
    if (!is_for_own_use(file->name) && is_free(naming, file->name) && !lies_inside_another(naming, file->name))
        return file->name;
    const char *first = tm_format(pool, "%s%s~%.8s", is_for_own_use(file->name) ? "_" : "", file->name,
                                  tm_hash_text(pool, file->input));
    const char *name = first;
    for (unsigned attempt = 2; !is_free(naming, name); attempt++)
        name = tm_format(pool, "%s~%u", first, attempt);
    return name;
}

/* The name that an earlier run gave the input, or NULL. Paths that are not UTF-8 can look alike in the manifest, but
 * their names differ. */
static const char *known_name(const struct naming *naming, const struct tm_batch_file *file)
{
    const struct tm_manifest *manifest = naming->folder->manifest;
    const char *input = as_recorded(naming->pool, file->input);
    const struct tm_manifest_file *own = tm_manifest_by_name(manifest, file->name);
    if (own && *own->stamp && strcmp(own->input, input) == 0)
        return own->name;
    own = tm_manifest_by_input(manifest, input);
    bool is_own = own && (strcmp(input, file->input) == 0 || tm_starts_with(own->name, file->name));
    return is_own ? own->name : NULL;
}

static bool reserve_one(struct naming *naming, struct tm_batch_file *file, struct tm_error *error)
{
    const char *name = known_name(naming, file);
    const struct tm_manifest_file *origin = name ? NULL : find_origin(naming, file);
    if (origin) {
        name = origin->name;
        if (!follow_move(naming, origin, file->input, error))
            return false;
    }
    const char *reserved = reserved_name(naming, file->input);
    if (!name && reserved && !tm_manifest_by_name(naming->folder->manifest, reserved))
        name = reserved;
    file->name = name ? tm_copy_string(naming->folder->pool, name) : new_name(naming, file);
    return tm_journal_reserve(naming->folder->journal, file->name, file->input, error);
}

bool tm_reserve_names(struct tm_folder *folder, tm_batch_files *files, struct tm_error *error)
{
    for (;;) {
        if (!tm_manifest_lock(folder->manifest, error))
            return false;
        if (!tm_manifest_load(folder->manifest, error) || !tm_journal_load(folder->journal, error))
            return false;
        struct naming naming = survey(folder, tm_pool_child(folder->pool));
        int64_t rival = find_rival_run(&naming, files);
        for (size_t i = 0; !rival && i < files->count; i++)
            if (!reserve_one(&naming, &files->at[i], error))
                return false;
        if (naming.moved && !tm_manifest_load(folder->manifest, error))
            return false;
        tm_pool_destroy(naming.pool);
        tm_manifest_unlock(folder->manifest);
        if (!rival)
            return true;
        if (!tm_journal_await(folder->journal, rival, error))
            return false;
    }
}
