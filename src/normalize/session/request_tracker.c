/* request_tracker.c: keeps the open requests, for both request_tracker.h and open_requests.h. */
#include "normalize/session/request_tracker.h"
#include "names/route_name.h"
#include "names/span_name.h"
#include "normalize/session/tickets.h"

enum list { OF_BUCKET, OF_KIND };
enum { BUCKETS = 1 << 14 };
/* A server with many idle sockets would otherwise fill the list of the slowest with them. */
enum { MOST_OPEN_LISTED = 10 /* of a route */ };

struct ends {
    struct tm_tracked_request *newest, *oldest;
};

struct thread {
    struct tm_request_ref current, left;
    const struct tm_event_type *left_by; /* the event after which it left, and its time */
    int64_t left_at;
};

struct tm_request_tracker {
    struct tm_session *session;
    TM_VEC(struct tm_request_observer) observers;
    TM_VEC(struct thread) threads;
    TM_VEC(struct tm_tracked_request *) slots, unused;
    struct ends lists[2][BUCKETS];
    size_t open_by_length[TM_WHOLE_ACTIVITY_ID + 1]; /* of their keys */
    uint64_t open_lengths;                           /* a bit for each of those counts that is not 0 */
    uint64_t last_serial;
    struct tm_request_ref covering; /* the latest that covers its process */
    struct tm_route_table routes;
    struct tm_tickets *tickets;
    struct tm_text name;
};

struct tm_request_tracker *tm_request_tracker_of(struct tm_session *session)
{
    if (session->request_tracker)
        return session->request_tracker;
    struct tm_request_tracker *tracker = session->request_tracker = TM_NEW(session->pool, struct tm_request_tracker);
    tracker->session = session;
    tracker->routes = tm_route_table_make(session->pool, session->summary.requests, &session->options);
    tracker->tickets = tm_tickets_create(&session->tally);
    tracker->name.pool = session->pool;
    return tracker;
}

struct tm_route_table *tm_tracker_routes(struct tm_request_tracker *tracker)
{
    return &tracker->routes;
}

void tm_requests_observe(struct tm_session *session, struct tm_request_observer observer)
{
    struct tm_request_tracker *tracker = tm_request_tracker_of(session);
    TM_PUSH(session->pool, &tracker->observers, observer);
}

static struct ends *bucket_of(struct tm_request_tracker *tracker, const struct tm_activity_key *key)
{
    return &tracker->lists[OF_BUCKET][tm_wide_hash(key, sizeof *key).low % BUCKETS];
}

static struct ends *list_of(struct tm_request_tracker *tracker, const struct tm_tracked_request *request,
                            enum list list)
{
    return list == OF_BUCKET ? bucket_of(tracker, &request->key) : &tracker->lists[OF_KIND][request->kind % BUCKETS];
}

static void link_into(struct tm_request_tracker *tracker, struct tm_tracked_request *request, enum list list)
{
    struct ends *ends = list_of(tracker, request, list);
    request->links[list] = (struct tm_request_link){.older = ends->newest};
    if (ends->newest)
        ends->newest->links[list].newer = request;
    else
        ends->oldest = request;
    ends->newest = request;
}

static void unlink_from(struct tm_request_tracker *tracker, struct tm_tracked_request *request, enum list list)
{
    struct ends *ends = list_of(tracker, request, list);
    struct tm_request_link link = request->links[list];
    if (link.newer)
        link.newer->links[list].older = link.older;
    else
        ends->newest = link.older;
    if (link.older)
        link.older->links[list].newer = link.newer;
    else
        ends->oldest = link.newer;
}

static bool has_key(const struct tm_tracked_request *request, struct tm_process_id process,
                    const struct tm_activity_key *key)
{
    return request && request->open.process.index == process.index && memcmp(&request->key, key, sizeof *key) == 0;
}

/* The first from `request` on, going back in time. */
static struct tm_tracked_request *with_key(struct tm_tracked_request *request, struct tm_process_id process,
                                           const struct tm_activity_key *key)
{
    while (request && !has_key(request, process, key))
        request = request->links[OF_BUCKET].older;
    return request;
}

