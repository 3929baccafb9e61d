#include "decode/perf/attribute.h"

#include "base/text.h"
#include "event/event.h"

enum {
    SAMPLE_IP = 1 << 0,
    SAMPLE_TID = 1 << 1,
    SAMPLE_TIME = 1 << 2,
    SAMPLE_ADDR = 1 << 3,
    SAMPLE_READ = 1 << 4,
    SAMPLE_CALLCHAIN = 1 << 5,
    SAMPLE_ID = 1 << 6,
    SAMPLE_CPU = 1 << 7,
    SAMPLE_PERIOD = 1 << 8,
    SAMPLE_STREAM_ID = 1 << 9,
    SAMPLE_RAW = 1 << 10,
    SAMPLE_BRANCH_STACK = 1 << 11,
    SAMPLE_REGS_USER = 1 << 12,
    SAMPLE_STACK_USER = 1 << 13,
    SAMPLE_IDENTIFIER = 1 << 16,
    /* The fields that end the other records. */
    SAMPLE_ID_ALL = SAMPLE_TID | SAMPLE_TIME | SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU | SAMPLE_IDENTIFIER,
};

enum { READ_TIME_ENABLED = 1, READ_TIME_RUNNING = 2, READ_ID = 4, READ_GROUP = 8, READ_LOST = 16 };
enum { BRANCH_CALL_STACK = 1 << 11, BRANCH_HW_INDEX = 1 << 17, BRANCH_COUNTERS = 1 << 19 };

enum {
    FLAG_INHERIT = 1 << 1,
    FLAG_EXCLUDE_USER = 1 << 4,
    FLAG_EXCLUDE_KERNEL = 1 << 5,
    FLAG_FREQUENCY = 1 << 10,
    FLAG_SAMPLE_ID_ALL = 1 << 18,
    FLAG_USE_CLOCKID = 1 << 25,
};

enum { TYPE_HARDWARE, TYPE_SOFTWARE, TYPE_TRACEPOINT };
enum { SOFTWARE_DUMMY = 9, LINUX_CLOCK_MONOTONIC = 1, REGISTERS_64_BIT = 2 };
enum { WORD = 8, BRANCH_SIZE = 3 * WORD, USUAL_DEEPEST_CHAIN = 127 };

struct tm_perf_attribute tm_perf_attribute_parse(struct tm_span bytes)
{
    struct tm_cursor in = tm_cursor_over(bytes, 0);
    struct tm_perf_attribute attribute = {.type = tm_read_u32(&in)};
    tm_skip(&in, sizeof(uint32_t)); /* its size */
    attribute.config = tm_read_u64(&in);
    uint64_t rate = tm_read_u64(&in);
    attribute.sample_type = tm_read_u64(&in);
    attribute.read_format = tm_read_u64(&in);
    uint64_t flags = tm_read_u64(&in);
    tm_skip(&in, 3 * sizeof(uint64_t)); /* when to wake perf, and a breakpoint */
    attribute.branch_sample_type = tm_read_u64(&in);
    attribute.user_registers = tm_read_u64(&in);
    tm_skip(&in, sizeof(uint32_t)); /* the size of stack copies */
    uint32_t clock = tm_read_u32(&in);
    tm_skip(&in, sizeof(uint64_t) + sizeof(uint32_t)); /* the interrupt's registers, and the AUX watermark */
    uint16_t deepest_chain = tm_read_u16(&in);

    attribute.deepest_chain = deepest_chain ? deepest_chain : USUAL_DEEPEST_CHAIN;
    if (flags & FLAG_FREQUENCY)
        attribute.frequency = rate;
    else
        attribute.period = rate;
    attribute.copies_stacks = attribute.sample_type & SAMPLE_STACK_USER;
    attribute.is_inherited = flags & FLAG_INHERIT;
    attribute.excludes_user = flags & FLAG_EXCLUDE_USER;
    attribute.excludes_kernel = flags & FLAG_EXCLUDE_KERNEL;
    attribute.has_sample_id_all = flags & FLAG_SAMPLE_ID_ALL;
    attribute.has_monotonic_clock = flags & FLAG_USE_CLOCKID && clock == LINUX_CLOCK_MONOTONIC;
    return attribute;
}

