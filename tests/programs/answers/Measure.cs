using System.Diagnostics;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Answers;

// The program's own clocks and counters, and the sums that it prints.
static class Measure
{
    // A method that the tests look for keeps its frame: it is not inlined, and makes no tail call.
    public const MethodImplOptions Framed = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;
    // A loop is compiled at once as it would be in a process that has run for long.
    public const MethodImplOptions Hot = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    const int ThreadCpuClock = 3;
    static readonly Dictionary<string, double> Sums = new();

    struct Timespec
    {
        public long Seconds, Nanoseconds;
    }

    [DllImport("libc")]
    static extern int clock_gettime(int clock, out Timespec time);

    public static double NowMs => Stopwatch.GetTimestamp() * 1e3 / Stopwatch.Frequency;

    public static double ThreadCpuMs()
    {
        clock_gettime(ThreadCpuClock, out Timespec time);
        return time.Seconds * 1e3 + time.Nanoseconds / 1e6;
    }

    public static void Add(string name, double value)
    {
        lock (Sums)
            Sums[name] = Sums.GetValueOrDefault(name) + value;
    }

    public static void Reset()
    {
        lock (Sums)
            Sums.Clear();
    }

    public static void Print()
    {
        lock (Sums)
        {
            foreach (var (name, value) in Sums)
                Console.WriteLine($"{name}={value:F3}");
        }
    }

    public static void Cpu(string name, Action work)
    {
        double start = NowMs, before = ThreadCpuMs();
        work();
        double spent = ThreadCpuMs() - before;
        Add("off_processor_ms", NowMs - start - spent);
        Add("cpu_ms." + name, spent);
    }

    public static void Elapsed(string name, Action work)
    {
        double start = NowMs;
        work();
        Add("elapsed_ms." + name, NowMs - start);
    }

    public static void Allocated(string name, Action work)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        work();
        long bytes = GC.GetAllocatedBytesForCurrentThread() - before;
        Add("bytes." + name, bytes);
    }

    public static Thread Start(ThreadStart body)
    {
        var thread = new Thread(body) { IsBackground = true };
        thread.Start();
        return thread;
    }

    // A sleeper that wakes much too late shows that the machine held the process up.
    public static void StartWatchingForStalls() => Start(() =>
    {
        const int sleepMs = 20, lateMs = 10;
        for (double last = NowMs; ;)
        {
            Thread.Sleep(sleepMs);
            double now = NowMs, overslept = now - last - sleepMs;
            if (overslept > lateMs)
                Add("stalled_ms", overslept);
            last = now;
        }
    });
}
