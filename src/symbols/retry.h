/* retry.h: repeats a download whose failure may pass, and decides when a file or its server is given up. */
#pragma once

#include "symbols/download.h"

/* What has gone wrong, with one file or with a server. Start with zeros. */
struct tm_setbacks {
    long retries;
    int64_t lost_seconds; /* in stalls, in requests that failed, and in waits that the server asked for */
};

/* What a run has learnt about a server. Start with zeros. */
struct tm_server_health {
    struct tm_setbacks setbacks; /* since its last proper answer */
    bool was_reached;
    int64_t busy_until; /* on the monotonic clock, from Retry-After */
};

struct tm_retried_download {
    /* That of the last try. It is TM_DOWNLOAD_UNUSABLE too when the server is not worth asking again. */
    enum tm_download_result result;
    long status; /* of HTTP, where the server gave a lasting answer; else 0 */
    const char *cause;
    struct tm_region body; /* when done; it lives as long as the pool */
    bool folder_is_unwritable;
};

/* Downloads `url` to a file without a name in `folder`. All the names under which one file is asked for share `file`,
 * so that its limits hold for them together. */
struct tm_retried_download tm_download_with_retries(struct tm_pool *pool, const char *url, const char *folder,
                                                    struct tm_server_health *server, struct tm_setbacks *file);
/* Whether the file has cost so much time that it should not be asked for under another name. */
bool tm_is_out_of_time(const struct tm_setbacks *file);
