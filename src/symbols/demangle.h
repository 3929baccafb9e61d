/* demangle.h: the names of ELF symbols, as a person reads them. */
#pragma once

#include "base/pool.h"

/* A C++ name comes back without its return type and arguments, or still mangled if it is invalid or too long. */
const char *tm_readable_name(struct tm_pool *pool, const char *raw);
