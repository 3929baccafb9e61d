/* trace.h: reads one recording, in one pass, into everything that was asked for. */
#pragma once

#include "model/pass_options.h"
#include "pipeline/recordings.h"
#include "transform/filter.h"

struct tm_read_options {
    struct tm_session_options session;
    unsigned needs_if_recorded; /* further needs of the session, which are no reason to refuse a profile as input */
    struct tm_naming naming;
    const char *member;
    const char *encoding; /* of text input, from --encoding; or NULL */
    tm_strings processes, threads, symbol_paths;
    tm_strings own; /* prefixes that overrule what the input says of own code */
    struct tm_gc_filter gc_filter;
    bool strict;
    bool takes_fingerprint;
    const char *sample_type; /* a -p that names no profile, and so needs pprof input; or NULL */
};

enum tm_trace_kind {
    TM_TRACE_RECORDED, /* It has a session, a namer, a summary and collections. */
    TM_TRACE_IMPORTED, /* It has only `imported`. A read whose options need more than totals never gives one. */
};

struct tm_trace {
    enum tm_trace_kind kind;
    struct tm_pool *pool;
    const char *title;
    const char *path;        /* of the input, as it was given */
    const char *member;      /* the recording's name in an archive, or empty */
    const char *fingerprint; /* see io/fingerprint.h; NULL unless the options ask for it */
    const struct tm_read_options *options;
    struct tm_notes *notes;
    struct tm_profile *imported;
    struct tm_session *session;
    struct tm_stack_tree *tree;
    struct tm_symbol_library *library;
    struct tm_namer *namer;
    struct tm_summary *summary;
    tm_collections *collections; /* those that the filters chose */
};

/* NULL on failure. `options` and `notes` must outlive the trace. */
struct tm_trace *tm_trace_open(struct tm_pool *pool, const char *path, const struct tm_read_options *options,
                               struct tm_notes *notes, struct tm_error *error);
/* How many thread samples and kernel samples a recorded trace has, before any filter. */
uint64_t tm_trace_sample_count(const struct tm_trace *trace);
/* Only a trace will do, unless the options need nothing but totals. */
struct tm_trace *tm_trace_read(struct tm_pool *pool, struct tm_input *input, const struct tm_recording *recording,
                               const struct tm_read_options *options, struct tm_notes *notes, struct tm_error *error);
/* Makes a trace that was read without filters answer for `options`, which must outlive it: their processes, threads,
 * collections and naming. The pass must have had their needs. A span of time and requests are chosen during a pass, and
 * cannot be had this way. */
bool tm_trace_narrow(struct tm_trace *trace, const struct tm_read_options *options, struct tm_error *error);
