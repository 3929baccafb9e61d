/* builder.h: turns the totals of a result into the samples of a profile.
 *
 * tm_build_from_totals is the whole builder of a kind whose totals are its samples. A kind that changes stacks, labels
 * or values takes the steps itself: start, add each total that it wants, add the timelines, and finish. */
#pragma once

#include "profiles/origins.h"

/* What one total adds to a profile. */
struct tm_charge {
    struct tm_node_id stack;
    uint32_t labels;
    int64_t count, weight;
};

struct tm_builder {
    const struct tm_profile_context *context;
    const struct tm_selection *selection;
    struct tm_profile *profile;
    struct tm_pool *scratch;       /* lasts until tm_builder_finish */
    enum tm_origin *origins;       /* by process */
    const tm_timelines *timelines; /* the tally's, unless a kind puts others in their place */
    /* The rest is the builder's own. */
    uint32_t *samples;        /* by total, plus one */
    uint32_t *process_labels; /* by process */
    struct {                  /* a profile looks samples up faster many at a time */
        struct tm_sample_key keys[TM_TABLE_BATCH];
        int64_t values[TM_TABLE_BATCH][2];
        uint32_t totals[TM_TABLE_BATCH];
        size_t count;
    } batch;
};

/* Changes a run on its way into the profile. Its `sample` is still the index of a total. `earlier` has the runs of
 * the same thread so far. */
struct tm_run_adjuster {
    void (*adjust)(void *state, struct tm_run *run, const tm_runs *earlier);
    void *state;
};

/* It never fails, and the profile may have no samples. */
struct tm_profile *tm_build_from_totals(const struct tm_profile_context *context, const struct tm_selection *selection,
                                        struct tm_error *error);

struct tm_builder tm_builder_start(const struct tm_profile_context *context, const struct tm_selection *selection);
/* Whether the filters keep this thread of this process. Thread 0 stands for none. */
bool tm_builder_is_chosen(const struct tm_builder *builder, struct tm_process_id process, struct tm_thread_id thread);
/* Whether --request keeps what belongs to this route. */
bool tm_builder_takes_route(const struct tm_builder *builder, struct tm_route_id route);
/* Whether the total has the origin that its process contributes, and passes the filters. */
bool tm_builder_wants(const struct tm_builder *builder, const struct tm_total *total);
/* The label `process`, and `type` if the total has one. */
uint32_t tm_builder_labels(struct tm_builder *builder, const struct tm_total *total);
/* The total as it was collected. */
struct tm_charge tm_builder_charge(struct tm_builder *builder, const struct tm_total *total);
/* `index` is that of the total in the tally. */
void tm_builder_add(struct tm_builder *builder, uint32_t index, struct tm_charge charge);
/* Call it once, after the last tm_builder_add; only then does the profile have every sample. `adjuster` may be NULL. */
void tm_builder_add_timelines(struct tm_builder *builder, const struct tm_run_adjuster *adjuster);
/* The profile's period is the mean time of a sample if its kind's period is a time, and otherwise 1. */
struct tm_profile *tm_builder_finish(struct tm_builder *builder);

/* The kinds that take the steps themselves, for the table in kinds.c. */

struct tm_profile *tm_build_wall(const struct tm_profile_context *context, const struct tm_selection *selection,
                                 struct tm_error *error);

struct tm_profile *tm_build_exceptions(const struct tm_profile_context *context, const struct tm_selection *selection,
                                       struct tm_error *error);

/* With details, and after a pass with TM_NEED_LOCK_HOLDERS, each sample has TM_HOLDER_LABEL. */
struct tm_profile *tm_build_contention(const struct tm_profile_context *context, const struct tm_selection *selection,
                                       struct tm_error *error);

bool tm_has_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection);
/* The profile has no timelines, since the waits for one holder overlap. */
struct tm_profile *tm_build_lock_holders(const struct tm_profile_context *context, const struct tm_selection *selection,
                                         struct tm_error *error);

#define TM_EVENT_PROFILE "event:"

void tm_plan_events(struct tm_pool *pool, const char *name, struct tm_session_options *options);
bool tm_has_events(const struct tm_profile_context *context, const struct tm_selection *selection);
struct tm_profile *tm_build_events(const struct tm_profile_context *context, const struct tm_selection *selection,
                                   struct tm_error *error);
