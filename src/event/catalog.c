#include "event/catalog.h"

#include <fnmatch.h>
#include <stdio.h>

#include "base/text.h"
#include "event/recorder.h"

#define BY_NAME UINT32_MAX

struct entry {
    uint32_t id;
    const char *name, *alias;
    enum tm_event_kind kind;
};

/* An alias is given only where it is not the name without its slash. */
static const struct entry runtime[] = {
    {1, "GC/Start", NULL, TM_EVENT_GC_START},
    {2, "GC/Stop", "GCEnd", TM_EVENT_GC_END},
    {3, "GC/RestartEEStop", "GCRestartEEEnd", TM_EVENT_RESTART_END},
    {4, "GC/HeapStats", NULL, TM_EVENT_GC_HEAP_STATS},
    {5, "GC/CreateSegment"},
    {6, "GC/FreeSegment"},
    {7, "GC/RestartEEStart", "GCRestartEEBegin"},
    {8, "GC/SuspendEEStop", "GCSuspendEEEnd", TM_EVENT_SUSPEND_END},
    {9, "GC/SuspendEEStart", "GCSuspendEEBegin", TM_EVENT_SUSPEND_BEGIN},
    {10, "GC/AllocationTick", NULL, TM_EVENT_ALLOCATION_TICK},
    {11, "GC/CreateConcurrentThread"},
    {12, "GC/TerminateConcurrentThread"},
    {13, "GC/FinalizersStop", "GCFinalizersEnd"},
    {14, "GC/FinalizersStart", "GCFinalizersBegin"},
    {15, "Type/BulkType", "BulkType", TM_EVENT_TYPES},
    {16, "GC/BulkRootEdge", NULL, TM_EVENT_HEAP_ROOTS},
    {17, "GC/BulkRootConditionalWeakTableElementEdge", NULL, TM_EVENT_HEAP_DEPENDENT_ROOTS},
    {18, "GC/BulkNode", NULL, TM_EVENT_HEAP_NODES},
    {19, "GC/BulkEdge", NULL, TM_EVENT_HEAP_EDGES},
    {20, "GC/SampledObjectAllocation", "GCSampledObjectAllocationHigh", TM_EVENT_ALLOCATION_OBJECTS},
    {21, "GC/BulkSurvivingObjectRanges", NULL, TM_EVENT_GC_SURVIVED},
    {22, "GC/BulkMovedObjectRanges", NULL, TM_EVENT_GC_MOVED},
    {23, "GC/GenerationRange", NULL, TM_EVENT_GC_GENERATION_RANGE},
    {25, "GC/MarkStackRoots"},
    {26, "GC/MarkFinalizeQueueRoots"},
    {27, "GC/MarkHandles"},
    {28, "GC/MarkCards", "GCMarkOlderGenerationRoots"},
    {29, "GC/FinalizeObject", "FinalizeObject"},
    {30, "GC/SetGCHandle", "SetGCHandle", TM_EVENT_HANDLE_SET},
    {31, "GC/DestroyGCHandle", "DestroyGCHandle", TM_EVENT_HANDLE_DESTROYED},
    {32, "GC/SampledObjectAllocation", "GCSampledObjectAllocationLow", TM_EVENT_ALLOCATION_OBJECTS},
    {33, "GC/PinObjectAtGCTime", "PinObjectAtGCTime"},
    {34, "GC/PinPlugAtGCTime"},
    {35, "GC/Triggered", NULL, TM_EVENT_GC_TRIGGERED},
    {36, "GC/BulkRootCCW"},
    {37, "GC/BulkRCW"},
    {38, "GC/BulkRootStaticVar", NULL, TM_EVENT_HEAP_STATIC_ROOTS},
    {39, "GC/DynamicEvent", NULL, TM_EVENT_GC_DYNAMIC},
    {44, "IOThreadCreation/Start", "IOThreadCreate"},
    {45, "IOThreadCreation/Stop", "IOThreadTerminate"},
    {46, "IOThreadRetirement/Start", "IOThreadRetire"},
    {47, "IOThreadRetirement/Stop", "IOThreadUnretire"},
    {50, "ThreadPoolWorkerThread/Start"},
    {51, "ThreadPoolWorkerThread/Stop"},
    {52, "ThreadPoolWorkerThreadRetirement/Start"},
    {53, "ThreadPoolWorkerThreadRetirement/Stop"},
    {54, "ThreadPoolWorkerThreadAdjustment/Sample"},
    {55, "ThreadPoolWorkerThreadAdjustment/Adjustment", NULL, TM_EVENT_POOL_ADJUSTMENT},
    {56, "ThreadPoolWorkerThreadAdjustment/Stats"},
    {57, "ThreadPoolWorkerThread/Wait"},
    {58, "YieldProcessorMeasurement/Info", "YieldProcessorMeasurement"},
    {59, "ThreadPoolMinMaxThreads/Info", "ThreadPoolMinMaxThreads"},
    {60, "ThreadPoolWorkingThreadCount/Start", "ThreadPoolWorkingThreadCount"},
    {61, "ThreadPool/Enqueue"},
    {62, "ThreadPool/Dequeue"},
    {63, "ThreadPool/IOEnqueue"},
    {64, "ThreadPool/IODequeue"},
    {65, "ThreadPool/IOPack"},
    {70, "Thread/Creating"},
    {71, "Thread/Running"},
    {72, "Method/MethodDetails", "MethodDetails"},
    {73, "TypeLoad/Start"},
    {74, "TypeLoad/Stop"},
    {80, "Exception/Start", "ExceptionThrown", TM_EVENT_EXCEPTION},
    {81, "Contention/Start", NULL, TM_EVENT_CONTENTION_START},
    {82, "ClrStack/Walk"},
    {83, "AppDomainResourceManagement/MemAllocated", "AppDomainMemAllocated"},
    {84, "AppDomainResourceManagement/MemSurvived", "AppDomainMemSurvived"},
    {85, "AppDomainResourceManagement/ThreadCreated", "ThreadCreated", TM_EVENT_MANAGED_THREAD},
    {86, "AppDomainResourceManagement/ThreadTerminated", "ThreadTerminated"},
    {87, "AppDomainResourceManagement/DomainEnter", "ThreadDomainEnter"},
    {88, "ILStub/StubGenerated", "ILStubGenerated"},
    {89, "ILStub/StubCacheHit", "ILStubCacheHit"},
    {90, "Contention/LockCreated"},
    {91, "Contention/Stop", NULL, TM_EVENT_CONTENTION_STOP},
    {139, "Method/DCStartVerboseV2", NULL, TM_EVENT_METHOD_AT_START},
    {140, "Method/DCStopVerboseV2", NULL, TM_EVENT_METHOD_AT_END},
    {141, "Method/Load"},
    {142, "Method/Unload"},
    {143, "Method/LoadVerbose", NULL, TM_EVENT_METHOD_LOAD},
    {144, "Method/UnloadVerbose", NULL, TM_EVENT_METHOD_UNLOAD},
    {145, "Method/JittingStarted", NULL, TM_EVENT_JIT_START},
    {146, "Method/MemoryAllocatedForJitCode", "MethodJitMemoryAllocatedForCode"},
    {149, "Loader/ModuleDCStartV2", NULL, TM_EVENT_MODULE_LOAD},
    {150, "Loader/ModuleDCStopV2", NULL, TM_EVENT_MODULE_END},
    {151, "Loader/DomainModuleLoad", "DomainModuleLoad"},
    {152, "Loader/ModuleLoad", "ModuleLoad", TM_EVENT_MODULE_LOAD},
    {153, "Loader/ModuleUnload", "ModuleUnload", TM_EVENT_MODULE_END},
    {154, "Loader/AssemblyLoad", "AssemblyLoad"},
    {155, "Loader/AssemblyUnload", "AssemblyUnload"},
    {156, "Loader/AppDomainLoad", "AppDomainLoad"},
    {157, "Loader/AppDomainUnload", "AppDomainUnload"},
    {159, "Method/R2RGetEntryPoint", "R2RGetEntryPoint"},
    {160, "Method/R2RGetEntryPointStart", "R2RGetEntryPointStart"},
    {181, "StrongNameVerification/Start"},
    {182, "StrongNameVerification/Stop"},
    {183, "AuthenticodeVerification/Start"},
    {184, "AuthenticodeVerification/Stop"},
    {185, "Method/InliningSucceeded", "MethodJitInliningSucceeded"},
    {186, "Method/InliningFailedAnsi", "MethodJitInliningFailedAnsi"},
    {187, "Runtime/Start", "RuntimeInformationStart", TM_EVENT_RUNTIME_INFO},
    {188, "Method/TailCallSucceeded", "MethodJitTailCallSucceeded"},
    {189, "Method/TailCallFailedAnsi", "MethodJitTailCallFailedAnsi"},
    {190, "Method/ILToNativeMap", NULL, TM_EVENT_IL_MAP},
    {191, "Method/TailCallFailed", "MethodJitTailCallFailed"},
    {192, "Method/InliningFailed", "MethodJitInliningFailed"},
    {200, "GC/IncreaseMemoryPressure", "IncreaseMemoryPressure"},
    {201, "GC/DecreaseMemoryPressure", "DecreaseMemoryPressure"},
    {202, "GC/Mark", "GCMarkWithType"},
    {203, "GC/Join"},
    {204, "GC/PerHeapHistory", NULL, TM_EVENT_GC_HEAP_HISTORY},
    {205, "GC/GlobalHeapHistory", NULL, TM_EVENT_GC_GLOBAL_HISTORY},
    {208, "GC/LOHCompact"},
    {209, "GC/FitBucketInfo"},
    {250, "ExceptionCatch/Start"},
    {251, "ExceptionCatch/Stop"},
    {252, "ExceptionFinally/Start"},
    {253, "ExceptionFinally/Stop"},
    {254, "ExceptionFilter/Start"},
    {255, "ExceptionFilter/Stop"},
    {256, "Exception/Stop", "ExceptionThrownStop"},
    {280, "TieredCompilation/Settings"},
    {281, "TieredCompilation/Pause"},
    {282, "TieredCompilation/Resume"},
    {283, "TieredCompilation/BackgroundJitStart"},
    {284, "TieredCompilation/BackgroundJitStop"},
    {290, "AssemblyLoader/Start", "AssemblyLoadStart", TM_EVENT_ASSEMBLY_LOAD_START},
    {291, "AssemblyLoader/Stop", "AssemblyLoadStop", TM_EVENT_ASSEMBLY_LOAD_STOP},
    {292, "AssemblyLoader/ResolutionAttempted", "ResolutionAttempted"},
    {296, "AssemblyLoader/KnownPathProbed", "KnownPathProbed"},
    {300, "ExecutionCheckpoint/ExecutionCheckpoint", "ExecutionCheckpoint"},
    {301, "WaitHandleWait/Start", NULL, TM_EVENT_WAIT_START},
    {302, "WaitHandleWait/Stop", NULL, TM_EVENT_WAIT_STOP},
    {303, "AllocationSampling/AllocationSampled", "AllocationSampled", TM_EVENT_ALLOCATION_RANDOM},
    {0},
};

