#include "base/cursor.h"

static struct tm_span take_text(struct tm_cursor *in, size_t size, size_t zero_size)
{
    struct tm_span text = tm_read_span(in, size + zero_size);
    text.size = in->failed ? 0 : size;
    return text;
}

struct tm_span tm_read_utf16z(struct tm_cursor *in)
{
    size_t size = 0, left = tm_left(in);
    while (size + 2 <= left && (in->at[size] | in->at[size + 1]))
        size += 2;
    return take_text(in, size, 2);
}

struct tm_span tm_read_utf8z(struct tm_cursor *in)
{
    return take_text(in, strnlen((const char *)in->at, tm_left(in)), 1);
}

bool tm_cursor_check(const struct tm_cursor *in, const char *what, struct tm_error *error)
{
    return !in->failed || tm_fail(error, TM_ERROR_DAMAGED, tm_offset(in), "%s is damaged", what);
}
