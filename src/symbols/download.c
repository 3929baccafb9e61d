#include "symbols/download.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { DEFAULT_SECONDS = 30, MAX_SECONDS = 3600, MAX_REDIRECTS = 10, SLOWEST_BYTES_PER_SECOND = 100, CHUNK = 16384 };
#define MAX_BYTES (4LL << 30)
#define AGENT "tracemill"

struct transfer {
    const char *url;
    struct tm_sink *sink;
    long seconds, status;
    int code; /* a CURLcode, which is also the program's exit status */
    bool too_large, unwritable;
};

static long timeout_seconds(void)
{
    const char *text = getenv("TRACEMILL_SYMBOL_TIMEOUT");
    long seconds = text ? strtol(text, NULL, 10) : 0;
    return seconds > 0 ? TM_MIN(seconds, MAX_SECONDS) : DEFAULT_SECONDS;
}

/* Runs inside libcurl. It does not allocate, since a chunk fits the sink's emptied buffer. */
static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t total = size * count;
    transfer->too_large = tm_sink_size(transfer->sink) + total > MAX_BYTES;
    for (size_t at = 0; at < total && !transfer->too_large && !transfer->unwritable; at += CHUNK) {
        tm_put_bytes(tm_sink_text(transfer->sink), data + at, TM_MIN(total - at, (size_t)CHUNK));
        transfer->unwritable = !tm_sink_flush(transfer->sink);
    }
    return transfer->too_large || transfer->unwritable ? 0 : total;
}

#ifndef TM_STATIC
struct libcurl {
    CURL *(*init)(void);
    CURLcode (*setopt)(CURL *, CURLoption, ...);
    CURLcode (*perform)(CURL *);
    CURLcode (*getinfo)(CURL *, CURLINFO, ...);
    void (*cleanup)(CURL *);
};

static bool bind_function(void *library, const char *name, void *function)
{
    void *address = dlsym(library, name);
    memcpy(function, (const void *)&address, sizeof address);
    return address;
}

/* The library is never unloaded: its TLS libraries leave exit handlers behind. */
static bool load(struct libcurl *curl)
{
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
    if (!library)
        library = dlopen("libcurl-gnutls.so.4", RTLD_LAZY);
    return library && bind_function(library, "curl_easy_init", (void *)&curl->init) &&
           bind_function(library, "curl_easy_setopt", (void *)&curl->setopt) &&
           bind_function(library, "curl_easy_perform", (void *)&curl->perform) &&
           bind_function(library, "curl_easy_getinfo", (void *)&curl->getinfo) &&
           bind_function(library, "curl_easy_cleanup", (void *)&curl->cleanup);
}

/* False if there is no libcurl, or only one too old to take the list of protocols. */
static bool by_library(struct transfer *transfer)
{
    struct libcurl curl;
    CURL *easy = load(&curl) ? curl.init() : NULL;
    if (!easy)
        return false;
    bool ready = !curl.setopt(easy, CURLOPT_PROTOCOLS_STR, "http,https") &&
                 !curl.setopt(easy, CURLOPT_REDIR_PROTOCOLS_STR, "http,https") &&
                 !curl.setopt(easy, CURLOPT_URL, transfer->url);
    if (ready) {
        curl.setopt(easy, CURLOPT_USERAGENT, AGENT);
        curl.setopt(easy, CURLOPT_NOSIGNAL, 1L);
        curl.setopt(easy, CURLOPT_FAILONERROR, 1L);
        curl.setopt(easy, CURLOPT_FOLLOWLOCATION, 1L);
        curl.setopt(easy, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
        curl.setopt(easy, CURLOPT_CONNECTTIMEOUT, transfer->seconds);
        curl.setopt(easy, CURLOPT_LOW_SPEED_TIME, transfer->seconds);
        curl.setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_PER_SECOND);
        curl.setopt(easy, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)MAX_BYTES);
        curl.setopt(easy, CURLOPT_WRITEFUNCTION, receive);
        curl.setopt(easy, CURLOPT_WRITEDATA, transfer);
        transfer->code = (int)curl.perform(easy);
        curl.getinfo(easy, CURLINFO_RESPONSE_CODE, &transfer->status);
    }
    curl.cleanup(easy);
    return ready;
}
#else
/* A static program cannot load libraries. */
static bool by_library(struct transfer *transfer)
{
    return false;
}
#endif

static size_t read_some(int fd, char *buffer, size_t size)
{
    ssize_t got;
    do
        got = read(fd, buffer, size);
    while (got < 0 && errno == EINTR);
    return got > 0 ? (size_t)got : 0;
}

