/* thread_names.c: a nettrace has no thread names, so a thread is called after how its stacks start. */
#include "names/frame_name.h"
#include "names/known_frames.h"
#include "names/platform.h"
#include "names/source_name.h"
#include "normalize/naming/namer.h"
#include "normalize/session/session.h"

enum { DEEPEST_START = 4 };

struct frame_facts {
    bool looked_up;
    bool is_launcher;       /* it starts every thread alike, or has no name */
    const char *known_name; /* of the runtime's threads that start with it */
};

/* What one stack suggests. */
struct suggestion {
    bool made;
    const char *known_name;
    uint32_t entry; /* the outermost frame that is not the platform's, or 0 */
    bool is_whole;  /* it starts in a launcher, so it was neither cut nor broken off */
};

struct thread_namer {
    struct tm_session *session;
    struct tm_namer *namer;
    const struct tm_stack_tree *tree;
    bool has_native_frames;
    TM_VEC(struct frame_facts) frames;
    tm_ids path;
};

static bool is_launcher(const struct tm_stack_tree *tree, struct tm_frame frame)
{
    static const char *const others[] = {"ld-", "vmlinux", "libhostfxr", "libhostpolicy"};
    const char *module = tm_tree_text(tree, frame.module);
    for (size_t i = 0; i < TM_COUNT(others); i++)
        if (tm_starts_with(module, others[i]))
            return true;
    return frame.kind != TM_FRAME_CODE || tm_is_c_library(module) || tm_is_native_runtime(module);
}

static struct frame_facts facts_of(struct thread_namer *namer, uint32_t frame)
{
    TM_COVER(namer->session->pool, &namer->frames, frame);
    if (!namer->frames.at[frame].looked_up)
        namer->frames.at[frame] = (struct frame_facts){
            .looked_up = true,
            .is_launcher = namer->has_native_frames && is_launcher(namer->tree, tm_tree_frame(namer->tree, frame)),
            .known_name = tm_known_frame(tm_frame_name(namer->tree, frame)).thread};
    return namer->frames.at[frame];
}

static struct suggestion suggest(struct thread_namer *namer, struct tm_site_id site)
{
    struct suggestion suggestion = {.made = true};
    tm_tree_path(namer->tree, tm_namer_stack(namer->namer, site), &namer->path);
    uint32_t root = namer->path.at[0];
    suggestion.is_whole = facts_of(namer, root).is_launcher && tm_tree_frame(namer->tree, root).kind != TM_FRAME_MARK;
    size_t depth = 0;
    TM_EACH(const uint32_t, frame, &namer->path) {
        struct frame_facts facts = facts_of(namer, *frame);
        if (facts.is_launcher)
            continue;
        if (depth++ == DEEPEST_START || suggestion.known_name)
            break;
        suggestion.known_name = facts.known_name;
        const char *function = (const char *)tm_bare_name(tm_frame_name(namer->tree, *frame)).data;
        if (!suggestion.entry && !tm_is_platform_function(function))
            suggestion.entry = *frame;
    }
    return suggestion;
}

/* For a thread of the whole machine that is none of the runtime's. NULL if nothing tells. */
static const char *name_after(const struct thread_namer *namer, const struct tm_thread *thread, uint32_t entry)
{
    const struct tm_process *process = tm_summary_process(&namer->session->summary, thread->process);
    if (thread->tid == process->pid)
        return process->host_name ? "main" : process->name;
    if (!entry)
        return NULL;
    struct tm_text name = {.pool = namer->session->pool};
    tm_put_source_name(&name, tm_frame_name(namer->tree, entry));
    return (const char *)tm_bare_name(tm_text_string(&name)).data;
}

void tm_name_threads(struct tm_session *session, struct tm_namer *namer, const struct tm_stack_tree *tree)
{
    const struct tm_traits *traits = &session->stream.header.traits;
    if (traits->thread_names)
        return;
    bool has_native_frames =
        traits->recorder == TM_RECORDER_COLLECT_LINUX || tm_session_count(session, TM_EVENT_PERF_CPU);
    struct thread_namer thread_namer = {
        .session = session, .namer = namer, .tree = tree, .has_native_frames = has_native_frames};
    struct suggestion *by_site = TM_ARRAY(session->pool, struct suggestion, session->sites.all.count);
    struct suggestion *by_thread = TM_ARRAY(session->pool, struct suggestion, session->summary.threads.count);
    TM_EACH(const struct tm_tally_key, key, &session->tally.naming_keys) {
        struct tm_thread *thread = tm_summary_thread(&session->summary, key->thread);
        if (!key->thread.index || thread->name)
            continue;
        struct suggestion *suggestion = &by_site[key->site.index];
        if (!suggestion->made)
            *suggestion = suggest(&thread_namer, key->site);
        thread->name = suggestion->known_name;
        struct suggestion *best = &by_thread[key->thread.index];
        if (suggestion->entry && (!best->entry || (suggestion->is_whole && !best->is_whole)))
            *best = *suggestion;
    }
    for (struct tm_thread_id id = {1}; id.index < session->summary.threads.count; id.index++) {
        struct tm_thread *thread = tm_summary_thread(&session->summary, id);
        if (thread_namer.has_native_frames && !thread->name)
            thread->name = name_after(&thread_namer, thread, by_thread[id.index].entry);
    }
}