static const struct entry rundown[] = {
    {0, "ClrStack/Walk"},
    {10, "GC/SettingsRundown"},
    {141, "Method/DCStart"},
    {142, "Method/DCStop", "MethodDCEnd"},
    {143, "Method/DCStartVerbose", NULL, TM_EVENT_METHOD_AT_START},
    {144, "Method/DCStopVerbose", "MethodDCEndVerbose", TM_EVENT_METHOD_AT_END},
    {145, "Method/DCStartComplete", "DCStartComplete"},
    {146, "Method/DCStopComplete", "DCEndComplete"},
    {147, "Method/DCStartInit", "DCStartInit"},
    {148, "Method/DCStopInit", "DCEndInit"},
    {149, "Method/ILToNativeMapDCStart", "MethodDCStartILToNativeMap", TM_EVENT_IL_MAP},
    {150, "Method/ILToNativeMapDCStop", "MethodDCEndILToNativeMap", TM_EVENT_IL_MAP},
    {151, "Loader/DomainModuleDCStart", "DomainModuleDCStart"},
    {152, "Loader/DomainModuleDCStop", "DomainModuleDCEnd"},
    {153, "Loader/ModuleDCStart", "ModuleDCStart", TM_EVENT_MODULE_LOAD},
    {154, "Loader/ModuleDCStop", "ModuleDCEnd", TM_EVENT_MODULE_END},
    {155, "Loader/AssemblyDCStart", "AssemblyDCStart"},
    {156, "Loader/AssemblyDCStop", "AssemblyDCEnd"},
    {157, "Loader/AppDomainDCStart", "AppDomainDCStart"},
    {158, "Loader/AppDomainDCStop", "AppDomainDCEnd"},
    {159, "Loader/ThreadDCStop", "ThreadDC", TM_EVENT_MANAGED_THREAD},
    {187, "Runtime/Start", "RuntimeInformationDCStart", TM_EVENT_RUNTIME_INFO},
    {280, "TieredCompilationRundown/SettingsDCStart"},
    {300, "ExecutionCheckpointRundown/ExecutionCheckpointDCEnd", "ExecutionCheckpointDCEnd"},
    {0},
};

