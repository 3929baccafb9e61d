#include "normalize/collect/latency/stints.h"

enum {
    MOST_STINTS = 1024,     /* of one request, since they are searched one by one */
    DEEPEST_NESTING = 4096, /* of the tasks that run inside each other on one thread; likewise */
    WORK_ITEM_DEPTH = 4,    /* a pool thread's outermost frames, down to the first that depends on its work item */
};

/* What a thread was doing when a task's continuation interrupted it. */
struct interruption {
    uint32_t task;
    struct tm_account_ref request;
    struct tm_stint stint;
};

struct tm_thread_work {
    struct tm_account_ref request;
    TM_VEC(struct interruption) interruptions;
    struct {
        struct tm_account_ref request;
        struct tm_stint stint;
        struct tm_stack_handle stack;
        int64_t time;
    } parting;
    bool is_lingering;     /* only samples say that it has not left since its await */
    tm_ids blocking_tasks; /* those that it waits for, as in Task.Wait */
};

static struct tm_thread_work *thread_at(struct tm_stints *stints, struct tm_thread_id id)
{
    TM_COVER(stints->ledger->session->pool, &stints->threads, id.index);
    return &stints->threads.at[id.index];
}

/* Returns the stint as it ended, or a zeroed one if the thread worked for no request. */
static struct tm_stint leave(struct tm_stints *stints, struct tm_thread_id id)
{
    struct tm_thread_work *thread = thread_at(stints, id);
    struct tm_account *account = tm_ledger_account(stints->ledger, thread->request);
    struct tm_stint *stint = account ? tm_account_stint(account, id) : NULL;
    struct tm_stint ended = {0};
    if (stint) {
        tm_account_settle(account, stint);
        ended = *stint;
        tm_account_leave(account, stint);
    }
    thread->request = thread->parting.request = (struct tm_account_ref){0};
    thread->is_lingering = false;
    return ended;
}

struct tm_stint *tm_stints_join(struct tm_stints *stints, struct tm_account_ref ref, struct tm_stint stint)
{
    leave(stints, stint.thread);
    struct tm_account *account = tm_ledger_account(stints->ledger, ref);
    if (!account)
        return NULL;
    if (account->stints.count == MOST_STINTS) {
        tm_warn(stints->ledger->session->stream.notes,
                "more than %d threads work for a request at once; latency takes the earliest to have left it",
                MOST_STINTS);
        tm_account_leave(account, account->stints.at);
    }
    thread_at(stints, stint.thread)->request = ref;
    TM_PUSH(stints->ledger->session->pool, &account->stints, stint);
    return &account->stints.at[account->stints.count - 1];
}

/* The thread had not left after all, so the time since its await was spent on it. */
static struct tm_stint *rejoin(struct tm_stints *stints, struct tm_thread_id id)
{
    const struct tm_thread_work *thread = thread_at(stints, id);
    struct tm_account_ref ref = thread->parting.request;
    struct tm_stint *stint = tm_stints_join(stints, ref, thread->parting.stint);
    if (stint) {
        struct tm_account *account = tm_ledger_account(stints->ledger, ref);
        stint->owed = TM_MIN(account->owed, account->time - thread->parting.time);
        account->owed -= stint->owed;
    }
    return stint;
}

struct tm_stint *tm_stints_confirm(struct tm_stints *stints, struct tm_account_ref ref, struct tm_thread_id id)
{
    const struct tm_account *account = tm_ledger_account(stints->ledger, ref);
    if (!account)
        return NULL;
    struct tm_thread_work *thread = thread_at(stints, id);
    if (thread->request.serial == ref.serial)
        thread->is_lingering = false;
    bool has_parted = thread->parting.request.serial == ref.serial;
    return has_parted ? rejoin(stints, id) : tm_account_stint(account, id);
}

struct tm_account *tm_stints_account(struct tm_stints *stints, struct tm_thread_id id)
{
    return tm_ledger_account(stints->ledger, thread_at(stints, id)->request);
}

