#include "write/html/routes.h"

#include "topics/requests/over_time.h"
#include "write/html/cells.h"
#include "write/overview.h"

enum {
    MOST_EXACT_REQUESTS = 50000,
    MOST_SUMS = 100000,      /* cells of routes and of calls; they take about 1 MB */
    MOST_DURATIONS = 400000, /* likewise */
};

/* Those of calls end before AWAITING, and those of durations before TOTAL. */
enum { COUNT, TOTAL, LONGEST, AWAITING, BLOCKED, GC, FIGURES };
static const char *const figure_names[FIGURES] = {
    [COUNT] = "count",       [TOTAL] = "total",     [LONGEST] = "longest",
    [AWAITING] = "awaiting", [BLOCKED] = "blocked", [GC] = "gc",
};

static const char *const cost_names[TM_ROUTE_COSTS] = {
    [TM_COST_CPU] = "cpu", [TM_COST_AWAIT] = "awaiting",  [TM_COST_BLOCKED] = "blocked",
    [TM_COST_GC] = "gc",   [TM_COST_ALLOC] = "allocated", [TM_COST_EXCEPTIONS] = "exceptions",
};

struct cell {
    struct cell_key {
        uint32_t row, bucket;
        int64_t duration; /* 0 except in the table of durations */
    } key;
    int64_t figures[FIGURES];
};

struct route_cells {
    const struct tm_summary *summary;
    const struct tm_routes_over_time *over_time;
    uint32_t *first_call; /* by route: its index in the page's `calls` */
    uint32_t buckets;
    struct tm_table requests, durations, calls;
};

static void put_route(struct tm_json *list, const struct tm_route_row *route)
{
    struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
    tm_json_string(&row, "name", route->route);
    tm_json_int(&row, "request", tm_page_request(route->id));
    tm_json_int(&row, "pid", route->pid == UINT32_MAX ? 0 : route->pid);
    tm_json_value(&row, "isConnection", tm_bool(route->is_connection));
    tm_json_int(&row, "count", route->count);
    tm_json_value(&row, "total", tm_ms(route->total));
    tm_json_value(&row, "p50", tm_ms(route->p50));
    tm_json_value(&row, "p99", tm_ms(route->p99));
    tm_json_value(&row, "longest", tm_ms(route->longest));
    for (size_t cost = 0; cost < TM_ROUTE_COSTS; cost++) {
        bool is_time = cost != TM_COST_ALLOC && cost != TM_COST_EXCEPTIONS;
        if (cost_names[cost])
            tm_json_value(&row, cost_names[cost], is_time ? tm_ms(route->costs[cost]) : tm_int(route->costs[cost]));
    }
    tm_json_end(&row);
}

static void put_calls(struct tm_json *list, const struct tm_route_row *route, size_t index)
{
    TM_EACH(const struct tm_route_call, call, &route->calls) {
        struct tm_json row = tm_json_object(list, NULL, TM_JSON_COMPACT);
        tm_json_int(&row, "route", (int64_t)index);
        tm_json_string(&row, "name", call->name);
        tm_json_string(&row, "method", call->method ? call->method : "");
        tm_json_int(&row, "count", call->figures.count);
        tm_json_value(&row, "total", tm_ms(call->figures.time));
        tm_json_value(&row, "longest", tm_ms(call->figures.longest));
        tm_json_end(&row);
    }
}

static void add_to_cell(struct tm_table *table, struct cell part)
{
    struct cell *cell = tm_table_put(table, &part.key);
    for (size_t i = 0; i < FIGURES; i++) {
        if (i == LONGEST)
            cell->figures[i] = TM_MAX(cell->figures[i], part.figures[i]);
        else
            cell->figures[i] = tm_add(cell->figures[i], part.figures[i]);
    }
}

/* Returns false if fewer buckets are needed. */
static bool cut(struct route_cells *cells)
{
    tm_table_clear(&cells->requests);
    tm_table_clear(&cells->durations);
    tm_table_clear(&cells->calls);
    bool is_exact = cells->over_time->requests.count <= MOST_EXACT_REQUESTS;
    TM_EACH(const struct tm_counted_request, request, &cells->over_time->requests) {
        struct cell cell = {
            .key = {.row = request->route, .bucket = tm_page_bucket(cells->summary, cells->buckets, request->start)},
            .figures = {[COUNT] = 1,
                        [TOTAL] = request->duration,
                        [LONGEST] = request->duration,
                        [AWAITING] = request->await,
                        [BLOCKED] = request->blocked,
                        [GC] = request->gc}};
        add_to_cell(&cells->requests, cell);
        cell.key.duration = tm_whole_microseconds(is_exact ? request->duration : tm_rough_duration(request->duration));
        add_to_cell(&cells->durations, cell);
    }
    TM_EACH(const struct tm_request_calls, calls, &cells->over_time->calls) {
        struct cell cell = {.key = {.row = cells->first_call[calls->route] + calls->call,
                                    .bucket = tm_page_bucket(cells->summary, cells->buckets, calls->request_start)},
                            .figures = {[COUNT] = calls->count, [TOTAL] = calls->time, [LONGEST] = calls->longest}};
        add_to_cell(&cells->calls, cell);
    }
    return cells->requests.count + cells->calls.count <= MOST_SUMS && cells->durations.count <= MOST_DURATIONS;
}