struct tm_tracked_request *tm_tracker_find(struct tm_request_tracker *tracker, struct tm_process_id process,
                                           const uint8_t *id, struct tm_tracked_request *likely)
{
    unsigned shortest = tm_activity_is_path(id) ? 1 : TM_WHOLE_ACTIVITY_ID;
    for (uint64_t lengths = tracker->open_lengths >> shortest << shortest; lengths;) {
        unsigned length = 63 - (unsigned)__builtin_clzll(lengths); /* the longest first */
        lengths &= ~(UINT64_C(1) << length);
        struct tm_activity_key key = tm_activity_prefix(id, length);
        if (has_key(likely, process, &key))
            return likely;
        struct tm_tracked_request *found = with_key(bucket_of(tracker, &key)->newest, process, &key);
        if (found)
            return found;
    }
    return NULL;
}

struct tm_tracked_request *tm_tracker_pair(struct tm_request_tracker *tracker, struct tm_thread_id thread,
                                           struct tm_activity_key key, uint64_t kind, bool *is_guess)
{
    struct tm_process_id process = tm_summary_thread(&tracker->session->summary, thread)->process;
    struct tm_tracked_request *found = tm_tracker_current(tracker, thread);
    bool is_on_thread = has_key(found, process, &key) && found->kind == kind;
    if (key.length) {
        struct tm_tracked_request *latest = with_key(bucket_of(tracker, &key)->newest, process, &key);
        *is_guess = latest && with_key(latest->links[OF_BUCKET].older, process, &key);
        found = is_on_thread ? found : latest;
        return found && found->kind == kind ? found : NULL;
    }
    const struct ends *of_kind = &tracker->lists[OF_KIND][kind % BUCKETS];
    *is_guess = of_kind->newest != of_kind->oldest;
    if (is_on_thread)
        return found;
    found = of_kind->oldest;
    while (found && !(has_key(found, process, &key) && found->kind == kind))
        found = found->links[OF_KIND].newer;
    return found;
}

struct tm_tracked_request *tm_tracker_find_span(const struct tm_request_tracker *tracker, uint64_t kind)
{
    struct tm_tracked_request *found = tracker->lists[OF_KIND][kind % BUCKETS].newest;
    while (found && found->kind != kind)
        found = found->links[OF_KIND].older;
    return found;
}

struct tm_tracked_request *tm_tracker_current(const struct tm_request_tracker *tracker, struct tm_thread_id thread)
{
    return tracker && thread.index < tracker->threads.count
               ? tm_request_resolve(tracker->threads.at[thread.index].current)
               : NULL;
}

void tm_tracker_enter(struct tm_request_tracker *tracker, struct tm_thread_id thread,
                      struct tm_tracked_request *request, const struct tm_event *last)
{
    TM_COVER(tracker->session->pool, &tracker->threads, thread.index);
    struct thread *state = &tracker->threads.at[thread.index];
    if (last)
        *state = (struct thread){.left = tm_request_refer(request), .left_by = last->type, .left_at = last->time};
    else
        *state = (struct thread){.current = tm_request_refer(request)};
}

void tm_tracker_leave_for(struct tm_request_tracker *tracker, struct tm_thread_id thread,
                          struct tm_tracked_request *request, const struct tm_event *last,
                          struct tm_tracked_request *next)
{
    tm_tracker_enter(tracker, thread, request, last);
    tracker->threads.at[thread.index].current = tm_request_refer(next);
}

/* `event` may be NULL. */
static struct tm_tracked_request *request_at(const struct tm_request_tracker *tracker, struct tm_thread_id thread,
                                             const struct tm_event *event)
{
    if (!tracker || thread.index >= tracker->threads.count)
        return NULL;
    const struct thread *state = &tracker->threads.at[thread.index];
    bool is_leaving = event && state->left_by == event->type && state->left_at == event->time;
    return tm_request_resolve(is_leaving ? state->left : state->current);
}

