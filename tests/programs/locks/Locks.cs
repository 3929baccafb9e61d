// `Locks holders|regions` prints `ready`, and runs that scenario once it has read a line. It then prints what it
// measured and `done`, and ends when its input is closed. It is built for .NET 6, so it runs on every later runtime.
using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Locks;

record Gate(Action Enter, Action Exit);

static class Program
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;
    static readonly SemaphoreSlim Taken = new(0), Turn = new(0);
    static object garbage;

    static Gate MonitorGate()
    {
        var target = new object();
        return new Gate(() => Monitor.Enter(target), () => Monitor.Exit(target));
    }

    // It is null before .NET 9.
    static Gate LockGate()
    {
        var type = Type.GetType("System.Threading.Lock");
        if (type is not { IsPublic: true })
            return null;
        var target = Activator.CreateInstance(type);
        Action Bound(string name) => type.GetMethod(name).CreateDelegate<Action>(target);
        return new Gate(Bound("Enter"), Bound("Exit"));
    }

    static void Hold(Gate gate, int milliseconds)
    {
        gate.Enter();
        Taken.Release();
        Thread.Sleep(milliseconds);
        gate.Exit();
    }

    [MethodImpl(Kept)] static void OldMonitor(Gate gate) => Hold(gate, 60);
    [MethodImpl(Kept)] static void OldLock(Gate gate) => Hold(gate, 80);
    [MethodImpl(Kept)] static void NewMonitor(Gate gate) => Hold(gate, 100);
    [MethodImpl(Kept)] static void NewLock(Gate gate) => Hold(gate, 120);
    [MethodImpl(Kept)] static void Retired(Gate gate) => Hold(gate, 40);
    [MethodImpl(Kept)] static void Bystander() => Thread.Sleep(Timeout.Infinite);

    [MethodImpl(Kept)]
    static void Want(Gate gate, string holder)
    {
        Taken.Wait();
        var clock = Stopwatch.StartNew();
        gate.Enter();
        double waited = clock.Elapsed.TotalMilliseconds;
        gate.Exit();
        Console.WriteLine($"{holder}={waited * 1000:F0}");
    }

    static Thread Start(Action body)
    {
        var thread = new Thread(() => body()) { IsBackground = true };
        thread.Start();
        return thread;
    }

    static void Ready()
    {
        Console.WriteLine("ready");
        Console.ReadLine();
    }

    // A thread's managed id is free again once its object has been finalized.
    static void FreeIds()
    {
        for (int i = 0; i < 3; i++)
        {
            Thread.Sleep(5);
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    [MethodImpl(Kept)]
    static void OnNewThread(Action<Gate> holder, Gate gate)
    {
        var thread = Start(() => holder(gate));
        Want(gate, holder.Method.Name);
        thread.Join();
        Console.WriteLine($"{holder.Method.Name}.id={thread.ManagedThreadId}");
    }

    // Old holds locks on a thread that is older than the recording and outlives it, Retired on one that is older and
    // ends, and New on threads that start during it. Bystanders, which hold nothing, take over the ids of the dead.
    static void Holders()
    {
        Gate monitor = MonitorGate(), slim = LockGate();
        var retire = new SemaphoreSlim(0);
        Console.WriteLine($"Retired.id={Start(() => { retire.Wait(); Retired(monitor); }).ManagedThreadId}");
        Start(() =>
        {
            Turn.Wait();
            OldMonitor(monitor);
            Turn.Wait();
            OldLock(slim);
            Bystander();
        });
        for (int i = 0; i < 4; i++)
            Start(Bystander);
        Ready();
        Turn.Release();
        Want(monitor, nameof(OldMonitor));
        retire.Release();
        Want(monitor, nameof(Retired));
        FreeIds();
        OnNewThread(NewMonitor, monitor);
        FreeIds();
        if (slim != null)
        {
            Turn.Release();
            Want(slim, nameof(OldLock));
            OnNewThread(NewLock, slim);
            FreeIds();
        }
        for (int i = 0; i < 3; i++)
            Console.WriteLine($"Bystander{i}.id={Start(Bystander).ManagedThreadId}");
    }

    // Regions of several kinds, with three calls of GC.Collect among them.
    static void Regions()
    {
        Ready();
        int before = GC.CollectionCount(0);
        for (int i = 0; i < 12; i++)
        {
            GC.TryStartNoGCRegion(i % 2 == 0 ? 1 << 20 : 60 << 20, disallowFullBlockingGC: i % 3 == 0);
            garbage = new byte[1000];
            if (System.Runtime.GCSettings.LatencyMode == System.Runtime.GCLatencyMode.NoGCRegion)
                GC.EndNoGCRegion();
            if (i % 4 == 1)
                GC.Collect();
        }
        Console.WriteLine($"regions=12\ninduced=3\ncounted={GC.CollectionCount(0) - before}");
    }

    static void Main(string[] args)
    {
        if (args[0] == "holders")
            Holders();
        else
            Regions();
        Console.WriteLine("done");
        Console.In.ReadToEnd();
    }
}
