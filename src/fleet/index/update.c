#include "fleet/index/update.h"

#include <inttypes.h>
#include <sys/stat.h>

#include "base/clock.h"
#include "fleet/index/collections.h"
#include "fleet/index/database.h"
#include "fleet/index/stacks.h"
#include "fleet/store/results.h"
#include "fleet/store/stored_profile.h"

/* Raise the number when the tables change, or what is computed for them. */
#define LAYOUT "8 " TM_VERSION

static const char schema[] =
    "CREATE TABLE stored_state (layout TEXT, manifest TEXT);"
    "INSERT INTO stored_state VALUES ('" LAYOUT "', NULL);"
    "CREATE TABLE stored_traces (name TEXT PRIMARY KEY, signature INTEGER, status TEXT, error TEXT, input TEXT,"
    "  member TEXT, format TEXT, process TEXT, start INTEGER, start_utc TEXT, duration INTEGER, samples INTEGER,"
    "  collections INTEGER, pause_p99 INTEGER, events_lost INTEGER, method INTEGER, covered INTEGER, pause INTEGER,"
    "  loss TEXT, same_as TEXT, may_be_shaped INTEGER);"
    "CREATE TABLE stored_frames (id INTEGER PRIMARY KEY, function TEXT, module TEXT, use INTEGER);"
    "CREATE TABLE stored_profiles (trace TEXT, profile TEXT, unit TEXT, total INTEGER, stacks BLOB,"
    "  UNIQUE (trace, profile));"
    "CREATE INDEX stored_profiles_by_profile ON stored_profiles (profile);"
    "CREATE TABLE labels (trace TEXT, key TEXT, value TEXT, PRIMARY KEY (trace, key)) WITHOUT ROWID;"
    "CREATE VIEW profiles AS SELECT trace, profile, total, unit FROM stored_profiles;"
    "CREATE VIEW traces AS SELECT name, name AS trace, status, error, input, member, format, process, start_utc,"
    "  duration / 1e6 AS duration_ms, covered / 1e6 AS covered_ms, samples, collections, pause / 1e6 AS pause_ms,"
    "  pause_p99 / 1e6 AS pause_p99_ms, events_lost, method, loss, same_as FROM stored_traces;";

static const char removal[] = "CREATE TEMP TRIGGER IF NOT EXISTS removal AFTER DELETE ON stored_traces BEGIN"
                              "  DELETE FROM stored_profiles WHERE trace = old.name;"
                              "  DELETE FROM labels WHERE trace = old.name;"
                              "  DELETE FROM collections WHERE trace = old.name; END";

enum { MOST_WARNINGS = 10 };

struct known_trace {
    int64_t signature; /* TM_UNKNOWN if it must be read again */
    bool is_listed;
};

struct updater {
    struct tm_database *database;
    struct tm_notes *notes;
    struct tm_indexed_frames *frames;
    struct tm_interner names;
    TM_VEC(struct known_trace) known; /* by name */
    sqlite3_stmt *remove, *add_trace, *add_label, *add_profile, *add_collection, *sum_pauses;
    size_t unreadable;
    struct tm_missing_files missing;
};

static bool answers(struct tm_database *database, const char *sql, const char *expected)
{
    struct tm_pool *scratch = tm_pool_child(database->pool);
    sqlite3_stmt *row = tm_database_prepare(database, scratch, sql);
    bool is_expected = tm_database_next(database, row) && strcmp(tm_column_text(row, 0), expected) == 0;
    tm_pool_destroy(scratch);
    return is_expected;
}

bool tm_index_is_usable(struct tm_database *database)
{
    return tm_is_sealed(database) &&
           answers(database, "SELECT count(*) FROM sqlite_master WHERE name = 'stored_state'", "1") &&
           answers(database, "SELECT * FROM stored_state", LAYOUT);
}

