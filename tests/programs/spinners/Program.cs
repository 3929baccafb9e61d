// Spins in each way in turn, then blocks the pool. It prints the milliseconds that each way took by its thread's CPU clock.
// It is built for .NET 6, so it runs on every later runtime.
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Spinners;

static class Program
{
    const MethodImplOptions Hot = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;
    const int ThreadCpuClock = 3, TurnMs = 400, NeverSleep = -1;

    struct Timespec { public long Seconds, Nanoseconds; }
    [DllImport("libc")] static extern int clock_gettime(int clock, out Timespec time);

    static volatile bool done;

    [MethodImpl(Hot)] static void Pause() { while (!done) Thread.SpinWait(1000); }
    [MethodImpl(Hot)] static void GiveWay() { while (!done) Thread.Yield(); }
    [MethodImpl(Hot)] static void Restless() { for (var spinner = new SpinWait(); !done;) spinner.SpinOnce(NeverSleep); }
    // After a few rounds these two sleep for a millisecond at a time.
    [MethodImpl(Hot)] static void BackOff() { for (var spinner = new SpinWait(); !done;) spinner.SpinOnce(); }
    [MethodImpl(Hot)] static void Until() { while (!done) SpinWait.SpinUntil(() => done); }
    [MethodImpl(Hot)] static void Block() { using var never = new SemaphoreSlim(0); never.Wait(TurnMs); }

    static void TakeTurn(Action way)
    {
        done = false;
        var thread = new Thread(() =>
        {
            way();
            clock_gettime(ThreadCpuClock, out var time);
            Console.WriteLine($"{way.Method.Name}={time.Seconds * 1e3 + time.Nanoseconds / 1e6:F0}");
        });
        thread.Start();
        Thread.Sleep(TurnMs);
        done = true;
        thread.Join();
    }

    static void Main()
    {
        // From here on the pool has idle threads.
        Task.WaitAll(Task.Run(Block), Task.Run(Block));
        foreach (var way in new Action[] { Pause, GiveWay, Restless, BackOff, Until })
            TakeTurn(way);
    }
}
