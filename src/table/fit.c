#include "table/fit.h"

#include "base/escape.h"

#define ELLIPSIS "\xE2\x80\xA6"

/* To start at a whole part of a name, this many more bytes may be given up. */
enum { LONGEST_STUMP = 8 };

/* Empties the outermost brackets that follow a name directly. So a mark such as `[native code]` stays whole. */
static const char *empty_brackets(struct tm_pool *pool, const char *name, const char pair[2])
{
    char open = pair[0], close = pair[1];
    struct tm_text out = {.pool = pool};
    const char *copied = name, *content = NULL;
    size_t depth = 0;
    for (const char *at = name; *at; at++) {
        bool follows_name = at > name && !strchr(" .+!", at[-1]);
        if (*at == open && (depth || follows_name)) {
            if (depth++ == 0)
                content = at + 1;
        } else if (*at == close && depth) {
            if (--depth == 0 && at - content > 1) {
                tm_put_bytes(&out, copied, (size_t)(content - copied));
                tm_put(&out, ELLIPSIS);
                copied = at;
            }
        }
    }
    tm_put(&out, copied);
    return tm_text_string(&out);
}

static const char *keep_end(struct tm_pool *pool, const char *name, size_t width)
{
    struct tm_span rest = tm_span_of(name);
    size_t rest_width = tm_display_width(name);
    while (rest.size && rest_width + 1 > width)
        rest_width -= tm_rune_width(tm_next_rune(&rest));
    const char *end = (const char *)rest.data;
    size_t stump = strcspn(end - 1, ".+!/\\");
    bool part_is_near = stump <= LONGEST_STUMP && 2 * stump < rest.size;
    return tm_format(pool, ELLIPSIS "%s", part_is_near ? end + stump : end);
}

const char *tm_fit_name(struct tm_pool *pool, const char *name, size_t width)
{
    static const char *const brackets[] = {"()", "[]", "<>"};
    if (tm_display_width(name) <= width)
        return name;
    size_t indent = strspn(name, " +>");
    size_t kept_indent = TM_MIN(indent, width / 2);
    size_t room = width - kept_indent;
    const char *body = name + indent;
    for (size_t i = 0; i < TM_COUNT(brackets) && tm_display_width(body) > room; i++)
        body = empty_brackets(pool, body, brackets[i]);
    if (tm_display_width(body) > room)
        body = keep_end(pool, body, room);
    return tm_format(pool, "%.*s%s", (int)kept_indent, name + indent - kept_indent, body);
}

/* The bytes of `prose` that go on its first line: at least one character, unless it is empty. */
static size_t first_line_size(struct tm_span prose, size_t width)
{
    struct tm_span rest = prose;
    size_t used = 0, last_word_end = 0;
    while (rest.size) {
        size_t at = prose.size - rest.size;
        if (at && prose.data[at] == ' ' && prose.data[at - 1] != ' ')
            last_word_end = at;
        used += tm_rune_width(tm_next_rune(&rest));
        if (used > width && at)
            return last_word_end ? last_word_end : at;
    }
    return prose.size;
}

tm_strings tm_fit_prose(struct tm_pool *pool, const char *prose, size_t width)
{
    tm_strings lines = {0};
    struct tm_span rest = tm_span_of(prose);
    do {
        size_t size = first_line_size(rest, width);
        TM_PUSH(pool, &lines, tm_copy(pool, rest.data, size));
        size += strspn((const char *)rest.data + size, " ");
        rest.data += size;
        rest.size -= size;
    } while (rest.size);
    return lines;
}
