#include "record/recorder.h"

#include <errno.h>
#include <strings.h>
#include <sys/socket.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "event/async_profiler.h"
#include "event/catalog.h"
#include "record/async_flush.h"
#include "record/clocks.h"
#include "record/file/writer.h"
#include "record/ipc.h"
#include "record/kernel/sampler.h"

#define FLUSH_INTERVAL (250 * TM_MILLISECOND)
#define LONGEST_SILENCE (30 * TM_SECOND) /* of a session that was told to stop */
/* Precompiled methods have no event when they are first called, so the names are taken again, ever more rarely. */
#define FIRST_NAMES (100 * TM_MILLISECOND)
#define LONGEST_WAIT_FOR_NAMES (3 * TM_SECOND)
#define FIRST_NAMES_AT_START TM_SECOND
#define FIRST_NAMES_INTERVAL (60 * TM_SECOND)
/* A program that starts is still calling new methods, and Ctrl-C ends it without a last rundown. */
#define FIRST_NAMES_INTERVAL_AT_START (5 * TM_SECOND)

#define HEAP_COLLECT_KEYWORD UINT64_C(0x800000)

enum { STEP_MS = 50, READ_SIZE = 256 * 1024, MOST_READS = 16, MOST_OTHERS = 4 };
/* The runtime holds a whole rundown before it sends any, and takes only as much of this as that needs. */
enum { NAMES_BUFFER_MB = 1024 };

/* In their order. Those before STOPPING that have nothing to do are passed at once. */
enum phase { RECORDING, FLUSHING_TASKS, TAKING_SNAPSHOT, STOPPING, ENDED };

struct session {
    struct tm_pool *pool; /* NULL unless it is open; it owns the sockets */
    struct tm_tracing tracing;
    bool awaits_answer, is_stopping;
    int64_t last_input;
    uint64_t size;
};

struct tm_live_recorder {
    struct tm_pool *pool;
    struct tm_notes *notes;
    struct tm_session_plan plan;
    struct tm_trace_file *file; /* or NULL, and then so is the next */
    struct tm_trace_writer *writer;
    struct tm_pool *writing;    /* owns the writer and the sampler */
    struct tm_sampler *sampler; /* or NULL, like the next */
    struct tm_clocks *clocks;
    struct session sessions[TM_SESSION_ROLES];
    struct tm_async_flush async_flush;
    struct tm_text *copy; /* or NULL */
    uint8_t *buffer;
    enum phase phase;
    enum tm_ending ending;
    struct tm_error unreadable;
    int64_t began, ended, next_flush, next_names, names_interval;
    uint64_t names_size; /* of the last rundown, before compression */
    bool has_async_batches, has_tried_snapshot, has_drained, was_interrupted;
};

static void write_bytes(void *context, const void *data, size_t size)
{
    const struct tm_live_recorder *recorder = context;
    tm_put_bytes(tm_trace_file_text(recorder->file), data, size);
}

static void observe(void *context, enum tm_session_role role, const struct tm_event *event)
{
    struct tm_live_recorder *recorder = context;
    if (recorder->sampler)
        tm_sampler_take_event(recorder->sampler, event);
    if (role == TM_SESSION_MAIN && !recorder->has_async_batches)
        recorder->has_async_batches = strcmp(event->type->provider, TM_ASYNC_PROFILER_PROVIDER) == 0;
}

static void create_writer(struct tm_live_recorder *recorder)
{
    struct tm_trace_writer_options options = {.context = recorder, .write = write_bytes, .observe = observe};
    recorder->writing = tm_pool_child(recorder->pool);
    recorder->writer = tm_trace_writer_create(recorder->writing, &options);
}

struct tm_live_recorder *tm_recorder_create(struct tm_pool *pool, struct tm_trace_file *file, struct tm_notes *notes)
{
    struct tm_live_recorder *recorder = TM_NEW(pool, struct tm_live_recorder);
    *recorder = (struct tm_live_recorder){
        .pool = pool, .notes = notes, .file = file, .buffer = TM_ARRAY(pool, uint8_t, READ_SIZE)};
    if (file)
        create_writer(recorder);
    return recorder;
}

