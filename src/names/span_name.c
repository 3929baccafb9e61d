#include "names/span_name.h"

#include "names/route_name.h"
#include "names/statement.h"

enum { LONGEST_WORD = 20, LONGEST_ACRONYM = 8, MOST_CONSONANTS = 5, LONGEST_HEX_WORD = 7, MOST_SHORT_WORDS = 2 };

#define DIGITS "0123456789"
#define CAPITALS "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define CONSONANTS "bcdfghjklmnpqrstvwxz"
#define SEPARATORS " ./\\:,;()[]{}<>|#+*`!?"

/* As in `v2`, `Base64` or `Sha256`. */
static bool is_number_in_a_name(const char *digits, size_t size)
{
    static const char *const usual[] = {"16", "32", "64", "128", "256", "512"};
    for (size_t i = 0; i < TM_COUNT(usual); i++)
        if (size == strlen(usual[i]) && tm_starts_with(digits, usual[i]))
            return true;
    return size == 1;
}

/* Letters of other scripts count as small ones. */
static size_t count_small_letters(const char *text)
{
    size_t size = 0;
    while ((text[size] >= 'a' && text[size] <= 'z') || (uint8_t)text[size] >= 0x80)
        size++;
    return size;
}

/* The size of the word that `text` starts with, as `get`, `Order` and `XML` in `getOrderXMLAsync`; or 0. */
static size_t word_size(const char *text)
{
    size_t capitals = strspn(text, CAPITALS), small = count_small_letters(text + capitals);
    if (capitals > 1 || !small) {
        size_t acronym = small ? capitals - 1 : capitals;
        return acronym <= LONGEST_ACRONYM ? acronym : 0;
    }
    for (size_t i = capitals; i < capitals + small; i++)
        if (strspn(text + i, CONSONANTS) > MOST_CONSONANTS)
            return 0;
    return small <= LONGEST_WORD ? capitals + small : 0;
}

/* Random letters fall into many words of one or two. */
static bool is_identifier(const char *start, size_t size)
{
    if (size > LONGEST_HEX_WORD && strspn(start, DIGITS "abcdefABCDEF") >= size)
        return false;
    size_t words = 0, short_words = 0, numbers = 0;
    for (const char *at = start; at < start + size; words++) {
        size_t word = word_size(at);
        if (!word)
            return false;
        short_words += word <= 2;
        at += word;
        size_t digits = strspn(at, DIGITS);
        if (digits && (numbers++ || !is_number_in_a_name(at, digits)))
            return false;
        at += digits;
    }
    return short_words <= MOST_SHORT_WORDS || 2 * short_words < words;
}

/* Identifiers that are joined by `-` or `_`. After one that is none, the rest may belong to the same token. */
static void put_joined(struct tm_text *text, const char *at, const char *end)
{
    while (at < end) {
        size_t size = TM_MIN(strcspn(at, "-_" SEPARATORS), (size_t)(end - at));
        if (!is_identifier(at, size)) {
            tm_put(text, TM_ID_SEGMENT);
            return;
        }
        size += at + size < end;
        tm_put_bytes(text, at, size);
        at += size;
    }
}

static void put_names(struct tm_text *text, const char *at, const char *end)
{
    while (at < end) {
        size_t size = TM_MIN(strcspn(at, SEPARATORS), (size_t)(end - at));
        put_joined(text, at, at + size);
        at += size;
        if (at < end)
            tm_put_char(text, *at++);
    }
}

/* A password with a `/` or a `?` in it ends the host early, and then stands where the port does. */
static bool has_password_for_port(const char *host, const char *end)
{
    const char *colon = memrchr(host, ':', (size_t)(end - host));
    return colon && end[-1] != ']' && colon + 1 + strspn(colon + 1, DIGITS) < end && strchr(end, '@');
}

/* The scheme and the host stay, without a user or a password. */
static void put_url(struct tm_text *text, const char *url, const char *host)
{
    put_names(text, url, host);
    const char *path = host + strcspn(host, "/?#"), *at_sign = memrchr(host, '@', (size_t)(path - host));
    if (at_sign)
        host = at_sign + 1;
    if (has_password_for_port(host, path)) {
        tm_put(text, TM_ID_SEGMENT);
        return;
    }
    tm_put_bytes(text, host, (size_t)(path - host));
    if (*path == '/')
        tm_put_path_route(text, path, false);
}

static void put_word(struct tm_text *text, const char *word)
{
    const char *scheme_end = strstr(word, "://");
    size_t before_value = strcspn(word, "=?");
    if (*word == '/') {
        tm_put_path_route(text, word, false);
    } else if (scheme_end && scheme_end < word + before_value) {
        put_url(text, word, scheme_end + strlen("://"));
    } else if (strcspn(word, "@%") < before_value) {
        tm_put(text, TM_ID_SEGMENT);
    } else {
        put_names(text, word, word + before_value);
        if (word[before_value])
            tm_putf(text, "%c%s", word[before_value], word[before_value + 1] ? TM_ID_SEGMENT : "");
    }
}

void tm_put_span_route(struct tm_text *text, const char *name, bool keeps_paths)
{
    if (tm_is_statement(name) && tm_has_sql_syntax(name)) {
        tm_put_statement(text, (struct tm_statement){.text = name});
        return;
    }
    size_t size = strlen(name) + 1;
    char *words = memcpy(tm_resize(text->pool, NULL, size, 1), name, size);
    for (char *word = words; *word;) {
        bool is_quoted = !keeps_paths && word[strcspn(word, " '\"")] > ' ';
        char *opening = is_quoted ? strpbrk(word, "'\"") : NULL;
        char *end = strchrnul(opening ? strchrnul(opening + 1, *opening) : word, ' ');
        bool is_last = !*end;
        *end = '\0';
        if (is_quoted)
            tm_put(text, TM_ID_SEGMENT);
        else if (!keeps_paths)
            put_word(text, word);
        else if (*word)
            tm_put_path_route(text, word, true);
        if (is_last)
            break;
        tm_put_char(text, ' ');
        word = end + 1;
    }
    tm_release(text->pool, words);
}

void tm_put_route_value(struct tm_text *text, const char *value)
{
    enum { LONGEST_KEPT_NUMBER = 4 };
    size_t size = strlen(value), stem_size = size, start = text->size;
    while (stem_size && strchr(DIGITS, value[stem_size - 1]))
        stem_size--;
    if (size - stem_size <= LONGEST_KEPT_NUMBER) {
        char *stem = memcpy(tm_resize(text->pool, NULL, size + 1, 1), value, size + 1);
        stem[stem_size] = '\0';
        tm_put_span_route(text, stem, false);
        bool is_plain = strcmp(tm_text_string(text) + start, stem) == 0;
        tm_release(text->pool, stem);
        text->size = start;
        if (is_plain) {
            tm_put(text, value);
            return;
        }
    }
    tm_put_span_route(text, value, false);
    if (text->size == start) /* all of it was taken for a comment of SQL, as `--dry-run` is */
        tm_put(text, TM_ID_SEGMENT);
}
