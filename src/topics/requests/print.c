/* print.c: the tables of routes and of the slowest requests. */
#include "topics/requests/print_calls.h"
#include "topics/requests/requests.h"

static const struct cost {
    const char *key, *title;
    struct tm_value (*value)(int64_t figure);
} costs[TM_ROUTE_COSTS] = {
    [TM_COST_CPU] = {.key = "cpu_ms", .title = "CPU", .value = tm_ms},
    [TM_COST_AWAIT] = {.key = "await_ms", .title = "await", .value = tm_ms},
    [TM_COST_BLOCKED] = {.key = "blocked_ms", .title = "blocked", .value = tm_ms},
    [TM_COST_GC] = {.key = "gc_ms", .title = "GC", .value = tm_ms},
    [TM_COST_ALLOC] = {.key = "alloc_bytes", .title = "allocated", .value = tm_bytes},
    [TM_COST_EXCEPTIONS] = {.key = "exceptions", .title = "throws", .value = tm_int},
    [TM_COST_RECORDER] = {.key = "recorder_ms", .title = "recorder", .value = tm_ms},
};

static void report_cost_facts(struct tm_report *report, const int64_t *figures)
{
    for (size_t i = 0; i < TM_ROUTE_COSTS; i++)
        tm_report_fact(report, costs[i].key, NULL, costs[i].value(figures[i]));
}

static void report_routes_json(struct tm_report *report, const struct tm_request_table *table, size_t count)
{
    tm_report_main(report, table->lists_all_calls ? NULL : "routes");
    tm_report_list(report, "routes", NULL);
    for (size_t i = 0; i < count; i++) {
        const struct tm_route_row *row = &table->routes.at[i];
        tm_report_section(report, NULL, NULL);
        tm_report_fact(report, "route", NULL, tm_string(row->route));
        tm_report_fact(report, "pid", NULL, tm_int(row->pid));
        tm_report_fact(report, "count", NULL, tm_int(row->count));
        tm_report_fact(report, "total_ms", NULL, tm_ms(row->total));
        tm_report_fact(report, "p50_ms", NULL, tm_ms(row->p50));
        tm_report_fact(report, "p99_ms", NULL, tm_ms(row->p99));
        tm_report_fact(report, "max_ms", NULL, tm_ms(row->longest));
        report_cost_facts(report, row->costs);
        tm_report_calls_of_route(report, row);
        tm_report_fact(report, "connection", NULL, tm_bool(row->is_connection));
        tm_report_end(report);
    }
    tm_report_end(report);
    tm_report_section(report, "no_request", NULL);
    report_cost_facts(report, table->untied);
    tm_report_end(report);
}

static const char *pid_title(const struct tm_request_table *table)
{
    return table->has_several_processes ? "pid" : NULL;
}

static void report_durations(struct tm_report *report, const struct tm_request_table *table, size_t count)
{
    const struct tm_report_column columns[] = {
        {.title = pid_title(table)}, {.title = "route"}, {.title = "count"},
        {.title = "total"},          {.title = "p50"},   {.title = "p99"},
        {.title = "longest"},
    };
    TM_REPORT_TABLE(report, NULL, NULL, columns);
    for (size_t i = 0; i < count; i++) {
        const struct tm_route_row *row = &table->routes.at[i];
        const char *name = row->route;
        if (row->is_connection)
            name = tm_format(tm_report_pool(report), "%s (connections)", name);
        TM_REPORT_ROW(report, tm_int(row->pid), tm_string(name), tm_int(row->count), tm_ms(row->total), tm_ms(row->p50),
                      tm_ms(row->p99), tm_ms(row->longest));
    }
    tm_report_end(report);
    if (count < table->routes.count)
        tm_report_say(report, "%zu more routes took less time; -n %zu shows them.", table->routes.count - count,
                      table->routes.count);
}

enum { NAMING_CELLS = 2, COST_CELLS = NAMING_CELLS + TM_ROUTE_COSTS };

static void report_cost_row(struct tm_report *report, struct tm_value pid, const char *route, const int64_t *figures)
{
    struct tm_value cells[COST_CELLS] = {pid, tm_string(route)};
    for (size_t i = 0; i < TM_ROUTE_COSTS; i++)
        cells[NAMING_CELLS + i] = costs[i].value(figures[i]);
    tm_report_row(report, cells);
}

