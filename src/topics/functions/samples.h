/* samples.h: managed against external samples, and why each counts as work or as waiting. Rankings are sorted. */
#pragma once

#include "table/report.h"
#include "topics/functions/ranking.h"

struct tm_sample_side {
    int64_t weight;
    int64_t waiting; /* the part of it in a known wait */
    struct tm_table by_leaf, by_own_frame;
};

struct tm_sample_sides {
    struct tm_sample_side managed, external;
};

/* In each rank, `name` is a function and `second` is the key of its verdict. */
struct tm_verdict_weights {
    struct tm_table known, guessed;
};

/* The answer of tm_samples_topic. */
struct tm_sample_account {
    struct tm_view view;
    struct tm_sample_sides sides; /* a sample without a `state` label is managed if its leaf is */
    struct tm_verdict_weights verdicts;
};

void tm_print_samples(struct tm_report *report, const void *answer);
