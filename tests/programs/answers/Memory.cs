using System.Reflection;
using System.Runtime.CompilerServices;

namespace Answers;

sealed class Entry
{
    public Entry Next;
    public long Key, Value;
}

// Small objects, middling arrays and large arrays. Each kind is sampled thousands of times, so chance is about 2%.
sealed class Alloc : IScenario
{
    readonly Random random = new(1);
    object last;

    public void Prepare()
    {
    }

    public void Run()
    {
        for (int round = 0; round < 40; round++)
        {
            Batch(nameof(MakeEntries), MakeEntries, random.Next(200_000, 400_000));
            Batch(nameof(MakeRows), MakeRows, random.Next(100, 200));
            Batch(nameof(MakeImages), MakeImages, random.Next(20, 40));
        }
    }

    void Batch(string name, Func<object> make, int count)
    {
        Measure.Allocated(name, () =>
        {
            for (int made = 0; made < count; made++)
                last = make();
        });
        Measure.Add("objects." + name, count);
    }

    [MethodImpl(Measure.Framed)]
    static object MakeEntries() => new Entry { Key = 1, Value = 2 };

    [MethodImpl(Measure.Framed)]
    static object MakeRows() => new long[7_000];

    [MethodImpl(Measure.Framed)]
    static object MakeImages() => new byte[250_000];
}

// Two methods keep all that they allocate. A third allocates more than both and keeps 50 kB, also after the last collection.
sealed class Live : IScenario
{
    readonly Random random = new(2);
    readonly List<byte[]> sessions = new(100_000);
    readonly char[][] recent = new char[25][];
    Entry history;

    public void Prepare()
    {
    }

    public void Run()
    {
        long before = GC.GetTotalMemory(forceFullCollection: true);
        for (int round = 0; round < 60; round++)
        {
            Measure.Allocated(nameof(KeepSessions), KeepSessions);
            Discard();
            Measure.Allocated(nameof(KeepHistory), KeepHistory);
        }
        Measure.Add("heap_growth_bytes", GC.GetTotalMemory(forceFullCollection: true) - before);
        Discard();
    }

    [MethodImpl(Measure.Framed)]
    void KeepSessions()
    {
        for (int count = random.Next(500, 1500); count > 0; count--)
            sessions.Add(new byte[random.Next(1000, 3000)]);
    }

    [MethodImpl(Measure.Framed)]
    void KeepHistory()
    {
        for (int count = random.Next(20_000, 40_000); count > 0; count--)
            history = new Entry { Next = history };
    }

    [MethodImpl(Measure.Framed)]
    void Discard()
    {
        for (int count = random.Next(3000, 5000); count > 0; count--)
            recent[count % recent.Length] = new char[1000];
    }
}

// Collections of each generation, set off by allocation and asked for, with a background one among them.
sealed class Collections : IScenario
{
    readonly Entry[] cache = new Entry[300_000];

    public void Prepare() => GC.Collect();

    public void Run()
    {
        int[] before = Enumerable.Range(0, 3).Select(GC.CollectionCount).ToArray();
        double? pausedBefore = PausedMs();
        long allocatedBefore = GC.GetTotalAllocatedBytes(precise: true);
        Induce(0, blocking: true);
        for (int round = 0; round < 6; round++)
        {
            Replace(3_000_000);
            Induce(round % 3, blocking: round != 2);
        }
        Measure.Add("allocated_bytes", GC.GetTotalAllocatedBytes(precise: true) - allocatedBefore);
        Measure.Add("last_heap_bytes", GC.GetGCMemoryInfo().HeapSizeBytes);
        for (int generation = 0; generation < 3; generation++)
            Measure.Add($"collections_of_at_least.{generation}", GC.CollectionCount(generation) - before[generation]);
        if (PausedMs() - pausedBefore is double paused)
            Measure.Add("paused_ms", paused);
    }

    // GC.GetTotalPauseDuration is not in the reference assemblies of .NET 6.
    static double? PausedMs()
    {
        MethodInfo method = typeof(GC).GetMethod("GetTotalPauseDuration");
        return ((TimeSpan?)method?.Invoke(null, null))?.TotalMilliseconds;
    }

    static void Induce(int generation, bool blocking)
    {
        GC.Collect(generation, GCCollectionMode.Forced, blocking);
        Measure.Add("induced", 1);
    }

    void Replace(int count)
    {
        for (int made = 0; made < count; made++)
            cache[made % 16 == 0 ? made / 16 : 0] = new Entry { Key = made };
    }
}