const struct tm_open_request *tm_request_of_event(struct tm_session *session, const struct tm_event *event)
{
    struct tm_thread_id thread = tm_process_table_thread(&session->process_table, event->pid, event->tid);
    const struct tm_tracked_request *request = request_at(session->request_tracker, thread, event);
    return request ? &request->open : NULL;
}

/* Keys of these origins are as few as the collections, whose rows stay until the pass ends. */
static bool is_kept_for_good(unsigned origin)
{
    return origin == TM_FROM_PAUSES || origin == TM_FROM_INDUCED_GC;
}

/* A request that covers the thread's process gets what no other has, and everything if --request chose it. */
static struct tm_tracked_request *request_to_charge(const struct tm_request_tracker *tracker,
                                                    struct tm_thread_id thread, const struct tm_event *event)
{
    struct tm_tracked_request *own = request_at(tracker, thread, event);
    struct tm_tracked_request *covering = tracker ? tm_request_resolve(tracker->covering) : NULL;
    if (!covering || !tm_route_is_real(covering->open.route) || (own && !tracker->routes.filters.count))
        return own;
    struct tm_process_id process = tm_summary_thread(&tracker->session->summary, thread)->process;
    return process.index == covering->open.process.index ? covering : own;
}

struct tm_route_id tm_route_for_key(struct tm_session *session, struct tm_thread_id thread,
                                    const struct tm_event *event, unsigned origin)
{
    struct tm_request_tracker *tracker = session->request_tracker;
    struct tm_tracked_request *request = request_to_charge(tracker, thread, event);
    if (!request)
        return (struct tm_route_id){TM_ROUTE_NONE};
    if (request->has_route)
        return request->open.route;
    if (!request->ticket.index)
        request->ticket = tm_ticket_issue(tracker->tickets);
    if (is_kept_for_good(origin))
        tm_ticket_keep(tracker->tickets, request->ticket);
    return request->ticket;
}

void tm_keep_route(struct tm_session *session, struct tm_route_id route)
{
    if (route.index & TM_ROUTE_IS_TICKET)
        tm_ticket_keep(session->request_tracker->tickets, route);
}

void tm_release_route(struct tm_session *session, struct tm_route_id route)
{
    if (route.index & TM_ROUTE_IS_TICKET)
        tm_ticket_release(session->request_tracker->tickets, route);
}

static struct tm_tracked_request *take_slot(struct tm_request_tracker *tracker)
{
    if (tracker->unused.count)
        return tracker->unused.at[--tracker->unused.count];
    struct tm_pool *pool = tracker->session->pool;
    struct tm_tracked_request *request = TM_NEW(pool, struct tm_tracked_request);
    request->open.slot = (uint32_t)tracker->slots.count;
    request->label.pool = request->template.pool = request->name.pool = request->value.pool = pool;
    TM_PUSH(pool, &tracker->slots, request);
    return request;
}

void tm_tracker_begin(struct tm_request_tracker *tracker, struct tm_thread_id thread, int64_t time,
                      const struct tm_request_opening *start)
{
    struct tm_tracked_request *request = take_slot(tracker), *outer = tm_tracker_current(tracker, thread);
    *request = (struct tm_tracked_request){
        .open = {.slot = request->open.slot,
                 .process = tm_summary_thread(&tracker->session->summary, thread)->process,
                 .thread = thread,
                 .start = time},
        .serial = ++tracker->last_serial,
        .key = start->key,
        .kind = start->kind,
        .operation = start->operation,
        .provider = start->provider,
        .is_connection = start->method && strcmp(start->method, "CONNECT") == 0, /* a WebSocket over HTTP/2 */
        .has_span = start->name != NULL,
        .span_role = start->span_role,
        .doubt = start->doubt,
        .last_step = time,
        .is_key_on_events = start->is_key_on_events,
        .is_http = start->method != NULL,
        .outer = tm_request_refer(outer && outer->operation != start->operation ? outer : NULL),
        .label = request->label,
        .template = request->template,
        .name = request->name,
        .value = request->value,
    };
    request->label.size = request->template.size = request->name.size = 0;
    tm_put(&request->name, start->name ? start->name : "");
    tm_tracker_give_value(request, start->value, TM_VALUE_OF_ITS_OWN);
    if (start->method) {
        tm_put(&request->label, start->method);
        tm_put_char(&request->label, ' ');
    }
    request->path_at = request->label.size;
    tm_put(&request->label, start->path);
    request->open.path = tm_text_string(&request->label) + request->path_at;
    if (start->covers_process)
        tracker->covering = tm_request_refer(request);
    link_into(tracker, request, OF_BUCKET);
    link_into(tracker, request, OF_KIND);
    tracker->open_by_length[request->key.length]++;
    tracker->open_lengths |= UINT64_C(1) << request->key.length;
    tm_tracker_enter(tracker, thread, request, NULL);
    bool awaits_value = tracker->routes.field && !start->value && !start->covers_process;
    if (!request->is_http && !request->has_span && !awaits_value)
        tm_tracker_assign_route(tracker, request);
    TM_EACH(const struct tm_request_observer, observer, &tracker->observers)
        if (observer->began)
            observer->began(tracker->session, observer->state, &request->open);
}

