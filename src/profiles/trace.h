/* trace.h: a trace or a stored profile that has been read, and the profiles that it gives. */
#pragma once

#include "profiles/advice.h"
#include "profiles/heaps.h"
#include "profiles/profile.h"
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
    bool takes_stored_profiles; /* none of the needs is a reason to refuse one */
    bool strict;
    bool takes_fingerprint;
    const char *sample_type; /* a -p that names no profile, and so needs pprof input; or NULL */
};

enum tm_trace_kind {
    TM_TRACE_RECORDED, /* It has a result, a namer, a summary and collections. */
    TM_TRACE_IMPORTED, /* It has only `imported`. A read whose options need more than totals never gives one. */
};

/* A result as one question sees it. All that a question chooses, names or keeps for later is here. */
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
    const struct tm_result *result;
    const struct tm_summary *summary; /* the result's */
    struct tm_symbol_library *library;
    struct tm_stack_tree *tree;
    struct tm_namer *namer;
    const struct tm_chosen *choice;
    const tm_collections *collections; /* of the chosen processes; the topic applies `gc_filter` */
    struct tm_profile_cache *cache;
};

/* Ends the session, which must be finished, and makes its result that of the trace. It applies the filters. */
bool tm_trace_take_result(struct tm_trace *trace, struct tm_session *session, struct tm_error *error);
/* Makes a trace that was read without filters answer for `options`, which must outlive it: their processes, threads,
 * collections and naming. The pass must have had their needs. A span of time and requests are chosen during a pass, and
 * cannot be had this way. */
bool tm_trace_narrow(struct tm_trace *trace, const struct tm_read_options *options, struct tm_error *error);
/* How many thread samples and kernel samples a recorded trace has, before any filter. */
uint64_t tm_trace_sample_count(const struct tm_trace *trace);
/* A trace does not say which events were on, so a lack of collections, contention or throws proves nothing, except
 * where `record` made it. */
bool tm_trace_has_default_events(const struct tm_trace *trace);

/* The input must be a trace, and not an imported profile. */
struct tm_profile_context tm_profile_context_of(const struct tm_trace *trace);
/* Adds to `read` what a pass must keep for this profile. */
void tm_plan_profile(struct tm_pool *pool, const struct tm_profile_options *options, struct tm_read_options *read);
/* The names of the profiles that the trace has. */
tm_strings tm_trace_profiles(struct tm_trace *trace);
/* Returns the command that would record what `recipe` stands for, on the system that the trace comes from. */
const char *tm_trace_recording_command(const struct tm_trace *trace, enum tm_recipe_id recipe);
/* As tm_find_outer_snapshots. An imported profile has none. */
struct tm_outer_snapshots tm_trace_outer_snapshots(const struct tm_trace *trace);
/* NULL on failure; TM_ERROR_MISSING if the trace lacks it, or the filters leave nothing. */
struct tm_profile *tm_trace_profile(struct tm_trace *trace, const struct tm_profile_options *options,
                                    struct tm_error *error);
/* Warns of what may mislead: frames without names, truncated stacks, and samples that `cpu` left out. */
void tm_warn_of_gaps(struct tm_trace *trace, const struct tm_profile *profile);
/* The profile of a heap snapshot, from 1, or of the last for 0. It warns of its gaps. */
const struct tm_profile *tm_profile_of_snapshot(struct tm_trace *trace, struct tm_profile_options options,
                                                uint32_t number, struct tm_error *error);
