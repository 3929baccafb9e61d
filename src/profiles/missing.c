/* missing.c: the errors for a profile that a trace lacks. Each gives the cause, what the trace has, and a next step. */

#include <inttypes.h>

#include "profiles/advice.h"
#include "profiles/allocations.h"
#include "profiles/builder.h"

enum { LONGEST_LIST = 1200 }; /* in bytes */

/* A recorder writes the events of some providers whatever it was asked for. */
static bool was_asked_for(const struct tm_event_count *count)
{
    static const char *const unasked[] = {"Rundown", "EventPipe", "KernelTraceControl", "EventTrace"};
    for (size_t i = 0; i < TM_COUNT(unasked); i++)
        if (strstr(count->provider, unasked[i]) || tm_starts_with(count->name, unasked[i]))
            return false;
    return true;
}

static bool is_more_telling(const struct tm_event_count *count, const struct tm_event_count *other)
{
    return was_asked_for(count) == was_asked_for(other) ? count->count > other->count : was_asked_for(count);
}

/* For a trace that has nothing else. */
static const char *describe_events(const struct tm_result *result)
{
    const struct tm_event_count *commonest = NULL;
    TM_EACH(const struct tm_event_count, count, &result->summary.counts)
        if (!commonest || is_more_telling(count, commonest))
            commonest = count;
    if (!commonest)
        return "no events at all";
    return tm_format(result->pool, "only events such as %s/%s (see `tracemill events`)", commonest->provider,
                     commonest->name);
}

static const char *list_profiles(const struct tm_profile_context *context)
{
    struct tm_text list = {.pool = context->result->pool};
    tm_strings names = tm_present_profiles(context);
    TM_EACH(const char *, name, &names)
        tm_put_item(&list, *name);
    if (context->result->summary.sampled_profile)
        tm_put_item(&list, tm_format(list.pool, TM_EVENT_PROFILE "%s", context->result->summary.sampled_profile));
    if (tm_result_count(context->result, TM_EVENT_GC_END))
        tm_put_item(&list, "collections (see `tracemill gc`)");
    if (!list.size)
        tm_put(&list, describe_events(context->result));
    return tm_text_string(&list);
}

static const char *list_events(const struct tm_result *result)
{
    struct tm_text list = {.pool = result->pool};
    TM_EACH(const struct tm_event_count, count, &result->summary.counts)
        if (list.size < LONGEST_LIST && !strstr(count->provider, "Rundown"))
            tm_put_item(&list, tm_format(result->pool, "%s/%s", count->provider, count->name));
    return tm_text_string(&list);
}

/* The threads that have samples if threads were filtered, or else the processes. */
static const char *list_owners(const struct tm_profile_context *context, const struct tm_profile *profile)
{
    const struct tm_summary *summary = &context->result->summary;
    struct tm_pool *pool = context->result->pool;
    bool by_thread = context->filters_threads;
    bool *is_listed = TM_ARRAY(pool, bool, by_thread ? summary->threads.count : summary->processes.count);
    struct tm_text list = {.pool = pool};
    TM_EACH_ROW(const struct tm_sample, sample, &profile->samples) {
        uint32_t owner = by_thread ? sample->key.thread.index : sample->key.process.index;
        if (is_listed[owner] || list.size >= LONGEST_LIST)
            continue;
        is_listed[owner] = true;
        if (by_thread) {
            const struct tm_thread *thread = tm_summary_thread(summary, sample->key.thread);
            tm_put_item(&list, tm_format(pool, "%s (%u)", tm_thread_name(thread), thread->tid));
        } else {
            const struct tm_process *process = tm_summary_process(summary, sample->key.process);
            tm_put_item(&list, tm_format(pool, "%s (%u)", tm_process_name(process), process->pid));
        }
    }
    return tm_text_string(&list);
}

/* Each `blame_` function sets the error and returns true if it has found the cause. */

static bool blame_filters(const struct tm_profile_context *context, struct tm_selection selection, const char *title,
                          struct tm_error *error)
{
    if (!selection.kind->is_present(context, &selection))
        return false;
    selection.unfiltered = true;
    const struct tm_profile *all = selection.kind->build(context, &selection, error);
    if (!all || !all->samples.count)
        return false;
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                 "the filters leave nothing of the %s profile; it has samples of %s", title, list_owners(context, all));
    return true;
}

