/* own_modules.h: tells the modules of the traced programs from the packages that they use. */
#pragma once

#include "model/stack_tree.h"
#include "normalize/session/session.h"

/* Notes in `tree` which managed modules are own code: the entry assembly of a process, and what was built with it.
 * The modules of a process whose program cannot be found stay unjudged. */
void tm_find_own_modules(struct tm_session *session, struct tm_stack_tree *tree);
