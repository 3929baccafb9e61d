#include "symbols/download.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "base/clock.h"

enum { MOST_CONNECT_SECONDS = 30, MAX_REDIRECTS = 10, SLOWEST_BYTES_PER_SECOND = 100, CHUNK = 16384 };
enum {
    HTTP_OK = 200,
    HTTP_BAD_REQUEST = 400,
    HTTP_NOT_FOUND = 404,
    HTTP_REQUEST_TIMEOUT = 408,
    HTTP_GONE = 410,
    HTTP_TOO_MANY_REQUESTS = 429,
    HTTP_SERVER_ERROR = 500,
    HTTP_NOT_IMPLEMENTED = 501,
};
/* The exit statuses of curl. */
enum {
    CURL_OK = 0,
    CURL_UNSUPPORTED_PROTOCOL = 1,
    CURL_URL_MALFORMAT = 3,
    CURL_COULDNT_RESOLVE_PROXY = 5,
    CURL_COULDNT_RESOLVE_HOST = 6,
    CURL_COULDNT_CONNECT = 7,
    CURL_HTTP2 = 16,
    CURL_PARTIAL_FILE = 18,
    CURL_OPERATION_TIMEDOUT = 28,
    CURL_SSL_CONNECT_ERROR = 35,
    CURL_ABORTED = 42,
    CURL_TOO_MANY_REDIRECTS = 47,
    CURL_GOT_NOTHING = 52,
    CURL_SEND_ERROR = 55,
    CURL_RECV_ERROR = 56,
    CURL_PEER_FAILED_VERIFICATION = 60,
    CURL_FILESIZE_EXCEEDED = 63,
    CURL_SSL_CACERT_BADFILE = 77,
    CURL_HTTP2_STREAM = 92,
};

struct transfer {
    struct tm_spool *spool;
    long stall_seconds, connect_seconds, status;
    long bytes_sent; /* of requests; 0 if no connection was made */
    int64_t retry_after;
    int code; /* curl's exit status */
    bool too_large, unwritable;
};

bool tm_is_http_url(const char *text)
{
    return strncasecmp(text, "http://", strlen("http://")) == 0 ||
           strncasecmp(text, "https://", strlen("https://")) == 0;
}

static bool receive(struct transfer *transfer, const char *data, size_t size)
{
    struct tm_error ignored;
    transfer->too_large = transfer->spool->size + size > TM_LARGEST_DOWNLOAD;
    transfer->unwritable = !transfer->too_large && !tm_spool_write(transfer->spool, data, size, &ignored);
    return !transfer->too_large && !transfer->unwritable;
}

static size_t read_some(int fd, char *buffer, size_t size)
{
    ssize_t got;
    do
        got = read(fd, buffer, size);
    while (got < 0 && errno == EINTR);
    return got > 0 ? (size_t)got : 0;
}

/* A file in memory with curl's option for the URL, or -1. The URL may hold a password, and any user of the machine can
 * read a program's arguments. */
static int open_config(struct tm_pool *pool, const char *url)
{
    struct tm_text config = {.pool = pool};
    tm_put(&config, "url = \"");
    for (; *url; url++) {
        if (strchr("\"\\\n", *url))
            tm_put_char(&config, '\\');
        if (*url == '\n')
            tm_put_char(&config, 'n');
        else
            tm_put_char(&config, *url);
    }
    tm_put(&config, "\"\n");
    int fd = memfd_create("curl-config", MFD_CLOEXEC);
    if (fd >= 0 && pwrite(fd, config.data, config.size, 0) != (ssize_t)config.size) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool spawn(const char *const *arguments, int input, int output, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions))
        return false;
    bool started = !posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO) &&
                   !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
                   !posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO) &&
                   !posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

/* Retry-After is a number of seconds or a date. A curl before 7.84 does not print it, which gives 0. */
static int64_t seconds_to_wait(const char *retry_after)
{
    struct tm date = {0};
    if (strptime(retry_after, " %a, %d %b %Y %H:%M:%S GMT", &date))
        return timegm(&date) - time(NULL);
    return strtoll(retry_after, NULL, 10);
}

