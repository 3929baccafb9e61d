/* counts.h: how many events of each name the chosen threads logged. */
#pragma once

#include "base/table.h"
#include "model/chosen.h"

/* A summary counts the whole trace, so under filters events are tallied again, by name and thread. */
struct tm_table tm_event_tally_make(struct tm_pool *pool);
/* The names must last as long as the tally. */
void tm_event_tally_add(struct tm_table *tally, const char *provider, const char *name, struct tm_thread_id thread);
/* Replaces the summary's counts with those of the chosen threads. */
void tm_keep_chosen_counts(struct tm_pool *pool, struct tm_summary *summary, const struct tm_chosen *choice,
                           const struct tm_table *tally);
