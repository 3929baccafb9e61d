/* A thread logs its batch at its first step after any session has turned the provider on or off. A thread without steps
 * is left to the profiler's timer, which fires a second after the last such change. So one long session flushes all
 * that came before it. The recording goes on meanwhile, and short sessions flush most of what it adds. */
#include "record/async_flush.h"

#include "base/clock.h"
#include "base/time_units.h"
#include "event/async_profiler.h"

enum { LONG_SESSION_MS = 1150, SHORT_SESSION_MS = 60, SHORT_SESSIONS = 2, BETWEEN_SESSIONS_MS = 200 };
enum { BUFFER_MB = 1, INFORMATIONAL = 4 };

/* No event has it, so the streams of these sessions need not be read. */
#define UNUSED_KEYWORD (UINT64_C(1) << 32)

bool tm_flush_async_profiler(struct tm_pool *pool, const char *socket, struct tm_async_flush *flush)
{
    if (tm_monotonic_now() < flush->due)
        return false;
    struct tm_error refused;
    if (flush->is_open) {
        tm_stop_tracing(pool, &flush->tracing, &refused);
        flush->is_open = false;
        flush->sessions++;
        flush->due = tm_monotonic_now() + BETWEEN_SESSIONS_MS * TM_MILLISECOND;
        return false;
    }
    struct tm_provider provider = {
        .name = TM_ASYNC_PROFILER_PROVIDER, .arguments = "", .keywords = UNUSED_KEYWORD, .level = INFORMATIONAL};
    tm_providers providers = {.at = &provider, .count = 1};
    if (flush->sessions > SHORT_SESSIONS ||
        !tm_start_tracing(pool, socket, &providers, BUFFER_MB, false, &flush->tracing, &refused))
        return true;
    flush->is_open = true;
    flush->due = tm_monotonic_now() + (flush->sessions ? SHORT_SESSION_MS : LONG_SESSION_MS) * TM_MILLISECOND;
    return false;
}
