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
    total->count = tm_add(total->count, part.count);
    total->time = tm_add(total->time, part.time);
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
        call->held = tm_table_make(account->session->pool, offsetof(struct tm_held_time, count), sizeof part);
    struct tm_held_time *held = tm_table_put(&call->held, &part);
    held->count++;
    held->time = tm_add(held->time, part.time);
}

/* The key's `call` is the serial of an open call, not yet a name. */
static void charge(struct tm_account *account, uint32_t child, struct tm_latency_key key, int64_t time)
{
    if (time <= 0)
        return;
    if (!account->session->tally.by_thread)
        key.thread = (struct tm_thread_id){0};
    struct tm_open_call *call = key.call ? tm_account_call(account, key.call) : NULL;
    key.call = 0;
    if (call)
        hold(account, call, (struct tm_held_time){.key = key, .child = child, .time = time});
    else
        tm_account_add(account, child, (struct tm_latency_total){.key = key, .count = 1, .time = time});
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

void tm_account_advance(struct tm_account *account, int64_t time, int64_t paused)
{
    int64_t elapsed = TM_MAX(tm_account_clock(account->session, time) - account->time, 0);
    int64_t pause = TM_MIN(TM_MAX(paused - account->paused, 0), elapsed);
    account->time += elapsed;
    account->paused = paused;
    struct tm_slice *slice = leading_slice(account);
    if (!slice) {
        account->pending += elapsed;
    } else if (slice->blocks) {
        struct tm_latency_key key = {.place = slice->blocked, .thread = slice->thread, .state = TM_REQUEST_BLOCKED};
        key.host = account->http_calls.count ? slice->host : 0;
        key.call = slice->call;
        charge(account, slice->child, key, elapsed);
    } else {
        slice->pending += elapsed - pause;
        slice->pending_pause += pause;
    }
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
    charge(account, slice->child, key, slice->pending);
    key.state = TM_REQUEST_PAUSED;
    charge(account, slice->child, key, slice->pending_pause);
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
        account->pending);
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

static void add_to_log(const struct tm_account *account, const struct tm_open_request *request)
{
    struct tm_latency_log *log = account->session->latency;
    TM_EACH_ROW(struct tm_latency_total, part, &account->totals) {
        struct tm_latency_key key = part->key;
        key.route = request->route;
        key.is_counted = request->is_counted;
        struct tm_latency_total *total = tm_table_put(&log->totals, &key);
        total->count = tm_add(total->count, part->count);
        total->time = tm_add(total->time, part->time);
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
    if (request->is_counted || (is_cut && tm_route_is_real(request->route)))
        add_to_log(account, request);
    if (request->among)
        keep_among_slowest(account, request->among);
    tm_table_clear(&account->totals);
}
