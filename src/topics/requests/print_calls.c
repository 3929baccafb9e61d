#include "topics/requests/print_calls.h"

enum { USUAL_CALLS = 5 }; /* of one route */

static const char *const kinds[TM_CALLEE_KINDS] = {[TM_CALLEE_SPAN] = "span",
                                                   [TM_CALLEE_STATEMENT] = "statement",
                                                   [TM_CALLEE_HTTP] = "http",
                                                   [TM_CALLEE_RPC] = "grpc"};

enum { ROUTE_CELLS = 2 };

#define CALL_COLUMNS \
    {.key = "name"}, {.key = "kind"}, {.key = "count", .title = "count"}, \
        {.key = "per_request", .title = "per request"}, {.key = "total_ms", .title = "total"}, {.key = "max_ms"}, \
        {.key = "requests"}, {.key = "method", .title = "in"}, \
    { \
        .title = "call", .is_prose = true \
    }

/* It leaves out the first `skipped` cells. */
static void report_call(struct tm_report *report, const struct tm_route_row *route, const struct tm_route_call *call,
                        size_t skipped)
{
    const struct tm_call_figures *figures = &call->figures;
    const struct tm_value cells[] = {
        tm_int(route->pid),           tm_string(route->route), tm_string(call->name),
        tm_string(kinds[call->kind]), tm_int(figures->count),  tm_real((double)figures->count / (double)route->count),
        tm_ms(figures->time),         tm_ms(figures->longest), tm_int(figures->requests),
        tm_string(call->method),      tm_string(call->name),
    };
    tm_report_row(report, cells + skipped);
}

void tm_report_calls_of_route(struct tm_report *report, const struct tm_route_row *route)
{
    static const struct tm_report_column columns[] = {CALL_COLUMNS};
    TM_REPORT_TABLE(report, "calls", NULL, columns);
    TM_EACH(const struct tm_route_call, call, &route->calls)
        report_call(report, route, call, ROUTE_CELLS);
    tm_report_end(report);
}

void tm_report_calls(struct tm_report *report, const struct tm_request_table *table, size_t routes)
{
    if (tm_report_is_data(report) && !table->lists_all_calls)
        return;
    const struct tm_report_column columns[] = {{.key = "pid", .title = table->has_several_processes ? "pid" : NULL},
                                               {.key = "route", .title = "route"},
                                               CALL_COLUMNS};
    size_t left_out = 0;
    tm_report_main(report, "calls");
    TM_REPORT_TABLE(report, "calls", "Their calls", columns);
    for (size_t i = 0; i < routes; i++) {
        const struct tm_route_row *route = &table->routes.at[i];
        size_t shown = table->lists_all_calls ? route->calls.count : TM_MIN(route->calls.count, USUAL_CALLS);
        for (size_t j = 0; j < shown; j++)
            report_call(report, route, &route->calls.at[j], 0);
        left_out += route->calls.count - shown;
    }
    tm_report_end(report);
    if (left_out)
        tm_report_say(report, "%zu more calls took less time; --calls shows them.", left_out);
}
