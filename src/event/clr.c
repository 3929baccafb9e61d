#include "event/clr.h"

#include <math.h>

#include "base/number.h"
#include "base/table.h"

enum { LARGE_OBJECT_SIZE = 85000, LARGE_HEAP = 1, PINNED_HEAP = 2 };
enum { GUID_SIZE = 16, SKU_FRAMEWORK = 1, STARTUP_SERVER_GC = 0x1000 };

static void read_method_range(struct tm_cursor *in, struct tm_method *out)
{
    out->id = tm_read_u64(in);
    out->module = tm_read_u64(in);
    out->start = tm_read_u64(in);
    out->size = tm_read_u32(in);
    out->token = tm_read_u32(in);
    out->flags = tm_read_u32(in);
}

bool tm_method_parse_range(const struct tm_event *event, struct tm_method *out)
{
    struct tm_cursor in = tm_payload(event);
    read_method_range(&in, out);
    return !in.failed;
}

bool tm_method_parse(const struct tm_event *event, struct tm_method *out)
{
    struct tm_cursor in = tm_payload(event);
    read_method_range(&in, out);
    out->type = tm_read_utf16z(&in);
    out->name = tm_read_utf16z(&in);
    out->signature = tm_read_utf16z(&in);
    out->version = tm_u64_at(tm_read_rest(&in), TM_CLR_INSTANCE_SIZE);
    return !in.failed;
}

bool tm_il_map_parse(const struct tm_event *event, struct tm_il_map *out)
{
    struct tm_cursor in = tm_payload(event);
    out->method = tm_read_u64(&in);
    out->version = tm_read_u64(&in);
    out->cold = tm_read_u8(&in);
    size_t size = 4 * (size_t)tm_read_u16(&in);
    out->il_offsets = tm_read_span(&in, size);
    out->native_offsets = tm_read_span(&in, size);
    return !in.failed;
}

/* The entries are in no order. Code that has no IL of its own, or is an epilog, stays with the statement before it. */
bool tm_il_map_find(const struct tm_il_map *map, uint64_t offset, uint32_t *il)
{
    const uint32_t prolog = UINT32_MAX - 1, epilog = UINT32_MAX - 2;
    bool found = false;
    for (size_t at = 0, best = 0; at < map->il_offsets.size; at += 4) {
        uint32_t from = tm_u32_at(map->il_offsets, at), native = tm_u32_at(map->native_offsets, at);
        if (native <= offset && native >= best && (from < epilog || (from == prolog && !found))) {
            best = native;
            *il = from == prolog ? 0 : from;
            found = true;
        }
    }
    return found;
}

bool tm_module_parse(const struct tm_event *event, struct tm_module *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_module){.id = tm_read_u64(&in)};
    tm_skip(&in, 16); /* assembly, flags, reserved */
    out->path = tm_read_utf16z(&in);
    out->native_path = tm_read_utf16z(&in);
    if (tm_left(&in) > TM_CLR_INSTANCE_SIZE) {
        tm_skip(&in, TM_CLR_INSTANCE_SIZE);
        out->pdb_guid = tm_read_span(&in, GUID_SIZE);
        out->pdb_age = tm_read_u32(&in);
        out->pdb_path = tm_read_utf16z(&in);
        struct tm_cursor rest = in;
        tm_skip(&rest, GUID_SIZE + 4); /* the native PDB's GUID and age */
        tm_read_utf16z(&rest);         /* its path */
        struct tm_span build_id = tm_read_utf16z(&rest);
        if (!rest.failed)
            out->build_id = build_id;
    }
    return !in.failed;
}

bool tm_runtime_info_parse(const struct tm_event *event, struct tm_runtime_info *out)
{
    struct tm_cursor in = tm_payload(event);
    tm_skip(&in, TM_CLR_INSTANCE_SIZE);
    out->core = tm_read_u16(&in) != SKU_FRAMEWORK;
    tm_skip(&in, 8); /* the version of the class library */
    tm_read_into(&in, out->version, sizeof out->version);
    out->server_gc = tm_read_u32(&in) & STARTUP_SERVER_GC;
    tm_skip(&in, 1); /* the startup mode */
    out->command_line = tm_read_utf16z(&in);
    tm_skip(&in, GUID_SIZE); /* of a COM object */
    out->path = tm_read_utf16z(&in);
    return !in.failed;
}

