#include "normalize/session/clock_log.h"

#include "base/number.h"

/* About 25 MB: all of some minutes of a service. */
enum { MOST_ITEMS = 1 << 19, FIRST_GRAIN = 20000000 };
/* A thread that is seen at so many sites while its clock stands still is not waited for any longer. */
enum { MOST_OPEN_STAYS = 4096 };

/* A stay that belongs to no reading yet. */
struct open_stay {
    struct tm_stay stay;
    int64_t end;
};

/* A sample stands for the time before it, so a reading stays open until its thread's next sample. */
struct tm_clocked_thread {
    uint32_t clock; /* the index plus one, or 0 */
    bool is_listed; /* among its process's `sampled` */
    bool has_open_reading;
    struct tm_clock_reading open_reading;
    TM_VEC(struct open_stay) open_stays;
    int64_t last_seen;
};

struct tm_clocked_process {
    bool has_clocks;
    struct tm_clocked_thread ended;
    tm_ids sampled; /* threads that may have open stays */
    int64_t last_round, round_before;
};

struct tm_clock_log *tm_clock_log_create(struct tm_pool *pool, int64_t from, int64_t to)
{
    struct tm_clock_log *log = TM_NEW(pool, struct tm_clock_log);
    *log = (struct tm_clock_log){.pool = pool, .from = from, .to = to};
    return log;
}

bool tm_has_clocks(const struct tm_clock_log *log, struct tm_process_id process)
{
    return log && process.index < log->processes.count && log->processes.at[process.index].has_clocks;
}

/* Adds to the clock's last reading. */
static void add_stay(struct tm_pool *pool, struct tm_clock *clock, struct tm_stay stay)
{
    TM_PUSH(pool, &clock->stays, stay);
    clock->readings.at[clock->readings.count - 1].stay_count++;
}

static int by_place(const void *left, const void *right, void *unused)
{
    const struct tm_stay *a = left, *b = right;
    if (a->site.index != b->site.index)
        return TM_COMPARE(a->site.index, b->site.index);
    if (a->thread.index != b->thread.index)
        return TM_COMPARE(a->thread.index, b->thread.index);
    return TM_COMPARE(a->is_pause, b->is_pause);
}

static void join_stays(struct tm_stay *stay, const struct tm_stay *other)
{
    stay->time = tm_add(stay->time, other->time);
    stay->in_span = tm_add(stay->in_span, other->in_span);
    stay->unbroken = tm_add(stay->unbroken, other->unbroken);
    stay->late = tm_add(stay->late, other->late);
    stay->is_external |= other->is_external;
}

/* Leaves the clock's last reading with one stay for each place. */
static void join_equal_stays(struct tm_pool *pool, struct tm_clock *clock)
{
    struct tm_clock_reading *reading = &clock->readings.at[clock->readings.count - 1];
    if (reading->stay_count < 2)
        return;
    struct tm_stay *stays = clock->stays.at + reading->first_stay;
    tm_sort(pool, stays, reading->stay_count, sizeof *stays, by_place, NULL);
    uint32_t last = 0;
    for (uint32_t i = 1; i < reading->stay_count; i++) {
        if (by_place(&stays[last], &stays[i], NULL) == 0)
            join_stays(&stays[last], &stays[i]);
        else
            stays[++last] = stays[i];
    }
    reading->stay_count = last + 1;
    clock->stays.count = reading->first_stay + reading->stay_count;
}

static void begin_reading(struct tm_pool *pool, struct tm_clock *clock, struct tm_clock_reading reading)
{
    reading.first_stay = (uint32_t)clock->stays.count;
    reading.stay_count = 0;
    TM_PUSH(pool, &clock->readings, reading);
}

static void join_readings(struct tm_clock_reading *reading, const struct tm_clock_reading *later)
{
    reading->to = TM_MAX(reading->to, later->to);
    reading->running = tm_add(reading->running, later->running);
    reading->runnable = tm_add(reading->runnable, later->runnable);
    reading->in_span = tm_add(reading->in_span, later->in_span);
}

/* A reading that is joined across an end of the span would blur it. */
static bool may_join(const struct tm_clock_log *log, int64_t from, int64_t to)
{
    bool crosses_span = (from < log->from && to > log->from) || (from < log->to && to > log->to);
    return to - from <= log->grain && !crosses_span;
}

