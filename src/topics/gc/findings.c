#include "topics/gc/findings.h"

#include <inttypes.h>

#include "base/value.h"
#include "profiles/origins.h"
#include "profiles/trace.h"
#include "transform/rename.h"

enum { NOTABLE_PERCENT = 10, SEVERE_PERCENT = 40, SHOWN_STACKS = 5 };

/* A profile, made ready for questions about one process at a time. */
struct witness {
    const struct tm_profile *profile;
    tm_ids *samples;     /* by process */
    struct tm_view view; /* all processes share it, for what it has learnt about frames */
};

struct heap_witnesses {
    struct witness triggers, allocations;
};

struct search {
    struct tm_pool *pool;
    const bool *has_allocations;        /* by process */
    struct tm_gc_cpu_share *cpu_shares; /* by process */
    struct witness induced;
    struct heap_witnesses large, pinned;
    bool has_several_processes;
    tm_gc_findings findings;
    /* The process that is being searched. */
    struct tm_process_id process_index;
    const struct tm_process *process;
    tm_collections rows;
};

const char *tm_severity_name(enum tm_severity severity)
{
    static const char *const names[] = {
        [TM_SEVERITY_NOTE] = "note", [TM_SEVERITY_WARNING] = "warning", [TM_SEVERITY_SEVERE] = "severe"};
    return names[severity];
}

