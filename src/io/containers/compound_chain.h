/* compound_chain.h: checks the one chain of a compound file's sectors that libolecf would follow without bound.
 *
 * Small streams lie inside the "mini stream". To find a sector of theirs, the library takes as many steps along the
 * mini stream's chain as the sector's number asks for. Where the chain runs in a circle, that can be billions. */
#pragma once

#include "io/source.h"

/* Offsets in the file's header. It gives the size of a sector as a power of two, and that of each table in sectors. The
 * DIFAT lists the sectors of the FAT, which gives each sector's successor. */
enum {
    SECTOR_SHIFT_AT = 30,
    FAT_SECTORS_AT = 44,
    DIRECTORY_AT = 48,
    MINI_STREAM_CUTOFF_AT = 56, /* smaller streams lie in the mini stream */
    MINI_FAT_SECTORS_AT = 64,
    DIFAT_AT = 68,
    DIFAT_SECTORS_AT = 72,
    FIRST_FAT_SECTORS_AT = 76,
    HEADER_SIZE = 512,
};

/* `header` is the file's, and has been checked. */
bool tm_mini_stream_is_circular(struct tm_pool *pool, struct tm_region file, struct tm_span header, unsigned shift);
