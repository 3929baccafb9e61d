/* snapshot_choice.h: the --snapshot of the commands that compare, which may name several snapshots of a heap. */
#pragma once

#include "cli/call.h"

/* For a tm_ids, which gets the numbers. */
extern const struct tm_option tm_snapshot_list_table[];

/* Fails if several numbers cannot be dealt out to several files, one each. */
bool tm_check_snapshot_list(const struct tm_call *call, tm_ids numbers, struct tm_error *error);
/* The numbers for the operand at this place: all of them if it is the only one. At least one, where 0 is the last. */
tm_ids tm_snapshots_of_operand(const struct tm_call *call, tm_ids numbers, size_t place);
