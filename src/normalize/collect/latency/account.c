#include "normalize/collect/latency/account.h"

#include "base/number.h"

int64_t tm_account_clock(const struct tm_session *session, int64_t time)
{
    if (session->options.cuts_requests)
        time = TM_MIN(TM_MAX(time, session->from), session->to);
    return tm_whole_microseconds(TM_MAX(time, 0));
}

void tm_account_open(struct tm_account *account, struct tm_session *session, const struct tm_open_request *request,
                     int64_t paused)
{
    if (!account->session) {
        account->totals = tm_table_make(session->pool, sizeof(struct tm_latency_key), sizeof(struct tm_latency_total));
        account->call_totals = tm_table_make(session->pool, sizeof(struct tm_call_key), sizeof(struct tm_call_total));
    }
    *account = (struct tm_account){.session = session,
                                   .first_thread = request->thread,
                                   .time = tm_account_clock(session, request->start),
                                   .paused = paused,
                                   .slices = account->slices,
                                   .waits = account->waits,
                                   .http_calls = account->http_calls,
                                   .calls = account->calls,
                                   .call_totals = account->call_totals,
                                   .children = account->children,
                                   .totals = account->totals};
}

static struct tm_latency_total *total_of_child(struct tm_account *account, struct tm_child_task *child,
                                               struct tm_latency_key key)
{
    TM_EACH(struct tm_latency_total, total, &child->totals)
        if (memcmp(&total->key, &key, sizeof key) == 0)
            return total;
    if (child->totals.count == TM_MOST_WAITS) {
        tm_warn(account->session->stream.notes,
                "an async task has more than %d stacks; latency shows the later ones without its callers",
                TM_MOST_WAITS);
        return tm_table_put(&account->totals, &key);
    }
    TM_PUSH(account->session->pool, &child->totals, (struct tm_latency_total){.key = key});
    return &child->totals.at[child->totals.count - 1];
}

struct tm_child_task *tm_account_child(const struct tm_account *account, uint32_t task)
{
    if (!task)
        return NULL;
    TM_EACH(struct tm_child_task, child, &account->children)
        if (child->task == task)
            return child;
    return NULL;
}

void tm_account_add(struct tm_account *account, uint32_t child, struct tm_latency_total part)
{
    struct tm_child_task *holder = tm_account_child(account, child);
    struct tm_latency_total *total =
        holder ? total_of_child(account, holder, part.key) : tm_table_put(&account->totals, &part.key);
    tm_latency_add(account->session->latency, total, &part);
}

struct tm_open_call *tm_account_call(const struct tm_account *account, uint32_t serial)
{
    for (size_t i = account->calls.count; i > 0 && account->calls.at[i - 1].serial >= serial; i--)
        if (account->calls.at[i - 1].serial == serial)
            return &account->calls.at[i - 1];
    return NULL;
}

static void hold(struct tm_account *account, struct tm_open_call *call, struct tm_held_time part)
{
    if (!call->held.pool)
        call->held = tm_table_make(account->session->pool, offsetof(struct tm_held_time, child) + sizeof part.child,
                                   sizeof part);
    struct tm_held_time *held = tm_table_put(&call->held, &part);
    tm_latency_add(account->session->latency, &held->total, &part.total);
}

static struct tm_charge_list log_charge(struct tm_session *session, struct tm_pending_span span, int64_t time)
{
    if (!(session->options.needs & TM_NEED_EXTENTS))
        return (struct tm_charge_list){0};
    struct tm_latency_log *log = session->latency;
    TM_COVER(session->pool, &log->charges, 0);
    uint32_t index = (uint32_t)log->charges.count;
    TM_PUSH(session->pool, &log->charges,
            (struct tm_latency_charge){.start = span.start, .length = span.end - span.start, .time = time});
    return (struct tm_charge_list){.first = index, .last = index};
}

/* The key's `call` is the serial of an open call, not yet a name. */
static void charge(struct tm_account *account, uint32_t child, struct tm_latency_key key, int64_t time,
                   struct tm_pending_span span)
{
    if (time <= 0)
        return;
    if (!account->session->tally.by_thread)
        key.thread = (struct tm_thread_id){0};
    struct tm_open_call *call = key.call ? tm_account_call(account, key.call) : NULL;
    key.call = 0;
    struct tm_latency_total part = {
        .key = key, .count = 1, .time = time, .charges = log_charge(account->session, span, time)};
    if (call)
        hold(account, call, (struct tm_held_time){.key = key, .child = child, .total = part});
    else
        tm_account_add(account, child, part);
}

/* The thread that joined last, among those that are not blocked if there are any. */
static struct tm_slice *leading_slice(const struct tm_account *account)
{
    struct tm_slice *leader = NULL;
    TM_EACH(struct tm_slice, slice, &account->slices)
        if (!leader || leader->blocks || !slice->blocks)
            leader = slice;
    return leader;
}

/* `pending` is the time that `span` had before `step`. */
static void lengthen(struct tm_pending_span *span, int64_t pending, struct tm_pending_span step)
{
    if (!pending)
        span->start = step.start;
    if (step.end > step.start)
        span->end = step.end;
}

void tm_account_advance(struct tm_account *account, int64_t time, int64_t paused)
{
    int64_t elapsed = TM_MAX(tm_account_clock(account->session, time) - account->time, 0);
    int64_t pause = TM_MIN(TM_MAX(paused - account->paused, 0), elapsed);
    struct tm_pending_span step = {.start = account->time, .end = account->time + elapsed};
    account->time = step.end;
    account->paused = paused;
    struct tm_slice *slice = leading_slice(account);
    if (!slice) {
        lengthen(&account->pending_span, account->pending, step);
        account->pending += elapsed;
    } else if (slice->blocks) {
        struct tm_latency_key key = {.place = slice->blocked, .thread = slice->thread, .state = TM_REQUEST_BLOCKED};
        key.host = account->http_calls.count ? slice->host : 0;
        key.call = slice->call;
        charge(account, slice->child, key, elapsed, step);
    } else {
        lengthen(&slice->pending_span, slice->pending + slice->pending_pause, step);
        slice->pending += elapsed - pause;
        slice->pending_pause += pause;
    }
}

