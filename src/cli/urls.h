/* urls.h: tracemill neither fetches nor uploads, so a URL in place of a file gets advice on how to pipe or mount it. */
#pragma once

#include "cli/command.h"

/* False if `word` is a URL, and no file has that name. The URL then is the subject of the error. */
bool tm_check_input_is_local(struct tm_call *call, const char *word, struct tm_error *error);
/* Likewise for each of the operands. */
bool tm_check_operands_are_local(struct tm_call *call, struct tm_error *error);
/* False, as wrong usage, if the value of -o is a URL. It would otherwise make a local folder such as `s3:`. */
bool tm_check_output_is_local(const char *word, struct tm_error *error);
