/* ipc.h: the .NET runtime's diagnostics protocol, on its Unix socket. */
#pragma once

#include "base/cursor.h"
#include "record/providers.h"

struct tm_tracing {
    const char *path;
    int stream; /* a nettrace follows on it */
    uint64_t id;
};

bool tm_start_tracing(struct tm_pool *pool, const char *path, const tm_providers *providers, uint32_t buffer_mb,
                      bool rundown, struct tm_tracing *tracing, struct tm_error *error);
/* The two halves of tm_start_tracing without a rundown, for a session whose start may take minutes, as one that dumps
 * the heap does. Read the answer once `tracing->stream` has input. */
bool tm_request_tracing(struct tm_pool *pool, const char *path, const tm_providers *providers, uint32_t buffer_mb,
                        struct tm_tracing *tracing, struct tm_error *error);
bool tm_read_tracing_answer(struct tm_tracing *tracing, struct tm_error *error);
/* Lets a runtime go on that waits at its start for a tool on this socket. Any other runtime ignores or refuses the
 * command, so the answer is not read. */
bool tm_resume_runtime(struct tm_pool *pool, const char *path, struct tm_error *error);
/* That command, for a connection that the runtime has made. */
struct tm_span tm_resume_message(struct tm_pool *pool);
/* Changes the environment that managed code sees and passes on. The answer is not read; the runtime takes its commands
 * in order. */
void tm_set_runtime_variable(struct tm_pool *pool, const char *path, const char *name, const char *value);
/* Does not wait for the answer, which comes only once the rest of the stream has been read. */
bool tm_stop_tracing(struct tm_pool *pool, const struct tm_tracing *tracing, struct tm_error *error);
