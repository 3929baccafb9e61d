/* follow.h: prints the collections or events of a live stream as they come. */
#pragma once

#include "cli/call.h"
#include "record/relay.h"

struct tm_follow_options {
    const struct tm_printing_options *printing;
    struct tm_read_options *read;         /* following adds what its pass needs */
    const struct tm_event_choice *events; /* NULL to print collections */
    int64_t stop_after_pause;             /* stop once a chosen collection has paused longer than this; 0 for never */
};

/* Records a process and prints its stream. A long pause, or an output that fails, ends the recording. */
bool tm_follow_process(struct tm_call *call, const struct tm_follow_options *options,
                       const struct tm_relay_options *recording, struct tm_error *error);
/* --follow: prints likewise from the one operand, which must be standard input. */
bool tm_follow_input(struct tm_call *call, const struct tm_follow_options *options, struct tm_error *error);
