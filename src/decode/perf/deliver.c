#include "decode/perf/deliver.h"

#include <inttypes.h>
#include <sys/mman.h>

#include "decode/perf/chains.h"
#include "decode/perf/queue.h"
#include "decode/perf/tracepoints.h"
#include "event/perf.h"
#include "unwind/unwinder.h"

#define LONGEST_RECORDING (UINT64_C(1) << 55) /* nanoseconds: over a year */

enum { KSYMBOL_UNREGISTER = 1, ARM64_PROGRAM_COUNTER = 32 };

/* An inherited event counts for each thread by itself. */
struct total_key {
    uint64_t id, tid;
};

struct total_row {
    struct total_key key;
    uint64_t value;
};

struct tm_perf_delivery {
    struct tm_pool *pool;
    struct tm_perf_setup *setup;
    struct tm_stream *stream;
    struct tm_perf_feed *feed; /* NULL until the first record is due */
    struct tm_perf_queue queue;
    struct tm_perf_chains chains;
    struct tm_table totals;
    struct tm_text text;
    size_t declared; /* of the setup's attributes */
    int64_t now;
    uint64_t samples, damaged_records, throttles;
};

struct tm_perf_delivery *tm_perf_delivery_create(struct tm_pool *pool, struct tm_perf_setup *setup,
                                                 struct tm_stream *stream)
{
    struct tm_perf_delivery *delivery = TM_NEW(pool, struct tm_perf_delivery);
    *delivery =
        (struct tm_perf_delivery){.pool = pool,
                                  .setup = setup,
                                  .stream = stream,
                                  .queue.records = tm_time_queue_make(pool),
                                  .chains = tm_perf_chains_make(&stream->stacks),
                                  .totals = tm_table_make(pool, sizeof(struct total_key), sizeof(struct total_row)),
                                  .text.pool = pool};
    return delivery;
}

static void start_stream(struct tm_perf_delivery *delivery)
{
    const struct tm_perf_setup *setup = delivery->setup;
    const struct tm_time_queue *records = &delivery->queue.records;
    size_t untimed = TM_COUNT_UP_TO(&records->items, 0);
    uint64_t start = untimed < records->items.count ? records->items.at[untimed].time : 0;
    uint64_t start_utc = setup->reference_utc + (start - setup->reference_time);
    bool knows_utc = start && setup->reference_time && start_utc <= INT64_MAX;
    delivery->stream->header =
        (struct tm_trace_header){.format = "perf.data",
                                 .version = 2,
                                 .pointer_size = sizeof(uint64_t),
                                 .processors = setup->processors,
                                 .system = "Linux",
                                 .pid = TM_NO_ID,
                                 .start_utc = knows_utc ? (int64_t)start_utc : TM_UNKNOWN,
                                 .start_ticks = (int64_t)start,
                                 .tick = 1,
                                 .has_monotonic_clock = setup->attributes.at[0]->has_monotonic_clock,
                                 .traits = TM_PERF_TRAITS};
    delivery->feed = tm_perf_feed_create(delivery->stream);
}

/* A file that is cut does not name its architecture, but the registers that perf asked for tell it. */
static void start_unwinder(struct tm_perf_delivery *delivery, uint64_t registers)
{
    const char *name = delivery->setup->architecture;
    bool is_arm64 =
        name ? strcmp(name, "aarch64") == 0 || strcmp(name, "arm64") == 0 : registers >> ARM64_PROGRAM_COUNTER & 1;
    if (!is_arm64 && name && strcmp(name, "x86_64") != 0)
        return;
    const struct tm_stream *stream = delivery->stream;
    enum tm_unwind_machine machine = is_arm64 ? TM_UNWIND_ARM64 : TM_UNWIND_X86_64;
    delivery->chains.unwinder = tm_unwinder_create(delivery->pool, machine, stream->symbol_paths, stream->notes);
    if (stream->input)
        tm_unwinder_use_input(delivery->chains.unwinder, stream->input, delivery->setup->is_seekable);
}

static void declare(struct tm_perf_delivery *delivery, struct tm_perf_attribute *attribute)
{
    if (tm_perf_attribute_is_dummy(attribute))
        return;
    if (!attribute->name)
        attribute->name = tm_perf_attribute_usual_name(delivery->pool, attribute);
    attribute->counter = tm_perf_counter(delivery->feed, attribute->name, attribute->frequency);
    if (tm_perf_attribute_is_tracepoint(attribute))
        attribute->tracepoint = tm_perf_tracepoint_find(&delivery->setup->tracepoints, attribute->config);
    if (attribute->copies_stacks && delivery->stream->consumer.wants_stacks && !delivery->chains.unwinder)
        start_unwinder(delivery, attribute->user_registers);
}

