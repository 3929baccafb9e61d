#include "fleet/store/checksum.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

#define OPENING ", \"check\": \""
#define CRC_POLYNOMIAL 0xEDB88320U

enum { OPENING_SIZE = sizeof OPENING - 1, DIGITS = 8, ENDING_SIZE = OPENING_SIZE + DIGITS + sizeof "\"}" - 1 };

struct ending {
    uint32_t crc;
    char text[ENDING_SIZE + 1];
};

static struct ending ending_for(const void *body, size_t size)
{
    struct ending ending = {.crc = (uint32_t)crc32_z(0, body, size)};
    snprintf(ending.text, sizeof ending.text, OPENING "%08x\"}", ending.crc);
    return ending;
}

void tm_put_checked_line(struct tm_text *out, struct tm_span line)
{
    size_t size = line.size - strlen("}\n");
    tm_put_bytes(out, line.data, size);
    tm_putf(out, "%s\n", ending_for(line.data, size).text);
}

/* A CRC is linear, so the difference of two is the CRC of the bits that differ. Running it backwards, a byte at a time,
 * leaves just those bits on reaching the byte that has them. */
static bool mend_body(char *body, size_t size, uint32_t difference)
{
    while (size--) {
        for (int bit = 0; bit < 8; bit++)
            difference = difference >> 31 ? (difference ^ CRC_POLYNOMIAL) << 1 | 1 : difference << 1;
        if (difference <= UINT8_MAX) {
            body[size] = (char)((uint8_t)body[size] ^ difference);
            return true;
        }
    }
    return false;
}

enum tm_line_state tm_mend_line(char *line, size_t size)
{
    if (size <= ENDING_SIZE)
        return TM_LINE_UNPROVEN;
    size_t body_size = size - ENDING_SIZE, wrong = 0;
    char *found = line + body_size;
    struct ending expected = ending_for(line, body_size);
    for (size_t i = 0; i < ENDING_SIZE; i++)
        wrong += found[i] != expected.text[i];
    if (wrong <= 1) {
        memcpy(found, expected.text, ENDING_SIZE);
        return wrong ? TM_LINE_MENDED : TM_LINE_SOUND;
    }
    if (memcmp(found, OPENING, OPENING_SIZE) != 0)
        return TM_LINE_UNPROVEN;
    char digits[DIGITS + 1] = {0};
    memcpy(digits, found + OPENING_SIZE, DIGITS);
    uint32_t difference = expected.crc ^ (uint32_t)strtoul(digits, NULL, 16);
    return difference && mend_body(line, body_size, difference) ? TM_LINE_MENDED : TM_LINE_UNPROVEN;
}

size_t tm_sound_line_size(struct tm_span bytes)
{
    for (size_t at = 0;; at++) {
        const uint8_t *found = memmem(bytes.data + at, bytes.size - at, OPENING, OPENING_SIZE);
        if (!found)
            return 0;
        at = (size_t)(found - bytes.data);
        if (tm_span_has(bytes, at, ending_for(bytes.data, at).text, ENDING_SIZE))
            return at + ENDING_SIZE;
    }
}

bool tm_checksum_agrees(const char *text, struct tm_span line)
{
    struct ending expected = ending_for(line.data, line.size - strlen("}\n"));
    expected.text[OPENING_SIZE + DIGITS] = '\0';
    return !strstr(text, "\"check\":") || strstr(text, expected.text + OPENING_SIZE);
}
