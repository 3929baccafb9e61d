/* span_name.h: the name of a span as a route, which may be passed on. */
#pragma once

#include "base/text.h"

/* Appends `name` with `{id}` for whatever may be a value: a number, an address, a token, or text in quotes. Paths and
 * URLs lose what a route loses. Names from code, such as `Shop.Chat/SendMessage`, stay. With `keeps_paths`, only
 * numbers, GUIDs and long runs of hex digits are replaced. SQL only loses its literals. */
void tm_put_span_route(struct tm_text *text, const char *name, bool keeps_paths);
/* Likewise the value of a tag or field. A short number at its end stays, as in `404` or `shard-12`. */
void tm_put_route_value(struct tm_text *text, const char *value);
