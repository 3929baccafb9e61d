/* chains.h: makes one stack of a sample's parts: the kernel's call chain, and for user code the rest of that chain, one
 * that the kernel deferred, the processor's own call stack, or a copy of the stack that must be unwound. */
#pragma once

#include "decode/perf/attribute.h"
#include "event/stacks.h"

struct tm_unwinder;

struct tm_perf_chains {
    struct tm_stacks *stacks;
    struct tm_unwinder *unwinder; /* NULL if there are no stack copies, or they are of another architecture */
    struct tm_frames frames, deferred_frames;
    struct tm_table deferred, deferred_last_round;
    uint64_t copies_not_unwound;
};

struct tm_perf_chains tm_perf_chains_make(struct tm_stacks *stacks);
/* The kernel may walk a user stack only when the thread leaves it, after the samples that need it. So give this record
 * as soon as it is read, while those still wait in the queue. */
void tm_perf_chains_add_deferred(struct tm_perf_chains *chains, const struct tm_perf_attribute *attribute,
                                 const struct tm_perf_record *record);
/* Forgets the deferred chains whose samples have left the queue. */
void tm_perf_chains_end_round(struct tm_perf_chains *chains);
struct tm_stack_handle tm_perf_stack_of(struct tm_perf_chains *chains, const struct tm_perf_attribute *attribute,
                                        const struct tm_perf_sample_record *sample);
