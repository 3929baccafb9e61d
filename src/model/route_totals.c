#include "model/route_totals.h"

#include "base/number.h"

enum { MOST_EXACT_DURATIONS = 1024 };

/* Each power of two is divided into STEPS buckets. */
enum { STEP_BITS = 6, STEPS = 1 << STEP_BITS, BUCKETS = (64 - STEP_BITS) * STEPS };

struct tm_requests *tm_requests_create(struct tm_pool *pool)
{
    struct tm_requests *requests = TM_NEW(pool, struct tm_requests);
    while (requests->routes.count < TM_FIRST_ROUTE)
        TM_PUSH(pool, &requests->routes, (struct tm_route){.name = TM_NO_REQUEST});
    return requests;
}

static size_t bucket_of(int64_t duration)
{
    if (duration < STEPS)
        return (size_t)duration;
    int shift = 63 - __builtin_clzll((uint64_t)duration) - STEP_BITS;
    return (size_t)shift * STEPS + (size_t)(duration >> shift);
}

static int64_t middle_of(size_t bucket)
{
    if (bucket < STEPS)
        return (int64_t)bucket;
    size_t shift = bucket / STEPS - 1;
    return (int64_t)((STEPS + bucket % STEPS) << shift) + (INT64_C(1) << shift) / 2;
}

int64_t tm_rough_duration(int64_t duration)
{
    return middle_of(bucket_of(duration));
}

static void start_histogram(struct tm_pool *pool, struct tm_route *route)
{
    if (route->histogram)
        return;
    route->histogram = TM_ARRAY(pool, uint32_t, BUCKETS);
    TM_EACH(const int64_t, earlier, &route->durations)
        route->histogram[bucket_of(*earlier)]++;
}

static void add_duration(struct tm_pool *pool, struct tm_route *route, int64_t duration)
{
    route->count++;
    route->total = tm_add(route->total, duration);
    route->longest = TM_MAX(route->longest, duration);
    if (route->count <= MOST_EXACT_DURATIONS) {
        TM_PUSH(pool, &route->durations, duration);
        return;
    }
    start_histogram(pool, route);
    route->histogram[bucket_of(duration)]++;
}

static void add_route(struct tm_pool *pool, struct tm_route *route, const struct tm_route *other)
{
    route->open_at_end += other->open_at_end;
    route->is_connection |= other->is_connection;
    if (!other->histogram) {
        TM_EACH(const int64_t, duration, &other->durations)
            add_duration(pool, route, *duration);
        return;
    }
    start_histogram(pool, route);
    for (size_t i = 0; i < BUCKETS; i++)
        route->histogram[i] += other->histogram[i];
    route->count += other->count;
    route->total = tm_add(route->total, other->total);
    route->longest = TM_MAX(route->longest, other->longest);
}

void tm_requests_merge(struct tm_pool *pool, struct tm_requests *requests, struct tm_route_id from,
                       struct tm_route_id into)
{
    struct tm_route *route = tm_requests_route(requests, from);
    if (tm_route_is_real(into))
        add_route(pool, tm_requests_route(requests, into), route);
    else
        requests->count -= route->count;
    *route = (struct tm_route){.name = TM_NO_REQUEST};
    size_t kept = 0;
    TM_EACH(struct tm_request, request, &requests->slowest) {
        if (request->route.index == from.index)
            request->route = into;
        if (tm_route_is_real(request->route))
            requests->slowest.at[kept++] = *request;
    }
    requests->slowest.count = kept;
}

/* During the pass the last of the slowest is the quickest of them, once the list is full. */
static void move_quickest_last(struct tm_requests *requests)
{
    struct tm_request *last = &requests->slowest.at[requests->slowest.count - 1], *quickest = last;
    TM_EACH(struct tm_request, request, &requests->slowest)
        if (request->duration < quickest->duration)
            quickest = request;
    struct tm_request moved = *quickest;
    *quickest = *last;
    *last = moved;
}

const struct tm_request *tm_requests_add(struct tm_pool *pool, struct tm_requests *requests, struct tm_request request)
{
    request.duration = TM_MAX(request.duration, 0);
    struct tm_route *route = tm_requests_route(requests, request.route);
    if (!request.is_open) {
        requests->count++;
        add_duration(pool, route, request.duration);
    }
    if (route->is_connection)
        return NULL;
    request.slot = (uint32_t)requests->slowest.count;
    char *path = NULL;
    if (requests->slowest.count == TM_SLOWEST_KEPT) {
        const struct tm_request *quickest = &requests->slowest.at[TM_SLOWEST_KEPT - 1];
        if (request.duration <= quickest->duration)
            return NULL;
        request.slot = quickest->slot;
        path = (char *)quickest->path;
        requests->slowest.count--;
    }
    size_t size = strlen(request.path) + 1;
    request.path = memcpy(tm_resize(pool, path, size, 1), request.path, size);
    TM_PUSH(pool, &requests->slowest, request);
    move_quickest_last(requests);
    const struct tm_request *kept = requests->slowest.at;
    while (kept->slot != request.slot)
        kept++;
    return kept;
}

static int slowest_first(const void *left, const void *right, void *unused)
{
    const struct tm_request *a = left, *b = right;
    return a->duration != b->duration ? TM_COMPARE(b->duration, a->duration) : TM_COMPARE(a->start, b->start);
}

void tm_requests_sort(struct tm_pool *pool, struct tm_requests *requests)
{
    TM_SORT(pool, &requests->slowest, slowest_first, NULL);
    TM_EACH(struct tm_route, route, &requests->routes)
        TM_SORT(pool, &route->durations, tm_by_i64, NULL);
}

int64_t tm_route_percentile(const struct tm_route *route, unsigned percent)
{
    if (!route->count)
        return 0;
    int64_t rank = TM_MAX((route->count * percent + 99) / 100, 1);
    if (!route->histogram)
        return route->durations.at[rank - 1];
    size_t bucket = 0;
    for (int64_t seen = route->histogram[0]; seen < rank && bucket + 1 < BUCKETS;)
        seen += route->histogram[++bucket];
    return TM_MIN(middle_of(bucket), route->longest);
}
