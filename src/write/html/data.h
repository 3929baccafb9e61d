/* data.h: the JSON that the HTML page reads. write/page/data.js describes it. */
#pragma once

#include "base/json.h"
#include "write/formats.h"

void tm_put_page_data(struct tm_pool *pool, const struct tm_output *output, struct tm_text *out);

/* Adds the members `facts`, `span`, `processes`, `threads`, `requests`, `collections`, `routes` and `findings`. */
void tm_put_page_tables(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page);
