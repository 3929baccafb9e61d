#include "event/perf.h"

#include "base/text.h"
#include "event/perf_counters.h"
#include "event/perf_fields.h"
#include "event/perf_payloads.h"

/* The first events wait until it is known which counters and switches there are, and how long a cycle takes. */
enum { MOST_HELD_EVENTS = 65536 };
/* One for each mode and kind of core. Any further one is an `event:` profile. */
enum { MOST_CPU_COUNTERS = 64 };

static const struct tm_field sample_fields[] = {{.name = "Period", .type = TM_FIELD_U64},
                                                {.name = "Details", .type = TM_FIELD_UTF8Z}};
static const struct tm_field sched_fields[] = {{.name = "NextThread", .type = TM_FIELD_I32},
                                               {.name = "Details", .type = TM_FIELD_UTF8Z}};
static const struct tm_field switch_fields[] = {{.name = "Out", .type = TM_FIELD_BOOL8}};
static const struct tm_field fork_fields[] = {{.name = "ParentProcess", .type = TM_FIELD_U32},
                                              {.name = "ParentThread", .type = TM_FIELD_U32}};
static const struct tm_field name_fields[] = {{.name = "Exec", .type = TM_FIELD_BOOL8},
                                              {.name = "Name", .type = TM_FIELD_UTF8Z}};

enum record { SWITCH, MAPPING, SYMBOL, FORK, NAME, EXIT, RECORDS };

static const struct tm_event_type record_types[RECORDS] = {
    [SWITCH] = {.name = "Switch", .kind = TM_EVENT_PERF_SWITCH, .fields = TM_FIELDS(switch_fields)},
    [MAPPING] = {.name = "Mapping", .kind = TM_EVENT_PERF_MAPPING, .fields = TM_FIELDS(tm_perf_mapping_fields)},
    [SYMBOL] = {.name = "Symbol", .kind = TM_EVENT_PERF_SYMBOL, .fields = TM_FIELDS(tm_perf_symbol_fields)},
    [FORK] = {.name = "Fork", .kind = TM_EVENT_PERF_FORK, .fields = TM_FIELDS(fork_fields)},
    [NAME] = {.name = "Comm", .kind = TM_EVENT_PERF_NAME, .fields = TM_FIELDS(name_fields)},
    [EXIT] = {.name = "Exit", .kind = TM_EVENT_PERF_EXIT},
};

struct tm_perf_counter {
    const char *name;
    struct tm_perf_event_name parsed;
    uint64_t frequency;
    struct tm_event_type *type; /* NULL until a sample is delivered */
    /* Of the samples that are held. */
    tm_perf_paces paces;
    double samples, periods;
    bool has_periods;
    double pace;      /* nanoseconds for each unit of a period; 0 unless it gives `cpu` */
    double left_over; /* nanoseconds */
};

/* The payload of a sample holds only its details, since its type is not known yet. */
struct held_event {
    struct tm_perf_sample sample; /* without a counter if it is a record, of which only `origin` is set */
    enum record record;
    struct tm_span payload;
};

struct last_sample {
    struct last_sample_key {
        const struct tm_perf_counter *counter;
        uint64_t tid;
    } key;
    int64_t time;
    bool is_set;
};

struct process {
    uint64_t pid;
    bool is_used; /* it has had a sample or a mapping since its fork or exec */
};

struct tm_perf_feed {
    struct tm_stream *stream;
    struct tm_pool *pool, *holding; /* the second is NULL once events no longer wait */
    TM_VEC(struct held_event) held;
    struct tm_table last_held, last_delivered;
    TM_VEC(struct tm_perf_counter *) counters, cpu_counters;
    struct tm_interner names;
    struct tm_event_type *types[RECORDS];
    struct tm_table processes;
    uint32_t used_pid; /* one that is known to be used, or TM_NO_ID */
    struct tm_text payload;
    uint64_t lost_records, lost_samples;
};

