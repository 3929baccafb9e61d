#include "symbols/retry.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <time.h>

#include "base/clock.h"

enum {
    DEFAULT_TIMEOUT_SECONDS = 120,
    MOST_TIMEOUT_SECONDS = 3600,
    /* By default a file gets the four minutes that dotnet-symbol gives it. No single file can use up a server's. */
    TIMEOUTS_FOR_A_FILE = 2,
    TIMEOUTS_FOR_A_SERVER = 3,
    DEFAULT_RETRIES = 4,
    MOST_RETRIES = 100,
    MOST_DOUBLINGS = 6,
    /* After this many files' worth of retries in vain, each file gets one try until the server answers again. */
    FILES_RETRIED_IN_VAIN = 3,
    /* A server that was never reached is more likely misspelt or out of reach than restarting. */
    RETRIES_OF_FIRST_CONTACT = 1,
    LONGEST_RETRY_AFTER_SECONDS = 365 * 24 * 3600,
};
#define SECOND INT64_C(1000000000)
#define FIRST_PAUSE (SECOND / 2)

static long setting(const char *variable, long least, long most, long otherwise)
{
    const char *text = getenv(variable);
    if (!text)
        return otherwise;
    char *end;
    long value = strtol(text, &end, 10);
    return end != text && value >= least ? TM_MIN(value, most) : otherwise;
}

/* Seconds, or a time with a unit. */
static long timeout_seconds(void)
{
    const char *text = getenv("TRACEMILL_SYMBOL_TIMEOUT");
    int64_t nanoseconds;
    if (text && tm_parse_duration(text, &nanoseconds) && nanoseconds >= SECOND)
        return TM_MIN(nanoseconds / SECOND, MOST_TIMEOUT_SECONDS);
    return setting("TRACEMILL_SYMBOL_TIMEOUT", 1, MOST_TIMEOUT_SECONDS, DEFAULT_TIMEOUT_SECONDS);
}

bool tm_is_out_of_time(const struct tm_setbacks *file)
{
    return file->lost_seconds >= TIMEOUTS_FOR_A_FILE * timeout_seconds();
}

static bool server_is_out_of_time(const struct tm_server_health *server)
{
    return server->setbacks.lost_seconds >= TIMEOUTS_FOR_A_SERVER * timeout_seconds();
}

static void sleep_for(int64_t nanoseconds)
{
    struct timespec left = {.tv_sec = nanoseconds / SECOND, .tv_nsec = nanoseconds % SECOND};
    while (nanosleep(&left, &left) != 0 && errno == EINTR)
        continue;
}

static void lose_time(struct tm_server_health *server, struct tm_setbacks *file, int64_t seconds)
{
    server->setbacks.lost_seconds += seconds;
    file->lost_seconds += seconds;
}

static bool is_busy_too_long(const struct tm_server_health *server)
{
    return server->busy_until - tm_monotonic_now() > timeout_seconds() * SECOND;
}

static void wait_while_busy(struct tm_server_health *server, struct tm_setbacks *file)
{
    int64_t wait = server->busy_until - tm_monotonic_now();
    if (wait <= 0)
        return;
    sleep_for(wait);
    lose_time(server, file, (wait + SECOND / 2) / SECOND);
}

static bool may_pass(enum tm_download_result result)
{
    return result == TM_DOWNLOAD_INTERRUPTED || result == TM_DOWNLOAD_STALLED || result == TM_DOWNLOAD_NOT_CONNECTED;
}

/* One try, with what it teaches about the server. */
static struct tm_download try_once(struct tm_pool *pool, const char *url, struct tm_spool *spool,
                                   struct tm_server_health *server, struct tm_setbacks *file)
{
    long timeout = timeout_seconds();
    int64_t start = tm_monotonic_now();
    struct tm_download download = tm_download(pool, url, timeout, spool);
    int64_t end = tm_monotonic_now();
    server->was_reached |= download.status != 0 || download.result != TM_DOWNLOAD_NOT_CONNECTED;
    if (!may_pass(download.result)) {
        server->setbacks = (struct tm_setbacks){0};
        return download;
    }
    /* A long download that breaks counts no more than a stall does. */
    lose_time(server, file, download.result == TM_DOWNLOAD_STALLED ? timeout : TM_MIN((end - start) / SECOND, timeout));
    server->busy_until = end + TM_MIN(download.retry_after, LONGEST_RETRY_AFTER_SECONDS) * SECOND;
    return download;
}

