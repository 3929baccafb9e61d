#include "transform/roots.h"

#include "base/text.h"
#include "model/route_totals.h"
#include "names/frame_name.h"
#include "transform/rekey.h"

struct root_key {
    struct tm_process_id process;
    struct tm_thread_id thread;
};

struct root {
    struct root_key key;
    struct tm_node_id stack;
};

struct rooting {
    unsigned by;
    struct tm_table roots;
    tm_ids path;
    struct tm_text name;
};

static const char *with_id(struct tm_pool *pool, const char *mark, const char *name, uint32_t id)
{
    return id == UINT32_MAX ? tm_format(pool, "%s%s (?)", mark, name) : tm_format(pool, "%s%s (%u)", mark, name, id);
}

static uint32_t label_id(struct tm_profile *profile, uint32_t labels, const char *key, uint32_t id)
{
    return id == UINT32_MAX
               ? labels
               : tm_profile_label(profile, labels,
                                  (struct tm_label){.key = tm_tree_add_text(profile->tree, key), .number = id}, true);
}

static bool label_request(struct tm_profile *profile, struct tm_sample_key *key, void *unused)
{
    const char *name = tm_requests_route(profile->summary->requests, key->route)->name;
    key->labels = tm_profile_label_text(profile, key->labels, "request", name);
    return true;
}

static const char *request_root(struct rooting *rooting, const struct tm_requests *requests, struct tm_route_id route)
{
    if (!tm_route_is_real(route))
        return TM_NO_REQUEST;
    rooting->name.size = 0;
    tm_put(&rooting->name, TM_REQUEST_MARK);
    tm_put(&rooting->name, tm_requests_route(requests, route)->name);
    return tm_text_string(&rooting->name);
}

static bool add_root(struct tm_profile *profile, struct tm_sample_key *key, void *context)
{
    struct rooting *rooting = context;
    struct tm_stack_tree *tree = profile->tree;
    const struct tm_process *process = tm_summary_process(profile->summary, key->process);
    const struct tm_thread *thread = tm_summary_thread(profile->summary, key->thread);
    struct root *root =
        tm_table_put(&rooting->roots, &(struct root_key){.process = key->process, .thread = key->thread});
    bool fresh = !root->stack.index;
    if (rooting->by & TM_BY_PROCESS) {
        if (fresh)
            root->stack = tm_tree_push_named(tree, (struct tm_node_id){0},
                                             with_id(tree->pool, "[process] ", tm_process_name(process), process->pid));
        key->labels = label_id(profile, key->labels, "pid", process->pid);
    }
    if (rooting->by & TM_BY_THREAD) {
        if (fresh)
            root->stack = tm_tree_push_named(tree, root->stack,
                                             with_id(tree->pool, "[thread] ", tm_thread_name(thread), thread->tid));
        key->labels =
            tm_profile_label_text(profile, key->labels, "thread",
                                  tm_frame_name(tree, tm_tree_node(tree, root->stack).frame) + strlen("[thread] "));
    }
    tm_tree_path(tree, key->stack, &rooting->path);
    key->stack = root->stack;
    if (rooting->by & TM_BY_REQUEST)
        key->stack =
            tm_tree_push_named(tree, key->stack, request_root(rooting, profile->summary->requests, key->route));
    TM_EACH(uint32_t, frame, &rooting->path)
        key->stack = tm_tree_push(tree, key->stack, *frame);
    return true;
}

/* Where perf's text has no pids, each thread stands in for its process, and all of them may be of the same one. */
static bool may_be_any_process(const struct tm_summary *summary, struct tm_process_id process)
{
    return summary->traits.recorder == TM_RECORDER_PERF && tm_summary_process(summary, process)->pid == UINT32_MAX;
}

static bool has_several_processes(const struct tm_profile *profile)
{
    const struct tm_sample *first = NULL;
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        if (may_be_any_process(profile->summary, sample->key.process))
            continue;
        if (first && sample->key.process.index != first->key.process.index)
            return true;
        first = sample;
    }
    return false;
}

void tm_profile_add_roots(struct tm_profile *profile, unsigned by)
{
    if (by == TM_BY_DEFAULT && has_several_processes(profile))
        by = TM_BY_PROCESS;
    if (profile->summary->requests)
        tm_profile_rekey(profile, label_request, NULL);
    else
        by &= ~(unsigned)TM_BY_REQUEST;
    if ((profile->has_roots = by & (TM_BY_PROCESS | TM_BY_THREAD | TM_BY_REQUEST)))
        tm_profile_rekey(profile, add_root,
                         &(struct rooting){.by = by,
                                           .name.pool = profile->tree->pool,
                                           .roots = tm_table_make(profile->tree->pool, sizeof(struct root_key),
                                                                  sizeof(struct root))});
}