struct tm_perf_feed *tm_perf_feed_create(struct tm_stream *stream)
{
    struct tm_pool *pool = stream->pool, *holding = tm_pool_child(pool);
    struct tm_perf_feed feed = {
        .stream = stream,
        .pool = pool,
        .holding = holding,
        .last_held = tm_table_make(holding, sizeof(struct last_sample_key), sizeof(struct last_sample)),
        .last_delivered = tm_table_make(pool, sizeof(struct last_sample_key), sizeof(struct last_sample)),
        .names = tm_interner_make(pool),
        .processes = tm_table_make(pool, sizeof(uint64_t), sizeof(struct process)),
        .used_pid = TM_NO_ID,
        .payload.pool = pool};
    return tm_copy(pool, &feed, sizeof feed);
}

struct tm_perf_counter *tm_perf_counter(struct tm_perf_feed *feed, const char *name, uint64_t frequency)
{
    uint32_t index = tm_intern(&feed->names, name, strlen(name));
    TM_COVER(feed->pool, &feed->counters, index);
    if (!feed->counters.at[index]) {
        struct tm_perf_counter counter = {
            .name = tm_from_utf8(feed->pool, (struct tm_span){(const uint8_t *)name, strlen(name)}),
            .frequency = frequency};
        counter.parsed = tm_perf_parse_event_name(feed->pool, counter.name);
        feed->counters.at[index] = tm_copy(feed->pool, &counter, sizeof counter);
    }
    return feed->counters.at[index];
}

static void start_payload(struct tm_perf_feed *feed, const void *head, size_t size)
{
    feed->payload.size = 0;
    tm_put_bytes(&feed->payload, head, size);
}

static void put_string(struct tm_perf_feed *feed, struct tm_span text)
{
    if (text.size)
        tm_put_bytes(&feed->payload, text.data, strnlen((const char *)text.data, text.size));
    tm_put_char(&feed->payload, '\0');
}

static struct tm_span payload_of(const struct tm_perf_feed *feed)
{
    return (struct tm_span){.data = (const uint8_t *)feed->payload.data, .size = feed->payload.size};
}

static void deliver(struct tm_perf_feed *feed, struct tm_event_type *type, struct tm_perf_origin origin,
                    struct tm_stack_handle stack, struct tm_span payload)
{
    struct tm_stream *stream = feed->stream;
    tm_stream_count(stream, type, origin.time);
    if (!tm_is_wanted(type))
        return;
    struct tm_event event = {.time = origin.time,
                             .type = type,
                             .payload = payload,
                             .pid = origin.pid,
                             .tid = origin.tid,
                             .stack = stack,
                             .processor = origin.processor,
                             .pointer_size = sizeof(uint64_t)};
    stream->consumer.event(stream->consumer.context, &event);
}

/* In nanoseconds, or 0 if the recording does not tell. */
static double find_pace(struct tm_perf_feed *feed, struct tm_perf_counter *counter)
{
    static const double fastest_cycle = 0.1, slowest_cycle = 5;
    bool is_clock = counter->parsed.meaning == TM_PERF_CLOCK;
    if (is_clock && (counter->has_periods || counter->samples == 0))
        return 1;
    double by_frequency = 0;
    if (counter->frequency && counter->samples > 0)
        by_frequency = 1e9 / (double)counter->frequency * counter->samples / counter->periods;
    if (is_clock && by_frequency > 0)
        return by_frequency;
    double measured = tm_perf_common_pace(feed->pool, &counter->paces);
    bool is_possible = !counter->has_periods || (measured >= fastest_cycle && measured <= slowest_cycle);
    return measured > 0 && is_possible ? measured : by_frequency;
}

static bool overlaps_cpu(const struct tm_perf_feed *feed, const struct tm_perf_counter *counter)
{
    TM_EACH(struct tm_perf_counter *const, other, &feed->cpu_counters)
        if (tm_perf_events_overlap(&(*other)->parsed, &counter->parsed))
            return true;
    return feed->cpu_counters.count == MOST_CPU_COUNTERS;
}