static bool may_retry(const struct tm_server_health *server, const struct tm_setbacks *file)
{
    long retries = setting("TRACEMILL_SYMBOL_RETRIES", 0, MOST_RETRIES, DEFAULT_RETRIES);
    if (!server->was_reached)
        retries = TM_MIN(retries, RETRIES_OF_FIRST_CONTACT);
    return file->retries < retries && server->setbacks.retries < FILES_RETRIED_IN_VAIN * retries &&
           !tm_is_out_of_time(file) && !server_is_out_of_time(server) && !is_busy_too_long(server);
}

/* Says which limit ended the tries. */
static struct tm_retried_download give_up(struct tm_pool *pool, struct tm_download last, long tries,
                                          const struct tm_server_health *server)
{
    const char *cause = tries > 1 ? tm_format(pool, "%s (tried %ld times)", last.cause, tries) : last.cause;
    if (!server->was_reached)
        return (struct tm_retried_download){.result = TM_DOWNLOAD_UNUSABLE, .cause = cause};
    if (is_busy_too_long(server))
        return (struct tm_retried_download){.result = TM_DOWNLOAD_UNUSABLE,
                                            .cause = tm_format(pool,
                                                               "%s, and asks for a wait of %" PRId64
                                                               " s, more than TRACEMILL_SYMBOL_TIMEOUT (%ld)",
                                                               last.cause, last.retry_after, timeout_seconds())};
    if (server_is_out_of_time(server))
        return (struct tm_retried_download){
            .result = TM_DOWNLOAD_UNUSABLE,
            .cause = tm_format(pool, "it has failed for too long, or TRACEMILL_SYMBOL_TIMEOUT (%ld) is too short: %s",
                               timeout_seconds(), last.cause)};
    if (last.result == TM_DOWNLOAD_STALLED)
        cause = tm_format(pool, "%s, and TRACEMILL_SYMBOL_TIMEOUT may be too short", cause);
    else if (tries == 1 && server->setbacks.retries)
        cause = tm_format(pool, "%s (not retried, since the server keeps failing)", cause);
    return (struct tm_retried_download){.result = last.result, .cause = cause};
}

struct tm_retried_download tm_download_with_retries(struct tm_pool *pool, const char *url, const char *folder,
                                                    struct tm_server_health *server, struct tm_setbacks *file)
{
    if (server_is_out_of_time(server) || is_busy_too_long(server))
        return (struct tm_retried_download){.result = TM_DOWNLOAD_UNUSABLE,
                                            .cause = "it is asked no more after its earlier failures"};
    for (long tries = 1;; tries++) {
        struct tm_spool spool = {.pool = tm_pool_child(pool), .folder = folder};
        if (!tm_spool_open(&spool))
            return (struct tm_retried_download){.result = TM_DOWNLOAD_UNUSABLE,
                                                .cause = "the cache could not be written",
                                                .folder_is_unwritable = true};
        wait_while_busy(server, file);
        struct tm_download download = try_once(pool, url, &spool, server, file);
        if (!may_pass(download.result))
            return (struct tm_retried_download){.result = download.result,
                                                .status = download.status,
                                                .cause = download.cause,
                                                .body = {.fd = spool.fd, .size = spool.size}};
        tm_pool_destroy(spool.pool);
        if (!may_retry(server, file))
            return give_up(pool, download, tries, server);
        if (!download.retry_after)
            sleep_for(FIRST_PAUSE << TM_MIN(file->retries, MOST_DOUBLINGS));
        file->retries++;
        server->setbacks.retries++;
    }
}
