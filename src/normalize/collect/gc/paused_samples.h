/* paused_samples.h: tallies the part of each CPU sample's time that fell in a pause of its process.
 *
 * A sample stands for the time before it. One that comes during a suspension waits here, since only later events say
 * whether that was a collection's pause. So no timeline of all samples is needed. */
#pragma once

#include "normalize/session/session.h"

/* Of one process. It starts zeroed. */
struct tm_paused_samples {
    TM_VEC(struct tm_past_pause) pauses; /* in order, and without overlaps */
    TM_VEC(struct tm_addition) waiting;
};

/* Pauses must come in the order of their ends. */
void tm_paused_samples_add_pause(struct tm_session *session, struct tm_paused_samples *samples, int64_t begin,
                                 int64_t end);
/* Takes a CPU sample of the kernel, after its own collector has. */
void tm_paused_samples_take(struct tm_session *session, struct tm_paused_samples *samples, const struct tm_event *event,
                            bool is_suspended);
/* Tallies the samples that wait. */
void tm_paused_samples_flush(struct tm_session *session, struct tm_paused_samples *samples);
