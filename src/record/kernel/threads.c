#include "record/kernel/threads.h"

#include <stdio.h>

#include "record/process.h"

/* A thread that has already ended gets an id that no other can have. */
static uint32_t own_id_of(struct tm_pool *pool, uint32_t pid, uint32_t tid)
{
    uint32_t own = (uint32_t)tm_running_own_tid(pool, pid, tid);
    return own ? own : TM_THREAD_ID_LIMIT + tid;
}

struct tm_sampled_threads tm_sampled_threads_make(struct tm_pool *pool, uint32_t pid, struct tm_trace_writer *writer)
{
    return (struct tm_sampled_threads){
        .pool = pool, .writer = writer, .pid = pid, .is_in_other_namespace = own_id_of(pool, pid, pid) != pid};
}

struct tm_sampled_thread *tm_sampled_thread(struct tm_sampled_threads *threads, uint32_t tid)
{
    size_t before = TM_COUNT_UP_TO(&threads->list, tid);
    if (before && threads->list.at[before - 1].tid == tid)
        return &threads->list.at[before - 1];
    uint32_t own_tid = threads->is_in_other_namespace ? own_id_of(threads->pool, threads->pid, tid) : tid;
    TM_RESERVE(threads->pool, &threads->list, threads->list.count + 1);
    struct tm_sampled_thread *thread = &threads->list.at[before];
    memmove(thread + 1, thread, (threads->list.count - before) * sizeof *thread);
    threads->list.count++;
    *thread = (struct tm_sampled_thread){.tid = tid, .own_tid = own_tid};
    return thread;
}

void tm_sampled_thread_rename(struct tm_sampled_threads *threads, uint32_t tid, int64_t time, const char *name)
{
    struct tm_sampled_thread *thread = tm_sampled_thread(threads, tid);
    if (strcmp(thread->name, name) == 0)
        return;
    snprintf(thread->name, sizeof thread->name, "%s", name);
    tm_trace_writer_add_thread_name(threads->writer, time, thread->own_tid, name);
}

void tm_sampled_thread_remove(struct tm_sampled_threads *threads, uint32_t tid)
{
    size_t end = TM_COUNT_UP_TO(&threads->list, tid);
    if (!end || threads->list.at[end - 1].tid != tid)
        return;
    struct tm_sampled_thread *thread = &threads->list.at[end - 1];
    tm_release(threads->pool, thread->by_processor.at);
    memmove(thread, thread + 1, (threads->list.count - end) * sizeof *thread);
    threads->list.count--;
}

void tm_sampled_threads_refresh(struct tm_sampled_threads *threads, int64_t time, bool is_start)
{
    struct tm_pool *scratch = tm_pool_child(threads->pool);
    tm_ids tids = {0};
    tm_list_threads(scratch, threads->pid, &tids);
    TM_EACH(const uint32_t, tid, &tids)
        tm_sampled_thread(threads, *tid);
    tm_pool_destroy(scratch);
    for (size_t i = threads->list.count; i--;) {
        uint32_t tid = (uint32_t)threads->list.at[i].tid;
        struct tm_task_status status;
        if (!tm_read_task_status(threads->pid, tid, &status)) {
            tm_sampled_thread_remove(threads, tid);
            continue;
        }
        if (is_start)
            threads->list.at[i].kernel_time = status.kernel_time;
        tm_sampled_thread_rename(threads, tid, time, status.name);
    }
}

bool tm_sampled_thread_accepts(struct tm_sampled_threads *threads, struct tm_sampled_thread *thread, uint32_t processor,
                               uint64_t event_id)
{
    TM_COVER(threads->pool, &thread->by_processor, processor);
    struct tm_thread_turns *turns = &thread->by_processor.at[processor];
    if (!turns->event_id)
        turns->event_id = event_id;
    if (turns->event_id != event_id)
        return false;
    bool is_skipped = turns->skips_next;
    turns->skips_next = false;
    return !is_skipped;
}

void tm_sampled_thread_note_first(struct tm_sampled_threads *threads, struct tm_sampled_thread *thread,
                                  uint32_t processor)
{
    TM_COVER(threads->pool, &thread->by_processor, processor);
    thread->by_processor.at[processor].skips_next = threads->first_samples++ % 2;
}
