/* joiner.h: gives events their stacks, which come as events of their own, later, in halves and behind keys.
 * Events wait here in order until their pieces have had time to arrive, then go to the stream's consumer. */
#pragma once

#include "event/stream.h"

struct tm_joiner;

struct tm_joiner *tm_joiner_create(struct tm_stream *stream);
/* `address` is a sample's own, or 0. A runtime event may be given a stack by tm_joiner_runtime_stack. */
void tm_joiner_add(struct tm_joiner *joiner, const struct tm_event *event, int64_t ticks, uint64_t address,
                   bool of_runtime);
/* A runtime event that nobody wants: the runtime's next stack is not for an earlier one. */
void tm_joiner_skip_runtime_event(struct tm_joiner *joiner, uint32_t tid);
void tm_joiner_runtime_stack(struct tm_joiner *joiner, const struct tm_event *event);
/* Takes one of the kernel's events about stacks or threads; ignores its others. */
void tm_joiner_kernel_event(struct tm_joiner *joiner, uint16_t hook, const struct tm_event *event);
void tm_joiner_flush(struct tm_joiner *joiner);
