/* companions.h: the files that an archive holds beside its traces, such as PDBs. Each trace may ask for them again, and
 * going back in an archive starts it over, so they are unpacked once and kept for as long as the input is.
 * Those of a small nested archive are not kept for its own traces. */
#pragma once

#include "io/input.h"

typedef TM_VEC(const struct tm_member *) tm_member_list;

/* The members whose last part is `name`, in any case, in the order of the archives. */
tm_member_list tm_companions_named(struct tm_input *input, const char *name);
/* Those of them that lie nearest to the trace that was opened last: below the innermost of its folders and archives
 * that has any. It is empty if all are equally near. */
tm_member_list tm_companions_near(struct tm_input *input, const char *name);
/* As tm_member_open. A source that is seekable stays usable while other members are opened. */
struct tm_source *tm_companion_open(struct tm_input *input, const struct tm_member *member, struct tm_pool *pool,
                                    struct tm_error *error);
/* Unpacks these in one pass, in the order of the archives, before any companion is opened. It stops at a failure. */
void tm_companions_keep(struct tm_input *input, tm_member_list members);
bool tm_companion_is_kept(const struct tm_input *input, const struct tm_member *member);