static void put_stamp(struct tm_text *out, const char *path)
{
    struct stat status;
    if (stat(path, &status) == 0)
        tm_putf(out, "%jd %jd.%ld;", (intmax_t)status.st_size, (intmax_t)status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
}

static const char *manifest_stamp(struct tm_pool *pool, const char *folder)
{
    struct tm_text stamp = {.pool = pool};
    tm_put(&stamp, "manifest ");
    put_stamp(&stamp, tm_format(pool, "%s/" TM_MANIFEST_NAME, folder));
    return tm_text_string(&stamp);
}

bool tm_index_is_current(struct tm_database *database, const char *folder)
{
    return answers(database, "SELECT manifest FROM stored_state", manifest_stamp(database->pool, folder));
}

/* It changes when the entry does, or one of its files. */
static int64_t signature_of(struct tm_pool *pool, const struct tm_stored_result *result)
{
    struct tm_text text = {.pool = pool};
    tm_put_entry(&text, &result->entry);
    TM_EACH(const struct tm_result_file, file, &result->files)
        put_stamp(&text, file->path);
    return (int64_t)(tm_stable_hash(text.data, text.size) & INT64_MAX);
}

static bool add_profile(struct updater *updater, struct tm_pool *pool, const char *trace,
                        const struct tm_result_file *file, struct tm_error *error)
{
    enum { STACKS_PARAMETER = 5 };
    const struct tm_profile *profile = tm_read_stored_profile(pool, file->path, error);
    if (!profile)
        return false;
    struct tm_span stacks = tm_pack_stacks(pool, profile, updater->frames);
    tm_database_check(updater->database, sqlite3_bind_blob64(updater->add_profile, STACKS_PARAMETER, stacks.data,
                                                             stacks.size, SQLITE_STATIC));
    TM_DATABASE_PUT(updater->database, updater->add_profile, tm_string(trace), tm_string(file->name),
                    tm_string(profile->columns[profile->shown].unit),
                    tm_int(tm_profile_total(profile, profile->shown)));
    return true;
}

static void warn_of_unreadable(struct updater *updater, const char *path, struct tm_error *error)
{
    if (tm_count_if_missing(&updater->missing, path))
        return;
    tm_error_locate(error, path);
    if (++updater->unreadable <= MOST_WARNINGS)
        tm_warn(updater->notes, "left out %s; remove that file and run the batch again", error->message);
}

static struct tm_value utc_text(struct tm_pool *pool, int64_t time)
{
    if (time == TM_UNKNOWN)
        return tm_string(NULL);
    struct tm_text text = {.pool = pool};
    tm_put_utc(&text, time);
    return tm_string(tm_text_string(&text));
}

static void add_trace(struct updater *updater, struct tm_pool *pool, const struct tm_stored_result *result,
                      int64_t signature)
{
    struct tm_database *database = updater->database;
    const struct tm_entry *entry = &result->entry;
    struct tm_value name = tm_string(entry->name);
    bool has_gc_table = false;
    TM_DATABASE_PUT(database, updater->remove, name);
    TM_EACH(const struct tm_result_file, file, &result->files) {
        struct tm_error error = {0};
        bool is_read;
        if (strcmp(file->name, TM_GC_PART) == 0) {
            is_read = tm_add_collections(database, updater->add_collection, pool, entry->name, file->path, &error);
            has_gc_table = is_read;
        } else {
            is_read = add_profile(updater, pool, entry->name, file, &error);
        }
        if (!is_read) {
            warn_of_unreadable(updater, file->path, &error);
            signature = TM_UNKNOWN;
        }
    }
    TM_EACH(const struct tm_entry_label, label, &entry->labels)
        TM_DATABASE_PUT(database, updater->add_label, name, tm_string(label->key), tm_string(label->value));
    TM_DATABASE_PUT(database, updater->add_trace, name, tm_int(signature), tm_string(tm_status_names[entry->status]),
                    tm_string(entry->error), tm_string(entry->input), tm_string(entry->member),
                    tm_string(entry->format), tm_string(entry->process), tm_int(entry->start_utc),
                    utc_text(pool, entry->start_utc), tm_int(entry->duration), tm_int(entry->samples),
                    tm_int(entry->collections), tm_int(entry->pause_p99), tm_int(entry->events_lost),
                    tm_int(entry->method), tm_int(entry->covered), tm_string(entry->loss), tm_string(entry->same_as),
                    tm_int(entry->may_be_shaped));
    if (has_gc_table)
        TM_DATABASE_PUT(database, updater->sum_pauses, name);
}

static void prepare(struct updater *updater, struct tm_pool *pool)
{
    struct tm_database *database = updater->database;
    tm_database_run(database, removal);
    updater->frames = tm_frames_load(pool, database);
    updater->remove = tm_database_prepare(database, pool, "DELETE FROM stored_traces WHERE name = ?");
    updater->add_trace = tm_database_prepare(
        database, pool,
        "INSERT INTO stored_traces VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?, ?, ?)");
    updater->add_label = tm_database_prepare(database, pool, "INSERT OR REPLACE INTO labels VALUES (?, ?, ?)");
    updater->add_profile = tm_database_prepare(database, pool, "INSERT INTO stored_profiles VALUES (?, ?, ?, ?, ?)");
    updater->add_collection = tm_prepare_collection_insert(database, pool);
    updater->sum_pauses = tm_database_prepare(
        database, pool,
        "UPDATE stored_traces SET (pause, collections) = (SELECT round(total(pause_ms) * 1e6), count(*)"
        "  FROM collections WHERE trace = ?1) WHERE name = ?1");
    sqlite3_stmt *row = tm_database_prepare(database, pool, "SELECT name, signature FROM stored_traces");
    while (tm_database_next(database, row)) {
        uint32_t name = tm_intern_string(&updater->names, tm_column_text(row, 0));
        TM_COVER(pool, &updater->known, name);
        updater->known.at[name].signature = tm_column_number(row, 1);
    }
}

/* For a copy, and for a trace that failed, which may be one too: `traces` has nothing that a sum would count again. */
static void strip_figures(struct tm_entry *entry)
{
    entry->duration = entry->covered = entry->samples = entry->collections = entry->events_lost = TM_UNKNOWN;
}

static void take_results(struct updater *updater, struct tm_pool *pool, const struct tm_results *results)
{
    for (size_t place = 0; place < results->places.count && !updater->database->failure; place++) {
        struct tm_pool *scratch = tm_pool_child(pool);
        struct tm_stored_result result;
        if (!tm_results_read(results, place, scratch, &result))
            strip_figures(&result.entry);
        if (result.entry.same_as)
            result.entry.labels.count = 0;
        if (result.entry.name) {
            int64_t signature = signature_of(scratch, &result);
            uint32_t name = tm_intern_string(&updater->names, result.entry.name);
            TM_COVER(pool, &updater->known, name);
            if (updater->known.at[name].signature != signature)
                add_trace(updater, scratch, &result, signature);
            updater->known.at[name].is_listed = true;
        }
        tm_pool_destroy(scratch);
    }
    for (uint32_t name = 0; name < updater->known.count; name++)
        if (!updater->known.at[name].is_listed)
            TM_DATABASE_PUT(updater->database, updater->remove, tm_string(tm_interned(&updater->names, name)));
    tm_frames_store(pool, updater->frames, updater->database);
    tm_warn_of_missing_files(&updater->missing);
    if (updater->unreadable > MOST_WARNINGS)
        tm_warn(updater->notes, "left out %zu more files that cannot be read", updater->unreadable - MOST_WARNINGS);
}

/* SQLite empties even a damaged file this way, and under its locks, so that other readers are safe. */
static void empty(struct tm_database *database)
{
    sqlite3_exec(database->connection, "ROLLBACK", NULL, NULL, NULL);
    database->failure = 0;
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_RESET_DATABASE, 1, NULL);
    tm_database_run(database, "VACUUM");
    sqlite3_db_config(database->connection, SQLITE_DBCONFIG_RESET_DATABASE, 0, NULL);
}