bool tm_recorder_sample(struct tm_live_recorder *recorder, uint64_t pid, uint32_t rate, struct tm_error *error)
{
    recorder->sampler =
        tm_sampler_open(recorder->writing, (uint32_t)pid, rate, recorder->writer, recorder->notes, error);
    return recorder->sampler != NULL;
}

void tm_recorder_drop_samples(struct tm_live_recorder *recorder)
{
    tm_pool_destroy(recorder->writing);
    recorder->sampler = NULL;
    create_writer(recorder);
}

void tm_recorder_copy_to(struct tm_live_recorder *recorder, struct tm_text *copy)
{
    recorder->copy = copy;
}

static void end_because(struct tm_live_recorder *recorder, enum tm_ending ending)
{
    if (recorder->ending)
        return;
    recorder->ending = ending;
    recorder->ended = tm_monotonic_now();
    recorder->phase = ending == TM_ENDING_ASKED ? FLUSHING_TASKS : STOPPING;
    /* What the process does from here on is the recorder's work. */
    if (recorder->sampler)
        tm_sampler_finish(recorder->sampler);
    if (recorder->clocks)
        tm_clocks_finish(recorder->clocks);
}

static void feed(struct tm_live_recorder *recorder, enum tm_session_role role, struct tm_span bytes)
{
    if (role == TM_SESSION_MAIN && recorder->copy)
        tm_put_bytes(recorder->copy, bytes.data, bytes.size);
    struct tm_error error;
    if (!recorder->writer || tm_trace_writer_feed(recorder->writer, role, bytes, &error) || recorder->unreadable.kind)
        return;
    recorder->unreadable = error;
    end_because(recorder, TM_ENDING_UNREADABLE);
}

static bool is_open(const struct tm_live_recorder *recorder, enum tm_session_role role)
{
    return recorder->sessions[role].pool != NULL;
}

/* The runtime answers for a snapshot only after its collection, which may take minutes. */
static bool open_session(struct tm_live_recorder *recorder, enum tm_session_role role, const tm_providers *providers,
                         uint32_t buffer_mb, struct tm_error *error)
{
    struct session session = {.pool = tm_pool_child(recorder->pool), .awaits_answer = role == TM_SESSION_HEAP};
    const char *socket = recorder->plan.target.socket;
    bool rundown = recorder->file || recorder->plan.needs_rundown;
    bool is_sent = session.awaits_answer
                       ? tm_request_tracing(session.pool, socket, providers, buffer_mb, &session.tracing, error)
                       : tm_start_tracing(session.pool, socket, providers, buffer_mb, rundown, &session.tracing, error);
    if (!is_sent) {
        tm_pool_destroy(session.pool);
        return false;
    }
    recorder->sessions[role] = session;
    feed(recorder, role, (struct tm_span){0});
    return true;
}

static void stop_session(struct tm_live_recorder *recorder, enum tm_session_role role)
{
    struct session *session = &recorder->sessions[role];
    if (!session->pool || session->awaits_answer || session->is_stopping)
        return;
    session->is_stopping = true;
    session->last_input = tm_monotonic_now();
    struct tm_error gone;
    tm_stop_tracing(session->pool, &session->tracing, &gone); /* if the process has exited, its stream ends too */
}

/* The runtime ends a session whose socket is closed, as soon as it has something to write. */
static void close_session(struct tm_live_recorder *recorder, enum tm_session_role role)
{
    struct session *session = &recorder->sessions[role];
    if (!session->pool)
        return;
    tm_pool_destroy(session->pool);
    session->pool = NULL;
    if (recorder->writer)
        tm_trace_writer_end_session(recorder->writer, role);
    if (role == TM_SESSION_NAMES)
        recorder->names_size = session->size;
    if (role == TM_SESSION_MAIN) {
        end_because(recorder, TM_ENDING_EXIT);
        recorder->phase = STOPPING;
    }
}

bool tm_recorder_start(struct tm_live_recorder *recorder, const struct tm_session_plan *plan, struct tm_error *error)
{
    recorder->plan = *plan;
    if (recorder->writer && plan->target.pid)
        recorder->clocks =
            tm_clocks_open(recorder->pool, plan->target.pid, recorder->writer, plan->needs_thread_clocks);
    bool has_started = open_session(recorder, TM_SESSION_MAIN, &plan->providers, plan->buffer_mb, error);
    if (has_started || plan->target.keeper)
        tm_target_resume(recorder->pool, &plan->target);
    recorder->began = tm_monotonic_now();
    return has_started;
}

