/* print_calls.h: the calls of routes. */
#pragma once

#include "topics/requests/requests.h"

/* For programs: the list `calls`, inside the route's section. */
void tm_report_calls_of_route(struct tm_report *report, const struct tm_route_row *route);
/* One table for the first `routes` routes. Unless all calls were asked for, it is only for people, and short. */
void tm_report_calls(struct tm_report *report, const struct tm_request_table *table, size_t routes);
