/* entry.h: one line of the manifest. docs/batch.md describes the keys; they are only ever added to. */
#pragma once

#include "base/number.h"
#include "base/value.h"

enum { TM_MANIFEST_VERSION = 1 };

/* How results are computed. Raise it when a release gives other figures for the same trace and options. An entry
 * without one has 0. A batch converts the traces of any other method again. */
enum { TM_BATCH_METHOD = 4 };

enum tm_status { TM_STATUS_OK, TM_STATUS_PARTIAL, TM_STATUS_SKIPPED, TM_STATUS_FAILED, TM_STATUSES };
extern const char *const tm_status_names[TM_STATUSES];

#define TM_GC_PART "gc"

struct tm_entry_label {
    const char *key, *value;
};
typedef TM_VEC(struct tm_entry_label) tm_entry_labels;

struct tm_entry_total {
    const char *profile, *unit;
    int64_t value;
};

struct tm_entry {
    const char *name, *input, *member;
    enum tm_status status;
    const char *error;
    tm_strings warnings, outputs, skipped;
    tm_strings earlier_outputs; /* made from the same input with other options */
    const char *format;
    int64_t duration, samples, collections, pause_p99, events_lost; /* or TM_UNKNOWN */
    int64_t covered;        /* the chosen span without the rundown, or TM_UNKNOWN */
    tm_entry_labels labels; /* sorted by key, each key once */
    int64_t start_utc;      /* nanoseconds since 1970, or TM_UNKNOWN */
    const char *process;    /* the name of the busiest one, or NULL */
    TM_VEC(struct tm_entry_total) totals;
    uint32_t method;
    /* For resuming and merging. */
    const char *file; /* the name of its input, which is `name` unless that holds several traces */
    uint32_t index, traces;
    const char *stamp, *options;
    const char *merge_options;         /* NULL in the entries of earlier releases */
    tm_strings part_names, part_paths; /* a profile or TM_GC_PART, and the file that goes into its merge */
};

/* Sets a label, in place of any with that key, and keeps the list sorted. Both texts are copied as valid UTF-8. */
void tm_labels_set(struct tm_pool *pool, tm_entry_labels *labels, struct tm_span key, struct tm_span value);
/* NULL if the entry has no label with this key. */
const char *tm_entry_label(const struct tm_entry *entry, const char *key);

/* The time that its pauses are a share of. For an entry of an earlier release it is the whole duration. */
int64_t tm_entry_covered(const struct tm_entry *entry);

/* Whether a path from a stored file is one below the folder. */
bool tm_stays_inside(const char *path);

/* With its newline. */
void tm_put_entry(struct tm_text *out, const struct tm_entry *entry);
/* TM_ERROR_DAMAGED for what is no entry, and TM_ERROR_UNSUPPORTED for one of a later version. */
bool tm_parse_entry(struct tm_pool *pool, const char *line, struct tm_entry *entry, struct tm_error *error);
