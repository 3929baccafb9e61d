#include "record/kernel/sampler.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/resource.h>

#include "base/clock.h"
#include "base/time_units.h"
#include "event/clr_runtime.h"
#include "io/line_reader.h"
#include "record/kernel/events.h"
#include "record/kernel/first_samples.h"
#include "record/kernel/unsampled.h"
#include "record/process.h"

enum {
    /* The unwinder needs the methods that a sample is in, and the runtime sends its events every 100 ms. */
    HOLD_TIME = TM_SECOND / 8,
    NOTABLE_TIME = TM_SECOND / 10,
    SPARE_FILES = 256, /* for the sockets, the trace, and the process's libraries */
};

struct timed_record {
    uint64_t time;
    struct tm_perf_record record;
};

struct tm_sampler {
    struct tm_pool *pool;        /* NULL once it has finished */
    struct tm_pool *events_pool; /* holds the perf events */
    struct tm_trace_writer *writer;
    struct tm_notes *notes;
    uint32_t pid;
    struct tm_perf_attribute attribute;
    struct tm_rings *rings;
    struct tm_first_samples first_samples;
    struct tm_unwinder *unwinder;
    struct tm_native_names *names;
    struct tm_sampled_threads threads;
    struct tm_unsampled unsampled;
    TM_VEC(struct timed_record) held;
    int64_t spent_until_held; /* by the process's CPU clock, when those were taken from the rings */
    TM_VEC(uint64_t) addresses;
    uint64_t samples, lost;
    bool has_methods;
    bool has_missed_records; /* since /proc was last read */
    int64_t next_drain, next_refresh;
};

static void add_mapping(struct tm_sampler *self, const struct tm_unwind_mapping *mapping)
{
    tm_unwinder_map(self->unwinder, self->pid, mapping);
    tm_native_names_map(self->names, mapping);
}

/* A line is `START-END PERMISSIONS OFFSET DEVICE INODE PATH`. False unless it tells of code. */
static bool parse_maps_line(const char *line, struct tm_unwind_mapping *mapping)
{
    char *at;
    *mapping = (struct tm_unwind_mapping){.start = strtoull(line, &at, 16)};
    if (*at != '-')
        return false;
    mapping->size = strtoull(at + 1, &at, 16) - mapping->start;
    if (strlen(at) < strlen(" r-xp ") || at[strlen(" r-")] != 'x')
        return false;
    mapping->file_offset = strtoull(at + strlen(" r-xp "), &at, 16);
    const char *after_device = *at ? strchr(at + 1, ' ') : NULL;
    if (!after_device)
        return false;
    mapping->inode = strtoull(after_device, &at, 10);
    at += strspn(at, " ");
    mapping->path = *at ? at : "//anon";
    return true;
}

static void read_mappings(struct tm_sampler *self)
{
    struct tm_pool *scratch = tm_pool_child(self->pool);
    struct tm_error error;
    struct tm_source *source = tm_source_open(scratch, tm_running_path(scratch, self->pid, "maps"), &error);
    struct tm_lines *lines = source ? tm_lines_open(scratch, source, false) : NULL;
    for (const char *line; lines && (line = tm_lines_next(lines));) {
        struct tm_unwind_mapping mapping;
        if (parse_maps_line(line, &mapping))
            add_mapping(self, &mapping);
    }
    tm_pool_destroy(scratch);
}

static void push_kernel_frames(struct tm_sampler *self, struct tm_span chain)
{
    for (size_t at = 0; at < chain.size; at += sizeof(uint64_t)) {
        uint64_t address = tm_u64_at(chain, at);
        if (address == (uint64_t)PERF_CONTEXT_USER)
            break;
        if (address >= TM_KERNEL_START && address < (uint64_t)PERF_CONTEXT_MAX)
            TM_PUSH(self->pool, &self->addresses, address);
    }
}

/* Returns whether the stack is whole. */
static bool push_user_frames(struct tm_sampler *self, const struct tm_perf_sample_record *sample)
{
    if (!sample->has_64_bit_registers)
        return false;
    struct tm_unwind_sample state = {.pid = self->pid,
                                     .register_mask = self->attribute.user_registers,
                                     .registers = sample->registers,
                                     .stack = sample->stack,
                                     .chain = sample->chain};
    struct tm_unwound_stack stack = tm_unwind(self->unwinder, &state);
    size_t kernel_frames = self->addresses.count;
    for (size_t i = 0; i < stack.count; i++)
        TM_PUSH(self->pool, &self->addresses, stack.addresses[i]);
    /* Readers take all addresses but the first for return addresses, and look one byte before them. A page fault at a
     * function's first instruction would then get the name of its neighbour. */
    if (kernel_frames && stack.count)
        self->addresses.at[kernel_frames]++;
    return !stack.is_truncated;
}

