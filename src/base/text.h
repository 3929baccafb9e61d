/* text.h: a buffer that text is appended to, and the ways in which foreign text becomes valid UTF-8. */
#pragma once

#include <stdarg.h>

#include "base/cursor.h"
#include "base/vec.h"

/* Start with {.pool = pool}. With `drain`, a full buffer is handed to it and emptied instead of growing. */
struct tm_text {
    struct tm_pool *pool;
    char *data;
    size_t size, capacity;
    void (*drain)(struct tm_text *text);
};

void tm_text_reserve(struct tm_text *text, size_t more);

/* `data` may be NULL only if `size` is 0. */
static inline void tm_put_bytes(struct tm_text *text, const void *data, size_t size)
{
    if (!text->data || size >= text->capacity - text->size)
        tm_text_reserve(text, size);
    if (size)
        memcpy(text->data + text->size, data, size);
    text->size += size;
}

static inline void tm_put(struct tm_text *text, const char *string)
{
    tm_put_bytes(text, string, strlen(string));
}

static inline void tm_put_char(struct tm_text *text, char c)
{
    tm_put_bytes(text, &c, 1);
}

void tm_putf(struct tm_text *text, const char *format, ...) TM_PRINTF(2);
void tm_vputf(struct tm_text *text, const char *format, va_list arguments) __attribute__((format(printf, 2, 0)));
void tm_put_int(struct tm_text *text, int64_t value);
void tm_put_spaces(struct tm_text *text, size_t count);
/* Nanoseconds as milliseconds with three decimals. */
void tm_put_ms(struct tm_text *text, int64_t nanoseconds);
void tm_put_hex(struct tm_text *text, struct tm_span bytes);
/* Sixteen bytes in Windows' layout, as 01234567-89ab-cdef-0123-456789abcdef. */
void tm_put_guid(struct tm_text *text, const uint8_t *guid);
/* Adds `item` to a list that is separated by commas. */
void tm_put_item(struct tm_text *list, const char *item);

/* These write U+FFFD for a zero and for what is not a character. */
void tm_put_rune(struct tm_text *text, uint32_t rune);
void tm_put_utf16(struct tm_text *text, struct tm_span utf16);
void tm_put_utf8(struct tm_text *text, struct tm_span utf8);

#define TM_BAD_RUNE 0x110000U
/* Takes one character from `utf8`, which is not empty; TM_BAD_RUNE for a byte that starts none. */
uint32_t tm_next_rune(struct tm_span *utf8);

/* The content, zero-ended. It holds until the next change. */
const char *tm_text_string(struct tm_text *text) __attribute__((returns_nonnull));

static inline struct tm_span tm_text_span(const struct tm_text *text)
{
    return (struct tm_span){(const uint8_t *)text->data, text->size};
}

enum { TM_LONGEST_NAME = 65536 };

/* Appends what tm_from_utf16 would give. */
void tm_put_utf16_name(struct tm_text *text, struct tm_span utf16);

/* New strings in `pool`. Foreign text is cut after TM_LONGEST_NAME units, and then says so. */
const char *tm_format(struct tm_pool *pool, const char *format, ...) TM_PRINTF(2) __attribute__((returns_nonnull));
const char *tm_from_utf16(struct tm_pool *pool, struct tm_span utf16) __attribute__((returns_nonnull));
const char *tm_from_utf8(struct tm_pool *pool, struct tm_span utf8) __attribute__((returns_nonnull));
const char *tm_copy_string(struct tm_pool *pool, const char *string) __attribute__((returns_nonnull));
/* Puts a slash between them, unless the folder ends with one. */
const char *tm_path_in(struct tm_pool *pool, const char *folder, const char *name);

bool tm_starts_with(const char *string, const char *prefix);
bool tm_utf16_starts_with(struct tm_span utf16, const char *ascii);
bool tm_utf16_equals(struct tm_span utf16, const char *ascii);
/* Ignores the case of ASCII letters. */
bool tm_ends_with(const char *string, const char *suffix);
/* A copy with its ASCII letters in lower case. */
const char *tm_lower_case(struct tm_pool *pool, const char *string);
/* What follows the last slash or backslash. */
const char *tm_base_name(const char *path);
/* Appends the parts of `list` between `separator`s, trimmed of spaces; empty ones are left out. */
void tm_split(struct tm_pool *pool, const char *list, char separator, tm_strings *out);
