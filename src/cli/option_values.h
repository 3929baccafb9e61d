/* option_values.h: the kinds of value that options take. Each is a `take` for the table of options. */
#pragma once

#include "cli/command.h"

/* The head of a function that can be an option's `take`. */
#define TM_TAKER(function) \
    bool function(struct tm_call *call, const struct tm_option *option, void *field, const char *text, \
                  struct tm_error *error)
#define TM_TAKE(kind) TM_TAKER(tm_take_##kind)

struct tm_format;

struct tm_given_percent {
    double value;
    bool given;
};

/* The words that the option takes, or none if it takes any. */
tm_strings tm_option_words(struct tm_pool *pool, const struct tm_option *option);
/* Whether the word is `true` or `false`, in any case. */
bool tm_is_truth(const char *word);

/* Each comment gives the type of the field. */
TM_TAKE(truth);    /* bool; a flag that `true` or `false` may follow, as in dotnet-trace */
TM_TAKE(flag);     /* bool */
TM_TAKE(text);     /* const char * */
TM_TAKE(another);  /* tm_strings */
TM_TAKE(choice);   /* unsigned, or an enum */
TM_TAKE(choices);  /* unsigned, the bits of a list of choices */
TM_TAKE(moment);   /* struct tm_moment */
TM_TAKE(format);   /* const struct tm_format * */
TM_TAKE(profile);  /* const char * */
TM_TAKE(formats);  /* tm_format_list */
TM_TAKE(profiles); /* tm_strings */
TM_TAKE(count);    /* uint32_t, from 1 */
TM_TAKE(shard);    /* struct tm_shard */
TM_TAKE(label);    /* tm_strings */
TM_TAKE(regex);    /* tm_strings */
TM_TAKE(percent);  /* struct tm_given_percent */
TM_TAKE(reasons);  /* unsigned, a set of reasons */
TM_TAKE(length);   /* int64_t nanoseconds; a bare number is milliseconds */
TM_TAKE(duration); /* int64_t nanoseconds, above 0; a bare number is seconds */
TM_TAKE(size);     /* size_t bytes, with K, M, G or T as powers of 1024 */

/* Each of these fills a whole struct tm_printing_options. */
TM_TAKE(json);
TM_TAKE(table_format);
TM_TAKE(diff_format); /* a table's format, or one that can hold a difference */

/* Whether diff can write the format. */
bool tm_holds_difference(const struct tm_format *format);
