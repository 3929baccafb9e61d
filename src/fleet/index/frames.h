/* frames.h: the frames of all profiles in an index. Each is stored once, and stacks refer to it by its number. */
#pragma once

#include "base/table.h"
#include "fleet/index/database.h"

enum tm_frame_use {
    TM_USE_FUNCTION,  /* the only kind that can be own code */
    TM_USE_CODE_MARK, /* stands for something that ran, as [GC] does */
    TM_USE_MARK,      /* is listed only where it has self weight */
};

struct tm_indexed_frame {
    uint32_t function, module; /* ids in the two interners */
    uint32_t use;
};

struct tm_indexed_frames {
    struct tm_interner functions, modules;
    struct tm_table rows; /* of tm_indexed_frame, by number */
    uint32_t stored;      /* how many of them the database has */
    struct tm_interner recorded_names;
    tm_strings source_names; /* by recorded name */
};

struct tm_indexed_frames *tm_frames_load(struct tm_pool *pool, struct tm_database *database);
/* The source name for a recorded one. It is worked out once for all profiles. */
const char *tm_frames_source_name(struct tm_indexed_frames *frames, struct tm_span recorded);
/* Finds or adds. */
uint32_t tm_frames_number(struct tm_indexed_frames *frames, const char *function, const char *module,
                          enum tm_frame_use use);
/* Stores those that were added. */
void tm_frames_store(struct tm_pool *pool, struct tm_indexed_frames *frames, struct tm_database *database);
