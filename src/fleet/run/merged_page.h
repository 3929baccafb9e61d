/* merged_page.h: the one page that holds all merged profiles of a batch, and the warnings of their traces. */
#pragma once

#include "base/table.h"
#include "fleet/store/entry.h"
#include "write/formats.h"

/* Warnings that differ only in their figures. */
struct tm_like_warnings {
    const char *trace, *text; /* of the first */
    size_t traces, last;      /* the latter is the number of the last trace that was counted */
};

/* Start with {.kinds = tm_interner_make(pool)}. */
struct tm_trace_warnings {
    struct tm_interner kinds;
    TM_VEC(struct tm_like_warnings) by_kind;
    size_t traces;
};

typedef TM_VEC(struct tm_profile *) tm_merged_profiles;

void tm_add_trace_warnings(struct tm_trace_warnings *warnings, struct tm_pool *scratch, const char *folder,
                           const struct tm_entry *entry);
/* Completes `output`. The page opens with the first of the `asked` profiles that it has, or else with the first in the
 * table of profiles, and that one's tree grows. There is at least one profile. */
void tm_prepare_merged_page(struct tm_pool *pool, tm_merged_profiles profiles, const tm_strings *asked,
                            struct tm_trace_warnings *warnings, struct tm_output *output);
/* The name of the folder's newest merged page, or NULL. */
const char *tm_find_merged_page(struct tm_pool *pool, const char *folder);
