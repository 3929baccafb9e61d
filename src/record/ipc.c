#include "record/ipc.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/text.h"
#include "io/source.h"

#define MAGIC "DOTNET_IPC_V1"

enum { HEAD_SIZE = 20, SERVER = 0xFF, NETTRACE = 1, PATIENCE_SECONDS = 10 };

/* The runtime's default rundown, and the list of threads, whose managed ids name the owners of locks. */
#define RUNDOWN_WITH_THREADS UINT64_C(0x80030139)

enum { STREAMING_SESSION = 0 }; /* as opposed to one that writes to the kernel's user events */

struct command {
    uint8_t set, id;
};

static const struct command stop_tracing = {.set = 2, .id = 1};
static const struct command collect_tracing_2 = {.set = 2, .id = 3};
static const struct command collect_tracing_4 = {.set = 2, .id = 5}; /* from .NET 9 */
static const struct command collect_tracing_5 = {.set = 2, .id = 6}; /* from .NET 10 */
static const struct command resume_runtime = {.set = 4, .id = 1};
static const struct command set_environment_variable = {.set = 4, .id = 3}; /* from .NET 6 */

static const char *advice_for(int cause)
{
    switch (cause) {
    case EACCES:
    case EPERM:
        return "run tracemill as the user of that process, or as root";
    case ECONNREFUSED:
        return "its process has exited; `tracemill watch` lists the running ones";
    default:
        return "check the path; `tracemill watch` lists the running processes";
    }
}

static bool fail_to_connect(const char *path, int cause, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "cannot open the socket %s: %s; %s", path, strerror(cause),
                   advice_for(cause));
}

/* An address holds 107 bytes, which a path through /proc/PID/root can exceed. Such a path is opened, and the address
 * names the descriptor. */
static bool set_address(struct tm_pool *pool, const char *path, struct sockaddr_un *address)
{
    if (strlen(path) >= sizeof address->sun_path) {
        int fd = open(path, O_PATH | O_CLOEXEC);
        if (fd < 0)
            return false;
        tm_close_with(pool, fd);
        path = tm_format(pool, "/proc/self/fd/%d", fd);
    }
    memcpy(address->sun_path, path, strlen(path) + 1);
    return true;
}

static struct tm_span message_of(struct tm_pool *pool, struct command command, struct tm_span payload)
{
    struct tm_text message = {.pool = pool};
    tm_put_bytes(&message, MAGIC, sizeof MAGIC);
    tm_put_bytes(&message, &(uint16_t){(uint16_t)(HEAD_SIZE + payload.size)}, 2);
    tm_put_bytes(&message, (uint8_t[]){command.set, command.id, 0, 0}, 4);
    tm_put_bytes(&message, payload.data, payload.size);
    return tm_text_span(&message);
}

/* Each command has a connection of its own. */
static bool send_command(struct tm_pool *pool, const char *path, struct command command, struct tm_span payload,
                         int *fd, struct tm_error *error)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    if (!set_address(pool, path, &address))
        return fail_to_connect(path, errno, error);
    if (payload.size > UINT16_MAX - HEAD_SIZE)
        return tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET,
                       "the providers take more than the 64 KB that the runtime accepts; name fewer");
    if ((*fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0)) < 0)
        return fail_to_connect(path, errno, error);
    tm_close_with(pool, *fd);
    struct timeval patience = {PATIENCE_SECONDS};
    setsockopt(*fd, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    setsockopt(*fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    struct tm_span message = message_of(pool, command, payload);
    return (connect(*fd, (struct sockaddr *)&address, sizeof address) == 0 &&
            send(*fd, message.data, message.size, MSG_NOSIGNAL) == (ssize_t)message.size) ||
           fail_to_connect(path, errno, error);
}

static void put_u32(struct tm_text *out, uint32_t number)
{
    tm_put_bytes(out, &number, sizeof number);
}

/* A count of UTF-16 units with the zero, then those; only a count of 0 if it is empty. */
static void put_string(struct tm_text *out, const char *string)
{
    TM_VEC(uint16_t) units = {0};
    for (struct tm_span in = tm_span_of(string); in.size;) {
        uint32_t rune = tm_next_rune(&in);
        if (rune == TM_BAD_RUNE) {
            TM_PUSH(out->pool, &units, 0xFFFD);
        } else if (rune >= 0x10000) {
            TM_PUSH(out->pool, &units, (uint16_t)(0xD800 + ((rune - 0x10000) >> 10)));
            TM_PUSH(out->pool, &units, (uint16_t)(0xDC00 + (rune & 0x3FF)));
        } else {
            TM_PUSH(out->pool, &units, (uint16_t)rune);
        }
    }
    if (units.count)
        TM_PUSH(out->pool, &units, 0);
    put_u32(out, (uint32_t)units.count);
    tm_put_bytes(out, units.at, 2 * units.count);
}

/* Sets `*is_refused` if the runtime answered with an error. */
static bool read_answer(struct tm_tracing *tracing, bool *is_refused, struct tm_error *error)
{
    uint8_t bytes[HEAD_SIZE + 8] = {0};
    struct tm_span answer = {bytes, sizeof bytes};
    ssize_t got = recv(tracing->stream, bytes, HEAD_SIZE, MSG_WAITALL);
    if (got < 0 && errno == EAGAIN)
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "the process did not answer in %d seconds; it may be stopped or hung", PATIENCE_SECONDS);
    if (got != HEAD_SIZE || !tm_span_has(answer, 0, MAGIC, sizeof MAGIC) || bytes[16] != SERVER)
        return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                       "%s did not answer as a .NET runtime does; its process may have exited", tracing->path);
    *is_refused = bytes[17];
    size_t size = *is_refused ? 4 : 8;
    if (recv(tracing->stream, bytes + HEAD_SIZE, size, MSG_WAITALL) != (ssize_t)size || *is_refused)
        return tm_fail(
            error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
            "the runtime refused to trace (error 0x%08X); check the providers, and that it is .NET Core 3.1 or later",
            tm_u32_at(answer, HEAD_SIZE));
    tracing->id = tm_u64_at(answer, HEAD_SIZE);
    return true;
}

