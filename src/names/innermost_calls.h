/* innermost_calls.h: what the innermost frames of a stack say that its thread is doing.
 *
 * A stack is read from its leaf, and on for as long as the caller decides. The thread waits if the frame at which the
 * reading stops is a TM_CALL_WAIT. */
#pragma once

#include "model/stack_tree.h"
#include "names/known_frames.h"

/* What the table says of the frame's name. A frame without a name is a wrapper, and [blocked] is a wait. */
enum tm_call_kind tm_call_of_frame(const struct tm_stack_tree *tree, uint32_t id);
bool tm_caller_decides(enum tm_call_kind call);
/* What the words in the name of any method suggest: TM_CALL_WAIT, TM_CALL_WORK or TM_CALL_UNKNOWN. */
enum tm_call_kind tm_call_suggested_by(const char *name);
