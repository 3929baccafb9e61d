/* entry.h: one line of the manifest. docs/batch.md describes the keys; they are only ever added to. */
#pragma once

#include "base/value.h"

enum { TM_MANIFEST_VERSION = 1 };

enum tm_status { TM_STATUS_OK, TM_STATUS_PARTIAL, TM_STATUS_SKIPPED, TM_STATUS_FAILED, TM_STATUSES };
extern const char *const tm_status_names[TM_STATUSES];

#define TM_GC_PART "gc"

struct tm_entry {
    const char *name, *input, *member;
    enum tm_status status;
    const char *error;
    tm_strings warnings, outputs, skipped;
    const char *format;
    int64_t duration, samples, collections, pause_p99, events_lost; /* only written */
    /* For resuming and merging. */
    const char *file; /* the name of its input, which is `name` unless that holds several traces */
    uint32_t index, traces;
    const char *stamp, *options;
    tm_strings part_names, part_paths; /* a profile or TM_GC_PART, and the file that goes into its merge */
};

/* With its newline. */
void tm_put_entry(struct tm_text *out, const struct tm_entry *entry);
/* TM_ERROR_DAMAGED for what is no entry, and TM_ERROR_UNSUPPORTED for one of a later version. */
bool tm_parse_entry(struct tm_pool *pool, const char *line, struct tm_entry *entry, struct tm_error *error);
