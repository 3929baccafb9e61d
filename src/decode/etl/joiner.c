#include "decode/etl/joiner.h"

#include "decode/etl/record.h"
#include "decode/etl/waiting.h"

/* A piece comes up to 0.4 s after its owner. A user half can take longer, and is then promised. */
#define PATIENCE INT64_C(2000000000)
enum { MOST_WAITING_BYTES = 48 << 20, KERNEL_STACK_LIMIT = 192, RUNTIME_STACK_LIMIT = 99 };
enum {
    THREAD_START = 0x0501,
    THREAD_AT_END = 0x0504,
    STACK = 0x1820,
    KEY_EVICTED = 0x1823,
    KEY_AT_END,
    KERNEL_KEY,
    USER_KEY
};

enum { SYSTEM_PID = 4 };
/* A stack follows its event closely, so among events of one time the search for an unattributed one may end after this
 * many. */
enum { MOST_OF_ONE_TICK = 1024 };
/* In payloads. */
enum { RUNTIME_FRAME_COUNT_AT = 4, THREAD_ID_AT = 4 };

struct thread {
    uint64_t tid;
    uint64_t last, last_of_runtime;
    struct tm_stack_handle late_user; /* promised to kernel halves that could wait no longer */
    bool listed;                      /* the trace says whose it is */
};

struct key_row {
    uint64_t key, of_user;
    struct tm_stack_handle promise;
};

struct tm_joiner {
    struct tm_stream *stream;
    struct tm_stacks *stacks;
    struct tm_etl_waiting_queue queue;
    struct tm_table threads, keys;
    struct thread *last_thread; /* the row that was put last, so it has not moved */
    int64_t last_unattributed_ticks, last_shared_ticks, last_crowded_out_ticks;
};

struct tm_joiner *tm_joiner_create(struct tm_pool *pool, struct tm_stream *stream)
{
    struct tm_joiner *joiner = TM_NEW(pool, struct tm_joiner);
    *joiner = (struct tm_joiner){
        .stream = stream,
        .stacks = &stream->stacks,
        .queue = tm_etl_waiting_queue_make(pool),
        .last_unattributed_ticks = INT64_MIN,
        .last_shared_ticks = INT64_MIN,
        .last_crowded_out_ticks = INT64_MIN,
        .threads = tm_table_make(pool, sizeof(uint64_t), sizeof(struct thread)),
        .keys = tm_table_make(pool, 2 * sizeof(uint64_t), sizeof(struct key_row)),
    };
    return joiner;
}

static struct tm_etl_waiting *waiting_at(const struct tm_joiner *joiner, uint64_t number)
{
    return tm_etl_waiting_at(&joiner->queue, number);
}

static struct thread *thread_of(struct tm_joiner *joiner, uint32_t tid)
{
    if (!joiner->last_thread || joiner->last_thread->tid != tid)
        joiner->last_thread = tm_table_put(&joiner->threads, &(uint64_t){tid});
    return joiner->last_thread;
}

static struct tm_stack_handle stack_of(struct tm_joiner *joiner, struct tm_etl_waiting *waiting)
{
    if (waiting->kernel.index && !waiting->user.index && !waiting->passed &&
        waiting->event.pid != SYSTEM_PID) { /* System has no user half */
        struct thread *thread = thread_of(joiner, waiting->event.tid);
        if (!thread->late_user.index)
            thread->late_user = tm_stacks_promise(joiner->stacks);
        waiting->user = thread->late_user;
    }
    bool in_kernel = waiting->address >= joiner->stacks->kernel_start;
    if (in_kernel || waiting->kernel.index)
        waiting->kernel = tm_stacks_from(joiner->stacks, waiting->kernel, waiting->address);
    else
        waiting->user = tm_stacks_from(joiner->stacks, waiting->user, waiting->address);
    return tm_stacks_join(joiner->stacks, waiting->kernel, waiting->user);
}

static void release_first(struct tm_joiner *joiner, struct tm_etl_waiting *waiting)
{
    if (!waiting->event.stack.index && waiting->event.tid)
        waiting->event.stack = stack_of(joiner, waiting);
    joiner->stream->consumer.event(joiner->stream->consumer.context, &waiting->event);
    tm_etl_waiting_drop_first(&joiner->queue);
}

