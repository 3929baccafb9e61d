/* samples.h: managed against external samples, and why each counts as work or as waiting. Rankings are sorted. */
#pragma once

#include "topics/functions/ranking.h"

struct tm_sample_side {
    int64_t weight;
    int64_t waiting; /* the part of it in a known wait */
    struct tm_table by_leaf, by_own_frame;
};

struct tm_sample_sides {
    struct tm_sample_side managed, external;
};

/* Thread samples must have their `state` label. Any other sample is managed if its leaf is. */
struct tm_sample_sides tm_split_samples(struct tm_view *view);

/* In each rank, `name` is a function and `second` is the key of its verdict. */
struct tm_verdict_weights {
    struct tm_table known, guessed;
};

/* Weighs the samples that have the label `verdict`. */
struct tm_verdict_weights tm_weigh_verdicts(struct tm_view *view);
