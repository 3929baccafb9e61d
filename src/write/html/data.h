/* data.h: the JSON that the HTML page reads. write/page/data.js describes it. */
#pragma once

#include "base/json.h"
#include "write/formats.h"

void tm_put_page_data(struct tm_pool *pool, const struct tm_output *output, struct tm_text *out);

/* Adds the members `facts`, `span`, `processes`, `threads`, `requests`, and those of the next two. */
void tm_put_page_tables(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page);
/* Adds the members `findings` and `filters`. `overview` may be NULL, here and in the next. */
void tm_put_page_findings(struct tm_pool *pool, const struct tm_overview *overview, struct tm_json *page);
/* Adds the members `collections` and `gcFindings`. */
void tm_put_page_collector(struct tm_pool *pool, const struct tm_overview *overview, struct tm_json *page);
/* Adds the member `comparison`. `diff` may be NULL. */
void tm_put_page_comparison(struct tm_pool *pool, const struct tm_diff *diff, struct tm_json *page);
