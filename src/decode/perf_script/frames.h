/* frames.h: turns the frame lines of a sample into a stack. Each distinct line is parsed once. */
#pragma once

#include "event/perf.h"

struct tm_script_frames;

struct tm_script_frames *tm_script_frames_create(struct tm_pool *pool, struct tm_stream *stream,
                                                 struct tm_perf_feed *feed);

/* Forgets the frames of the sample at hand. */
void tm_script_frames_clear(struct tm_script_frames *frames);
/* Both add the next outer frame. The first takes only a line that was a frame before, and the second any frame. */
bool tm_script_frames_add_known(struct tm_script_frames *frames, struct tm_span line);
bool tm_script_frames_add(struct tm_script_frames *frames, struct tm_span line);
/* False unless the line is a source line, and the last frame has none yet. */
bool tm_script_frames_add_source(struct tm_script_frames *frames, struct tm_span line);
/* Whether a frame that the file ends in has all the fields that the others have. */
bool tm_script_frames_is_whole(const struct tm_script_frames *frames, struct tm_span line);
/* The process that a frame's perf map or jitdump belongs to, or TM_NO_ID. */
uint32_t tm_script_frames_pid(const struct tm_script_frames *frames);
/* `has_offsets` says that the frames came as a stack, where perf prints offsets in files instead of addresses. */
struct tm_stack_handle tm_script_frames_stack(struct tm_script_frames *frames, uint32_t pid, bool has_offsets);

/* .NET maps its compiled code from a file in memory. Perf maps name that code by address, so it takes the mappings to
 * name a frame that has only its offset. Other mappings are ignored. */
void tm_script_frames_map(struct tm_script_frames *frames, uint32_t pid, const struct tm_perf_mapping *mapping);
/* Says what kept frames from their names. */
void tm_script_frames_warn(const struct tm_script_frames *frames);
