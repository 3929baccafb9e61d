/* outputs.h: the one way in which a command opens a file that the user named. */
#pragma once

#include "cli/command.h"
#include "io/sink.h"
#include "write/formats.h"

enum tm_output_kind {
    TM_OUTPUT_REPORT = 1 << 0,
    TM_OUTPUT_PROFILE = 1 << 1, /* any of tm_formats */
    TM_OUTPUT_PLOT = 1 << 2,
    TM_OUTPUT_RECORDING = 1 << 3,
};

struct tm_named_output {
    const char *path; /* `-` is standard output */
    enum tm_output_kind kind;
    const struct tm_format *format; /* of a profile */
    bool is_stated;                 /* an option said what to write, so any name will do */
    bool uncompressed;              /* whatever the path ends in */
};

/* NULL if the file is an input, a trace, part of a batch's store or another output of the call, or if its name promises
 * another kind of file. The commit fails if the file has been read by then. */
struct tm_sink *tm_call_open_output(struct tm_call *call, struct tm_named_output output, struct tm_error *error);
/* The same checks for the file of a recording, which the recorder opens itself. It may replace a trace. */
bool tm_call_check_trace_output(struct tm_call *call, const char *path, struct tm_error *error);
