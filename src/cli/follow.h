/* follow.h: prints the collections or events of a live stream as they come. */
#pragma once

#include "cli/call.h"
#include "record/live_stream.h"

struct tm_follow_options {
    const struct tm_printing_options *printing;
    struct tm_read_options *read;         /* following adds what its pass needs */
    const struct tm_event_choice *events; /* NULL to print collections */
    int64_t stop_after_pause;             /* stop once a chosen collection has paused longer than this; 0 for never */
};

/* The caller sets `live`'s fd, and may set its deadline, copy, stop and context. */
bool tm_follow(struct tm_call *call, const struct tm_follow_options *options, struct tm_live *live,
               struct tm_error *error);
/* --follow: the same for the one operand, which must be standard input. */
bool tm_follow_input(struct tm_call *call, const struct tm_follow_options *options, struct tm_error *error);
