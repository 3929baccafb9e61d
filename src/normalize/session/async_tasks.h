/* async_tasks.h: follows requests through the tasks of runtime async. Their steps have no activity id, so a task
 * belongs to the request that its thread worked for when the task last awaited. */
#pragma once

#include "event/async_profiler.h"
#include "normalize/session/request_tracker.h"

struct tm_async_tasks *tm_async_tasks_create(struct tm_session *session);
/* Moves the thread into or out of the task's request. During the step, tm_request_of_event gives that request. */
void tm_async_tasks_take(struct tm_async_tasks *tasks, struct tm_thread_id thread, const struct tm_event *event,
                         struct tm_async_step step);
/* Call it when the thread has just begun a request. */
void tm_async_tasks_note_start(struct tm_async_tasks *tasks, struct tm_thread_id thread);

/* The innermost task that the thread runs, or 0. */
uint32_t tm_async_running_task(struct tm_async_tasks *tasks, struct tm_thread_id thread);
/* The task that the thread took up or left at its last step. It is 0 if that is unknown, or if the step only repeated
 * that the thread runs a task, as the profiler does when its settings change. */
uint32_t tm_async_changed_task(struct tm_async_tasks *tasks, struct tm_thread_id thread);
