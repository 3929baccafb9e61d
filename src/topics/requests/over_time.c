#include "topics/requests/over_time.h"

#include "names/recorder_frames.h"
#include "normalize/result.h"
#include "normalize/session/latency_log.h"
#include "transform/rekey.h"

struct call_row {
    struct call_key {
        const char *name; /* interned */
        uint32_t route, kind;
    } key;
    uint32_t call;
};

static bool keep_only_route(struct tm_profile *profile, struct tm_sample_key *key, void *context)
{
    const enum tm_route_cost *cost = context;
    if (!tm_route_is_real(key->route) || (*cost == TM_COST_CPU && tm_is_recorder_stack(profile->tree, key->stack)))
        return false;
    *key = (struct tm_sample_key){.route = key->route};
    return true;
}

void tm_keep_cost_over_time(struct tm_routes_over_time *over_time, enum tm_route_cost cost, struct tm_profile *profile)
{
    tm_profile_rekey(profile, keep_only_route, &cost);
    over_time->costs[cost] = profile;
}

/* `row_of` has the index of each route in the table, plus one. */
static void list_calls(struct tm_routes_over_time *over_time, const struct tm_trace *trace,
                       const struct tm_request_table *table, const uint32_t *row_of)
{
    const struct tm_latency_log *log = trace->result->latency;
    struct tm_table rows = tm_table_make(trace->pool, sizeof(struct call_key), sizeof(struct call_row));
    for (uint32_t route = 0; route < table->routes.count; route++) {
        const tm_route_calls *calls = &table->routes.at[route].calls;
        for (uint32_t call = 0; call < calls->count; call++) {
            struct call_key key = {.name = calls->at[call].name, .route = route, .kind = calls->at[call].kind};
            struct call_row *row = tm_table_put(&rows, &key);
            row->call = call;
        }
    }
    TM_EACH(const struct tm_logged_call, calls, &log->request_calls) {
        const struct tm_logged_request *request = &log->requests.at[calls->request];
        if (!row_of[request->route.index])
            continue;
        struct call_key key = {.name = tm_interned(&log->call_names, calls->name.text),
                               .route = row_of[request->route.index] - 1,
                               .kind = calls->name.kind};
        const struct call_row *row = tm_table_put(&rows, &key);
        TM_PUSH(trace->pool, &over_time->calls,
                (struct tm_request_calls){.route = key.route,
                                          .call = row->call,
                                          .request_start = request->start,
                                          .count = calls->count,
                                          .time = calls->time,
                                          .longest = calls->longest});
    }
    tm_table_deinit(&rows);
}

void tm_list_counted_requests(struct tm_routes_over_time *over_time, const struct tm_trace *trace,
                              const struct tm_request_times *times, const struct tm_request_table *table)
{
    const struct tm_latency_log *log = trace->result->latency;
    uint32_t *row_of = TM_ARRAY(trace->pool, uint32_t, trace->summary->requests->routes.count);
    for (uint32_t row = 0; row < table->routes.count; row++)
        row_of[table->routes.at[row].id.index] = row + 1;
    for (size_t i = 0; i < log->requests.count; i++) {
        const struct tm_logged_request *request = &log->requests.at[i];
        const int64_t *split = times->each[i].of;
        if (row_of[request->route.index])
            TM_PUSH(trace->pool, &over_time->requests,
                    (struct tm_counted_request){.route = row_of[request->route.index] - 1,
                                                .start = request->start,
                                                .duration = request->duration,
                                                .await = split[TM_TIME_AWAIT],
                                                .blocked = split[TM_TIME_BLOCKED],
                                                .gc = split[TM_TIME_GC]});
    }
    list_calls(over_time, trace, table, row_of);
}
