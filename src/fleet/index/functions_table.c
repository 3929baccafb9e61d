#include "fleet/index/functions_table.h"

#include <stdlib.h>

#include "fleet/index/stacks.h"

enum column { COLUMN_TRACE, COLUMN_PROFILE, COLUMN_NAME, COLUMN_SELF, COLUMN_TOTAL, COLUMN_UNIT };
/* The columns of the statement that finds profiles. */
enum { FOUND_TRACE, FOUND_PROFILE, FOUND_UNIT, FOUND_STACKS, FOUND_ID };
/* A plan has a bit for each of the first columns that the query gives a value for. */
enum { KEY_COLUMNS = COLUMN_NAME + 1, BY_TRACE = 1 << COLUMN_TRACE, BY_PROFILE = 1 << COLUMN_PROFILE };

struct source {
    struct tm_pool *pool;
    sqlite3 *connection;
    struct tm_indexed_frames *frames;
};

struct table {
    sqlite3_vtab base;
    const struct source *source;
};

struct cursor {
    sqlite3_vtab_cursor base;
    const struct source *source;
    struct tm_pool *pool;
    struct tm_weigher *weigher;
    sqlite3_stmt *found;
    bool has_name;
    uint32_t name;                            /* the only function wanted, with `has_name` */
    const struct tm_indexed_profile *profile; /* NULL at the end */
    size_t row;
};

static int connect_table(sqlite3 *connection, void *source, int count, const char *const *arguments,
                         sqlite3_vtab **result, char **message)
{
    int code = sqlite3_declare_vtab(connection, "CREATE TABLE functions (trace TEXT, profile TEXT, name TEXT, "
                                                "self INTEGER, total INTEGER, unit TEXT)");
    if (code != SQLITE_OK)
        return code;
    struct table *table = calloc(1, sizeof *table);
    if (!table)
        return SQLITE_NOMEM;
    table->source = source;
    *result = &table->base;
    return SQLITE_OK;
}

static int disconnect_table(sqlite3_vtab *table)
{
    free(table);
    return SQLITE_OK;
}

static int equality_on(sqlite3_index_info *plan, int column)
{
    for (int i = 0; i < plan->nConstraint; i++) {
        const struct sqlite3_index_constraint *constraint = &plan->aConstraint[i];
        bool is_equality = constraint->usable && constraint->op == SQLITE_INDEX_CONSTRAINT_EQ;
        if (is_equality && constraint->iColumn == column && strcmp(sqlite3_vtab_collation(plan, i), "BINARY") == 0)
            return i;
    }
    return -1;
}

/* Only a trace spares much unpacking. A profile or a name is used when it is a constant, since as the key of a join it
 * would have everything unpacked again for each row of the other table. */
static int choose_plan(sqlite3_vtab *table, sqlite3_index_info *plan)
{
    enum { USUAL_FUNCTIONS = 1000, USUAL_TRACES = 10000 };
    int arguments = 0;
    for (int column = 0; column < KEY_COLUMNS; column++) {
        int constraint = equality_on(plan, column);
        if (constraint < 0)
            continue;
        sqlite3_value *constant;
        bool is_cheap = column == COLUMN_TRACE || (plan->idxNum & BY_TRACE) ||
                        sqlite3_vtab_rhs_value(plan, constraint, &constant) == SQLITE_OK;
        if (is_cheap) {
            plan->idxNum |= 1 << column;
            plan->aConstraintUsage[constraint].argvIndex = ++arguments;
        }
    }
    plan->estimatedRows = plan->idxNum & BY_TRACE ? USUAL_FUNCTIONS : USUAL_FUNCTIONS * USUAL_TRACES;
    plan->estimatedCost = (double)plan->estimatedRows;
    return SQLITE_OK;
}

static void make_weigher(void *context)
{
    struct cursor *cursor = context;
    cursor->pool = tm_pool_child(cursor->source->pool);
    cursor->weigher = tm_weigher_create(cursor->pool, cursor->source->frames, (tm_strings){0}, NULL);
}

static int close_cursor(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    sqlite3_finalize(cursor->found);
    tm_pool_destroy(cursor->pool);
    free(cursor);
    return SQLITE_OK;
}

static int open_cursor(sqlite3_vtab *table, sqlite3_vtab_cursor **result)
{
    struct cursor *cursor = calloc(1, sizeof *cursor);
    if (!cursor)
        return SQLITE_NOMEM;
    cursor->source = ((struct table *)table)->source;
    if (!tm_pool_shield(cursor->source->pool, make_weigher, cursor)) {
        close_cursor(&cursor->base);
        return SQLITE_NOMEM;
    }
    *result = &cursor->base;
    return SQLITE_OK;
}

static void unpack(void *context)
{
    struct cursor *cursor = context;
    struct tm_span blob = {.data = sqlite3_column_blob(cursor->found, FOUND_STACKS)};
    blob.size = (size_t)sqlite3_column_bytes(cursor->found, FOUND_STACKS);
    cursor->profile = tm_weigh_stacks(cursor->weigher, blob);
    cursor->row = 0;
}

