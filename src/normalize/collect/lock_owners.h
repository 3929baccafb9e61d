/* lock_owners.h: from the owner that a wait for a lock names to the system's id of that thread.
 *
 * Until .NET 10 the runtime writes the system's id. From .NET 11 it writes a managed id, in the same version of the
 * event. A trace may tell both the runtime and the ids only in its rundown, so ask when the pass has ended. */
#pragma once

#include "normalize/session/session.h"

struct tm_lock_owners {
    struct tm_table managed_ids;
};

struct tm_lock_owners tm_lock_owners_make(struct tm_pool *pool);
/* Takes, in order, the events that list managed threads. */
void tm_lock_owners_learn(struct tm_session *session, struct tm_lock_owners *owners, const struct tm_event *event);
/* The thread that `owner` meant at `time`, or 0 if the trace does not tell. */
uint32_t tm_lock_owner_tid(const struct tm_session *session, const struct tm_lock_owners *owners,
                           struct tm_process_id process, uint32_t owner, int64_t time);
