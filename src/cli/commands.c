#include "cli/commands.h"

/* Each row stands for the tm_NAME_command of commands/NAME.c. */
// clang-format off
#define COMMANDS(ROW) \
    ROW(convert) \
    ROW(info) \
    ROW(top) \
    ROW(tree) \
    ROW(lines) \
    ROW(requests) \
    ROW(timeline) \
    ROW(threads) \
    ROW(samples) \
    ROW(gc) \
    ROW(suspensions) \
    ROW(jit) \
    ROW(events) \
    ROW(watch) \
    ROW(report) \
    ROW(heap) \
    ROW(diff) \
    ROW(batch) \
    ROW(gather) \
    ROW(merge) \
    ROW(trend) \
    ROW(query) \
    ROW(generate)
// clang-format on

#define DECLARATION(name) extern const struct tm_command tm_##name##_command;
#define ADDRESS(name) &tm_##name##_command,

COMMANDS(DECLARATION)

const struct tm_command *const tm_commands[] = {COMMANDS(ADDRESS) NULL};
