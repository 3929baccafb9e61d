#include "fleet/index/index.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fleet/index/open_index.h"
#include "fleet/index/stacks.h"
#include "fleet/index/update.h"
#include "fleet/store/losses.h"
#include "fleet/store/owner.h"
#include "fleet/store/results.h"
#include "io/inputs_read.h"
#include "topics/functions/view.h"

bool tm_index_fail(const struct tm_index *index, struct tm_error *error)
{
    if (!tm_database_is_damaged(index->database))
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "cannot use %s: %s; delete it, or make room beside it or in TMPDIR", index->path,
                       index->database->cause);
    bool is_deleted = unlink(index->path) == 0;
    return tm_fail(error, TM_ERROR_DAMAGED, TM_NO_OFFSET, "%s is damaged; %s run the command again", index->path,
                   is_deleted ? "it has been deleted, so" : "delete it, and");
}

/* NULL unless the file is a usable index. The caller destroys the result's pool. */
static struct tm_database *open_to_read(const struct tm_index *index)
{
    struct tm_database *database = tm_database_open(tm_pool_child(index->pool), index->path, SQLITE_OPEN_READONLY);
    tm_database_run(database, "BEGIN");
    if (tm_index_is_usable(database))
        return database;
    tm_pool_destroy(database->pool);
    return NULL;
}

/* It starts as a copy of the folder's index if there is one, so that only what changed is read. */
static bool make_temporary(struct tm_index *index, const char *folder, struct tm_notes *notes, struct tm_error *error)
{
    struct tm_database *database = tm_database_open(index->pool, "", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
    struct tm_database *earlier = database->failure ? NULL : open_to_read(index);
    if (earlier) {
        sqlite3_backup *copy = sqlite3_backup_init(database->connection, "main", earlier->connection, "main");
        if (copy)
            sqlite3_backup_step(copy, -1);
        sqlite3_backup_finish(copy);
        tm_pool_destroy(earlier->pool);
    }
    index->database = database;
    if (!tm_index_update(database, folder, notes, error))
        return false;
    tm_database_run(database, "PRAGMA query_only = ON");
    return true;
}

/* Makes the file ahead of SQLite, so that it is never more readable than the manifest. False if it stays so. */
static bool limit_readers(const struct tm_index *index)
{
    int fd = open(index->path, O_RDONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0644);
    if (fd < 0)
        return true; /* SQLite fails too, and says why */
    bool is_limited = tm_limit_readers(fd);
    close(fd);
    return is_limited;
}

/* NULL if the manifest cannot be read. The caller destroys the result's pool. */
static struct tm_database *write_index(const struct tm_index *index, const char *folder, struct tm_notes *notes,
                                       struct tm_error *error)
{
    if (!limit_readers(index) && unlink(index->path) == 0)
        limit_readers(index);
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
    struct tm_database *writer = tm_database_open(tm_pool_child(index->pool), index->path, flags);
    return tm_index_update(writer, folder, notes, error) ? writer : NULL;
}

/* As with a file of another user, or one with a damaged header. */
static bool is_refused(const struct tm_database *writer)
{
    return writer->failure == SQLITE_READONLY || writer->failure == SQLITE_CANTOPEN || writer->failure == SQLITE_ERROR;
}

/* No index is made in a folder that is not ours, nor where a link leads. */
static bool prepare_place(const struct tm_index *index, const char *folder, struct tm_error *error)
{
    struct stat status;
    if (lstat(index->path, &status) == 0 && !S_ISLNK(status.st_mode))
        return true;
    struct tm_pool *scratch = tm_pool_child(index->pool);
    bool is_ours = tm_results_open(scratch, folder, error);
    tm_pool_destroy(scratch);
    if (is_ours && lstat(index->path, &status) == 0 && S_ISLNK(status.st_mode) && unlink(index->path) != 0)
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "%s is a symbolic link; delete it", index->path);
    return is_ours;
}

static bool open_current(struct tm_index *index, const char *folder, struct tm_notes *notes, struct tm_error *error)
{
    tm_note_input_path(tm_path_in(index->pool, folder, TM_MANIFEST_NAME));
    index->database = open_to_read(index);
    if (index->database && tm_index_is_current(index->database, folder))
        return true;
    if (index->database)
        tm_pool_destroy(index->database->pool);
    struct tm_database *writer = prepare_place(index, folder, error) ? write_index(index, folder, notes, error) : NULL;
    if (writer && is_refused(writer) && unlink(index->path) == 0) {
        tm_pool_destroy(writer->pool);
        writer = write_index(index, folder, notes, error);
    }
    if (!writer)
        return false;
    bool is_written = !writer->failure;
    if (!is_written)
        tm_warn(notes, "cannot update %s (%s), so a temporary index is used, which takes longer", index->path,
                writer->cause);
    tm_pool_destroy(writer->pool);
    index->database = is_written ? open_to_read(index) : NULL;
    return index->database || make_temporary(index, folder, notes, error);
}

static struct tm_indexed_trace *trace_named(const struct tm_index *index, const char *name)
{
    uint32_t id = tm_interner_find(&index->trace_names, name, strlen(name));
    return id && id != TM_ABSENT ? &index->traces.at[id - 1] : NULL;
}

