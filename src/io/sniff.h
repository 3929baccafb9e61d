/* sniff.h: tells the kind of a file from its first bytes. */
#pragma once

#include "io/source.h"

enum tm_content {
    TM_CONTENT_OTHER,
    TM_CONTENT_NETTRACE, /* netperf too */
    TM_CONTENT_ETL,
    TM_CONTENT_GCDUMP,
    TM_CONTENT_PPROF,
    TM_CONTENT_FOLDED,
    TM_CONTENT_GZIP,
    TM_CONTENT_ZSTD,
    TM_CONTENT_XZ,
    TM_CONTENT_BZIP2,
    TM_CONTENT_ZIP,
    TM_CONTENT_TAR,
    TM_CONTENT_7Z,
};

struct tm_sniffed {
    enum tm_content content;
    const char *what; /* for TM_CONTENT_OTHER: "is ...", and the next step */
};

/* Takes nothing from `source`. */
struct tm_sniffed tm_sniff(struct tm_source *source);

static inline bool tm_is_trace(enum tm_content content)
{
    return content >= TM_CONTENT_NETTRACE && content <= TM_CONTENT_GCDUMP;
}

static inline bool tm_is_profile(enum tm_content content)
{
    return content == TM_CONTENT_PPROF || content == TM_CONTENT_FOLDED;
}

static inline bool tm_is_compressed(enum tm_content content)
{
    return content >= TM_CONTENT_GZIP && content <= TM_CONTENT_BZIP2;
}

static inline bool tm_is_archive(enum tm_content content)
{
    return content >= TM_CONTENT_ZIP;
}
