/* time_units.h: lengths of time, in the nanoseconds that all times have. */
#pragma once

#include <stdint.h>

#define TM_MILLISECOND INT64_C(1000000)
#define TM_SECOND (1000 * TM_MILLISECOND)
