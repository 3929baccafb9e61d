/* error.h: failures and warnings as values. Only cli/ prints them, and it adds the name of the file. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define TM_PRINTF(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))
#define TM_NO_OFFSET UINT64_MAX

enum tm_error_kind {
    TM_ERROR_NONE,
    TM_ERROR_SYSTEM,      /* the operating system refused */
    TM_ERROR_NOT_A_TRACE, /* the input is some other kind of file */
    TM_ERROR_UNSUPPORTED,
    TM_ERROR_CUT, /* the input ends early */
    TM_ERROR_DAMAGED,
    TM_ERROR_LIMIT,
    TM_ERROR_MISSING, /* the input is sound, but lacks what was asked for */
    TM_ERROR_USAGE,
};

struct tm_error {
    enum tm_error_kind kind;
    uint64_t offset; /* in the unpacked input, or TM_NO_OFFSET */
    char message[2048];
};

void tm_error_set(struct tm_error *error, enum tm_error_kind kind, uint64_t offset, const char *format, ...)
    TM_PRINTF(4);

/* Always false, so that a caller can return it. The message gives the cause and the next step.
 * An argument may point into `error->message`. */
#define tm_fail(...) (tm_error_set(__VA_ARGS__), false)

/* Puts the offset, if there is one, in front of the message, and `name` in front of that. `name` may be NULL. */
void tm_error_locate(struct tm_error *error, const char *name);