/* A kind of core that is first sampled late goes at the pace of the others. */
static double pace_of_cycles(const struct tm_perf_feed *feed)
{
    TM_EACH(struct tm_perf_counter *const, other, &feed->cpu_counters)
        if ((*other)->parsed.meaning == TM_PERF_CYCLES)
            return (*other)->pace;
    return 0;
}

/* Samples of only some switches say nothing of the time between them. */
static bool has_every_switch(const struct tm_perf_counter *counter)
{
    enum tm_perf_meaning meaning = counter->parsed.meaning;
    bool is_switch = meaning == TM_PERF_SCHED_SWITCH ||
                     (meaning == TM_PERF_SWITCH_COUNT && counter->has_periods && !counter->frequency);
    return is_switch && counter->periods == counter->samples;
}

static void declare_counter(struct tm_perf_feed *feed, struct tm_perf_counter *counter)
{
    enum tm_perf_meaning meaning = counter->parsed.meaning;
    struct tm_event_type type = {.provider = TM_PERF_PROVIDER,
                                 .name = counter->name,
                                 .alias = counter->parsed.event,
                                 .id = TM_NO_ID,
                                 .kind = TM_EVENT_PERF_SAMPLE,
                                 .fields = TM_FIELDS(sample_fields)};
    if ((meaning == TM_PERF_CLOCK || meaning == TM_PERF_CYCLES) && !overlaps_cpu(feed, counter)) {
        type.kind = TM_EVENT_PERF_UNTIMED;
        counter->pace = find_pace(feed, counter);
        if (counter->pace == 0 && meaning == TM_PERF_CYCLES)
            counter->pace = pace_of_cycles(feed);
    }
    if (counter->pace > 0) {
        TM_PUSH(feed->pool, &feed->cpu_counters, counter);
        type.kind = TM_EVENT_PERF_CPU;
        type.fields = (struct tm_fields)TM_FIELDS(tm_perf_cpu_fields);
    } else if (has_every_switch(counter)) {
        type.kind = TM_EVENT_PERF_SCHED_SWITCH;
        type.fields = (struct tm_fields)TM_FIELDS(sched_fields);
    }
    counter->type = tm_stream_declare(feed->stream, type);
}

/* The nanoseconds since the counter's last sample of the thread, or 0. Each sample is to be given once, in order. */
static double take_gap(struct tm_table *last_samples, const struct tm_perf_sample *sample)
{
    struct last_sample_key key = {.counter = sample->counter, .tid = sample->origin.tid};
    struct last_sample *last = tm_table_put(last_samples, &key);
    bool has_gap = last->is_set && sample->origin.tid && sample->origin.time > last->time;
    double gap = has_gap ? (double)sample->origin.time - (double)last->time : 0;
    last->time = sample->origin.time;
    last->is_set = true;
    return gap;
}

static int64_t time_of(struct tm_perf_feed *feed, const struct tm_perf_sample *sample)
{
    static const double longest = 1e15;
    struct tm_perf_counter *counter = sample->counter;
    double exact = TM_MIN((double)TM_MAX(sample->period, 1) * counter->pace, longest);
    /* The kernel starts a frequency with tiny periods. Where those are not given, only the short gaps show it. */
    double gap = sample->period ? 0 : take_gap(&feed->last_delivered, sample);
    if (gap > 0 && gap < exact / 2)
        exact = gap;
    exact += counter->left_over;
    int64_t time = TM_MAX(tm_whole_microseconds(tm_round(exact)), 0);
    counter->left_over = exact - (double)time;
    return time;
}

