#include "base/value.h"

#include <math.h>

#include "base/clock.h"
#include "base/escape.h"

static struct tm_value whole(enum tm_value_kind kind, int64_t number)
{
    return (struct tm_value){.kind = number == TM_UNKNOWN ? TM_VALUE_NONE : kind, .number = number};
}

struct tm_value tm_int(int64_t number)
{
    return whole(TM_VALUE_INT, number);
}

struct tm_value tm_bytes(int64_t bytes)
{
    return whole(TM_VALUE_BYTES, bytes);
}

struct tm_value tm_ms(int64_t nanoseconds)
{
    return whole(TM_VALUE_MS, nanoseconds);
}

struct tm_value tm_us(int64_t microseconds)
{
    return whole(TM_VALUE_US, microseconds);
}

struct tm_value tm_instant(int64_t nanoseconds)
{
    return whole(TM_VALUE_INSTANT, nanoseconds);
}

struct tm_value tm_bool(int64_t truth)
{
    return whole(TM_VALUE_BOOL, truth);
}

struct tm_value tm_utc(int64_t time)
{
    return whole(TM_VALUE_UTC, time);
}

struct tm_value tm_real(double real)
{
    return (struct tm_value){.kind = isfinite(real) ? TM_VALUE_REAL : TM_VALUE_NONE, .real = real};
}

struct tm_value tm_double(double real)
{
    return (struct tm_value){.kind = isfinite(real) ? TM_VALUE_DOUBLE : TM_VALUE_NONE, .real = real};
}

struct tm_value tm_share(double percent)
{
    return (struct tm_value){.kind = isfinite(percent) ? TM_VALUE_PERCENT : TM_VALUE_NONE, .real = percent};
}

struct tm_value tm_string(const char *text)
{
    return (struct tm_value){.kind = text ? TM_VALUE_TEXT : TM_VALUE_NONE, .text = text};
}

struct tm_value tm_list(const tm_strings *list)
{
    return (struct tm_value){.kind = TM_VALUE_LIST, .list = list};
}

bool tm_value_is_figure(struct tm_value value)
{
    return value.kind >= TM_VALUE_INT && value.kind <= TM_VALUE_PERCENT;
}

void tm_put_value_bare(struct tm_text *out, struct tm_value value)
{
    if (value.kind == TM_VALUE_INT || value.kind == TM_VALUE_BYTES || value.kind == TM_VALUE_US)
        tm_put_int(out, value.number);
    else if (value.kind == TM_VALUE_MS || value.kind == TM_VALUE_INSTANT)
        tm_put_ms(out, value.number);
    else if (value.kind == TM_VALUE_REAL || value.kind == TM_VALUE_PERCENT)
        tm_putf(out, "%.2f", fabs(value.real) < 0.005 ? 0 : value.real);
    else if (value.kind == TM_VALUE_DOUBLE)
        tm_putf(out, "%.15g", value.real);
    else if (value.kind == TM_VALUE_BOOL)
        tm_put(out, value.number ? "true" : "false");
    else if (value.kind == TM_VALUE_UTC)
        tm_put_utc(out, value.number);
}

static void put_list(struct tm_text *out, const tm_strings *list)
{
    for (size_t i = 0; i < list->count; i++) {
        tm_put(out, i ? ", " : "");
        tm_put_plain(out, list->at[i]);
    }
}

void tm_put_value_csv(struct tm_text *out, struct tm_value value)
{
    if (value.kind == TM_VALUE_TEXT || value.kind == TM_VALUE_JSON)
        tm_put_csv(out, value.text);
    else
        tm_put_value_bare(out, value);
}

static void put_bytes(struct tm_text *out, int64_t bytes)
{
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; fabs(size) >= 999.95 && unit + 1 < TM_COUNT(units); unit++)
        size /= 1000;
    tm_putf(out, "%.*f %s", unit ? 1 : 0, size, units[unit]);
}

/* With three digits, in the largest unit up to seconds that leaves a whole one. */
static void put_time(struct tm_text *out, double nanoseconds)
{
    static const char *const units[] = {"ns", "us", "ms", "s"};
    double time = nanoseconds;
    size_t unit = 0;
    for (; fabs(time) >= 999.5 && unit + 1 < TM_COUNT(units); unit++)
        time /= 1000;
    if (nanoseconds == 0)
        tm_put_char(out, '0');
    else if (unit == 0 || fabs(time) >= 99.95)
        tm_putf(out, "%.0f %s", time, units[unit]);
    else
        tm_putf(out, "%.*f %s", fabs(time) >= 9.995 ? 1 : 2, time, units[unit]);
}

void tm_put_value_plain(struct tm_text *out, struct tm_value value)
{
    if (value.kind == TM_VALUE_NONE || (value.kind == TM_VALUE_LIST && !value.list->count))
        tm_put_char(out, '-');
    else if (value.kind == TM_VALUE_TEXT || value.kind == TM_VALUE_JSON)
        tm_put_plain(out, value.text);
    else if (value.kind == TM_VALUE_LIST)
        put_list(out, value.list);
    else if (value.kind == TM_VALUE_BYTES)
        put_bytes(out, value.number);
    else if (value.kind == TM_VALUE_MS)
        put_time(out, (double)value.number);
    else if (value.kind == TM_VALUE_US)
        put_time(out, (double)value.number * 1000);
    else if (value.kind == TM_VALUE_BOOL)
        tm_put(out, value.number ? "yes" : "no");
    else
        tm_put_value_bare(out, value);
    if (value.kind == TM_VALUE_INSTANT)
        tm_put(out, " ms");
    else if (value.kind == TM_VALUE_PERCENT)
        tm_put_char(out, '%');
}

const char *tm_value_text(struct tm_pool *pool, struct tm_value value)
{
    struct tm_text text = {.pool = pool};
    tm_put_value_plain(&text, value);
    return tm_text_string(&text);
}

void tm_put_csv_header(struct tm_text *out, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tm_put_csv(out, names[i]);
        tm_put(out, i + 1 < count ? "," : "\r\n");
    }
}

void tm_put_csv_row(struct tm_text *out, const struct tm_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        tm_put_value_csv(out, values[i]);
        tm_put(out, i + 1 < count ? "," : "\r\n");
    }
}