/* The number of reads is bounded, so that a flood of events holds up neither the clock nor a signal. */
static void read_session(struct tm_live_recorder *recorder, enum tm_session_role role)
{
    struct session *session = &recorder->sessions[role];
    struct tm_error refused;
    if (session->awaits_answer && !tm_read_tracing_answer(&session->tracing, &refused)) {
        tm_warn(recorder->notes, "%s", refused.message);
        close_session(recorder, role);
        return;
    }
    session->awaits_answer = false;
    for (int reads = 0; reads < MOST_READS; reads++) {
        ssize_t got = recv(session->tracing.stream, recorder->buffer, READ_SIZE, MSG_DONTWAIT);
        if (got < 0 && (errno == EAGAIN || errno == EINTR))
            return;
        if (got <= 0) {
            close_session(recorder, role);
            return;
        }
        session->last_input = tm_monotonic_now();
        session->size += (size_t)got;
        feed(recorder, role, (struct tm_span){.data = recorder->buffer, .size = (size_t)got});
    }
}

static void wait_and_read(struct tm_live_recorder *recorder, struct pollfd *others, size_t count)
{
    struct pollfd polled[TM_SESSION_ROLES + MOST_OTHERS];
    for (enum tm_session_role role = 0; role < TM_SESSION_ROLES; role++) {
        int fd = is_open(recorder, role) ? recorder->sessions[role].tracing.stream : -1;
        polled[role] = (struct pollfd){.fd = fd, .events = POLLIN};
    }
    for (size_t i = 0; i < count; i++)
        polled[TM_SESSION_ROLES + i] = (struct pollfd){.fd = others[i].fd, .events = others[i].events};
    int until_clocks = recorder->clocks ? tm_clocks_tick(recorder->clocks, tm_monotonic_now()) : STEP_MS;
    poll(polled, TM_SESSION_ROLES + count, recorder->ending ? STEP_MS : TM_MIN(until_clocks, STEP_MS));
    for (size_t i = 0; i < count; i++)
        others[i].revents = polled[TM_SESSION_ROLES + i].revents;
    for (enum tm_session_role role = 0; role < TM_SESSION_ROLES; role++)
        if (polled[role].revents)
            read_session(recorder, role);
}

/* While such a session lasts, the rundown of any other makes the runtime collect again. */
static bool forces_collections(const tm_providers *providers)
{
    TM_EACH(const struct tm_provider, provider, providers)
        if (strcasecmp(provider->name, TM_RUNTIME_PROVIDER) == 0 && (provider->keywords & HEAP_COLLECT_KEYWORD))
            return true;
    return false;
}

/* A runtime that has sent nothing has not started yet, and has no names. */
static void take_names_when_due(struct tm_live_recorder *recorder, int64_t now)
{
    if (!recorder->writer || !recorder->sessions[TM_SESSION_MAIN].size || is_open(recorder, TM_SESSION_NAMES))
        return;
    if (!recorder->next_names) {
        bool is_starting = recorder->plan.target.keeper != NULL;
        recorder->next_names = now + (is_starting ? FIRST_NAMES_AT_START : FIRST_NAMES);
        recorder->names_interval = is_starting ? FIRST_NAMES_INTERVAL_AT_START : FIRST_NAMES_INTERVAL;
    }
    if (now < recorder->next_names || forces_collections(&recorder->plan.providers))
        return;
    recorder->next_names = now + recorder->names_interval;
    recorder->names_interval *= 2;
    /* A session must have a provider, and this one has no events. */
    struct tm_provider unused = {.name = "Tracemill-Names", .arguments = ""};
    struct tm_error refused;
    if (open_session(recorder, TM_SESSION_NAMES, &(tm_providers){.at = &unused, .count = 1}, NAMES_BUFFER_MB, &refused))
        stop_session(recorder, TM_SESSION_NAMES);
}