static void begin(struct tm_database *database)
{
    const char *count_tables = "SELECT count(*) FROM sqlite_master";
    tm_database_run(database, "BEGIN EXCLUSIVE");
    bool is_fit = answers(database, count_tables, "0") || tm_index_is_usable(database);
    if (!is_fit && (!database->failure || tm_database_is_damaged(database))) {
        empty(database);
        tm_database_run(database, "BEGIN EXCLUSIVE");
    }
    if (answers(database, count_tables, "0")) {
        tm_database_run(database, schema);
        tm_create_collections_table(database);
    }
}

bool tm_index_update(struct tm_database *database, const char *folder, struct tm_notes *notes, struct tm_error *error)
{
    begin(database);
    if (database->failure)
        return true;
    /* The stamp is taken first, so that what a running batch adds meanwhile is seen the next time. */
    const char *stamp = manifest_stamp(database->pool, folder);
    struct tm_pool *pool = tm_pool_child(database->pool);
    const struct tm_results *results = tm_results_open(pool, folder, error);
    if (!results)
        return false;
    struct updater updater = {
        .database = database, .notes = notes, .names = tm_interner_make(pool), .missing = {.notes = notes}};
    prepare(&updater, pool);
    take_results(&updater, pool, results);
    tm_lines_warn(&results->manifest->text, notes);
    /* Without a stamp, the next command reads the manifest too, and gives the same warnings. */
    bool has_warned = updater.unreadable || updater.missing.count || results->manifest->text.faulty.count;
    TM_DATABASE_PUT(database, tm_database_prepare(database, pool, "UPDATE stored_state SET manifest = ?"),
                    tm_string(has_warned ? NULL : stamp));
    tm_pool_destroy(pool);
    tm_commit_sealed(database);
    return true;
}
