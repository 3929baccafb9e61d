/* generate.c: the command to print the man page, or a shell's completions. */
#include "cli/call.h"
#include "cli/command_line.h"
#include "cli/help.h"

/* Puts `escape` before each of `special`. */
static void put_escaped(struct tm_text *out, const char *text, const char *special, const char *escape)
{
    for (; *text; text++) {
        tm_put(out, strchr(special, *text) ? escape : "");
        tm_put_char(out, *text);
    }
}

static void put_roff(struct tm_text *out, const char *before, const char *text, const char *after)
{
    tm_putf(out, "%s\\&", before);
    for (; *text; text++) {
        if (*text == '\'' || *text == '-')
            tm_put(out, *text == '-' ? "\\-" : "\\(aq");
        else
            tm_put_char(out, *text);
    }
    tm_put(out, after);
}

static void put_roff_entry(struct tm_text *out, const char *term, const char *text)
{
    put_roff(out, ".TP\n\\fB", term, "\\fR\n");
    put_roff(out, "", text, "\n");
}

static void put_man_page(struct tm_text *out, const struct tm_command *const *commands)
{
    struct tm_pool *pool = out->pool;
    tm_put(out,
           ".TH TRACEMILL 1 \"\" \"tracemill " TM_VERSION
           "\"\n.nh\n.ad l\n.SH NAME\ntracemill \\- turn .NET and Windows traces into profiles, tables and answers\n"
           ".SH SYNOPSIS\n\\fBtracemill\\fR \\fICOMMAND\\fR [\\fIOPTION\\fR]... [\\fIFILE\\fR]...\n.br\n"
           "\\fBtracemill\\fR \\fITRACE\\fR [\\fIOPTION\\fR]...\n.SH DESCRIPTION\n"
           "Reads nettrace, ETL, gcdump and perf files, bare, compressed or in archives. The kind of a file is told "
           "from its "
           "bytes, and \\- is standard input.\n"
           "A cut or damaged trace gives what was readable, with a warning. An output appears whole or not at "
           "all.\n.SH COMMANDS\n");
    for (size_t i = 0; commands[i]; i++) {
        const struct tm_command *command = commands[i];
        put_roff(out, ".SS ", tm_format(pool, "%s %s", command->name, command->operands), "\n");
        put_roff(out, "", tm_format(pool, "%c%s. For example:", command->summary[0] - 'a' + 'A', command->summary + 1),
                 "\n");
        put_roff(out, ".IP\n", command->example, "\n");
        tm_option_list options = tm_command_options(out->pool, command);
        TM_EACH(const struct tm_option, option, &options)
            put_roff_entry(out, tm_option_synopsis(pool, option), tm_option_description(pool, option));
    }
    tm_put(out, ".SH PROFILES\n");
    for (const struct tm_profile_kind *kind = tm_profile_kinds; kind->name; kind++)
        put_roff_entry(out, kind->name, kind->summary);
    tm_put(out, ".SH FORMATS\n");
    for (const struct tm_format *format = tm_formats; format->name; format++)
        put_roff_entry(out, format->name, tm_format(pool, "%s (%s)", format->summary, format->extension));
    tm_put(out, ".SH ENVIRONMENT\n");
    put_roff_entry(out, "COLUMNS", "the width that text reports fit on a terminal, in place of its own");
    put_roff_entry(out, "TMPDIR", "where archives are unpacked, and where watch looks for sockets");
    put_roff_entry(out, "TRACEMILL_SYMBOL_RETRIES", "how often a download from a symbol server is retried");
    put_roff_entry(out, "TRACEMILL_SYMBOL_TIMEOUT", "the seconds for which such a download may stall");
    put_roff_entry(out, "_NT_SYMBOL_PATH", "places to look for symbols, after those of --symbols");
    tm_put(out, ".SH EXIT STATUS\n0 done, 1 failed, 2 wrong usage, 3 diff \\-\\-fail\\-above exceeded.\n.SH SEE "
                "ALSO\nThe manual in share/doc/tracemill.\n");
}

/* With spaces between; empty if the option takes any word. */
static const char *words_of(struct tm_pool *pool, const struct tm_option *option)
{
    struct tm_text list = {.pool = pool};
    tm_strings words = tm_option_words(pool, option);
    TM_EACH(const char *, word, &words)
        if (!strchr(*word, ':'))
            tm_putf(&list, "%s%s", list.size ? " " : "", *word);
    return tm_text_string(&list);
}

