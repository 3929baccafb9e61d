/* progress.h: the line on a terminal that shows how a recording goes. */
#pragma once

#include "cli/command.h"
#include "record/recorder.h"

/* Start with `is_shown`. */
struct tm_progress {
    bool is_shown, is_drawn;
    int64_t last_drawn;
};

/* Whether standard error is a terminal that can redraw a line, and the call is not quiet. */
bool tm_shows_progress(const struct tm_call *call);
/* Redraws the line a few times a second. It skips that where the terminal is held, or tracemill is in its background.
 */
void tm_progress_show(struct tm_progress *progress, struct tm_recorder_state state, int64_t duration, uint64_t size);
void tm_progress_clear(struct tm_progress *progress);
/* `3.0 s of 30 s, 597 samples, 1204 events, 0.4 MB`. `duration` may be 0. */
void tm_put_recorded(struct tm_text *out, struct tm_recorder_state state, int64_t duration, uint64_t size);
