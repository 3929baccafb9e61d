/* scan.h: where unwind tables fail, the copy is searched for the nearest managed caller. */
#pragma once

#include "unwind/walk.h"

/* It notes a gap, since native frames may have been passed over. */
enum tm_table_step tm_step_without_rule(struct tm_walk *walk);
