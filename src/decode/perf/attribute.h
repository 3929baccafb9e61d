/* attribute.h: one event that perf asked the kernel for (perf_event_attr), and the records whose layout it decides. */
#pragma once

#include "base/pool.h"
#include "decode/perf/record.h"

struct tm_perf_attribute {
    uint32_t type;
    uint64_t config;
    uint64_t period, frequency; /* one of them is 0 */
    uint64_t sample_type, read_format, branch_sample_type, user_registers;
    size_t deepest_chain;
    bool copies_stacks, is_inherited, has_sample_id_all, excludes_user, excludes_kernel, has_monotonic_clock;
    const char *name;                            /* NULL until the file gives one */
    struct tm_perf_counter *counter;             /* NULL until it is declared */
    const struct tm_perf_tracepoint *tracepoint; /* NULL unless it is one, and the file describes it */
};

/* `bytes` may be of any version. What an old one lacks is 0. */
struct tm_perf_attribute tm_perf_attribute_parse(struct tm_span bytes);
/* The name that perf would give it, for a file that was cut before its names. */
const char *tm_perf_attribute_usual_name(struct tm_pool *pool, const struct tm_perf_attribute *attribute);
bool tm_perf_attribute_is_tracepoint(const struct tm_perf_attribute *attribute);
/* Such an event takes no samples. perf adds it to learn of mappings and processes. */
bool tm_perf_attribute_is_dummy(const struct tm_perf_attribute *attribute);

/* The id of the event that a kernel record belongs to, or 0. All events of a file keep it in the same place. */
uint64_t tm_perf_record_id(const struct tm_perf_attribute *any, const struct tm_perf_record *record);

/* What any kernel record may say about its circumstances. */
struct tm_perf_stamp {
    uint64_t time;
    uint32_t pid, tid; /* TM_NO_ID if it does not say */
    uint32_t processor;
    bool has_time;
};

/* The spans borrow from the record, and are empty where it lacks that part. */
struct tm_perf_sample_record {
    struct tm_perf_stamp stamp;
    uint64_t address, period;
    struct tm_span counts; /* see tm_perf_count_next */
    struct tm_span chain;  /* addresses and context markers, leaf first */
    struct tm_span raw;    /* a tracepoint's fields */
    struct tm_span calls;  /* the processor's own call stack (LBR): from, to and flags for each call */
    struct tm_span registers, stack;
    bool has_64_bit_registers;
};

struct tm_perf_stamp tm_perf_stamp_of(const struct tm_perf_attribute *attribute, const struct tm_perf_record *record);
/* False if the record is too short. */
bool tm_perf_sample_parse(const struct tm_perf_attribute *attribute, struct tm_span body,
                          struct tm_perf_sample_record *sample);

/* The total so far of one event in the sampled event's group. */
struct tm_perf_count {
    uint64_t id, value;
};
/* `in` is a cursor over a sample's `counts`. False at their end. */
bool tm_perf_count_next(const struct tm_perf_attribute *attribute, struct tm_cursor *in, struct tm_perf_count *count);
