#include "base/escape.h"

#include <wchar.h>

static bool is_control(uint32_t rune)
{
    return rune < 0x20 || (rune >= 0x7F && rune < 0xA0) || rune == 0x2028 || rune == 0x2029;
}

static bool reorders(uint32_t rune)
{
    return (rune >= 0x202A && rune <= 0x202E) || (rune >= 0x2066 && rune <= 0x2069);
}

/* Copies ordinary ASCII that is not in `special`, and returns the next other character, or 0 at the end. */
static uint32_t copy_ordinary(struct tm_text *out, struct tm_span *in, const char *special)
{
    size_t size = 0, limit = *special ? strcspn((const char *)in->data, special) : in->size;
    while (size < limit && in->data[size] >= 0x20 && in->data[size] < 0x7F)
        size++;
    tm_put_bytes(out, in->data, size);
    in->data += size;
    in->size -= size;
    return in->size ? tm_next_rune(in) : 0;
}

void tm_put_json(struct tm_text *out, const char *string)
{
    struct tm_span in = tm_span_of(string);
    tm_put_char(out, '"');
    for (uint32_t rune; (rune = copy_ordinary(out, &in, "\"\\"));) {
        if (rune == '"' || rune == '\\' || rune == '\n')
            tm_putf(out, "\\%c", rune == '\n' ? 'n' : (char)rune);
        else if (is_control(rune) || reorders(rune))
            tm_putf(out, "\\u%04x", rune);
        else
            tm_put_rune(out, rune);
    }
    tm_put_char(out, '"');
}

void tm_put_csv(struct tm_text *out, const char *string)
{
    struct tm_span in = tm_span_of(string);
    const char *quote = strpbrk(string, ",\"\r\n") ? "\"" : "";
    char first = string[strspn(string, " ")];
    tm_put(out, quote);
    if (first && strchr("=+-@\t\r", first))
        tm_put_char(out, '\'');
    for (uint32_t rune; (rune = copy_ordinary(out, &in, "\""));) {
        if (rune == '"')
            tm_put_char(out, '"');
        tm_put_rune(out, is_control(rune) && rune != '\n' && rune != '\r' && rune != '\t' ? ' ' : rune);
    }
    tm_put(out, quote);
}

void tm_put_plain(struct tm_text *out, const char *string)
{
    struct tm_span in = tm_span_of(string);
    for (uint32_t rune; (rune = copy_ordinary(out, &in, ""));) {
        if (rune == '\n')
            tm_put(out, "\\n");
        else if (is_control(rune) || reorders(rune))
            tm_putf(out, rune < 0x100 ? "\\x%02x" : "\\u%04x", rune);
        else
            tm_put_rune(out, rune);
    }
}

void tm_put_xml(struct tm_text *out, const char *string)
{
    struct tm_span in = tm_span_of(string);
    for (uint32_t rune; (rune = copy_ordinary(out, &in, "<>&\"'"));) {
        if (is_control(rune))
            tm_put_char(out, ' ');
        else if (rune < 0x80)
            tm_putf(out, "&#%u;", rune);
        else
            tm_put_rune(out, rune);
    }
}

static uint32_t folded_rune(uint32_t rune)
{
    if (rune == ';')
        return ':';
    if (is_control(rune))
        return ' ';
    return rune;
}

void tm_put_folded(struct tm_text *out, const char *string)
{
    struct tm_span in = tm_span_of(string);
    tm_text_reserve(out, 3 * in.size); /* so that no drain comes between writing and looking back */
    size_t start = out->size;
    for (uint32_t rune; (rune = copy_ordinary(out, &in, ";"));)
        tm_put_rune(out, folded_rune(rune));
    /* flamegraph.pl would take a final number for the first value of a differential. */
    size_t at = out->size;
    while (at > start && out->data[at - 1] == ' ')
        at--;
    size_t end = at;
    while (at > start && strchr("0123456789.", out->data[at - 1]))
        at--;
    if (at > start && at < end && out->data[at - 1] == ' ' && out->data[at] != '.')
        out->data[at - 1] = '_';
}

void tm_put_file_name(struct tm_text *out, const char *string)
{
    struct tm_span in = tm_span_of(string);
    if (in.size <= 2 && strspn(string, ".") == in.size)
        tm_put_char(out, '_');
    for (uint32_t rune; (rune = copy_ordinary(out, &in, "/\\"));)
        tm_put_rune(out, rune < 0x80 || is_control(rune) || reorders(rune) ? '_' : rune);
}

size_t tm_rune_width(uint32_t rune)
{
    int columns = wcwidth((wchar_t)rune);
    return columns < 0 ? 1 : (size_t)columns;
}

size_t tm_display_width(const char *plain)
{
    size_t width = 0;
    for (struct tm_span in = tm_span_of(plain); in.size;)
        width += tm_rune_width(tm_next_rune(&in));
    return width;
}

void tm_put_shell_word(struct tm_text *out, const char *string)
{
    static const char harmless[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=@%";
    if (*string && !string[strspn(string, harmless)]) {
        tm_put(out, string);
        return;
    }
    tm_put_char(out, '\'');
    for (; *string; string++) {
        if (*string == '\'')
            tm_put(out, "'\\''");
        else
            tm_put_char(out, *string);
    }
    tm_put_char(out, '\'');
}

void tm_put_shell_path(struct tm_text *out, const char *path)
{
    tm_put(out, *path == '-' ? "./" : "");
    tm_put_shell_word(out, path);
}
