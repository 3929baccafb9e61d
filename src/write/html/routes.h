/* routes.h: the answer of the topic `requests`, whole and in buckets of time. write/page/routes.js describes it. */
#pragma once

#include "base/json.h"
#include "write/formats.h"

/* Adds the members `routes`, `calls` and `routeCells`. `notes` is told if time moves in larger steps than usual. */
void tm_put_page_routes(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page,
                        struct tm_notes *notes);