/* Stays at the current row if that is wanted, and else goes to the next that is. */
static int skip_unwanted_rows(struct cursor *cursor)
{
    for (;;) {
        for (; cursor->profile && cursor->row < cursor->profile->functions.count; cursor->row++)
            if (!cursor->has_name || cursor->profile->functions.at[cursor->row].function == cursor->name)
                return SQLITE_OK;
        cursor->profile = NULL;
        int code = sqlite3_step(cursor->found);
        if (code != SQLITE_ROW)
            return code == SQLITE_DONE ? SQLITE_OK : code;
        if (!tm_pool_shield(cursor->pool, unpack, cursor))
            return SQLITE_NOMEM;
        if (!cursor->profile)
            return SQLITE_CORRUPT;
    }
}

#define FIND "SELECT trace, profile, unit, stacks, rowid FROM stored_profiles"

static int start(sqlite3_vtab_cursor *base, int plan, const char *unused, int count, sqlite3_value **values)
{
    static const char *const searches[] = {
        [0] = FIND,
        [BY_TRACE] = FIND " WHERE trace = ?",
        [BY_PROFILE] = FIND " WHERE profile = ?",
        [BY_TRACE | BY_PROFILE] = FIND " WHERE trace = ? AND profile = ?",
    };
    struct cursor *cursor = (struct cursor *)base;
    sqlite3_finalize(cursor->found);
    cursor->profile = NULL;
    int code = sqlite3_prepare_v2(cursor->source->connection, searches[plan & (BY_TRACE | BY_PROFILE)], -1,
                                  &cursor->found, NULL);
    for (int i = 0; code == SQLITE_OK && i < sqlite3_bind_parameter_count(cursor->found); i++)
        code = sqlite3_bind_value(cursor->found, i + 1, values[i]);
    cursor->has_name = plan & (1 << COLUMN_NAME);
    if (cursor->has_name) {
        const char *name = (const char *)sqlite3_value_text(values[count - 1]);
        cursor->name = name ? tm_interner_find(&cursor->source->frames->functions, name, strlen(name)) : TM_ABSENT;
    }
    return code == SQLITE_OK ? skip_unwanted_rows(cursor) : code;
}

static int advance(sqlite3_vtab_cursor *base)
{
    struct cursor *cursor = (struct cursor *)base;
    cursor->row++;
    return skip_unwanted_rows(cursor);
}

static int is_at_end(sqlite3_vtab_cursor *base)
{
    return !((struct cursor *)base)->profile;
}

static int give_column(sqlite3_vtab_cursor *base, sqlite3_context *result, int column)
{
    const struct cursor *cursor = (struct cursor *)base;
    const struct tm_indexed_weight *weight = &cursor->profile->functions.at[cursor->row];
    switch ((enum column)column) {
    case COLUMN_TRACE:
        sqlite3_result_value(result, sqlite3_column_value(cursor->found, FOUND_TRACE));
        break;
    case COLUMN_PROFILE:
        sqlite3_result_value(result, sqlite3_column_value(cursor->found, FOUND_PROFILE));
        break;
    case COLUMN_NAME:
        sqlite3_result_text(result, tm_interned(&cursor->source->frames->functions, weight->function), -1,
                            SQLITE_STATIC);
        break;
    case COLUMN_SELF:
        sqlite3_result_int64(result, weight->self);
        break;
    case COLUMN_TOTAL:
        sqlite3_result_int64(result, weight->total);
        break;
    case COLUMN_UNIT:
        sqlite3_result_value(result, sqlite3_column_value(cursor->found, FOUND_UNIT));
        break;
    }
    return SQLITE_OK;
}

static int give_row_id(sqlite3_vtab_cursor *base, sqlite3_int64 *id)
{
    const struct cursor *cursor = (struct cursor *)base;
    *id = sqlite3_column_int64(cursor->found, FOUND_ID) * UINT32_MAX + (sqlite3_int64)cursor->row;
    return SQLITE_OK;
}

void tm_offer_functions_table(struct tm_database *database, struct tm_indexed_frames *frames)
{
    static const sqlite3_module module = {.xConnect = connect_table,
                                          .xBestIndex = choose_plan,
                                          .xDisconnect = disconnect_table,
                                          .xOpen = open_cursor,
                                          .xClose = close_cursor,
                                          .xFilter = start,
                                          .xNext = advance,
                                          .xEof = is_at_end,
                                          .xColumn = give_column,
                                          .xRowid = give_row_id};
    struct source *source = TM_NEW(database->pool, struct source);
    *source = (struct source){.pool = database->pool, .connection = database->connection, .frames = frames};
    tm_database_check(database, sqlite3_create_module(database->connection, "functions", &module, source));
}
