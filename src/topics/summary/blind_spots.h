/* blind_spots.h: what a recording cannot tell, and the commands that record it. */
#pragma once

#include "profiles/trace.h"
#include "topics/summary/summary.h"

/* Subjects that one command records are joined. */
tm_blind_spots tm_find_blind_spots(struct tm_trace *trace);
