/* account_table.h: the accounts of the requests that are open. */
#pragma once

#include "normalize/collect/latency/account.h"
#include "normalize/collect/latency/pause_clock.h"

/* An open request. Its slot is used again, so the serial number tells whether it is still the same. */
struct tm_account_ref {
    uint64_t serial; /* 0 is none */
    uint32_t slot;
};

struct tm_account_slot {
    uint64_t serial; /* 0 once its request has ended */
    struct tm_process_id process;
    struct tm_account account;
};

/* Start with `session`, here and in `pauses`. Set `now` for each event. */
struct tm_account_table {
    struct tm_session *session;
    struct tm_pause_clock pauses;
    int64_t now;
    uint64_t last_serial;
    TM_VEC(struct tm_account_slot) slots;
};

/* Opening an account may move the others. */
struct tm_account_ref tm_account_table_open(struct tm_account_table *accounts, const struct tm_open_request *request);
void tm_account_table_close(struct tm_account_table *accounts, const struct tm_open_request *request);
/* `request` may be NULL. */
struct tm_account_ref tm_account_table_ref(const struct tm_account_table *accounts,
                                           const struct tm_open_request *request);
/* The account, brought up to now; NULL if its request has ended. */
struct tm_account *tm_account_of(struct tm_account_table *accounts, struct tm_account_ref ref);