static int by_key(const void *left, const void *right, void *unused)
{
    const struct cell_key *a = left, *b = right;
    if (a->row != b->row)
        return TM_COMPARE(a->row, b->row);
    if (a->duration != b->duration)
        return TM_COMPARE(a->duration, b->duration);
    return TM_COMPARE(a->bucket, b->bucket);
}

static int64_t microseconds(int64_t nanoseconds)
{
    return tm_round((double)nanoseconds / 1000);
}

/* It sorts the rows in place, so nothing can be looked up in `table` afterwards. */
static void put_cell_table(struct tm_json *parent, const char *name, struct tm_table *table, size_t figures)
{
    if (table->count)
        tm_sort(table->pool, tm_table_row(table, 0), table->count, sizeof(struct cell), by_key, NULL);
    struct tm_json object = tm_json_object(parent, name, TM_JSON_COMPACT);
    struct tm_json column = tm_json_array(&object, "row", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct cell, cell, table)
        tm_json_int(&column, NULL, cell->key.row);
    tm_json_end(&column);
    column = tm_json_array(&object, "bucket", TM_JSON_COMPACT);
    TM_EACH_ROW(const struct cell, cell, table)
        tm_json_int(&column, NULL, cell->key.bucket);
    tm_json_end(&column);
    if (figures == TOTAL) {
        column = tm_json_array(&object, "duration", TM_JSON_COMPACT);
        TM_EACH_ROW(const struct cell, cell, table)
            tm_json_int(&column, NULL, microseconds(cell->key.duration));
        tm_json_end(&column);
    }
    for (size_t i = 0; i < figures; i++) {
        column = tm_json_array(&object, figure_names[i], TM_JSON_COMPACT);
        TM_EACH_ROW(const struct cell, cell, table)
            tm_json_int(&column, NULL, i == COUNT ? cell->figures[i] : microseconds(cell->figures[i]));
        tm_json_end(&column);
    }
    tm_json_end(&object);
}

/* These profiles have routes and no stacks, so they add nothing to the page's tree. */
static void put_costs(struct tm_pool *pool, const struct tm_output *output, struct tm_json *parent)
{
    struct tm_notes said_of_the_profiles = {.pool = pool};
    struct tm_json costs = tm_json_object(parent, "costs", TM_JSON_COMPACT);
    for (size_t cost = 0; cost < TM_ROUTE_COSTS; cost++) {
        const struct tm_profile *profile = output->overview->requests->over_time->costs[cost];
        if (!profile)
            continue;
        struct tm_page_stacks stacks = tm_page_stacks_make(pool, profile->tree, output);
        struct tm_page_samples samples = tm_page_samples_make(pool, &stacks, profile, NULL);
        struct tm_json object = tm_json_object(&costs, cost_names[cost], TM_JSON_COMPACT);
        tm_put_page_samples(&samples, &object);
        tm_put_page_cells(pool, &samples, &object, &said_of_the_profiles);
        tm_json_end(&object);
    }
    tm_json_end(&costs);
}

static void put_route_cells(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page,
                            struct tm_notes *notes)
{
    const struct tm_summary *summary = output->summary;
    const struct tm_request_table *table = output->overview->requests;
    struct route_cells cells = {
        .summary = summary,
        .over_time = table->over_time,
        .first_call = TM_ARRAY(pool, uint32_t, table->routes.count),
        .buckets = TM_MOST_BUCKETS,
        .requests = tm_table_make(pool, sizeof(struct cell_key), sizeof(struct cell)),
        .durations = tm_table_make(pool, sizeof(struct cell_key), sizeof(struct cell)),
        .calls = tm_table_make(pool, sizeof(struct cell_key), sizeof(struct cell)),
    };
    for (size_t i = 1; i < table->routes.count; i++)
        cells.first_call[i] = cells.first_call[i - 1] + (uint32_t)table->routes.at[i - 1].calls.count;
    while (!cut(&cells) && cells.buckets > TM_FEWEST_BUCKETS)
        cells.buckets /= 2;
    tm_warn_of_large_steps(notes, summary, cells.buckets, "the routes");

    struct tm_json object = tm_json_object(page, "routeCells", TM_JSON_COMPACT);
    tm_json_int(&object, "buckets", cells.buckets);
    put_cell_table(&object, "requests", &cells.requests, FIGURES);
    put_cell_table(&object, "durations", &cells.durations, TOTAL);
    put_cell_table(&object, "calls", &cells.calls, AWAITING);
    put_costs(pool, output, &object);
    tm_json_end(&object);
}

void tm_put_page_routes(struct tm_pool *pool, const struct tm_output *output, struct tm_json *page,
                        struct tm_notes *notes)
{
    static const struct tm_request_table none = {0};
    const struct tm_request_table *table =
        output->overview && output->overview->requests ? output->overview->requests : &none;
    struct tm_json list = tm_json_array(page, "routes", TM_JSON_COMPACT);
    TM_EACH(const struct tm_route_row, route, &table->routes)
        put_route(&list, route);
    tm_json_end(&list);

    list = tm_json_array(page, "calls", TM_JSON_COMPACT);
    for (size_t i = 0; i < table->routes.count; i++)
        put_calls(&list, &table->routes.at[i], i);
    tm_json_end(&list);

    if (!table->over_time || !tm_page_has_span(output->summary)) {
        tm_json_value(page, "routeCells", tm_string(NULL));
        return;
    }
    struct tm_pool *scratch = tm_pool_child(pool);
    put_route_cells(scratch, output, page, notes);
    tm_pool_destroy(scratch);
}
