/* call_names.h: names calls from their events, without the values in them, and numbers the names. */
#pragma once

#include "base/text.h"
#include "event/call_events.h"
#include "normalize/session/latency_log.h"
#include "normalize/session/session.h"

struct tm_call_namer {
    struct tm_session *session;
    struct tm_text raw, name; /* scratch */
    struct tm_table known;    /* the calls that were named before; it is made on first use */
};

/* Beyond a limit, new names share TM_OTHER_CALLS, with a warning. */
struct tm_call_name tm_name_call(struct tm_call_namer *namer, const struct tm_call_event *call);
/* `host` is in the log's `hosts`. */
struct tm_call_name tm_name_http_call(struct tm_call_namer *namer, uint32_t host);
