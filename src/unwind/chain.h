/* chain.h: continues a stack beyond its copy, by the frame pointers that the kernel followed for the same sample. */
#pragma once

#include "unwind/step.h"

typedef TM_VEC(uint64_t) tm_unwound_addresses;

/* The outermost frames of the stacks that were whole. They are the C library's, and have no frame pointers. */
struct tm_thread_roots {
    struct tm_table by_address;
};

struct tm_thread_roots tm_thread_roots_make(struct tm_pool *pool);
void tm_thread_roots_learn(struct tm_thread_roots *roots, const tm_unwound_addresses *whole_stack);
/* For a walk that gave TM_STEP_BEYOND_COPY, and whose frame is the last of `addresses`. It adds the frames that the
 * chain can vouch for, and gives TM_STEP_OUTERMOST if they reach the start of the thread. */
enum tm_table_step tm_continue_by_chain(struct tm_walk *walk, struct tm_span chain, const struct tm_thread_roots *roots,
                                        tm_unwound_addresses *addresses);
