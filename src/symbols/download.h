/* download.h: one HTTP request, through libcurl where that can be loaded, else through the curl program. */
#pragma once

#include "io/sink.h"

enum tm_download_result {
    TM_DOWNLOAD_DONE,
    TM_DOWNLOAD_ABSENT,      /* the server says that it has no such file */
    TM_DOWNLOAD_FAILED,      /* another file may fare better */
    TM_DOWNLOAD_UNREACHABLE, /* any other request would fail too */
};

/* Appends the body to `sink`, which is worth committing only when done. The last two results set `*cause`. */
enum tm_download_result tm_download(struct tm_pool *pool, const char *url, struct tm_sink *sink, const char **cause);
