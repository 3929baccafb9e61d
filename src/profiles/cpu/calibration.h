/* calibration.h: holds an estimate against the CPU time that the process measured itself. */
#pragma once

#include "profiles/cpu/judge.h"

struct tm_calibration {
    enum tm_cpu_counters counters;
    double scale;     /* at most 1: what is left of the estimate, where other processes took the processors */
    double unsampled; /* nanoseconds between --from and --to that the counters measured and no sample shows */
};

/* It may overturn the guesses of `judgement` that belong to this log's process. */
struct tm_calibration tm_calibrate(const struct tm_result *result, struct tm_process_id process,
                                   struct tm_judgement *judgement);
