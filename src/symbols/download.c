#include "symbols/download.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <strings.h>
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
#define AGENT "tracemill"

struct transfer {
    const char *url;
    struct tm_spool *spool;
    long stall_seconds, connect_seconds, status;
    long bytes_sent; /* of requests; 0 if no connection was made */
    curl_off_t retry_after;
    int code; /* a CURLcode, which is also the program's exit status */
    bool too_large, unwritable;
};

bool tm_is_http_url(const char *text)
{
    return strncasecmp(text, "http://", strlen("http://")) == 0 ||
           strncasecmp(text, "https://", strlen("https://")) == 0;
}

/* Runs inside libcurl. It does not allocate, since the spool is open. */
static size_t receive(char *data, size_t size, size_t count, void *context)
{
    struct transfer *transfer = context;
    size_t total = size * count;
    struct tm_error ignored;
    transfer->too_large = transfer->spool->size + total > TM_LARGEST_DOWNLOAD;
    transfer->unwritable = !transfer->too_large && !tm_spool_write(transfer->spool, data, total, &ignored);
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
        curl.setopt(easy, CURLOPT_CONNECTTIMEOUT, transfer->connect_seconds);
        curl.setopt(easy, CURLOPT_LOW_SPEED_TIME, transfer->stall_seconds);
        curl.setopt(easy, CURLOPT_LOW_SPEED_LIMIT, (long)SLOWEST_BYTES_PER_SECOND);
        curl.setopt(easy, CURLOPT_MAXFILESIZE_LARGE, (curl_off_t)TM_LARGEST_DOWNLOAD);
        /* The caller unpacks, so that it can bound the expansion and notice a stream that is cut short. */
        curl.setopt(easy, CURLOPT_ACCEPT_ENCODING, "gzip");
        curl.setopt(easy, CURLOPT_HTTP_CONTENT_DECODING, 0L);
        curl.setopt(easy, CURLOPT_WRITEFUNCTION, receive);
        curl.setopt(easy, CURLOPT_WRITEDATA, transfer);
        transfer->code = (int)curl.perform(easy);
        curl.getinfo(easy, CURLINFO_RESPONSE_CODE, &transfer->status);
        curl.getinfo(easy, CURLINFO_REQUEST_SIZE, &transfer->bytes_sent);
        curl.getinfo(easy, CURLINFO_RETRY_AFTER, &transfer->retry_after);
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

/* Retry-After is a number of seconds or a date. A curl before 7.84 does not print it, which gives 0. */
static curl_off_t seconds_to_wait(const char *retry_after)
{
    struct tm date = {0};
    if (strptime(retry_after, " %a, %d %b %Y %H:%M:%S GMT", &date))
        return timegm(&date) - time(NULL);
    return strtoll(retry_after, NULL, 10);
}

static bool by_program(struct tm_pool *pool, struct transfer *transfer)
{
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
    bool has_other_status = transfer->code == CURLE_OK && transfer->status != HTTP_OK;
    if (has_other_status || transfer->status >= HTTP_BAD_REQUEST)
        return outcome(result_of_status(transfer->status),
                       tm_format(pool, "it answered with HTTP status %ld", transfer->status));
    if (transfer->too_large || transfer->code == CURLE_FILESIZE_EXCEEDED)
        return outcome(TM_DOWNLOAD_FAILED,
                       tm_format(pool, "the file is larger than %lld GiB", TM_LARGEST_DOWNLOAD >> 30));
    /* After a redirect, a bad address or certificate is not the server's own. */
    enum tm_download_result lasting = transfer->status ? TM_DOWNLOAD_FAILED : TM_DOWNLOAD_UNUSABLE;
    switch (transfer->code) {
    case CURLE_OK:
        return outcome(TM_DOWNLOAD_DONE, NULL);
    case CURLE_URL_MALFORMAT:
        return outcome(lasting, "the address is not valid");
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE:
        return outcome(lasting, "its certificate could not be verified");
    case CURLE_COULDNT_RESOLVE_PROXY:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "the proxy's name is unknown");
    case CURLE_COULDNT_RESOLVE_HOST:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "the host's name is unknown");
    case CURLE_COULDNT_CONNECT:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "no connection could be made");
    case CURLE_SSL_CONNECT_ERROR:
        return outcome(TM_DOWNLOAD_NOT_CONNECTED, "the TLS handshake failed");
    case CURLE_OPERATION_TIMEDOUT:
        if (!transfer->bytes_sent) /* as behind a firewall that drops packets */
            return outcome(TM_DOWNLOAD_NOT_CONNECTED,
                           tm_format(pool, "no connection could be made in %ld s", transfer->connect_seconds));
        return outcome(TM_DOWNLOAD_STALLED, tm_format(pool, "it timed out after %.0f s", (double)nanoseconds / 1e9));
    case CURLE_PARTIAL_FILE:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return outcome(TM_DOWNLOAD_INTERRUPTED, "the download was cut short");
    case CURLE_TOO_MANY_REDIRECTS:
        return outcome(TM_DOWNLOAD_FAILED, "it redirects too often");
    case CURLE_UNSUPPORTED_PROTOCOL:
        return outcome(TM_DOWNLOAD_FAILED, "it answers or redirects with a protocol other than http and https");
    default:
        return outcome(TM_DOWNLOAD_FAILED, tm_format(pool, "curl gave error %d", transfer->code));
    }
}

struct tm_download tm_download(struct tm_pool *pool, const char *url, long stall_seconds, struct tm_spool *spool)
{
    struct transfer transfer = {.url = url,
                                .spool = spool,
                                .stall_seconds = stall_seconds,
                                .connect_seconds = TM_MIN(stall_seconds, MOST_CONNECT_SECONDS)};
    int64_t start = tm_monotonic_now();
    if (!by_library(&transfer) && !by_program(pool, &transfer))
        return outcome(TM_DOWNLOAD_UNUSABLE, "downloads need libcurl or the curl program, and neither was found");
    struct tm_download download = judge(pool, &transfer, tm_monotonic_now() - start);
    download.status = transfer.status;
    download.retry_after = TM_MAX(transfer.retry_after, 0);
    return download;
}
