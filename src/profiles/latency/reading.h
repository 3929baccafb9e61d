/* reading.h: gives each total of a result's latency log its logical stack and its kind of time. */
#pragma once

#include "model/request_times.h"
#include "profiles/cpu/judge.h"
#include "profiles/latency/logical_stack.h"

struct tm_latency_reader {
    struct tm_logical_stacks stacks;
    struct tm_judgement judgement;
};

struct tm_latency_reading {
    enum tm_time_kind kind;
    struct tm_node_id stack; /* only code; it may be the empty one */
    const char *call;        /* the statement or span that it waits in, or NULL */
    const char *host;        /* of an outgoing call, or NULL */
    const char *leaf;        /* NULL while running */
    bool is_unknown;
};

struct tm_latency_reader tm_latency_reader_make(const struct tm_profile_context *context,
                                                const struct tm_frame_rules *rules);
struct tm_latency_reading tm_read_latency(struct tm_latency_reader *reader, struct tm_latency_key key);
/* Warns if `unknown`, a part of `total`, is large or comes from events that the trace lacks. */
void tm_warn_of_unknown_latency(const struct tm_profile_context *context, int64_t unknown, int64_t total);
