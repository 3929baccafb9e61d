#include "normalize/collect/latency/account_table.h"

#include "normalize/collect/latency/calls.h"

struct tm_account_ref tm_account_table_ref(const struct tm_account_table *accounts,
                                           const struct tm_open_request *request)
{
    if (!request || request->slot >= accounts->slots.count)
        return (struct tm_account_ref){0};
    return (struct tm_account_ref){.serial = accounts->slots.at[request->slot].serial, .slot = request->slot};
}

struct tm_account *tm_account_of(struct tm_account_table *accounts, struct tm_account_ref ref)
{
    if (!ref.serial || accounts->slots.at[ref.slot].serial != ref.serial)
        return NULL;
    struct tm_account_slot *slot = &accounts->slots.at[ref.slot];
    tm_account_advance(&slot->account, accounts->now,
                       tm_pause_clock_read(&accounts->pauses, slot->process, accounts->now));
    return &slot->account;
}

struct tm_account_ref tm_account_table_open(struct tm_account_table *accounts, const struct tm_open_request *request)
{
    accounts->now = request->start;
    TM_COVER(accounts->session->pool, &accounts->slots, request->slot);
    struct tm_account_slot *slot = &accounts->slots.at[request->slot];
    slot->serial = ++accounts->last_serial;
    slot->process = request->process;
    int64_t paused = tm_pause_clock_read(&accounts->pauses, request->process, accounts->now);
    tm_account_open(&slot->account, accounts->session, request, paused);
    return tm_account_table_ref(accounts, request);
}

void tm_account_table_close(struct tm_account_table *accounts, const struct tm_open_request *request)
{
    accounts->now = request->end;
    struct tm_account *account = tm_account_of(accounts, tm_account_table_ref(accounts, request));
    if (!account)
        return;
    tm_calls_close(account, request);
    tm_account_close(account, request);
    accounts->slots.at[request->slot].serial = 0;
}
