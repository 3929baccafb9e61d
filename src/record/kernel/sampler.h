/* sampler.h: CPU samples of one process from the kernel, unwound and named while it runs.
 *
 * It follows every thread of the process, also through an exec, and none of its children. Stack copies never leave
 * it: the writer gets addresses, and the names of the files, functions and threads that they need. Processor time that
 * the kernel gives no samples of is written under the frames `[kernel]` and `[unsampled]`, so totals stay true.
 * Call it from one thread. It lives as long as its pool. */
#pragma once

#include "base/notes.h"

struct tm_event;
struct tm_sampler;
struct tm_trace_writer;

/* Starts sampling `pid`, which is the id that tracemill sees. It may be a child that has yet to exec. On failure it
 * gives NULL and has written nothing, and the message is the cause and its remedy, to be quoted in a sentence.
 * It raises tracemill's limit on open files. */
struct tm_sampler *tm_sampler_open(struct tm_pool *pool, uint64_t pid, uint32_t rate, struct tm_trace_writer *writer,
                                   struct tm_notes *notes, struct tm_error *error);
/* Takes an event of the runtime, of which it needs those that tell of compiled methods. */
void tm_sampler_take_event(struct tm_sampler *sampler, const struct tm_event *event);
/* Writes the samples whose methods have had time to be told. Call it about every 50 ms, or more often. It never waits,
 * and a late call loses nothing, since a thread of its own empties the kernel's buffers. */
void tm_sampler_drain(struct tm_sampler *sampler);
/* Whether there is room to put off the next drain. */
bool tm_sampler_can_wait(const struct tm_sampler *sampler);
/* Stops sampling, writes the rest, and warns of losses. Call it before a child is reaped, and before the runtime's
 * session is stopped, whose rundown is not the program's work. Later calls of any kind do nothing. */
void tm_sampler_finish(struct tm_sampler *sampler);
