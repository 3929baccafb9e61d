/* notes.h: the warnings of one job, in the order in which they arose. */
#pragma once

#include "base/vec.h"

/* A smaller share that is unnamed, truncated or unassigned changes no conclusion, and gets no warning. A loss of data
 * always gets one. */
enum { TM_NOTABLE_PERCENT = 10 };

/* Start with {.pool = pool}. */
struct tm_notes {
    struct tm_pool *pool;
    tm_strings lines;
    tm_strings local_paths; /* see tm_note_local_path */
    const char *first_loss; /* the first warning that says that data is missing, or NULL; --strict fails on it */
    bool cut, damaged;
    bool explains_truncation; /* a warning gives the cause of truncated stacks */
    unsigned losses;
};

/* A warning that is there already is not repeated. */
void tm_warn(struct tm_notes *notes, const char *format, ...) TM_PRINTF(2);
/* Reports a cut or damage that reading went past. Only the first few are spelled out. */
void tm_warn_damage(struct tm_notes *notes, const struct tm_error *damage);
/* Reports events that the recorder dropped. */
void tm_warn_loss(struct tm_notes *notes, const char *message);
/* Marks `path`, as a warning spells it, as one of this machine. Its folders may tell who the user is. */
void tm_note_local_path(struct tm_notes *notes, const char *path);
/* The warnings for a file that is passed on, in `pool`. Of each local path, they have only the last name. */
tm_strings tm_shareable_warnings(struct tm_pool *pool, const struct tm_notes *notes);
