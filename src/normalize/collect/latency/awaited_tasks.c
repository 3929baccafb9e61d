#include "normalize/collect/latency/awaited_tasks.h"

enum { SPARE_TASKS = 4096 };

struct task_key {
    struct tm_process_id process;
    uint32_t task;
};

struct awaited_task {
    struct task_key key;
    struct tm_account_ref waiter;
};

struct tm_awaited_tasks tm_awaited_tasks_make(const struct tm_account_table *accounts)
{
    struct tm_table tasks =
        tm_table_make(accounts->session->pool, sizeof(struct task_key), sizeof(struct awaited_task));
    return (struct tm_awaited_tasks){.accounts = accounts, .tasks = tasks};
}

static void put(struct tm_awaited_tasks *index, struct tm_account_ref waiter, uint32_t task)
{
    struct task_key key = {.process = index->accounts->slots.at[waiter.slot].process, .task = task};
    struct awaited_task *awaited = tm_table_put(&index->tasks, &key);
    awaited->waiter = waiter;
}

static void forget_ended_waits(struct tm_awaited_tasks *index)
{
    const struct tm_account_table *accounts = index->accounts;
    tm_table_clear(&index->tasks);
    for (uint32_t i = 0; i < accounts->slots.count; i++) {
        const struct tm_account_slot *slot = &accounts->slots.at[i];
        TM_EACH(const struct tm_task_wait, wait, &slot->account.waits)
            put(index, (struct tm_account_ref){.serial = slot->serial, .slot = i}, wait->task);
        TM_EACH(const struct tm_open_call, call, &slot->account.calls)
            put(index, (struct tm_account_ref){.serial = slot->serial, .slot = i}, call->id);
    }
    index->most_tasks = 2 * (size_t)index->tasks.count + accounts->slots.count + SPARE_TASKS;
}

void tm_awaited_tasks_add(struct tm_awaited_tasks *index, struct tm_account_ref waiter, uint32_t task)
{
    if (index->tasks.count >= index->most_tasks)
        forget_ended_waits(index);
    put(index, waiter, task);
}

struct tm_account_ref tm_awaited_tasks_find(const struct tm_awaited_tasks *index, struct tm_process_id process,
                                            uint32_t task)
{
    struct task_key key = {.process = process, .task = task};
    const struct awaited_task *awaited = tm_table_find(&index->tasks, &key);
    return awaited ? awaited->waiter : (struct tm_account_ref){0};
}
