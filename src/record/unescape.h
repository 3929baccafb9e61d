/* unescape.h: the backslash escapes of .NET's Regex.Unescape, which dotnet-trace applies to a provider's arguments. */
#pragma once

#include "base/pool.h"

/* NULL, with a usage error, for an escape that has no meaning or stands for a zero. */
const char *tm_unescape(struct tm_pool *pool, const char *text, struct tm_error *error);