void tm_stints_part(struct tm_stints *stints, struct tm_thread_id id, const struct tm_event *await)
{
    struct tm_account_ref ref = thread_at(stints, id)->request;
    struct tm_stint stint = leave(stints, id);
    struct tm_thread_work *thread = thread_at(stints, id);
    thread->parting.request = ref;
    thread->parting.stint = stint;
    thread->parting.stack = await->stack;
    thread->parting.time = tm_account_clock(stints->ledger->session, await->time);
}

/* Whether two stacks of a thread start alike. An idle thread's stack is never so deep that it is truncated. */
static bool is_same_work_item(struct tm_stints *stints, struct tm_stack_handle earlier, struct tm_stack_handle sampled)
{
    tm_stacks_frames(&stints->ledger->session->stream.stacks, earlier, &stints->parting_frames);
    tm_stacks_frames(&stints->ledger->session->stream.stacks, sampled, &stints->sampled_frames);
    const tm_addresses *one = &stints->sampled_frames.addresses, *other = &stints->parting_frames.addresses;
    if (stints->sampled_frames.truncated)
        return true;
    if (one->count < WORK_ITEM_DEPTH || other->count < WORK_ITEM_DEPTH)
        return false;
    return memcmp(one->at + one->count - WORK_ITEM_DEPTH, other->at + other->count - WORK_ITEM_DEPTH,
                  WORK_ITEM_DEPTH * sizeof *one->at) == 0;
}

void tm_stints_take_sample(struct tm_stints *stints, struct tm_thread_id id, struct tm_stack_handle stack)
{
    struct tm_thread_work *thread = thread_at(stints, id);
    if (thread->parting.request.serial && is_same_work_item(stints, thread->parting.stack, stack)) {
        rejoin(stints, id);
        thread->is_lingering = true;
    } else if (thread->is_lingering && !is_same_work_item(stints, thread->parting.stack, stack)) {
        leave(stints, id);
    }
    thread->parting.request = (struct tm_account_ref){0};
}

void tm_stints_interrupt(struct tm_stints *stints, struct tm_thread_id id, uint32_t task)
{
    struct tm_thread_work *thread = thread_at(stints, id);
    struct interruption interruption = {.task = task, .request = thread->request};
    interruption.stint = leave(stints, id);
    if (thread->interruptions.count == DEEPEST_NESTING) {
        tm_warn(stints->ledger->session->stream.notes,
                "more than %d tasks are nested on a thread, or lack their ends; latency may miss the time of the "
                "outermost",
                DEEPEST_NESTING);
        thread->interruptions.count = DEEPEST_NESTING / 2;
        memcpy(thread->interruptions.at, thread->interruptions.at + DEEPEST_NESTING / 2,
               DEEPEST_NESTING / 2 * sizeof interruption);
    }
    TM_PUSH(stints->ledger->session->pool, &thread->interruptions, interruption);
}

void tm_stints_end_interruption(struct tm_stints *stints, struct tm_thread_id id, uint32_t task)
{
    struct tm_thread_work *thread = thread_at(stints, id);
    size_t count = thread->interruptions.count;
    while (count && thread->interruptions.at[count - 1].task != task)
        count--;
    if (!count)
        return;
    struct interruption interruption = thread->interruptions.at[count - 1];
    thread->interruptions.count = count - 1;
    interruption.stint.thread = id;
    tm_stints_join(stints, interruption.request, interruption.stint);
}

void tm_stints_begin_blocking(struct tm_stints *stints, struct tm_thread_id id, uint32_t task)
{
    tm_ids *tasks = &thread_at(stints, id)->blocking_tasks;
    TM_PUSH(stints->ledger->session->pool, tasks, task);
}

bool tm_stints_end_blocking(struct tm_stints *stints, struct tm_thread_id id, uint32_t task)
{
    tm_ids *tasks = &thread_at(stints, id)->blocking_tasks;
    if (!tasks->count || tasks->at[tasks->count - 1] != task)
        return false;
    tasks->count--;
    return true;
}
