/* route_name.h: what follows the method in the name of an HTTP route. */
#pragma once

#include "base/text.h"

#define TM_ID_SEGMENT "{id}"

/* The path without its query, with `{id}` for each segment that is not a few short, plain words, since it may be a
 * token or an address. With `keeps_paths`, that is only for a number, a GUID or a long run of hex digits. */
void tm_put_path_route(struct tm_text *text, const char *path, bool keeps_paths);

enum tm_routing_news {
    TM_ROUTING_NOTHING,
    TM_ROUTING_CANDIDATE, /* a template fits the path; the first that does is the likeliest */
    TM_ROUTING_CHOSEN,    /* the endpoint starts to run */
};

/* Reads a log message of ASP.NET Core's routing, and appends the template if it has one. The name of a minimal API's
 * endpoint has the template, and that of a controller's action does not. */
enum tm_routing_news tm_put_template(struct tm_text *text, const char *message);
