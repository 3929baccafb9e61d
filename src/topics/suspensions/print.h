/* print.h: suspensions by reason, the slow ones in full, heap counts and GC handles. */
#pragma once

#include "model/chosen.h"
#include "model/stack_tree.h"
#include "model/suspensions.h"
#include "table/report.h"

/* Shows what belongs to the chosen processes and threads, with the `rows` slowest suspensions, which must have their
 * stacks. */
void tm_report_suspensions(struct tm_report *report, const struct tm_suspensions *suspensions,
                           const struct tm_chosen *choice, const struct tm_stack_tree *tree, size_t rows);
