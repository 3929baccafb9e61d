/* index.h: DIR/.index.sqlite, which holds what questions across the traces of a batch need. It is derived from the
 * manifest and the stored results alone, so it can always be deleted. */
#pragma once

#include "base/notes.h"
#include "base/table.h"

#define TM_INDEX_NAME ".index.sqlite"

struct tm_index;

/* Brings the folder's index up to date, and opens it for reading until `pool` goes. An index that is damaged or of
 * another release is built again; where the folder cannot be written, a temporary one is. A result that cannot be read
 * is left out with a warning. NULL on failure. */
struct tm_index *tm_index_open(struct tm_pool *pool, const char *folder, struct tm_notes *notes,
                               struct tm_error *error);

struct tm_indexed_trace {
    const char *name;
    const char *process; /* or NULL */
    tm_strings labels;   /* KEY=VALUE */
    int64_t start_utc;   /* in nanoseconds, as are the other times; TM_UNKNOWN if the trace does not say */
    int64_t covered;     /* as in the manifest, or TM_UNKNOWN */
    int64_t method;      /* as in the manifest; 0 for an entry that has none */
    int64_t gc_pause;    /* of all its collections; TM_UNKNOWN if the batch kept no table of them */
    int64_t collections; /* likewise */
    const char *loss;    /* the warning that some of its data is missing, or NULL */
    bool may_be_shaped;  /* as in the manifest */
    bool is_partial;     /* it was cut or damaged */
};
typedef TM_VEC(struct tm_indexed_trace) tm_indexed_traces;

/* The traces that neither failed nor are copies, sorted by name. They live as long as the index. */
const tm_indexed_traces *tm_index_traces(const struct tm_index *index);
/* One warning, if any of those traces lacks data. */
void tm_index_warn_of_losses(const struct tm_index *index, struct tm_notes *notes);
/* The names of the profiles that any trace has. The first is what `top` opens, the first profile of the first trace;
 * then come the most common. */
const tm_strings *tm_index_profiles(const struct tm_index *index);

/* Functions have source names, and numbers from 0 to below this count. */
uint32_t tm_index_function_count(const struct tm_index *index);
const char *tm_index_function_name(const struct tm_index *index, uint32_t function);
/* Whether any function is in a module of exactly this name. */
bool tm_index_has_module(const struct tm_index *index, const char *name);

struct tm_indexed_weight {
    uint32_t function;
    int64_t self, total; /* as `top` has them */
};

/* One profile of one trace. */
struct tm_indexed_profile {
    const struct tm_indexed_trace *trace; /* one of tm_index_traces */
    const char *unit;                     /* as in pprof: nanoseconds, bytes or count; empty if unknown */
    int64_t total;
    int64_t focused; /* the weight of the stacks that have a function with `focus` in its name, each counted once */
    TM_VEC(struct tm_indexed_weight) functions; /* in no order */
};

struct tm_index_scan {
    const char *profile;
    const char *focus; /* or NULL */
    /* With prefixes, only own functions are listed, and self weight goes to the innermost of them, as in `top --own`.
     */
    tm_strings own;
    /* Gets each trace that has the profile, in no order. `profile` holds only during the call, which may allocate. */
    void (*visit)(void *context, const struct tm_indexed_profile *profile);
    void *context;
};

bool tm_index_scan(struct tm_index *index, const struct tm_index_scan *scan, struct tm_error *error);
