/* threads.h: the live threads of a sampled process. Ids are those that tracemill sees, unless they are called own. */
#pragma once

#include "base/vec.h"
#include "record/file/writer.h"
#include "record/tasks.h"

/* The kernel gives no thread this id, or a higher one. */
enum { TM_THREAD_ID_LIMIT = 1 << 22 };

/* What a thread has had on one processor. */
struct tm_thread_turns {
    uint64_t event_id; /* of its periodic samples; 0 before the first */
    bool skips_next;
};

struct tm_sampled_thread {
    uint64_t tid;
    uint32_t own_tid; /* as the process sees it, which differs in a container */
    char name[TM_THREAD_NAME_SIZE];
    int64_t kernel_time; /* nanoseconds in the kernel that are written, or were spent before the recording */
    TM_VEC(struct tm_thread_turns) by_processor;
};

struct tm_sampled_threads {
    struct tm_pool *pool;
    struct tm_trace_writer *writer;
    uint32_t pid;
    bool is_in_other_namespace;
    uint64_t first_samples;
    TM_VEC(struct tm_sampled_thread) list; /* by id */
};

struct tm_sampled_threads tm_sampled_threads_make(struct tm_pool *pool, uint32_t pid, struct tm_trace_writer *writer);
/* Finds or adds. The pointer holds until a thread is added or removed. */
struct tm_sampled_thread *tm_sampled_thread(struct tm_sampled_threads *threads, uint32_t tid);
/* Writes the name if it is new. */
void tm_sampled_thread_rename(struct tm_sampled_threads *threads, uint32_t tid, int64_t time, const char *name);
void tm_sampled_thread_remove(struct tm_sampled_threads *threads, uint32_t tid);
/* Takes the threads and their names from /proc. With `is_start`, their time in the kernel so far is left out. */
void tm_sampled_threads_refresh(struct tm_sampled_threads *threads, int64_t time, bool is_start);
/* A thread that began while sampling was set up may have both an inherited event and one of its own on a processor.
 * Both last as long as the thread, so only the one that gave the first sample there counts. */
bool tm_sampled_thread_accepts(struct tm_sampled_threads *threads, struct tm_sampled_thread *thread, uint32_t processor,
                               uint64_t event_id);
/* Notes a sample of first_samples.h. Periodic samples miss half a period on average, and this one adds a whole one, so
 * every second time the next of them is not accepted. */
void tm_sampled_thread_note_first(struct tm_sampled_threads *threads, struct tm_sampled_thread *thread,
                                  uint32_t processor);