/* Whether the snapshot is over. */
static bool take_snapshot(struct tm_live_recorder *recorder)
{
    const struct tm_session_plan *plan = &recorder->plan;
    if (!plan->snapshot_providers.count)
        return true;
    if (!recorder->has_tried_snapshot) {
        recorder->has_tried_snapshot = true;
        struct tm_error refused;
        if (!open_session(recorder, TM_SESSION_HEAP, &plan->snapshot_providers, plan->snapshot_buffer_mb, &refused))
            tm_warn(recorder->notes, "%s", refused.message);
    }
    /* While the session lasts, every collection dumps the heap. The answer says that the forced one is over. */
    stop_session(recorder, TM_SESSION_HEAP);
    return !is_open(recorder, TM_SESSION_HEAP);
}

static void give_up_on_silent_sessions(struct tm_live_recorder *recorder, int64_t now)
{
    int64_t last_input = 0;
    for (enum tm_session_role role = 0; role < TM_SESSION_ROLES; role++)
        last_input = TM_MAX(last_input, recorder->sessions[role].last_input);
    for (enum tm_session_role role = 0; role < TM_SESSION_ROLES; role++) {
        const struct session *session = &recorder->sessions[role];
        bool waits_in_line = role == TM_SESSION_MAIN && now - last_input <= LONGEST_SILENCE;
        if (session->pool && session->is_stopping && now - session->last_input > LONGEST_SILENCE && !waits_in_line) {
            tm_warn(recorder->notes, "the process has not answered for %d seconds, so the last events may be missing",
                    (int)(LONGEST_SILENCE / TM_SECOND));
            close_session(recorder, role);
        }
    }
}

/* The runtime serves one command at a time, and a stop lasts until its rundown has been read. So no session starts
 * while that of the names is open. */
static void advance(struct tm_live_recorder *recorder, int64_t now)
{
    const struct tm_session_plan *plan = &recorder->plan;
    if (plan->duration && now - recorder->began >= plan->duration)
        end_because(recorder, TM_ENDING_ASKED);
    if (recorder->phase == RECORDING)
        take_names_when_due(recorder, now);
    bool takes_commands = !is_open(recorder, TM_SESSION_NAMES);
    if (recorder->phase == FLUSHING_TASKS && takes_commands &&
        (!recorder->has_async_batches ||
         tm_flush_async_profiler(recorder->pool, plan->target.socket, &recorder->async_flush)))
        recorder->phase = TAKING_SNAPSHOT;
    if (recorder->phase == TAKING_SNAPSHOT && take_snapshot(recorder))
        recorder->phase = STOPPING;
    give_up_on_silent_sessions(recorder, now);
    if (recorder->phase != STOPPING)
        return;
    stop_session(recorder, TM_SESSION_HEAP);
    stop_session(recorder, TM_SESSION_MAIN);
    if (!is_open(recorder, TM_SESSION_MAIN) && !is_open(recorder, TM_SESSION_NAMES) &&
        !is_open(recorder, TM_SESSION_HEAP))
        recorder->phase = ENDED;
}

/* Room is kept for what still waits, and for the last rundown, which is about as large as the one before it.
 * A snapshot grows with the heap, so it is cut off too, though the recording is ending by then. */
static void flush_when_due(struct tm_live_recorder *recorder, int64_t now)
{
    if (!recorder->file || !recorder->sessions[TM_SESSION_MAIN].size)
        return;
    if (now >= recorder->next_flush) {
        recorder->next_flush = now + FLUSH_INTERVAL;
        tm_trace_writer_flush(recorder->writer, now);
        tm_trace_file_flush(recorder->file);
    }
    uint64_t ending_size = recorder->names_size + tm_trace_writer_totals(recorder->writer).waiting_bytes;
    enum tm_file_room room = tm_trace_file_room(recorder->file, ending_size);
    bool can_be_cut = !recorder->ending || is_open(recorder, TM_SESSION_HEAP);
    if (room == TM_FILE_HAS_ROOM || !can_be_cut)
        return;
    end_because(recorder, TM_ENDING_FILE);
    stop_session(recorder, TM_SESSION_HEAP);
    close_session(recorder, TM_SESSION_HEAP);
    double seconds = (double)(now - recorder->began) / TM_SECOND;
    if (room == TM_FILE_AT_LIMIT)
        tm_warn(recorder->notes, "the recording ends after %.1f s, to stay within --max-size", seconds);
    if (room == TM_FILE_DISK_NEARLY_FULL)
        tm_warn(recorder->notes, "the recording ends after %.1f s, because the disk is nearly full", seconds);
}