void tm_account_take_back(struct tm_account *account, struct tm_slice *slice, int64_t time)
{
    slice->pending = TM_MIN(account->pending, account->time - time);
    account->pending -= slice->pending;
    slice->pending_span = account->pending_span;
    slice->pending_span.start = account->pending_span.end -= slice->pending;
}

struct tm_slice *tm_account_slice(const struct tm_account *account, struct tm_thread_id thread)
{
    TM_EACH(struct tm_slice, slice, &account->slices)
        if (slice->thread.index == thread.index)
            return slice;
    return NULL;
}

void tm_account_charge_slice(struct tm_account *account, struct tm_slice *slice)
{
    struct tm_latency_key key = {
        .place = slice->seen, .thread = slice->thread, .call = slice->call, .state = TM_REQUEST_ON_THREAD};
    charge(account, slice->child, key, slice->pending, slice->pending_span);
    key.state = TM_REQUEST_PAUSED;
    charge(account, slice->child, key, slice->pending_pause, slice->pending_span);
    slice->pending = slice->pending_pause = 0;
}

void tm_account_leave(struct tm_account *account, struct tm_slice *slice)
{
    tm_account_charge_slice(account, slice);
    const struct tm_slice *last = &account->slices.at[--account->slices.count];
    memmove(slice, slice + 1, (size_t)(last - slice) * sizeof *slice);
}

void tm_account_charge_wait(struct tm_account *account, const struct tm_task_wait *wait)
{
    charge(
        account, wait->child,
        (struct tm_latency_key){
            .place = wait->place, .thread = wait->thread, .host = wait->host, .call = wait->call, .state = wait->state},
        account->pending, account->pending_span);
    account->pending = 0;
}

void tm_account_charge_unseen(struct tm_account *account)
{
    struct tm_task_wait unseen = {
        .place = account->first_place, .thread = account->first_thread, .state = TM_REQUEST_UNSEEN};
    tm_account_charge_wait(account, &unseen);
}

static const struct tm_task_wait *oldest_wait(const struct tm_account *account)
{
    TM_EACH(const struct tm_task_wait, wait, &account->waits)
        if (!wait->suspended)
            return wait;
    return account->http_calls.count ? account->http_calls.at : NULL;
}

const struct tm_task_wait *tm_account_charge_oldest(struct tm_account *account)
{
    const struct tm_task_wait *oldest = oldest_wait(account);
    if (oldest)
        tm_account_charge_wait(account, oldest);
    else
        tm_account_charge_unseen(account);
    return oldest;
}

static void log_request(const struct tm_account *account, const struct tm_open_request *request)
{
    struct tm_pool *pool = account->session->pool;
    struct tm_latency_log *log = account->session->latency;
    TM_EACH_ROW(const struct tm_latency_total, part, &account->totals)
        for (uint32_t i = part->charges.first; i; i = log->charges.at[i].next)
            log->charges.at[i].request = (uint32_t)log->requests.count;
    TM_PUSH(pool, &log->requests,
            (struct tm_logged_request){
                .route = request->route, .start = request->start, .duration = request->end - request->start});
}

static void add_to_log(const struct tm_account *account, const struct tm_open_request *request, bool adds_time)
{
    struct tm_latency_log *log = account->session->latency;
    TM_EACH_ROW(const struct tm_latency_total, total, &account->totals) {
        struct tm_latency_total part = *total;
        part.key.route = request->route;
        part.key.is_counted = request->is_counted;
        if (!adds_time)
            part.count = part.time = 0;
        tm_latency_add(log, tm_table_put(&log->totals, &part.key), &part);
    }
}

static void keep_among_slowest(const struct tm_account *account, const struct tm_request *among)
{
    tm_latency_totals *parts = &account->session->latency->slowest[among->slot];
    parts->count = 0;
    TM_EACH_ROW(const struct tm_latency_total, part, &account->totals)
        TM_PUSH(account->session->pool, parts, *part);
}

/* Nothing was seen to await these children, so their time stays without callers. */
static void release_children(struct tm_account *account)
{
    TM_EACH(struct tm_child_task, child, &account->children) {
        TM_EACH(const struct tm_latency_total, total, &child->totals)
            tm_account_add(account, 0, *total);
        tm_release(account->session->pool, child->totals.at);
    }
    account->children.count = 0;
}

void tm_account_close(struct tm_account *account, const struct tm_open_request *request)
{
    while (account->slices.count)
        tm_account_leave(account, &account->slices.at[account->slices.count - 1]);
    tm_account_charge_oldest(account);
    account->waits.count = account->http_calls.count = 0;
    release_children(account);
    bool is_cut =
        request->start < account->session->from || (request->is_open_at_end && account->session->options.to.given);
    bool keeps_extents = account->session->options.needs & TM_NEED_EXTENTS;
    if (request->is_counted && keeps_extents)
        log_request(account, request);
    if (request->is_counted || (is_cut && tm_route_is_real(request->route)))
        add_to_log(account, request, true);
    else if (request->is_open_at_end && keeps_extents && tm_route_is_real(request->route))
        add_to_log(account, request, false);
    if (request->among)
        keep_among_slowest(account, request->among);
    tm_table_clear(&account->totals);
}
