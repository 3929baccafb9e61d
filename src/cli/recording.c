#include "cli/recording.h"

#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "cli/progress.h"
#include "record/kernel/rate.h"
#include "record/recorder.h"

#define USUAL_START_UP (5 * TM_SECOND)
enum { POLL_MS = 50 };

bool tm_call_find_target(struct tm_call *call, const char *socket, struct tm_target *target, struct tm_error *error)
{
    const char *word = call->operands.count ? call->operands.at[0] : NULL;
    tm_call_about(call, word ? tm_format(call->lasting, "process %s", word) : NULL);
    if (socket || !word) {
        *target = tm_target_of_socket(call->pool, socket);
        return true;
    }
    uint64_t pid = strtoull(word, NULL, 10);
    if (!pid || word[strspn(word, "0123456789")])
        return tm_fail_usage(error, "'%s' is no process id; `tracemill watch` lists them", word);
    return tm_target_of_pid(call->pool, pid, target, error);
}

struct job {
    struct tm_record_run *run;
    struct tm_trace_file *file;
    struct tm_live_recorder *recorder;
    uint64_t sampled_pid;    /* or 0 */
    struct tm_error refusal; /* why the kernel gives no samples */
};

static void say(const struct tm_call *call, const char *level, const char *message)
{
    if (!call->quiet)
        tm_print_diagnostic(NULL, level, message);
}

static void drop_samples(struct job *job)
{
    if (job->sampled_pid)
        tm_recorder_drop_samples(job->recorder);
    job->sampled_pid = 0;
}

static uint32_t rate_for(const struct tm_record_run *run, uint64_t pid)
{
    if (run->options->rate)
        return run->options->rate;
    return tm_default_sample_rate(tm_read_switching(run->call->pool, (uint32_t)pid), run->options->duration);
}

static void sample(struct job *job, uint64_t pid)
{
    if (pid && pid == job->sampled_pid)
        return;
    drop_samples(job);
    if (!pid)
        tm_error_set(&job->refusal, TM_ERROR_MISSING, TM_NO_OFFSET, "the process is in another pid namespace");
    else if (tm_recorder_sample(job->recorder, pid, rate_for(job->run, pid), &job->refusal))
        job->sampled_pid = pid;
}

/* The command is sampled from its first instruction, in case that it is the runtime's own process. */
static bool launch(struct job *job, struct tm_error *error)
{
    struct tm_record_run *run = job->run;
    tm_call_about(run->call, run->command.at[0]);
    struct tm_launch *launch = tm_launch_prepare(run->call->pool, &run->command, error);
    if (!launch)
        return false;
    sample(job, tm_launch_pid(launch));
    run->launch = launch;
    if (!tm_launch_run(launch, error))
        return false;
    int64_t began = tm_monotonic_now();
    for (bool is_late = false;;) {
        enum tm_launch_state state = tm_launch_poll(launch, POLL_MS, &run->target, error);
        if (state != TM_LAUNCH_STARTING)
            return state == TM_LAUNCH_FOUND;
        if (tm_take_stop_signal(&run->signals))
            tm_launch_pass_signal(launch, &run->signals.last);
        if (!is_late && tm_monotonic_now() - began > USUAL_START_UP) {
            is_late = true;
            drop_samples(job);
            say(run->call, NULL, "waiting for the command to start a .NET runtime");
        }
    }
}

