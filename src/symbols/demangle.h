/* demangle.h: the names of native symbols, as a person reads them. */
#pragma once

#include "base/pool.h"

/* A C++ name comes back without its return type and arguments, or still mangled if it is invalid or too long. */
const char *tm_readable_name(struct tm_pool *pool, const char *raw);

/* For a symbol of a PDB: the qualified name, without result or arguments; `symbol` itself if it is not decorated, or
 * not understood. Only on x86 does a C name start with an underscore that is not its own. */
const char *tm_undecorate(struct tm_pool *pool, const char *symbol, bool is_x86);
