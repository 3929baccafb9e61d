#include "cli/commands.h"

/* Each row stands for the tm_NAME_command of commands/NAME.c. */
// clang-format off
#define EVERYDAY(ROW) ROW(record) ROW(summary) ROW(convert) ROW(top) ROW(gc) ROW(requests) ROW(diff) ROW(watch) ROW(info)
#define STACKS(ROW) ROW(tree) ROW(lines) ROW(timeline) ROW(threads) ROW(samples) ROW(report)
#define RUNTIME(ROW) ROW(heap) ROW(suspensions) ROW(jit) ROW(events)
#define MANY_TRACES(ROW) ROW(batch) ROW(merge) ROW(trend) ROW(query) ROW(gather)
#define SET_UP(ROW) ROW(generate)
#define COMMANDS(ROW) EVERYDAY(ROW) STACKS(ROW) RUNTIME(ROW) MANY_TRACES(ROW) SET_UP(ROW)
// clang-format on

#define DECLARATION(name) extern const struct tm_command tm_##name##_command;
#define ADDRESS(name) &tm_##name##_command,

COMMANDS(DECLARATION)

const struct tm_command *const tm_commands[] = {COMMANDS(ADDRESS) NULL};

#define GROUP(ROWS) ((const struct tm_command *const[]){ROWS(ADDRESS) NULL})

const struct tm_command_group tm_command_groups[] = {
    {"Everyday commands", GROUP(EVERYDAY)},
    {"A closer look at stacks and threads", GROUP(STACKS)},
    {"The heap, the runtime and raw events", GROUP(RUNTIME)},
    {"Many traces", GROUP(MANY_TRACES)},
    {"Setting up", GROUP(SET_UP)},
    {0},
};