static void take_sample(struct tm_sampler *self, const struct tm_perf_record *record)
{
    uint64_t event_id = tm_perf_record_id(&self->attribute, record);
    bool is_first = tm_is_first_sample(&self->first_samples, event_id);
    struct tm_perf_sample_record sample;
    bool counts = is_first ? tm_first_sample_parse(&self->first_samples, record->body, &sample)
                           : tm_perf_sample_parse(&self->attribute, record->body, &sample);
    if (!counts || sample.stamp.pid != self->pid)
        return;
    struct tm_sampled_thread *thread = tm_sampled_thread(&self->threads, sample.stamp.tid);
    if (is_first)
        tm_sampled_thread_note_first(&self->threads, thread, sample.stamp.processor);
    else if (!tm_sampled_thread_accepts(&self->threads, thread, sample.stamp.processor, event_id))
        return;
    self->addresses.count = 0;
    push_kernel_frames(self, sample.chain);
    bool is_whole = push_user_frames(self, &sample);
    struct tm_recorded_sample recorded = {.time = (int64_t)sample.stamp.time,
                                          .period = (int64_t)sample.period,
                                          .tid = thread->own_tid,
                                          .processor = sample.stamp.processor,
                                          .addresses = self->addresses.at,
                                          .count = self->addresses.count,
                                          .is_truncated = !is_whole};
    tm_native_names_cover(self->names, &recorded);
    tm_trace_writer_add_sample(self->writer, &recorded);
    self->samples++;
}

static void take_mapping(struct tm_sampler *self, struct tm_cursor *in)
{
    tm_skip(in, sizeof(uint32_t)); /* the thread */
    struct tm_unwind_mapping mapping = {.start = tm_read_u64(in)};
    mapping.size = tm_read_u64(in);
    mapping.file_offset = tm_read_u64(in);
    tm_skip(in, 2 * sizeof(uint32_t)); /* the device */
    mapping.inode = tm_read_u64(in);
    /* The inode's generation is left out, as in /proc, so that a file has one identity. Protection and flags follow. */
    tm_skip(in, sizeof(uint64_t) + 2 * sizeof(uint32_t));
    mapping.path = (const char *)tm_read_utf8z(in).data;
    if (!in->failed)
        add_mapping(self, &mapping);
}

static bool is_exec(const struct tm_perf_record *record)
{
    return record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC;
}

static void take_name(struct tm_sampler *self, const struct timed_record *timed, struct tm_cursor *in)
{
    uint32_t tid = tm_read_u32(in);
    struct tm_span name = tm_read_utf8z(in);
    if (is_exec(&timed->record)) {
        tm_unwinder_forget(self->unwinder, self->pid);
        tm_native_names_forget(self->names);
    }
    if (!in->failed)
        tm_sampled_thread_rename(&self->threads, tid, (int64_t)timed->time, (const char *)name.data);
}

static void take_start_or_end(struct tm_sampler *self, const struct timed_record *timed, struct tm_cursor *in)
{
    tm_skip(in, sizeof(uint32_t)); /* the parent process */
    uint32_t tid = tm_read_u32(in);
    uint32_t creator = tm_read_u32(in);
    if (timed->record.type == PERF_RECORD_EXIT) {
        tm_sampled_thread_remove(&self->threads, tid);
        return;
    }
    char name[TM_THREAD_NAME_SIZE];
    memcpy(name, tm_sampled_thread(&self->threads, creator)->name, sizeof name);
    tm_sampled_thread_rename(&self->threads, tid, (int64_t)timed->time, name);
}

static void take_loss(struct tm_sampler *self, const struct timed_record *timed)
{
    uint64_t count = tm_u64_at(timed->record.body, sizeof(uint64_t)); /* after the event's id */
    tm_trace_writer_add_lost_samples(self->writer, (int64_t)timed->time, count);
    self->lost += count;
    self->has_missed_records = true;
}

