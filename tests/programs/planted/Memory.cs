// Leaks, costly collections, and a healthy program that fills a cache and then only makes garbage.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Planted;

static class MemoryLoad
{
    public static object Garbage;

    // Does the work a hundred times a second, at most, and prints the runtime's own figures.
    public static void Repeat(int times, Action work)
    {
        var clock = Stopwatch.StartNew();
        for (int done = 1; done <= times; done++)
        {
            work();
            Thread.Sleep((int)Math.Max(0, done * 10 - clock.ElapsedMilliseconds));
        }
        Console.WriteLine($"collections={GC.CollectionCount(0)}");
        Console.WriteLine($"paused_ms={GC.GetTotalPauseDuration().TotalMilliseconds:F1}");
        Console.WriteLine($"allocated_bytes={GC.GetTotalAllocatedBytes()}");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static void FormatPage()
    {
        for (int line = 0; line < 40; line++)
            Garbage = new char[5_000];
    }

    public static LinkedList<int> MakeIndex(int entries) => new(Enumerable.Range(0, entries));
}

[Scenario("heap-leak", "-p live")]
static class SessionStore
{
    static readonly List<byte[]> Sessions = [];

    public static void Run()
    {
        MemoryLoad.Repeat(400, () =>
        {
            Remember();
            MemoryLoad.FormatPage();
        });
        Console.WriteLine("kept_bytes_per_second=8000000");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Remember()
    {
        for (int session = 0; session < 10; session++)
            Sessions.Add(new byte[8_000]);
    }
}

[Scenario("native-leak")]
static class ImageDecoder
{
    static readonly byte[] Pixels = new byte[100_000];

    public static void Run()
    {
        MemoryLoad.Repeat(600, () =>
        {
            Marshal.Copy(Pixels, 0, Marshal.AllocHGlobal(Pixels.Length), Pixels.Length);
            MemoryLoad.FormatPage();
        });
        Console.WriteLine("kept_bytes_per_second=10000000");
    }
}

[Scenario("warm-cache")]
static class WarmCache
{
    static readonly List<byte[]> Entries = [];

    public static void Run() => MemoryLoad.Repeat(600, () =>
    {
        for (int entry = 0; entry < 40 && Entries.Count < 6_000; entry++)
            Entries.Add(new byte[8_000]);
        MemoryLoad.FormatPage();
    });
}

[Scenario("induced-collections", "-p alloc")]
static class Janitor
{
    public static void Run()
    {
        LinkedList<int> index = MemoryLoad.MakeIndex(500_000);
        MemoryLoad.Repeat(40, TidyUp);
        GC.KeepAlive(index);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void TidyUp()
    {
        GC.Collect();
        MemoryLoad.Garbage = null;
    }
}

[Scenario("large-objects", "-p alloc")]
static class Uploads
{
    public static void Run()
    {
        System.Runtime.GCSettings.LatencyMode = System.Runtime.GCLatencyMode.Batch;
        LinkedList<int> index = MemoryLoad.MakeIndex(300_000);
        MemoryLoad.Repeat(60, Buffer);
        GC.KeepAlive(index);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Buffer() => MemoryLoad.Garbage = new byte[4_000_000];
}

// Each quote lives long enough to be promoted, and then dies.
[Scenario("survivors", "-p alloc")]
static class RecentQuotes
{
    sealed record Quote(int Price, Quote Previous);

    static readonly Quote[] Recent = new Quote[400_000];
    static int next;

    public static void Run() => MemoryLoad.Repeat(100, Refresh);

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Refresh()
    {
        for (int price = 0; price < 40_000; price++)
            Recent[next++ % Recent.Length] = new Quote(price, new Quote(price, null));
    }
}
