/* options.h: what a user can say about the profile to make. */
#pragma once

#include "model/origin.h"
#include "model/pass_options.h"
#include "transform/shape.h"

struct tm_profile_options {
    const char *name; /* NULL for the default */
    bool prefer_wall;
    enum tm_weight weight;
    unsigned by;
    enum tm_origin allocation_origin;
    uint32_t snapshot; /* from 1; 0 for the last */
    bool large, pinned, with_state;
    bool no_rethrows;
    bool as_sampled;                      /* see tm_selection */
    bool with_details;                    /* see tm_selection */
    const bool *merged_threads;           /* see tm_selection */
    const struct tm_intervals *intervals; /* see tm_selection */
    struct tm_shaping shaping;
    struct tm_frame_rules frame_rules;
    tm_strings labels; /* KEY=VALUE */
};
