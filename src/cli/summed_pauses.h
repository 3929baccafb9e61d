/* summed_pauses.h: `gc` on several traces, or on the GC tables that a batch stored. */
#pragma once

#include "cli/inputs.h"
#include "topics/gc/groups.h"

/* Reads the operands into `sum`, and finishes it. Without --by, each trace is a group. */
bool tm_call_summed_pauses(struct tm_call *call, struct tm_input_options *inputs, struct tm_read_options *read,
                           struct tm_pause_groups *sum, struct tm_error *error);
