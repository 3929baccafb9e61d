#include "normalize/collect/lock_owners.h"

#include "event/clr_runtime.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

enum {
    FIRST_WITH_MANAGED_OWNERS = 11,
    SMALL_ID = 256, /* managed ids count from 1, as the system's do in a container */
};

struct id_key {
    struct tm_process_id process;
    uint32_t id;
};

/* A thread has its managed id from then until the next thread that gets it. */
struct tenure {
    int64_t start;
    uint32_t tid;
};

struct managed_id {
    struct id_key key;
    TM_VEC(struct tenure) tenures; /* in order */
};

struct tm_lock_owners tm_lock_owners_make(struct tm_pool *pool)
{
    return (struct tm_lock_owners){.managed_ids =
                                       tm_table_make(pool, sizeof(struct id_key), sizeof(struct managed_id))};
}

/* A thread that the rundown lists, and whose id no thread was seen to get, is older than the trace. */
void tm_lock_owners_learn(struct tm_session *session, struct tm_lock_owners *owners, const struct tm_event *event)
{
    struct tm_managed_thread thread;
    if (!tm_session_check(session, event, tm_managed_thread_parse(event, &thread)))
        return;
    struct id_key key = {.process = tm_process_of(session, event), .id = thread.id};
    struct managed_id *row = tm_table_put(&owners->managed_ids, &key);
    bool is_older = event->type->rundown && !row->tenures.count;
    TM_PUSH(session->pool, &row->tenures,
            (struct tenure){.start = is_older ? INT64_MIN : event->time, .tid = thread.tid});
}

static uint32_t tid_at(const struct managed_id *row, int64_t time)
{
    size_t begun = 0, end = row->tenures.count;
    while (begun < end) {
        size_t middle = begun + (end - begun) / 2;
        if (row->tenures.at[middle].start <= time)
            begun = middle + 1;
        else
            end = middle;
    }
    return begun ? row->tenures.at[begun - 1].tid : 0;
}

uint32_t tm_lock_owner_tid(const struct tm_session *session, const struct tm_lock_owners *owners,
                           struct tm_process_id process, uint32_t owner, int64_t time)
{
    uint32_t version = tm_summary_process(&session->summary, process)->runtime_major;
    if (version >= FIRST_WITH_MANAGED_OWNERS) {
        const struct managed_id *row =
            tm_table_find(&owners->managed_ids, &(struct id_key){.process = process, .id = owner});
        return row ? tid_at(row, time) : 0;
    }
    /* Outside a container, a managed id is no thread of the process, so taking it for one blames nobody. */
    bool has_small_tids = tm_summary_process(&session->summary, process)->pid < SMALL_ID;
    bool may_be_either = !version && has_small_tids && owner < SMALL_ID;
    return may_be_either ? 0 : owner;
}
