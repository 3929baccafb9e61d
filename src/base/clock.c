#include "base/clock.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#define SECOND INT64_C(1000000000)

static int64_t from_calendar(struct tm fields)
{
    struct tm given = fields;
    int64_t seconds = timegm(&fields);
    bool normal = given.tm_mon == fields.tm_mon && given.tm_mday == fields.tm_mday && given.tm_hour == fields.tm_hour &&
                  given.tm_min == fields.tm_min;
    return normal && given.tm_year >= 70 && given.tm_year <= 300 ? seconds * SECOND : TM_UNKNOWN;
}

int64_t tm_read_system_time(struct tm_cursor *in)
{
    uint16_t part[8];
    tm_read_into(in, part, sizeof part);
    int64_t time = from_calendar((struct tm){.tm_year = part[0] - 1900,
                                             .tm_mon = part[1] - 1,
                                             .tm_mday = part[3],
                                             .tm_hour = part[4],
                                             .tm_min = part[5],
                                             .tm_sec = part[6]});
    return time == TM_UNKNOWN || part[7] > 999 ? TM_UNKNOWN : time + part[7] * INT64_C(1000000);
}

int64_t tm_from_file_time(uint64_t file_time)
{
    uint64_t since_1970 = file_time - UINT64_C(116444736000000000);
    return since_1970 < UINT64_C(230) * 366 * 86400 * 10000000 ? (int64_t)since_1970 * 100 : TM_UNKNOWN;
}

void tm_put_utc(struct tm_text *out, int64_t time)
{
    time = TM_MAX(time, 0);
    time_t seconds = time / SECOND;
    struct tm fields = {0};
    gmtime_r(&seconds, &fields);
    tm_putf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday,
            fields.tm_hour, fields.tm_min, fields.tm_sec, (int)(time % SECOND / 1000));
}

int64_t tm_monotonic_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * SECOND + now.tv_nsec;
}

bool tm_parse_duration(const char *text, int64_t *nanoseconds)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"us", 1e3},  {"µs", 1e3}, {"ms", 1e6},   {"s", 1e9},
                 {"sec", 1e9}, {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}};
    text += strspn(text, " ");
    char *end;
    double number = strtod(text, &end);
    if (end == text || end != text + strspn(text, "0123456789."))
        return false;
    end += strspn(end, " ");
    size_t size = strcspn(end, " ");
    for (size_t i = 0; i < TM_COUNT(units); i++) {
        bool named = size == strlen(units[i].name) && strncasecmp(end, units[i].name, size) == 0;
        if ((named || (number == 0 && !*end)) && !end[size + strspn(end + size, " ")]) {
            *nanoseconds = tm_round(number * units[i].nanoseconds);
            return true;
        }
    }
    return false;
}

static bool parse_iso_time(const char *text, int64_t *time)
{
    struct tm fields = {0}, zone = {0};
    const char *at = strptime(text, "%Y-%m-%d", &fields);
    if (!at || !*at || !strchr("Tt ", *at) || !(at = strptime(at + 1, "%H:%M", &fields)))
        return false;
    if (*at == ':' && !(at = strptime(at, ":%S", &fields)))
        return false;
    int64_t fraction = 0;
    if (*at == '.' || *at == ',')
        for (int64_t scale = SECOND / 10; *++at >= '0' && *at <= '9'; scale /= 10)
            fraction += (*at - '0') * scale;
    if (*at && strcmp(at, "z") != 0 && (!(at = strptime(at, "%z", &zone)) || *at))
        return false;
    int64_t whole = from_calendar(fields);
    *time = whole + fraction - zone.tm_gmtoff * SECOND;
    return whole != TM_UNKNOWN;
}

bool tm_parse_moment(const char *text, struct tm_moment *moment)
{
    *moment = (struct tm_moment){.given = true};
    if (tm_parse_duration(text, &moment->nanoseconds))
        return true;
    moment->absolute = true;
    return parse_iso_time(text, &moment->nanoseconds);
}