static void report_costs(struct tm_report *report, const struct tm_request_table *table, size_t count)
{
    struct tm_report_column columns[COST_CELLS] = {{.title = pid_title(table)}, {.title = "route"}};
    bool has_costs = false;
    bool has_untied = false;
    for (size_t i = 0; i < TM_ROUTE_COSTS; i++) {
        if (table->all_costs[i] == TM_UNKNOWN || (i == TM_COST_RECORDER && !table->all_costs[i]))
            continue;
        columns[NAMING_CELLS + i].title = costs[i].title;
        has_costs = true;
        has_untied |= table->untied[i] > 0;
    }
    if (!has_costs)
        return;
    TM_REPORT_TABLE(report, NULL, "Where their time and bytes went", columns);
    for (size_t i = 0; i < count; i++) {
        const struct tm_route_row *row = &table->routes.at[i];
        report_cost_row(report, tm_int(row->pid), row->route, row->costs);
    }
    if (has_untied)
        report_cost_row(report, tm_string(""), TM_NO_REQUEST, table->untied);
    tm_report_end(report);
}

/* As --from and --to take it. */
static struct tm_value option_time(struct tm_pool *pool, int64_t time)
{
    struct tm_text text = {.pool = pool};
    tm_put_ms(&text, time);
    tm_put(&text, "ms");
    return tm_string(tm_text_string(&text));
}

static const char *const time_kinds[TM_TIME_KINDS] = {
    [TM_TIME_RUNNING] = "running", [TM_TIME_AWAIT] = "await", [TM_TIME_BLOCKED] = "blocked",
    [TM_TIME_GC] = "gc",           [TM_TIME_OTHER] = "other",
};

static struct tm_value most_time(struct tm_pool *pool, const struct tm_slow_request *row)
{
    int64_t time = row->times.of[row->mostly];
    if (time <= 0)
        return tm_string(NULL);
    return tm_string(tm_format(pool, "%.0f%% %s", tm_percent(time, row->duration), time_kinds[row->mostly]));
}

static void report_slowest(struct tm_report *report, const struct tm_request_table *table, size_t count)
{
    struct tm_pool *pool = tm_report_pool(report);
    const struct tm_report_column columns[] = {
        {.key = "route"},
        {.key = "path"},
        {.title = "path"},
        {.key = "pid", .title = pid_title(table)},
        {.key = "start_ms"},
        {.key = "duration_ms", .title = "duration"},
        {.key = "end_ms"},
        {.title = "--from"},
        {.title = "--to"},
        {.key = "running_ms"},
        {.key = "await_ms"},
        {.key = "blocked_ms"},
        {.key = "gc_ms"},
        {.key = "other_ms"},
        {.key = "mostly"},
        {.title = "mostly"},
        {.key = "method", .title = "in"},
        {.key = "method_ms"},
        {.key = "open"},
        {.key = "recorder_ms"},
    };
    TM_REPORT_TABLE(report, "slowest", "Slowest requests", columns);
    for (size_t i = 0; i < count; i++) {
        const struct tm_slow_request *row = &table->slowest.at[i];
        const int64_t *times = row->times.of;
        int64_t other = tm_add(times[TM_TIME_OTHER], TM_MAX(times[TM_TIME_RECORDER], 0));
        /* Both are rounded outwards to the microseconds that are printed, so that they take in the whole request. */
        int64_t from = row->start / 1000 * 1000;
        int64_t to = tm_add(tm_add(row->start, row->duration), 999) / 1000 * 1000;
        const char *marked = row->is_open ? tm_format(pool, "%s (still open)", row->path) : row->path;
        TM_REPORT_ROW(report, tm_string(row->route), tm_string(row->path), tm_string(marked), tm_int(row->pid),
                      tm_instant(from), tm_ms(row->duration), tm_instant(to), option_time(pool, from),
                      option_time(pool, to), tm_ms(times[TM_TIME_RUNNING]), tm_ms(times[TM_TIME_AWAIT]),
                      tm_ms(times[TM_TIME_BLOCKED]), tm_ms(times[TM_TIME_GC]), tm_ms(other),
                      tm_string(time_kinds[row->mostly]), most_time(pool, row), tm_string(row->method),
                      tm_ms(row->method_time), tm_bool(row->is_open), tm_ms(times[TM_TIME_RECORDER]));
    }
    tm_report_end(report);
}

void tm_print_requests(struct tm_report *report, const void *answer)
{
    const struct tm_request_table *table = answer;
    tm_report_fact(report, "count", "Requests", tm_int(table->count));
    tm_report_fact(report, "total_ms", "Their total time", tm_ms(table->total));
    tm_report_fact(report, "route_count", NULL, tm_int((int64_t)table->routes.count));
    tm_report_fact(report, "open_at_start", table->open_at_start ? "Not counted: open at the start" : NULL,
                   tm_int(table->open_at_start));
    tm_report_fact(report, "open_at_end", table->open_at_end ? "Not counted: open at the end" : NULL,
                   tm_int(table->open_at_end));
    size_t routes = TM_MIN(table->routes.count, table->shown_routes);
    if (tm_report_is_data(report)) {
        report_routes_json(report, table, routes);
    } else {
        report_durations(report, table, routes);
        report_costs(report, table, routes);
    }
    tm_report_calls(report, table, routes);
    report_slowest(report, table, TM_MIN(table->slowest.count, table->shown_slowest));
}