/* The sample stands for each event of its group, with what that has counted since the last one. */
static void deliver_group(struct tm_perf_delivery *delivery, const struct tm_perf_attribute *leader,
                          struct tm_span counts, struct tm_perf_sample sample)
{
    struct tm_cursor in = tm_cursor_over(counts, 0);
    for (struct tm_perf_count count; tm_perf_count_next(leader, &in, &count);) {
        const struct tm_perf_attribute *member = tm_perf_attribute_with_id(delivery->setup, count.id);
        if (!member || !member->counter)
            continue;
        struct total_key key = {.id = count.id, .tid = leader->is_inherited ? sample.origin.tid : 0};
        struct total_row *total = tm_table_put(&delivery->totals, &key);
        bool has_restarted = count.value < total->value;
        sample.period = has_restarted ? count.value : count.value - total->value;
        sample.counter = member->counter;
        total->value = count.value;
        if (sample.period)
            tm_perf_add_sample(delivery->feed, &sample);
    }
}

static bool deliver_sample(struct tm_perf_delivery *delivery, const struct tm_perf_attribute *attribute,
                           const struct tm_perf_record *record)
{
    struct tm_perf_sample_record parsed;
    if (!tm_perf_sample_parse(attribute, record->body, &parsed))
        return false;
    delivery->samples++;
    struct tm_perf_sample sample = {.origin = {.time = delivery->now,
                                               .pid = parsed.stamp.pid,
                                               .tid = parsed.stamp.tid,
                                               .processor = (uint16_t)parsed.stamp.processor},
                                    .counter = attribute->counter,
                                    .period = parsed.period};
    if (delivery->stream->consumer.wants_stacks)
        sample.stack = tm_perf_stack_of(&delivery->chains, attribute, &parsed);
    if (attribute->tracepoint) {
        sample.has_next = tm_perf_tracepoint_next_thread(attribute->tracepoint, parsed.raw, &sample.next_tid);
        delivery->text.size = 0;
        tm_perf_tracepoint_put(&delivery->text, attribute->tracepoint, parsed.raw);
        sample.details = tm_text_span(&delivery->text);
    }
    if (parsed.counts.size)
        deliver_group(delivery, attribute, parsed.counts, sample);
    else if (sample.counter)
        tm_perf_add_sample(delivery->feed, &sample);
    return true;
}

/* The record's own ids say whom it is about, and those of its stamp only who caused it. */
static void read_ids(struct tm_cursor *in, struct tm_perf_origin *origin)
{
    origin->pid = tm_read_u32(in);
    origin->tid = tm_read_u32(in);
}

/* Reads what MMAP2 adds to MMAP, and returns whether the mapping can hold code. */
static bool read_file_identity(struct tm_cursor *in, uint16_t misc, struct tm_unwind_mapping *mapping)
{
    if (misc & TM_PERF_MISC_MMAP_BUILD_ID) {
        size_t size = (uint8_t)tm_read_u32(in);
        mapping->build_id = tm_read_span(in, TM_PERF_LONGEST_BUILD_ID);
        mapping->build_id.size = TM_MIN(size, mapping->build_id.size);
    } else {
        tm_skip(in, 2 * sizeof(uint32_t)); /* the device */
        mapping->inode = tm_read_u64(in);
        mapping->inode_generation = tm_read_u64(in);
    }
    uint32_t protection = tm_read_u32(in);
    tm_skip(in, sizeof(uint32_t));                /* the flags */
    return !protection || protection & PROT_EXEC; /* perf leaves it 0 in some that it makes up */
}

static void deliver_mapping(struct tm_perf_delivery *delivery, const struct tm_perf_record *record,
                            struct tm_cursor *in, struct tm_perf_origin origin)
{
    read_ids(in, &origin);
    struct tm_unwind_mapping mapping = {.start = tm_read_u64(in)};
    mapping.size = tm_read_u64(in);
    mapping.file_offset = tm_read_u64(in);
    bool is_code = record->type == TM_PERF_RECORD_MMAP || read_file_identity(in, record->misc, &mapping);
    struct tm_span path = tm_read_utf8z(in);
    if (in->failed || !is_code || record->misc & TM_PERF_MISC_MMAP_DATA || tm_perf_is_of_guest(record))
        return;
    mapping.path = (const char *)path.data;
    if (!mapping.build_id.size)
        mapping.build_id = tm_perf_build_id_of(delivery->setup, path);
    if ((record->misc & TM_PERF_MODE_MASK) == TM_PERF_MODE_KERNEL)
        origin.pid = origin.tid = TM_NO_ID;
    else if (delivery->chains.unwinder)
        tm_unwinder_map(delivery->chains.unwinder, origin.pid, &mapping);
    tm_perf_add_mapping(delivery->feed, origin,
                        &(struct tm_perf_mapping){.start = mapping.start,
                                                  .size = mapping.size,
                                                  .file_offset = mapping.file_offset,
                                                  .path = path,
                                                  .build_id = mapping.build_id,
                                                  .inode = mapping.inode,
                                                  .inode_generation = mapping.inode_generation});
}

