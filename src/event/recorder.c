#include "event/recorder.h"

#include "event/perf_fields.h"

enum { VERSION = 1 };

static const struct tm_field lost_fields[] = {{.name = "Count", .type = TM_FIELD_U64}};
/* `Exec` is stored as a byte, where perf's event has a Boolean. */
static const struct tm_field name_fields[] = {{.name = "Exec", .type = TM_FIELD_U8},
                                              {.name = "Name", .type = TM_FIELD_UTF8Z}};
static const struct tm_field clock_fields[] = {{.name = "IntervalNanoseconds", .type = TM_FIELD_U64},
                                               {.name = "RunningNanoseconds", .type = TM_FIELD_U64},
                                               {.name = "RunnableNanoseconds", .type = TM_FIELD_U64}};
static const struct tm_field usage_fields[] = {{.name = "CpuNanoseconds", .type = TM_FIELD_U64},
                                               {.name = "ResidentBytes", .type = TM_FIELD_U64},
                                               {.name = "RecorderCpuNanoseconds", .type = TM_FIELD_U64}};

static const struct tm_event_type types[TM_RECORDED_TYPES_END] = {
    [TM_RECORDED_SAMPLE] = {.name = "CpuSample", .kind = TM_EVENT_PERF_CPU, .fields = TM_FIELDS(tm_perf_cpu_fields)},
    [TM_RECORDED_LOST_SAMPLES] = {.name = "LostSamples",
                                  .kind = TM_EVENT_LOST_SAMPLES,
                                  .fields = TM_FIELDS(lost_fields)},
    [TM_RECORDED_MAPPING] = {.name = "Mapping",
                             .kind = TM_EVENT_PERF_MAPPING,
                             .fields = TM_FIELDS(tm_perf_mapping_fields)},
    [TM_RECORDED_SYMBOL] = {.name = "Symbol", .kind = TM_EVENT_PERF_SYMBOL, .fields = TM_FIELDS(tm_perf_symbol_fields)},
    [TM_RECORDED_THREAD_NAME] = {.name = "ThreadName", .kind = TM_EVENT_PERF_NAME, .fields = TM_FIELDS(name_fields)},
    [TM_RECORDED_THREAD_CLOCK] = {.name = "ThreadClock",
                                  .kind = TM_EVENT_THREAD_CLOCK,
                                  .fields = TM_FIELDS(clock_fields)},
    [TM_RECORDED_PROCESS_USAGE] = {.name = "ProcessUsage",
                                   .kind = TM_EVENT_PROCESS_USAGE,
                                   .fields = TM_FIELDS(usage_fields)},
};

struct tm_event_type tm_recorded_type(enum tm_recorded_type id)
{
    struct tm_event_type type = types[id];
    type.provider = TM_RECORDER_PROVIDER;
    type.id = id;
    type.version = VERSION;
    return type;
}

void tm_classify_recorded(struct tm_event_type *type)
{
    if (strcmp(type->provider, TM_RECORDER_PROVIDER) != 0 || !type->id || type->id >= TM_RECORDED_TYPES_END)
        return;
    const struct tm_event_type *known = &types[type->id];
    if (strcmp(type->name, known->name) != 0)
        return;
    type->kind = known->kind;
    type->fields = known->fields;
    if (type->id == TM_RECORDED_SAMPLE)
        type->alias = "cpu-clock"; /* perf's name for what it samples */
}
