/* output.h: writes a trace to a file in one format. */
#pragma once

#include "io/sink.h"
#include "pipeline/trace.h"
#include "profiles/options.h"
#include "write/formats.h"

struct tm_output_options {
    const struct tm_format *format;
    struct tm_profile_options profile;
    bool aggregate; /* no timeline, where the format can do without */
};

/* Adds to `read` what a pass must keep for this output. */
void tm_plan_output(struct tm_pool *pool, const struct tm_output_options *options, struct tm_read_options *read);
/* Makes what the format needs. */
bool tm_prepare_output(struct tm_trace *trace, const struct tm_output_options *options, struct tm_output *output,
                       struct tm_error *error);
/* Makes only the profile, for a file that the user does not get to see. It gives no advice on the profile's gaps. */
bool tm_prepare_totals(struct tm_trace *trace, const struct tm_profile_options *options, struct tm_output *output,
                       struct tm_error *error);
/* A sink that is compressed as the format and the name ask. It refuses binary output to a terminal, and the place
 * of a trace. NULL on failure. */
struct tm_sink *tm_open_output(struct tm_pool *pool, const struct tm_format *format, const char *path,
                               struct tm_error *error);
/* Writes and commits. */
bool tm_write_output(struct tm_pool *pool, const struct tm_format *format, const struct tm_output *output,
                     struct tm_sink *sink, struct tm_notes *notes, struct tm_error *error);
/* Whether -p takes this name for a trace. */
bool tm_is_profile_name(const char *name);