static void deliver_name(struct tm_perf_delivery *delivery, const struct tm_perf_record *record, struct tm_cursor *in,
                         struct tm_perf_origin origin)
{
    read_ids(in, &origin);
    struct tm_span name = tm_read_utf8z(in);
    if (in->failed)
        return;
    bool is_exec = record->misc & TM_PERF_MISC_COMM_EXEC;
    if (is_exec && delivery->chains.unwinder)
        tm_unwinder_forget(delivery->chains.unwinder, origin.pid);
    tm_perf_add_name(delivery->feed, origin, name, is_exec);
}

static void deliver_fork_or_exit(struct tm_perf_delivery *delivery, const struct tm_perf_record *record,
                                 struct tm_cursor *in, struct tm_perf_origin origin)
{
    origin.pid = tm_read_u32(in);
    uint32_t parent_pid = tm_read_u32(in);
    origin.tid = tm_read_u32(in);
    uint32_t parent_tid = tm_read_u32(in);
    if (in->failed)
        return;
    struct tm_unwinder *unwinder = delivery->chains.unwinder;
    if (record->type == TM_PERF_RECORD_EXIT) {
        if (unwinder)
            tm_unwinder_exit(unwinder, origin.pid, origin.tid);
        tm_perf_add_exit(delivery->feed, origin);
        return;
    }
    /* perf makes up a record for each thread that ran before the recording. Such a process has no parent's mappings. */
    bool is_made_up = record->misc & TM_PERF_MISC_FORK_EXEC;
    if (unwinder && (!is_made_up || parent_pid == origin.pid))
        tm_unwinder_fork(unwinder, parent_pid, origin.pid);
    if (!is_made_up)
        tm_perf_add_fork(delivery->feed, origin, parent_pid, parent_tid);
}

static void deliver_switch(struct tm_perf_delivery *delivery, const struct tm_perf_record *record, struct tm_cursor *in,
                           struct tm_perf_origin origin)
{
    (void)in;
    tm_perf_add_switch(delivery->feed, origin, record->misc & TM_PERF_MISC_SWITCH_OUT);
}

/* Code that the kernel made, such as a BPF program. */
static void deliver_kernel_symbol(struct tm_perf_delivery *delivery, const struct tm_perf_record *record,
                                  struct tm_cursor *in, struct tm_perf_origin origin)
{
    (void)record;
    uint64_t start = tm_read_u64(in);
    uint32_t size = tm_read_u32(in);
    tm_skip(in, sizeof(uint16_t)); /* its kind */
    uint16_t flags = tm_read_u16(in);
    struct tm_span name = tm_read_utf8z(in);
    origin.pid = origin.tid = TM_NO_ID;
    if (!in->failed && !(flags & KSYMBOL_UNREGISTER))
        tm_perf_add_symbol(delivery->feed, origin, start, size, name);
}

static void deliver_loss(struct tm_perf_delivery *delivery, const struct tm_perf_record *record, struct tm_cursor *in,
                         struct tm_perf_origin origin)
{
    (void)origin;
    bool is_of_samples = record->type == TM_PERF_RECORD_LOST_SAMPLES;
    if (!is_of_samples)
        tm_skip(in, sizeof(uint64_t)); /* the event's id */
    if (!(record->misc & TM_PERF_MISC_LOST_TO_FILTER))
        tm_perf_add_lost(delivery->feed, tm_read_u64(in), is_of_samples);
}

/* Each leaves its cursor failed if the record is too short. */
static void (*const deliverers[])(struct tm_perf_delivery *, const struct tm_perf_record *, struct tm_cursor *,
                                  struct tm_perf_origin) = {
    [TM_PERF_RECORD_MMAP] = deliver_mapping,
    [TM_PERF_RECORD_MMAP2] = deliver_mapping,
    [TM_PERF_RECORD_COMM] = deliver_name,
    [TM_PERF_RECORD_FORK] = deliver_fork_or_exit,
    [TM_PERF_RECORD_EXIT] = deliver_fork_or_exit,
    [TM_PERF_RECORD_SWITCH] = deliver_switch,
    [TM_PERF_RECORD_SWITCH_CPU_WIDE] = deliver_switch,
    [TM_PERF_RECORD_KSYMBOL] = deliver_kernel_symbol,
    [TM_PERF_RECORD_LOST] = deliver_loss,
    [TM_PERF_RECORD_LOST_SAMPLES] = deliver_loss,
};