static void deliver_sample(struct tm_perf_feed *feed, const struct tm_perf_sample *sample)
{
    struct tm_perf_counter *counter = sample->counter;
    if (!counter->type)
        declare_counter(feed, counter);
    uint64_t period = TM_MAX(sample->period, 1);
    if (counter->type->kind == TM_EVENT_PERF_CPU) {
        struct tm_perf_cpu_payload payload = {.period = period, .time = time_of(feed, sample)};
        deliver(feed, counter->type, sample->origin, sample->stack,
                (struct tm_span){.data = (const uint8_t *)&payload, .size = sizeof payload});
        return;
    }
    uint32_t next = sample->has_next ? sample->next_tid : TM_NO_ID;
    if (counter->type->kind == TM_EVENT_PERF_SCHED_SWITCH)
        start_payload(feed, &next, sizeof next);
    else
        start_payload(feed, &period, sizeof period);
    put_string(feed, sample->details);
    deliver(feed, counter->type, sample->origin, sample->stack, payload_of(feed));
}

/* Clocks are declared first, so that they give `cpu` where cycles could too. */
static void release_held(struct tm_perf_feed *feed)
{
    TM_EACH(struct tm_perf_counter *const, counter, &feed->counters)
        if (*counter && (*counter)->samples > 0 && (*counter)->parsed.meaning == TM_PERF_CLOCK)
            declare_counter(feed, *counter);
    TM_EACH(struct tm_perf_counter *const, counter, &feed->counters)
        if (*counter && (*counter)->samples > 0 && !(*counter)->type)
            declare_counter(feed, *counter);
    TM_EACH(const struct held_event, event, &feed->held) {
        if (event->sample.counter)
            deliver_sample(feed, &event->sample);
        else
            deliver(feed, feed->types[event->record], event->sample.origin, (struct tm_stack_handle){0},
                    event->payload);
    }
    tm_pool_destroy(feed->holding);
    feed->holding = NULL;
}

static struct tm_span hold_bytes(struct tm_perf_feed *feed, struct tm_span bytes)
{
    return (struct tm_span){.data = bytes.size ? tm_copy(feed->holding, bytes.data, bytes.size) : NULL,
                            .size = bytes.size};
}

static void hold_sample(struct tm_perf_feed *feed, const struct tm_perf_sample *sample)
{
    struct tm_perf_counter *counter = sample->counter;
    double period = (double)TM_MAX(sample->period, 1);
    counter->samples++;
    counter->periods += period;
    counter->has_periods |= sample->period > 0;
    double gap = take_gap(&feed->last_held, sample);
    if (gap > 0)
        TM_PUSH(feed->holding, &counter->paces, gap / period);
    struct held_event held = {.sample = *sample};
    held.sample.details = hold_bytes(feed, sample->details);
    TM_PUSH(feed->holding, &feed->held, held);
    if (feed->held.count >= MOST_HELD_EVENTS)
        release_held(feed);
}

static struct process *process_of(struct tm_perf_feed *feed, uint32_t pid)
{
    return tm_table_put(&feed->processes, &(uint64_t){pid});
}

static void mark_used(struct tm_perf_feed *feed, uint32_t pid)
{
    if (pid != feed->used_pid)
        process_of(feed, pid)->is_used = true;
    feed->used_pid = pid;
}

/* Returns whether it was used. */
static bool mark_unused(struct tm_perf_feed *feed, uint32_t pid)
{
    struct process *process = process_of(feed, pid);
    bool was_used = process->is_used;
    process->is_used = false;
    feed->used_pid = TM_NO_ID;
    return was_used;
}

void tm_perf_add_sample(struct tm_perf_feed *feed, const struct tm_perf_sample *sample)
{
    mark_used(feed, sample->origin.pid);
    if (feed->holding)
        hold_sample(feed, sample);
    else
        deliver_sample(feed, sample);
}

/* With the feed's payload. What comes before the first sample or switch need not wait. */
static void add_record(struct tm_perf_feed *feed, enum record record, struct tm_perf_origin origin)
{
    if (!feed->types[record]) {
        struct tm_event_type type = record_types[record];
        type.provider = TM_PERF_RECORD_PROVIDER;
        type.id = TM_NO_ID;
        feed->types[record] = tm_stream_declare(feed->stream, type);
    }
    bool must_wait = feed->holding && (feed->held.count || record == SWITCH);
    if (!must_wait) {
        deliver(feed, feed->types[record], origin, (struct tm_stack_handle){0}, payload_of(feed));
        return;
    }
    struct held_event held = {.sample.origin = origin, .record = record, .payload = hold_bytes(feed, payload_of(feed))};
    TM_PUSH(feed->holding, &feed->held, held);
    if (feed->held.count >= MOST_HELD_EVENTS)
        release_held(feed);
}

