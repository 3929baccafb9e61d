using System.Diagnostics;
using System.Runtime.InteropServices;

namespace Clocks;

/// <summary>The time at which a thread should stop.</summary>
public sealed class Deadline(TimeSpan length)
{
    readonly Stopwatch watch = Stopwatch.StartNew();

    public bool Passed => watch.Elapsed >= length;
    public int MillisecondsLeft => (int)Math.Max(0, (length - watch.Elapsed).TotalMilliseconds);
}

/// <summary>Runs each method on a thread of its own, and prints what their clocks showed at the end.</summary>
public sealed class Run(TimeSpan length)
{
    readonly Stopwatch watch = Stopwatch.StartNew();
    readonly double startupMilliseconds = Environment.CpuUsage.TotalTime.TotalMilliseconds;
    readonly List<ClockedThread> threads = [];

    public void Start(Action<Deadline> method, double partOfRun = 1)
    {
        threads.Add(new ClockedThread(method, new Deadline(length * partOfRun)));
    }

    public void FinishAndPrint()
    {
        Thread.Sleep(length + TimeSpan.FromMilliseconds(100));
        foreach (ClockedThread thread in threads)
            Console.WriteLine($"{thread.Method}={thread.Milliseconds:F1}");
        Console.WriteLine($"startup_cpu_ms={startupMilliseconds:F1}");
        Console.WriteLine($"process_cpu_ms={Environment.CpuUsage.TotalTime.TotalMilliseconds:F1}");
        Console.WriteLine($"elapsed_ms={watch.Elapsed.TotalMilliseconds:F1}");
        Console.WriteLine($"total_pause_ms={GC.GetTotalPauseDuration().TotalMilliseconds:F1}");
        Console.WriteLine($"collections={GC.CollectionCount(0)}");
    }
}

/// <summary>A thread reads its own CPU clock when it ends. The clock of one that still waits is read from outside.</summary>
sealed class ClockedThread
{
    readonly Lock gate = new();
    int? clock;
    double finalMilliseconds;

    public ClockedThread(Action<Deadline> method, Deadline deadline)
    {
        Method = $"{method.Method.DeclaringType.Name}.{method.Method.Name}";
        new Thread(() => Measure(method, deadline)) { IsBackground = true }.Start();
    }

    public string Method { get; }

    public double Milliseconds
    {
        get
        {
            lock (gate)
                return clock is int running ? Read(running) : finalMilliseconds;
        }
    }

    void Measure(Action<Deadline> method, Deadline deadline)
    {
        if (pthread_getcpuclockid(pthread_self(), out int own) != 0)
            throw new InvalidOperationException("this thread has no CPU clock");
        lock (gate)
            clock = own;
        method(deadline);
        lock (gate)
        {
            finalMilliseconds = Read(own);
            clock = null;
        }
    }

    static double Read(int clock)
    {
        if (clock_gettime(clock, out Timespec time) != 0)
            throw new InvalidOperationException("a CPU clock cannot be read");
        return time.Seconds * 1e3 + time.Nanoseconds / 1e6;
    }

    record struct Timespec(long Seconds, long Nanoseconds);

    [DllImport("libc")] static extern nint pthread_self();
    [DllImport("libc")] static extern int pthread_getcpuclockid(nint thread, out int clock);
    [DllImport("libc")] static extern int clock_gettime(int clock, out Timespec time);
}
