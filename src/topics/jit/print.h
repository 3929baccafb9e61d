/* print.h: the methods compiled and the time that took, by tier, module and method. */
#pragma once

#include "model/compilations.h"
#include "model/stack_tree.h"
#include "table/report.h"

/* The compilations must have their stacks. `rows` limits the modules and the methods. */
void tm_report_jit(struct tm_report *report, const struct tm_compilations *compilations,
                   const struct tm_stack_tree *tree, size_t rows);