/* .NET Framework before 4.6 has its heap histories here. */
static const struct entry private_runtime[] = {
    {4, "GC/PerHeapHistory", NULL, TM_EVENT_GC_HEAP_HISTORY},
    {5, "GC/GlobalHeapHistory", NULL, TM_EVENT_GC_GLOBAL_HISTORY},
    {0},
};

static const struct entry kernel[] = {
    {0x0000, "EventTrace"},
    {0x0005, "EventTrace/Extension"},
    {0x0008, "EventTrace/RundownComplete"},
    {0x0020, "EventTrace/EndExtension"},
    {0x010A, "DiskIO/Read"},
    {0x010B, "DiskIO/Write"},
    {0x010C, "DiskIO/ReadInit"},
    {0x010D, "DiskIO/WriteInit"},
    {0x010E, "DiskIO/FlushBuffers"},
    {0x010F, "DiskIO/FlushInit"},
    {0x0220, "Memory/HardFault"},
    {0x0262, "VirtualMem/Alloc"},
    {0x0263, "VirtualMem/Free"},
    {0x0301, "Process/Start", NULL, TM_EVENT_PROCESS_START},
    {0x0302, "Process/Stop", NULL, TM_EVENT_PROCESS_LISTED},
    {0x0303, "Process/DCStart", NULL, TM_EVENT_PROCESS_LISTED},
    {0x0304, "Process/DCStop", NULL, TM_EVENT_PROCESS_LISTED},
    {0x030A, "Image/Load", NULL, TM_EVENT_IMAGE_LOAD},
    {0x0320, "Process/PerfCtr"},
    {0x0321, "Process/PerfCtrRundown"},
    {0x0327, "Process/Defunct"},
    {0x0400, "FileIO/Name"},
    {0x0420, "FileIO/FileCreate"},
    {0x0423, "FileIO/FileDelete"},
    {0x0424, "FileIO/FileRundown"},
    {0x0440, "FileIO/Create"},
    {0x0441, "FileIO/Cleanup"},
    {0x0442, "FileIO/Close"},
    {0x0443, "FileIO/Read"},
    {0x0444, "FileIO/Write"},
    {0x0445, "FileIO/SetInfo"},
    {0x0446, "FileIO/Delete"},
    {0x0447, "FileIO/Rename"},
    {0x0448, "FileIO/DirEnum"},
    {0x0449, "FileIO/Flush"},
    {0x044A, "FileIO/QueryInfo"},
    {0x044B, "FileIO/FSControl"},
    {0x044C, "FileIO/OperationEnd"},
    {0x044D, "FileIO/DirNotify"},
    {0x0501, "Thread/Start", NULL, TM_EVENT_THREAD_START},
    {0x0502, "Thread/Stop", NULL, TM_EVENT_THREAD_LISTED},
    {0x0503, "Thread/DCStart", NULL, TM_EVENT_THREAD_LISTED},
    {0x0504, "Thread/DCStop", NULL, TM_EVENT_THREAD_LISTED},
    {0x0524, "Thread/CSwitch", NULL, TM_EVENT_CONTEXT_SWITCH},
    {0x0525, "Thread/CompactCSwitch"},
    {0x0532, "Dispatcher/ReadyThread"},
    {0x0548, "Thread/SetName", NULL, TM_EVENT_THREAD_NAME},
    {0x060A, "TcpIp/Send"},
    {0x060B, "TcpIp/Recv"},
    {0x080A, "UdpIp/Send"},
    {0x080B, "UdpIp/Recv"},
    {0x0F2E, "PerfInfo/Sample", NULL, TM_EVENT_CPU_SAMPLE},
    {0x0F2F, "PerfInfo/PMCSample"},
    {0x0F48, "PerfInfo/SetInterval", NULL, TM_EVENT_SAMPLE_INTERVAL},
    {0x0F49, "PerfInfo/CollectionStart", NULL, TM_EVENT_SAMPLE_INTERVAL},
    {0x0F4A, "PerfInfo/CollectionEnd", NULL, TM_EVENT_SAMPLE_INTERVAL},
    {0x1020, "Heap/Create"},
    {0x1021, "Heap/Alloc", NULL, TM_EVENT_NATIVE_ALLOCATION},
    {0x1022, "Heap/ReAlloc", NULL, TM_EVENT_NATIVE_REALLOCATION},
    {0x1023, "Heap/Destroy", NULL, TM_EVENT_NATIVE_HEAP_DESTROYED},
    {0x1024, "Heap/Free", NULL, TM_EVENT_NATIVE_FREE},
    {0x1402, "Image/Unload", NULL, TM_EVENT_IMAGE_END},
    {0x1403, "Image/DCStart", NULL, TM_EVENT_IMAGE_LOAD},
    {0x1404, "Image/DCStop", NULL, TM_EVENT_IMAGE_END},
    {0x140A, "Image/Load", NULL, TM_EVENT_IMAGE_LOAD},
    {0x1820, "StackWalk/Stack"},
    {0x1823, "StackWalk/KeyDelete"},
    {0x1824, "StackWalk/KeyRundown"},
    {0x1825, "StackWalk/StackKeyKernel"},
    {0x1826, "StackWalk/StackKeyUser"},
    {0},
};

