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
    if (!account->session)
        account->totals = tm_table_make(session->pool, sizeof(struct tm_latency_key), sizeof(struct tm_latency_total));
    *account = (struct tm_account){.session = session,
                                   .first_thread = request->thread,
                                   .time = tm_account_clock(session, request->start),
                                   .paused = paused,
                                   .stints = account->stints,
                                   .waits = account->waits,
                                   .calls = account->calls,
                                   .totals = account->totals};
}

static void charge(struct tm_account *account, struct tm_latency_key key, int64_t time)
{
    if (time <= 0)
        return;
    if (!account->session->tally.by_thread)
        key.thread = (struct tm_thread_id){0};
    struct tm_latency_total *total = tm_table_put(&account->totals, &key);
    total->count++;
    total->time = tm_add(total->time, time);
}

/* The thread that joined last, among those that are not blocked if there are any. */
static struct tm_stint *leading_stint(const struct tm_account *account)
{
    struct tm_stint *leader = NULL;
    TM_EACH(struct tm_stint, stint, &account->stints)
        if (!leader || leader->blocks || !stint->blocks)
            leader = stint;
    return leader;
}

void tm_account_advance(struct tm_account *account, int64_t time, int64_t paused)
{
    int64_t elapsed = TM_MAX(tm_account_clock(account->session, time) - account->time, 0);
    int64_t pause = TM_MIN(TM_MAX(paused - account->paused, 0), elapsed);
    account->time += elapsed;
    account->paused = paused;
    struct tm_stint *stint = leading_stint(account);
    if (!stint) {
        account->owed += elapsed;
    } else if (stint->blocks) {
        struct tm_latency_key key = {.place = stint->blocked, .thread = stint->thread, .state = TM_REQUEST_BLOCKED};
        key.host = account->calls.count ? stint->host : 0;
        charge(account, key, elapsed);
    } else {
        stint->owed += elapsed - pause;
        stint->owed_pause += pause;
    }
}

struct tm_stint *tm_account_stint(const struct tm_account *account, struct tm_thread_id thread)
{
    TM_EACH(struct tm_stint, stint, &account->stints)
        if (stint->thread.index == thread.index)
            return stint;
    return NULL;
}

void tm_account_settle(struct tm_account *account, struct tm_stint *stint)
{
    struct tm_latency_key key = {.place = stint->seen, .thread = stint->thread, .state = TM_REQUEST_ON_THREAD};
    charge(account, key, stint->owed);
    key.state = TM_REQUEST_PAUSED;
    charge(account, key, stint->owed_pause);
    stint->owed = stint->owed_pause = 0;
}

void tm_account_leave(struct tm_account *account, struct tm_stint *stint)
{
    tm_account_settle(account, stint);
    const struct tm_stint *last = &account->stints.at[--account->stints.count];
    memmove(stint, stint + 1, (size_t)(last - stint) * sizeof *stint);
}

void tm_account_charge_wait(struct tm_account *account, const struct tm_task_wait *wait)
{
    charge(
        account,
        (struct tm_latency_key){.place = wait->place, .thread = wait->thread, .host = wait->host, .state = wait->state},
        account->owed);
    account->owed = 0;
}

static void add_to_log(const struct tm_account *account, const struct tm_open_request *request)
{
    struct tm_latency_log *log = account->session->latency;
    if (request->among)
        log->slowest[request->among->slot].count = 0;
    TM_EACH_ROW(struct tm_latency_total, part, &account->totals) {
        struct tm_latency_key key = part->key;
        key.route = request->route;
        key.is_counted = request->is_counted;
        struct tm_latency_total *total = tm_table_put(&log->totals, &key);
        total->count = tm_add(total->count, part->count);
        total->time = tm_add(total->time, part->time);
        if (request->among)
            TM_PUSH(account->session->pool, &log->slowest[request->among->slot], *part);
    }
}

void tm_account_close(struct tm_account *account, const struct tm_open_request *request)
{
    while (account->stints.count)
        tm_account_leave(account, &account->stints.at[account->stints.count - 1]);
    struct tm_task_wait unseen = {
        .place = account->first_place, .thread = account->first_thread, .state = TM_REQUEST_UNSEEN};
    tm_account_charge_wait(account, account->waits.count ? account->waits.at : &unseen);
    account->waits.count = account->calls.count = 0;
    bool reaches_into_span = tm_route_is_real(request->route) && request->start < account->session->from;
    if (request->is_counted || reaches_into_span)
        add_to_log(account, request);
    tm_table_clear(&account->totals);
}