static void take_record(struct tm_sampler *self, const struct timed_record *timed)
{
    uint32_t type = timed->record.type;
    struct tm_cursor in = tm_cursor_over(timed->record.body, 0);
    if (type == PERF_RECORD_SAMPLE)
        take_sample(self, &timed->record);
    else if (type == PERF_RECORD_LOST)
        take_loss(self, timed);
    else if (tm_read_u32(&in) != self->pid) /* The other records that are needed start with their process. */
        return;
    else if (type == PERF_RECORD_MMAP2)
        take_mapping(self, &in);
    else if (type == PERF_RECORD_COMM)
        take_name(self, timed, &in);
    else if (type == PERF_RECORD_FORK || type == PERF_RECORD_EXIT)
        take_start_or_end(self, timed, &in);
}

/* A new thread is looked up at once, since only /proc knows its id in a container. */
static void hold_new_records(struct tm_sampler *self)
{
    struct tm_span bytes = tm_rings_take(self->rings);
    struct tm_perf_record record;
    while (tm_perf_record_at(bytes, &record) == TM_PERF_WHOLE) {
        struct tm_perf_stamp stamp = tm_perf_stamp_of(&self->attribute, &record);
        TM_PUSH(self->pool, &self->held, (struct timed_record){.time = stamp.time, .record = record});
        if (record.type == PERF_RECORD_SAMPLE && stamp.pid == self->pid)
            tm_sampled_thread(&self->threads, stamp.tid);
        bytes = (struct tm_span){bytes.data + record.size, bytes.size - record.size};
    }
}

static void take_held_records(struct tm_sampler *self)
{
    TM_SORT(self->pool, &self->held, tm_by_u64, NULL);
    TM_EACH(const struct timed_record, timed, &self->held)
        take_record(self, timed);
    self->held.count = 0;
}

static bool holds_exec(const struct tm_sampler *self)
{
    TM_EACH(const struct timed_record, timed, &self->held)
        if (is_exec(&timed->record))
            return true;
    return false;
}

static int64_t sampled_time(const struct tm_sampler *self)
{
    return (int64_t)(self->samples * self->attribute.period);
}

void tm_sampler_drain(struct tm_sampler *sampler)
{
    int64_t now = tm_monotonic_now();
    if (!sampler->pool || now < sampler->next_drain)
        return;
    sampler->next_drain = now + HOLD_TIME;
    take_held_records(sampler);
    tm_unsampled_update(&sampler->unsampled, sampler->spent_until_held, sampled_time(sampler), false);
    sampler->spent_until_held = tm_unsampled_read_clock(&sampler->unsampled);
    hold_new_records(sampler);
    if (sampler->has_missed_records && now >= sampler->next_refresh) {
        sampler->has_missed_records = false;
        sampler->next_refresh = now + TM_SECOND;
        read_mappings(sampler);
        tm_sampled_threads_refresh(&sampler->threads, now, false);
    }
}

bool tm_sampler_can_wait(const struct tm_sampler *sampler)
{
    return sampler->pool && !tm_rings_are_half_full(sampler->rings);
}

static enum tm_method_tier tier_of(const struct tm_method *method)
{
    enum { OPTIMIZED = 2, TIER_1 = 4, TIER_1_OSR = 5, TIER_1_INSTRUMENTED = 7 };
    uint32_t tier = tm_method_tier(method);
    if (tier == TIER_1_OSR)
        return TM_TIER_REPLACEMENT;
    bool is_precompiled = !(method->flags & TM_METHOD_JITTED);
    bool is_optimized = is_precompiled || tier == OPTIMIZED || tier == TIER_1 || tier == TIER_1_INSTRUMENTED;
    return is_optimized ? TM_TIER_OPTIMIZED : TM_TIER_UNOPTIMIZED;
}

void tm_sampler_take_event(struct tm_sampler *sampler, const struct tm_event *event)
{
    enum tm_event_kind kind = event->type->kind;
    bool is_method = kind == TM_EVENT_METHOD_LOAD || kind == TM_EVENT_METHOD_AT_START || kind == TM_EVENT_METHOD_AT_END;
    struct tm_method method;
    if (!sampler->pool || !is_method || !tm_method_parse_range(event, &method))
        return;
    /* The exec that started the runtime would make the unwinder forget its methods, if it were still held. */
    if (!sampler->has_methods) {
        sampler->has_methods = true;
        take_held_records(sampler);
        hold_new_records(sampler);
        if (holds_exec(sampler))
            take_held_records(sampler);
    }
    tm_unwinder_add_running_method(sampler->unwinder, sampler->pid, method.start, method.size, tier_of(&method));
}

