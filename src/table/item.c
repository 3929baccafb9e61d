#include "table/item.h"

#include "base/escape.h"
#include "base/value.h"
#include "table/fit.h"
#include "table/markdown.h"

#define ELLIPSIS " \xE2\x80\xA6"
enum { ELLIPSIS_WIDTH = 2 };

static const char *mark_of(struct tm_pool *pool, const struct tm_item *item)
{
    return item->number ? tm_format(pool, "%u. ", item->number) : "- ";
}

static const char *plain(struct tm_pool *pool, const char *text)
{
    return tm_value_text(pool, tm_string(text));
}

static tm_strings fit_text(struct tm_pool *pool, const struct tm_item *item, size_t room)
{
    tm_strings lines = tm_fit_prose(pool, plain(pool, item->text), room);
    if (item->most_lines && lines.count > item->most_lines) {
        lines.count = item->most_lines;
        const char **last = &lines.at[lines.count - 1];
        *last = tm_format(pool, "%s" ELLIPSIS, tm_fit_prose(pool, *last, room - ELLIPSIS_WIDTH).at[0]);
    }
    return lines;
}

tm_strings tm_item_lines(struct tm_pool *pool, const struct tm_item *item, size_t width)
{
    const char *mark = mark_of(pool, item);
    size_t indent = strlen(mark), room = width - indent;
    tm_strings lines = fit_text(pool, item, room);
    if (item->more) {
        tm_strings more = tm_fit_prose(pool, plain(pool, item->more), room);
        TM_EACH(const char *, line, &more)
            TM_PUSH(pool, &lines, *line);
    }
    if (item->command) {
        const char *command = plain(pool, item->command);
        const char *joined = tm_format(pool, "%s %s", lines.at[lines.count - 1], command);
        if (item->is_inline && tm_display_width(joined) <= room)
            lines.at[lines.count - 1] = joined;
        else
            TM_PUSH(pool, &lines, tm_format(pool, "$ %s", command));
    }
    for (size_t i = 0; i < lines.count; i++)
        lines.at[i] = tm_format(pool, "%*s%s", (int)indent, i ? "" : mark, lines.at[i]);
    return lines;
}

void tm_put_markdown_item(struct tm_pool *pool, struct tm_text *out, const struct tm_item *item)
{
    const char *prose = item->more ? tm_format(pool, "%s %s", item->text, item->more) : item->text;
    tm_put_markdown_prose(out, mark_of(pool, item), plain(pool, prose));
    if (item->command) {
        tm_put_char(out, ' ');
        tm_put_markdown_code(out, plain(pool, item->command));
    }
    tm_put_char(out, '\n');
}
