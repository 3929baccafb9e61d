/* perf_script.h: reads the text that `perf script` prints, whichever fields it was asked for. */
#pragma once

#include "event/stream.h"
#include "io/source.h"

/* It takes nothing from `source`. */
bool tm_perf_script_recognize(struct tm_source *source);
/* Lines that cannot be read, and a cut, give warnings. It fails if the text has no sample. */
bool tm_perf_script_decode(struct tm_source *source, struct tm_stream *stream, struct tm_error *error);
