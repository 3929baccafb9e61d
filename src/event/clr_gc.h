/* clr_gc.h: typed views of the garbage collector's events. The rules of clr.h hold here too. */
#pragma once

#include "event/event.h"

enum { TM_HEAP_GENERATIONS = 5 }; /* 0, 1, 2, large objects, pinned objects */
enum { TM_SUSPEND_FOR_GC = 1, TM_SUSPEND_FOR_GC_PREPARATION = 6 };

struct tm_gc_start {
    uint32_t number, reason, type;
    int generation; /* -1 in version 0 */
};
bool tm_gc_start_parse(const struct tm_event *event, struct tm_gc_start *out);

struct tm_gc_end {
    uint32_t number;
    int generation;
};
bool tm_gc_end_parse(const struct tm_event *event, struct tm_gc_end *out);

/* The reason of GCSuspendEEBegin or GCTriggered. */
bool tm_gc_reason_parse(const struct tm_event *event, uint32_t *out);

struct tm_heap_stats {
    unsigned generations;
    int64_t size[TM_HEAP_GENERATIONS], promoted;
    uint32_t pinned_objects, handles;
};
bool tm_heap_stats_parse(const struct tm_event *event, struct tm_heap_stats *out);

/* One heap's part in a collection. */
struct tm_heap_history {
    unsigned generations;
    bool has_survivors; /* from version 2 */
    struct tm_generation_history {
        int64_t before, free_before, after, free_after; /* sizes include the free space */
        int64_t free_list_before, free_list_after;      /* the part of the free space that can be allocated in */
        int64_t survived;
        int64_t budget; /* what may be allocated until its next collection; 0 before version 3 */
    } generation[TM_HEAP_GENERATIONS];
};
bool tm_heap_history_parse(const struct tm_event *event, struct tm_heap_history *out);

struct tm_global_history {
    int64_t gen0_budget; /* of each heap */
    uint32_t heaps;
    bool concurrent, compacting;
    bool starts_no_gc_region;
};
bool tm_global_history_parse(const struct tm_event *event, struct tm_global_history *out);
