/* unescape.c: the backslash escapes of .NET's Regex.Unescape, which dotnet-trace applies to a provider's arguments. */
#include "record/providers.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/text.h"

enum { NO_UNIT = 0 };

/* Takes from `fewest` to `most` digits, where `most` is at most 4. */
static uint16_t take_number(const char **rest, int base, size_t fewest, size_t most)
{
    char digits[5] = {0};
    size_t count = TM_MIN(strspn(*rest, base == 8 ? "01234567" : "0123456789abcdefABCDEF"), most);
    memcpy(digits, *rest, count);
    *rest += count;
    return count < fewest ? NO_UNIT : (uint16_t)strtoul(digits, NULL, base);
}

static uint16_t take_control(const char **rest)
{
    int letter = toupper((unsigned char)**rest);
    if (letter < '@' || letter > '_')
        return NO_UNIT;
    (*rest)++;
    return (uint16_t)(letter - '@');
}

/* Takes what follows a backslash, and gives the UTF-16 unit that it stands for. */
static uint16_t take_escape(const char **rest)
{
    static const char letters[] = "abefnrtv", meanings[] = "\a\b\033\f\n\r\t\v";
    if (**rest >= '0' && **rest <= '7')
        return take_number(rest, 8, 1, 3) & UINT8_MAX;
    unsigned char first = (unsigned char)*(*rest)++;
    const char *letter = strchr(letters, first);
    if (letter)
        return (uint16_t)meanings[letter - letters];
    switch (first) {
    case 'x':
        return take_number(rest, 16, 2, 2);
    case 'u':
        return take_number(rest, 16, 4, 4);
    case 'c':
        return take_control(rest);
    default:
        return isascii(first) && !isalnum(first) && first != '_' ? first : NO_UNIT;
    }
}

const char *tm_unescape(struct tm_pool *pool, const char *text, struct tm_error *error)
{
    struct tm_text out = {.pool = pool}, units = {.pool = pool};
    while (*text) {
        size_t plain = strcspn(text, "\\");
        tm_put_bytes(&out, text, plain);
        text += plain;
        /* Escapes in a row are turned into UTF-8 together, since two can make one character. */
        units.size = 0;
        while (*text == '\\') {
            const char *escape = text++;
            if (!*text)
                break;
            uint16_t unit = take_escape(&text);
            if (unit == NO_UNIT) {
                tm_error_set(
                    error, TM_ERROR_USAGE, TM_NO_OFFSET,
                    "'%.*s' in a provider's arguments is no escape that can be sent; write \\\\ for a backslash",
                    (int)(text - escape), escape);
                return NULL;
            }
            tm_put_bytes(&units, &unit, sizeof unit);
        }
        if (units.size)
            tm_put_utf16(&out, tm_text_span(&units));
    }
    return tm_text_string(&out);
}