bool tm_process_info_parse(const struct tm_event *event, struct tm_process_info *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_process_info){.command_line = tm_read_utf16z(&in)};
    if (tm_left(&in)) {
        out->system = tm_read_utf16z(&in);
        out->architecture = tm_read_utf16z(&in);
    }
    return !in.failed;
}

static void read_heap(struct tm_cursor *in, struct tm_allocation *out)
{
    uint32_t heap = tm_read_u32(in);
    out->large = heap == LARGE_HEAP;
    out->pinned = heap == PINNED_HEAP;
}

/* An event may stand for 1.4 objects, and rounding would make that 1 every time. So the fraction is the chance of one
 * object more, and a hash of the event's time decides. */
static int64_t whole_objects(const struct tm_event *event, double objects)
{
    double draw = ldexp((double)(uint32_t)tm_stable_hash(&event->time, sizeof event->time), -32);
    return tm_round(floor(objects + draw));
}

static int64_t objects_in(const struct tm_event *event, int64_t bytes, int64_t size)
{
    return size && size < bytes ? whole_objects(event, (double)bytes / (double)size) : 1;
}

/* A tick stands for all bytes since the one before, and names the object that crossed the line. */
static void read_tick(struct tm_cursor *in, const struct tm_event *event, struct tm_allocation *out)
{
    unsigned pointer_size = event->pointer_size;
    out->bytes = tm_read_u32(in);
    read_heap(in, out);
    out->objects = 1;
    if (tm_left(in) <= TM_CLR_INSTANCE_SIZE)
        return;
    tm_skip(in, TM_CLR_INSTANCE_SIZE);
    out->bytes = tm_size(tm_read_u64(in));
    out->type_id = tm_read_pointer(in, pointer_size);
    out->type_name = tm_read_utf16z(in);
    tm_skip(in, 4); /* the heap */
    out->address = tm_left(in) >= pointer_size ? tm_read_pointer(in, pointer_size) : 0;
    int64_t size = tm_left(in) >= 8 ? tm_size(tm_read_u64(in)) : 0;
    out->objects = objects_in(event, out->bytes, size);
}

/* Stands for all objects of its type since the type's last event. */
static bool parse_objects(const struct tm_event *event, struct tm_allocation *out)
{
    struct tm_cursor in = tm_payload(event);
    out->address = tm_read_pointer(&in, event->pointer_size);
    out->type_id = tm_read_pointer(&in, event->pointer_size);
    out->objects = tm_read_u32(&in);
    out->bytes = tm_size(tm_read_u64(&in));
    out->large = out->objects && out->bytes >= out->objects * LARGE_OBJECT_SIZE;
    return !in.failed;
}

/* Each byte is picked with the same chance, so an object stands for the inverse of the chance that it was picked. */
static void read_random(struct tm_cursor *in, const struct tm_event *event, struct tm_allocation *out)
{
    unsigned pointer_size = event->pointer_size;
    read_heap(in, out);
    tm_skip(in, TM_CLR_INSTANCE_SIZE);
    out->type_id = tm_read_pointer(in, pointer_size);
    out->type_name = tm_read_utf16z(in);
    out->address = tm_read_pointer(in, pointer_size);
    double size = (double)tm_size(tm_read_u64(in));
    double chance = size > 0 ? -expm1(size * log1p(-1.0 / TM_SAMPLING_DISTANCE)) : 1;
    out->bytes = tm_round(size / chance);
    out->objects = whole_objects(event, 1 / chance);
}

/* ETWClrProfiler says itself how many bytes the object stands for. */
static void read_profiled(struct tm_cursor *in, const struct tm_event *event, struct tm_allocation *out)
{
    out->address = tm_read_u64(in);
    out->type_id = tm_read_u64(in);
    int64_t size = tm_size(tm_read_u64(in));
    out->bytes = tm_size(tm_read_u64(in));
    out->objects = objects_in(event, out->bytes, size);
    out->large = size >= LARGE_OBJECT_SIZE;
}

