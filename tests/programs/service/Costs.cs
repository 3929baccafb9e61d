using System.Collections.Concurrent;
using System.Diagnostics;
using System.Runtime.InteropServices;
using System.Text;

namespace Shop;

/// <summary>Measures each route. CPU time, bytes and throws follow a request from thread to thread.</summary>
public static class Costs
{
    record struct Request(string Path, double Milliseconds);

    sealed class Route
    {
        public readonly ConcurrentQueue<Request> Requests = new();
        public long Throws;
        public long CpuNanoseconds;
        public long AllocatedBytes;
    }

    sealed record ProcessTotals(long Timestamp, TimeSpan Cpu, TimeSpan Pause, long AllocatedBytes, long Contentions)
    {
        public static ProcessTotals Now() => new(
            Stopwatch.GetTimestamp(), Environment.CpuUsage.TotalTime, GC.GetTotalPauseDuration(),
            GC.GetTotalAllocatedBytes(precise: true), Monitor.LockContentionCount);
    }

    static readonly ConcurrentDictionary<string, Route> Routes = new();
    static readonly AsyncLocal<Route> Current = new(ChargePreviousRoute);
    static ProcessTotals start = ProcessTotals.Now();

    [ThreadStatic] static long cpuAtSwitch;
    [ThreadStatic] static long bytesAtSwitch;

    public static async Task MeasureAsync(HttpContext context, RequestDelegate next)
    {
        string name = context.Request.Path.Value.Split('/')[1];
        if (name.StartsWith('_') || context.GetEndpoint() is null)
        {
            await next(context);
            return;
        }
        Route route = Routes.GetOrAdd(name, _ => new Route());
        Current.Value = route;
        long began = Stopwatch.GetTimestamp();
        await next(context);
        route.Requests.Enqueue(new Request(context.Request.Path, Stopwatch.GetElapsedTime(began).TotalMilliseconds));
    }

    public static void CountThrow()
    {
        if (Current.Value is Route route)
            Interlocked.Increment(ref route.Throws);
    }

    /// <summary>A line for each route and one for the process, about the time since the last report.</summary>
    public static string ReportAndReset()
    {
        var report = new StringBuilder();
        foreach ((string name, Route route) in Routes.OrderBy(pair => pair.Key))
        {
            Request[] requests = route.Requests.OrderBy(request => request.Milliseconds).ToArray();
            Request median = requests.ElementAtOrDefault((requests.Length - 1) / 2);
            Request slowest = requests.LastOrDefault();
            report.AppendLine($"route={name} count={requests.Length} " +
                              $"elapsed_ms={requests.Sum(request => request.Milliseconds):F1} " +
                              $"cpu_ms={route.CpuNanoseconds / 1e6:F1} allocated_bytes={route.AllocatedBytes} " +
                              $"throws={route.Throws} median_ms={median.Milliseconds:F1} " +
                              $"slowest_ms={slowest.Milliseconds:F1} slowest_path={slowest.Path}");
        }
        ProcessTotals end = ProcessTotals.Now();
        report.AppendLine($"process_cpu_ms={(end.Cpu - start.Cpu).TotalMilliseconds:F1} " +
                          $"elapsed_ms={Stopwatch.GetElapsedTime(start.Timestamp).TotalMilliseconds:F1} " +
                          $"total_pause_ms={(end.Pause - start.Pause).TotalMilliseconds:F1} " +
                          $"allocated_bytes={end.AllocatedBytes - start.AllocatedBytes} " +
                          $"lock_contentions={end.Contentions - start.Contentions}");
        Routes.Clear();
        start = end;
        return report.ToString();
    }

    // The runtime calls this on a thread whenever that thread takes up or leaves a request.
    static void ChargePreviousRoute(AsyncLocalValueChangedArgs<Route> change)
    {
        clock_gettime(ThreadCpuClock, out Timespec time);
        long cpu = time.Seconds * 1_000_000_000 + time.Nanoseconds;
        long bytes = GC.GetAllocatedBytesForCurrentThread();
        if (change.PreviousValue is Route route)
        {
            Interlocked.Add(ref route.CpuNanoseconds, cpu - cpuAtSwitch);
            Interlocked.Add(ref route.AllocatedBytes, bytes - bytesAtSwitch);
        }
        cpuAtSwitch = cpu;
        bytesAtSwitch = bytes;
    }

    const int ThreadCpuClock = 3;

    record struct Timespec(long Seconds, long Nanoseconds);

    [DllImport("libc"), SuppressGCTransition]
    static extern int clock_gettime(int clock, out Timespec time);
}
