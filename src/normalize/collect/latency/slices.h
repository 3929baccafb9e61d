/* slices.h: which request each thread works for. A thread has at most one slice, which is in that request's account. */
#pragma once

#include "normalize/collect/latency/account_table.h"

/* Start with the first field. */
struct tm_slices {
    struct tm_account_table *accounts;
    TM_VEC(struct tm_thread_work) threads;
    struct tm_frames sampled_frames, yield_frames;
};

/* The slice's thread leaves what it did and takes up the request. NULL if that has ended. */
struct tm_slice *tm_slices_join(struct tm_slices *slices, struct tm_account_ref ref, struct tm_slice slice);
/* The slice of a thread that logged an event of this request, or NULL. If it had yielded, it rejoins. */
struct tm_slice *tm_slices_confirm(struct tm_slices *slices, struct tm_account_ref ref, struct tm_thread_id id);
/* The account that the thread works for, or NULL. */
struct tm_account *tm_slices_account(struct tm_slices *slices, struct tm_thread_id id);

/* No event says that the thread which started a request has left it. So it counts as gone after each await, until an
 * event or a sample shows that it went on. */
void tm_slices_yield(struct tm_slices *slices, struct tm_thread_id id, const struct tm_event *await);
/* A sample decides whether a thread that has yielded went on. */
void tm_slices_take_sample(struct tm_slices *slices, struct tm_thread_id id, struct tm_stack_handle stack);

/* The thread sets its work aside to run `task` or its continuation, and later goes back to that work. */
void tm_slices_interrupt(struct tm_slices *slices, struct tm_thread_id id, uint32_t task);
void tm_slices_end_interruption(struct tm_slices *slices, struct tm_thread_id id, uint32_t task);

/* The thread waits for `task`, as in Task.Wait. Ending returns false if that is not its innermost such wait. */
void tm_slices_begin_blocking(struct tm_slices *slices, struct tm_thread_id id, uint32_t task);
bool tm_slices_end_blocking(struct tm_slices *slices, struct tm_thread_id id, uint32_t task);
