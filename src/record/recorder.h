/* recorder.h: the event loop of `record` and `watch`, which takes a process's events into a file.
 *
 * A runtime whose stream is not read cannot exit, so nothing here waits for a reader, and every session is stopped and
 * read to its end. The runtime lists its methods only when a session stops. So a second session is stopped at once, and
 * a file has its names even if the process or the recorder is killed.
 * Create a recorder, start it, call tm_recorder_step until that gives false, and finish it, all on one thread. */
#pragma once

#include <poll.h>

#include "record/providers.h"
#include "record/target.h"
#include "record/trace_file.h"

struct tm_session_plan {
    struct tm_target target;
    tm_providers providers;
    uint32_t buffer_mb;
    bool needs_rundown; /* even without a file */
    bool needs_thread_clocks;
    int64_t duration;                /* or 0 for no limit */
    tm_providers snapshot_providers; /* if there are any, a snapshot of the heap is taken last */
    uint32_t snapshot_buffer_mb;
};

/* Why a recording ends. */
enum tm_ending {
    TM_ENDING_NONE,
    TM_ENDING_ASKED, /* by the caller or the duration */
    TM_ENDING_EXIT,  /* the runtime closed its stream */
    TM_ENDING_FILE,  /* it has no room, or cannot be written */
    TM_ENDING_UNREADABLE,
};

struct tm_recorder_state {
    enum tm_ending ending;
    const char *activity; /* what it does now, for a line of progress */
    int64_t elapsed;      /* until it was asked to end */
    uint64_t events, samples;
};

struct tm_live_recorder;

/* `file` may be NULL. Warnings go to `notes`. */
struct tm_live_recorder *tm_recorder_create(struct tm_pool *pool, struct tm_trace_file *file, struct tm_notes *notes);
/* Before the start: takes CPU samples from the kernel into the file. Fails as tm_sampler_open. */
bool tm_recorder_sample(struct tm_live_recorder *recorder, uint64_t pid, uint32_t rate, struct tm_error *error);
/* Before the start: stops that, and drops the samples. */
void tm_recorder_drop_samples(struct tm_live_recorder *recorder);
/* Appends the runtime's stream to `copy` from now on, or to nothing if that is NULL. */
void tm_recorder_copy_to(struct tm_live_recorder *recorder, struct tm_text *copy);
/* Starts the session, and resumes a runtime that waits at its start. */
bool tm_recorder_start(struct tm_live_recorder *recorder, const struct tm_session_plan *plan, struct tm_error *error);
/* Waits for input for a moment at most, and takes it. It also polls up to four descriptors of the caller's.
 * False once all sessions have ended. */
bool tm_recorder_step(struct tm_live_recorder *recorder, struct pollfd *others, size_t count);
/* Begins to end the recording, which takes further steps. */
void tm_recorder_stop(struct tm_live_recorder *recorder);
/* For a signal: stops, or gives up waiting for the process if an earlier signal has done that. */
void tm_recorder_interrupt(struct tm_live_recorder *recorder);
struct tm_recorder_state tm_recorder_state(const struct tm_live_recorder *recorder);
/* Completes and closes the file. False if nothing was recorded, or not all could be kept. */
bool tm_recorder_finish(struct tm_live_recorder *recorder, struct tm_error *error);
