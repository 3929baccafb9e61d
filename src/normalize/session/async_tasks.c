#include "normalize/session/async_tasks.h"

enum { SPARE_TASKS = 4096, DEEPEST_NESTING = 1024 };

struct task_key {
    struct tm_process_id process;
    uint32_t task;
};

struct task {
    struct task_key key;
    struct tm_request_ref request;
    bool is_child; /* it was created for the request, and counts among its unfinished tasks */
    /* It began the request and then created a child. It may be a loop that left the request to that child. */
    bool is_in_doubt;
};

/* A task, from when a thread takes it up until it awaits or ends. */
struct run {
    struct task task;
    struct tm_request_ref outer; /* what the thread did before */
    bool began_request;
};

struct thread {
    TM_VEC(struct run) runs;
    uint32_t changed;
};

struct tm_async_tasks {
    struct tm_session *session;
    struct tm_table waiting, spare;
    size_t most_waiting; /* at this many, those of ended requests are forgotten */
    TM_VEC(struct thread) threads;
};

struct tm_async_tasks *tm_async_tasks_create(struct tm_session *session)
{
    struct tm_async_tasks *tasks = TM_NEW(session->pool, struct tm_async_tasks);
    tasks->session = session;
    tasks->waiting = tm_table_make(session->pool, sizeof(struct task_key), sizeof(struct task));
    tasks->spare = tm_table_make(session->pool, sizeof(struct task_key), sizeof(struct task));
    return tasks;
}

static struct thread *thread_at(struct tm_async_tasks *tasks, struct tm_thread_id id)
{
    TM_COVER(tasks->session->pool, &tasks->threads, id.index);
    return &tasks->threads.at[id.index];
}

static struct run *innermost_run(struct tm_async_tasks *tasks, struct tm_thread_id id)
{
    struct thread *thread = thread_at(tasks, id);
    return thread->runs.count ? &thread->runs.at[thread->runs.count - 1] : NULL;
}

static void forget_ended_requests(struct tm_async_tasks *tasks)
{
    struct tm_table kept = tasks->spare;
    tm_table_clear(&kept);
    TM_EACH_ROW(const struct task, task, &tasks->waiting)
        if (tm_request_resolve(task->request))
            *(struct task *)tm_table_put(&kept, &task->key) = *task;
    tasks->spare = tasks->waiting;
    tasks->waiting = kept;
    tasks->most_waiting = 2 * (size_t)kept.count + SPARE_TASKS;
}

static void add_waiting(struct tm_async_tasks *tasks, struct task task)
{
    if (tasks->waiting.count >= tasks->most_waiting)
        forget_ended_requests(tasks);
    *(struct task *)tm_table_put(&tasks->waiting, &task.key) = task;
}

/* Returning methods restore their callers' activity, so an event just before an await may have had none. */
static struct tm_tracked_request *awaiting_request(struct tm_async_tasks *tasks, struct tm_thread_id id)
{
    struct tm_tracked_request *current = tm_tracker_current(tasks->session->request_tracker, id);
    const struct run *run = innermost_run(tasks, id);
    return current || !run ? current : tm_request_resolve(run->task.request);
}

static void create(struct tm_async_tasks *tasks, struct tm_thread_id id, struct task_key key)
{
    struct tm_tracked_request *request = awaiting_request(tasks, id);
    if (!request)
        return;
    request->unfinished_tasks++;
    add_waiting(tasks, (struct task){.key = key, .request = tm_request_refer(request), .is_child = true});
    struct run *run = innermost_run(tasks, id);
    if (run && run->began_request && !request->is_http) /* a web server's loop always awaits its request */
        run->task.is_in_doubt = true;
    tm_tracker_enter(tasks->session->request_tracker, id, request, NULL);
}

static bool is_running(const struct thread *thread, uint32_t task)
{
    TM_EACH(const struct run, run, &thread->runs)
        if (run->task.key.task == task)
            return true;
    return false;
}