static void warn_of_missing_samples(const struct tm_sampler *self)
{
    int64_t total = sampled_time(self) + self->unsampled.written;
    int64_t unsampled = self->unsampled.written - self->unsampled.written_of_kernel;
    if (self->lost)
        tm_warn(self->notes,
                "the kernel dropped %" PRIu64 " of %" PRIu64
                " samples before tracemill could take them, so their time is under [unsampled]; lower --rate",
                self->lost, self->lost + self->samples);
    else if (unsampled >= NOTABLE_TIME && unsampled * 100 / total >= TM_NOTABLE_PERCENT)
        tm_warn(self->notes,
                "%" PRId64
                "%% of the processor time is under [unsampled], since the kernel samples a thread only once it has "
                "run for %.1f ms on one processor; raise --rate, or record for longer",
                unsampled * 100 / total, (double)self->attribute.period * 1000 / TM_SECOND);
}

void tm_sampler_finish(struct tm_sampler *sampler)
{
    if (!sampler->pool)
        return;
    int64_t spent = tm_unsampled_read_clock(&sampler->unsampled);
    tm_pool_destroy(sampler->events_pool);
    do {
        take_held_records(sampler);
        hold_new_records(sampler);
    } while (sampler->held.count);
    tm_unsampled_update(&sampler->unsampled, spent, sampled_time(sampler), true);
    warn_of_missing_samples(sampler);
    tm_pool_destroy(sampler->pool);
    sampler->pool = NULL;
}

/* Sets the soft limit to `spare` below the hard one. */
static void set_limit(unsigned resource, rlim_t spare)
{
    struct rlimit limit;
    if (getrlimit(resource, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max - TM_MIN(spare, limit.rlim_max / 2);
    setrlimit(resource, &limit);
}

static bool start_events(struct tm_sampler *self, const struct perf_event_attr *event, struct tm_error *error)
{
    set_limit(RLIMIT_MEMLOCK, 0);
    set_limit(RLIMIT_NOFILE, SPARE_FILES);
    self->rings = tm_rings_open(self->pool, event, error);
    self->events_pool = tm_pool_child(self->pool);
    bool has_started = self->rings && tm_attach_sampling_events(self->events_pool, event, self->pid,
                                                                tm_rings_list(self->rings), error);
    if (has_started)
        self->first_samples =
            tm_first_samples_attach(self->pool, event, self->events_pool, self->pid, tm_rings_list(self->rings));
    set_limit(RLIMIT_NOFILE, 0);
    return has_started;
}

struct tm_sampler *tm_sampler_open(struct tm_pool *pool, uint64_t pid, uint32_t rate, struct tm_trace_writer *writer,
                                   struct tm_notes *notes, struct tm_error *error)
{
    struct perf_event_attr event;
    if (!tm_choose_sampling_event(rate, &event, error))
        return NULL;
    struct tm_sampler *self = TM_NEW(pool, struct tm_sampler);
    *self = (struct tm_sampler){.pool = tm_pool_child(pool),
                                .writer = writer,
                                .notes = notes,
                                .pid = (uint32_t)pid,
                                .attribute =
                                    tm_perf_attribute_parse((struct tm_span){(const uint8_t *)&event, sizeof event})};
    if (!start_events(self, &event, error)) {
        tm_pool_destroy(self->pool);
        return NULL;
    }
    self->threads = tm_sampled_threads_make(self->pool, self->pid, writer);
    self->names = tm_native_names_create(self->pool, self->pid, writer);
    self->unsampled = (struct tm_unsampled){.threads = &self->threads,
                                            .names = self->names,
                                            .period = (int64_t)event.sample_period,
                                            .lacks_kernel = event.exclude_kernel};
    tm_unsampled_start(&self->unsampled, tm_monotonic_now());
    self->unwinder = tm_unwinder_create(self->pool, TM_THIS_MACHINE, NULL, notes);
    tm_unwinder_use_running_processes(self->unwinder);
    /* What changes from here on is in the rings. */
    read_mappings(self);
    tm_sampled_threads_refresh(&self->threads, 0, true);
    return self;
}