static void coarsen(struct tm_clock_log *log, struct tm_clock *clock)
{
    struct tm_clock joined = {.process = clock->process, .thread = clock->thread};
    for (size_t next = 0; next < clock->readings.count;) {
        size_t first = next++;
        begin_reading(log->pool, &joined, clock->readings.at[first]);
        struct tm_clock_reading *reading = &joined.readings.at[joined.readings.count - 1];
        for (; next < clock->readings.count && may_join(log, reading->from, clock->readings.at[next].to); next++)
            join_readings(reading, &clock->readings.at[next]);
        for (size_t i = first; i < next; i++)
            TM_EACH_STAY(stay, clock, &clock->readings.at[i])
                add_stay(log->pool, &joined, *stay);
        join_equal_stays(log->pool, &joined);
    }
    tm_release(log->pool, clock->readings.at);
    tm_release(log->pool, clock->stays.at);
    *clock = joined;
}

static void keep_bounded(struct tm_clock_log *log)
{
    if (log->size < TM_MAX(MOST_ITEMS, log->size_after_joining + log->size_after_joining / 2))
        return;
    log->grain = TM_MAX(tm_add(log->grain, log->grain), FIRST_GRAIN);
    log->size = 0;
    TM_EACH(struct tm_clock, clock, &log->clocks) {
        coarsen(log, clock);
        log->size += clock->readings.count + clock->stays.count;
    }
    log->size_after_joining = log->size;
}

static int64_t length_in_span(const struct tm_clock_log *log, int64_t from, int64_t to)
{
    from = TM_MAX(from, log->from);
    to = TM_MIN(to, log->to);
    return to > from ? to - from : 0;
}

static int64_t part_of(int64_t amount, int64_t part, int64_t whole)
{
    return part >= whole ? amount : tm_round((double)amount * (double)part / (double)whole);
}

/* Takes from the stay what lies before `time`. */
static struct tm_stay split_off(const struct tm_clock_log *log, struct open_stay *open, int64_t time)
{
    int64_t start = open->end - open->stay.time;
    struct tm_stay part = open->stay;
    part.time = TM_MAX(TM_MIN(open->end, time) - start, 0);
    part.in_span = length_in_span(log, start, start + part.time);
    part.unbroken = part_of(open->stay.unbroken, part.time, open->stay.time);
    part.late = part_of(open->stay.late, part.time, open->stay.time);
    open->stay.late -= part.late;
    open->stay.time -= part.time;
    open->stay.unbroken -= part.unbroken;
    return part;
}

/* Logs a reading, with the thread's open stays up to its end. */
static void close_reading(struct tm_clock_log *log, struct tm_clocked_thread *thread, struct tm_clock_reading reading)
{
    struct tm_clock *clock = &log->clocks.at[thread->clock - 1];
    begin_reading(log->pool, clock, reading);
    size_t kept = 0;
    TM_EACH(struct open_stay, open, &thread->open_stays) {
        struct tm_stay part = split_off(log, open, reading.to);
        if (part.time)
            add_stay(log->pool, clock, part);
        if (open->stay.time)
            thread->open_stays.at[kept++] = *open;
    }
    thread->open_stays.count = kept;
    join_equal_stays(log->pool, clock);
    log->size += 1 + clock->readings.at[clock->readings.count - 1].stay_count;
    keep_bounded(log);
}

/* A clock has no readings while it stands still. */
static void close_idle_time(struct tm_clock_log *log, struct tm_clocked_thread *thread, int64_t end)
{
    int64_t start = end;
    TM_EACH(const struct open_stay, open, &thread->open_stays)
        start = TM_MIN(start, open->end - open->stay.time);
    if (start < end)
        close_reading(log, thread, (struct tm_clock_reading){.from = start, .to = end});
}

static void close_open_reading(struct tm_clock_log *log, struct tm_clocked_thread *thread)
{
    if (!thread->has_open_reading)
        return;
    close_idle_time(log, thread, thread->open_reading.from);
    close_reading(log, thread, thread->open_reading);
    thread->has_open_reading = false;
}

