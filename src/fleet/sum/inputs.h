/* inputs.h: goes through the inputs of a report, which are files and the folders of batches, and chooses by label. */
#pragma once

#include "base/notes.h"
#include "fleet/store/entry.h"
#include "transform/by_label.h"

/* The inputs, and the caller's way of telling the user about them. */
struct tm_inputs {
    struct tm_pool *pool;
    struct tm_pool *lasting; /* for the subject of an error, which is printed after `pool` is gone */
    tm_strings paths;
    struct tm_notes *notes;
    /* Makes `path`, which may be NULL, the subject of later warnings and errors. */
    void (*set_subject)(void *caller, const char *path);
    /* An input was left out. `error` is NULL where one warning will tell of several. */
    void (*report_failure)(void *caller, const struct tm_error *error);
    void *caller;
};

struct tm_report_input {
    const char *path;
    const struct tm_entry *entry; /* NULL unless a batch stored the file */
    const char *stored_name;      /* then its profile, or TM_GC_PART */
    tm_strings labels;            /* KEY=VALUE */
};

struct tm_input_walk {
    struct tm_inputs inputs;
    struct tm_label_chooser chooser;
    const char *stored_name; /* what to take from a folder; NULL for the first profile of its first trace */
    bool strict;             /* a bad input ends the walk; `take` may set this when it fails */
    /* `pool` is destroyed afterwards. */
    bool (*take)(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                 struct tm_error *error);
    void *context;
    size_t taken, failed;
};

bool tm_has_folder(const tm_strings *paths);
/* Gives each input to `take`. One that fails is reported, and the walk goes on. Fails on wrong usage, and if no input
 * was taken. */
bool tm_walk_inputs(struct tm_input_walk *walk, struct tm_error *error);
