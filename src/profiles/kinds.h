/* kinds.h: the table of profiles. `-p`, the default, `info` and every message about profiles read it.
 *
 * A row brings its behaviour, and nothing elsewhere asks which row it has. A kind whose totals are its samples needs
 * only its origins, tm_has_totals and tm_build_from_totals, and a recipe. */
#pragma once

#include "profiles/context.h"

struct tm_profile_kind {
    const char *name, *summary;
    enum tm_recipe_id recipe;           /* how to record it, unless it has a prefix */
    const char *prefix;                 /* if set, the row stands for every name that starts with this */
    struct tm_value_type count, weight; /* `weight` has no type where there is only a count */
    struct tm_value_type period;
    enum tm_origin origins[5]; /* the best first: each process gets the first that it has */
    bool by_default;
    /* Some events come along with recordings that were made for something else. Below this total, in the unit of its
     * weight or else as a count, a kind is the default only for want of a better one. */
    int64_t telling_total;
    bool is_of_allocations;     /* --large, --pinned and --alloc-source apply */
    unsigned needs;             /* of a pass, beyond the totals */
    unsigned detail_needs;      /* and beyond those, for a selection with details */
    const char *never_happened; /* for events that a healthy process may not have: what else their absence can mean */
    /* Optional. It adds to a pass's options what `needs` cannot say. */
    void (*plan)(struct tm_pool *pool, const char *name, struct tm_session_options *options);
    /* Whether the trace has the profile before threads and processes are filtered. It is also asked after a pass that
     * lacked `needs`, and then says what a pass with them should find. */
    bool (*is_present)(const struct tm_profile_context *context, const struct tm_selection *selection);
    /* Optional. Whether the trace has the kind from events that nobody records by the way. That wins the default. */
    bool (*was_asked_for)(const struct tm_profile_context *context, const struct tm_selection *selection);
    /* The profile may have no samples. NULL, with an error, if the kind has a reason of its own to refuse. */
    struct tm_profile *(*build)(const struct tm_profile_context *context, const struct tm_selection *selection,
                                struct tm_error *error);
    /* Optional. Whether a profile without samples is an answer. Otherwise it counts as missing. */
    bool (*may_be_empty)(const struct tm_profile_context *context, const struct tm_selection *selection);
};

/* In the order in which the default is looked for. The last has no name. */
extern const struct tm_profile_kind tm_profile_kinds[];

/* Ignores case. NULL if there is none. */
const struct tm_profile_kind *tm_profile_kind_named(const char *name);
/* All names, for a message. */
const char *tm_profile_kind_names(struct tm_pool *pool);
/* Whether the trace has this kind, which must not be one with a prefix. */
bool tm_has_kind(const struct tm_profile_context *context, const struct tm_profile_kind *kind);
/* The names of the kinds that the trace has. */
tm_strings tm_present_profiles(const struct tm_profile_context *context);
