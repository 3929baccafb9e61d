#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

void tm_text_reserve(struct tm_text *text, size_t more)
{
    if (text->drain && more >= text->capacity - text->size)
        text->drain(text);
    if (!text->data || more >= text->capacity - text->size)
        text->data = tm_vec_grow(text->pool, text->data, &text->capacity, text->size + more + 32, 1);
}

void tm_vputf(struct tm_text *text, const char *format, va_list arguments)
{
    tm_text_reserve(text, 0);
    va_list again;
    va_copy(again, arguments);
    int size = vsnprintf(text->data + text->size, text->capacity - text->size, format, again);
    va_end(again);
    if (size < 0)
        return;
    if ((size_t)size >= text->capacity - text->size) {
        tm_text_reserve(text, (size_t)size);
        vsnprintf(text->data + text->size, (size_t)size + 1, format, arguments);
    }
    text->size += (size_t)size;
}

void tm_putf(struct tm_text *text, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    tm_vputf(text, format, arguments);
    va_end(arguments);
}

void tm_put_int(struct tm_text *text, int64_t value)
{
    char digits[20], *at = digits + sizeof digits;
    uint64_t rest = value < 0 ? 0 - (uint64_t)value : (uint64_t)value;
    do
        *--at = (char)('0' + rest % 10);
    while (rest /= 10);
    if (value < 0)
        *--at = '-';
    tm_put_bytes(text, at, (size_t)(digits + sizeof digits - at));
}

void tm_put_spaces(struct tm_text *text, size_t count)
{
    while (count--)
        tm_put_char(text, ' ');
}

void tm_put_ms(struct tm_text *text, int64_t nanoseconds)
{
    uint64_t micro = ((nanoseconds < 0 ? 0 - (uint64_t)nanoseconds : (uint64_t)nanoseconds) + 500) / 1000;
    if (nanoseconds < 0 && micro)
        tm_put_char(text, '-');
    tm_put_int(text, (int64_t)(micro / 1000));
    char decimals[] = {'.', (char)('0' + micro / 100 % 10), (char)('0' + micro / 10 % 10), (char)('0' + micro % 10)};
    tm_put_bytes(text, decimals, sizeof decimals);
}

void tm_put_hex(struct tm_text *text, struct tm_span bytes)
{
    for (size_t i = 0; i < bytes.size; i++) {
        tm_put_char(text, "0123456789abcdef"[bytes.data[i] >> 4]);
        tm_put_char(text, "0123456789abcdef"[bytes.data[i] & 15]);
    }
}

void tm_put_guid(struct tm_text *text, const uint8_t *guid)
{
    struct tm_span head = {guid, 8};
    tm_putf(text, "%08x-%04x-%04x-%02x%02x-", tm_u32_at(head, 0), tm_u16_at(head, 4), tm_u16_at(head, 6), guid[8],
            guid[9]);
    tm_put_hex(text, (struct tm_span){guid + 10, 6});
}

void tm_put_item(struct tm_text *list, const char *item)
{
    if (list->size)
        tm_put(list, ", ");
    tm_put(list, item);
}

static bool is_surrogate(uint32_t rune)
{
    return rune >= 0xD800 && rune < 0xE000;
}

/* The bytes that UTF-8 takes for a rune beyond ASCII. */
static size_t multibyte_size(uint32_t rune)
{
    if (rune < 0x800)
        return 2;
    if (rune < 0x10000)
        return 3;
    return 4;
}

void tm_put_rune(struct tm_text *text, uint32_t rune)
{
    if (rune == 0 || rune >= TM_BAD_RUNE || is_surrogate(rune) || rune == 0xFFFE || rune == 0xFFFF)
        rune = 0xFFFD;
    if (rune < 0x80) {
        tm_put_char(text, (char)rune);
        return;
    }
    size_t size = multibyte_size(rune);
    uint8_t bytes[4];
    for (size_t i = size - 1; i > 0; i--, rune >>= 6)
        bytes[i] = 0x80 | (rune & 0x3F);
    bytes[0] = (uint8_t)(0xFF00U >> size | rune);
    tm_put_bytes(text, bytes, size);
}

enum { ASCII_BLOCK = 16 };

/* Narrows that many units, and tells whether all were ASCII and none was zero. Compilers make it a few instructions. */
static bool narrow_block(const uint8_t *restrict utf16, char *restrict ascii)
{
    uint16_t seen = 0;
    for (size_t i = 0; i < ASCII_BLOCK; i++) {
        uint16_t unit;
        memcpy(&unit, utf16 + i * sizeof unit, sizeof unit);
        seen |= unit | (uint16_t)(unit - 1);
        ascii[i] = (char)unit;
    }
    return seen < 0x80;
}

/* Nearly all names are ASCII, which goes in blocks. Returns how many bytes of `utf16` were taken. */
static size_t put_leading_ascii(struct tm_text *text, struct tm_span utf16)
{
    size_t at = 0;
    char ascii[ASCII_BLOCK];
    for (; at + 2 * sizeof ascii <= utf16.size && narrow_block(utf16.data + at, ascii); at += 2 * sizeof ascii)
        tm_put_bytes(text, ascii, sizeof ascii);
    size_t size = 0;
    for (; size < sizeof ascii && at + 2 <= utf16.size; at += 2) {
        uint8_t low = utf16.data[at], high = utf16.data[at + 1];
        if (high || !low || low >= 0x80)
            break;
        ascii[size++] = (char)low;
    }
    if (size)
        tm_put_bytes(text, ascii, size);
    return at;
}

