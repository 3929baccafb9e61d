/* source_name.h: a frame's name as its programmer wrote it, which is the same in every build and process. */
#pragma once

#include "base/text.h"

/* Appends the source name for a full or short name, or for a [type] leaf. Anything that is not managed code, such as a
 * native function or a mark, is appended as it is, and so is a source name. */
void tm_put_source_name(struct tm_text *out, const char *name);
/* Whether a compiler or the runtime made up a part of `name`, so that it may differ in another build or process. */
bool tm_is_generated_name(const char *name);
