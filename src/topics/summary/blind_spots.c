#include "topics/summary/blind_spots.h"

#include "model/route_totals.h"
#include "profiles/kinds.h"

static bool has_profile(struct tm_trace *trace, const char *name)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    return tm_has_kind(&context, tm_profile_kind_named(name));
}

static bool has_events(const struct tm_trace *trace, enum tm_event_kind kind)
{
    return tm_result_count(trace->result, kind) > 0;
}

static bool tells_cpu(struct tm_trace *trace)
{
    return tm_trace_has_default_events(trace) || tm_trace_sample_count(trace) || has_profile(trace, "cpu");
}

static bool tells_allocations(struct tm_trace *trace)
{
    return tm_trace_has_default_events(trace) || has_profile(trace, "alloc");
}

static bool tells_pauses(struct tm_trace *trace)
{
    return tm_trace_has_default_events(trace) || trace->summary->has_gc_events || has_events(trace, TM_EVENT_GC_END);
}

static bool tells_contention(struct tm_trace *trace)
{
    return tm_trace_has_default_events(trace) || has_events(trace, TM_EVENT_CONTENTION_START);
}

static bool tells_exceptions(struct tm_trace *trace)
{
    return tm_trace_has_default_events(trace) || has_events(trace, TM_EVENT_EXCEPTION);
}

/* Without a wait for a lock, nobody asks who held it. */
static bool tells_holders(struct tm_trace *trace)
{
    return !has_events(trace, TM_EVENT_CONTENTION_START) || has_profile(trace, "lock-holders");
}

static bool tells_waits(struct tm_trace *trace)
{
    return has_profile(trace, "wall");
}

static bool tells_requests(struct tm_trace *trace)
{
    const struct tm_requests *requests = trace->summary->requests;
    bool has_requests = requests && (requests->count || requests->open_at_end || requests->is_filtered);
    return has_requests && has_events(trace, TM_EVENT_THREAD_SAMPLE);
}

static bool tells_survivors(struct tm_trace *trace)
{
    return has_events(trace, TM_EVENT_GC_SURVIVED) || has_events(trace, TM_EVENT_GC_MOVED) ||
           has_events(trace, TM_EVENT_PROFILER_SURVIVED);
}

static const struct subject {
    const char *words;
    enum tm_recipe_id recipe;
    bool (*is_told)(struct tm_trace *trace);
} subjects[] = {
    {.words = "which code is busy", .recipe = TM_RECIPE_CPU, .is_told = tells_cpu},
    {.words = "what allocates", .recipe = TM_RECIPE_ALLOC, .is_told = tells_allocations},
    {.words = "how long collections pause", .recipe = TM_RECIPE_GC, .is_told = tells_pauses},
    {.words = "whether locks are contended", .recipe = TM_RECIPE_CONTENTION, .is_told = tells_contention},
    {.words = "whether exceptions are thrown", .recipe = TM_RECIPE_EXCEPTIONS, .is_told = tells_exceptions},
    {.words = "who holds the locks", .recipe = TM_RECIPE_LOCK_HOLDERS, .is_told = tells_holders},
    {.words = "what threads wait for", .recipe = TM_RECIPE_WALL, .is_told = tells_waits},
    {.words = "where requests spend their time", .recipe = TM_RECIPE_LATENCY, .is_told = tells_requests},
    {.words = "which code allocates what stays alive", .recipe = TM_RECIPE_LIVE, .is_told = tells_survivors},
};

static void add_spot(struct tm_pool *pool, tm_blind_spots *spots, struct tm_blind_spot spot)
{
    TM_EACH(struct tm_blind_spot, earlier, spots) {
        if (strcmp(earlier->command, spot.command) == 0) {
            earlier->subject = tm_format(pool, "%s, %s", earlier->subject, spot.subject);
            return;
        }
    }
    TM_PUSH(pool, spots, spot);
}

tm_blind_spots tm_find_blind_spots(struct tm_trace *trace)
{
    tm_blind_spots spots = {0};
    if (trace->kind == TM_TRACE_IMPORTED) {
        add_spot(trace->pool, &spots,
                 (struct tm_blind_spot){.subject = "anything but its totals, such as pauses or what changed over time",
                                        .command = tm_recipe_command(trace->pool, TM_RECIPE_CPU, TM_TOOL_TRACEMILL)});
        return spots;
    }
    for (const struct subject *subject = subjects; subject < subjects + TM_COUNT(subjects); subject++)
        if (!subject->is_told(trace))
            add_spot(trace->pool, &spots,
                     (struct tm_blind_spot){.subject = subject->words,
                                            .command = tm_trace_recording_command(trace, subject->recipe)});
    return spots;
}
