/* memory_finder.h: what the summary says of memory: allocation, pauses, and growth in the heap and outside it. */
#pragma once

#include "topics/findings/finder.h"

extern const struct tm_finder tm_memory_finder;
