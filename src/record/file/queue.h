/* queue.h: holds copies of events until their turn has come, and then gives them to the file in time order. */
#pragma once

#include "base/time_queue.h"
#include "record/file/blocks.h"

void tm_event_queue_add(struct tm_time_queue *queue, const struct tm_file_event *event);
/* Writes the events up to `watermark`, and then later ones until at most `most_bytes` wait. Events with equal times
 * keep their order. */
void tm_event_queue_write(struct tm_time_queue *queue, struct tm_blocks *blocks, int64_t watermark, size_t most_bytes);
