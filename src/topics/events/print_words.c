/* print_words.c: the words for the enumerations in the runtime's and the kernel's events. */
#include "event/catalog.h"
#include "model/gc_table.h"
#include "topics/events/print_fields.h"

#define WORDS(list) .words = (list), .count = TM_COUNT(list)

/* Each list is by value, from 0. */
static const char *const suspension_reasons[] = {
    "SuspendOther",           "SuspendForGC",           "SuspendForAppDomainShutdown",
    "SuspendForCodePitching", "SuspendForShutdown",     "SuspendForDebugger",
    "SuspendForGCPrep",       "SuspendForDebuggerSweep"};
static const char *const segment_types[] = {"SmallObjectHeap", "LargeObjectHeap", "ReadOnlyHeap", "PinnedObjectHeap"};
static const char *const allocation_kinds[] = {"Small", "Large", "Pinned"};
static const char *const handle_kinds[] = {"WeakShort",  "WeakLong",  "Strong",      "Pinned",  "Variable",
                                           "RefCounted", "Dependent", "AsyncPinned", "SizedRef"};
static const char *const mark_roots[] = {"MarkStack",    "MarkFQ",       "MarkHandles",          "MarkOlder",
                                         "MarkSizedRef", "MarkOverflow", "MarkDependentHandles", "MarkNewFQ",
                                         "MarkSteal",    "MarkBGCRoots"};
static const char *const join_times[] = {"Start", "End"};
static const char *const join_types[] = {"LastJoin", "Join", "Restart", "FirstJoin"};
static const char *const pause_modes[] = {"Batch", "Interactive", "LowLatency", "SustainedLowLatency", "NoGC"};
static const char *const adjustment_reasons[] = {"Warmup",       "Initializing",   "RandomMove",
                                                 "ClimbingMove", "ChangePoint",    "Stabilizing",
                                                 "Starvation",   "ThreadTimedOut", "CooperativeBlocking"};
static const char *const contention_kinds[] = {"Managed", "Native"};
static const char *const wait_sources[] = {"Unknown", "MonitorWait"};
static const char *const tail_calls[] = {"OptimizedTailCall", "RecursiveLoop", "HelperAssistedTailCall"};
static const char *const resolution_stages[] = {"FindInLoadContext",
                                                "AssemblyLoadContextLoad",
                                                "ApplicationAssemblies",
                                                "DefaultAssemblyLoadContextFallback",
                                                "ResolveSatelliteAssembly",
                                                "AssemblyLoadContextResolvingEvent",
                                                "AppDomainAssemblyResolveEvent"};
static const char *const path_sources[] = {"ApplicationAssemblies", "AppNativeImagePaths", "AppPaths",
                                           "PlatformResourceRoots", "SatelliteSubdirectory"};
static const char *const runtime_kinds[] = {"None", "DesktopClr", "CoreClr", NULL, "Mono"};
static const char *const sample_types[] = {"Error", "External", "Managed"};
static const char *const thread_states[] = {
    "Initialized", "Ready",      "Running",       "Standby",          "Terminated",
    "Waiting",     "Transition", "DeferredReady", "GateWaitObsolete", "WaitingForProcessInSwap"};
static const char *const wait_reasons[] = {"Executive",        "FreePage",          "PageIn",
                                           "PoolAllocation",   "DelayExecution",    "Suspended",
                                           "UserRequest",      "WrExecutive",       "WrFreePage",
                                           "WrPageIn",         "WrPoolAllocation",  "WrDelayExecution",
                                           "WrSuspended",      "WrUserRequest",     "WrEventPair",
                                           "WrQueue",          "WrLpcReceive",      "WrLpcReply",
                                           "WrVirtualMemory",  "WrPageOut",         "WrRendezvous",
                                           "WrKeyedEvent",     "WrTerminated",      "WrProcessInSwap",
                                           "WrCpuRateControl", "WrCalloutStack",    "WrKernel",
                                           "WrResource",       "WrPushLock",        "WrMutex",
                                           "WrQuantumEnd",     "WrDispatchInt",     "WrPreempted",
                                           "WrYieldExecution", "WrFastMutex",       "WrGuardedMutex",
                                           "WrRundown",        "WrAlertByThreadId", "WrDeferredPreempt",
                                           "WrPhysicalFault"};

static const struct enumeration {
    const char *provider;
    uint32_t event;
    const char *field;
    const char *const *words;
    size_t count;
    const char *(*word_of)(uint32_t value); /* in place of `words` */
} enumerations[] = {
    {.provider = TM_RUNTIME_PROVIDER, .event = 1, .field = "Reason", .word_of = tm_gc_reason_name},
    {.provider = TM_RUNTIME_PROVIDER, .event = 1, .field = "Type", .word_of = tm_gc_type_name},
    {.provider = TM_RUNTIME_PROVIDER, .event = 5, .field = "Type", WORDS(segment_types)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 9, .field = "Reason", WORDS(suspension_reasons)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 10, .field = "AllocationKind", WORDS(allocation_kinds)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 30, .field = "Kind", WORDS(handle_kinds)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 35, .field = "Reason", .word_of = tm_gc_reason_name},
    {.provider = TM_RUNTIME_PROVIDER, .event = 55, .field = "Reason", WORDS(adjustment_reasons)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 81, .field = "ContentionFlags", WORDS(contention_kinds)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 91, .field = "ContentionFlags", WORDS(contention_kinds)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 187, .field = "Sku", WORDS(runtime_kinds)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 188, .field = "TailCallType", WORDS(tail_calls)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 202, .field = "Type", WORDS(mark_roots)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 203, .field = "JoinTime", WORDS(join_times)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 203, .field = "JoinType", WORDS(join_types)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 205, .field = "Reason", .word_of = tm_gc_reason_name},
    {.provider = TM_RUNTIME_PROVIDER, .event = 205, .field = "PauseMode", WORDS(pause_modes)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 292, .field = "Stage", WORDS(resolution_stages)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 296, .field = "Source", WORDS(path_sources)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 301, .field = "WaitSource", WORDS(wait_sources)},
    {.provider = TM_RUNTIME_PROVIDER, .event = 303, .field = "AllocationKind", WORDS(allocation_kinds)},
    {.provider = TM_RUNDOWN_PROVIDER, .event = 187, .field = "Sku", WORDS(runtime_kinds)},
    {.provider = TM_SAMPLER_PROVIDER, .event = 0, .field = "Type", WORDS(sample_types)},
    {.provider = TM_KERNEL_PROVIDER, .event = 0x0524, .field = "OldThreadWaitReason", WORDS(wait_reasons)},
    {.provider = TM_KERNEL_PROVIDER, .event = 0x0524, .field = "OldThreadState", WORDS(thread_states)},
};

const char *tm_enumeration_word(const struct tm_event_type *type, const struct tm_decoded_field *field)
{
    bool is_integer = field->kind == TM_DECODED_UNSIGNED || field->kind == TM_DECODED_SIGNED;
    if (!is_integer || field->unsigned_number > UINT32_MAX) /* as a negative number is too */
        return NULL;
    uint32_t value = (uint32_t)field->unsigned_number;
    for (size_t i = 0; i < TM_COUNT(enumerations); i++) {
        const struct enumeration *row = &enumerations[i];
        if (row->event != type->id || strcmp(row->field, field->name) != 0 ||
            strcmp(row->provider, type->provider) != 0)
            continue;
        if (row->word_of)
            return row->word_of(value);
        return value < row->count ? row->words[value] : NULL;
    }
    return NULL;
}
