#include "record/providers.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>
#include <strings.h>

#include "base/text.h"

enum { INFORMATIONAL = 4, VERBOSE = 5 };

/* The first `wanted` that is not between two quotes, or else the end of the text. */
static const char *find_unquoted(const char *text, char wanted)
{
    for (; *text && *text != wanted; text++) {
        const char *closing = *text == '"' ? strchr(text + 1, '"') : NULL;
        if (closing)
            text = closing;
    }
    return text;
}

/* Takes the text up to the next `separator`, and that too. */
static const char *next_part(struct tm_pool *pool, const char **rest, char separator)
{
    const char *start = *rest, *end = find_unquoted(start, separator);
    *rest = *end ? end + 1 : end;
    return tm_copy(pool, start, (size_t)(end - start));
}

static const char *next_trimmed_part(struct tm_pool *pool, const char **rest, char separator)
{
    const char *part = next_part(pool, rest, separator);
    while (isspace((unsigned char)*part))
        part++;
    size_t size = strlen(part);
    while (size && isspace((unsigned char)part[size - 1]))
        size--;
    return tm_copy(pool, part, size);
}

static bool parse_keywords(const char *text, uint64_t *keywords)
{
    char *end;
    errno = 0;
    *keywords = strtoull(text, &end, 16);
    return !*end && errno != ERANGE;
}

static bool parse_level(const char *text, uint32_t *level)
{
    static const char *const names[] = {"logalways", "critical", "error", "warning", "informational", "verbose"};
    for (uint32_t i = 0; i < TM_COUNT(names); i++) {
        if (strcasecmp(text, names[i]) == 0) {
            *level = i;
            return true;
        }
    }
    char *end;
    long number = strtol(text, &end, 10);
    *level = *text ? (uint32_t)TM_MIN(number, VERBOSE) : INFORMATIONAL;
    return !*end && number >= 0;
}

/* The runtime splits arguments at every `=` and `;` that is not quoted, and drops the quotes. */
static void put_argument_word(struct tm_text *out, const char *word)
{
    size_t size = strlen(word);
    if (size >= 2 && word[0] == '"' && word[size - 1] == '"')
        word = tm_copy(out->pool, word + 1, size - 2);
    const char *quote = strpbrk(word, "=;,") ? "\"" : "";
    tm_putf(out, "%s%s%s", quote, word, quote);
}

/* As in dotnet-trace, the value follows the last `=` that is not quoted. NULL if there is none. */
static const char *find_equals_sign(const char *pair)
{
    const char *last = NULL;
    for (const char *at = find_unquoted(pair, '='); *at; at = find_unquoted(at + 1, '='))
        last = at;
    return last;
}

static const char *parse_arguments(struct tm_pool *pool, const char *typed, struct tm_notes *notes,
                                   struct tm_error *error)
{
    const char *rest = tm_unescape(pool, typed, error);
    if (!rest)
        return NULL;
    struct tm_text out = {.pool = pool};
    while (*rest) {
        const char *pair = next_part(pool, &rest, ';'), *equals = find_equals_sign(pair);
        if (equals && equals > pair) {
            tm_put(&out, out.size ? ";" : "");
            put_argument_word(&out, tm_copy(pool, pair, (size_t)(equals - pair)));
            tm_put_char(&out, '=');
            put_argument_word(&out, equals + 1);
        } else if (*pair) {
            tm_warn(notes, "the argument '%s' is not KEY=VALUE, and is left out; put a value with ; in double quotes",
                    pair);
        }
    }
    return tm_text_string(&out);
}

static void add_provider(struct tm_pool *pool, tm_providers *providers, struct tm_provider provider)
{
    TM_EACH(struct tm_provider, known, providers) {
        if (strcasecmp(known->name, provider.name) == 0) {
            known->keywords |= provider.keywords;
            known->level = known->level && provider.level ? TM_MAX(known->level, provider.level) : VERBOSE;
            known->arguments = *provider.arguments ? provider.arguments : known->arguments;
            known->skipped = provider.skipped;
            return;
        }
    }
    TM_PUSH(pool, providers, provider);
}

bool tm_parse_providers(struct tm_pool *pool, const char *spec, tm_providers *providers, struct tm_notes *notes,
                        struct tm_error *error)
{
    while (*spec) {
        const char *whole = next_trimmed_part(pool, &spec, ','), *rest = whole;
        if (!*whole)
            continue;
        struct tm_provider provider = {.name = next_trimmed_part(pool, &rest, ':')};
        const char *keywords = next_trimmed_part(pool, &rest, ':');
        const char *level = next_trimmed_part(pool, &rest, ':');
        if (!*provider.name || !parse_keywords(keywords, &provider.keywords) || !parse_level(level, &provider.level))
            return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                           "'%s' is no provider; write NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]], with the keywords in "
                           "hex and a level from 0 to 5",
                           whole);
        provider.arguments = parse_arguments(pool, rest, notes, error);
        if (!provider.arguments)
            return false;
        add_provider(pool, providers, provider);
    }
    return true;
}
