/* places.h: adds places to the session's latency log. */
#pragma once

#include "normalize/session/latency_log.h"
#include "normalize/session/session.h"

/* The event's stack, under the place from which its thread was resumed. Without a stack it is `resumed` itself. */
struct tm_place_id tm_place_of_event(struct tm_session *session, struct tm_place_id resumed,
                                     const struct tm_event *event);
/* The methods that await in a step of the async profiler, without the callers of their task. */
struct tm_place_id tm_place_of_step(struct tm_session *session, const struct tm_event *step);
/* The addresses of the place's own stack. */
struct tm_stack_handle tm_place_stack(const struct tm_session *session, struct tm_place_id place);
/* The place `id`, with `callers` above the outermost place from which it was resumed. */
struct tm_place_id tm_place_under(struct tm_place_id callers, struct tm_session *session, struct tm_place_id id);
