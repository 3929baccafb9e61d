#include "normalize/collect/lock_owners.h"

#include <stdlib.h>

#include "base/text.h"
#include "event/clr_runtime.h"
#include "event/system.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

#define RUNTIME_FOLDER "/Microsoft.NETCore.App/"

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
static void take_thread(struct tm_session *session, struct tm_lock_owners *owners, const struct tm_event *event)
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

/* Returns 0 if the event tells none. A trace of collect-linux has the version only in the runtime's path. */
static uint32_t major_version_in(struct tm_session *session, const struct tm_event *event)
{
    struct tm_runtime_info info;
    if (event->type->kind == TM_EVENT_RUNTIME_INFO)
        return tm_runtime_info_parse(event, &info) ? info.version[0] : 0;
    struct tm_mapping mapping;
    if (!tm_mapping_parse(event, &mapping))
        return 0;
    const char *path = tm_from_utf8(session->pool, mapping.path), *folder = strstr(path, RUNTIME_FOLDER);
    if (!folder || !tm_ends_with(path, "/libcoreclr.so"))
        return 0;
    return (uint32_t)strtoul(folder + strlen(RUNTIME_FOLDER), NULL, 10);
}

void tm_lock_owners_learn(struct tm_session *session, struct tm_lock_owners *owners, const struct tm_event *event)
{
    if (event->type->kind == TM_EVENT_MANAGED_THREAD) {
        take_thread(session, owners, event);
        return;
    }
    uint32_t version = major_version_in(session, event);
    if (!version)
        return;
    struct tm_process_id process = tm_process_of(session, event);
    TM_COVER(session->pool, &owners->major_versions, process.index);
    owners->major_versions.at[process.index] = version;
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
    uint32_t version = process.index < owners->major_versions.count ? owners->major_versions.at[process.index] : 0;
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
