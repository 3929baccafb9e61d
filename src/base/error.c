#include "base/error.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void tm_error_set(struct tm_error *error, enum tm_error_kind kind, uint64_t offset, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error->kind = kind;
    error->offset = offset;
    memcpy(error->message, message, strlen(message) + 1);
}

void tm_error_locate(struct tm_error *error, const char *name)
{
    if (error->offset != TM_NO_OFFSET)
        tm_error_set(error, error->kind, TM_NO_OFFSET, "byte %" PRIu64 ": %s", error->offset, error->message);
    if (name)
        tm_error_set(error, error->kind, TM_NO_OFFSET, "%s: %s", name, error->message);
}
