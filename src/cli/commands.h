/* commands.h: the table of commands. */
#pragma once

#include "cli/options.h"

enum { TM_EXIT_DONE, TM_EXIT_FAILED, TM_EXIT_USAGE, TM_EXIT_ABOVE_LIMIT };

/* One run of a command. */
struct tm_call {
    struct tm_pool *pool;
    struct tm_arguments arguments;
    const char *subject;   /* the file that warnings and an error are about, or NULL */
    struct tm_notes notes; /* printed when the subject changes, and at the end */
    int status;            /* for a command that returns true */
};

struct tm_command {
    const char *name, *operands, *summary, *example;
    size_t fewest, most; /* operands */
    unsigned groups;
    bool (*run)(struct tm_call *call, struct tm_error *error);
};

/* The last has no name. */
extern const struct tm_command tm_commands[];

static inline bool tm_command_takes(const struct tm_command *command, const struct tm_option *option)
{
    return option->groups & (command->groups | TM_COMMON);
}

bool tm_run_convert(struct tm_call *call, struct tm_error *error);
bool tm_run_top(struct tm_call *call, struct tm_error *error);
bool tm_run_tree(struct tm_call *call, struct tm_error *error);
bool tm_run_report(struct tm_call *call, struct tm_error *error);
bool tm_run_samples(struct tm_call *call, struct tm_error *error);
bool tm_run_threads(struct tm_call *call, struct tm_error *error);
bool tm_run_gc(struct tm_call *call, struct tm_error *error);
bool tm_run_suspensions(struct tm_call *call, struct tm_error *error);
bool tm_run_jit(struct tm_call *call, struct tm_error *error);
bool tm_run_events(struct tm_call *call, struct tm_error *error);
bool tm_run_heap(struct tm_call *call, struct tm_error *error);
bool tm_run_diff(struct tm_call *call, struct tm_error *error);
bool tm_run_watch(struct tm_call *call, struct tm_error *error);
bool tm_run_generate(struct tm_call *call, struct tm_error *error);
bool tm_run_lines(struct tm_call *call, struct tm_error *error);
bool tm_run_batch(struct tm_call *call, struct tm_error *error);
bool tm_run_merge(struct tm_call *call, struct tm_error *error);
bool tm_run_info(struct tm_call *call, struct tm_error *error);
