/* value.h: one cell of a table or fact of a report, and its spelling in each kind of output. */
#pragma once

#include "base/text.h"

enum tm_value_kind {
    TM_VALUE_NONE,
    TM_VALUE_INT,
    TM_VALUE_BYTES,
    TM_VALUE_MS,      /* a length of time, held in nanoseconds; milliseconds in JSON and CSV */
    TM_VALUE_US,      /* a length of time, held in whole microseconds, as JSON and CSV have it */
    TM_VALUE_INSTANT, /* like TM_VALUE_MS, but a place in the trace, which text does not round */
    TM_VALUE_REAL,    /* with two decimals */
    TM_VALUE_DOUBLE,  /* with up to 15 digits */
    TM_VALUE_PERCENT,
    TM_VALUE_BOOL,
    TM_VALUE_UTC,
    TM_VALUE_TEXT,
    TM_VALUE_JSON, /* text that JSON takes as it is */
    TM_VALUE_LIST,
};

struct tm_value {
    enum tm_value_kind kind;
    union {
        int64_t number;
        double real;
        const char *text;
        const tm_strings *list;
    };
};

/* TM_UNKNOWN, not-a-number and NULL give TM_VALUE_NONE. Text and lists are borrowed. */
struct tm_value tm_int(int64_t number);
struct tm_value tm_bytes(int64_t bytes);
struct tm_value tm_ms(int64_t nanoseconds);
struct tm_value tm_us(int64_t microseconds);
struct tm_value tm_instant(int64_t nanoseconds);
struct tm_value tm_bool(int64_t truth);
struct tm_value tm_utc(int64_t time);
struct tm_value tm_real(double real);
struct tm_value tm_double(double real);
struct tm_value tm_share(double percent);
struct tm_value tm_string(const char *text);
struct tm_value tm_list(const tm_strings *list);

bool tm_value_is_figure(struct tm_value value);

/* A number, truth or time as JSON and CSV have it, without units or quotes. Other kinds write nothing. */
void tm_put_value_bare(struct tm_text *out, struct tm_value value);
/* For people: with units, as `14.3 s` or `71.2 MB`, and `-` where unknown. */
void tm_put_value_plain(struct tm_text *out, struct tm_value value);
/* The same, as a new string. */
const char *tm_value_text(struct tm_pool *pool, struct tm_value value);

/* A list writes nothing. */
void tm_put_value_csv(struct tm_text *out, struct tm_value value);
void tm_put_csv_header(struct tm_text *out, const char *const *names, size_t count);
void tm_put_csv_row(struct tm_text *out, const struct tm_value *values, size_t count);
