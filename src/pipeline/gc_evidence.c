#include "pipeline/gc_evidence.h"

#include "profiles/origins.h"
#include "profiles/trace.h"
#include "transform/rename.h"

/* Findings are about all collections, so --request does not narrow their evidence. */
static struct tm_profile *build(struct tm_trace *trace, const char *name, enum tm_origin origin, unsigned heaps)
{
    struct tm_selection selection = {
        .kind = tm_profile_kind_named(name), .name = name, .origin = origin, .heaps = heaps, .of_all_requests = true};
    struct tm_profile_context context = tm_profile_context_of(trace);
    struct tm_error unused; /* the kinds that are asked for here never refuse */
    return selection.kind->build(&context, &selection, &unused);
}

static const struct tm_profile *named(struct tm_profile *profile, bool source_names)
{
    if (source_names)
        tm_profile_rename(profile);
    return profile;
}

static struct tm_heap_evidence gather_heap(struct tm_trace *trace, enum tm_origin triggers, unsigned heap,
                                           bool source_names)
{
    struct tm_heap_evidence evidence;
    evidence.triggers = named(build(trace, "gc-induced", triggers, 0), source_names);
    evidence.allocations = named(build(trace, "alloc", TM_FROM_NOTHING, heap), source_names);
    return evidence;
}

static const bool *processes_with_allocations(struct tm_trace *trace)
{
    struct tm_profile_context context = tm_profile_context_of(trace);
    struct tm_selection selection = {.kind = tm_profile_kind_named("alloc")};
    size_t count = trace->summary->processes.count;
    bool *has_allocations = TM_ARRAY(trace->pool, bool, count);
    for (struct tm_process_id process = {0}; process.index < count; process.index++)
        has_allocations[process.index] = tm_origin_for(&context, &selection, process) != TM_FROM_NOTHING;
    return has_allocations;
}

struct tm_gc_evidence tm_gather_gc_evidence(struct tm_trace *trace, bool source_names)
{
    struct tm_gc_evidence evidence = {.cpu = build(trace, "cpu", TM_FROM_NOTHING, 0)};
    evidence.paused_cpu = build(trace, "cpu", TM_FROM_PAUSED_CPU_SAMPLES, 0);
    evidence.induced = named(build(trace, "gc-induced", TM_FROM_NOTHING, 0), source_names);
    evidence.large = gather_heap(trace, TM_FROM_LARGE_OBJECT_GC, TM_TALLY_LARGE, source_names);
    evidence.pinned = gather_heap(trace, TM_FROM_PINNED_OBJECT_GC, TM_TALLY_PINNED, source_names);
    evidence.has_allocations = processes_with_allocations(trace);
    evidence.heap_decisions = &trace->result->heap_decisions;
    if (!trace->collections->count && !tm_result_count(trace->result, TM_EVENT_GC_START))
        evidence.record_collections = tm_trace_recording_command(trace, "gc-induced");
    struct tm_profile_context context = tm_profile_context_of(trace);
    if (!tm_has_kind(&context, tm_profile_kind_named("alloc")))
        evidence.record_allocations = tm_trace_recording_command(trace, "alloc");
    if (!evidence.cpu->samples.count && !evidence.cpu->offered)
        evidence.record_cpu = tm_trace_recording_command(trace, "cpu");
    return evidence;
}
