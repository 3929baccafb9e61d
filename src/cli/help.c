#include "cli/help.h"

#include "cli/command_line.h"
#include "cli/option_values.h"
#include "pipeline/output.h"
#include "profiles/kinds.h"

enum { TERM_WIDTH = 28, LINE_WIDTH = 100 };

static const char *const headings[TM_HEADINGS] = {
    [TM_HEADING_EVERYDAY] = "Options",
    [TM_HEADING_FILTERS] = "Choosing a part",
    [TM_HEADING_COLLECTIONS] = "Choosing collections",
    [TM_HEADING_WEIGHTS] = "What counts",
    [TM_HEADING_STACKS] = "Shaping stacks",
    [TM_HEADING_NAMES] = "Names and symbols",
    [TM_HEADING_GENERAL] = "General",
};

static void put_entry(struct tm_text *out, const char *term, const char *text)
{
    tm_putf(out, "  %-*s", TERM_WIDTH - 3, term);
    for (size_t column = TM_MAX(TERM_WIDTH - 1, 2 + strlen(term)), size; *text; text += size + (text[size] == ' ')) {
        size = strcspn(text, " ");
        if (column + 1 + size > LINE_WIDTH) {
            tm_putf(out, "\n%*s", TERM_WIDTH - 1, "");
            column = TERM_WIDTH - 1;
        }
        tm_putf(out, " %.*s", (int)size, text);
        column += 1 + size;
    }
    tm_put_char(out, '\n');
}

void tm_put_overview(struct tm_text *out, const struct tm_command_group *groups)
{
    const char *example = groups->commands[0]->example;
    tm_put(out, "Usage: tracemill COMMAND [OPTION]... [FILE]...\n"
                "       tracemill TRACE [OPTION]...\n"
                "Turns .NET and Windows traces into profiles, tables and answers.\n");
    for (const struct tm_command_group *group = groups; group->heading; group++) {
        tm_putf(out, "\n%s:\n", group->heading);
        for (const struct tm_command *const *command = group->commands; *command; command++)
            put_entry(out, (*command)->name, (*command)->summary);
    }
    tm_putf(out,
            "\nExample:\n  %s\n\n`tracemill COMMAND --help` shows a command's options; `tracemill --version` the "
            "version.\n",
            example);
}

const char *tm_option_synopsis(struct tm_pool *pool, const struct tm_option *option)
{
    const char *letter = option->letter ? tm_format(pool, "-%c, ", option->letter) : "";
    return tm_format(pool, "%s--%s%s%s", letter, option->name, option->value ? " " : "",
                     option->value ? option->value : "");
}

const char *tm_option_description(struct tm_pool *pool, const struct tm_option *option)
{
    struct tm_text words = {.pool = pool};
    for (const struct tm_choice *choice = option->choices; choice && choice->word; choice++)
        tm_put_item(&words, choice->word);
    return words.size ? tm_format(pool, "%s: %s", option->help, tm_text_string(&words)) : option->help;
}

/* `words` are those that -f takes. A command without timelines cannot write a format that must have one. */
static void put_formats(struct tm_text *out, const struct tm_command *command, tm_strings words)
{
    struct tm_text of_reports = {.pool = out->pool};
    tm_put(out, words.count ? "\nFormats:\n" : "");
    TM_EACH(const char *, word, &words) {
        const struct tm_format *format = tm_format_named(*word);
        if (!format)
            tm_put_item(&of_reports, *word);
        else if (format->aggregates || !(command->lacks & TM_WITH_TIMELINE))
            put_entry(out, format->name, tm_format(out->pool, "%s (%s)", format->summary, format->extension));
    }
    if (of_reports.size)
        tm_putf(out, "  %s\n", tm_text_string(&of_reports));
}

void tm_put_command_help(struct tm_text *out, const struct tm_command *command)
{
    struct tm_pool *pool = out->pool;
    bool profiles = false;
    tm_strings formats = {0};
    tm_putf(out, "Usage: tracemill %s [OPTION]... %s\n%c%s.\n", command->name, command->operands,
            command->summary[0] - 'a' + 'A', command->summary + 1);
    tm_option_list options = tm_command_options(out->pool, command);
    TM_EACH(const struct tm_option, option, &options) {
        if (option == options.at || option[-1].heading != option->heading)
            tm_putf(out, "\n%s:\n", headings[option->heading]);
        put_entry(out, tm_format(pool, "%s%s", option->letter ? "" : "    ", tm_option_synopsis(pool, option)),
                  tm_option_description(pool, option));
        profiles |= option->letter == 'p';
        if (option->letter == 'f')
            formats = tm_option_words(pool, option);
    }
    tm_put(out, profiles ? "\nProfiles:\n" : "");
    for (const struct tm_profile_kind *kind = tm_profile_kinds; profiles && kind->name; kind++)
        put_entry(out, kind->name, kind->summary);
    put_formats(out, command, formats);
    tm_putf(out, "\nExample:\n  %s\n", command->example);
}
