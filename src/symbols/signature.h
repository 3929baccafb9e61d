/* signature.h: a perf map writes a method's parameters as IL does, and the runtime's events write them otherwise. */
#pragma once

#include "base/pool.h"

/* From `(string,valuetype A.B/C&,uint8[])`, without assemblies, to `(class System.String,value class C&,unsigned
 * int8[])`. */
const char *tm_arguments_as_in_events(struct tm_pool *pool, const char *arguments);
