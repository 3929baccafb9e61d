/* msf.h: the container of a Windows PDB: numbered streams, each scattered over blocks of the file. */
#pragma once

#include "io/source.h"

#define TM_MSF_NO_STREAM 0xFFFF

struct tm_msf {
    struct tm_pool *pool;
    struct tm_region region;
    uint32_t block_size;
    size_t stream_count;
    struct tm_msf_stream *streams;
    uint64_t unread; /* streams do not overlap, so a sound file never gives more than its size */
};

/* Reads the directory only. */
bool tm_msf_open(struct tm_msf *msf, struct tm_pool *pool, struct tm_region region, struct tm_error *error);
/* Copies part of a stream into the pool; ask for each part once. The cursor has failed if the part is not there. */
struct tm_cursor tm_msf_read(struct tm_msf *msf, uint32_t stream, uint64_t offset, uint64_t size);
/* A whole stream, likewise; an empty cursor for TM_MSF_NO_STREAM. */
struct tm_cursor tm_msf_read_all(struct tm_msf *msf, uint32_t stream);