__attribute__((noinline)) static bool parse_rarer_allocation(const struct tm_event *event, struct tm_allocation *out)
{
    struct tm_cursor in = tm_payload(event);
    if (event->type->kind == TM_EVENT_ALLOCATION_TICK)
        read_tick(&in, event, out);
    else if (event->type->kind == TM_EVENT_ALLOCATION_RANDOM)
        read_random(&in, event, out);
    else
        read_profiled(&in, event, out);
    return !in.failed;
}

/* Sampled objects come by the million. Apart from the other kinds, their cursor stays in registers. */
bool tm_allocation_parse(const struct tm_event *event, struct tm_allocation *out)
{
    *out = (struct tm_allocation){0};
    bool is_of_objects = event->type->kind == TM_EVENT_ALLOCATION_OBJECTS;
    return is_of_objects ? parse_objects(event, out) : parse_rarer_allocation(event, out);
}

struct tm_cursor tm_types_open(const struct tm_event *event, size_t *count)
{
    struct tm_cursor in = tm_payload(event);
    *count = tm_read_u32(&in);
    tm_skip(&in, TM_CLR_INSTANCE_SIZE);
    return in;
}

bool tm_type_next(struct tm_cursor *in, struct tm_type *out)
{
    out->id = tm_read_u64(in);
    out->module = tm_read_u64(in);
    out->token = tm_read_u32(in);
    tm_skip(in, 5); /* flags, element type */
    out->name = tm_read_utf16z(in);
    tm_skip(in, 8 * (uint64_t)tm_read_u32(in)); /* type arguments */
    return !in->failed;
}

bool tm_profiler_type_parse(const struct tm_event *event, struct tm_type *out)
{
    struct tm_cursor in = tm_payload(event);
    out->id = tm_read_u64(&in);
    out->token = tm_read_u32(&in);
    tm_skip(&in, 4); /* flags */
    out->module = tm_read_u64(&in);
    out->name = tm_read_utf16z(&in);
    return !in.failed;
}

struct tm_exception tm_exception_of(const struct tm_event *event)
{
    enum { HRESULT_SIZE = 4, IS_RETHROWN = 0x4 };
    struct tm_cursor in = tm_payload(event);
    struct tm_exception exception = {.type = tm_read_utf16z(&in)};
    exception.message = tm_read_utf16z(&in);
    tm_skip(&in, event->pointer_size + HRESULT_SIZE); /* from the address of the throw */
    exception.rethrown = tm_read_u16(&in) & IS_RETHROWN;
    return exception;
}

struct tm_contention tm_contention_of(const struct tm_event *event)
{
    enum { FLAGS_SIZE = 1 };
    struct tm_cursor in = tm_payload(event);
    tm_skip(&in, FLAGS_SIZE + TM_CLR_INSTANCE_SIZE);
    uint64_t lock = tm_read_pointer(&in, event->pointer_size);
    tm_skip(&in, event->pointer_size); /* the object */
    return (struct tm_contention){.lock = lock, .owner_tid = (uint32_t)tm_read_u64(&in)};
}

int64_t tm_contention_duration(const struct tm_event *event)
{
    enum { FLAGS_SIZE = 1, DURATION_AT = FLAGS_SIZE + TM_CLR_INSTANCE_SIZE };
    double duration = tm_f64_at(event->payload, DURATION_AT);
    return duration > 0 ? tm_round(duration) : TM_UNKNOWN;
}

bool tm_pool_adjustment_parse(const struct tm_event *event, struct tm_pool_adjustment *out)
{
    enum { STARVATION = 6, COOPERATIVE_BLOCKING = 8 };
    struct tm_cursor in = tm_payload(event);
    tm_skip(&in, 8); /* throughput */
    out->threads = tm_read_u32(&in);
    uint32_t reason = tm_read_u32(&in);
    out->starved = reason == STARVATION;
    out->blocked = reason == COOPERATIVE_BLOCKING;
    return !in.failed;
}
