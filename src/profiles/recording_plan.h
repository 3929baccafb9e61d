/* recording_plan.h: what `record` turns on in the runtime, from what the user asked for. */
#pragma once

#include "base/text.h"
#include "record/providers.h"
#include "record/recipes.h"

/* One name that was given to -p. */
struct tm_profile_request {
    const struct tm_recipe *recipe; /* NULL for an `event:` profile */
    const char *providers;
};
typedef TM_VEC(struct tm_profile_request) tm_profile_requests;

/* Fails with a usage error for an unknown name. An event whose provider is unclear is left out if the user
 * `has_providers` of their own, and fails otherwise. */
bool tm_parse_profile_requests(struct tm_pool *pool, const tm_strings *lists, bool has_providers,
                               tm_profile_requests *requests, struct tm_error *error);

struct tm_recording_choice {
    tm_strings profiles;     /* as typed for -p: lists of recipes' names and `event:` profiles */
    tm_strings providers;    /* as typed for --providers */
    bool has_kernel_samples; /* without them, the runtime's sampler stands in */
};

struct tm_recording_plan {
    tm_providers providers; /* of the session that lasts as long as the recording */
    uint32_t buffer_mb;     /* of that session */
    /* A snapshot has a short session of its own. Its start forces a blocking collection of generation 2, and the
     * snapshot is whole when that ends. While it lasts, the start or end of any other session forces another. */
    bool takes_snapshot;
    tm_providers snapshot_providers;
    uint32_t snapshot_buffer_mb;
};

/* Touches no process. Fails with a usage error for a name or a provider that it cannot read. */
bool tm_plan_recording(struct tm_pool *pool, const struct tm_recording_choice *choice, struct tm_recording_plan *plan,
                       struct tm_notes *notes, struct tm_error *error);
