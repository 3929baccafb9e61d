#include "fleet/survey/commands.h"

#include "base/escape.h"
#include "fleet/store/entry.h"

struct tm_text tm_folder_command(struct tm_pool *pool, const char *command, const char *folder)
{
    struct tm_text line = {.pool = pool};
    tm_putf(&line, "tracemill %s ", command);
    tm_put_shell_path(&line, folder);
    return line;
}

void tm_put_command_option(struct tm_text *command, const char *option, const char *value)
{
    tm_putf(command, " %s ", option);
    tm_put_shell_word(command, value);
}

/* The value of --where is a glob. */
static const char *only_trace(struct tm_pool *pool, const char *name)
{
    struct tm_text pattern = {.pool = pool};
    tm_put(&pattern, "trace=");
    for (; *name; name++) {
        if (strchr("*?[\\", *name))
            tm_put_char(&pattern, '\\');
        tm_put_char(&pattern, *name);
    }
    return tm_text_string(&pattern);
}

const char *tm_stored_report_command(struct tm_pool *pool, const char *folder, const char *profile, const char *trace,
                                     const tm_strings *own)
{
    bool is_of_pauses = strcmp(profile, TM_GC_PART) == 0;
    struct tm_text line = tm_folder_command(pool, is_of_pauses ? "gc" : "top", folder);
    if (!is_of_pauses) {
        tm_put_command_option(&line, "-p", profile);
        TM_EACH(const char *const, prefix, own)
            tm_put_command_option(&line, "--own", *prefix);
    }
    if (trace)
        tm_put_command_option(&line, "--where", only_trace(pool, trace));
    return tm_text_string(&line);
}
