/* account.h: charges each instant of an open request exactly once.
 *
 * Where an instant belongs is often known only later. Time on a thread is owed until that thread's next sample, and
 * time without a thread is owed until the next wait ends. Times are rounded to microseconds before they are
 * subtracted, so the charges add up to the request's duration. */
#pragma once

#include "normalize/session/latency_log.h"
#include "normalize/session/requests.h"

enum { TM_MOST_WAITS = 4096 }; /* of one request, since they are searched one by one */

/* An await, an outgoing call, or a delegate that waits for a thread. */
struct tm_task_wait {
    uint32_t task, waiter, host;
    uint32_t suspended; /* the task of runtime async that waits, in which case `task` is unknown; or 0 */
    uint32_t child;     /* the child task whose callers its places lack, or 0 */
    enum tm_request_state state;
    struct tm_thread_id thread;
    struct tm_place_id place;
    struct tm_place_id first_place; /* where its method first awaited, which has that method's callers */
};

typedef TM_VEC(struct tm_task_wait) tm_task_waits;

/* A thread, from when it takes up a request until it leaves it. */
struct tm_stint {
    struct tm_thread_id thread;
    struct tm_place_id resumed; /* the place that has the callers of what it runs */
    struct tm_place_id seen;    /* its last sample, or else where it began */
    struct tm_place_id blocked; /* where it is blocked, while `blocks` is not 0 */
    unsigned blocks;            /* a lock or a task may in turn wait on a handle */
    uint32_t waiter, host, child;
    int64_t since;    /* when it was resumed */
    bool was_resumed; /* it runs a continuation or a task, whose end an event will tell */
    int64_t owed, owed_pause;
};

/* A task of runtime async that was created for the request, until callers.h has found what awaits it. */
struct tm_child_task {
    uint32_t task;
    struct tm_place_id first_place;
    int64_t creator_since; /* tells apart the stints that created children */
    bool is_finished;
    tm_latency_totals totals;
};

struct tm_child_finish {
    uint32_t task;
    struct tm_thread_id thread;
    int64_t time;
};

struct tm_account {
    struct tm_session *session;
    struct tm_thread_id first_thread;
    struct tm_place_id first_place;
    int64_t time, paused; /* the clocks of the trace and of its process's pauses, as far as they are charged or owed */
    int64_t owed;         /* while no thread worked for it */
    TM_VEC(struct tm_stint) stints;
    tm_task_waits waits;
    tm_task_waits calls;                   /* of HTTP. A hash of a call's activity id serves as its task. */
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
/* Adds to the totals of that child task, or to the request's own if it has no such child. */
void tm_account_add(struct tm_account *account, uint32_t child, struct tm_latency_total part);
/* The stint, or NULL. Adding or leaving one moves the others. */
struct tm_stint *tm_account_stint(const struct tm_account *account, struct tm_thread_id thread);
/* Charges what the stint owes to the place where it was last seen. */
void tm_account_settle(struct tm_account *account, struct tm_stint *stint);
void tm_account_leave(struct tm_account *account, struct tm_stint *stint);
/* Charges the time without a thread to this wait. */
void tm_account_charge_wait(struct tm_account *account, const struct tm_task_wait *wait);
/* The same where no event has ended a wait: to the oldest wait or call, which it returns. If there is none, the time is
 * unseen, and it returns NULL. A suspended task does not count, since it may have gone on in steps that were lost. */
const struct tm_task_wait *tm_account_charge_oldest(struct tm_account *account);
void tm_account_charge_unseen(struct tm_account *account);
/* Charges what is still owed, and adds the totals to the session's log. */
void tm_account_close(struct tm_account *account, const struct tm_open_request *request);