static struct tm_clocked_thread *thread_of(struct tm_clock_log *log, struct tm_process_id process,
                                           struct tm_thread_id id)
{
    TM_COVER(log->pool, &log->threads, id.index);
    struct tm_clocked_thread *thread = id.index ? &log->threads.at[id.index] : &log->processes.at[process.index].ended;
    if (!thread->clock) {
        TM_PUSH(log->pool, &log->clocks, (struct tm_clock){.process = process, .thread = id});
        thread->clock = (uint32_t)log->clocks.count;
    }
    return thread;
}

/* A thread that a whole round has missed has ended. What it did after its last reading goes to the clock of such. */
static void take_over_ended_threads(struct tm_clock_log *log, struct tm_clocked_process *process)
{
    size_t kept = 0;
    TM_EACH(const uint32_t, index, &process->sampled) {
        struct tm_clocked_thread *thread = &log->threads.at[*index];
        if (thread->last_seen >= process->last_round) {
            process->sampled.at[kept++] = *index;
            continue;
        }
        close_open_reading(log, thread);
        close_idle_time(log, thread, process->ended.open_reading.from);
        TM_EACH(const struct open_stay, open, &thread->open_stays)
            TM_PUSH(log->pool, &process->ended.open_stays, *open);
        tm_release(log->pool, thread->open_stays.at);
        *thread = (struct tm_clocked_thread){.clock = thread->clock};
    }
    process->sampled.count = kept;
}

void tm_clock_log_begin_round(struct tm_clock_log *log, struct tm_process_id id, int64_t time)
{
    if (!tm_has_clocks(log, id))
        return;
    struct tm_clocked_process *process = &log->processes.at[id.index];
    if (process->ended.has_open_reading && process->last_round >= process->ended.open_reading.to) {
        take_over_ended_threads(log, process);
        close_open_reading(log, &process->ended);
    }
    process->round_before = process->last_round;
    process->last_round = time;
}

void tm_clock_log_add_reading(struct tm_clock_log *log, struct tm_process_id id, struct tm_thread_id thread_id,
                              struct tm_clock_reading reading)
{
    TM_COVER(log->pool, &log->processes, id.index);
    struct tm_clocked_process *process = &log->processes.at[id.index];
    process->has_clocks = true;
    if (!reading.running || reading.to <= reading.from)
        return;
    reading.in_span =
        part_of(reading.running, length_in_span(log, reading.from, reading.to), reading.to - reading.from);
    struct tm_clocked_thread *thread = thread_of(log, id, thread_id);
    bool is_unsampled = !process->last_round || process->round_before >= thread->open_reading.to;
    if (is_unsampled)
        close_open_reading(log, thread);
    if (thread->has_open_reading)
        join_readings(&thread->open_reading, &reading);
    else
        thread->open_reading = reading;
    thread->has_open_reading = true;
}

void tm_clock_log_add_stay(struct tm_clock_log *log, struct tm_process_id process, struct tm_stay stay, int64_t end)
{
    if (!tm_has_clocks(log, process) || stay.time <= 0)
        return;
    struct tm_clocked_thread *thread = thread_of(log, process, stay.thread);
    struct open_stay *last = thread->open_stays.count ? &thread->open_stays.at[thread->open_stays.count - 1] : NULL;
    if (last && by_place(&last->stay, &stay, NULL) == 0) {
        join_stays(&last->stay, &stay);
        last->end = end;
    } else {
        TM_PUSH(log->pool, &thread->open_stays, (struct open_stay){.stay = stay, .end = end});
    }
    if (stay.is_pause) /* the sample that follows has the time before it */
        return;
    thread->last_seen = end;
    if (!thread->is_listed)
        TM_PUSH(log->pool, &log->processes.at[process.index].sampled, stay.thread.index);
    thread->is_listed = true;
    if (end >= thread->open_reading.to)
        close_open_reading(log, thread);
    if (thread->open_stays.count >= MOST_OPEN_STAYS)
        close_idle_time(log, thread, end);
}

void tm_clock_log_finish(struct tm_clock_log *log)
{
    TM_EACH(struct tm_clocked_process, process, &log->processes) {
        process->last_round = INT64_MAX;
        if (process->ended.has_open_reading)
            take_over_ended_threads(log, process);
        close_open_reading(log, &process->ended);
    }
    TM_EACH(struct tm_clocked_thread, thread, &log->threads) {
        close_open_reading(log, thread);
        if (thread->open_stays.count)
            close_idle_time(log, thread, thread->open_stays.at[thread->open_stays.count - 1].end);
    }
}
