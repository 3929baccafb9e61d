/* inputs.h: goes through the inputs of a report, which are files and the folders of batches, and chooses by label. */
#pragma once

#include "cli/call.h"
#include "fleet/store/entry.h"
#include "transform/by_label.h"

struct tm_input_options {
    struct tm_label_choice labels;
    unsigned roots; /* the words of --by that are no labels, as TM_BY_PROCESS and the like */
};
/* For such a struct: --where and --by. */
extern const struct tm_option tm_input_table[];

struct tm_report_input {
    const char *path;
    const struct tm_entry *entry; /* NULL unless a batch stored the file */
    const char *stored_name;      /* then its profile, or TM_GC_PART */
    tm_strings labels;            /* KEY=VALUE */
};

struct tm_input_walk {
    struct tm_call *call;
    struct tm_label_chooser chooser;
    const char *stored_name; /* what to take from a folder; NULL for the first profile of its first trace */
    bool strict;             /* a bad input ends the walk */
    /* `pool` is destroyed afterwards. */
    bool (*take)(struct tm_input_walk *walk, struct tm_pool *pool, const struct tm_report_input *input,
                 struct tm_error *error);
    void *context;
    size_t taken, failed;
};

bool tm_has_folder_operand(const struct tm_call *call);
/* Whether there is more to read than one file. */
bool tm_has_several_inputs(const struct tm_call *call);
/* Gives each input to `take`. One that fails is reported and sets the call's status, and the walk goes on.
 * Fails on wrong usage, and if no input was taken. */
bool tm_walk_inputs(struct tm_input_walk *walk, struct tm_error *error);
