#include "fleet/index/frames.h"

#include "names/source_name.h"

struct tm_indexed_frames *tm_frames_load(struct tm_pool *pool, struct tm_database *database)
{
    struct tm_indexed_frames *frames = TM_NEW(pool, struct tm_indexed_frames);
    frames->functions = tm_interner_make(pool);
    frames->recorded_names = tm_interner_make(pool);
    frames->modules = tm_interner_make(pool);
    frames->rows = tm_table_make(pool, sizeof(struct tm_indexed_frame), sizeof(struct tm_indexed_frame));
    sqlite3_stmt *row =
        tm_database_prepare(database, pool, "SELECT function, module, use, id FROM stored_frames ORDER BY id");
    while (tm_database_next(database, row)) {
        uint32_t number = tm_frames_number(frames, tm_column_text(row, 0), tm_column_text(row, 1),
                                           (enum tm_frame_use)sqlite3_column_int(row, 2));
        if (number != tm_column_number(row, 3))
            tm_database_damaged(database);
    }
    frames->stored = frames->rows.count;
    return frames;
}

const char *tm_frames_source_name(struct tm_indexed_frames *frames, struct tm_span recorded)
{
    struct tm_pool *pool = frames->recorded_names.pool;
    uint32_t id = tm_intern(&frames->recorded_names, recorded.data, recorded.size);
    TM_COVER(pool, &frames->source_names, id);
    if (!frames->source_names.at[id]) {
        struct tm_text name = {.pool = tm_pool_child(pool)};
        tm_put_source_name(&name, tm_interned(&frames->recorded_names, id));
        frames->source_names.at[id] = tm_copy_string(pool, tm_text_string(&name));
        tm_pool_destroy(name.pool);
    }
    return frames->source_names.at[id];
}

uint32_t tm_frames_number(struct tm_indexed_frames *frames, const char *function, const char *module,
                          enum tm_frame_use use)
{
    struct tm_indexed_frame frame = {.function = tm_intern_string(&frames->functions, function),
                                     .module = tm_intern_string(&frames->modules, module),
                                     .use = use};
    return tm_table_index(&frames->rows, &frame);
}

void tm_frames_store(struct tm_pool *pool, struct tm_indexed_frames *frames, struct tm_database *database)
{
    sqlite3_stmt *insert = tm_database_prepare(database, pool, "INSERT INTO stored_frames VALUES (?, ?, ?, ?)");
    for (; frames->stored < frames->rows.count; frames->stored++) {
        const struct tm_indexed_frame *frame = tm_table_row(&frames->rows, frames->stored);
        TM_DATABASE_PUT(database, insert, tm_int(frames->stored),
                        tm_string(tm_interned(&frames->functions, frame->function)),
                        tm_string(tm_interned(&frames->modules, frame->module)), tm_int(frame->use));
    }
}