bool tm_perf_attribute_is_tracepoint(const struct tm_perf_attribute *attribute)
{
    return attribute->type == TYPE_TRACEPOINT;
}

bool tm_perf_attribute_is_dummy(const struct tm_perf_attribute *attribute)
{
    return attribute->type == TYPE_SOFTWARE && attribute->config == SOFTWARE_DUMMY;
}

static const char *name_without_modifiers(struct tm_pool *pool, const struct tm_perf_attribute *attribute)
{
    static const char *const hardware[] = {
        "cycles",        "instructions", "cache-references",        "cache-misses",           "branches",
        "branch-misses", "bus-cycles",   "stalled-cycles-frontend", "stalled-cycles-backend", "ref-cycles"};
    static const char *const software[] = {"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                           "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                           "emulation-faults", "dummy",        "bpf-output",   "cgroup-switches"};
    uint32_t number = (uint32_t)attribute->config; /* the upper half tells the kind of core */
    if (attribute->type == TYPE_HARDWARE && number < TM_COUNT(hardware))
        return hardware[number];
    if (attribute->type == TYPE_SOFTWARE && number < TM_COUNT(software))
        return software[number];
    if (attribute->type == TYPE_TRACEPOINT)
        return tm_format(pool, "tracepoint-%u", number);
    return tm_format(pool, "type-%u-config-0x%llx", attribute->type, (unsigned long long)attribute->config);
}

const char *tm_perf_attribute_usual_name(struct tm_pool *pool, const struct tm_perf_attribute *attribute)
{
    const char *name = name_without_modifiers(pool, attribute);
    if (attribute->excludes_kernel == attribute->excludes_user)
        return name;
    return tm_format(pool, "%s:%c", name, attribute->excludes_kernel ? 'u' : 'k');
}

/* The size of the one-word fields that `bits` choose. */
static size_t size_of(uint64_t bits)
{
    size_t size = 0;
    for (; bits; bits &= bits - 1)
        size += WORD;
    return size;
}

uint64_t tm_perf_record_id(const struct tm_perf_attribute *any, const struct tm_perf_record *record)
{
    uint64_t fields = any->sample_type;
    bool is_sample = record->type == TM_PERF_RECORD_SAMPLE;
    if (!(fields & (SAMPLE_IDENTIFIER | SAMPLE_ID)) || (!is_sample && !any->has_sample_id_all))
        return 0;
    if (fields & SAMPLE_IDENTIFIER)
        return tm_u64_at(record->body, is_sample ? 0 : record->body.size - WORD);
    if (is_sample)
        return tm_u64_at(record->body, size_of(fields & (SAMPLE_IP | SAMPLE_TID | SAMPLE_TIME | SAMPLE_ADDR)));
    return tm_u64_at(record->body, record->body.size - size_of(fields & (SAMPLE_ID | SAMPLE_STREAM_ID | SAMPLE_CPU)));
}

/* Samples and other records have these fields in the same order. */
static struct tm_perf_stamp read_stamp(struct tm_cursor *in, uint64_t fields)
{
    struct tm_perf_stamp stamp = {.pid = TM_NO_ID, .tid = TM_NO_ID};
    if (fields & SAMPLE_TID) {
        stamp.pid = tm_read_u32(in);
        stamp.tid = tm_read_u32(in);
    }
    if (fields & SAMPLE_TIME) {
        stamp.time = tm_read_u64(in);
        stamp.has_time = !in->failed && stamp.time != UINT64_MAX;
    }
    tm_skip(in, size_of(fields & (SAMPLE_ADDR | SAMPLE_ID | SAMPLE_STREAM_ID)));
    if (fields & SAMPLE_CPU)
        stamp.processor = (uint32_t)tm_read_u64(in);
    return stamp;
}

