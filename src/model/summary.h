/* summary.h: what a trace says about itself, its processes and its threads. Unknown text is NULL. */
#pragma once

#include "base/ids.h"
#include "base/number.h"
#include "base/traits.h"
#include "base/vec.h"

/* From the thread pool's adjustment events. */
struct tm_pool_counts {
    int64_t starved, blocked, most_threads;
};

/* An id that is used again makes a new process or thread. Entry 0 of both lists stands for none. */
struct tm_process {
    uint32_t pid;
    struct tm_process_id same_as;     /* its own index, unless it stood in for a process that was learnt later */
    struct tm_process_id forked_from; /* the process whose mappings it started with, or 0 */
    int64_t forked_at;
    const char *name, *command_line, *runtime, *gc_mode;
    const char *host_name;  /* what the system calls it, where `name` is its entry assembly; else NULL */
    uint32_t runtime_major; /* such as 8 for .NET 8; under 5 before .NET 5, and 0 if unknown */
    struct tm_pool_counts pool;
    int64_t blind_collections;    /* that a replay of its heap could not follow */
    int64_t unjudged_large_bytes; /* of sampled large and pinned objects that no collection of that replay reached */
    int64_t cpu_time;             /* from kernel samples */
};

struct tm_thread {
    uint32_t tid;
    struct tm_process_id process;
    const char *name;
};

typedef TM_VEC(struct tm_thread_id) tm_thread_ids;

struct tm_event_count {
    const char *provider, *name;
    int64_t count;
};

/* How the name of a type starts that is known only by its address or offset. */
#define TM_UNNAMED_TYPE "Type(0x"

struct tm_snapshot {
    int64_t time;
    struct tm_process_id process;
    const struct tm_heap_graph *graph; /* NULL for a native heap, whose blocks are among the totals */
    const char *refusal;               /* why it cannot be used, or NULL */
};

struct tm_summary {
    const char *format, *system;
    struct tm_traits traits;
    unsigned version, pointer_size, processors;
    int64_t start_utc; /* or TM_UNKNOWN */
    int64_t duration;  /* nanoseconds to the last event */
    int64_t from, to;  /* the part that the filters chose, without the rundown */
    int64_t events, events_lost, buffers_lost;
    int64_t collections_lost; /* that gaps in their numbers show */
    const char *aot_advice;   /* which file would name a Native AOT program, if that was not found */
    const char *wall_doubt;   /* a warning for `wall`, or NULL */
    /* The pattern of the `event:` profile of what perf sampled, if that does not give `cpu`; else NULL. */
    const char *sampled_profile;
    bool has_untimed_cpu;   /* those samples are of a clock or of cycles, but nothing tells how long they are */
    const char *jit_advice; /* what to do about a perf map that is missing or was refused, or NULL */
    /* File names of perf maps and jitdumps: those that were read, and those that the advice is about. */
    tm_strings used_maps, lacked_maps;
    bool truncated, damaged, has_rundown;
    bool has_gc_events;                   /* it shows that the GC's events were on, even if no collection happened */
    TM_VEC(struct tm_event_count) counts; /* sorted by provider and name */
    TM_VEC(struct tm_process) processes;
    TM_VEC(struct tm_thread) threads;
    TM_VEC(struct tm_snapshot) snapshots; /* of heaps; users count them from 1 */
    struct tm_requests *requests;         /* with TM_NEED_REQUESTS, and otherwise NULL */
};

static inline struct tm_process *tm_summary_process(const struct tm_summary *summary, struct tm_process_id process)
{
    return &summary->processes.at[process.index];
}

static inline struct tm_thread *tm_summary_thread(const struct tm_summary *summary, struct tm_thread_id thread)
{
    return &summary->threads.at[thread.index];
}

static inline const char *tm_process_name(const struct tm_process *process)
{
    return process->name ? process->name : "process";
}

static inline const char *tm_thread_name(const struct tm_thread *thread)
{
    return thread->name ? thread->name : "thread";
}

/* Whether it is a process of its own, with a known id. */
static inline bool tm_process_is_real(const struct tm_summary *summary, const struct tm_process *process)
{
    return process->pid != UINT32_MAX && process == tm_summary_process(summary, process->same_as);
}
