#include "cli/command_line.h"

#include "cli/option_values.h"
#include "cli/urls.h"

static TM_TAKER(take_quiet)
{
    call->quiet = true;
    return true;
}

static TM_TAKER(take_help)
{
    call->help = true;
    return true;
}

static const struct tm_option common_table[] = {
    {.name = "quiet",
     .letter = 'q',
     .help = "print no warnings and no progress",
     .heading = TM_HEADING_GENERAL,
     .take = take_quiet,
     .neutral = true},
    {.name = "help", .letter = 'h', .help = "print this help", .heading = TM_HEADING_GENERAL, .take = take_help},
    {0},
};

struct flat_table {
    tm_option_list options, last_steps;
};

static void flatten(struct tm_pool *pool, const struct tm_option *outer, struct flat_table *flat)
{
    for (const struct tm_option *next = outer->include; next->name || next->include || next->finish; next++) {
        struct tm_option row = *next;
        row.offset += outer->offset;
        row.needs |= outer->needs;
        if (outer->with)
            row.with = outer->with;
        if (outer->without)
            row.without = outer->without;
        if (row.include)
            flatten(pool, &row, flat);
        else if (row.finish)
            TM_PUSH(pool, &flat->last_steps, row);
        else
            TM_PUSH(pool, &flat->options, row);
    }
}

static struct flat_table flat_table_of(struct tm_pool *pool, const struct tm_command *command)
{
    struct flat_table flat = {0};
    if (command->options)
        flatten(pool, &(struct tm_option){.include = command->options}, &flat);
    flatten(pool, &(struct tm_option){.include = common_table}, &flat);
    return flat;
}

tm_option_list tm_command_options(struct tm_pool *pool, const struct tm_command *command)
{
    tm_option_list all = flat_table_of(pool, command).options, listed = {0};
    for (enum tm_heading heading = 0; heading < TM_HEADINGS; heading++)
        TM_EACH(const struct tm_option, option, &all)
            if (option->heading == heading && !(option->needs & command->lacks))
                TM_PUSH(pool, &listed, *option);
    return listed;
}

/* An option whose value may be left out. It waits until the operands have been counted. */
struct postponed {
    const struct tm_option *option;
    const char *text;
    bool may_be_operand; /* the text was a word of its own */
};

struct parser {
    struct tm_call *call;
    struct flat_table table;
    char *parsed;
    char **next, **end;
    TM_VEC(struct postponed) postponed;
};

static const struct tm_option *find_by_name(const struct parser *parser, const char *name, size_t size)
{
    TM_EACH(const struct tm_option, option, &parser->table.options)
        if (strlen(option->name) == size && strncmp(name, option->name, size) == 0)
            return option;
    return NULL;
}

static const struct tm_option *find_by_letter(const struct parser *parser, char letter)
{
    TM_EACH(const struct tm_option, option, &parser->table.options)
        if (option->letter == letter)
            return option;
    return NULL;
}

static bool holds_one_value(const struct tm_option *option)
{
    return option->take == tm_take_flag || option->take == tm_take_text || option->take == tm_take_choice ||
           option->take == tm_take_count || option->take == tm_take_length || option->take == tm_take_moment;
}

static void note_setting(struct tm_call *call, const struct tm_option *option, const char *text)
{
    const char *prefix = tm_format(call->lasting, "%s=", option->name);
    const char *setting = tm_format(call->lasting, "%s%s", prefix, text);
    TM_EACH(const char *, earlier, &call->settings) {
        if (holds_one_value(option) && tm_starts_with(*earlier, prefix)) {
            *earlier = setting;
            return;
        }
    }
    TM_PUSH(call->lasting, &call->settings, setting);
}

static bool store(struct parser *parser, const struct tm_option *option, const char *text, struct tm_error *error)
{
    struct tm_call *call = parser->call;
    if (option->letter == 'o' && !tm_check_output_is_local(text, error))
        return false;
    TM_PUSH(call->lasting, &call->given,
            (struct tm_given_option){.row = *option, .text = text, .needs = option->needs});
    if (!option->neutral)
        note_setting(call, option, text);
    return option->take(call, option, parser->parsed + option->offset, text, error);
}

static void postpone(struct parser *parser, const struct tm_option *option, const char *attached)
{
    struct postponed waiting = {.option = option, .text = attached ? attached : ""};
    if (!attached && parser->next < parser->end && parser->next[0][0] != '-') {
        waiting.text = *parser->next++;
        waiting.may_be_operand = true;
    }
    TM_PUSH(parser->call->pool, &parser->postponed, waiting);
}

