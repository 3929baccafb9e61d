/* lock_turns.h: who held one lock when, and how long threads waited behind each holder.
 *
 * A holder's sample stands for the time until its next one, and its first also for the start of its turn. So a sample
 * taken just after the lock was let go weighs little. A wait uses only the samples that were taken during it.
 *
 * A wait that ends only notes when the queue grew and shrank by it. One sweep later charges each holder for the length
 * of the queue, so the cost follows the number of waits plus that of samples, and not their product. */
#pragma once

#include "normalize/session/session.h"

/* Start with zeros. It is empty again after tm_lock_turns_close, and keeps its memory. */
struct tm_lock_turns {
    struct tm_process_id process;
    bool has_unmapped_owner;
    TM_VEC(struct tm_lock_entry) log;
    size_t dropped; /* entries that came before those in `log` */
    TM_VEC(struct tm_queue_change) changes;
    size_t kept; /* entries and changes that the last sweep left */
    int64_t swept_until, queue_length;
    struct tm_held_times *sums; /* of `log`; NULL until a long wait needs them */
};

/* Many waits that each saw many different holders make more pairs than the trace has bytes. Once the steps are used
 * up, such a wait goes whole to the holder at its middle. Only TM_FROM_HELD_WAITS is affected. */
struct tm_pairing_limit {
    uint64_t steps_left, undivided_waits;
};

/* A wait that has ended. */
struct tm_lock_wait {
    struct tm_tally_key waiter;
    size_t first_entry; /* from tm_lock_turns_next, at its start */
    int64_t start, end; /* of its events */
    int64_t duration;   /* as it was measured */
    bool has_unmapped_owner;
};

/* `sample` has its final route. */
void tm_lock_turns_sample(struct tm_session *session, struct tm_lock_turns *turns, struct tm_tally_key sample,
                          int64_t time);
void tm_lock_turns_hand_over(struct tm_session *session, struct tm_lock_turns *turns, int64_t time);
/* The number of the first entry that a wait which starts now will see. */
size_t tm_lock_turns_next(const struct tm_lock_turns *turns);
void tm_lock_turns_add_wait(struct tm_session *session, struct tm_lock_turns *turns, const struct tm_lock_wait *wait,
                            struct tm_pairing_limit *limit);
/* Charges and forgets what lies before the oldest wait that is still open, if enough has piled up. */
void tm_lock_turns_trim(struct tm_session *session, struct tm_lock_turns *turns, const struct tm_lock_wait *oldest);
/* Call it when no wait is open. */
void tm_lock_turns_close(struct tm_session *session, struct tm_lock_turns *turns);
