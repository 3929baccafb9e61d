/* launch.h: runs a command so that its .NET runtime waits, at its start, until it is being recorded.
 *
 * The order is tm_launch_prepare, tm_launch_run, tm_launch_poll until it has found a runtime, tm_target_resume, and
 * tm_launch_wait. Whenever tracemill ends, and however, the command goes on and none of its runtimes is left waiting.
 */
#pragma once

#include <sys/signalfd.h>

#include "base/notes.h"
#include "base/text.h"
#include "record/target.h"

/* Call it first in main. A command gets the signals and limits that tracemill had then. */
void tm_launch_remember_inheritance(void);

/* Makes the command's process, which waits before its exec so that a sampler can attach. If `pool` is destroyed before
 * tm_launch_run, the command never runs. NULL on failure. */
struct tm_launch *tm_launch_prepare(struct tm_pool *pool, const tm_strings *words, struct tm_error *error);
uint64_t tm_launch_pid(const struct tm_launch *launch);
/* Fails if the command cannot be executed. tm_launch_wait then gives 127 or 126, as a shell does. */
bool tm_launch_run(struct tm_launch *launch, struct tm_error *error);

enum tm_launch_state {
    TM_LAUNCH_STARTING,
    TM_LAUNCH_FOUND, /* `*target` is set. Behind a wrapper, its id is not the command's */
    TM_LAUNCH_FAILED,
};
/* Waits up to `milliseconds` for the runtime to record: the first one that starts, apart from the SDK's own tools. */
enum tm_launch_state tm_launch_poll(struct tm_launch *launch, int milliseconds, struct tm_target *target,
                                    struct tm_error *error);

/* It stays in /proc until tm_launch_wait. */
bool tm_launch_has_ended(const struct tm_launch *launch);
/* Sends the command a signal that tracemill got, unless the terminal sent it to both. */
void tm_launch_pass_signal(const struct tm_launch *launch, const struct signalfd_siginfo *caught);
/* Waits for the command's end, and gives its status as waitpid does. Meanwhile it passes on what comes from the
 * signalfd `signals`, which may be -1. It warns of programs that a wrapper ran beside the recorded one. */
int tm_launch_wait(struct tm_launch *launch, int signals, struct tm_notes *notes);
/* Call it last in main. If a signal ended the command, it ends tracemill too. Otherwise this gives the exit code. */
int tm_launch_pass_status(int status);
