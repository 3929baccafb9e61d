/* syntax.h: the lines of `perf script` text. Its user chooses the fields, so each of them may be missing.
 *
 *     NAME PID/TID [CPU] MODE SECONDS: PERIOD EVENT: DETAILS      the heading of a sample
 *             ADDRESS SYMBOL+OFFSET (MODULE)                      a frame, which ends the heading if there is no stack
 *       FILE:LINE                                                 the source line of that frame
 *
 * Spans borrow from the line. */
#pragma once

#include "event/event.h"

struct tm_script_heading {
    struct tm_span thread_name;
    uint32_t pid, tid, processor; /* or TM_NO_ID */
    bool has_time, has_period;
    uint64_t time; /* in nanoseconds */
    uint64_t period;
    struct tm_span event;   /* without its last colon */
    struct tm_span record;  /* what follows PERF_RECORD_, on a line that is no sample */
    struct tm_span details; /* the fields of a tracepoint */
    struct tm_span frame;
};

/* Any line gives a heading. The functions below say how likely it is to be one. */
struct tm_script_heading tm_script_heading_of(struct tm_span line);

/* Whether it has fields that neither a frame nor a message has. */
static inline bool tm_script_heading_is_certain(const struct tm_script_heading *heading)
{
    bool names_thread = heading->thread_name.size && heading->tid != TM_NO_ID;
    return heading->has_time || heading->record.size || (names_thread && heading->event.size);
}

struct tm_script_frame {
    uint64_t address;      /* in a stack, it is an offset in the module's file if there is one */
    struct tm_span symbol; /* without its offset; empty if perf did not know it */
    struct tm_span module; /* likewise */
    bool has_module_field;
    bool is_inlined; /* into the next frame, if that has the same address; perf then leaves out the module */
};
bool tm_script_frame_parse(struct tm_span line, struct tm_script_frame *out);

struct tm_script_source_line {
    struct tm_span file; /* empty if perf did not know it */
    uint32_t line;
    bool is_inlined;
};
bool tm_script_source_line_parse(struct tm_span line, struct tm_script_source_line *out);

/* Leaves out the registers and instructions that end a sample's last line, which is otherwise empty after a stack. */
struct tm_span tm_script_without_machine_state(struct tm_span line);
struct tm_span tm_script_trimmed(struct tm_span text);
