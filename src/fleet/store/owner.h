/* owner.h: root writes to another user's folder as that user. So what it makes there belongs to the owner, and a link
 * that the owner put there leads it nowhere that the owner could not write. */
#pragma once

#include "base/error.h"
#include "base/pool.h"

/* From now until `pool` goes, this thread and the processes that it starts use files as the owner of `folder`. They
 * keep root's right to read any file, where the system grants that right by itself. A folder that is yet to be made
 * counts as that of the user who called sudo, if it will lie in one of theirs. For any user but root it does nothing.
 */
bool tm_act_as_owner(struct tm_pool *pool, const char *folder, struct tm_error *error);
