/* perf_tasks.c: collects the processes and threads of a perf recording, as they fork, exec and take names.
 * Each program that a process runs is a process of its own here, since it has its own name and mappings. */
#include "event/system.h"
#include "normalize/session/collector.h"
#include "normalize/session/place.h"

/* Naming a frame may ask each ancestor that was forked without an exec. */
enum { MOST_ANCESTORS = 64 };

struct state {
    bool has_too_many_ancestors;
    const char *main_thread_name;
};

static struct tm_process *process_of(struct tm_session *session, struct tm_thread_id thread)
{
    return tm_summary_process(&session->summary, tm_summary_thread(&session->summary, thread)->process);
}

static size_t count_ancestors(const struct tm_summary *summary, struct tm_process_id id)
{
    size_t count = 0;
    while ((id = tm_summary_process(summary, id)->forked_from).index)
        count++;
    return count;
}

/* False if the child has too many ancestors, and gets only what its parent inherited. */
static bool inherit_mappings(const struct tm_summary *summary, struct tm_process *child, struct tm_process_id parent_id,
                             int64_t time)
{
    const struct tm_process *parent = tm_summary_process(summary, parent_id);
    bool has_room = count_ancestors(summary, parent_id) < MOST_ANCESTORS;
    child->forked_from = has_room ? parent_id : parent->forked_from;
    child->forked_at = has_room ? time : parent->forked_at;
    return has_room;
}

static void take_fork(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_process_table *table = &session->process_table;
    struct tm_fork fork = tm_fork_of(event);
    if (event->pid == TM_NO_ID || fork.parent_pid == TM_NO_ID)
        return;
    struct tm_thread_id parent_id = tm_process_table_thread(table, fork.parent_pid, fork.parent_tid);
    struct tm_thread parent = *tm_summary_thread(&session->summary, parent_id);
    if (event->pid != fork.parent_pid) {
        struct tm_process_id id = tm_process_table_start_process(table, event->pid);
        struct tm_process *child = tm_summary_process(&session->summary, id);
        child->name = parent.name;
        state->has_too_many_ancestors |= !inherit_mappings(&session->summary, child, parent.process, event->time);
    }
    struct tm_thread_id thread = tm_process_table_start_thread(table, event->pid, event->tid);
    tm_summary_thread(&session->summary, thread)->name = parent.name;
}

static void take_name(struct tm_session *session, struct state *state, const struct tm_event *event)
{
    struct tm_task_name said = tm_task_name_of(event);
    if (said.replaces_program && event->pid != TM_NO_ID)
        tm_process_table_start_process(&session->process_table, event->pid);
    struct tm_thread_id thread = tm_thread_of(session, event);
    struct tm_process *process = process_of(session, thread);
    if (said.is_exec)
        process->forked_from = (struct tm_process_id){0};
    if (!said.name.size)
        return;
    const char *name = tm_from_utf8(session->pool, said.name);
    tm_summary_thread(&session->summary, thread)->name = name;
    bool is_main_thread = event->tid == event->pid || process->pid == TM_NO_ID;
    /* The runtime's command line gives a better name than `dotnet`, so in the recorder's files this is the last resort.
     */
    if (session->stream.header.traits.recorder == TM_RECORDER_TRACEMILL)
        state->main_thread_name = is_main_thread ? name : state->main_thread_name;
    else if (is_main_thread || !process->name)
        process->name = name;
}

static void take(struct tm_session *session, void *state, const struct tm_event *event)
{
    if (event->type->kind == TM_EVENT_PERF_FORK)
        take_fork(session, state, event);
    else
        take_name(session, state, event);
}

static void finish(struct tm_session *session, void *context)
{
    const struct state *state = context;
    TM_EACH(struct tm_process, process, &session->summary.processes)
        if (!process->name && process->pid == session->stream.header.pid)
            process->name = state->main_thread_name;
    if (state->has_too_many_ancestors)
        tm_warn(session->stream.notes,
                "processes were forked over more than %d generations without an exec, so code that the later ones "
                "loaded has no names in their children",
                MOST_ANCESTORS);
}

const struct tm_collector tm_perf_task_collector = {
    .state_size = sizeof(struct state),
    .kinds = TM_KINDS(TM_EVENT_PERF_FORK, TM_EVENT_PERF_NAME),
    .take = take,
    .finish = finish,
};
