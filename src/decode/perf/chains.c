#include "decode/perf/chains.h"

#include "unwind/unwinder.h"

/* In a chain, the highest values are markers that say whose addresses follow. */
#define FIRST_MARKER ((uint64_t)-4095)
#define MARKER_USER ((uint64_t)-512)
#define MARKER_USER_DEFERRED ((uint64_t)-640) /* followed by a cookie */

struct deferred_key {
    uint64_t cookie, tid;
};

struct deferred_row {
    struct deferred_key key;
    struct tm_stack_handle stack;
};

/* What a chain says besides its addresses. */
struct chain {
    size_t kernel_depth;
    uint64_t cookie;
    bool is_deferred;
};

struct tm_perf_chains tm_perf_chains_make(struct tm_stacks *stacks)
{
    size_t key_size = sizeof(struct deferred_key), row_size = sizeof(struct deferred_row);
    return (struct tm_perf_chains){.stacks = stacks,
                                   .deferred = tm_table_make(stacks->pool, key_size, row_size),
                                   .deferred_last_round = tm_table_make(stacks->pool, key_size, row_size)};
}

static void append(struct tm_perf_chains *chains, const uint64_t *addresses, size_t count)
{
    for (size_t i = 0; i < count; i++)
        TM_PUSH(chains->stacks->pool, &chains->frames.addresses, addresses[i]);
}

/* Starts `chains->frames` anew. */
static struct chain read_chain(struct tm_perf_chains *chains, struct tm_span words, size_t deepest)
{
    tm_addresses *addresses = &chains->frames.addresses;
    TM_RESERVE(chains->stacks->pool, addresses, words.size / sizeof(uint64_t) + 1);
    struct chain chain = {.kernel_depth = SIZE_MAX};
    size_t depth = 0;
    for (struct tm_cursor in = tm_cursor_over(words, 0); tm_left(&in);) {
        uint64_t word = tm_read_u64(&in);
        if (word < FIRST_MARKER) {
            addresses->at[depth++] = word;
        } else if (word == MARKER_USER) {
            chain.kernel_depth = depth;
        } else if (word == MARKER_USER_DEFERRED) {
            chain.is_deferred = true;
            chain.cookie = tm_read_u64(&in);
        }
    }
    chains->frames.truncated = depth == deepest;
    while (depth && !addresses->at[depth - 1]) /* The outermost frame may have no return address. */
        depth--;
    addresses->count = depth;
    chain.kernel_depth = TM_MIN(chain.kernel_depth, depth);
    return chain;
}

static struct tm_stack_handle keep_frames(struct tm_perf_chains *chains)
{
    const tm_addresses *addresses = &chains->frames.addresses;
    struct tm_span bytes = {(const uint8_t *)addresses->at, addresses->count * sizeof(uint64_t)};
    return tm_stacks_add(chains->stacks, bytes, sizeof(uint64_t), chains->frames.truncated ? addresses->count : 0);
}

void tm_perf_chains_add_deferred(struct tm_perf_chains *chains, const struct tm_perf_attribute *attribute,
                                 const struct tm_perf_record *record)
{
    struct tm_cursor in = tm_cursor_over(record->body, 0);
    struct deferred_key key = {.cookie = tm_read_u64(&in), .tid = tm_perf_stamp_of(attribute, record).tid};
    size_t count = tm_checked_count(&in, tm_read_u64(&in), sizeof(uint64_t));
    read_chain(chains, tm_read_span(&in, count * sizeof(uint64_t)), attribute->deepest_chain);
    struct deferred_row *row = tm_table_put(&chains->deferred, &key);
    row->stack = keep_frames(chains);
}

void tm_perf_chains_end_round(struct tm_perf_chains *chains)
{
    if (!chains->deferred.count)
        return;
    tm_table_deinit(&chains->deferred_last_round);
    chains->deferred_last_round = chains->deferred;
    chains->deferred = tm_table_make(chains->stacks->pool, sizeof(struct deferred_key), sizeof(struct deferred_row));
}

static void append_deferred(struct tm_perf_chains *chains, struct deferred_key key)
{
    const struct deferred_row *row = tm_table_find(&chains->deferred, &key);
    if (!row)
        row = tm_table_find(&chains->deferred_last_round, &key);
    if (row) {
        tm_stacks_frames(chains->stacks, row->stack, &chains->deferred_frames);
        append(chains, chains->deferred_frames.addresses.at, chains->deferred_frames.addresses.count);
    }
    chains->frames.truncated |= !row || chains->deferred_frames.truncated;
}

/* The processor tells where each call instruction starts. One byte further on, that reads as a return address. */
static void append_calls(struct tm_perf_chains *chains, struct tm_span calls)
{
    for (struct tm_cursor in = tm_cursor_over(calls, 0); tm_left(&in);) {
        uint64_t address = tm_read_u64(&in) + 1;
        tm_skip(&in, 2 * sizeof(uint64_t));
        append(chains, &address, 1);
    }
}

static void replace_user_frames(struct tm_perf_chains *chains, const struct tm_perf_attribute *attribute,
                                const struct tm_perf_sample_record *sample, size_t kernel_depth)
{
    struct tm_unwound_stack unwound = {.is_truncated = true};
    if (chains->unwinder && sample->has_64_bit_registers) {
        struct tm_unwind_sample copy = {.pid = sample->stamp.pid,
                                        .register_mask = attribute->user_registers,
                                        .registers = sample->registers,
                                        .stack = sample->stack};
        unwound = tm_unwind(chains->unwinder, &copy);
    } else {
        chains->copies_not_unwound++;
    }
    if (unwound.count)
        chains->frames.addresses.count = kernel_depth;
    append(chains, unwound.addresses, unwound.count);
    chains->frames.truncated = unwound.is_truncated;
}

struct tm_stack_handle tm_perf_stack_of(struct tm_perf_chains *chains, const struct tm_perf_attribute *attribute,
                                        const struct tm_perf_sample_record *sample)
{
    tm_addresses *addresses = &chains->frames.addresses;
    struct chain chain = read_chain(chains, sample->chain, attribute->deepest_chain);
    if (chain.is_deferred)
        append_deferred(chains, (struct deferred_key){.cookie = chain.cookie, .tid = sample->stamp.tid});
    if (sample->registers.size && attribute->copies_stacks)
        replace_user_frames(chains, attribute, sample, chain.kernel_depth);
    if (!addresses->count && sample->address)
        append(chains, &sample->address, 1);
    if (sample->calls.size) {
        addresses->count = TM_MIN(addresses->count, chain.kernel_depth + 1);
        append_calls(chains, sample->calls);
    }
    return keep_frames(chains);
}
