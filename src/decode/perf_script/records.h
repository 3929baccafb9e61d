/* records.h: the lines that `perf script --show-task-events` and its like add, and the fields of sched_switch. */
#pragma once

#include "event/perf.h"

enum tm_script_record_kind {
    TM_SCRIPT_OTHER, /* one that no profile needs, or that cannot be read */
    TM_SCRIPT_MAPPING,
    TM_SCRIPT_NAME,
    TM_SCRIPT_FORK,
    TM_SCRIPT_EXIT,
    TM_SCRIPT_SWITCH,
    TM_SCRIPT_LOST,
};

enum { TM_SCRIPT_LONGEST_BUILD_ID = 20 };

/* Its spans borrow from the text, and from itself. */
struct tm_script_record {
    enum tm_script_record_kind kind;
    uint32_t pid, tid; /* whom it is about; TM_NO_ID for a switch or a loss */
    uint32_t parent_pid, parent_tid;
    struct tm_span name;
    struct tm_perf_mapping mapping;
    uint8_t build_id[TM_SCRIPT_LONGEST_BUILD_ID];
    uint64_t lost;
    bool is_exec, goes_out, is_lost_samples;
};

/* `text` is what follows PERF_RECORD_. */
void tm_script_record_parse(const char *text, struct tm_script_record *out);
/* The thread that comes in. perf writes `next_pid=TID` or, with its scheduler plug-in, `==> NAME:TID [PRIORITY]`. */
bool tm_script_next_thread_parse(const char *details, uint32_t *tid);
