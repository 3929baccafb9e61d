#include "normalize/collect/latency/slices.h"

enum {
    MOST_SLICES = 1024,     /* of one request, since they are searched one by one */
    DEEPEST_NESTING = 4096, /* of the tasks that run inside each other on one thread; likewise */
    WORK_ITEM_DEPTH = 4,    /* a pool thread's outermost frames, down to the first that depends on its work item */
};

/* What a thread was doing when a task's continuation interrupted it. */
struct interruption {
    uint32_t task;
    struct tm_account_ref request;
    struct tm_slice slice;
};

struct tm_thread_work {
    struct tm_account_ref request;
    TM_VEC(struct interruption) interruptions;
    struct {
        struct tm_account_ref request;
        struct tm_slice slice;
        struct tm_stack_handle stack;
        int64_t time;
    } yield;
    bool is_lingering;     /* only samples say that it has not left since its await */
    tm_ids blocking_tasks; /* those that it waits for, as in Task.Wait */
};

static struct tm_thread_work *thread_at(struct tm_slices *slices, struct tm_thread_id id)
{
    TM_COVER(slices->accounts->session->pool, &slices->threads, id.index);
    return &slices->threads.at[id.index];
}

/* Returns the slice as it ended, or a zeroed one if the thread worked for no request. */
static struct tm_slice leave(struct tm_slices *slices, struct tm_thread_id id)
{
    struct tm_thread_work *thread = thread_at(slices, id);
    struct tm_account *account = tm_account_of(slices->accounts, thread->request);
    struct tm_slice *slice = account ? tm_account_slice(account, id) : NULL;
    struct tm_slice ended = {0};
    if (slice) {
        tm_account_charge_slice(account, slice);
        ended = *slice;
        tm_account_leave(account, slice);
    }
    thread->request = thread->yield.request = (struct tm_account_ref){0};
    thread->is_lingering = false;
    return ended;
}

struct tm_slice *tm_slices_join(struct tm_slices *slices, struct tm_account_ref ref, struct tm_slice slice)
{
    leave(slices, slice.thread);
    struct tm_account *account = tm_account_of(slices->accounts, ref);
    if (!account)
        return NULL;
    if (account->slices.count == MOST_SLICES) {
        tm_warn(slices->accounts->session->stream.notes,
                "more than %d threads work for a request at once; latency takes the earliest to have left it",
                MOST_SLICES);
        tm_account_leave(account, account->slices.at);
    }
    thread_at(slices, slice.thread)->request = ref;
    TM_PUSH(slices->accounts->session->pool, &account->slices, slice);
    return &account->slices.at[account->slices.count - 1];
}

/* The thread had not left after all, so the time since its await was spent on it. */
static struct tm_slice *rejoin(struct tm_slices *slices, struct tm_thread_id id)
{
    const struct tm_thread_work *thread = thread_at(slices, id);
    struct tm_account_ref ref = thread->yield.request;
    struct tm_slice *slice = tm_slices_join(slices, ref, thread->yield.slice);
    if (slice)
        tm_account_take_back(tm_account_of(slices->accounts, ref), slice, thread->yield.time);
    return slice;
}

struct tm_slice *tm_slices_confirm(struct tm_slices *slices, struct tm_account_ref ref, struct tm_thread_id id)
{
    const struct tm_account *account = tm_account_of(slices->accounts, ref);
    if (!account)
        return NULL;
    struct tm_thread_work *thread = thread_at(slices, id);
    if (thread->request.serial == ref.serial)
        thread->is_lingering = false;
    bool has_yielded = thread->yield.request.serial == ref.serial;
    return has_yielded ? rejoin(slices, id) : tm_account_slice(account, id);
}

struct tm_account *tm_slices_account(struct tm_slices *slices, struct tm_thread_id id)
{
    return tm_account_of(slices->accounts, thread_at(slices, id)->request);
}

