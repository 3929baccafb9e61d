/* undecorate.h: readable names from those that Microsoft's compilers give to the linker. */
#pragma once

#include "base/pool.h"

/* The qualified name, without result or arguments; `symbol` itself if it is not decorated, or not understood.
 * Only on x86 does a C name start with an underscore that is not its own. */
const char *tm_undecorate(struct tm_pool *pool, const char *symbol, bool is_x86);