/* A method without a frame hides its caller until the unwinder knows it. In a process that was already running, only
 * the first rundown tells of most methods, so the first samples wait for it, and the file waits for them. */
static void drain_sampler(struct tm_live_recorder *recorder)
{
    int64_t now = tm_monotonic_now();
    bool lacks_methods = !recorder->plan.target.keeper && !recorder->names_size;
    if (lacks_methods && !recorder->has_drained && now - recorder->began < LONGEST_WAIT_FOR_NAMES &&
        tm_sampler_can_wait(recorder->sampler)) {
        recorder->next_flush = now + FLUSH_INTERVAL;
        return;
    }
    recorder->has_drained = true;
    tm_sampler_drain(recorder->sampler);
}

bool tm_recorder_step(struct tm_live_recorder *recorder, struct pollfd *others, size_t count)
{
    if (recorder->phase == ENDED)
        return false;
    wait_and_read(recorder, others, TM_MIN(count, (size_t)MOST_OTHERS));
    if (recorder->sampler)
        drain_sampler(recorder);
    int64_t now = tm_monotonic_now();
    flush_when_due(recorder, now);
    advance(recorder, now);
    return recorder->phase != ENDED;
}

void tm_recorder_stop(struct tm_live_recorder *recorder)
{
    end_because(recorder, TM_ENDING_ASKED);
}

void tm_recorder_interrupt(struct tm_live_recorder *recorder)
{
    tm_recorder_stop(recorder);
    if (recorder->was_interrupted && recorder->phase != ENDED) {
        tm_warn(recorder->notes, "a second signal has cut the recording short, so the last events may be missing");
        for (enum tm_session_role role = 0; role < TM_SESSION_ROLES; role++) {
            stop_session(recorder, role);
            close_session(recorder, role);
        }
        recorder->phase = ENDED;
    }
    recorder->was_interrupted = true;
}

struct tm_recorder_state tm_recorder_state(const struct tm_live_recorder *recorder)
{
    static const char *const activities[] = {[RECORDING] = "recording",
                                             [FLUSHING_TASKS] = "collecting the last steps of tasks",
                                             [TAKING_SNAPSHOT] = "taking a snapshot of the heap",
                                             [STOPPING] = "collecting names",
                                             [ENDED] = "recorded"};
    struct tm_trace_writer_totals totals = {0};
    if (recorder->writer)
        totals = tm_trace_writer_totals(recorder->writer);
    return (struct tm_recorder_state){.ending = recorder->ending,
                                      .activity = activities[recorder->phase],
                                      .elapsed =
                                          (recorder->ending ? recorder->ended : tm_monotonic_now()) - recorder->began,
                                      .events = totals.events,
                                      .samples = totals.samples};
}

bool tm_recorder_finish(struct tm_live_recorder *recorder, struct tm_error *error)
{
    if (!recorder->sessions[TM_SESSION_MAIN].size && recorder->ending == TM_ENDING_EXIT)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET, "exited before it sent any trace");
    if (!recorder->sessions[TM_SESSION_MAIN].size)
        return tm_fail(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                       "sent no trace; it may wait at its start for the tool that DOTNET_DiagnosticPorts names. Start "
                       "that tool, or add ',nosuspend' to the variable");
    if (!recorder->file)
        return true;
    if (recorder->plan.snapshot_providers.count && !tm_trace_writer_has_snapshot(recorder->writer))
        tm_warn(recorder->notes, "the recording ended without a whole snapshot of the heap");
    tm_trace_writer_finish(recorder->writer);
    if (!tm_trace_file_close(recorder->file, recorder->notes, error))
        return false;
    return !recorder->unreadable.kind ||
           tm_fail(error, recorder->unreadable.kind, TM_NO_OFFSET,
                   "sent what tracemill cannot read (%s); the recording is kept up to there",
                   recorder->unreadable.message);
}