struct tm_perf_stamp tm_perf_stamp_of(const struct tm_perf_attribute *attribute, const struct tm_perf_record *record)
{
    uint64_t fields = attribute->sample_type;
    size_t start = size_of(fields & (SAMPLE_IDENTIFIER | SAMPLE_IP));
    if (record->type != TM_PERF_RECORD_SAMPLE) {
        fields &= attribute->has_sample_id_all ? SAMPLE_ID_ALL : 0;
        start = record->body.size - size_of(fields);
    }
    struct tm_cursor in = tm_cursor_at(record->body, start);
    return read_stamp(&in, fields);
}

static struct tm_span read_array(struct tm_cursor *in, uint64_t count, size_t item_size)
{
    return tm_read_span(in, tm_checked_count(in, count, item_size) * item_size);
}

/* Counts without ids cannot be told apart, and are left out. */
static struct tm_span read_counts(struct tm_cursor *in, uint64_t format)
{
    size_t times = size_of(format & (READ_TIME_ENABLED | READ_TIME_RUNNING));
    size_t each = WORD + size_of(format & (READ_ID | READ_LOST));
    struct tm_span counts;
    if (format & READ_GROUP) {
        uint64_t members = tm_read_u64(in);
        tm_skip(in, times);
        counts = read_array(in, members, each);
    } else {
        counts = tm_read_span(in, each + times);
    }
    return format & READ_ID ? counts : (struct tm_span){0};
}

bool tm_perf_count_next(const struct tm_perf_attribute *attribute, struct tm_cursor *in, struct tm_perf_count *count)
{
    uint64_t format = attribute->read_format;
    count->value = tm_read_u64(in);
    if (!(format & READ_GROUP))
        tm_skip(in, size_of(format & (READ_TIME_ENABLED | READ_TIME_RUNNING)));
    count->id = tm_read_u64(in);
    tm_skip(in, size_of(format & READ_LOST));
    return !in->failed;
}

static struct tm_span read_calls(struct tm_cursor *in, uint64_t branch_type)
{
    uint64_t count = tm_read_u64(in);
    tm_skip(in, size_of(branch_type & BRANCH_HW_INDEX));
    struct tm_span branches = read_array(in, count, BRANCH_SIZE);
    if (branch_type & BRANCH_COUNTERS)
        read_array(in, count, WORD);
    return branch_type & BRANCH_CALL_STACK ? branches : (struct tm_span){0};
}

/* The copy always has the size that was asked for, and is followed by how much of it the kernel filled. */
static struct tm_span read_stack_copy(struct tm_cursor *in)
{
    struct tm_span copy = tm_read_span(in, tm_read_u64(in));
    uint64_t filled = copy.size ? tm_read_u64(in) : 0;
    return (struct tm_span){copy.data, TM_MIN(copy.size, filled)};
}

bool tm_perf_sample_parse(const struct tm_perf_attribute *attribute, struct tm_span body,
                          struct tm_perf_sample_record *sample)
{
    uint64_t fields = attribute->sample_type;
    struct tm_cursor in = tm_cursor_at(body, size_of(fields & SAMPLE_IDENTIFIER));
    *sample = (struct tm_perf_sample_record){.period = attribute->period};
    if (fields & SAMPLE_IP)
        sample->address = tm_read_u64(&in);
    sample->stamp = read_stamp(&in, fields);
    if (fields & SAMPLE_PERIOD)
        sample->period = tm_read_u64(&in);
    if (fields & SAMPLE_READ)
        sample->counts = read_counts(&in, attribute->read_format);
    if (fields & SAMPLE_CALLCHAIN)
        sample->chain = read_array(&in, tm_read_u64(&in), WORD);
    if (fields & SAMPLE_RAW)
        sample->raw = tm_read_span(&in, tm_read_u32(&in));
    if (fields & SAMPLE_BRANCH_STACK)
        sample->calls = read_calls(&in, attribute->branch_sample_type);
    uint64_t register_kind = fields & SAMPLE_REGS_USER ? tm_read_u64(&in) : 0;
    if (register_kind)
        sample->registers = tm_read_span(&in, size_of(attribute->user_registers));
    sample->has_64_bit_registers = register_kind == REGISTERS_64_BIT;
    if (fields & SAMPLE_STACK_USER)
        sample->stack = read_stack_copy(&in);
    return !in.failed;
}