void tm_slices_yield(struct tm_slices *slices, struct tm_thread_id id, const struct tm_event *await)
{
    struct tm_account_ref ref = thread_at(slices, id)->request;
    struct tm_slice slice = leave(slices, id);
    struct tm_thread_work *thread = thread_at(slices, id);
    thread->yield.request = ref;
    thread->yield.slice = slice;
    thread->yield.stack = await->stack;
    thread->yield.time = tm_account_clock(slices->accounts->session, await->time);
}

/* Whether two stacks of a thread start alike. An idle thread's stack is never so deep that it is truncated. */
static bool is_same_work_item(struct tm_slices *slices, struct tm_stack_handle earlier, struct tm_stack_handle sampled)
{
    tm_stacks_frames(&slices->accounts->session->stream.stacks, earlier, &slices->yield_frames);
    tm_stacks_frames(&slices->accounts->session->stream.stacks, sampled, &slices->sampled_frames);
    const tm_addresses *one = &slices->sampled_frames.addresses, *other = &slices->yield_frames.addresses;
    if (slices->sampled_frames.truncated)
        return true;
    if (one->count < WORK_ITEM_DEPTH || other->count < WORK_ITEM_DEPTH)
        return false;
    return memcmp(one->at + one->count - WORK_ITEM_DEPTH, other->at + other->count - WORK_ITEM_DEPTH,
                  WORK_ITEM_DEPTH * sizeof *one->at) == 0;
}

void tm_slices_take_sample(struct tm_slices *slices, struct tm_thread_id id, struct tm_stack_handle stack)
{
    struct tm_thread_work *thread = thread_at(slices, id);
    if (thread->yield.request.serial && is_same_work_item(slices, thread->yield.stack, stack)) {
        rejoin(slices, id);
        thread->is_lingering = true;
    } else if (thread->is_lingering && !is_same_work_item(slices, thread->yield.stack, stack)) {
        leave(slices, id);
    }
    thread->yield.request = (struct tm_account_ref){0};
}

void tm_slices_interrupt(struct tm_slices *slices, struct tm_thread_id id, uint32_t task)
{
    struct tm_thread_work *thread = thread_at(slices, id);
    struct interruption interruption = {.task = task, .request = thread->request};
    interruption.slice = leave(slices, id);
    if (thread->interruptions.count == DEEPEST_NESTING) {
        tm_warn(slices->accounts->session->stream.notes,
                "more than %d tasks are nested on a thread, or lack their ends; latency may miss the time of the "
                "outermost",
                DEEPEST_NESTING);
        thread->interruptions.count = DEEPEST_NESTING / 2;
        memcpy(thread->interruptions.at, thread->interruptions.at + DEEPEST_NESTING / 2,
               DEEPEST_NESTING / 2 * sizeof interruption);
    }
    TM_PUSH(slices->accounts->session->pool, &thread->interruptions, interruption);
}

void tm_slices_end_interruption(struct tm_slices *slices, struct tm_thread_id id, uint32_t task)
{
    struct tm_thread_work *thread = thread_at(slices, id);
    size_t count = thread->interruptions.count;
    while (count && thread->interruptions.at[count - 1].task != task)
        count--;
    if (!count)
        return;
    struct interruption interruption = thread->interruptions.at[count - 1];
    thread->interruptions.count = count - 1;
    interruption.slice.thread = id;
    tm_slices_join(slices, interruption.request, interruption.slice);
}

void tm_slices_begin_blocking(struct tm_slices *slices, struct tm_thread_id id, uint32_t task)
{
    tm_ids *tasks = &thread_at(slices, id)->blocking_tasks;
    TM_PUSH(slices->accounts->session->pool, tasks, task);
}

bool tm_slices_end_blocking(struct tm_slices *slices, struct tm_thread_id id, uint32_t task)
{
    tm_ids *tasks = &thread_at(slices, id)->blocking_tasks;
    if (!tasks->count || tasks->at[tasks->count - 1] != task)
        return false;
    tasks->count--;
    return true;
}
