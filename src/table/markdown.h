/* markdown.h: GitHub's Markdown, in which no text becomes markup, HTML or a link. All text must already be escaped by
 * tm_put_plain, so it has no line breaks. */
#pragma once

#include "table/grid.h"

/* A line of its own, after `mark`, such as "- " or "". */
void tm_put_markdown_line(struct tm_text *out, const char *mark, const char *plain);
/* The rows of `grid`. If `has_header`, the first names the columns; otherwise they continue a table. */
void tm_put_markdown_grid(struct tm_text *out, const struct tm_grid *grid, bool has_header);
/* As tm_put_markdown_line, without the end of the line. */
void tm_put_markdown_prose(struct tm_text *out, const char *mark, const char *plain);
/* A span of code, which shows `plain` as it is. */
void tm_put_markdown_code(struct tm_text *out, const char *plain);
