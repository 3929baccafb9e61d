#include "base/clock.h"

#include <stdlib.h>
#include <strings.h>
#include <time.h>

#include "base/time_units.h"

static int64_t from_calendar(struct tm fields)
{
    struct tm given = fields;
    int64_t seconds = timegm(&fields);
    bool normal = given.tm_mon == fields.tm_mon && given.tm_mday == fields.tm_mday && given.tm_hour == fields.tm_hour &&
                  given.tm_min == fields.tm_min;
    return normal && given.tm_year >= 70 && given.tm_year <= 300 ? seconds * TM_SECOND : TM_UNKNOWN;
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
    time_t seconds = time / TM_SECOND;
    struct tm fields = {0};
    gmtime_r(&seconds, &fields);
    tm_putf(out, "%04d-%02d-%02dT%02d:%02d:%02d.%06dZ", fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday,
            fields.tm_hour, fields.tm_min, fields.tm_sec, (int)(time % TM_SECOND / 1000));
}

int64_t tm_monotonic_now(void)
{
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * TM_SECOND + now.tv_nsec;
}

static const char *skip_spaces(const char *text)
{
    return text + strspn(text, " ");
}

/* Reads digits with a fraction, but no sign or exponent, and moves `text` past them and any spaces. */
static bool read_decimal(const char **text, double *number)
{
    char *end;
    *number = strtod(*text, &end);
    if (end == *text || end != *text + strspn(*text, "0123456789."))
        return false;
    *text = skip_spaces(end);
    return true;
}

/* Moves `text` past a unit and any spaces. Returns the unit in nanoseconds, or 0 if there is none. */
static double read_unit(const char **text)
{
    static const struct {
        const char *name;
        double nanoseconds;
    } units[] = {{"us", 1e3}, {"µs", 1e3},   {"ms", 1e6},   {"s", 1e9},    {"sec", 1e9},
                 {"m", 6e10}, {"min", 6e10}, {"h", 3.6e12}, {"d", 8.64e13}};
    size_t size = strcspn(*text, " 0123456789");
    for (size_t i = 0; i < TM_COUNT(units); i++) {
        if (size == strlen(units[i].name) && strncasecmp(*text, units[i].name, size) == 0) {
            *text = skip_spaces(*text + size);
            return units[i].nanoseconds;
        }
    }
    return 0;
}

static bool parse_unit_form(const char *text, double *nanoseconds)
{
    double previous_unit = 0;
    do {
        double number;
        if (!read_decimal(&text, &number))
            return false;
        bool is_first = previous_unit == 0;
        if (is_first && number == 0 && !*text)
            return true;
        double unit = read_unit(&text);
        if (unit == 0 || (!is_first && unit >= previous_unit))
            return false;
        *nanoseconds += number * unit;
        previous_unit = unit;
    } while (*text);
    return true;
}

static bool parse_clock_form(const char *text, double *nanoseconds)
{
    static const double seconds_in_part[] = {1, 60, 60 * 60, 24 * 60 * 60}; /* from the right */
    size_t colons = 0;
    for (const char *at = text; *at; at++)
        colons += *at == ':';
    if (colons >= TM_COUNT(seconds_in_part))
        return false;
    for (size_t part = colons; part > 0; part--) {
        size_t digits = strspn(text, "0123456789");
        if (!digits || text[digits] != ':')
            return false;
        *nanoseconds += strtod(text, NULL) * seconds_in_part[part] * TM_SECOND;
        text += digits + 1;
    }
    double seconds;
    if (!read_decimal(&text, &seconds) || *text)
        return false;
    *nanoseconds += seconds * TM_SECOND;
    return true;
}

bool tm_parse_duration(const char *text, int64_t *nanoseconds)
{
    text = skip_spaces(text);
    double total = 0;
    bool valid = strchr(text, ':') ? parse_clock_form(text, &total) : parse_unit_form(text, &total);
    if (valid)
        *nanoseconds = tm_round(total);
    return valid;
}

bool tm_parse_iso_time(const char *text, int64_t *time)
{
    struct tm fields = {0}, zone = {0};
    const char *at = strptime(text, "%Y-%m-%d", &fields);
    if (!at || !*at || !strchr("Tt ", *at) || !(at = strptime(at + 1, "%H:%M", &fields)))
        return false;
    if (*at == ':' && !(at = strptime(at, ":%S", &fields)))
        return false;
    int64_t fraction = 0;
    if (*at == '.' || *at == ',')
        for (int64_t scale = TM_SECOND / 10; *++at >= '0' && *at <= '9'; scale /= 10)
            fraction += (*at - '0') * scale;
    if (*at && strcmp(at, "z") != 0 && (!(at = strptime(at, "%z", &zone)) || *at))
        return false;
    int64_t whole = from_calendar(fields);
    *time = whole + fraction - zone.tm_gmtoff * TM_SECOND;
    return whole != TM_UNKNOWN;
}

bool tm_parse_moment(const char *text, struct tm_moment *moment)
{
    *moment = (struct tm_moment){.given = true};
    if (tm_parse_duration(text, &moment->nanoseconds))
        return true;
    moment->absolute = true;
    return tm_parse_iso_time(text, &moment->nanoseconds);
}
