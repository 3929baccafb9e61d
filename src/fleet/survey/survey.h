/* survey.h: what a batch's folder holds, and what stands out in it, as plain data. It comes from the manifest and the
 * index, so it needs no trace. Its texts are plain, and whoever shows them must escape them. */
#pragma once

#include "base/notes.h"
#include "fleet/store/entry.h"
#include "fleet/survey/figures.h"
#include "fleet/trend/trend.h"

struct tm_trace_figure {
    double per_second;    /* in the figure's unit; not a number if the trace does not tell */
    const char *function; /* with the most self weight, or NULL */
};

struct tm_surveyed_trace {
    struct tm_entry entry; /* its name, labels, status, warnings and outputs */
    bool counts;           /* it neither failed nor is a copy */
    struct tm_trace_figure figures[TM_FIGURES];
};

typedef TM_VEC(struct tm_surveyed_trace) tm_surveyed_traces;

/* A change that `trend` finds with these options. */
struct tm_survey_step {
    struct tm_trend_change change;
    const char *profile;
    const char *label;   /* that names the group; NULL for the whole folder */
    size_t other_groups; /* of that label, with a step of the same function at the same time */
    const char *command;
    const char *plot; /* SVG of the function's share; NULL for the lesser steps of a command */
};

typedef TM_VEC(struct tm_survey_step) tm_survey_steps;

/* A trace with far more of a figure than its peers. */
struct tm_outlier {
    const struct tm_surveyed_trace *trace;
    enum tm_figure_id figure;
    double median; /* per second, of the peers and itself */
    size_t peers;  /* without itself */
    double ratio;  /* to the median, with the figure's least excess added to both; it ranks outliers */
    const char *command;
};

typedef TM_VEC(struct tm_outlier) tm_outliers;

struct tm_function_share {
    const char *name; /* NULL if there is none */
    double percent;
};

/* One profile of all traces, or their pauses. */
struct tm_survey_sum {
    const char *profile;
    const struct tm_peer_figure *figure; /* or NULL */
    size_t traces;
    double per_second; /* over the traces that have it; not a number without a figure or a length */
    struct tm_function_share heaviest, heaviest_own;
    const char *command;
};

struct tm_survey {
    const char *folder;        /* as commands name it */
    tm_surveyed_traces traces; /* every line of the manifest, by name */
    size_t counted, failed, copies, with_loss;
    size_t compared;             /* traces that had enough peers for some figure */
    int64_t covered;             /* nanoseconds, of the traces that count */
    int64_t first_utc, last_utc; /* of their starts, or TM_UNKNOWN */
    tm_strings processes, label_keys;
    tm_strings not_stored; /* the profiles that would give a figure, and that no run asked for */
    int64_t every;         /* the interval of the steps; 0 if the traces span too few to show one */
    tm_survey_steps steps; /* rises that still hold first, and then the largest */
    tm_outliers outliers;  /* the farthest first */
    TM_VEC(struct tm_survey_sum) sums;
};

/* `own` has prefixes of own code. Without any, it is the modules that processes are named after. The survey lives in
 * `pool`. NULL on failure. */
const struct tm_survey *tm_survey_folder(struct tm_pool *pool, const char *folder, const char *folder_in_commands,
                                         tm_strings own, struct tm_notes *notes, struct tm_error *error);