void tm_tracker_rename(struct tm_tracked_request *request, const char *name)
{
    request->label.size = 0;
    tm_put(&request->label, name);
    request->open.path = tm_text_string(&request->label);
}

void tm_tracker_give_value(struct tm_tracked_request *request, const char *value, enum tm_value_source source)
{
    if (!value || source < request->value_source)
        return;
    bool disagrees = request->value_source == TM_VALUE_OF_A_STEP && source == TM_VALUE_OF_A_STEP &&
                     strcmp(tm_text_string(&request->value), value) != 0;
    request->value.size = 0;
    tm_put(&request->value, disagrees ? "[several]" : value);
    request->value_source = source;
}

static const char *route_name(struct tm_request_tracker *tracker, struct tm_tracked_request *request)
{
    if (!request->is_http && !request->has_span)
        return request->open.path;
    tracker->name.size = 0;
    if (!request->is_http) {
        tm_put_span_route(&tracker->name, request->open.path, tracker->routes.keeps_paths);
        return tm_text_string(&tracker->name);
    }
    tm_put_bytes(&tracker->name, request->label.data, request->path_at);
    if (request->template.size)
        tm_put(&tracker->name, tm_text_string(&request->template));
    else
        tm_put_path_route(&tracker->name, request->open.path, tracker->routes.keeps_paths);
    return tm_text_string(&tracker->name);
}

void tm_tracker_assign_route(struct tm_request_tracker *tracker, struct tm_tracked_request *request)
{
    if (request->has_route)
        return;
    request->has_route = true;
    tracker->session->summary.requests->has_templates |= request->template.size > 0;
    struct tm_route_request known = {.process = request->open.process,
                                     .has_endpoint = request->has_endpoint,
                                     .name = route_name(tracker, request),
                                     .label = tm_text_string(&request->label),
                                     .value = request->value_source ? tm_text_string(&request->value) : NULL,
                                     .doubt = request->doubt};
    if (!request->is_http) {
        known.source = request->has_span ? TM_ROUTE_FROM_SPAN : TM_ROUTE_FROM_NAME;
        known.operation = request->has_span ? tm_text_string(&request->name) : known.label;
    }
    if (request->is_http && !request->template.size)
        known.source = request->has_endpoint ? TM_ROUTE_FROM_PATH : TM_ROUTE_FROM_UNROUTED;
    request->open.route = tm_route_table_find(&tracker->routes, &known);
    if (request->ticket.index)
        tm_ticket_redeem(tracker->tickets,
                         (struct tm_redemption){.ticket = request->ticket, .route = request->open.route});
}