static const struct entry image_ids[] = {
    {0, "ImageID"},
    {36, "ImageID/DbgID_RSDS", NULL, TM_EVENT_IMAGE_PDB},
    {37, "ImageID/DbgID_ILRSDS"},
    {64, "ImageID/FileVersion"},
    {0x100 | 32, "MetaData/EventInfo"},
    {0x100 | 33, "MetaData/EventMapInfo"},
    {0},
};

static const struct entry profiler[] = {
    {1, "ClassIDDefintion", NULL, TM_EVENT_PROFILER_TYPE}, /* so its manifest spells it */
    {10, "ObjectAllocated", NULL, TM_EVENT_PROFILER_ALLOCATION},
    {20, "GC/Start", NULL, TM_EVENT_PROFILER_GC_START},
    {21, "GC/Stop", NULL, TM_EVENT_PROFILER_GC_END},
    {22, "ObjectsMoved", NULL, TM_EVENT_PROFILER_MOVED},
    {23, "ObjectsSurvived", NULL, TM_EVENT_PROFILER_SURVIVED},
    {0},
};

static const struct entry snapshots[] = {
    {100, "Snapshot/Data", NULL, TM_EVENT_SNAPSHOT_DATA},
    {200, "Snapshot/Total", NULL, TM_EVENT_SNAPSHOT_TOTAL},
    {0},
};

