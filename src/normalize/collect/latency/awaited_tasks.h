/* awaited_tasks.h: finds the request that waits for a task, or for a call, whose id then serves as a task's.
 * Its memory follows the waits and calls that are open. */
#pragma once

#include "normalize/collect/latency/account_table.h"

struct tm_awaited_tasks {
    const struct tm_account_table *accounts;
    struct tm_table tasks;
    size_t most_tasks; /* at this many, those of ended waits are forgotten */
};

struct tm_awaited_tasks tm_awaited_tasks_make(const struct tm_account_table *accounts);
void tm_awaited_tasks_add(struct tm_awaited_tasks *index, struct tm_account_ref waiter, uint32_t task);
/* The request that last began to wait for the task, or none. The wait may have ended since. */
struct tm_account_ref tm_awaited_tasks_find(const struct tm_awaited_tasks *index, struct tm_process_id process,
                                            uint32_t task);