static bool spawn(const char *const *arguments, int output, int errors, pid_t *child)
{
    posix_spawn_file_actions_t actions;
    if (posix_spawn_file_actions_init(&actions))
        return false;
    /* Standard input may be the trace. */
    bool started = !posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO) &&
                   !posix_spawn_file_actions_adddup2(&actions, errors, STDERR_FILENO) &&
                   !posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0) &&
                   !posix_spawnp(child, arguments[0], &actions, NULL, (char *const *)arguments, environ);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

static bool by_program(struct tm_pool *pool, struct transfer *transfer)
{
    const char *seconds = tm_format(pool, "%ld", transfer->seconds);
    /* --disable must come first, to keep .curlrc out. */
    const char *const arguments[] = {"curl",
                                     "--disable",
                                     "--silent",
                                     "--globoff",
                                     "--fail",
                                     "--location",
                                     "--user-agent",
                                     AGENT,
                                     "--proto",
                                     "=http,https",
                                     "--proto-redir",
                                     "=http,https",
                                     "--max-redirs",
                                     tm_format(pool, "%d", MAX_REDIRECTS),
                                     "--connect-timeout",
                                     seconds,
                                     "--speed-time",
                                     seconds,
                                     "--speed-limit",
                                     tm_format(pool, "%d", SLOWEST_BYTES_PER_SECOND),
                                     "--max-filesize",
                                     tm_format(pool, "%lld", MAX_BYTES),
                                     "--write-out",
                                     "%{stderr}\n%{http_code}",
                                     "--url",
                                     transfer->url,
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
    bool started = spawn(arguments, body[1], report[1], &child);
    close(body[1]);
    close(report[1]);
    char buffer[CHUNK];
    size_t size = 0;
    while (started && (size = read_some(body[0], buffer, sizeof buffer)) && receive(buffer, 1, size, transfer))
        continue;
    close(body[0]);
    int status = -1;
    while (started && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    transfer->code = WIFEXITED(status) ? WEXITSTATUS(status) : CURLE_ABORTED_BY_CALLBACK;
    buffer[read_some(report[0], buffer, sizeof buffer - 1)] = '\0';
    close(report[0]);
    const char *last_line = strrchr(buffer, '\n');
    transfer->status = last_line ? strtol(last_line, NULL, 10) : 0;
    return started;
}

static const char *why_unreachable(struct tm_pool *pool, const struct transfer *transfer)
{
    switch (transfer->code) {
    case CURLE_URL_MALFORMAT:
        return "the address is not valid";
    case CURLE_COULDNT_RESOLVE_PROXY:
        return "the proxy's name is unknown";
    case CURLE_COULDNT_RESOLVE_HOST:
        return "the host's name is unknown";
    case CURLE_COULDNT_CONNECT:
        return "no connection could be made";
    case CURLE_OPERATION_TIMEDOUT:
        return tm_format(pool, "it timed out after %ld s", transfer->seconds);
    case CURLE_SSL_CONNECT_ERROR:
        return "the TLS handshake failed";
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return "its certificate could not be verified";
    default:
        return NULL;
    }
}

static const char *why_failed(struct tm_pool *pool, const struct transfer *transfer)
{
    if (transfer->unwritable)
        return "the cache could not be written";
    if (transfer->too_large || transfer->code == CURLE_FILESIZE_EXCEEDED)
        return tm_format(pool, "the file is larger than %lld GiB", MAX_BYTES >> 30);
    switch (transfer->code) {
    case CURLE_OK:
    case CURLE_HTTP_RETURNED_ERROR:
        return transfer->code || transfer->status != 200
                   ? tm_format(pool, "it answered with HTTP status %ld", transfer->status)
                   : NULL;
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
        return "the download was cut short";
    case CURLE_TOO_MANY_REDIRECTS:
        return "it redirects too often";
    case CURLE_UNSUPPORTED_PROTOCOL:
        return "it answers or redirects with a protocol other than http and https";
    default:
        return tm_format(pool, "curl gave error %d", transfer->code);
    }
}

enum tm_download_result tm_download(struct tm_pool *pool, const char *url, struct tm_sink *sink, const char **cause)
{
    struct transfer transfer = {url, sink, timeout_seconds()};
    bool tried = by_library(&transfer) || by_program(pool, &transfer);
    *cause =
        tried ? why_unreachable(pool, &transfer) : "downloads need libcurl or the curl program, and neither was found";
    if (*cause)
        return TM_DOWNLOAD_UNREACHABLE;
    if (transfer.status == 404 || transfer.status == 410)
        return TM_DOWNLOAD_ABSENT;
    *cause = why_failed(pool, &transfer);
    return *cause ? TM_DOWNLOAD_FAILED : TM_DOWNLOAD_DONE;
}