static const struct entry sampler[] = {{0, "Thread/Sample", NULL, TM_EVENT_THREAD_SAMPLE}, {0}};
static const struct entry event_pipe[] = {{BY_NAME, "ProcessInfo", NULL, TM_EVENT_PROCESS_INFO}, {0}};

static const struct entry universal_events[] = {
    {BY_NAME, "cpu", NULL, TM_EVENT_UNIVERSAL_CPU},
    {BY_NAME, "cswitch", NULL, TM_EVENT_UNIVERSAL_SWITCH},
    {0},
};

static const struct entry universal_system[] = {
    {BY_NAME, "ExistingProcess", NULL, TM_EVENT_UNIVERSAL_PROCESS_PRESENT},
    {BY_NAME, "ProcessCreate", NULL, TM_EVENT_UNIVERSAL_PROCESS_START},
    {BY_NAME, "ProcessExit", NULL, TM_EVENT_UNIVERSAL_PROCESS_END},
    {BY_NAME, "ProcessMapping", NULL, TM_EVENT_UNIVERSAL_MAPPING},
    {BY_NAME, "ProcessMappingMetadata", NULL, TM_EVENT_UNIVERSAL_MAPPING_METADATA},
    {BY_NAME, "ProcessSymbol", NULL, TM_EVENT_UNIVERSAL_SYMBOL},
    {0},
};

