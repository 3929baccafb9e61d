/* needs.h: the one place that refuses an option which cannot act.
 *
 * An option's row says what it needs (enum tm_option_need). What a run has becomes known in steps: the command and the
 * other options, then the formats, each input, and its profile. Each step has a check here, which fails with the name
 * of the first option that it leaves idle, and the reason.
 *
 * Of several inputs, an option must act on one, and a filter on all. So each operand is checked once, as an
 * input or as a folder, while it is the call's subject. */
#pragma once

#include "cli/command.h"
#include "fleet/run/plan.h"

/* Against what the command lacks, and against each other. */
bool tm_check_options(const struct tm_call *call, struct tm_error *error);
/* For one way to run a command. `here` names that way, as in "a list of collections". */
bool tm_check_lack(const struct tm_call *call, unsigned lacking, const char *here, struct tm_error *error);
/* Before any input is read. */
bool tm_check_format(struct tm_call *call, const struct tm_output_options *output, struct tm_error *error);
/* An option must act on one of the outputs, or on the stored results. The inputs are not known yet, so this leaves
 * a warning in `batch` for each kind of input on which an option cannot act. */
bool tm_check_batch(const struct tm_call *call, struct tm_batch_options *batch, struct tm_error *error);
/* Before the recording is read. It also checks the profile that -p names, so that a mistake costs no waiting. */
bool tm_check_input(struct tm_call *call, const struct tm_recording *recording, struct tm_error *error);
/* For the results that a batch stored: its profiles, or else its tables of collections. */
bool tm_check_folder(struct tm_call *call, bool for_collections, struct tm_error *error);
bool tm_check_profile(struct tm_call *call, const struct tm_profile *profile, struct tm_error *error);
