/* convert.h: the stored result and all outputs of one trace of a batch. They come from one pass, unless the outputs are
 * to cover only a span of time or some requests. */
#pragma once

#include "fleet/run/plan.h"
#include "fleet/store/entry.h"

struct tm_batch_trace {
    struct tm_input *input;
    const struct tm_recording *recording;
    /* Called before anything is written, if the trace's name has the result of another recording. It returns once that
     * has been moved out of the way, or gives false. */
    bool (*await_way)(void *context);
    void *context;
};

/* An entry that has only what is known before the trace is read. */
struct tm_entry tm_batch_entry(const struct tm_batch_options *options, const struct tm_batch_file *file);
/* Fills in the rest of `entry`, in `pool`. Any failure, also of memory, ends up there. Nothing is written for a shorter
 * piece of the recording that the folder has under the entry's name. */
void tm_batch_convert(struct tm_pool *pool, const struct tm_batch_options *options, const struct tm_batch_trace *trace,
                      struct tm_entry *entry);
