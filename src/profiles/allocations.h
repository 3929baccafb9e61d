/* allocations.h: the profiles `alloc` and `live`. For both, a selection's origin is one of alloc's. */
#pragma once

#include "profiles/context.h"

struct tm_profile *tm_build_alloc(const struct tm_profile_context *context, const struct tm_selection *selection,
                                  struct tm_error *error);
bool tm_alloc_was_asked_for(const struct tm_profile_context *context, const struct tm_selection *selection);
/* If the pass did not replay the heap, the answer rests on which events the trace has. */
bool tm_has_live(const struct tm_profile_context *context, const struct tm_selection *selection);
/* It fails if the replay missed collections of a chosen process. */
struct tm_profile *tm_build_live(const struct tm_profile_context *context, const struct tm_selection *selection,
                                 struct tm_error *error);

struct tm_allocation_source {
    const char *name; /* as --alloc-source takes it */
    enum tm_origin origin;
};

/* The last has no name. */
extern const struct tm_allocation_source tm_allocation_sources[];