static void close_request(struct tm_request_tracker *tracker, struct tm_tracked_request *request, int64_t time)
{
    request->open.end = TM_MAX(time, request->open.start);
    TM_EACH(const struct tm_request_observer, observer, &tracker->observers)
        if (observer->ended)
            observer->ended(tracker->session, observer->state, &request->open);
    unlink_from(tracker, request, OF_BUCKET);
    unlink_from(tracker, request, OF_KIND);
    if (!--tracker->open_by_length[request->key.length])
        tracker->open_lengths &= ~(UINT64_C(1) << request->key.length);
    request->serial = 0;
    TM_PUSH(tracker->session->pool, &tracker->unused, request);
}

/* Gives it its route, and counts it there if it started between --from and --to. */
static void settle(struct tm_request_tracker *tracker, struct tm_tracked_request *request, int64_t time)
{
    struct tm_session *session = tracker->session;
    struct tm_open_request *open = &request->open;
    tm_tracker_assign_route(tracker, request);
    if (!tm_route_is_real(open->route))
        return;
    struct tm_route *route = tm_requests_route(session->summary.requests, open->route);
    route->is_http = request->is_http;
    route->is_connection |= request->is_connection;
    route->open_at_end += open->is_open_at_end && open->start <= session->to;
    if (!tm_session_covers(session, open->start) || (open->is_open_at_end && route->open_at_end > MOST_OPEN_LISTED))
        return;
    open->is_counted = !open->is_open_at_end;
    open->among = tm_requests_add(session->pool, session->summary.requests,
                                  (struct tm_request){.route = open->route,
                                                      .process = open->process,
                                                      .path = open->path,
                                                      .start = open->start,
                                                      .duration = time - open->start,
                                                      .is_open = open->is_open_at_end,
                                                      .quiet = time - request->last_step});
}

void tm_tracker_end(struct tm_request_tracker *tracker, struct tm_tracked_request *request, struct tm_thread_id thread,
                    int64_t time)
{
    const struct tm_open_request *open = &request->open;
    settle(tracker, request, time);
    close_request(tracker, request, time);
    tm_tracker_enter(tracker, thread, thread.index == open->thread.index ? tm_request_resolve(request->outer) : NULL,
                     NULL);
}

struct tm_route_id tm_final_route(const struct tm_session *session, struct tm_route_id route)
{
    const struct tm_request_tracker *tracker = session->request_tracker;
    if (route.index & TM_ROUTE_IS_TICKET)
        route = tm_ticket_route(tracker->tickets, route);
    return tm_route_is_real(route) ? tracker->routes.final.at[route.index] : route;
}

static int oldest_first(const void *left, const void *right, void *unused)
{
    const struct tm_tracked_request *const *a = left, *const *b = right;
    return TM_COMPARE((*a)->serial, (*b)->serial);
}

static void close_open_requests(struct tm_request_tracker *tracker, bool trusts_offers)
{
    struct tm_session *session = tracker->session;
    TM_VEC(struct tm_tracked_request *) open = {0};
    TM_EACH(struct tm_tracked_request *, slot, &tracker->slots)
        if ((*slot)->serial)
            TM_PUSH(session->pool, &open, *slot);
    TM_SORT(session->pool, &open, oldest_first, NULL);
    TM_EACH(struct tm_tracked_request *, request, &open) {
        (*request)->open.is_open_at_end = true;
        (*request)->is_connection |= trusts_offers && (*request)->offers_upgrade;
        settle(tracker, *request, session->stream.last_active);
        close_request(tracker, *request, session->stream.last_active);
    }
}

void tm_tracker_finish(struct tm_request_tracker *tracker, bool trusts_offers)
{
    struct tm_session *session = tracker->session;
    struct tm_requests *requests = session->summary.requests;
    close_open_requests(tracker, trusts_offers);
    tm_tickets_finish(tracker->tickets);
    tm_route_table_finish(&tracker->routes);
    TM_EACH(const struct tm_route, route, &requests->routes)
        requests->open_at_end += route->open_at_end;
    TM_EACH(const struct tm_request_observer, observer, &tracker->observers)
        if (observer->routed)
            observer->routed(session, observer->state);
    TM_EACH_ROW(struct tm_total, total, &session->tally.totals)
        total->key.route = tm_final_route(session, total->key.route);
    tm_requests_sort(session->pool, requests);
}