static const struct {
    const char *name;
    const struct entry *entries;
} providers[] = {
    {TM_RUNTIME_PROVIDER, runtime},
    {TM_RUNDOWN_PROVIDER, rundown},
    {TM_PRIVATE_PROVIDER, private_runtime},
    {TM_SAMPLER_PROVIDER, sampler},
    {"Microsoft-DotNETCore-EventPipe", event_pipe},
    {"Universal.Events", universal_events},
    {TM_KERNEL_PROVIDER, kernel},
    {TM_PROFILER_PROVIDER, profiler},
    {TM_SNAPSHOT_PROVIDER, snapshots},
    {TM_IMAGE_ID_PROVIDER, image_ids},
    {"Universal.System", universal_system},
};

void tm_classify(struct tm_pool *pool, struct tm_event_type *type)
{
    type->rundown |= strcmp(type->provider, TM_RUNDOWN_PROVIDER) == 0;
    tm_classify_recorded(type);
    for (size_t i = 0; i < TM_COUNT(providers); i++) {
        if (strcmp(type->provider, providers[i].name) != 0)
            continue;
        for (const struct entry *entry = providers[i].entries; entry->name; entry++) {
            if (entry->id == BY_NAME ? strcmp(entry->name, type->name) == 0 : entry->id == type->id) {
                type->name = entry->name;
                type->alias = entry->alias ? entry->alias : type->alias;
                type->kind = entry->kind;
                return;
            }
        }
    }
    if (!*type->name)
        type->name = tm_format(pool, "EventID(%u)", type->id);
}

/* Slashes do not count, so that GCStart finds GC/Start, and Request/Start finds RequestStart. */
static bool glob_matches(const char *pattern, size_t size, const char *name)
{
    char bare[2][512];
    const char *const from[2] = {pattern, name};
    const size_t sizes[2] = {size, strlen(name)};
    for (size_t side = 0; side < 2; side++) {
        size_t kept = 0;
        for (size_t i = 0; i < sizes[side] && kept + 1 < sizeof bare[side]; i++)
            if (from[side][i] != '/')
                bare[side][kept++] = from[side][i];
        bare[side][kept] = '\0';
    }
    return fnmatch(bare[0], bare[1], FNM_CASEFOLD) == 0;
}

static bool name_matches(const struct tm_event_type *type, const char *pattern)
{
    char number[16];
    snprintf(number, sizeof number, "%u", type->id);
    size_t size = strlen(pattern);
    return glob_matches(pattern, size, type->name) || (type->alias && glob_matches(pattern, size, type->alias)) ||
           strcmp(pattern, number) == 0;
}

bool tm_event_matches(const struct tm_event_type *type, const char *pattern)
{
    const char *slash = strchrnul(pattern, '/');
    if (glob_matches(pattern, (size_t)(slash - pattern), type->provider) && (!*slash || name_matches(type, slash + 1)))
        return true;
    return name_matches(type, pattern);
}
