/* clr_dynamic.h: the GC's dynamic events. They share one id; each has a name, and data whose layout depends on
 * it. Most are from the part of server GC that adapts the number of heaps to the load (DATAS). */
#pragma once

#include "base/text.h"
#include "event/event.h"

/* Returns the fields of the event, and leaves in `payload` the bytes to decode by them: the event's own, and then its
 * data once more, so that the data appears both as bytes and as fields. Returns none, and leaves `payload` alone, if
 * the name or the version is not known. */
struct tm_fields tm_dynamic_event_unfold(const struct tm_event *event, struct tm_text *payload);

enum tm_tuning_kind {
    TM_TUNING_NONE, /* the event is about something else */
    TM_TUNING_HEAP_COUNT,
    TM_TUNING_SIZE_ADAPTATION,
    TM_TUNING_FULL_GC,
};

/* A decision on the number of heaps, which may be to keep it. */
struct tm_heap_tuning {
    enum tm_tuning_kind kind;
    uint64_t number;    /* of the collection after which it was made */
    uint32_t heaps;     /* 0 for TM_TUNING_FULL_GC, whose event has the count from before its decision */
    float cost_percent; /* the share of the time that it went by */
};

/* Returns false if the event is too short. */
bool tm_heap_tuning_parse(const struct tm_event *event, struct tm_heap_tuning *out);
