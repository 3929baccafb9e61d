#include "record/kernel/rings.h"

#include <errno.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/time_units.h"
#include "io/source.h"

enum {
    SMALLEST_RING = 64 << 10,
    LARGEST_RING = 4 << 20,
    MOST_LOCKED = 64 << 20,
    SMALLEST_BATCH = 16 << 20,
    LARGEST_BATCH = 64 << 20,
    RINGS_PER_SECOND = 4, /* so many times may a busy processor fill its ring */
    WAKE_UPS_PER_RING = 4,
};

struct batch {
    uint8_t *bytes;
    size_t size;
};

struct tm_rings {
    tm_ring_list list;
    size_t page_size, ring_size, batch_capacity;
    size_t copy_size;       /* of a stack, as the kernel writes it */
    struct pollfd *watched; /* the rings, and then `stop` */
    int stop;
    pthread_t thread;
    bool has_thread;
    pthread_mutex_t lock; /* for the rings and `filling` */
    struct batch filling, taken;
};

int tm_open_perf_event(const struct perf_event_attr *event, uint32_t tid, int processor)
{
    return (int)syscall(SYS_perf_event_open, event, (pid_t)tid, processor, -1, PERF_FLAG_FD_CLOEXEC);
}

/* Empty if the file cannot be read. */
static void read_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        line[0] = '\0';
    if (file)
        fclose(file);
}

static const char *cause_of(int code)
{
    char level[16];
    read_line("/proc/sys/kernel/perf_event_paranoid", level, sizeof level);
    bool is_denied = code == EACCES || code == EPERM;
    if (is_denied && strtol(level, NULL, 10) > 2 && geteuid() != 0)
        return "kernel.perf_event_paranoid is above 2; lower it to 2, or record as root";
    if (code == EACCES)
        return "they are not allowed on this process; record as its user, or as root";
    if (code == EPERM)
        return "they are denied here; a container needs CAP_PERFMON";
    if (code == EMFILE || code == ENFILE)
        return "they need an open file for each thread on each processor; raise `ulimit -Hn`";
    if (code == ESRCH)
        return "the process has ended";
    if (code == ENOSYS || code == ENOENT || code == ENODEV)
        return "this kernel has none";
    return strerror(code);
}

bool tm_fail_perf_event(int code, struct tm_error *error)
{
    return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET, "%s", cause_of(code));
}

/* The kernel lists them as in `0-3,8`. */
static tm_ring_list list_processors(struct tm_pool *pool)
{
    char line[4096];
    read_line("/sys/devices/system/cpu/online", line, sizeof line);
    if (!line[0])
        snprintf(line, sizeof line, "0-%ld", sysconf(_SC_NPROCESSORS_CONF) - 1);
    tm_ring_list list = {0};
    char *at = line;
    do {
        unsigned long first = strtoul(at, &at, 10);
        unsigned long last = *at == '-' ? strtoul(at + 1, &at, 10) : first;
        for (unsigned long processor = first; processor <= last; processor++)
            TM_PUSH(pool, &list, (struct tm_ring){.processor = (uint32_t)processor, .fd = -1});
    } while (*at++ == ',');
    return list;
}

static void unmap_rings(struct tm_rings *self)
{
    TM_EACH(struct tm_ring, ring, &self->list) {
        if (ring->page)
            munmap(ring->page, self->page_size + self->ring_size);
        if (ring->fd >= 0)
            close(ring->fd);
        ring->page = NULL;
        ring->fd = -1;
    }
}

/* A ring belongs to an idle event on tracemill itself, since one on a thread that has ended wakes poll for ever. */
static bool map_rings(struct tm_rings *self, int clock, bool *needs_less, struct tm_error *error)
{
    struct perf_event_attr owner = {.size = sizeof owner,
                                    .type = PERF_TYPE_SOFTWARE,
                                    .config = PERF_COUNT_SW_DUMMY,
                                    .disabled = true,
                                    .exclude_kernel = true,
                                    .use_clockid = true,
                                    .clockid = clock,
                                    .watermark = true,
                                    .wakeup_watermark = (uint32_t)(self->ring_size / WAKE_UPS_PER_RING)};
    *needs_less = false;
    TM_EACH(struct tm_ring, ring, &self->list) {
        ring->fd = tm_open_perf_event(&owner, 0, (int)ring->processor);
        if (ring->fd < 0)
            return tm_fail_perf_event(errno, error);
        void *memory = mmap(NULL, self->page_size + self->ring_size, PROT_READ | PROT_WRITE, MAP_SHARED, ring->fd, 0);
        *needs_less = memory == MAP_FAILED;
        if (*needs_less)
            return tm_fail(error, TM_ERROR_SYSTEM, TM_NO_OFFSET,
                           "their buffers need more locked memory; raise `ulimit -l` or kernel.perf_event_mlock_kb");
        ring->page = memory;
    }
    return true;
}

/* What may be locked depends on the user's other recordings, so it is found by trying. */
static bool map_largest_rings(struct tm_rings *self, int clock, size_t bytes_per_second, struct tm_error *error)
{
    self->ring_size = SMALLEST_RING;
    while (self->ring_size < TM_MIN(bytes_per_second / RINGS_PER_SECOND, LARGEST_RING) &&
           self->ring_size * self->list.count < MOST_LOCKED)
        self->ring_size *= 2;
    struct tm_error refusal;
    bool needs_less;
    while (!map_rings(self, clock, &needs_less, &refusal)) {
        unmap_rings(self);
        if (!needs_less || self->ring_size == SMALLEST_RING) {
            *error = refusal;
            return false;
        }
        self->ring_size /= 2;
    }
    return true;
}

