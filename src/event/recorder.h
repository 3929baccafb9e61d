/* recorder.h: the events that tracemill's recorder adds to those of the runtime. docs/development.md lists them.
 *
 * They are stored data. An id keeps its meaning and its fields for ever; a later version may only add fields at the
 * end. Samples, mappings, symbols and names have the kinds of perf's events, and so the views of system.h. */
#pragma once

#include "event/event.h"

#define TM_RECORDER_PROVIDER "Tracemill"
/* The outermost address of a stack that is not whole. */
#define TM_TRUNCATION_MARK UINT64_MAX

/* These are the events' ids. */
enum tm_recorded_type {
    TM_RECORDED_SAMPLE = 1,
    TM_RECORDED_LOST_SAMPLES = 2,
    TM_RECORDED_MAPPING = 3,
    TM_RECORDED_SYMBOL = 4,
    TM_RECORDED_THREAD_NAME = 5,
    TM_RECORDED_THREAD_CLOCK = 6,
    TM_RECORDED_PROCESS_USAGE = 7,
    TM_RECORDED_TYPES_END
};

struct tm_event_type tm_recorded_type(enum tm_recorded_type id);
/* Gives one of the recorder's types its kind and all its fields, and leaves any other type alone. */
void tm_classify_recorded(struct tm_event_type *type);
