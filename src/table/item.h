/* item.h: an entry of a list in a report for people: some prose, and a command that the reader may copy. */
#pragma once

#include "base/text.h"

struct tm_item {
    unsigned number; /* or 0 for a dash */
    const char *text;
    const char *more;    /* starts a line of its own; or NULL */
    const char *command; /* is never broken; or NULL */
    bool is_inline;      /* the command follows the text on its line, if there is room */
    size_t most_lines;   /* for `text`, which then ends in an ellipsis; or 0 */
};

typedef TM_VEC(struct tm_item) tm_items;

/* A summary fits a ticket and a screen. A list's heading has a gap above it. */
enum { TM_SUMMARY_LINES = 40, TM_LINES_OF_HEADING = 2 };

/* Its lines as escaped text, with prose that fits `width` columns. */
tm_strings tm_item_lines(struct tm_pool *pool, const struct tm_item *item, size_t width);
/* One line of Markdown. */
void tm_put_markdown_item(struct tm_pool *pool, struct tm_text *out, const struct tm_item *item);