static bool deliver(struct tm_perf_delivery *delivery, const struct tm_perf_queued *queued)
{
    /* Time never runs back, so one that is damaged must not carry all later records with it. */
    uint64_t elapsed = queued->time - (uint64_t)delivery->stream->header.start_ticks;
    if (elapsed < LONGEST_RECORDING)
        delivery->now = TM_MAX(delivery->now, (int64_t)elapsed);
    struct tm_perf_record record = queued->record;
    if (record.type == TM_PERF_RECORD_SAMPLE)
        return deliver_sample(delivery, queued->attribute, &record);
    struct tm_perf_stamp stamp = tm_perf_stamp_of(queued->attribute, &record);
    struct tm_perf_origin origin = {
        .time = delivery->now, .pid = stamp.pid, .tid = stamp.tid, .processor = (uint16_t)stamp.processor};
    struct tm_cursor in = tm_cursor_over(record.body, 0);
    deliverers[record.type](delivery, &record, &in, origin);
    return !in.failed;
}

/* The queue must be sorted. */
static void deliver_first(struct tm_perf_delivery *delivery, size_t count)
{
    if (!delivery->feed)
        start_stream(delivery);
    while (delivery->declared < delivery->setup->attributes.count)
        declare(delivery, delivery->setup->attributes.at[delivery->declared++]);
    for (size_t i = 0; i < count; i++) {
        struct tm_perf_queued queued = tm_perf_queue_at(&delivery->queue, i);
        delivery->damaged_records += !deliver(delivery, &queued);
    }
    tm_time_queue_remove_first(&delivery->queue.records, count);
    tm_perf_chains_end_round(&delivery->chains);
}

void tm_perf_delivery_add(struct tm_perf_delivery *delivery, const struct tm_perf_record *record)
{
    const struct tm_perf_attribute *attribute = tm_perf_attribute_of(delivery->setup, record);
    if (!attribute)
        delivery->damaged_records++;
    else if (record->type == TM_PERF_RECORD_SAMPLE || (record->type < TM_COUNT(deliverers) && deliverers[record->type]))
        tm_perf_queue_add(&delivery->queue, attribute, record);
    else if (record->type == TM_PERF_RECORD_CALLCHAIN_DEFERRED)
        tm_perf_chains_add_deferred(&delivery->chains, attribute, record);
    else if (record->type == TM_PERF_RECORD_THROTTLE)
        delivery->throttles++;
    if (tm_perf_queue_is_full(&delivery->queue)) {
        tm_time_queue_sort(&delivery->queue.records);
        deliver_first(delivery, delivery->queue.records.items.count / 2);
    }
}

/* The stream cannot start before its first time is certain, unless samples have none. */
static bool can_start(const struct tm_perf_queue *queue, size_t ready)
{
    if (!ready)
        return false;
    struct tm_perf_queued last = tm_perf_queue_at(queue, ready - 1);
    return last.time || last.record.type == TM_PERF_RECORD_SAMPLE;
}

void tm_perf_delivery_end_round(struct tm_perf_delivery *delivery)
{
    size_t ready = tm_perf_queue_end_round(&delivery->queue);
    if (delivery->feed || can_start(&delivery->queue, ready))
        deliver_first(delivery, ready);
}

uint64_t tm_perf_delivery_finish(struct tm_perf_delivery *delivery)
{
    tm_time_queue_sort(&delivery->queue.records);
    deliver_first(delivery, delivery->queue.records.items.count);
    tm_perf_feed_finish(delivery->feed);
    struct tm_notes *notes = delivery->stream->notes;
    if (delivery->damaged_records) {
        struct tm_error damage;
        tm_error_set(&damage, TM_ERROR_DAMAGED, TM_NO_OFFSET,
                     "%" PRIu64 " of its records are too short, or belong to no event", delivery->damaged_records);
        tm_warn_damage(notes, &damage);
    }
    if (delivery->throttles * 100 > delivery->samples)
        tm_warn(notes,
                "the kernel paused sampling %" PRIu64 " times because it was too frequent, so totals are too low; "
                "record with a lower -F",
                delivery->throttles);
    if (delivery->chains.copies_not_unwound * 100 > delivery->samples * TM_NOTABLE_PERCENT)
        tm_warn(notes,
                "%" PRIu64 " samples have no callers, since only stack copies of x86-64 and arm64 code are unwound; "
                "give tracemill the output of `perf script`",
                delivery->chains.copies_not_unwound);
    if (delivery->chains.unwinder)
        tm_unwinder_warn(delivery->chains.unwinder);
    return delivery->samples;
}
