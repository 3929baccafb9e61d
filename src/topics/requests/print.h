/* print.h: routes and the slowest requests, as text or JSON. */
#pragma once

#include "table/report.h"
#include "topics/requests/requests.h"

struct tm_request_limits {
    uint32_t routes, slowest;
};

void tm_report_requests(struct tm_report *report, const struct tm_request_table *table,
                        struct tm_request_limits limits);