static bool blame_gc_filter(const struct tm_profile_context *context, const struct tm_selection *selection,
                            struct tm_error *error)
{
    if (selection->kind->origins[0] != TM_FROM_INDUCED_GC || !tm_gc_filter_is_set(&context->result->options.induced))
        return false;
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                 "the filters leave no induced collection; `tracemill gc --list --reason induced` shows what there is");
    return true;
}

static bool blame_allocation_source(const struct tm_profile_context *context, const struct tm_selection *selection,
                                    const char *title, struct tm_error *error)
{
    if (!selection->kind->is_of_allocations || !selection->origin)
        return false;
    const char *asked = "";
    struct tm_text others = {.pool = context->result->pool};
    for (const struct tm_allocation_source *source = tm_allocation_sources; source->name; source++) {
        struct tm_selection other = *selection;
        other.origin = source->origin;
        if (source->origin == selection->origin)
            asked = source->name;
        else if (selection->kind->is_present(context, &other))
            tm_put_item(&others, source->name);
    }
    if (!others.size)
        return false;
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                 "has no %s profile from the source '%s', only from: %s. Give that to --alloc-source, or leave the "
                 "option out",
                 title, asked, tm_text_string(&others));
    return true;
}

static bool blame_waits(const struct tm_profile_context *context, const struct tm_profile *empty,
                        struct tm_error *error)
{
    if (!empty->offered)
        return false;
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                 "has no cpu profile: all %" PRId64
                 " thread samples are waits; try -p wall, or `tracemill samples` to see why. It has: %s",
                 empty->offered, list_profiles(context));
    return true;
}

static bool blame_time_span(const struct tm_profile_context *context, const char *title, struct tm_error *error)
{
    const struct tm_result *result = context->result;
    if (!result->options.from.given && !result->options.to.given)
        return false;
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET,
                 "has no %s profile between --from and --to; the trace covers %.3f ms, and that part has: %s", title,
                 (double)result->summary.duration / 1e6, list_profiles(context));
    return true;
}

/* A cut has its own warning. Whether the lost part had the profile is unknown, so the advice is the same. */
static const char *extent(const struct tm_profile_context *context)
{
    return context->notes->cut ? " up to where it is cut short" : "";
}

static void advise_recording(const struct tm_profile_context *context, const struct tm_selection *selection,
                             const char *title, struct tm_error *error)
{
    const char *contents = list_profiles(context);
    if (selection->kind->prefix) /* the rest of such a name is an event's */
        contents =
            tm_format(context->result->pool, "%s; its events include %s", contents, list_events(context->result));
    /* A trace does not say which keywords were on. */
    const char *never = selection->kind->never_happened;
    const char *doubt = never ? tm_format(context->result->pool, " Either %s, or that was not recorded.", never) : "";
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no %s profile%s; it has: %s.%s To record it: %s", title,
                 extent(context), contents, doubt, tm_recording_advice(context, selection->kind, selection->name));
}

void tm_explain_no_default(const struct tm_profile_context *context, struct tm_error *error)
{
    if (blame_time_span(context, "default", error))
        return;
    const struct tm_profile_kind *first = &tm_profile_kinds[0];
    tm_strings others = tm_present_profiles(context);
    const char *choice = others.count ? tm_format(context->result->pool, " Try -p %s.", others.at[0]) : "";
    tm_error_set(error, TM_ERROR_MISSING, TM_NO_OFFSET, "has no default profile%s; it has: %s.%s To record %s: %s",
                 extent(context), list_profiles(context), choice, first->name,
                 tm_recording_advice(context, first, first->name));
}

void tm_explain_empty_profile(const struct tm_profile_context *context, const struct tm_selection *selection,
                              const struct tm_profile *empty, struct tm_error *error)
{
    static const char *const heap_words[] = {
        [0] = "",
        [TM_TALLY_LARGE] = "large-object ",
        [TM_TALLY_PINNED] = "pinned-object ",
        [TM_TALLY_LARGE | TM_TALLY_PINNED] = "large-object or pinned-object ",
    };
    struct tm_pool *pool = context->result->pool;
    const char *title = tm_format(pool, "%s%s", heap_words[selection->heaps], selection->name);
    bool has_cause = blame_filters(context, *selection, title, error) || blame_gc_filter(context, selection, error) ||
                     blame_allocation_source(context, selection, title, error) || blame_waits(context, empty, error) ||
                     blame_time_span(context, title, error);
    if (!has_cause)
        advise_recording(context, selection, title, error);
}
