/* delta_times.h: tells the text of `perf script --deltatime`, in which each time counts from the line before. */
#pragma once

#include "io/source.h"

/* It judges by the first lines, and takes nothing from `source`. */
bool tm_script_has_delta_times(struct tm_source *source);
