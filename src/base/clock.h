/* clock.h: calendar times, as nanoseconds since 1970 in UTC, and lengths of time. */
#pragma once

#include "base/number.h"
#include "base/text.h"

/* Reads Windows' SYSTEMTIME. TM_UNKNOWN if a field is out of range. */
int64_t tm_read_system_time(struct tm_cursor *in);
/* TM_UNKNOWN outside the years 1970 to 2200. */
int64_t tm_from_file_time(uint64_t file_time);
/* 2026-01-02T03:04:05.678901Z */
void tm_put_utc(struct tm_text *out, int64_t time);
int64_t tm_monotonic_now(void);

/* A point in a trace: a time since its start, or a calendar time. */
struct tm_moment {
    int64_t nanoseconds;
    bool given, absolute;
};

/* Numbers with the units d, h, m, s, ms or us, largest first, as in 1.5s or 1m30s; or [[DD:]HH:]MM:SS, whose seconds
 * may have a fraction. Zero needs no unit. */
bool tm_parse_duration(const char *text, int64_t *nanoseconds);
/* A time without a zone is in UTC. */
bool tm_parse_iso_time(const char *text, int64_t *time);
/* A duration, or an ISO 8601 time. */
bool tm_parse_moment(const char *text, struct tm_moment *moment);