/* In `info --symbols app.etl`, the word after the option is the operand that the command would otherwise lack. */
static bool store_postponed(struct parser *parser, struct tm_error *error)
{
    struct tm_call *call = parser->call;
    TM_EACH(struct postponed, waiting, &parser->postponed) {
        if (waiting->may_be_operand && call->operands.count < call->command->fewest) {
            TM_PUSH(call->lasting, &call->operands, waiting->text);
            waiting->text = "";
        }
        if (!store(parser, waiting->option, waiting->text, error))
            return false;
    }
    return true;
}

static bool parse_flag(struct parser *parser, const struct tm_option *option, const char *attached,
                       struct tm_error *error)
{
    bool takes_truth = option->take == tm_take_truth;
    if (attached && !takes_truth)
        return tm_fail_usage(error, "--%s takes no value", option->name);
    if (attached)
        return store(parser, option, attached, error);
    if (takes_truth && parser->next < parser->end && tm_is_truth(*parser->next))
        return store(parser, option, *parser->next++, error);
    return store(parser, option, "", error);
}

/* `attached` is the value that came in the option's own word, or NULL. */
static bool parse_value(struct parser *parser, const struct tm_option *option, const char *attached,
                        struct tm_error *error)
{
    if (!option->value)
        return parse_flag(parser, option, attached, error);
    bool value_is_optional = option->value[0] == '[';
    if (value_is_optional) {
        postpone(parser, option, attached);
        return true;
    }
    if (attached)
        return store(parser, option, attached, error);
    if (parser->next == parser->end)
        return tm_fail_usage(error, "--%s needs a value: %s", option->name, option->value);
    return store(parser, option, *parser->next++, error);
}

static bool fail_as_unknown(const struct parser *parser, const char *word, struct tm_error *error)
{
    return tm_fail_usage(error, "%s has no option %s", parser->call->command->name, word);
}

static bool parse_long_option(struct parser *parser, const char *word, struct tm_error *error)
{
    const char *name = word + strlen("--");
    size_t size = strcspn(name, "=:");
    const struct tm_option *option = find_by_name(parser, name, size);
    if (!option)
        return fail_as_unknown(parser, word, error);
    return parse_value(parser, option, name[size] ? name + size + 1 : NULL, error);
}

/* Flags may share a word, and what follows a letter that takes a value is that value: `-qn5`. */
static bool parse_letters(struct parser *parser, const char *word, struct tm_error *error)
{
    for (const char *letter = word + 1; *letter; letter++) {
        const struct tm_option *option = find_by_letter(parser, *letter);
        if (!option)
            return fail_as_unknown(parser, word, error);
        const char *rest = letter + 1;
        if (*rest == '=' || *rest == ':')
            return parse_value(parser, option, rest + 1, error);
        if (option->value && *rest)
            return parse_value(parser, option, rest, error);
        if (!parse_value(parser, option, NULL, error))
            return false;
    }
    return true;
}

static bool parse_words(struct parser *parser, struct tm_error *error)
{
    struct tm_call *call = parser->call;
    bool valid = true;
    while (valid && parser->next < parser->end) {
        const char *word = *parser->next++;
        if (call->has_dashes || word[0] != '-' || strcmp(word, "-") == 0) {
            TM_PUSH(call->lasting, &call->operands, word);
        } else if (strcmp(word, "--") == 0) {
            call->has_dashes = true;
            call->operands_before_dashes = call->operands.count;
        } else if (word[1] == '-') {
            valid = parse_long_option(parser, word, error);
        } else {
            valid = parse_letters(parser, word, error);
        }
    }
    return valid;
}

void *tm_parse_command_line(struct tm_call *call, int count, char **words, struct tm_error *error)
{
    const struct tm_command *command = call->command;
    struct parser parser = {.call = call,
                            .table = flat_table_of(call->pool, command),
                            .parsed = tm_alloc(call->lasting, 1, TM_MAX(command->options_size, 1)),
                            .next = words,
                            .end = words + count};
    if (command->defaults)
        memcpy(parser.parsed, command->defaults, command->options_size);
    if (!parse_words(&parser, error) || !store_postponed(&parser, error))
        return NULL;
    TM_EACH(const struct tm_option, step, &parser.table.last_steps)
        step->finish(call, parser.parsed + step->offset);
    return parser.parsed;
}
