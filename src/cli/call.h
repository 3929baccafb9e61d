/* call.h: the steps that commands share, and the only printing of diagnostics. */
#pragma once

#include "cli/needs.h"
#include "cli/outputs.h"
#include "cli/shared_options.h"
#include "table/report.h"
#include "topics/topic.h"

/* One line on standard error, escaped. `subject` and `level` may be NULL. It allocates nothing. */
void tm_print_diagnostic(const char *subject, const char *level, const char *message);
void tm_print_error(const char *subject, const struct tm_error *error);
/* Prints the warnings so far, and makes `path`, which may be NULL, the subject of later ones. */
void tm_call_about(struct tm_call *call, const char *path);
/* The file's name with only as many of its folders as tell it from the other inputs, since an output is passed on. */
const char *tm_call_input_name(const struct tm_call *call, const char *path);
/* Prints the warnings so far, and adds them to `kept` after the name of their subject, for an output to show. */
void tm_call_keep_warnings(struct tm_call *call, tm_strings *kept);
/* A line about progress, for a person at a terminal. */
void tm_call_tell(struct tm_call *call, const char *message);

/* `path` is an operand, and becomes the subject. NULL on failure, also if an option cannot act on it. */
struct tm_trace *tm_call_read_into(struct tm_call *call, struct tm_pool *pool, const char *path,
                                   const struct tm_read_options *read, struct tm_error *error);
/* Likewise, into the call's pool. */
struct tm_trace *tm_call_read(struct tm_call *call, const char *path, const struct tm_read_options *read,
                              struct tm_error *error);
/* Reads a trace or a profile into `pool`, and warns of its gaps. The options must have been planned. NULL on failure.
 */
struct tm_profile *tm_call_profile(struct tm_call *call, struct tm_pool *pool, const char *path,
                                   const struct tm_read_options *read, const struct tm_profile_options *options,
                                   struct tm_error *error);
/* Warns of an --own that matches nothing.  */
void tm_call_check_own(struct tm_call *call, const struct tm_profile *profile, struct tm_view_options options);
/* False if an operand is a URL, which then becomes the subject. */
bool tm_call_check_operands(struct tm_call *call, struct tm_error *error);
/* Adds the names in the file `list`, which may be NULL, to the operands. Having neither is wrong usage. */
bool tm_call_gather_inputs(struct tm_call *call, const char *list, const struct tm_read_options *read,
                           struct tm_error *error);

/* A report on its way to -o or standard output. */
struct tm_printing {
    struct tm_sink *sink;
    struct tm_report *report;
};
/* The sink of -o, or of standard output. NULL on failure. */
struct tm_sink *tm_call_open_text(struct tm_call *call, const struct tm_printing_options *options,
                                  struct tm_error *error);
bool tm_call_begin_report(struct tm_call *call, const struct tm_printing_options *options, struct tm_printing *printing,
                          struct tm_error *error);
bool tm_call_end_report(struct tm_call *call, struct tm_printing *printing, struct tm_error *error);
/* All that the command of a topic does: reads the first operand, and prints the answer. It decides the question's
 * style of names. */
bool tm_call_ask(struct tm_call *call, const struct tm_topic *topic, struct tm_question *question,
                 struct tm_read_options *read, const struct tm_printing_options *options, struct tm_error *error);
