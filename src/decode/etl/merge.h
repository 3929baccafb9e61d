/* merge.h: the records of several logs in time order. A buffer can be written minutes late, so this merges by
 * processor.
 *
 * Batched context switches come as single ones, each at its own time, besides the records of their batches. That takes
 * a second reading of the buffers, which starts once something tells of batches. Windows does so before the first
 * switch. In a log that tells only later, the switches up to that point come late. */
#pragma once

#include "decode/etl/log.h"
#include "decode/etl/switch_batches.h"

struct tm_etl_damage {
    const struct tm_etl_log *log;
    uint64_t offset;
    const char *what;
};

struct tm_etl_switch_payload {
    uint8_t bytes[TM_ETL_SWITCH_SIZE];
};

/* Records that follow each other. They stay valid until this chunk, or one that was filled after it, is filled
 * again. A zeroed chunk is empty. */
struct tm_etl_chunk {
    TM_VEC(struct tm_etl_record) records;
    TM_VEC(struct tm_etl_damage) damage; /* what was passed over after the records */
    bool is_last;
    /* These belong to the merge. */
    TM_VEC(tm_etl_bytes) spent_buffers; /* no later chunk points into them */
    TM_VEC(struct tm_etl_switch_payload) switch_payloads;
};

struct tm_etl_merge;

/* `logs` must outlive it. Chunks grow in `pool`. */
struct tm_etl_merge *tm_etl_merge_create(struct tm_pool *pool, const struct tm_etl_log *logs, size_t count);
/* Tells of batches before the first record is taken, where an earlier merge of these logs has found some. */
void tm_etl_merge_expect_batches(struct tm_etl_merge *merge);
bool tm_etl_merge_found_batches(const struct tm_etl_merge *merge);
/* Replaces the content of `chunk` with the records that come next. It may get none although it is not the last. */
void tm_etl_merge_fill(struct tm_etl_merge *merge, struct tm_etl_chunk *chunk);