static void load_traces(struct tm_index *index)
{
    enum { NAME, PROCESS, START, COVERED, METHOD, PAUSE, COLLECTIONS, STATUS, LOSS, SHAPED };
    struct tm_pool *pool = index->pool;
    sqlite3_stmt *row = tm_database_prepare(index->database, pool,
                                            "SELECT name, process, start, covered, method, pause, collections, "
                                            "status, loss, may_be_shaped FROM "
                                            "stored_traces WHERE status != 'failed' AND same_as IS NULL ORDER BY name");
    while (tm_database_next(index->database, row)) {
        uint32_t name = tm_intern_string(&index->trace_names, tm_column_text(row, NAME));
        if (name != index->traces.count + 1)
            continue;
        const char *process = tm_column_text(row, PROCESS), *loss = tm_column_text(row, LOSS);
        int64_t pause = tm_column_number(row, PAUSE);
        struct tm_indexed_trace trace = {.name = tm_interned(&index->trace_names, name),
                                         .process = *process ? tm_copy_string(pool, process) : NULL,
                                         .start_utc = tm_column_number(row, START),
                                         .covered = tm_column_number(row, COVERED),
                                         .method = tm_column_number(row, METHOD),
                                         .may_be_shaped = tm_column_number(row, SHAPED),
                                         .gc_pause = pause,
                                         .is_partial = strcmp(tm_column_text(row, STATUS), "partial") == 0,
                                         .loss = *loss ? tm_copy_string(pool, loss) : NULL,
                                         .collections =
                                             pause == TM_UNKNOWN ? TM_UNKNOWN : tm_column_number(row, COLLECTIONS)};
        TM_PUSH(pool, &index->traces, trace);
    }
    row = tm_database_prepare(index->database, pool, "SELECT trace, key || '=' || value FROM labels");
    while (tm_database_next(index->database, row)) {
        struct tm_indexed_trace *trace = trace_named(index, tm_column_text(row, 0));
        if (trace)
            TM_PUSH(pool, &trace->labels, tm_copy_string(pool, tm_column_text(row, 1)));
    }
    row = tm_database_prepare(
        index->database, pool,
        "SELECT profile FROM stored_profiles GROUP BY profile ORDER BY profile = "
        "(SELECT profile FROM stored_profiles ORDER BY trace, rowid LIMIT 1) DESC, count(*) DESC, profile");
    while (tm_database_next(index->database, row))
        TM_PUSH(pool, &index->profiles, tm_copy_string(pool, tm_column_text(row, 0)));
}

struct tm_index *tm_index_open(struct tm_pool *pool, const char *folder, struct tm_notes *notes, struct tm_error *error)
{
    if (!tm_is_batch_folder(pool, folder) && !tm_results_open(pool, folder, error))
        return NULL;
    struct tm_index *index = TM_NEW(pool, struct tm_index);
    /* SQLite would take a path that starts with `file:` for a URI. */
    const char *start = tm_starts_with(folder, "file:") ? "./" : "";
    *index = (struct tm_index){.pool = pool,
                               .path = tm_format(pool, "%s%s/" TM_INDEX_NAME, start, folder),
                               .trace_names = tm_interner_make(pool)};
    struct tm_pool *as_owner = tm_pool_child(pool);
    bool is_open = tm_act_as_owner(as_owner, folder, error) && open_current(index, folder, notes, error);
    tm_pool_destroy(as_owner);
    if (!is_open)
        return NULL;
    index->frames = tm_frames_load(pool, index->database);
    tm_intern_string(&index->frames->functions, TM_NO_OWN_CODE);
    load_traces(index);
    if (!index->database->failure)
        return index;
    tm_index_fail(index, error);
    return NULL;
}

const tm_indexed_traces *tm_index_traces(const struct tm_index *index)
{
    return &index->traces;
}

void tm_index_warn_of_losses(const struct tm_index *index, struct tm_notes *notes)
{
    struct tm_losses losses = {.notes = notes};
    TM_EACH(const struct tm_indexed_trace, trace, &index->traces)
        tm_count_loss(&losses, trace->name, trace->loss);
    tm_warn_of_losses(&losses);
}

const tm_strings *tm_index_profiles(const struct tm_index *index)
{
    return &index->profiles;
}

uint32_t tm_index_function_count(const struct tm_index *index)
{
    return (uint32_t)index->frames->functions.keys.count;
}

const char *tm_index_function_name(const struct tm_index *index, uint32_t function)
{
    return tm_interned(&index->frames->functions, function);
}

bool tm_index_has_module(const struct tm_index *index, const char *name)
{
    return tm_interner_find(&index->frames->modules, name, strlen(name)) != TM_ABSENT;
}

bool tm_index_scan(struct tm_index *index, const struct tm_index_scan *scan, struct tm_error *error)
{
    enum { TRACE, UNIT, STACKS };
    struct tm_database *database = index->database;
    struct tm_pool *scratch = tm_pool_child(index->pool);
    struct tm_weigher *weigher = tm_weigher_create(scratch, index->frames, scan->own, scan->focus);
    sqlite3_stmt *row =
        tm_database_prepare(database, scratch, "SELECT trace, unit, stacks FROM stored_profiles WHERE profile = ?");
    if (row)
        tm_database_check(database, sqlite3_bind_text(row, 1, scan->profile, -1, SQLITE_STATIC));
    const char *unit = "";
    while (tm_database_next(database, row)) {
        struct tm_span blob = {.data = sqlite3_column_blob(row, STACKS)};
        blob.size = (size_t)sqlite3_column_bytes(row, STACKS);
        struct tm_indexed_profile *profile = tm_weigh_stacks(weigher, blob);
        const struct tm_indexed_trace *trace = trace_named(index, tm_column_text(row, TRACE));
        if (!profile || !trace) {
            tm_database_damaged(database);
            break;
        }
        if (strcmp(unit, tm_column_text(row, UNIT)) != 0)
            unit = tm_copy_string(index->pool, tm_column_text(row, UNIT));
        profile->trace = trace;
        profile->unit = unit;
        scan->visit(scan->context, profile);
    }
    tm_pool_destroy(scratch);
    return !database->failure || tm_index_fail(index, error);
}