/* Hands on what has waited long enough at `time`, and as much more as the queue has no room for. */
static void release_older(struct tm_joiner *joiner, int64_t time)
{
    for (struct tm_etl_waiting *first; (first = waiting_at(joiner, joiner->queue.first));) {
        bool is_due = first->event.time < time - PATIENCE;
        if (!is_due && joiner->queue.bytes <= MOST_WAITING_BYTES)
            return;
        if (!is_due)
            joiner->last_crowded_out_ticks = first->ticks;
        release_first(joiner, first);
    }
}

/* A piece whose event was handed on before its time has come too late. */
static void warn_if_too_late(const struct tm_joiner *joiner, int64_t ticks)
{
    if (ticks <= joiner->last_crowded_out_ticks)
        tm_warn(joiner->stream->notes,
                "over %d MiB of events came between some events and their stacks, so those lack them; record fewer "
                "events",
                MOST_WAITING_BYTES >> 20);
}

void tm_joiner_add(struct tm_joiner *joiner, const struct tm_event *event, int64_t ticks,
                   const struct tm_etl_owner *owner, bool of_runtime)
{
    release_older(joiner, event->time);
    uint64_t number = joiner->queue.end;
    struct tm_etl_waiting *waiting = tm_etl_waiting_add(&joiner->queue, event);
    waiting->ticks = ticks;
    waiting->address = owner->address;
    waiting->previous = 0;
    waiting->kernel = waiting->user = (struct tm_stack_handle){0};
    waiting->passed = false;
    waiting->is_unattributed = !owner->is_on_thread;
    waiting->pid_is_target = owner->pid_is_target;
    waiting->shares_tick = ticks == joiner->last_shared_ticks;
    if (waiting->is_unattributed) {
        joiner->last_unattributed_ticks = ticks;
    } else if (event->tid && event->tid != TM_NO_ID) { /* thread 0 is idle, on all processors at once */
        struct thread *thread = thread_of(joiner, event->tid);
        waiting->previous = thread->last;
        thread->last = number;
        thread->last_of_runtime = of_runtime ? thread->last : thread->last_of_runtime;
    }
}

void tm_joiner_share_tick(struct tm_joiner *joiner, int64_t ticks)
{
    joiner->last_shared_ticks = ticks;
    struct tm_etl_waiting *last = waiting_at(joiner, joiner->queue.end - 1);
    if (last && last->ticks == ticks)
        last->shares_tick = true;
}

void tm_joiner_flush(struct tm_joiner *joiner)
{
    for (struct tm_etl_waiting *first; (first = waiting_at(joiner, joiner->queue.first));)
        release_first(joiner, first);
}

void tm_joiner_skip_runtime_event(struct tm_joiner *joiner, uint32_t tid)
{
    thread_of(joiner, tid)->last_of_runtime = 0;
}

void tm_joiner_runtime_stack(struct tm_joiner *joiner, const struct tm_event *event)
{
    struct thread *thread = thread_of(joiner, event->tid);
    struct tm_etl_waiting *owner = waiting_at(joiner, thread->last_of_runtime);
    thread->last_of_runtime = 0;
    struct tm_cursor in = tm_cursor_at(event->payload, RUNTIME_FRAME_COUNT_AT);
    uint64_t size = tm_read_u32(&in) * (uint64_t)event->pointer_size;
    if (owner && !owner->event.stack.index)
        owner->event.stack = tm_stacks_add(joiner->stacks, tm_read_span(&in, TM_MIN(size, tm_left(&in))),
                                           event->pointer_size, RUNTIME_STACK_LIMIT);
}

/* A half of a stack, which is interned or promised only once something takes it. */
struct half {
    bool present, keyed;
    uint64_t key;
    struct tm_span frames;
    size_t limit;
    struct tm_stack_handle handle;
};

