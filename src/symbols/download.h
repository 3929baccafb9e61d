/* download.h: one HTTP request, through the curl program, since Debian's libcurl cannot be linked statically. */
#pragma once

#include "io/spool.h"

/* The most that a symbol file may have, both as it arrives and unpacked. */
#define TM_LARGEST_DOWNLOAD (4LL << 30)

enum { TM_HTTP_FORBIDDEN = 403 };

enum tm_download_result {
    TM_DOWNLOAD_DONE,
    TM_DOWNLOAD_ABSENT,        /* The server says that it has no such file. */
    TM_DOWNLOAD_REFUSED,       /* It objects to the request, as buckets do for a file that they lack. */
    TM_DOWNLOAD_FAILED,        /* Another try would fail too, but another file may fare better. */
    TM_DOWNLOAD_INTERRUPTED,   /* The server is busy or the connection broke, which may pass. */
    TM_DOWNLOAD_STALLED,       /* Nothing came in time, which may pass. */
    TM_DOWNLOAD_NOT_CONNECTED, /* This may pass, or there is no such server. */
    TM_DOWNLOAD_UNUSABLE,      /* Any other request would fail too. */
};

struct tm_download {
    enum tm_download_result result;
    const char *cause;   /* in words, unless it is done */
    long status;         /* of HTTP; 0 if none came */
    int64_t retry_after; /* the seconds that the server asked us to wait, or 0 */
};

/* Appends the body to `spool`, which is open. The body is left gzipped if the server sent it so.
 * Only http and https are spoken, also after a redirect. A request may stall for `stall_seconds`. */
struct tm_download tm_download(struct tm_pool *pool, const char *url, long stall_seconds, struct tm_spool *spool);
/* Whether `text` starts with a scheme that tm_download speaks. */
bool tm_is_http_url(const char *text);
