/* recording.h: records a running process or a command into a trace, and tells the user how that goes. */
#pragma once

#include "cli/call.h"
#include "profiles/recording_plan.h"
#include "record/launch.h"
#include "record/stop_signals.h"

/* The runtime behind `socket`, or if that is NULL, the one whose id is the first operand. It becomes the subject. */
bool tm_call_find_target(struct tm_call *call, const char *socket, struct tm_target *target, struct tm_error *error);

struct tm_record_options {
    struct tm_recording_choice choice;
    int64_t duration;         /* or 0 */
    size_t max_size;          /* or 0 */
    uint32_t rate, buffer_mb; /* 0 for the defaults */
};

/* One run of `record`. The caller sets the first four fields, and either `target` or `command`. */
struct tm_record_run {
    struct tm_call *call;
    const struct tm_record_options *options;
    const char *path;
    const char *older_path; /* a free name for a trace that has `path` now, or NULL to replace it */
    struct tm_target target;
    tm_strings command;

    struct tm_launch *launch; /* of the command, once that has been run */
    struct tm_stop_signals signals;
    const char *summary; /* of what the trace holds, once it is whole */
};

/* Returns once the trace is whole, or has failed. A command may still be running then. */
bool tm_record(struct tm_record_run *run, struct tm_error *error);
/* If a command was run, waits for it and makes its status the call's. Call it after a failure too. */
void tm_await_command(struct tm_record_run *run);
