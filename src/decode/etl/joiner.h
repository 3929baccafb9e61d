/* joiner.h: gives events their stacks, which come as events of their own, later, in halves and behind keys.
 * Events wait here in order until their pieces have had time to arrive, then go to the stream's consumer.
 *
 * For example, thread 7 is sampled twice during one system call:
 *
 *   tick  record                            what the joiner does
 *   100   sample A                          A waits
 *   101   kernel half K, for tick 100       A has K
 *   200   sample B                          B waits
 *   201   kernel key 0x50, for tick 200     B has P, a promise of the key's frames
 *   260   user half U, for tick 200         B has U, and so has A
 *
 * Windows walks the user half once, as the thread leaves the kernel, which is why it serves both.
 * Two seconds after their times, A goes on with the stack K + U, and B with P + U. When Windows evicts key 0x50, or the
 * trace ends, a record gives its frames and so fulfils P. Had U come later than two seconds, it would be a promise too.
 */
#pragma once

#include "decode/etl/owner.h"
#include "event/stream.h"

struct tm_joiner;

/* `pool` may go once the joiner is flushed. */
struct tm_joiner *tm_joiner_create(struct tm_pool *pool, struct tm_stream *stream);
/* An event that is not known to be on a thread takes the stack that has its time and processor, and with it any thread
 * and process that it lacks. A runtime event may be given a stack by tm_joiner_runtime_stack. */
void tm_joiner_add(struct tm_joiner *joiner, const struct tm_event *event, int64_t ticks,
                   const struct tm_etl_owner *owner, bool of_runtime);
/* The record that comes next has the same time as the one before it, whether or not they are added. */
void tm_joiner_share_tick(struct tm_joiner *joiner, int64_t ticks);
/* A runtime event that nobody wants: the runtime's next stack is not for an earlier one. */
void tm_joiner_skip_runtime_event(struct tm_joiner *joiner, uint32_t tid);
void tm_joiner_runtime_stack(struct tm_joiner *joiner, const struct tm_event *event);
/* Takes one of the kernel's events about stacks or threads; ignores its others. */
void tm_joiner_kernel_event(struct tm_joiner *joiner, uint16_t hook, const struct tm_event *event);
void tm_joiner_flush(struct tm_joiner *joiner);
