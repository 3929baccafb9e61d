/* option.h: a table of options. Parsing, help, the man page and completions all read these tables. */
#pragma once

#include <stddef.h>

#include "base/text.h"

struct tm_call;

/* A word that an option takes, and what it stands for. The last has no word. */
struct tm_choice {
    const char *word;
    unsigned value;
};

/* What an option needs in order to act. cli/needs.h refuses it where that is missing. */
enum tm_option_need {
    /* Of the input. */
    TM_WITH_EVENTS = 1 << 0,
    TM_WITH_RECORDING = 1 << 1, /* a trace or a heap snapshot, and no stored profile */
    TM_WITH_PROCESSES = 1 << 2, /* a recording, or a batch's folder */
    TM_WITH_GC_ROWS = 1 << 3,
    TM_WITH_ARCHIVE = 1 << 4,
    /* Of the profile, or of what a format shows beside it. */
    TM_WITH_SAMPLE_TYPES = 1 << 5,
    TM_WITH_ALLOCATIONS = 1 << 6,
    TM_WITH_THROWS = 1 << 7,
    TM_WITH_SNAPSHOT = 1 << 8,
    TM_WITH_ESTIMATE = 1 << 9, /* of which thread samples are work */
    TM_WITH_TIME_ORDER = 1 << 10,
    TM_WITH_COLLECTIONS = 1 << 11,
    /* Of the format, or of the command. */
    TM_WITH_STACKS = 1 << 12,
    TM_WITH_CODE = 1 << 13, /* stacks, if only in a batch's stored results */
    TM_WITH_LABELS = 1 << 14,
    TM_WITH_TIMELINE = 1 << 15, /* one that the format can do without */
    TM_WITH_REPORT = 1 << 16,
    TM_WITH_ONE_TRACE = 1 << 17,
    TM_WITH_THREADS = 1 << 18,
    TM_WITH_REQUESTS = 1 << 19,
    TM_WITH_FRAMES = 1 << 20, /* that are shown, and not only chosen by */
    TM_WITH_ROOTS = 1 << 21,  /* of whole stacks */
};

/* The parts of a command's help, in their order. */
enum tm_heading {
    TM_HEADING_EVERYDAY,
    TM_HEADING_FILTERS,
    TM_HEADING_COLLECTIONS,
    TM_HEADING_WEIGHTS,
    TM_HEADING_STACKS,
    TM_HEADING_NAMES,
    TM_HEADING_GENERAL,
    TM_HEADINGS,
};

/* A table describes one struct. A row is an option, another table, or a last step; an empty row ends the table. */
struct tm_option {
    const char *name;
    char letter;
    const char *value; /* its name in the help, in brackets if it may be left out; NULL for a flag */
    const char *help;
    /* Stores `text` in `field`. A flag gets an empty text. */
    bool (*take)(struct tm_call *call, const struct tm_option *option, void *field, const char *text,
                 struct tm_error *error);
    const struct tm_choice *choices;
    bool neutral; /* it changes nothing in what is written */
    enum tm_heading heading;
    bool is_filter; /* it must act on every input, or a sum would hold more than was asked for */

    /* On a row that includes a table, these hold for each of its options. */
    unsigned needs;             /* enum tm_option_need */
    const char *const *with;    /* it acts only beside one of these options; a refusal names the first */
    const char *const *without; /* it acts beside none of these */

    const struct tm_option *include;                   /* the table that describes the field */
    void (*finish)(struct tm_call *call, void *field); /* runs when all words have been taken */

    size_t offset; /* of the field in the table's struct; without one, the field is the whole struct */
};
typedef TM_VEC(struct tm_option) tm_option_list;

#define TM_SETS(kind, type, field) .take = tm_take_##kind, .offset = offsetof(type, field)
#define TM_INCLUDES(table, type, field) .include = (table), .offset = offsetof(type, field)
#define TM_OPTION_NAMES(...) ((const char *const[]){__VA_ARGS__, NULL})
#define TM_CHOICES(...) ((const struct tm_choice[]){__VA_ARGS__, {0}})

#define tm_fail_usage(error, ...) tm_fail(error, TM_ERROR_USAGE, TM_NO_OFFSET, __VA_ARGS__)
