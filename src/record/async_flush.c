/* A thread logs its batch at its first step after any session has turned the provider on or off. A thread without steps
 * is left to the profiler's timer, which fires a second after the last such change. So one long session flushes all
 * that came before it. The recording goes on meanwhile, and short sessions flush most of what it adds. */
#include "record/async_flush.h"

#include <poll.h>

enum { LONG_SESSION_MS = 1150, SHORT_SESSION_MS = 60, SHORT_SESSIONS = 2, BETWEEN_SESSIONS_MS = 200 };
enum { BUFFER_MB = 1, INFORMATIONAL = 4 };

/* No event has it, so the streams of these sessions need not be read. */
#define UNUSED_KEYWORD (UINT64_C(1) << 32)

void tm_flush_async_profiler(struct tm_pool *pool, const struct tm_tracing *tracing, const char *provider)
{
    tm_providers providers = {0};
    TM_PUSH(
        pool, &providers,
        (struct tm_provider){.name = provider, .arguments = "", .keywords = UNUSED_KEYWORD, .level = INFORMATIONAL});
    for (int session = 0; session <= SHORT_SESSIONS; session++) {
        struct tm_tracing other;
        struct tm_error refused;
        if (!tm_start_tracing(pool, tracing->path, &providers, BUFFER_MB, false, &other, &refused))
            return;
        poll(NULL, 0, session ? SHORT_SESSION_MS : LONG_SESSION_MS);
        tm_stop_tracing(pool, &other, &refused);
        poll(NULL, 0, BETWEEN_SESSIONS_MS);
    }
}
