/* providers.h: the providers that a session turns on, from the text that dotnet-trace takes. */
#pragma once

#include "base/notes.h"
#include "base/pool.h"
#include "base/vec.h"

struct tm_event_ids {
    const uint32_t *at;
    size_t count;
};

struct tm_provider {
    const char *name;
    const char *arguments; /* as the runtime takes them: without escapes, and quoted only where it must be */
    uint64_t keywords;
    uint32_t level;
    struct tm_event_ids skipped; /* not to be written, whatever their keywords. Runtimes before .NET 10 write them */
};
typedef TM_VEC(struct tm_provider) tm_providers;

/* Adds NAME[:KEYWORDS[:LEVEL[:KEY=VALUE;...]]],... as dotnet-trace reads it, except that a comma may stand between
 * quotes. A provider that comes again is widened and skips no event, and its later arguments replace the earlier ones.
 * What dotnet-trace passes over without a word gets a warning. */
bool tm_parse_providers(struct tm_pool *pool, const char *spec, tm_providers *providers, struct tm_notes *notes,
                        struct tm_error *error);

/* Reads the backslash escapes of .NET's Regex.Unescape, as dotnet-trace does in a provider's arguments.
 * NULL, with a usage error, for an escape that has no meaning or stands for a zero. */
const char *tm_unescape(struct tm_pool *pool, const char *text, struct tm_error *error);