static void put_event_filter(struct tm_text *out, struct tm_event_ids skipped)
{
    bool lists_wanted_events = false;
    tm_put_char(out, (char)lists_wanted_events);
    put_u32(out, (uint32_t)skipped.count);
    for (size_t i = 0; i < skipped.count; i++)
        put_u32(out, skipped.at[i]);
}

static struct tm_span collect_payload(struct tm_pool *pool, struct command command, const tm_providers *providers,
                                      uint32_t buffer_mb, bool rundown)
{
    struct tm_text payload = {.pool = pool};
    if (command.id == collect_tracing_5.id)
        put_u32(&payload, STREAMING_SESSION);
    put_u32(&payload, buffer_mb);
    put_u32(&payload, NETTRACE);
    if (command.id >= collect_tracing_4.id) {
        uint64_t rundown_keywords = rundown ? RUNDOWN_WITH_THREADS : 0;
        bool with_stacks = true;
        tm_put_bytes(&payload, &rundown_keywords, sizeof rundown_keywords);
        tm_put_char(&payload, (char)with_stacks);
    } else {
        tm_put_char(&payload, (char)rundown);
    }
    put_u32(&payload, (uint32_t)providers->count);
    TM_EACH(const struct tm_provider, provider, providers) {
        tm_put_bytes(&payload, &provider->keywords, sizeof provider->keywords);
        put_u32(&payload, provider->level);
        put_string(&payload, provider->name);
        put_string(&payload, provider->arguments);
        if (command.id == collect_tracing_5.id)
            put_event_filter(&payload, provider->skipped);
    }
    return tm_text_span(&payload);
}

static bool skips_events(const tm_providers *providers)
{
    TM_EACH(const struct tm_provider, provider, providers)
        if (provider->skipped.count)
            return true;
    return false;
}

/* Only newer commands skip events, and choose what the rundown has. A runtime refuses those that it does not know. */
bool tm_start_tracing(struct tm_pool *pool, const char *path, const tm_providers *providers, uint32_t buffer_mb,
                      bool rundown, struct tm_tracing *tracing, struct tm_error *error)
{
    TM_VEC(struct command) commands = {0};
    if (skips_events(providers))
        TM_PUSH(pool, &commands, collect_tracing_5);
    if (rundown)
        TM_PUSH(pool, &commands, collect_tracing_4);
    TM_PUSH(pool, &commands, collect_tracing_2);
    tracing->path = path;
    TM_EACH(const struct command, command, &commands) {
        struct tm_span payload = collect_payload(pool, *command, providers, buffer_mb, rundown);
        bool is_refused = false;
        bool has_started = send_command(pool, path, *command, payload, &tracing->stream, error) &&
                           read_answer(tracing, &is_refused, error);
        if (!is_refused)
            return has_started;
    }
    return false;
}

bool tm_request_tracing(struct tm_pool *pool, const char *path, const tm_providers *providers, uint32_t buffer_mb,
                        struct tm_tracing *tracing, struct tm_error *error)
{
    tracing->path = path;
    struct tm_span payload = collect_payload(pool, collect_tracing_2, providers, buffer_mb, false);
    return send_command(pool, path, collect_tracing_2, payload, &tracing->stream, error);
}

bool tm_read_tracing_answer(struct tm_tracing *tracing, struct tm_error *error)
{
    bool is_refused = false;
    return read_answer(tracing, &is_refused, error);
}

struct tm_span tm_resume_message(struct tm_pool *pool)
{
    return message_of(pool, resume_runtime, (struct tm_span){0});
}

bool tm_resume_runtime(struct tm_pool *pool, const char *path, struct tm_error *error)
{
    int fd;
    return send_command(pool, path, resume_runtime, (struct tm_span){0}, &fd, error);
}

void tm_set_runtime_variable(struct tm_pool *pool, const char *path, const char *name, const char *value)
{
    struct tm_text payload = {.pool = pool};
    put_string(&payload, name);
    if (*value) {
        put_string(&payload, value);
    } else {
        put_u32(&payload, 1); /* the zero alone, since a count of 0 would be a null pointer to the runtime */
        tm_put_bytes(&payload, &(uint16_t){0}, sizeof(uint16_t));
    }
    int fd;
    struct tm_error gone;
    send_command(pool, path, set_environment_variable, tm_text_span(&payload), &fd, &gone);
}

bool tm_stop_tracing(struct tm_pool *pool, const struct tm_tracing *tracing, struct tm_error *error)
{
    int fd;
    return send_command(pool, tracing->path, stop_tracing,
                        (struct tm_span){(const uint8_t *)&tracing->id, sizeof tracing->id}, &fd, error);
}
