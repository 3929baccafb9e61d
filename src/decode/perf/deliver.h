/* deliver.h: takes the kernel's records in the order of the file, and gives what they say to the stream in time order.
 */
#pragma once

#include "decode/perf/setup.h"
#include "event/stream.h"

struct tm_perf_delivery;

/* `setup` is borrowed, and may still grow. The stream's header is filled from it when the first record is due. */
struct tm_perf_delivery *tm_perf_delivery_create(struct tm_pool *pool, struct tm_perf_setup *setup,
                                                 struct tm_stream *stream);
void tm_perf_delivery_add(struct tm_perf_delivery *delivery, const struct tm_perf_record *record);
void tm_perf_delivery_end_round(struct tm_perf_delivery *delivery);
/* Delivers what still waits, and warns of what was left out. Returns how many samples the file had. */
uint64_t tm_perf_delivery_finish(struct tm_perf_delivery *delivery);
