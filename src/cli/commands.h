/* commands.h: the list of commands. */
#pragma once

#include "cli/command.h"

/* In the order of the help. The last is NULL. */
extern const struct tm_command *const tm_commands[];

struct tm_command_group {
    const char *heading;
    const struct tm_command *const *commands; /* the last is NULL */
};
/* The same commands, under the headings of the help. The last has no heading. */
extern const struct tm_command_group tm_command_groups[];
