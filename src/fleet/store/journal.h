/* journal.h: DIR/.journal, through which runs that share a folder keep out of each other's way, and from which a later
 * run learns what a killed one left half done. The last run to end removes it.
 * Only a run that holds the manifest's lock may open, load or remove it, or reserve a name. */
#pragma once

#include "base/error.h"
#include "base/table.h"
#include "base/vec.h"

#define TM_JOURNAL_NAME ".journal"

enum tm_journal_event {
    TM_JOURNAL_RESERVED = 'R', /* a name, for the input that is the detail */
    TM_JOURNAL_WRITING = 'W',  /* a trace's file, whose path below the folder is the detail */
    TM_JOURNAL_OUTDATED = 'O', /* likewise, a file that was made from an input which has changed since */
    TM_JOURNAL_RECORDED = 'D', /* the manifest has the trace's new entry */
};

struct tm_journal_name {
    const char *input; /* for which it is reserved, or NULL */
    int64_t run;       /* that reserved it */
    bool unrecorded;   /* files were written under it that its entry does not describe */
};

struct tm_journal {
    struct tm_pool *pool;
    const char *path;
    int fd;
    int64_t run; /* this one, which locks the byte at that offset for as long as it lives */
    struct tm_interner names;
    TM_VEC(struct tm_journal_name) by_name;
    tm_strings paths; /* of the files that are to go unless the manifest lists them */
};

/* Joins the runs in `folder`, and loads. NULL on failure. */
struct tm_journal *tm_journal_open(struct tm_pool *pool, const char *folder, struct tm_error *error);
bool tm_journal_load(struct tm_journal *journal, struct tm_error *error);
/* Workers may call this too. What is loaded does not change. */
bool tm_journal_note(const struct tm_journal *journal, enum tm_journal_event event, const char *name,
                     const char *detail, struct tm_error *error);
bool tm_journal_reserve(struct tm_journal *journal, const char *name, const char *input, struct tm_error *error);
/* All zeros for a name that it does not have. */
struct tm_journal_name tm_journal_find(const struct tm_journal *journal, const char *name);

bool tm_journal_is_running(const struct tm_journal *journal, int64_t other_run);
bool tm_journal_await(const struct tm_journal *journal, int64_t other_run, struct tm_error *error);
bool tm_journal_is_alone(const struct tm_journal *journal);
/* Others no longer count this run. */
void tm_journal_leave(const struct tm_journal *journal);
