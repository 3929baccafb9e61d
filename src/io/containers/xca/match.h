/* match.h: the copy from earlier output that the three unpackers share. */
#pragma once

#include "io/containers/xca/unpack.h"

/* Appends `length` bytes from `distance` (at least 1) back, which may overlap them. Writes up to 32 bytes too many. */
static inline void tm_copy_match(uint8_t *to, size_t distance, size_t length)
{
    const uint8_t *from = to - distance;
    const uint8_t *end = to + length;
    if (__builtin_expect(distance >= 16, 1)) {
        do {
            memcpy(to, from, 16);
            memcpy(to + 16, from + 16, 16);
            to += 32;
            from += 32;
        } while (to < end);
        return;
    }
    /* Each copy of a short period doubles it, until a whole word fits between source and target. */
    while (to < end) {
        uint64_t word;
        memcpy(&word, from, sizeof word);
        memcpy(to, &word, sizeof word);
        if (distance < sizeof word) {
            to += distance;
            distance *= 2;
        } else {
            to += sizeof word;
            from += sizeof word;
        }
    }
}
