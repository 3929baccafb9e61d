/* perf_fields.h: the fields of the payloads that perf's events and the recorder's have in common.
 * The recorder writes these names and types into its files, so they must not change. */
#pragma once

#include "base/vec.h"
#include "event/schema.h"

/* Initializes a struct tm_fields with an array. */
#define TM_FIELDS(list) \
    { \
        .at = (list), .count = TM_COUNT(list) \
    }

extern const struct tm_field tm_perf_cpu_fields[2];
extern const struct tm_field tm_perf_mapping_fields[7];
extern const struct tm_field tm_perf_symbol_fields[3];