static void put_bash(struct tm_text *out, const struct tm_command *const *commands)
{
    struct tm_pool *pool = out->pool;
    tm_put(out, "_tracemill() {\n    local word=${COMP_WORDS[COMP_CWORD]} words=\n    case "
                "$COMP_CWORD:${COMP_WORDS[1]}:${COMP_WORDS[COMP_CWORD-1]}:$word in\n    1:*) words='");
    for (size_t i = 0; commands[i]; i++)
        tm_putf(out, "%s ", commands[i]->name);
    tm_put(out, "--help --version' ;;\n");
    for (size_t i = 0; commands[i]; i++) {
        const struct tm_command *command = commands[i];
        struct tm_text names = {.pool = pool};
        tm_option_list options = tm_command_options(out->pool, command);
        TM_EACH(const struct tm_option, option, &options) {
            tm_putf(&names, " --%s", option->name);
            if (*words_of(pool, option))
                tm_putf(out, "    *:%s:--%s:*%s) words='%s' ;;\n", command->name, option->name,
                        option->letter ? tm_format(pool, " | *:%s:-%c:*", command->name, option->letter) : "",
                        words_of(pool, option));
        }
        tm_putf(out, "    *:%s:*:-*) words='%s' ;;\n", command->name, tm_text_string(&names));
    }
    tm_put(out, "    esac\n    mapfile -t COMPREPLY < <(compgen -W \"$words\" -- \"$word\")\n}\ncomplete -o default -F "
                "_tracemill tracemill\n");
}

static void put_zsh(struct tm_text *out, const struct tm_command *const *commands)
{
    struct tm_pool *pool = out->pool;
    tm_put(out, "#compdef tracemill\nif (( CURRENT == 2 )); then\n    local -a known=(\n");
    for (size_t i = 0; commands[i]; i++)
        tm_putf(out, "        \"%s:%s\"\n", commands[i]->name, commands[i]->summary);
    tm_put(out,
           "    )\n    _describe command known\n    return\nfi\nshift words\n(( CURRENT-- ))\ncase $words[1] in\n");
    for (size_t i = 0; commands[i]; i++) {
        const struct tm_command *command = commands[i];
        tm_putf(out, "%s) _arguments -s \\\n", command->name);
        tm_option_list options = tm_command_options(out->pool, command);
        TM_EACH(const struct tm_option, option, &options) {
            const char *words = words_of(pool, option);
            tm_put(out, option->letter ? tm_format(pool, "    '*'{-%c,--%s}\"[", option->letter, option->name)
                                       : tm_format(pool, "    \"*--%s[", option->name));
            put_escaped(out, option->help, "[]:\"$`", "\\");
            tm_put_char(out, ']');
            if (*words)
                tm_putf(out, ":value:(%s)", words);
            else if (option->value)
                tm_put(out, ":value:_files");
            tm_put(out, "\" \\\n");
        }
        tm_put(out, "    '*:file:_files' ;;\n");
    }
    tm_put(out, "esac\n");
}

static void put_fish(struct tm_text *out, const struct tm_command *const *commands)
{
    for (size_t i = 0; commands[i]; i++) {
        const struct tm_command *command = commands[i];
        tm_putf(out, "complete -c tracemill -f -n __fish_use_subcommand -a %s -d \"%s\"\n", command->name,
                command->summary);
        tm_option_list options = tm_command_options(out->pool, command);
        TM_EACH(const struct tm_option, option, &options) {
            const char *words = words_of(out->pool, option);
            tm_putf(out, "complete -c tracemill -n '__fish_seen_subcommand_from %s' -l %s", command->name,
                    option->name);
            tm_put(out, option->letter ? tm_format(out->pool, " -s %c", option->letter) : "");
            if (*words)
                tm_putf(out, " -x -a '%s'", words);
            else if (option->value)
                tm_put(out, " -r");
            tm_put(out, " -d \"");
            put_escaped(out, option->help, "\"$\\", "\\");
            tm_put(out, "\"\n");
        }
    }
}

static bool run(struct tm_call *call, void *parsed, struct tm_error *error)
{
    static const struct {
        const char *name;
        void (*put)(struct tm_text *out, const struct tm_command *const *commands);
    } kinds[] = {{"man", put_man_page}, {"bash", put_bash}, {"zsh", put_zsh}, {"fish", put_fish}};
    for (size_t i = 0; i < TM_COUNT(kinds); i++) {
        if (strcmp(call->operands.at[0], kinds[i].name) != 0)
            continue;
        struct tm_sink *sink = tm_sink_open(call->pool, "-", TM_PACK_NONE, error);
        if (sink)
            kinds[i].put(tm_sink_text(sink), call->commands);
        return sink && tm_sink_commit(sink, error);
    }
    return tm_fail_usage(error, "generate does not take '%s'; it takes man, bash, zsh, fish", call->operands.at[0]);
}

const struct tm_command tm_generate_command = {
    .name = "generate",
    .operands = "man|bash|zsh|fish",
    .summary = "print the man page, or a shell's completions",
    .example = "tracemill generate bash > ~/.local/share/bash-completion/completions/tracemill",
    .fewest = 1,
    .most = 1,
    .run = run,
};
