#include "event/clr_gc.h"

#include "base/number.h"

bool tm_gc_start_parse(const struct tm_event *event, struct tm_gc_start *out)
{
    struct tm_cursor in = tm_payload(event);
    bool modern = event->payload.size >= 16;
    out->number = tm_read_u32(&in);
    out->generation = modern ? (int)(tm_read_u32(&in) & 0xFF) : -1;
    out->reason = tm_read_u32(&in);
    out->type = modern ? tm_read_u32(&in) : 0;
    return !in.failed;
}

bool tm_gc_end_parse(const struct tm_event *event, struct tm_gc_end *out)
{
    struct tm_cursor in = tm_payload(event);
    out->number = tm_read_u32(&in);
    out->generation = tm_read_u16(&in) & 0xFF; /* 16 bits in version 0, then 32 */
    return !in.failed;
}

bool tm_gc_reason_parse(const struct tm_event *event, uint32_t *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = tm_read_u16(&in); /* 16 bits in version 0, then 32 */
    return !in.failed;
}

static void read_generation_stats(struct tm_cursor *in, struct tm_heap_stats *out)
{
    out->size[out->generations++] = tm_size(tm_read_u64(in));
    out->promoted += tm_size(tm_read_u64(in));
}

bool tm_heap_stats_parse(const struct tm_event *event, struct tm_heap_stats *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_heap_stats){0};
    while (out->generations < 4)
        read_generation_stats(&in, out);
    tm_skip(&in, 16); /* finalization */
    out->pinned_objects = tm_read_u32(&in);
    tm_skip(&in, 4); /* sync blocks */
    out->handles = tm_read_u32(&in);
    if (tm_left(&in) >= TM_CLR_INSTANCE_SIZE + 2 * sizeof(uint64_t)) {
        tm_skip(&in, TM_CLR_INSTANCE_SIZE);
        read_generation_stats(&in, out);
    }
    return !in.failed;
}

static struct tm_generation_history read_generation_history(unsigned layout, struct tm_cursor *in,
                                                            unsigned pointer_size)
{
    enum { BEFORE, FREE_LIST_BEFORE, FREE_OBJECTS_BEFORE, AFTER, FREE_LIST_AFTER, FREE_OBJECTS_AFTER, FIGURES = 10 };
    enum {
        V0_AFTER = 1,
        V0_FREE_AFTER = 4,
        V2_SURVIVED = 7,
        V3_PINNED_SURVIVED = 7,
        V3_OTHERS_SURVIVED = 8,
        V3_BUDGET = 9
    };
    int64_t figure[FIGURES];
    for (unsigned i = 0; i < FIGURES; i++)
        figure[i] = tm_size(tm_read_pointer(in, pointer_size));
    if (layout == 0)
        return (struct tm_generation_history){
            .before = figure[BEFORE], .after = figure[V0_AFTER], .free_after = figure[V0_FREE_AFTER]};
    return (struct tm_generation_history){
        .before = figure[BEFORE],
        .free_before = figure[FREE_LIST_BEFORE] + figure[FREE_OBJECTS_BEFORE],
        .after = figure[AFTER],
        .free_after = figure[FREE_LIST_AFTER] + figure[FREE_OBJECTS_AFTER],
        .free_list_before = figure[FREE_LIST_BEFORE],
        .free_list_after = figure[FREE_LIST_AFTER],
        .survived = layout == 3 ? figure[V3_PINNED_SURVIVED] + figure[V3_OTHERS_SURVIVED] : figure[V2_SURVIVED],
        .budget = layout == 3 ? figure[V3_BUDGET] : 0,
    };
}

bool tm_heap_history_parse(const struct tm_event *event, struct tm_heap_history *out)
{
    enum { PRIVATE_PROVIDER_ID = 4, HEAD_POINTERS = 7, HEAD_WORDS = 6 };
    struct tm_cursor in = tm_payload(event);
    unsigned pointer_size = event->pointer_size;
    /* Versions 0 and 2 start with the generations, and their fifth one is not a heap. Only the private provider has a
     * real version 0. */
    unsigned layout =
        event->version == 2 || (event->type->id == PRIVATE_PROVIDER_ID && event->version < 3) ? event->version : 3;
    uint32_t count = 4;
    if (layout == 3) {
        tm_skip(&in, TM_CLR_INSTANCE_SIZE + HEAD_POINTERS * pointer_size + HEAD_WORDS * 4);
        count = tm_read_u32(&in);
    }
    *out = (struct tm_heap_history){.generations = count < TM_HEAP_GENERATIONS ? count : TM_HEAP_GENERATIONS,
                                    .has_survivors = layout != 0};
    for (unsigned i = 0; i < out->generations; i++)
        out->generation[i] = read_generation_history(layout, &in, pointer_size);
    return !in.failed;
}

bool tm_global_history_parse(const struct tm_event *event, struct tm_global_history *out)
{
    enum { MECHANISM_CONCURRENT = 0x1, MECHANISM_COMPACTION = 0x2, PAUSE_MODE_NO_GC = 4 };
    struct tm_cursor in = tm_payload(event);
    out->gen0_budget = tm_size(tm_read_u64(&in));
    out->heaps = tm_read_u32(&in);
    tm_skip(&in, 12); /* generation, reduction count, reason */
    uint32_t mechanisms = tm_read_u32(&in);
    out->concurrent = mechanisms & MECHANISM_CONCURRENT;
    out->compacting = mechanisms & MECHANISM_COMPACTION;
    uint32_t pause_mode = tm_u32_at(tm_read_rest(&in), TM_CLR_INSTANCE_SIZE); /* 0 before version 2 */
    out->starts_no_gc_region = pause_mode == PAUSE_MODE_NO_GC;
    return !in.failed;
}
