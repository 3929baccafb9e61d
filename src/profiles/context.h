/* context.h: what profiles are made from, and what a caller may ask of them. */
#pragma once

#include "model/chosen.h"
#include "normalize/naming/namer.h"
#include "record/recipes.h"

/* What one profile worked out and the next can use. It starts zeroed. */
struct tm_profile_cache {
    const struct tm_cpu_estimate *cpu_estimate; /* the last one that was made */
    const uint8_t *known_origins;               /* which origins each process has */
};

/* A result, what was chosen of it, and what names its stacks. It owns none of them. */
struct tm_profile_context {
    const struct tm_result *result;
    const struct tm_chosen *choice;
    struct tm_profile_cache *cache;
    struct tm_namer *namer;
    struct tm_stack_tree *tree;
    struct tm_notes *notes;
    enum tm_tool tool;    /* whose commands advice gives */
    bool filters_threads; /* the user chose threads, so messages list threads in place of processes */
};

struct tm_selection {
    const struct tm_profile_kind *kind;
    const char *name;      /* as the user gave it, which matters for `event:` */
    enum tm_origin origin; /* overrules the kind's order, unless it is TM_FROM_NOTHING */
    uint32_t snapshot;     /* counts from 1; 0 is the last */
    bool with_state;       /* thread samples get the labels `state`, managed or external, and `verdict` */
    bool as_sampled;       /* an estimate of `cpu` counts the samples taken, not the periods that they stand for */
    unsigned heaps;        /* only allocations with one of these flags, TM_TALLY_LARGE and TM_TALLY_PINNED; 0 is all */
    bool unfiltered;       /* also the processes and threads that were not chosen */
    bool of_all_requests;  /* whatever --request chose */
    bool no_rethrows;
    bool with_details;          /* throws get the label TM_MESSAGE_LABEL, and waits for locks TM_HOLDER_LABEL */
    bool source_names;          /* for the stacks in such labels, which shaping does not reach */
    const bool *merged_threads; /* by thread: `wall` may give its time to no thread, which is faster. May be NULL */
    const struct tm_intervals *intervals; /* no run of an estimated `cpu` crosses their ends. May be NULL */
    struct tm_frame_rules frame_rules;
};
