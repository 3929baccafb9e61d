#include "model/finding.h"

/* Allocating a gigabyte takes about a second. Memory that stays is worse: ten megabytes count as much. */
enum { PER_ALLOCATED_BYTE = 1, PER_KEPT_BYTE = 100 };

static const struct {
    const char *name;
    bool is_alarm;
} kinds[TM_FINDING_KINDS] = {
    [TM_FINDING_HOT_CODE] = {.name = "hot-code"},
    [TM_FINDING_ALLOCATION] = {.name = "allocation"},
    [TM_FINDING_COMPILATION] = {.name = "compilation"},
    [TM_FINDING_GC_PAUSES] = {.name = "gc-pauses", .is_alarm = true},
    [TM_FINDING_HEAP_GROWTH] = {.name = "heap-growth", .is_alarm = true},
    [TM_FINDING_NATIVE_GROWTH] = {.name = "native-growth", .is_alarm = true},
    [TM_FINDING_CONTENTION] = {.name = "contention", .is_alarm = true},
    [TM_FINDING_STARVATION] = {.name = "starvation", .is_alarm = true},
    [TM_FINDING_EXCEPTIONS] = {.name = "exceptions", .is_alarm = true},
    [TM_FINDING_SLOW_REQUEST] = {.name = "slow-request", .is_alarm = true},
    [TM_FINDING_REPEATED_CALL] = {.name = "repeated-call", .is_alarm = true},
    [TM_FINDING_SLOW_CALL] = {.name = "slow-call", .is_alarm = true},
    [TM_FINDING_START_UP] = {.name = "start-up", .is_alarm = true},
    [TM_FINDING_RECORDER_COST] = {.name = "recorder-cost", .is_alarm = true},
};

const char *tm_finding_kind_name(enum tm_finding_kind kind)
{
    return kinds[kind].name;
}

bool tm_finding_is_alarm(enum tm_finding_kind kind)
{
    return kinds[kind].is_alarm;
}

double tm_finding_stake(const struct tm_finding *finding)
{
    bool is_kept = finding->kind == TM_FINDING_HEAP_GROWTH || finding->kind == TM_FINDING_NATIVE_GROWTH;
    double of_memory = (double)finding->bytes * (is_kept ? PER_KEPT_BYTE : PER_ALLOCATED_BYTE);
    return TM_MAX((double)finding->time, of_memory);
}
