/* urls.h: tracemill neither fetches nor uploads, so a URL in place of a file gets advice on how to pipe or mount it. */
#pragma once

#include "base/error.h"

/* False if `word` is a URL, and no file has that name. */
bool tm_check_input_is_local(const char *word, struct tm_error *error);
/* False, as wrong usage, if the value of -o is a URL. It would otherwise make a local folder such as `s3:`. */
bool tm_check_output_is_local(const char *word, struct tm_error *error);
