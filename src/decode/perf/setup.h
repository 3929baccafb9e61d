/* setup.h: what a recording says about itself: its events, its machine and its build ids. A file has these in sections
 * of their own, and a pipe in records. Nothing here keeps the bytes that it is given. */
#pragma once

#include "base/table.h"
#include "decode/perf/attribute.h"

enum tm_perf_feature {
    TM_PERF_FEATURE_TRACING_DATA = 1,
    TM_PERF_FEATURE_BUILD_IDS = 2,
    TM_PERF_FEATURE_ARCHITECTURE = 6,
    TM_PERF_FEATURE_PROCESSORS = 7,
    TM_PERF_FEATURE_EVENT_NAMES = 12,
    TM_PERF_FEATURE_STAT = 19,
    TM_PERF_FEATURE_FOLDER = 24,
    TM_PERF_FEATURE_CLOCK = 29,
};

struct tm_perf_setup {
    struct tm_pool *pool;
    TM_VEC(struct tm_perf_attribute *) attributes;
    struct tm_table attributes_by_id;
    struct tm_table tracepoints;
    struct tm_interner paths;
    TM_VEC(struct tm_span) build_ids; /* by the id of the path */
    const char *architecture;         /* as uname spells it, or NULL */
    unsigned processors;
    uint64_t reference_utc, reference_time; /* one moment by both clocks, in nanoseconds, or 0 */
    bool is_of_perf_stat, is_part_of_folder;
    bool is_seekable; /* Other members of its archive may be opened while it is read. */
};

struct tm_perf_setup tm_perf_setup_make(struct tm_pool *pool);
/* `ids` are those that the kernel gave the event, one for each processor or thread. */
void tm_perf_setup_add_attribute(struct tm_perf_setup *setup, struct tm_span attribute, struct tm_span ids);
bool tm_perf_setup_wants_feature(uint64_t feature);
void tm_perf_setup_add_feature(struct tm_perf_setup *setup, uint64_t feature, struct tm_span bytes);
/* Takes any record that perf itself wrote, and ignores those that say nothing about the setup. */
void tm_perf_setup_add_record(struct tm_perf_setup *setup, const struct tm_perf_record *record);

/* These give NULL if the file has no such event. */
struct tm_perf_attribute *tm_perf_attribute_with_id(const struct tm_perf_setup *setup, uint64_t id);
struct tm_perf_attribute *tm_perf_attribute_of(const struct tm_perf_setup *setup, const struct tm_perf_record *record);
/* It is empty if the file lists none for that path, or several. */
struct tm_span tm_perf_build_id_of(const struct tm_perf_setup *setup, struct tm_span path);
