/* packed.h: the records of `perf record -z`. Together they are one zstd stream of the kernel's records, and any of
 * those may lie across two of them. */
#pragma once

#include "base/pool.h"
#include "decode/perf/record.h"

struct tm_perf_unpacker;

struct tm_perf_unpacker *tm_perf_unpacker_create(struct tm_pool *pool);
/* Borrows `packed` until tm_perf_unpacker_next has given all that it can. */
void tm_perf_unpacker_add(struct tm_perf_unpacker *unpacker, const struct tm_perf_record *packed);
/* The record holds until the next call. TM_PERF_PARTIAL asks for more; after TM_PERF_GARBLED, nothing can follow. */
enum tm_perf_framing tm_perf_unpacker_next(struct tm_perf_unpacker *unpacker, struct tm_perf_record *record);
/* Whether it holds the start of a record whose end has not come. */
bool tm_perf_unpacker_is_waiting(const struct tm_perf_unpacker *unpacker);
