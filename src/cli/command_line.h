/* command_line.h: reads a command's words by its table of options. */
#pragma once

#include "cli/command.h"

/* The options that can act in the command, in the order of its help. */
tm_option_list tm_command_options(struct tm_pool *pool, const struct tm_command *command);
/* Returns the struct of options of the call's command, or NULL on wrong usage, and fills in the call's operands and
 * settings. Options and operands may come in any order. A value is the next word, or follows `=` or `:`. Long names
 * cannot be shortened, so that a new one breaks no script. */
void *tm_parse_command_line(struct tm_call *call, int count, char **words, struct tm_error *error);