static void resume(struct tm_async_tasks *tasks, struct tm_thread_id id, struct task_key key)
{
    struct thread *thread = thread_at(tasks, id);
    thread->changed = is_running(thread, key.task) ? 0 : key.task;
    if (!thread->changed)
        return;
    struct tm_request_tracker *tracker = tasks->session->request_tracker;
    struct run run = {.task = {.key = key}, .outer = tm_request_refer(tm_tracker_current(tracker, id))};
    struct task *waiting = tm_table_find(&tasks->waiting, &key);
    struct tm_tracked_request *request = waiting ? tm_request_resolve(waiting->request) : NULL;
    if (request && waiting->is_in_doubt && request->unfinished_tasks)
        request = NULL;
    if (request) {
        run.task.request = waiting->request;
        run.task.is_child = waiting->is_child;
    }
    if (waiting)
        waiting->request = (struct tm_request_ref){0};
    if (thread->runs.count == DEEPEST_NESTING) {
        tm_warn(tasks->session->stream.notes,
                "over %d async tasks of a thread have no logged end, so awaits are missing; "
                "on Linux, record with `tracemill record PID -p latency`",
                DEEPEST_NESTING);
        thread->runs.count = 0;
    }
    TM_PUSH(tasks->session->pool, &thread->runs, run);
    tm_tracker_enter(tracker, id, request, NULL);
}

/* Ends the innermost run. Without one, which began before the trace, the result is zeroed. */
static struct run leave(struct tm_async_tasks *tasks, struct tm_thread_id id, const struct tm_event *event,
                        struct tm_tracked_request *request)
{
    struct thread *thread = thread_at(tasks, id);
    const struct run *innermost = innermost_run(tasks, id);
    struct run run = {0};
    if (innermost) {
        run = *innermost;
        thread->runs.count--;
    }
    thread->changed = run.task.key.task;
    tm_tracker_leave_for(tasks->session->request_tracker, id, request, event, tm_request_resolve(run.outer));
    return run;
}

static void suspend(struct tm_async_tasks *tasks, struct tm_thread_id id, const struct tm_event *event,
                    struct task_key key)
{
    struct tm_tracked_request *request = awaiting_request(tasks, id);
    struct task task = leave(tasks, id, event, request).task;
    if (!request)
        return;
    task.key = key;
    task.is_child &= request == tm_request_resolve(task.request);
    task.request = tm_request_refer(request);
    add_waiting(tasks, task);
}

static void complete(struct tm_async_tasks *tasks, struct tm_thread_id id, const struct tm_event *event)
{
    const struct run *run = innermost_run(tasks, id);
    struct tm_tracked_request *request = run ? tm_request_resolve(run->task.request) : NULL;
    if (request && run->task.is_child)
        request->unfinished_tasks--;
    leave(tasks, id, event, request);
}

void tm_async_tasks_take(struct tm_async_tasks *tasks, struct tm_thread_id thread, const struct tm_event *event,
                         struct tm_async_step step)
{
    struct task_key key = {.process = tm_summary_thread(&tasks->session->summary, thread)->process, .task = step.task};
    switch (step.kind) {
    case TM_ASYNC_CREATE:
        create(tasks, thread, key);
        break;
    case TM_ASYNC_RESUME:
        resume(tasks, thread, key);
        break;
    case TM_ASYNC_SUSPEND:
        suspend(tasks, thread, event, key);
        break;
    case TM_ASYNC_COMPLETE:
        complete(tasks, thread, event);
        break;
    }
}

void tm_async_tasks_note_start(struct tm_async_tasks *tasks, struct tm_thread_id thread)
{
    struct run *run = innermost_run(tasks, thread);
    if (!run)
        return;
    struct tm_tracked_request *request = tm_tracker_current(tasks->session->request_tracker, thread);
    run->task = (struct task){.key = run->task.key, .request = tm_request_refer(request)};
    run->began_request = true;
}

uint32_t tm_async_running_task(struct tm_async_tasks *tasks, struct tm_thread_id thread)
{
    const struct run *run = innermost_run(tasks, thread);
    return run ? run->task.key.task : 0;
}

uint32_t tm_async_changed_task(struct tm_async_tasks *tasks, struct tm_thread_id thread)
{
    return thread_at(tasks, thread)->changed;
}