static bool start(struct job *job, struct tm_error *error)
{
    struct tm_call *call = job->run->call;
    const struct tm_record_options *options = job->run->options;
    sample(job, job->run->target.pid);
    struct tm_recording_choice choice = options->choice;
    choice.has_kernel_samples = job->sampled_pid != 0;
    struct tm_recording_plan chosen;
    struct tm_notes told_before = {.pool = call->pool};
    if (!tm_plan_recording(call->pool, &choice, &chosen, &told_before, error))
        return false;
    struct tm_session_plan plan = {.target = job->run->target,
                                   .providers = chosen.providers,
                                   .buffer_mb = options->buffer_mb ? options->buffer_mb : chosen.buffer_mb,
                                   .needs_thread_clocks = !choice.has_kernel_samples,
                                   .duration = options->duration,
                                   .snapshot_providers = chosen.snapshot_providers,
                                   .snapshot_buffer_mb = TM_MAX(options->buffer_mb, chosen.snapshot_buffer_mb)};
    if (!tm_recorder_start(job->recorder, &plan, error))
        return false;
    if (chosen.takes_snapshot && !options->duration)
        tm_recorder_stop(job->recorder);
    else if (!choice.has_kernel_samples)
        say(call, "warning",
            tm_format(call->pool, "no perf events, so the runtime's sampler stands in%s, and sees only safe points: %s",
                      options->rate ? " at its own rate" : "", job->refusal.message));
    return true;
}

/* A command shares the terminal, so it gets no line that is redrawn. */
static void follow_recorder(struct job *job)
{
    struct tm_record_run *run = job->run;
    struct tm_progress progress = {.is_shown = !run->launch && tm_shows_progress(run->call)};
    if (run->launch)
        tm_call_tell(run->call, tm_format(run->call->pool, "recording to %s", run->path));
    struct signalfd_siginfo first_signal = {0};
    struct pollfd signals = {.fd = run->signals.fd, .events = POLLIN};
    while (tm_recorder_step(job->recorder, &signals, 1)) {
        if (tm_take_stop_signal(&run->signals)) {
            tm_recorder_interrupt(job->recorder);
            first_signal = first_signal.ssi_signo ? first_signal : run->signals.last;
        }
        tm_progress_show(&progress, tm_recorder_state(job->recorder), run->options->duration,
                         tm_trace_file_size(job->file));
    }
    tm_progress_clear(&progress);
    /* Only now, since a runtime that dies of a signal lists no names. */
    if (run->launch && first_signal.ssi_signo)
        tm_launch_pass_signal(run->launch, &first_signal);
}

bool tm_record(struct tm_record_run *run, struct tm_error *error)
{
    struct tm_call *call = run->call;
    struct tm_pool *pool = tm_pool_child(call->pool);
    struct job job = {.run = run, .file = tm_trace_file_open(pool, run->path, run->options->max_size, error)};
    if (!job.file || !tm_catch_stop_signals(call->pool, &run->signals, error))
        return false;
    if (run->older_path && !tm_trace_file_keep_older(job.file, run->older_path, error))
        return false;
    signal(SIGPIPE, SIG_IGN); /* a reader of the messages that goes away must not cost the trace */
    job.recorder = tm_recorder_create(pool, job.file, &call->notes);
    bool is_whole = (!run->command.count || launch(&job, error)) && start(&job, error);
    if (is_whole) {
        follow_recorder(&job);
        is_whole = tm_recorder_finish(job.recorder, error);
        struct tm_recorder_state state = tm_recorder_state(job.recorder);
        if (is_whole && state.ending == TM_ENDING_EXIT && !run->launch)
            tm_warn(&call->notes, "the process has exited, so the recording ends here");
        struct tm_text summary = {.pool = call->pool};
        tm_put_recorded(&summary, state, 0, tm_trace_file_size(job.file));
        run->summary = tm_text_string(&summary);
    }
    if (tm_trace_file_has_moved_older(job.file))
        say(call, NULL, tm_format(call->pool, "kept the older %s as %s", run->path, run->older_path));
    tm_pool_destroy(pool);
    return is_whole;
}

void tm_await_command(struct tm_record_run *run)
{
    if (!run->launch)
        return;
    if (run->options->duration && !tm_launch_has_ended(run->launch))
        tm_call_tell(run->call, "waiting for the command to end");
    run->call->command_status = tm_launch_wait(run->launch, run->signals.fd, &run->call->notes);
}
