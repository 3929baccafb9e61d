#include "unwind/chain.h"

#include <linux/perf_event.h>

enum { ROOT_DEPTH = 3 };

struct root {
    uint64_t address;
    uint64_t callers[ROOT_DEPTH - 1];
    size_t caller_count;
};

struct tm_thread_roots tm_thread_roots_make(struct tm_pool *pool)
{
    return (struct tm_thread_roots){tm_table_make(pool, sizeof(uint64_t), sizeof(struct root))};
}

void tm_thread_roots_learn(struct tm_thread_roots *roots, const tm_unwound_addresses *whole_stack)
{
    for (size_t callers = 0; callers < ROOT_DEPTH && callers + 1 < whole_stack->count; callers++) {
        const uint64_t *address = &whole_stack->at[whole_stack->count - 1 - callers];
        struct root *root = tm_table_put(&roots->by_address, address);
        root->caller_count = callers;
        memcpy(root->callers, address + 1, callers * sizeof *address);
    }
}

/* Moves `chain` to the return address of the walk's frame record. False if the kernel did not come by that record. */
static bool skip_to_frame(const struct tm_walk *walk, struct tm_cursor *chain)
{
    while (tm_left(chain) && tm_read_u64(chain) != (uint64_t)PERF_CONTEXT_USER)
        continue;
    tm_skip(chain, TM_WORD); /* the instruction pointer */
    uint64_t record = walk->first_frame_pointer, wanted = tm_walk_frame_pointer(walk);
    for (; record != wanted && tm_left(chain) && tm_stack_has(&walk->stack, record); tm_skip(chain, TM_WORD))
        record = tm_stack_word(&walk->stack, record);
    return record == wanted && !chain->failed;
}

enum tm_table_step tm_continue_by_chain(struct tm_walk *walk, struct tm_span chain, const struct tm_thread_roots *roots,
                                        tm_unwound_addresses *addresses)
{
    struct tm_pool *pool = roots->by_address.pool;
    struct tm_cursor in = tm_cursor_at(chain, 0);
    if (!skip_to_frame(walk, &in))
        return TM_STEP_BEYOND_COPY;
    while (tm_walk_step_by_chain(walk, tm_read_u64(&in)))
        TM_PUSH(pool, addresses, walk->frame.pc);
    const struct root *root = tm_table_find(&roots->by_address, &walk->frame.pc);
    if (!root)
        return TM_STEP_BEYOND_COPY;
    for (size_t i = 0; i < root->caller_count; i++)
        TM_PUSH(pool, addresses, root->callers[i]);
    return TM_STEP_OUTERMOST;
}