static struct tm_stack_handle handle_of(struct tm_joiner *joiner, struct half *half, bool of_user,
                                        unsigned pointer_size)
{
    if (half->handle.index || !half->present)
        return half->handle;
    if (!half->keyed)
        return half->handle = tm_stacks_add(joiner->stacks, half->frames, pointer_size, half->limit);
    struct key_row *row = tm_table_put(&joiner->keys, (uint64_t[]){half->key, of_user});
    if (!row->promise.index)
        row->promise = tm_stacks_promise(joiner->stacks);
    half->handle = row->promise;
    return half->handle;
}

/* What a piece of a stack says of its event. The processor is that of the piece. */
struct claim {
    int64_t ticks;
    uint32_t pid, tid;
    uint16_t processor;
};

static uint64_t first_after(const struct tm_joiner *joiner, int64_t ticks)
{
    uint64_t low = joiner->queue.first, high = joiner->queue.end;
    while (low < high) {
        uint64_t middle = low + (high - low) / 2;
        if (waiting_at(joiner, middle)->ticks <= ticks)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Returns its number, or 0. A thread may move before its stack is written, so the processor may differ where nothing
 * else speaks against the match. */
static uint64_t find_unattributed(const struct tm_joiner *joiner, struct claim claim)
{
    uint64_t end = first_after(joiner, claim.ticks), on_processor = 0;
    for (uint64_t number = end - 1;; number--) {
        const struct tm_etl_waiting *waiting = waiting_at(joiner, number);
        if (!waiting || waiting->ticks != claim.ticks)
            break;
        if (end - number > MOST_OF_ONE_TICK) {
            tm_warn(joiner->stream->notes,
                    "more than %d events have the same time, so some may lack their stacks; record with a finer clock",
                    MOST_OF_ONE_TICK);
            break;
        }
        if (!waiting->is_unattributed)
            continue;
        if (!waiting->shares_tick || waiting->event.tid == claim.tid)
            return number;
        if (!on_processor && waiting->event.processor == claim.processor)
            on_processor = number;
    }
    return on_processor;
}

static void insert_in_thread(struct tm_joiner *joiner, uint64_t number, struct tm_etl_waiting *waiting)
{
    uint64_t *link = &thread_of(joiner, waiting->event.tid)->last;
    while (*link > number)
        link = &waiting_at(joiner, *link)->previous;
    waiting->previous = *link;
    *link = number;
}

/* An unattributed event joins the thread of its stack. If it was written for someone else, as in an interrupt, it stays
 * theirs and gets only the kernel half, since the user half has nothing to do with it. */
static void attribute_to_thread(struct tm_joiner *joiner, struct claim claim, struct half *kernel,
                                unsigned pointer_size)
{
    uint64_t number = find_unattributed(joiner, claim);
    struct tm_etl_waiting *waiting = waiting_at(joiner, number);
    if (!waiting)
        return;
    struct tm_event *event = &waiting->event;
    waiting->is_unattributed = false;
    bool of_other_thread = event->tid != TM_NO_ID && event->tid != claim.tid;
    bool of_other_process = event->pid != TM_NO_ID && event->pid != claim.pid && !waiting->pid_is_target;
    bool is_for_another = of_other_thread || of_other_process;
    if (!is_for_another) {
        event->tid = claim.tid;
        event->pid = claim.tid ? TM_NO_ID : 0; /* attach() fills it in, as for a sample */
    }
    if (is_for_another || !claim.tid)
        event->stack = handle_of(joiner, kernel, false, pointer_size);
    else
        insert_in_thread(joiner, number, waiting);
}

/* Windows walks the user half once, as the thread leaves the kernel, so it also completes earlier kernel halves. */
static void attach(struct tm_joiner *joiner, struct claim claim, struct half *kernel, struct half *user,
                   unsigned pointer_size)
{
    bool is_promised = !kernel->present && thread_of(joiner, claim.tid)->late_user.index;
    if (!is_promised)
        warn_if_too_late(joiner, claim.ticks);
    if (claim.ticks <= joiner->last_unattributed_ticks)
        attribute_to_thread(joiner, claim, kernel, pointer_size);
    if (!claim.tid)
        return;
    struct thread *thread = thread_of(joiner, claim.tid);
    for (struct tm_etl_waiting *waiting = waiting_at(joiner, thread->last); waiting;
         waiting = waiting_at(joiner, waiting->previous)) {
        bool owns = waiting->ticks == claim.ticks;
        if (waiting->ticks > claim.ticks)
            continue;
        if (!owns && (!user->present || waiting->passed))
            break;
        if (owns && waiting->event.pid == TM_NO_ID && !thread->listed)
            waiting->event.pid = claim.pid;
        if (owns && !waiting->kernel.index)
            waiting->kernel = handle_of(joiner, kernel, false, pointer_size);
        if ((owns || waiting->kernel.index) && !waiting->user.index)
            waiting->user = handle_of(joiner, user, true, pointer_size);
        waiting->passed |= user->present;
    }
    if (user->present && thread->late_user.index) {
        tm_stacks_fulfil(joiner->stacks, thread->late_user, handle_of(joiner, user, true, pointer_size));
        thread->late_user = (struct tm_stack_handle){0};
    }
}

static size_t kernel_bytes(const struct tm_joiner *joiner, struct tm_span frames, unsigned pointer_size)
{
    struct tm_cursor in = tm_cursor_over(frames, 0);
    size_t size = 0;
    while (tm_read_pointer(&in, pointer_size) >= joiner->stacks->kernel_start)
        size += pointer_size;
    return size;
}

static void take_piece(struct tm_joiner *joiner, uint16_t hook, const struct tm_event *event)
{
    struct tm_cursor in = tm_payload(event);
    struct claim claim = {.processor = event->processor};
    claim.ticks = (int64_t)tm_read_u64(&in);
    claim.pid = tm_read_u32(&in);
    claim.tid = tm_read_u32(&in);
    struct half kernel = {0}, user = {0};
    if (hook == STACK) {
        struct tm_span frames = tm_read_rest(&in);
        size_t split = kernel_bytes(joiner, frames, event->pointer_size);
        kernel = (struct half){.present = split > 0, .frames = {frames.data, split}};
        user = (struct half){.present = frames.size - split >= event->pointer_size,
                             .frames = {frames.data + split, frames.size - split},
                             .limit = KERNEL_STACK_LIMIT - split / (event->pointer_size == 4 ? 4 : 8)};
    } else {
        struct half *keyed = hook == USER_KEY ? &user : &kernel;
        *keyed = (struct half){.present = true, .keyed = true, .key = tm_read_pointer(&in, event->pointer_size)};
    }
    if (!in.failed)
        attach(joiner, claim, &kernel, &user, event->pointer_size);
}

/* A key means its next definition, and is then free again. A kernel and a user key may be equal. */
static void define_key(struct tm_joiner *joiner, const struct tm_event *event)
{
    struct tm_cursor in = tm_payload(event);
    uint64_t key = tm_read_pointer(&in, event->pointer_size);
    struct tm_span frames = tm_read_rest(&in);
    struct key_row *row =
        tm_table_find(&joiner->keys, (uint64_t[]){key, !kernel_bytes(joiner, frames, event->pointer_size)});
    if (row && row->promise.index) {
        tm_stacks_fulfil(joiner->stacks, row->promise,
                         tm_stacks_add(joiner->stacks, frames, event->pointer_size, KERNEL_STACK_LIMIT));
        row->promise = (struct tm_stack_handle){0};
    }
}

void tm_joiner_kernel_event(struct tm_joiner *joiner, uint16_t hook, const struct tm_event *event)
{
    if (hook >= STACK && hook <= USER_KEY)
        joiner->stacks->kernel_start = tm_etl_kernel_start(event->pointer_size);
    if (hook == STACK || hook == KERNEL_KEY || hook == USER_KEY) {
        take_piece(joiner, hook, event);
    } else if (hook == KEY_EVICTED || hook == KEY_AT_END) {
        define_key(joiner, event);
    } else if (hook >= THREAD_START && hook <= THREAD_AT_END) {
        struct thread *thread = thread_of(joiner, tm_u32_at(event->payload, THREAD_ID_AT));
        if (hook == THREAD_START)
            *thread = (struct thread){.tid = thread->tid};
        thread->listed = true;
    }
}
