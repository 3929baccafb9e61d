#include "event/system.h"

#include "base/number.h"
#include "base/text.h"

static struct tm_span read_short_string(struct tm_cursor *in)
{
    return tm_read_span(in, tm_read_u16(in));
}

/* Two pointers and a SID, or one zero word if the process has no user. */
static void skip_user(struct tm_cursor *in, unsigned pointer_size)
{
    enum { NO_USER_SIZE = 4, SID_HEAD_SIZE = 8, SID_PART_COUNT_AT = 1, SID_PART_SIZE = 4 };
    struct tm_span user = {.data = in->at, .size = tm_left(in)};
    if (!tm_u32_at(user, 0)) {
        tm_skip(in, NO_USER_SIZE);
        return;
    }
    unsigned sid_at = 2 * pointer_size;
    unsigned parts = tm_u8_at(user, sid_at + SID_PART_COUNT_AT);
    tm_skip(in, sid_at + SID_HEAD_SIZE + SID_PART_SIZE * parts);
}

static void read_windows_process(struct tm_cursor *in, const struct tm_event *event, struct tm_process_event *out)
{
    unsigned pointer_size = event->pointer_size;
    tm_skip(in, pointer_size); /* the kernel's key */
    out->pid = tm_read_u32(in);
    tm_skip(in, 3 * sizeof(uint32_t)); /* parent, session, exit status */
    if (event->version >= 3)
        tm_skip(in, pointer_size); /* the page directory */
    if (event->version >= 4)
        tm_skip(in, sizeof(uint32_t)); /* flags */
    skip_user(in, pointer_size);
    out->name = tm_read_utf8z(in);
    if (tm_left(in))
        out->command_line = tm_read_utf16z(in);
}

bool tm_process_event_parse(const struct tm_event *event, struct tm_process_event *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_process_event){.pid = event->pid};
    if (event->type->kind == TM_EVENT_PROCESS_START || event->type->kind == TM_EVENT_PROCESS_LISTED) {
        read_windows_process(&in, event, out);
    } else if (event->type->kind != TM_EVENT_UNIVERSAL_PROCESS_END) {
        tm_read_varint(&in); /* its id inside its namespace */
        out->name = read_short_string(&in);
    }
    return !in.failed;
}

bool tm_mapping_parse(const struct tm_event *event, struct tm_mapping *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = (struct tm_mapping){0};
    if (event->type && event->type->kind == TM_EVENT_PERF_MAPPING) {
        out->start = tm_read_u64(&in);
        out->end = out->start + tm_read_u64(&in);
        out->file_offset = tm_read_u64(&in);
        out->inode = tm_read_u64(&in);
        out->inode_generation = tm_read_u64(&in);
        out->path = tm_read_utf8z(&in);
        out->build_id = tm_read_utf8z(&in);
        return !in.failed;
    }
    out->id = tm_read_varint(&in);
    out->start = tm_read_varint(&in);
    out->end = tm_read_varint(&in);
    out->file_offset = tm_read_varint(&in);
    out->path = read_short_string(&in);
    out->metadata = tm_left(&in) ? tm_read_varint(&in) : 0;
    return !in.failed;
}

bool tm_mapping_metadata_parse(const struct tm_event *event, struct tm_mapping_metadata *out)
{
    struct tm_cursor in = tm_payload(event);
    out->id = tm_read_varint(&in);
    out->symbols = read_short_string(&in);
    return !in.failed;
}

bool tm_process_symbol_parse(const struct tm_event *event, struct tm_process_symbol *out)
{
    struct tm_cursor in = tm_payload(event);
    if (event->type && event->type->kind == TM_EVENT_PERF_SYMBOL) {
        *out = (struct tm_process_symbol){.start = tm_read_u64(&in)};
        out->end = out->start + tm_read_u64(&in) - 1;
        out->name = tm_read_utf8z(&in);
        return !in.failed;
    }
    tm_read_varint(&in);
    out->mapping = tm_read_varint(&in);
    out->start = tm_read_varint(&in);
    out->end = tm_read_varint(&in);
    out->name = read_short_string(&in);
    return !in.failed;
}

