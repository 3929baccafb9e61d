#include "io/line_reader.h"

#include "io/encoding.h"

enum { LONGEST_LINE = 64 << 20, SEARCH_STEP = 512 };

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define CONTROL_Z '\x1a'

struct tm_lines {
    struct tm_source *file, *utf8;
    struct tm_text line;
    bool zero_ends, after_cr, done;
};

/* Where the first line ends, from `at` on; else the end of the bytes. */
static size_t find_end(const struct tm_lines *lines, struct tm_span bytes, size_t at)
{
    /* In steps, so that a file without one of CR and LF is not searched to its end for every line. */
    for (; at < bytes.size; at += SEARCH_STEP) {
        const uint8_t *from = bytes.data + at;
        size_t size = TM_MIN(bytes.size - at, SEARCH_STEP);
        const uint8_t *end = memchr(from, lines->zero_ends ? '\0' : '\n', size);
        size_t before_end = end ? (size_t)(end - from) : size;
        const uint8_t *cr = lines->zero_ends ? NULL : memchr(from, '\r', before_end);
        if (cr)
            return (size_t)(cr - bytes.data);
        if (end)
            return at + before_end;
    }
    return bytes.size;
}

struct tm_lines *tm_lines_open(struct tm_pool *pool, struct tm_source *source, bool nul_separated)
{
    struct tm_lines *lines = TM_NEW(pool, struct tm_lines);
    *lines = (struct tm_lines){.file = source, .utf8 = tm_source_as_utf8(pool, source), .line = {.pool = pool}};
    if (nul_separated) {
        struct tm_span head = tm_source_peek(lines->utf8, LONGEST_LINE);
        lines->zero_ends = head.size && memchr(head.data, '\0', head.size);
    }
    return lines;
}

static const char *keep_line(struct tm_lines *lines, const uint8_t *bytes, size_t size)
{
    lines->line.size = 0;
    tm_put_bytes(&lines->line, bytes, size);
    const char *line = tm_text_string(&lines->line);
    /* A zero would hide the rest of its line. */
    for (size_t at = strlen(line); at < size; at++)
        if (!line[at])
            lines->line.data[at] = (char)TM_UNREADABLE_BYTE;
    /* Files that were joined have a mark at the start of each part, and `copy a+b` ends them with Ctrl-Z. */
    if (*line == CONTROL_Z)
        line++;
    return tm_starts_with(line, BYTE_ORDER_MARK) ? line + strlen(BYTE_ORDER_MARK) : line;
}

bool tm_lines_lacked_end(const struct tm_lines *lines)
{
    return lines->done;
}

const char *tm_lines_next(struct tm_lines *lines)
{
    struct tm_source *source = lines->utf8;
    if (lines->done)
        return NULL;
    if (lines->after_cr && tm_u8_at(tm_source_peek(source, 1), 0) == '\n')
        tm_source_take(source, 1);
    struct tm_span bytes = tm_source_peek_some(source);
    size_t end = find_end(lines, bytes, 0);
    while (end == bytes.size && end <= LONGEST_LINE && !lines->done) {
        lines->done = tm_source_peek(source, bytes.size + 1).size == bytes.size;
        bytes = tm_source_peek_some(source);
        end = find_end(lines, bytes, end);
    }
    if (end > LONGEST_LINE) {
        tm_error_set(&lines->file->error, TM_ERROR_LIMIT, source->offset,
                     "has a line of over 64 MiB; check that this is the right file");
        lines->file->ended = lines->done = true;
        return NULL;
    }
    /* What a failure cut short could pass for another name or number. */
    if (lines->done && source->error.kind) {
        lines->file->error = source->error;
        return NULL;
    }
    if (lines->done && !end)
        return NULL;
    lines->after_cr = tm_u8_at(bytes, end) == '\r';
    const char *line = keep_line(lines, bytes.data, end);
    tm_source_take(source, lines->done ? bytes.size : end + 1);
    return line;
}