static void copy_out(const struct tm_rings *self, const struct tm_ring *ring, uint64_t position, void *out, size_t size)
{
    const uint8_t *records = (const uint8_t *)ring->page + self->page_size;
    size_t start = position & (self->ring_size - 1);
    size_t before_end = TM_MIN(size, self->ring_size - start);
    memcpy(out, records + start, before_end);
    memcpy((uint8_t *)out + before_end, records, size - before_end);
}

/* A sample ends in the size of its copy, the copy, and how much of that is filled. One without a copy is shorter. */
static void move_record(struct tm_rings *self, const struct tm_ring *ring, uint64_t position,
                        struct perf_event_header header)
{
    uint8_t *out = self->filling.bytes + self->filling.size;
    uint64_t filled;
    if (header.type == PERF_RECORD_SAMPLE && header.size > self->copy_size) {
        copy_out(self, ring, position + header.size - sizeof filled, &filled, sizeof filled);
        size_t copy_start = header.size - sizeof filled - self->copy_size;
        filled = TM_MIN(filled, self->copy_size) / sizeof filled * sizeof filled;
        copy_out(self, ring, position, out, copy_start + filled);
        memcpy(out + copy_start - sizeof filled, &filled, sizeof filled);
        memcpy(out + copy_start + filled, &filled, sizeof filled);
        header.size = (uint16_t)(copy_start + filled + sizeof filled);
        memcpy(out, &header, sizeof header);
    } else {
        copy_out(self, ring, position, out, header.size);
    }
    self->filling.size += header.size;
}

static void move_ring(struct tm_rings *self, const struct tm_ring *ring)
{
    uint64_t tail = ring->page->data_tail;
    while (tail < ring->head) {
        struct perf_event_header header;
        copy_out(self, ring, tail, &header, sizeof header);
        if (header.size > self->batch_capacity - self->filling.size)
            break;
        move_record(self, ring, tail, header);
        tail += header.size;
    }
    __atomic_store_n(&ring->page->data_tail, tail, __ATOMIC_RELEASE);
}

/* All rings are cut at one moment, so that a sample does not come in an earlier batch than its mapping. */
static void move_all(struct tm_rings *self)
{
    TM_EACH(struct tm_ring, ring, &self->list)
        ring->head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
    TM_EACH(const struct tm_ring, ring, &self->list)
        move_ring(self, ring);
}

static void *keep_rings_empty(void *context)
{
    struct tm_rings *self = context;
    while (!self->watched[self->list.count].revents) {
        if (poll(self->watched, self->list.count + 1, -1) < 0 && errno != EINTR)
            break;
        pthread_mutex_lock(&self->lock);
        move_all(self);
        pthread_mutex_unlock(&self->lock);
    }
    return NULL;
}

static void join_thread(void *context)
{
    struct tm_rings *self = context;
    if (self->has_thread && eventfd_write(self->stop, 1) == 0)
        pthread_join(self->thread, NULL);
    self->has_thread = false;
}

/* The thread takes no signals. If it cannot be had, tm_rings_take alone empties the rings. */
static void start_thread(struct tm_pool *pool, struct tm_rings *self)
{
    self->stop = eventfd(0, EFD_CLOEXEC);
    if (self->stop < 0)
        return;
    tm_close_with(pool, self->stop);
    self->watched = TM_ARRAY(pool, struct pollfd, self->list.count + 1);
    for (size_t i = 0; i < self->list.count; i++)
        self->watched[i] = (struct pollfd){.fd = self->list.at[i].fd, .events = POLLIN};
    self->watched[self->list.count] = (struct pollfd){.fd = self->stop, .events = POLLIN};
    tm_pool_own_thread(pool, join_thread, self);
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    self->has_thread = pthread_create(&self->thread, NULL, keep_rings_empty, self) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
}

static void release(void *context)
{
    struct tm_rings *self = context;
    unmap_rings(self);
    pthread_mutex_destroy(&self->lock);
}

struct tm_rings *tm_rings_open(struct tm_pool *pool, const struct perf_event_attr *event, struct tm_error *error)
{
    struct tm_rings *self = TM_NEW(pool, struct tm_rings);
    self->list = list_processors(pool);
    self->page_size = (size_t)sysconf(_SC_PAGESIZE);
    self->copy_size = event->sample_stack_user;
    pthread_mutex_init(&self->lock, NULL);
    tm_pool_defer(pool, release, self);
    size_t bytes_per_second = self->copy_size * (TM_SECOND / event->sample_period);
    if (!map_largest_rings(self, event->clockid, bytes_per_second, error))
        return NULL;
    /* Only as much of a batch becomes resident as is ever filled. */
    self->batch_capacity = TM_MIN(TM_MAX(bytes_per_second * self->list.count / 2, SMALLEST_BATCH), LARGEST_BATCH);
    self->filling.bytes = tm_resize(pool, NULL, self->batch_capacity, 1);
    self->taken.bytes = tm_resize(pool, NULL, self->batch_capacity, 1);
    start_thread(pool, self);
    return self;
}

const tm_ring_list *tm_rings_list(const struct tm_rings *rings)
{
    return &rings->list;
}

struct tm_span tm_rings_take(struct tm_rings *rings)
{
    pthread_mutex_lock(&rings->lock);
    move_all(rings);
    struct batch full = rings->filling;
    rings->filling = (struct batch){.bytes = rings->taken.bytes};
    pthread_mutex_unlock(&rings->lock);
    rings->taken = full;
    return (struct tm_span){full.bytes, full.size};
}

bool tm_rings_are_half_full(struct tm_rings *rings)
{
    pthread_mutex_lock(&rings->lock);
    size_t size = rings->filling.size;
    pthread_mutex_unlock(&rings->lock);
    return size >= rings->batch_capacity / 2;
}