void tm_put_utf16(struct tm_text *text, struct tm_span utf16)
{
    for (size_t at = put_leading_ascii(text, utf16); at + 2 <= utf16.size; at += 2) {
        uint32_t rune = tm_u16_at(utf16, at);
        if (rune >> 10 == 0xD800 >> 10 && tm_u16_at(utf16, at + 2) >> 10 == 0xDC00 >> 10) {
            at += 2;
            rune = 0x10000 + ((rune & 0x3FF) << 10 | (tm_u16_at(utf16, at) & 0x3FFU));
        }
        tm_put_rune(text, rune);
    }
}

static size_t size_from_first_byte(uint8_t byte)
{
    if (byte < 0xC0)
        return 1;
    if (byte < 0xE0)
        return 2;
    if (byte < 0xF0)
        return 3;
    return 4;
}

uint32_t tm_next_rune(struct tm_span *utf8)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    uint32_t rune = utf8->data[0];
    size_t size = size_from_first_byte(utf8->data[0]);
    bool valid = rune < 0x80 || (size > 1 && rune < 0xF8 && size <= utf8->size);
    if (size > 1)
        rune &= 0x7FU >> size;
    for (size_t i = 1; valid && i < size; i++) {
        valid = (utf8->data[i] & 0xC0) == 0x80;
        rune = rune << 6 | (utf8->data[i] & 0x3FU);
    }
    if (!valid || rune < smallest[size] || rune >= TM_BAD_RUNE || is_surrogate(rune)) {
        rune = TM_BAD_RUNE;
        size = 1;
    }
    utf8->data += size;
    utf8->size -= size;
    return rune;
}

void tm_put_utf8(struct tm_text *text, struct tm_span utf8)
{
    while (utf8.size)
        tm_put_rune(text, tm_next_rune(&utf8));
}

const char *tm_text_string(struct tm_text *text)
{
    tm_text_reserve(text, 0);
    text->data[text->size] = '\0';
    return text->data;
}

static const char *finish_string(struct tm_text *text)
{
    const char *string = tm_copy(text->pool, text->data, text->size);
    tm_release(text->pool, text->data);
    return string;
}

const char *tm_format(struct tm_pool *pool, const char *format, ...)
{
    struct tm_text text = {.pool = pool};
    va_list arguments;
    va_start(arguments, format);
    tm_vputf(&text, format, arguments);
    va_end(arguments);
    return finish_string(&text);
}

const char *tm_path_in(struct tm_pool *pool, const char *folder, const char *name)
{
    return tm_format(pool, "%s%s%s", folder, tm_ends_with(folder, "/") ? "" : "/", name);
}

#define CUT_NAME "[cut at the name length limit]"

void tm_put_utf16_name(struct tm_text *text, struct tm_span utf16)
{
    size_t size = TM_MIN(utf16.size, 2 * (size_t)TM_LONGEST_NAME);
    tm_text_reserve(text, size / 2);
    tm_put_utf16(text, (struct tm_span){utf16.data, size});
    tm_put(text, utf16.size / 2 > TM_LONGEST_NAME ? CUT_NAME : "");
}

const char *tm_from_utf16(struct tm_pool *pool, struct tm_span utf16)
{
    struct tm_text text = {.pool = pool};
    tm_put_utf16_name(&text, utf16);
    return finish_string(&text);
}

const char *tm_from_utf8(struct tm_pool *pool, struct tm_span utf8)
{
    struct tm_text text = {.pool = pool};
    tm_put_utf8(&text, (struct tm_span){utf8.data, TM_MIN(utf8.size, TM_LONGEST_NAME)});
    tm_put(&text, utf8.size > TM_LONGEST_NAME ? CUT_NAME : "");
    return finish_string(&text);
}

const char *tm_copy_string(struct tm_pool *pool, const char *string)
{
    return tm_copy(pool, string, strlen(string));
}

bool tm_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool tm_utf16_starts_with(struct tm_span utf16, const char *ascii)
{
    for (size_t i = 0; ascii[i]; i++)
        if (tm_u16_at(utf16, 2 * i) != (uint8_t)ascii[i])
            return false;
    return true;
}

bool tm_utf16_equals(struct tm_span utf16, const char *ascii)
{
    return utf16.size == 2 * strlen(ascii) && tm_utf16_starts_with(utf16, ascii);
}

bool tm_ends_with(const char *string, const char *suffix)
{
    size_t size = strlen(string), suffix_size = strlen(suffix);
    return size >= suffix_size && strcasecmp(string + size - suffix_size, suffix) == 0;
}

const char *tm_lower_case(struct tm_pool *pool, const char *string)
{
    char *copy = tm_copy(pool, string, strlen(string));
    for (char *at = copy; *at; at++)
        if (*at >= 'A' && *at <= 'Z')
            *at = (char)(*at - 'A' + 'a');
    return copy;
}

const char *tm_base_name(const char *path)
{
    const char *name = path;
    for (; *path; path++)
        if (*path == '/' || *path == '\\')
            name = path + 1;
    return name;
}

void tm_split(struct tm_pool *pool, const char *list, char separator, tm_strings *out)
{
    while (*list) {
        list += strspn(list, " ");
        const char *end = strchrnul(list, separator), *last = end;
        while (last > list && last[-1] == ' ')
            last--;
        if (last > list)
            TM_PUSH(pool, out, tm_copy(pool, list, (size_t)(last - list)));
        list = *end ? end + 1 : end;
    }
}
