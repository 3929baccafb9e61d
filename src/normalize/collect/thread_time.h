/* thread_time.h: adds a stretch of a thread's time, running or blocked, to the totals that come from switches. */
#pragma once

#include "normalize/session/place.h"

/* Fills in the key's route, and its site if it has none. */
void tm_charge_thread_time(struct tm_session *session, struct tm_tally_key key, int64_t from, int64_t to);
