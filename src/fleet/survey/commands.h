/* commands.h: the commands that show more of a batch's folder. */
#pragma once

#include "base/text.h"

/* `tracemill COMMAND FOLDER`, to which options can be added. */
struct tm_text tm_folder_command(struct tm_pool *pool, const char *command, const char *folder);
/* The value is quoted for a shell as needed. */
void tm_put_command_option(struct tm_text *command, const char *option, const char *value);
/* The report on a profile or on TM_GC_PART, of the trace with that name, or of all for NULL. */
const char *tm_stored_report_command(struct tm_pool *pool, const char *folder, const char *profile, const char *trace,
                                     const tm_strings *own);
