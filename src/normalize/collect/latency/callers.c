#include "normalize/collect/latency/callers.h"

#include "normalize/collect/latency/places.h"

/* A thread wakes a waiter within microseconds, unless the sampler stops it in between. */
enum { LONGEST_WAKE_NS = 500000 };

/* Moves the time of the children from `first` to `last` under the waiter, and forgets them. */
static void adopt(struct tm_account *account, struct tm_child_task *first, struct tm_child_task *last,
                  const struct tm_task_wait *waiter)
{
    for (struct tm_child_task *child = first; child <= last; child++) {
        struct tm_child_task adopted = *child;
        *child = (struct tm_child_task){0};
        TM_EACH(const struct tm_latency_total, total, &adopted.totals) {
            struct tm_latency_total moved = *total;
            moved.key.place = tm_place_under(waiter->place, account->session, total->key.place);
            tm_account_add(account, waiter->child, moved);
        }
        tm_release(account->session->pool, adopted.totals.at);
    }
    const struct tm_child_task *end = account->children.at + account->children.count;
    memmove(first, last + 1, (size_t)(end - (last + 1)) * sizeof *first);
    account->children.count -= (size_t)(last + 1 - first);
}

/* Its time goes to the request without callers. */
static void forget_oldest(struct tm_account *account)
{
    if (!account->children.at->is_finished)
        tm_warn(account->session->stream.notes,
                "a request has more than %d async tasks at once; latency shows the earlier ones without their callers",
                TM_MOST_WAITS);
    adopt(account, account->children.at, account->children.at, &(struct tm_task_wait){0});
}

void tm_callers_add_child(struct tm_account *account, uint32_t task, const struct tm_slice *creator,
                          struct tm_place_id place)
{
    if (account->children.count == TM_MOST_WAITS)
        forget_oldest(account);
    TM_PUSH(account->session->pool, &account->children,
            (struct tm_child_task){.task = task, .first_place = place, .creator_since = creator->since});
}

void tm_callers_finish_child(struct tm_account *account, uint32_t task, struct tm_thread_id thread, int64_t time)
{
    struct tm_child_task *child = tm_account_child(account, task);
    if (!child)
        return;
    child->is_finished = true;
    account->last_finish = (struct tm_child_finish){.task = task, .thread = thread, .time = time};
}

/* A state machine's wait names its task. Otherwise the waiter is what the child's thread resumed next, and at once. A
 * task that waits where the child did is another call of the same method. */
static struct tm_child_task *waker_of(const struct tm_account *account, const struct tm_task_wait *wait,
                                      struct tm_thread_id thread, int64_t time)
{
    struct tm_child_task *named = tm_account_child(account, wait->task);
    if (named)
        return named;
    struct tm_child_finish finish = account->last_finish;
    if (!finish.task || finish.thread.index != thread.index || time - finish.time > LONGEST_WAKE_NS)
        return NULL;
    struct tm_child_task *child = tm_account_child(account, finish.task);
    return child && child->first_place.index != wait->place.index ? child : NULL;
}

/* Under Task.WhenAll only the last child wakes the waiter. The others were created beside it, and have finished. */
static bool is_awaited_with(const struct tm_child_task *other, const struct tm_child_task *waker)
{
    return other->is_finished && other->creator_since == waker->creator_since;
}

void tm_callers_take_wake(struct tm_account *account, const struct tm_task_wait *wait, struct tm_thread_id thread,
                          int64_t time)
{
    struct tm_child_task *waker = waker_of(account, wait, thread, time);
    if (account->last_finish.thread.index == thread.index)
        account->last_finish.task = 0;
    if (!waker)
        return;
    struct tm_child_task *first = waker, *last = waker;
    while (first > account->children.at && is_awaited_with(first - 1, waker))
        first--;
    while (last + 1 < account->children.at + account->children.count && is_awaited_with(last + 1, waker))
        last++;
    adopt(account, first, last, wait);
}
