#include "profiles/latency/reading.h"

#include "base/number.h"
#include "event/async_profiler.h"
#include "profiles/advice.h"

enum { NOTABLE_PERCENT = 5 };

static const struct meaning {
    enum tm_time_kind kind;
    const char *leaf;
} meanings[] = {
    [TM_REQUEST_ON_THREAD] = {.kind = TM_TIME_RUNNING},
    [TM_REQUEST_BLOCKED] = {.kind = TM_TIME_BLOCKED, .leaf = "[blocked]"},
    [TM_REQUEST_PAUSED] = {.kind = TM_TIME_GC, .leaf = TM_GC_MARK},
    [TM_REQUEST_AWAITING] = {.kind = TM_TIME_AWAIT, .leaf = "[await]"},
    [TM_REQUEST_QUEUED] = {.kind = TM_TIME_OTHER, .leaf = "[queued]"},
    [TM_REQUEST_UNSEEN] = {.kind = TM_TIME_OTHER, .leaf = "[unknown]"},
};

struct tm_latency_reader tm_latency_reader_make(const struct tm_profile_context *context,
                                                const struct tm_frame_rules *rules)
{
    return (struct tm_latency_reader){.stacks = {.context = context, .log = context->result->latency},
                                      .judgement = tm_judge_sites(context, rules)};
}

/* A slice that no sample hit was shorter than the sampler's interval, and counts as running. */
static enum tm_request_state state_on_thread(const struct tm_latency_reader *reader, struct tm_place_id id,
                                             struct tm_logical_stack stack)
{
    const struct tm_place *place = tm_latency_place(reader->stacks.log, id);
    if (stack.is_idle || !reader->stacks.log->has_samples)
        return TM_REQUEST_UNSEEN;
    bool is_judged = place->kind == TM_PLACE_SAMPLE && reader->judgement.verdicts[place->site.index];
    if (is_judged && !tm_site_works(&reader->judgement, place->site))
        return TM_REQUEST_BLOCKED;
    return TM_REQUEST_ON_THREAD;
}

struct tm_latency_reading tm_read_latency(struct tm_latency_reader *reader, struct tm_latency_key key)
{
    struct tm_logical_stack stack = tm_logical_stack_of(&reader->stacks, key.place);
    enum tm_request_state state = key.state;
    if (state == TM_REQUEST_ON_THREAD && stack.in_recorder)
        return (struct tm_latency_reading){.kind = TM_TIME_RECORDER, .stack = stack.node, .leaf = TM_RECORDER_MARK};
    if (state == TM_REQUEST_ON_THREAD)
        state = state_on_thread(reader, key.place, stack);
    bool waits_in_call = key.call && (meanings[state].kind == TM_TIME_AWAIT || meanings[state].kind == TM_TIME_BLOCKED);
    bool waits_for_call = key.host && (stack.in_http_client || stack.waits_for_task);
    return (struct tm_latency_reading){
        .kind = meanings[state].kind,
        .stack = stack.node,
        .call = waits_in_call ? tm_interned(&reader->stacks.log->call_names, key.call) : NULL,
        .host = waits_for_call ? tm_interned(&reader->stacks.log->hosts, key.host) : NULL,
        .leaf = meanings[state].leaf,
        .is_unknown = state == TM_REQUEST_UNSEEN};
}

static bool has_runtime_async(const struct tm_summary *summary)
{
    enum { FIRST_VERSION = 11 };
    TM_EACH(const struct tm_process, process, &summary->processes)
        if (process->runtime_major >= FIRST_VERSION)
            return true;
    return false;
}

static const char *missing_events(const struct tm_latency_log *log)
{
    if (!log->has_samples && !log->has_awaits)
        return "no thread samples and no task events";
    if (!log->has_samples)
        return "no thread samples";
    return log->has_awaits ? NULL : "no task events";
}

void tm_warn_of_unknown_latency(const struct tm_profile_context *context, int64_t unknown, int64_t total)
{
    const char *missing = missing_events(context->result->latency);
    const char *command = tm_recipe_command(context->result->pool, TM_RECIPE_LATENCY, context->tool);
    double share = tm_percent(unknown, total);
    bool blames_runtime_async = share >= NOTABLE_PERCENT && !missing && has_runtime_async(&context->result->summary);
    if (blames_runtime_async && !context->result->follows_async_steps)
        tm_warn(
            context->notes,
            "%.1f%% of the requests' time is unknown; the trace lacks the awaits of runtime async. To record them: %s",
            share, command);
    else if (blames_runtime_async)
        tm_warn(context->notes,
                "%.1f%% of the requests' time is unknown; the async profiler loses its last awaits when a recording "
                "stops, so leave out the end with --to, or record for longer",
                share);
    else if (missing && unknown)
        tm_warn(context->notes,
                "has %s, so it is unknown where %.1f%% of the requests' time went. To record the rest: %s", missing,
                share, command);
    else if (share >= NOTABLE_PERCENT)
        tm_warn(context->notes,
                "it is unknown where %.1f%% of the requests' time went: no thread worked for them, and none of their "
                "awaits was logged",
                share);
}
