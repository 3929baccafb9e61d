/* jitdumps.h: the jitdumps that a pass over a perf recording may need before its end. */
#pragma once

#include "pipeline/recordings.h"
#include "symbols/library.h"

/* A library for the collectors' thread, which warns of nothing. An archive serves one member at a time, so the jitdumps
 * in the recording's folder there are opened now, and no other member later. */
struct tm_symbol_library *tm_jitdumps_for_pass(struct tm_pool *pool, const tm_strings *paths, struct tm_input *input,
                                               const struct tm_recording *recording);
