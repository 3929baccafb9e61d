/* command.h: what a command is, and one run of it. */
#pragma once

#include "base/notes.h"
#include "cli/option.h"

enum { TM_EXIT_DONE, TM_EXIT_FAILED, TM_EXIT_USAGE, TM_EXIT_ABOVE_LIMIT };

/* An option on the command line. */
struct tm_given_option {
    struct tm_option row;
    const char *text;
    unsigned needs; /* those of its row, and any that its value adds */
    unsigned met;   /* by the inputs so far */
};

struct tm_call {
    struct tm_pool *pool;    /* for the work; it is released before the last messages are printed */
    struct tm_pool *lasting; /* for the options, and for whatever those messages refer to */
    const struct tm_command *command;
    const struct tm_command *const *commands; /* all that there are; the last is NULL */
    tm_strings operands;
    bool has_dashes; /* `--` was given */
    size_t operands_before_dashes;
    tm_strings outputs;  /* the real names of those that were opened */
    tm_strings settings; /* NAME=VALUE of each given option that changes what is written */
    TM_VEC(struct tm_given_option) given;
    unsigned met_by_format; /* needs that the output meets, whatever its profile */
    size_t checked_inputs;
    bool help, quiet;
    bool fails_on_warnings; /* so a failure prints them, even if the run is quiet */
    size_t max_memory;      /* or 0 */
    const char *subject;    /* the file that warnings and an error are about, or NULL */
    struct tm_notes notes;  /* printed when the subject changes, and at the end */
    int status;             /* for a command that returns true */
    int command_status;     /* of a program that was launched, as waitpid gives it. Unless it is 0, it becomes ours */
};

struct tm_command {
    const char *name, *operands, *summary, *example;
    size_t fewest, most; /* operands */
    bool launches;       /* its operands are no inputs, but may be a program and its arguments */
    bool attaches;       /* its first operand may be the id of a process that waits for it */
    /* The table of the command's own struct of options, or NULL. Every command also takes --quiet and --help. */
    const struct tm_option *options;
    size_t options_size;
    const void *defaults; /* such a struct; or NULL for one of zeros */
    unsigned lacks;       /* needs that it never meets; the help leaves out the options that have one */
    /* `parsed` is that struct, which is the command's to change. */
    bool (*run)(struct tm_call *call, void *parsed, struct tm_error *error);
};
