/* blocks.h: encodes events as a nettrace of version 4, in the order in which it gets them. */
#pragma once

#include "base/table.h"
#include "base/text.h"
#include "event/event.h"

/* An event on its way into the file. Its spans are borrowed. */
struct tm_file_event {
    int64_t time;
    uint32_t definition; /* from tm_blocks_define */
    uint32_t tid, processor;
    uint32_t lost_before; /* how many of the runtime's events were found missing since the one before */
    struct tm_activity_ids activity;
    struct tm_span frames, payload;
    bool is_truncated;
};

struct tm_file_header {
    int64_t start, start_utc;
    uint32_t pointer_size, pid, processors, sample_interval;
};

struct tm_blocks;

struct tm_blocks *tm_blocks_create(struct tm_pool *pool, void (*write)(void *context, const void *data, size_t size),
                                   void *context);
/* `metadata` is the payload of a metadata record, without its id. Equal ones get the same id. */
uint32_t tm_blocks_define(struct tm_blocks *blocks, struct tm_span metadata);
/* The same for one of the recorder's types. Fields that the format cannot describe end the description. */
uint32_t tm_blocks_define_type(struct tm_blocks *blocks, const struct tm_event_type *type);
/* Call it once, before the first event. */
void tm_blocks_start(struct tm_blocks *blocks, const struct tm_file_header *header);
/* `is_sorted` promises that no later event is older. */
void tm_blocks_add(struct tm_blocks *blocks, const struct tm_file_event *event, bool is_sorted);
/* Writes the events so far. */
void tm_blocks_flush(struct tm_blocks *blocks);
/* `lost` events were found missing after the last one. */
void tm_blocks_finish(struct tm_blocks *blocks, uint32_t lost);
