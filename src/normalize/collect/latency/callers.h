/* callers.h: finds the callers of a request's tasks of runtime async.
 *
 * The async profiler logs the methods of one task, and not what awaits that task. That shows only when the task ends
 * and its thread wakes the waiter. So the account holds a task's time until then, and moves it under the waiter's
 * place. */
#pragma once

#include "normalize/collect/latency/account.h"

/* `creator` is the slice in which the task first awaited, at `place`. */
void tm_callers_add_child(struct tm_account *account, uint32_t task, const struct tm_slice *creator,
                          struct tm_place_id place);
void tm_callers_finish_child(struct tm_account *account, uint32_t task, struct tm_thread_id thread, int64_t time);
/* Call it for each await that ends. If the end of a child woke it, it is the caller of that child. */
void tm_callers_take_wake(struct tm_account *account, const struct tm_task_wait *wait, struct tm_thread_id thread,
                          int64_t time);
