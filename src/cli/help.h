/* help.h: --help, from the tables of commands, options, profiles and formats. */
#pragma once

#include "cli/commands.h"

void tm_put_overview(struct tm_text *out, const struct tm_command_group *groups);
void tm_put_command_help(struct tm_text *out, const struct tm_command *command);
/* `-o, --output FILE` */
const char *tm_option_synopsis(struct tm_pool *pool, const struct tm_option *option);
/* Its help, with the words that it takes. */
const char *tm_option_description(struct tm_pool *pool, const struct tm_option *option);
