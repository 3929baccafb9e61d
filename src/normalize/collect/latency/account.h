/* account.h: charges each instant of an open request exactly once.
 *
 * Where an instant belongs is often known only later. Time on a thread is pending until that thread's next sample, and
 * time without a thread is pending until the next wait ends. Times are rounded to microseconds before they are
 * subtracted, so the charges add up to the request's duration.
 *
 * For example, a handler `Get` calls `Parse`, awaits a query, and then calls `Render`, which waits for a lock:
 *
 *   ms  event                              what the account does
 *    0  the request starts on thread 1     begins a slice of thread 1
 *    3  a sample of thread 1 in Parse      charges 3 ms to Get > Parse, on a thread
 *    4  Get awaits task 7                  charges 1 ms to the same place, the last seen; thread 1 yields
 *   24  the wait for 7 ends on thread 2    charges 20 ms to the await in Get, and begins a slice of thread 2
 *   26  thread 2 contends in Render        has 2 ms pending, and marks the slice as blocked
 *   31  the contention stops               charges 5 ms to Get > Render, blocked
 *   32  a sample of thread 2 in Render     charges the 2 + 1 ms that are pending to Get > Render, on a thread
 *   33  the request stops                  charges 1 ms to the same place
 *
 * That is 8 ms on a thread, 20 awaiting and 5 blocked. The stacks of thread 2 lack the callers of `Get`, so its places
 * refer to that of the await, which has them. Had a sample at 5 ms shown thread 1 still in the same work item, its
 * slice would have gone on, and taken the time since the await. */
#pragma once

#include "event/activity.h"
#include "event/call_events.h"
#include "normalize/session/latency_log.h"
#include "normalize/session/open_requests.h"

enum { TM_MOST_WAITS = 4096 }; /* of one request, since they are searched one by one */

/* An await, an outgoing call, or a delegate that waits for a thread. */
struct tm_task_wait {
    uint32_t task, waiter, host;
    uint32_t call;      /* the serial of the call that it is in, or 0 */
    uint32_t suspended; /* the task of runtime async that waits, in which case `task` is unknown; or 0 */
    uint32_t child;     /* the child task whose callers its places lack, or 0 */
    enum tm_request_state state;
    struct tm_thread_id thread;
    struct tm_place_id place;
    struct tm_place_id first_place; /* where its method first awaited, which has that method's callers */
};

typedef TM_VEC(struct tm_task_wait) tm_task_waits;

/* When the time that is pending passed. It need not fill this. */
struct tm_pending_span {
    int64_t start, end;
};

/* A time slice: a thread, from when it takes up a request until it leaves it. */
struct tm_slice {
    struct tm_thread_id thread;
    struct tm_place_id resumed; /* the place that has the callers of what it runs */
    struct tm_place_id seen;    /* its last sample, or else where it began */
    struct tm_place_id blocked; /* where it is blocked, while `blocks` is not 0 */
    unsigned blocks;            /* a lock or a task may in turn wait on a handle */
    uint32_t waiter, host, child, call;
    int64_t since;    /* when it was resumed */
    bool was_resumed; /* it runs a continuation or a task, whose end an event will tell */
    int64_t pending, pending_pause;
    struct tm_pending_span pending_span;
};

/* A task of runtime async that was created for the request, until callers.h has found what awaits it. */
struct tm_child_task {
    uint32_t task;
    struct tm_place_id first_place;
    int64_t creator_since; /* tells apart the slices that created children */
    bool is_finished;
    tm_latency_totals totals;
};

struct tm_child_finish {
    uint32_t task;
    struct tm_thread_id thread;
    int64_t time;
};

struct tm_held_time {
    struct tm_latency_key key;
    uint32_t child; /* it is part of the key */
    struct tm_latency_total total;
};

/* A statement, a span or a call of HTTP that has not ended. See calls.h. */
struct tm_open_call {
    uint32_t id;     /* a hash of what its start and its stop have in common */
    uint32_t serial; /* in its request, from 1 */
    uint32_t outer;  /* the serial of the call in which it was made, or 0 */
    enum tm_call_source source;
    struct tm_call_name name; /* so far */
    struct tm_place_id place;
    struct tm_activity_key activity;
    bool outlasts_activity; /* events inside it no longer have that id */
    bool is_of_driver;      /* it is a span that a command of EF Core began */
    bool has_inner_statement;
    int64_t start, inner_time;
    struct tm_table held; /* of struct tm_held_time, until its name is known */
};

struct tm_account {
    struct tm_session *session;
    struct tm_thread_id first_thread;
    struct tm_place_id first_place;
    int64_t time,
        paused;      /* the clocks of the trace and of its process's pauses, as far as they are charged or pending */
    int64_t pending; /* while no thread worked for it */
    struct tm_pending_span pending_span;
    TM_VEC(struct tm_slice) slices;
    tm_task_waits waits;
    TM_VEC(struct tm_open_call) calls; /* in the order of their starts */
    uint32_t last_call;
    struct tm_table call_totals;
    tm_task_waits http_calls;              /* A hash of a call's activity id serves as its task. */
    TM_VEC(struct tm_child_task) children; /* in the order of their creation */
    struct tm_child_finish last_finish;
    struct tm_table totals;
};

/* The time as accounts measure it. It stands still outside --from and --to if the pass cuts requests there. */
int64_t tm_account_clock(const struct tm_session *session, int64_t time);
/* `account` is zeroed, or has been closed; its memory is used again. */
void tm_account_open(struct tm_account *account, struct tm_session *session, const struct tm_open_request *request,
                     int64_t paused);
/* Call it before anything about the request changes. `paused` is the sum of its process's pauses so far. */
void tm_account_advance(struct tm_account *account, int64_t time, int64_t paused);
/* The child with this task, or NULL. */
struct tm_child_task *tm_account_child(const struct tm_account *account, uint32_t task);
/* The open call with this serial, or NULL. */
struct tm_open_call *tm_account_call(const struct tm_account *account, uint32_t serial);
/* Adds to the totals of that child task, or to the request's own if it has no such child. */
void tm_account_add(struct tm_account *account, uint32_t child, struct tm_latency_total part);
/* Gives the slice, which has none yet, the time without a thread that has passed since `time`. */
void tm_account_take_back(struct tm_account *account, struct tm_slice *slice, int64_t time);
/* The slice, or NULL. Adding or leaving one moves the others. */
struct tm_slice *tm_account_slice(const struct tm_account *account, struct tm_thread_id thread);
/* Charges the pending time of the slice to the place where it was last seen. */
void tm_account_charge_slice(struct tm_account *account, struct tm_slice *slice);
void tm_account_leave(struct tm_account *account, struct tm_slice *slice);
/* Charges the time without a thread to this wait. */
void tm_account_charge_wait(struct tm_account *account, const struct tm_task_wait *wait);
/* The same where no event has ended a wait: to the oldest wait or call, which it returns. If there is none, the time is
 * unseen, and it returns NULL. A suspended task does not count, since it may have gone on in steps that were lost. */
const struct tm_task_wait *tm_account_charge_oldest(struct tm_account *account);
void tm_account_charge_unseen(struct tm_account *account);
/* Charges what is still pending, and adds the totals to the session's log. */
void tm_account_close(struct tm_account *account, const struct tm_open_request *request);
