// Writes what Microsoft's TraceEvent library reads in a .nettrace or .netperf file.
// Usage: Reference TRACE OUTPUT_PREFIX. The files it writes are described in testdata/README.md.
using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Text.Json;
using Microsoft.Diagnostics.Tracing;
using Microsoft.Diagnostics.Tracing.Analysis;
using Microsoft.Diagnostics.Tracing.Analysis.GC;
using Microsoft.Diagnostics.Tracing.Etlx;
using Microsoft.Diagnostics.Tracing.EventPipe;
using Microsoft.Diagnostics.Tracing.Parsers.Clr;
using TraceLog = Microsoft.Diagnostics.Tracing.Etlx.TraceLog;

static class Reference
{
    static readonly SortedDictionary<string, SortedDictionary<string, long>> profiles = new();
    static readonly SortedDictionary<string, object> facts = new();

    static void Main(string[] args)
    {
        CultureInfo.CurrentCulture = CultureInfo.InvariantCulture;
        string trace = args[0], prefix = args[1];
        ReadEventsAndCollections(trace, prefix);
        ReadStacks(trace);
        foreach (var (name, stacks) in profiles)
            File.WriteAllLines($"{prefix}.{name}.folded", stacks.Select(s => $"{s.Key} {s.Value}"));
        facts["totals"] = profiles.ToDictionary(p => p.Key, p => p.Value.Values.Sum());
        File.WriteAllText(prefix + ".expected.json", JsonSerializer.Serialize(facts, new JsonSerializerOptions { WriteIndented = true }) + "\n");
    }

    static void ReadEventsAndCollections(string trace, string prefix)
    {
        var byProvider = new SortedDictionary<string, long>(StringComparer.Ordinal);
        var typeNames = new Dictionary<ulong, string>();
        var heap = new Dictionary<ulong, (long Objects, long Bytes)>();
        using var source = new EventPipeEventSource(trace);
        source.NeedLoadedDotNetRuntimes();
        source.Clr.TypeBulkType += e => { for (int i = 0; i < e.Count; i++) typeNames[e.Values(i).TypeID] = e.Values(i).TypeName; };
        source.Clr.GCBulkNode += e =>
        {
            for (int i = 0; i < e.Count; i++)
            {
                var node = e.Values(i);
                var sum = heap.GetValueOrDefault(node.TypeID);
                heap[node.TypeID] = (sum.Objects + 1, sum.Bytes + (long)node.Size);
            }
        };
        source.Dynamic.All += _ => { };
        source.AllEvents += e => byProvider[e.ProviderName] = byProvider.GetValueOrDefault(e.ProviderName) + 1;
        try { source.Process(); facts["truncated"] = false; }
        catch (Exception e) when (e.ToString().Contains("past end")) { facts["truncated"] = true; }
        facts["events"] = byProvider.Values.Sum();
        facts["events_by_provider"] = byProvider;
        facts["events_lost"] = source.EventsLost;
        facts["pointer_size"] = source.PointerSize;
        foreach (var (type, sum) in heap) Add("heap", "[type] " + Clean(typeNames.GetValueOrDefault(type, "?")), sum.Bytes);

        var rows = source.Processes()
            .SelectMany(p => (p.LoadedDotNetRuntime()?.GC.GCs ?? new()).Where(gc => gc.IsComplete).Select(gc => Row(p.ProcessID, gc))).ToList();
        if (rows.Count == 0) return;
        rows.Insert(0, "pid,number,start_ms,generation,type,reason,suspend_ms,pause_ms,duration_ms,heap_before_bytes,heap_after_bytes," +
                       "promoted_bytes,compacting,gen0_after_bytes,gen1_after_bytes,gen2_after_bytes,loh_after_bytes");
        File.WriteAllLines(prefix + ".gc.csv", rows);
    }

    static string Row(int pid, TraceGC gc) =>
        $"{pid},{gc.Number},{gc.StartRelativeMSec:F3},{gc.Generation},{gc.Type},{gc.Reason},{gc.SuspendDurationMSec:F3}," +
        $"{gc.PauseDurationMSec:F3},{gc.DurationMSec:F3},{gc.HeapSizeBeforeMB * 1e6:F0},{gc.HeapSizeAfterMB * 1e6:F0}," +
        $"{gc.PromotedMB * 1e6:F0},{Compacting(gc)}," +
        $"{gc.HeapStats?.GenerationSize0},{gc.HeapStats?.GenerationSize1},{gc.HeapStats?.GenerationSize2},{gc.HeapStats?.GenerationSize3}";

    // TraceGC.IsNotCompacting() returns the opposite of its name, so this reads the flag itself.
    static string Compacting(TraceGC gc) =>
        gc.GlobalHeapHistory == null ? "" : gc.GlobalHeapHistory.GlobalMechanisms.HasFlag(GCGlobalMechanisms.Compaction) ? "true" : "false";

    static void ReadStacks(string trace)
    {
        string etlx = TraceLog.CreateFromEventPipeDataFile(trace, Path.GetTempFileName(), new TraceLogOptions { ContinueOnError = true });
        var sampleTypes = new SortedDictionary<string, long>();
        using (var log = new TraceLog(etlx))
            foreach (TraceEvent e in log.Events)
                switch (e)
                {
                    case ClrThreadSampleTraceData sample:
                        Add("wall", Stack(e), 1);
                        sampleTypes[sample.Type.ToString()] = sampleTypes.GetValueOrDefault(sample.Type.ToString()) + 1;
                        break;
                    case GCAllocationTickTraceData tick: Add("alloc", Stack(e) + ";[type] " + Clean(tick.TypeName), tick.AllocationAmount64); break;
                    case ContentionStartTraceData: Add("contention", Stack(e), 1); break;
                    case ExceptionTraceData thrown when (int)e.ID == 80: Add("exceptions", Stack(e) + ";[type] " + Clean(thrown.ExceptionType), 1); break;
                    case { ProviderName: "Universal.Events", EventName: "cpu" }: Add("cpu", Stack(e), 1); break;
                }
        File.Delete(etlx);
        facts["samples_by_type"] = sampleTypes;
    }

    // Root first, each frame as Namespace.Type.Method, or "?" where TraceEvent has no name.
    static string Stack(TraceEvent e)
    {
        var frames = new List<string>();
        for (var frame = e.CallStack(); frame != null; frame = frame.Caller)
        {
            string name = frame.CodeAddress.FullMethodName;
            int arguments = name.IndexOf('(');
            frames.Add(name == "" ? "?" : Clean(arguments > 0 ? name[..arguments] : name));
        }
        frames.Reverse();
        return frames.Count == 0 ? "[no stack]" : string.Join(';', frames);
    }

    static string Clean(string name) => name.Replace(';', ':').Replace('\n', ' ');

    static void Add(string profile, string stack, long value)
    {
        if (!profiles.TryGetValue(profile, out var stacks)) profiles[profile] = stacks = new(StringComparer.Ordinal);
        stacks[stack] = stacks.GetValueOrDefault(stack) + value;
    }
}
