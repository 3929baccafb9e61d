/* start_up.h: measures what a program waited for while it started. */
#pragma once

#include "topics/jit/callers.h"
#include "topics/jit/jit.h"
#include "topics/topic.h"

void tm_plan_start_up(struct tm_pool *pool, const struct tm_question *question, struct tm_read_options *read);
/* Of the chosen process whose start cost the most. NULL if the trace has no runtime's start. */
const struct tm_start_up *tm_measure_start_up(struct tm_caller_namer *namer, const struct tm_question *question);