static bool run_curl(struct tm_pool *pool, int config, struct transfer *transfer)
{
    /* --disable must come first, to keep .curlrc out. There is no --compressed: the caller unpacks, so that it can
     * bound the expansion and notice a stream that is cut short. */
    const char *const arguments[] = {"curl",
                                     "--disable",
                                     "--silent",
                                     "--globoff",
                                     "--fail",
                                     "--location",
                                     "--user-agent",
                                     "tracemill",
                                     "--proto",
                                     "=http,https",
                                     "--proto-redir",
                                     "=http,https",
                                     "--max-redirs",
                                     tm_format(pool, "%d", MAX_REDIRECTS),
                                     "--header",
                                     "Accept-Encoding: gzip",
                                     "--connect-timeout",
                                     tm_format(pool, "%ld", transfer->connect_seconds),
                                     "--speed-time",
                                     tm_format(pool, "%ld", transfer->stall_seconds),
                                     "--speed-limit",
                                     tm_format(pool, "%d", SLOWEST_BYTES_PER_SECOND),
                                     "--max-filesize",
                                     tm_format(pool, "%lld", TM_LARGEST_DOWNLOAD),
                                     "--write-out",
                                     "%{stderr}\n%{http_code} %{size_request} %header{retry-after}",
                                     "--config",
                                     "-",
                                     NULL};
    int body[2], report[2];
    if (pipe2(body, O_CLOEXEC))
        return false;
    /* Not blocking, because nothing reads it until the program has ended. */
    if (pipe2(report, O_CLOEXEC | O_NONBLOCK)) {
        close(body[0]);
        close(body[1]);
        return false;
    }
    pid_t child;
    bool started = spawn(arguments, config, body[1], report[1], &child);
    close(body[1]);
    close(report[1]);
    char buffer[CHUNK];
    size_t size = 0;
    while (started && (size = read_some(body[0], buffer, sizeof buffer)) && receive(transfer, buffer, size))
        continue;
    close(body[0]);
    int status = -1;
    while (started && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    transfer->code = WIFEXITED(status) ? WEXITSTATUS(status) : CURL_ABORTED;
    buffer[read_some(report[0], buffer, sizeof buffer - 1)] = '\0';
    close(report[0]);
    const char *last_line = strrchr(buffer, '\n');
    if (last_line) {
        char *rest;
        transfer->status = strtol(last_line, &rest, 10);
        transfer->bytes_sent = strtol(rest, &rest, 10);
        transfer->retry_after = seconds_to_wait(rest);
    }
    return started;
}

static struct tm_download outcome(enum tm_download_result result, const char *cause)
{
    return (struct tm_download){.result = result, .cause = cause};
}

static enum tm_download_result result_of_status(long status)
{
    if (status == HTTP_NOT_FOUND || status == HTTP_GONE)
        return TM_DOWNLOAD_ABSENT;
    bool is_busy = status == HTTP_REQUEST_TIMEOUT || status == HTTP_TOO_MANY_REQUESTS;
    if (is_busy || (status >= HTTP_SERVER_ERROR && status != HTTP_NOT_IMPLEMENTED))
        return TM_DOWNLOAD_INTERRUPTED;
    return status >= HTTP_BAD_REQUEST ? TM_DOWNLOAD_REFUSED : TM_DOWNLOAD_FAILED;
}

static struct tm_download judge(struct tm_pool *pool, const struct transfer *transfer, int64_t nanoseconds)
{
    if (transfer->unwritable)
        return outcome(TM_DOWNLOAD_FAILED, "the cache could not be written");
    bool has_other_status = transfer->code == CURL_OK && transfer->status != HTTP_OK;
    if (has_other_status || transfer->status >= HTTP_BAD_REQUEST)
        return outcome(result_of_status(transfer->status),
                       tm_format(pool, "it answered with HTTP status %ld", transfer->status));
    if (transfer->too_large || transfer->code == CURL_FILESIZE_EXCEEDED)
        return outcome(TM_DOWNLOAD_FAILED,
                       tm_format(pool, "the file is larger than %lld GiB", TM_LARGEST_DOWNLOAD >> 30));
    /* After a redirect, a bad address or certificate is not the server's own. */
    enum tm_download_result lasting = transfer->status ? TM_DOWNLOAD_FAILED : TM_DOWNLOAD_UNUSABLE;
    switch (transfer->code) {
    case CURL_OK:
        return outcome(TM_DOWNLOAD_DONE, NULL);
    case CURL_URL_MALFORMAT:
        return outcome(lasting, "the address is not valid");
    case CURL_PEER_FAILED_VERIFICATION:
    case CURL_SSL_CACERT_BADFILE:
        return outcome(lasting, "its certificate could not be verified");
    case CURL_COULDNT_RESOLVE_PROXY:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "the proxy's name is unknown");
    case CURL_COULDNT_RESOLVE_HOST:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "the host's name is unknown");
    case CURL_COULDNT_CONNECT:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "no connection could be made");
    case CURL_SSL_CONNECT_ERROR:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "the TLS handshake failed");
    case CURL_OPERATION_TIMEDOUT:
        if (!transfer->bytes_sent) /* as behind a firewall that drops packets */
            return outcome(TM_DOWNLOAD_NOT_CONNECTED,
                           tm_format(pool, "no connection could be made in %ld s", transfer->connect_seconds));
        return outcome(TM_DOWNLOAD_STALLED, tm_format(pool, "it timed out after %.0f s", (double)nanoseconds / 1e9));
    case CURL_PARTIAL_FILE:
    case CURL_SEND_ERROR:
    case CURL_RECV_ERROR:
    case CURL_GOT_NOTHING:
    case CURL_HTTP2:
    case CURL_HTTP2_STREAM:
        return outcome(TM_DOWNLOAD_INTERRUPTED, "the download was cut short");
    case CURL_TOO_MANY_REDIRECTS:
        return outcome(TM_DOWNLOAD_FAILED, "it redirects too often");
    case CURL_UNSUPPORTED_PROTOCOL:
        return outcome(TM_DOWNLOAD_FAILED, "it answers or redirects with a protocol other than http and https");
    default:
        return outcome(TM_DOWNLOAD_FAILED, tm_format(pool, "curl gave error %d", transfer->code));
    }
}

struct tm_download tm_download(struct tm_pool *pool, const char *url, long stall_seconds, struct tm_spool *spool)
{
    struct transfer transfer = {
        .spool = spool, .stall_seconds = stall_seconds, .connect_seconds = TM_MIN(stall_seconds, MOST_CONNECT_SECONDS)};
    int64_t start = tm_monotonic_now();
    int config = open_config(pool, url);
    bool has_run = config >= 0 && run_curl(pool, config, &transfer);
    if (config >= 0)
        close(config);
    if (!has_run)
        return outcome(TM_DOWNLOAD_UNUSABLE, "downloads need the curl program, which could not be started; install it");
    struct tm_download download = judge(pool, &transfer, tm_monotonic_now() - start);
    download.status = transfer.status;
    download.retry_after = TM_MAX(transfer.retry_after, 0);
    return download;
}