void tm_perf_add_switch(struct tm_perf_feed *feed, struct tm_perf_origin origin, bool goes_out)
{
    start_payload(feed, &(uint8_t){goes_out}, 1);
    add_record(feed, SWITCH, origin);
}

void tm_perf_add_mapping(struct tm_perf_feed *feed, struct tm_perf_origin origin, const struct tm_perf_mapping *mapping)
{
    struct tm_perf_mapping_payload head = {.start = mapping->start,
                                           .size = mapping->size,
                                           .file_offset = mapping->file_offset,
                                           .inode = mapping->inode,
                                           .inode_generation = mapping->inode_generation};
    mark_used(feed, origin.pid);
    start_payload(feed, &head, sizeof head);
    put_string(feed, mapping->path);
    for (size_t i = 0; i < mapping->build_id.size; i++)
        tm_putf(&feed->payload, "%02x", mapping->build_id.data[i]);
    tm_put_char(&feed->payload, '\0');
    add_record(feed, MAPPING, origin);
}

void tm_perf_add_symbol(struct tm_perf_feed *feed, struct tm_perf_origin origin, uint64_t start, uint64_t size,
                        struct tm_span name)
{
    struct tm_perf_symbol_payload head = {.start = start, .size = size};
    start_payload(feed, &head, sizeof head);
    put_string(feed, name);
    add_record(feed, SYMBOL, origin);
}

void tm_perf_add_fork(struct tm_perf_feed *feed, struct tm_perf_origin origin, uint32_t parent_pid, uint32_t parent_tid)
{
    struct tm_perf_fork_payload head = {.parent_pid = parent_pid, .parent_tid = parent_tid};
    if (origin.pid != parent_pid)
        mark_unused(feed, origin.pid);
    start_payload(feed, &head, sizeof head);
    add_record(feed, FORK, origin);
}

void tm_perf_add_name(struct tm_perf_feed *feed, struct tm_perf_origin origin, struct tm_span name, bool is_exec)
{
    uint8_t renaming = TM_PERF_RENAMED;
    if (is_exec)
        renaming = mark_unused(feed, origin.pid) ? TM_PERF_LATER_EXEC : TM_PERF_FIRST_EXEC;
    start_payload(feed, &renaming, sizeof renaming);
    put_string(feed, name);
    add_record(feed, NAME, origin);
}

void tm_perf_add_exit(struct tm_perf_feed *feed, struct tm_perf_origin origin)
{
    feed->payload.size = 0;
    add_record(feed, EXIT, origin);
}

void tm_perf_add_lost(struct tm_perf_feed *feed, uint64_t count, bool is_lost_samples_record)
{
    uint64_t *sum = is_lost_samples_record ? &feed->lost_samples : &feed->lost_records;
    *sum += TM_MIN(count, INT64_MAX / 2 - *sum);
    feed->stream->events_lost = TM_MAX(feed->lost_records, feed->lost_samples);
}

uint64_t tm_perf_add_frame(struct tm_perf_feed *feed, struct tm_named_frame frame)
{
    frame.symbol = frame.symbol ? tm_copy_string(feed->pool, frame.symbol) : NULL;
    frame.path = frame.path ? tm_copy_string(feed->pool, frame.path) : NULL;
    frame.file = frame.file ? tm_copy_string(feed->pool, frame.file) : NULL;
    TM_PUSH(feed->pool, &feed->stream->named_frames, frame);
    return (frame.is_kernel ? TM_NAMED_KERNEL_FRAMES : TM_NAMED_USER_FRAMES) + feed->stream->named_frames.count - 1;
}

void tm_perf_feed_finish(struct tm_perf_feed *feed)
{
    if (feed->holding)
        release_held(feed);
}