bool tm_universal_value_parse(const struct tm_event *event, int64_t *out)
{
    struct tm_cursor in = tm_payload(event);
    *out = tm_size(tm_read_varint(&in));
    return !in.failed;
}

int64_t tm_occurrences_of(const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    bool has_period = kind == TM_EVENT_PERF_SAMPLE || kind == TM_EVENT_PERF_UNTIMED || kind == TM_EVENT_PERF_CPU;
    return has_period && !tm_ends_with(event->type->alias, "-clock") ? tm_size(tm_u64_at(event->payload, 0)) : 1;
}

struct tm_fork tm_fork_of(const struct tm_event *event)
{
    return (struct tm_fork){.parent_pid = tm_u32_at(event->payload, offsetof(struct tm_perf_fork_payload, parent_pid)),
                            .parent_tid = tm_u32_at(event->payload, offsetof(struct tm_perf_fork_payload, parent_tid))};
}

struct tm_task_name tm_task_name_of(const struct tm_event *event)
{
    struct tm_cursor in = tm_payload(event);
    uint8_t renaming = tm_read_u8(&in);
    return (struct tm_task_name){.name = tm_read_utf8z(&in),
                                 .is_exec = renaming != TM_PERF_RENAMED,
                                 .replaces_program = renaming == TM_PERF_LATER_EXEC};
}

struct tm_perf_switch tm_perf_switch_of(const struct tm_event *event)
{
    if (event->type->kind == TM_EVENT_PERF_SCHED_SWITCH)
        return (struct tm_perf_switch){.goes_out = true, .next_tid = tm_u32_at(event->payload, 0)};
    return (struct tm_perf_switch){.goes_out = tm_u8_at(event->payload, 0), .next_tid = TM_NO_ID};
}

bool tm_thread_event_parse(const struct tm_event *event, struct tm_thread_event *out)
{
    struct tm_cursor in = tm_payload(event);
    out->pid = tm_read_u32(&in);
    out->tid = tm_read_u32(&in);
    struct tm_cursor name =
        tm_cursor_at(event->payload, event->type->kind == TM_EVENT_THREAD_NAME ? 8 : 7U * event->pointer_size + 16);
    out->name = tm_read_utf16z(&name); /* only newer systems have one */
    return !in.failed;
}

bool tm_image_event_parse(const struct tm_event *event, struct tm_image_event *out)
{
    struct tm_cursor in = tm_payload(event);
    unsigned opcode = event->type->id & 0xFF;
    enum { LISTED_AT_START = 3, LISTED_AT_END = 4 };
    out->listed = opcode == LISTED_AT_START || opcode == LISTED_AT_END;
    out->base = tm_read_pointer(&in, event->pointer_size);
    out->size = tm_read_pointer(&in, event->pointer_size);
    out->pid = tm_read_u32(&in);
    tm_skip(&in, event->pointer_size + 7 * sizeof(uint32_t)); /* default base; checksum, time, reserved */
    out->path = tm_read_utf16z(&in);
    return !in.failed;
}

bool tm_image_pdb_parse(const struct tm_event *event, struct tm_image_pdb *out)
{
    struct tm_cursor in = tm_payload(event);
    out->base = tm_read_pointer(&in, event->pointer_size);
    out->pid = tm_read_u32(&in);
    out->guid = tm_read_span(&in, 16);
    out->age = tm_read_u32(&in);
    out->name = tm_read_utf8z(&in);
    return !in.failed;
}

struct tm_sample_intervals tm_sample_intervals_of(const struct tm_event *event)
{
    enum { COLLECTION_START = 0x0F49, NANOSECONDS_PER_UNIT = 100 };
    struct tm_cursor in = tm_payload(event);
    uint32_t source = tm_read_u32(&in);
    if (source)
        return (struct tm_sample_intervals){0};
    int64_t new_interval = (int64_t)tm_read_u32(&in) * NANOSECONDS_PER_UNIT;
    int64_t old_interval = (int64_t)tm_read_u32(&in) * NANOSECONDS_PER_UNIT;
    bool old_was_in_use = old_interval && event->type->id != COLLECTION_START;
    return (struct tm_sample_intervals){.before = old_was_in_use ? old_interval : new_interval, .after = new_interval};
}