/* Findings are about all collections, so --request does not narrow their evidence. */
static struct tm_profile *build(struct tm_trace *trace, const char *name, enum tm_origin origin, unsigned heaps)
{
    struct tm_selection selection = {
        .kind = tm_profile_kind_named(name), .name = name, .origin = origin, .heaps = heaps, .of_all_requests = true};
    struct tm_profile_context context = tm_profile_context_of(trace);
    struct tm_error unused; /* the kinds that are asked for here never refuse */
    return selection.kind->build(&context, &selection, &unused);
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

static struct witness witness_of(struct tm_trace *trace, struct tm_profile *profile, bool source_names)
{
    struct tm_pool *pool = trace->pool;
    if (source_names)
        tm_profile_rename(profile);
    struct witness witness = {.profile = profile, .samples = TM_ARRAY(pool, tm_ids, trace->summary->processes.count)};
    witness.view = tm_view_make(pool, profile, (struct tm_view_options){0});
    for (uint32_t i = 0; i < profile->samples.count; i++)
        TM_PUSH(pool, &witness.samples[tm_profile_sample(profile, i)->key.process.index], i);
    return witness;
}

static struct heap_witnesses heap_witnesses_of(struct tm_trace *trace, enum tm_origin triggers, unsigned heap,
                                               bool source_names)
{
    struct witness pauses = witness_of(trace, build(trace, "gc-induced", triggers, 0), source_names);
    return (struct heap_witnesses){.triggers = pauses,
                                   .allocations =
                                       witness_of(trace, build(trace, "alloc", TM_FROM_NOTHING, heap), source_names)};
}

static bool has_samples(const struct search *search, const struct witness *witness)
{
    return witness->samples[search->process_index.index].count;
}

/* Leaves the cause as it is if it has stacks already, or if the profile has none of this process. */
static void offer_stacks(const struct search *search, struct tm_gc_cause *cause, struct witness *witness,
                         const char *title)
{
    if (cause->stacks_title || !has_samples(search, witness))
        return;
    const struct tm_profile *profile = witness->profile;
    struct tm_profile *own = tm_profile_create(profile->tree, profile->name, profile->columns, profile->column_count);
    bool has_stack = false;
    TM_EACH(const uint32_t, index, &witness->samples[search->process_index.index]) {
        const struct tm_sample *sample = tm_profile_sample(profile, *index);
        tm_profile_add(own, (struct tm_sample_key){.stack = sample->key.stack}, sample->values);
        for (struct tm_node_id at = sample->key.stack; at.index && !has_stack;
             at = tm_tree_node(profile->tree, at).parent)
            has_stack = tm_tree_leaf(profile->tree, at).kind != TM_FRAME_MARK;
    }
    if (!has_stack)
        return;
    tm_view_set_profile(&witness->view, own);
    cause->stacks = tm_rank_stacks(&witness->view, SHOWN_STACKS);
    cause->stacks_title = title;
}

/* Only for a profile of which the process has samples, since `top` fails without any. */
static const char *advise_top(const struct search *search, const char *remedy, const char *options, const char *result)
{
    bool needs_process = search->has_several_processes && search->process->pid != UINT32_MAX;
    const char *process = needs_process ? tm_format(search->pool, " --process %" PRIu32, search->process->pid) : "";
    return tm_format(search->pool, "%s; `tracemill top %s%s` %s.", remedy, options, process, result);
}

/* Returns NULL if no collection has the cause. */
static struct tm_gc_cause *sum_cause(const struct search *search, bool (*has_cause)(const struct tm_collection *row))
{
    struct tm_gc_cause *cause = TM_NEW(search->pool, struct tm_gc_cause);
    TM_EACH(const struct tm_collection, row, &search->rows) {
        if (has_cause(row)) {
            cause->count++;
            cause->pause = tm_add(cause->pause, TM_MAX(row->pause, 0));
        }
    }
    return cause->count ? cause : NULL;
}

/* `result` says what the cause's profile shows. */
static void add_cause(struct search *search, const char *kind, const struct tm_gc_cause *cause, const char *result)
{
    struct tm_pool *pool = search->pool;
    struct tm_gc_finding finding = {
        .kind = kind,
        .severity = TM_SEVERITY_WARNING,
        .process = search->process,
        .message = tm_format(pool, "%" PRId64 " of %zu collections %s %s, and paused for %s.", cause->count,
                             search->rows.count, cause->count == 1 ? "was" : "were", cause->how,
                             tm_value_text(pool, tm_ms(cause->pause))),
        .advice = tm_format(pool, "%s.", cause->remedy),
        .cause = cause,
    };
    if (cause->profile)
        finding.advice =
            advise_top(search, cause->remedy, tm_format(pool, "-p %s %s", cause->profile, cause->option), result);
    TM_PUSH(pool, &search->findings, finding);
}

static void find_induced(struct search *search)
{
    struct tm_gc_cause *cause = sum_cause(search, tm_collection_is_induced);
    if (!cause)
        return;
    offer_stacks(search, cause, &search->induced, "The stacks that asked, by pause");
    cause->is_induced = true;
    cause->how = "induced";
    cause->remedy = "remove the calls to GC.Collect";
    cause->profile = cause->stacks_title ? "gc-induced" : NULL;
    cause->option = "--stacks";
    add_cause(search, "induced", cause, "lists them all");
}

/* What is said of the large or the pinned heap. */
struct heap_words {
    bool (*set_off)(const struct tm_collection *row);
    const char *kind, *how, *allocators, *remedy, *option;
};

static bool is_by_large_heap(const struct tm_collection *row)
{
    return tm_reason_in(row->reason, TM_REASONS_LARGE) && !row->by_pinned_heap;
}

static bool is_by_pinned_heap(const struct tm_collection *row)
{
    return row->by_pinned_heap;
}

static const struct heap_words large_words = {
    .set_off = is_by_large_heap,
    .kind = "large-objects",
    .how = "set off by large objects",
    .allocators = "The stacks that allocated large objects",
    .remedy = "reuse buffers of 85,000 bytes or more, as with ArrayPool",
    .option = "--large",
};

static const struct heap_words pinned_words = {
    .set_off = is_by_pinned_heap,
    .kind = "pinned-objects",
    .how = "set off by pinned arrays",
    .allocators = "The stacks that allocated pinned arrays",
    .remedy = "keep and reuse arrays made with pinned: true, since only a full collection frees them",
    .option = "--pinned",
};

static void find_full_heap(struct search *search, const struct heap_words *words, struct heap_witnesses *heap)
{
    struct tm_gc_cause *cause = sum_cause(search, words->set_off);
    if (!cause)
        return;
    offer_stacks(search, cause, &heap->triggers, "The stacks that set them off, by pause");
    offer_stacks(search, cause, &heap->allocations, words->allocators);
    cause->how = words->how;
    cause->remedy = words->remedy;
    cause->profile = has_samples(search, &heap->allocations) ? "alloc" : NULL;
    cause->option = words->option;
    add_cause(search, words->kind, cause, "shows their types");
}

/* The allocator is part of gc_heap too, so only the ways into a collection count. */
static bool is_collector(const char *name)
{
    static const char *const entries[] = {"gc_heap::garbage_collect", "gc_heap::gc1", "gc_heap::gc_thread_function",
                                          "gc_heap::bgc_thread_function", "GCHeap::GarbageCollect"};
    for (size_t i = 0; i < TM_COUNT(entries); i++)
        if (strstr(name, entries[i]))
            return true;
    return strcmp(name, TM_GC_MARK) == 0;
}

static const bool *collecting_stacks(struct tm_pool *pool, const struct tm_stack_tree *tree)
{
    bool *frames = TM_ARRAY(pool, bool, tree->frames.count), *stacks = TM_ARRAY(pool, bool, tree->nodes.count);
    for (uint32_t frame = 0; frame < tree->frames.count; frame++)
        frames[frame] = is_collector(tm_frame_name(tree, frame));
    for (struct tm_node_id stack = {1}; stack.index < tree->nodes.count; stack.index++)
        stacks[stack.index] = stacks[tm_tree_node(tree, stack).parent.index] || frames[tm_tree_node(tree, stack).frame];
    return stacks;
}

/* The result is indexed by process. An estimate from thread samples has marked the pauses. A kernel sample in a pause
 * may lack the collector's names. */
static struct tm_gc_cpu_share *measure_cpu_shares(struct tm_pool *pool, const struct tm_summary *summary,
                                                  const struct tm_profile *cpu, const struct tm_profile *paused_cpu)
{
    const bool *collects = collecting_stacks(pool, cpu->tree);
    struct tm_gc_cpu_share *shares = TM_ARRAY(pool, struct tm_gc_cpu_share, summary->processes.count);
    TM_EACH_ROW(const struct tm_sample, sample, &cpu->samples) {
        struct tm_gc_cpu_share *share = &shares[sample->key.process.index];
        share->total = tm_add(share->total, tm_sample_time(cpu, sample));
        if (collects[sample->key.stack.index])
            share->collecting = tm_add(share->collecting, tm_sample_time(cpu, sample));
    }
    TM_EACH_ROW(const struct tm_sample, sample, &paused_cpu->samples) {
        struct tm_gc_cpu_share *share = &shares[sample->key.process.index];
        if (!collects[sample->key.stack.index])
            share->collecting = tm_add(share->collecting, tm_sample_time(paused_cpu, sample));
    }
    for (struct tm_gc_cpu_share *share = shares; share < shares + summary->processes.count; share++) {
        share->collecting = TM_MIN(share->collecting, share->total); /* the sampling interval may have been corrected */
        share->percent = tm_percent(share->collecting, share->total);
    }
    return shares;
}

static void find_cpu_share(struct search *search)
{
    struct tm_pool *pool = search->pool;
    const struct tm_gc_cpu_share *share = &search->cpu_shares[search->process_index.index];
    if (share->percent < NOTABLE_PERCENT)
        return;
    const char *remedy = "allocate less, or keep less alive";
    const char *advice = search->has_allocations[search->process_index.index]
                             ? advise_top(search, remedy, "-p alloc", "shows what allocates most")
                             : tm_format(pool, "%s.", remedy);
    struct tm_gc_finding finding = {
        .kind = "collector-cpu",
        .severity = share->percent >= SEVERE_PERCENT ? TM_SEVERITY_SEVERE : TM_SEVERITY_WARNING,
        .process = search->process,
        .message = tm_format(pool, "the collector has %.1f%% of the sampled CPU time, %s of %s.", share->percent,
                             tm_value_text(pool, tm_ms(share->collecting)), tm_value_text(pool, tm_ms(share->total))),
        .advice = advice,
        .cpu_share = share,
    };
    TM_PUSH(pool, &search->findings, finding);
}

static const char *describe_growth(struct tm_pool *pool, const char *subject, const struct tm_growth *growth)
{
    return tm_format(pool, "%s keeps growing by %s a second, from %s to %s in the last %s%s.", subject,
                     tm_value_text(pool, tm_bytes(growth->per_second)), tm_value_text(pool, tm_bytes(growth->before)),
                     tm_value_text(pool, tm_bytes(growth->after)),
                     tm_value_text(pool, tm_ms(growth->to - growth->from)),
                     growth->may_be_garbage ? ", without a full collection" : "");
}

static void find_growth(struct search *search, const struct tm_trace *trace)
{
    struct tm_pool *pool = search->pool;
    const struct tm_growth *heap = tm_heap_growth(trace, search->process_index, &search->rows);
    if (heap) {
        struct tm_gc_finding finding = {
            .kind = "heap-growth",
            .severity = TM_SEVERITY_WARNING,
            .process = search->process,
            .message = describe_growth(pool, "the heap after collections", heap),
            .advice = "look for a cache, list or event that is only added to; a heap snapshot shows what holds it.",
            .heap_growth = heap,
        };
        TM_PUSH(pool, &search->findings, finding);
    }
    const struct tm_growth *native = tm_native_growth(trace, search->process_index, &search->rows);
    if (native) {
        struct tm_gc_finding finding = {
            .kind = "native-growth",
            .severity = TM_SEVERITY_WARNING,
            .process = search->process,
            .message = describe_growth(pool, "the memory outside the managed heap", native),
            .advice =
                "look for native memory that is not freed, objects that are not disposed, and threads that pile up.",
            .native_growth = native,
        };
        if (native->assemblies) {
            finding.message =
                tm_format(pool, "%s %" PRId64 " assemblies were loaded.", finding.message, native->assemblies);
            finding.advice = "reuse what generates assemblies, such as an XmlSerializer, or make them collectible.";
        }
        TM_PUSH(pool, &search->findings, finding);
    }
}

static void find_lack(struct search *search, const char *kind, const char *message, const char *command)
{
    struct tm_gc_finding finding = {
        .kind = kind,
        .severity = TM_SEVERITY_NOTE,
        .message = message,
        .advice = tm_format(search->pool, "record them: %s", command),
    };
    TM_PUSH(search->pool, &search->findings, finding);
}

tm_gc_findings tm_find_in_gc(struct tm_trace *trace, const struct tm_collections_by_process *collections,
                             bool source_names)
{
    struct tm_pool *pool = trace->pool;
    const struct tm_summary *summary = trace->summary;
    const struct tm_profile *cpu = build(trace, "cpu", TM_FROM_NOTHING, 0);
    struct search search = {
        .pool = pool,
        .has_allocations = processes_with_allocations(trace),
        .cpu_shares = measure_cpu_shares(pool, summary, cpu, build(trace, "cpu", TM_FROM_PAUSED_CPU_SAMPLES, 0)),
        .induced = witness_of(trace, build(trace, "gc-induced", TM_FROM_NOTHING, 0), source_names),
        .large = heap_witnesses_of(trace, TM_FROM_LARGE_OBJECT_GC, TM_TALLY_LARGE, source_names),
        .pinned = heap_witnesses_of(trace, TM_FROM_PINNED_OBJECT_GC, TM_TALLY_PINNED, source_names),
        .has_several_processes = summary->processes.count > 2, /* the first stands for none */
    };
    TM_EACH(const struct tm_process_id, process, &collections->processes) {
        search.process_index = *process;
        search.process = tm_summary_process(summary, *process);
        search.rows = collections->rows[process->index];
        find_cpu_share(&search);
        find_induced(&search);
        find_full_heap(&search, &large_words, &search.large);
        find_full_heap(&search, &pinned_words, &search.pinned);
        find_growth(&search, trace);
    }
    /* A process that never collected may have counters. */
    search.rows = (tm_collections){0};
    for (struct tm_process_id process = {0}; process.index < summary->processes.count; process.index++) {
        search.process_index = process;
        search.process = tm_summary_process(summary, process);
        if (!collections->rows[process.index].count && tm_process_is_chosen(trace->choice, process))
            find_growth(&search, trace);
    }
    struct tm_profile_context context = tm_profile_context_of(trace);
    if (!trace->collections->count && !tm_result_count(trace->result, TM_EVENT_GC_START))
        find_lack(&search, "no-gc-events", "either no collection happened, or none was recorded.",
                  tm_trace_recording_command(trace, TM_RECIPE_GC_INDUCED));
    if (!tm_has_kind(&context, tm_profile_kind_named("alloc")))
        find_lack(&search, "no-allocation-events", "there are no allocation events, so what fills the heap is unknown.",
                  tm_trace_recording_command(trace, TM_RECIPE_ALLOC));
    if (!cpu->samples.count && !cpu->offered)
        find_lack(&search, "no-cpu-samples", "there are no CPU samples, so the collector's share of them is unknown.",
                  tm_trace_recording_command(trace, TM_RECIPE_CPU));
    return search.findings;
}
