/* entry.h: one line of the manifest. docs/batch.md describes the keys; they are only ever added to. */
#pragma once

#include "base/number.h"
#include "base/value.h"

enum { TM_MANIFEST_VERSION = 2 };

/* How results are computed. Raise it when a release gives other figures for the same trace and options. An entry
 * without one has 0. A batch converts the traces of any other method again. */
enum { TM_BATCH_METHOD = 5 };

enum tm_status { TM_STATUS_OK, TM_STATUS_PARTIAL, TM_STATUS_SKIPPED, TM_STATUS_FAILED, TM_STATUSES };
extern const char *const tm_status_names[TM_STATUSES];

#define TM_GC_PART "gc"
#define TM_PARTS_FOLDER ".parts"

struct tm_entry_label {
    const char *key, *value;
};
typedef TM_VEC(struct tm_entry_label) tm_entry_labels;

struct tm_entry_total {
    const char *profile, *unit;
    int64_t value;
};

struct tm_entry {
    uint32_t version; /* of the line that it was read from */
    const char *name, *input, *member;
    const char *fingerprint; /* of the recording; NULL if the trace could not be read, or was read before version 2 */
    const char *same_as;     /* for a copy, the name of the entry that counts in its place; otherwise NULL */
    /* These five tell of the last run on the input. */
    enum tm_status status;
    const char *error;
    tm_strings warnings, outputs, skipped;
    tm_strings earlier_outputs; /* made from the same recording with other options */
    /* These describe the whole recording, whatever the options. */
    const char *loss; /* the first warning of cut, damaged or lost data, or NULL */
    const char *format;
    int64_t duration, samples, collections, pause_p99, events_lost; /* or TM_UNKNOWN */
    int64_t covered;         /* the duration without the rundown, or TM_UNKNOWN */
    tm_entry_labels labels;  /* sorted by key, each key once */
    int64_t start_utc;       /* nanoseconds since 1970, or TM_UNKNOWN */
    const char *process;     /* the name of the busiest one, or NULL */
    bool has_default_events; /* collections, contention and throws are known to have been recorded */
    TM_VEC(struct tm_entry_total) totals;
    tm_strings part_names, part_paths; /* the stored result: a profile or TM_GC_PART, and its file */
    uint32_t method;
    uint32_t revision;  /* raised by each --redo, and for a new perf map */
    bool is_mixed;      /* some part was made from a shorter piece, by an earlier method or before a --redo */
    bool may_be_shaped; /* it was stored before version 2, when options could filter and reshape a stored result */
    /* For resuming and merging. */
    const char *file; /* the name of its input, which is `name` unless that holds several traces */
    uint32_t index, traces;
    const char *stamp, *options;
    const char *merge_options;           /* NULL in version 1 before its migration */
    tm_strings merge_names, merge_paths; /* as the parts, but as those options shaped them */
    tm_strings used_maps, lacked_maps;   /* see fleet/run/maps.h */
};

/* Sets a label, in place of any with that key, and keeps the list sorted. Both texts are copied as valid UTF-8. */
void tm_labels_set(struct tm_pool *pool, tm_entry_labels *labels, struct tm_span key, struct tm_span value);
/* NULL if the entry has no label with this key. */
const char *tm_entry_label(const struct tm_entry *entry, const char *key);

/* Sets all labels of `stronger`, as tm_labels_set does. */
void tm_labels_overlay(struct tm_pool *pool, tm_entry_labels *labels, const tm_entry_labels *stronger);

/* Whether anything was made from its recording. */
bool tm_entry_has_result(const struct tm_entry *entry);
/* A profile's name as that of a part, which may stand in the name of a file. */
const char *tm_part_name(struct tm_pool *pool, const char *profile);
/* The path of the stored part with this name, or NULL. */
const char *tm_entry_part(const struct tm_entry *entry, const char *name);
/* Adds a stored part of `from`, with its total. The texts are shared. */
void tm_entry_take_part(struct tm_pool *pool, struct tm_entry *entry, const struct tm_entry *from, const char *name);
/* All files that it lists. A path may recur. */
tm_strings tm_entry_paths(struct tm_pool *pool, const struct tm_entry *entry);

/* NAME~HASH, for a result whose name another recording has. From the second `attempt` on, a number follows. */
const char *tm_name_aside(struct tm_pool *pool, const char *name, const char *identity, unsigned attempt);

/* Whether a path from a stored file is one below the folder. */
bool tm_stays_inside(const char *path);

/* With its newline. */
void tm_put_entry(struct tm_text *out, const struct tm_entry *entry);
/* TM_ERROR_DAMAGED for what is no entry, and TM_ERROR_UNSUPPORTED for one of a later version. */
bool tm_parse_entry(struct tm_pool *pool, const char *line, struct tm_entry *entry, struct tm_error *error);
