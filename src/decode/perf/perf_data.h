/* perf_data.h: the decoder of what `perf record` writes, to a file or to a pipe.
 *
 * file.c finds the records, packed.c unpacks those of `perf record -z`, queue.c puts the kernel's in time order, and
 * deliver.c gives them to the feed of event/perf.h. setup.h holds what the file says about the recording itself. */
#pragma once

#include "event/stream.h"
#include "io/source.h"

bool tm_perf_data_recognize(struct tm_source *source);
/* A file names its events and build ids after its samples, so one that cannot seek is spooled. What perf wrote to a
 * pipe has everything in front, and is read as it comes. */
bool tm_perf_data_decode(struct tm_source *source, struct tm_stream *stream, struct tm_error *error);
