// Logs known values through each kind of EventSource, then waits for a Lock, a monitor and an event.
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

namespace Sources;

[EventSource(Name = "Depot-Plain")]
sealed class Plain : EventSource
{
    [Event(1)] public void Parcel(bool fragile, int weight, string label) => WriteEvent(1, fragile, weight, label);
    [Event(2)] public void Pair(bool a, bool b, long count, string label) => WriteEvent(2, a, b, count, label);
}

[EventSource(Name = "Depot-Described")]
sealed class Described() : EventSource(EventSourceSettings.EtwSelfDescribingEventFormat)
{
    [Event(1)] public void Parcel(bool fragile, int weight, string label) => WriteEvent(1, fragile, weight, label);
    [Event(2)] public void Pair(bool a, bool b, long count, string label) => WriteEvent(2, a, b, count, label);
    [Event(3)] public void Checks(bool[] passed, int last) => WriteEvent(3, passed, last);
}

[EventData]
sealed record Lid(bool Open, short Width);

static class Program
{
    const MethodImplOptions Keep = MethodImplOptions.NoInlining;

    static void Log()
    {
        using var plain = new Plain();
        using var described = new Described();
        foreach (bool fragile in new[] { true, false })
        {
            plain.Parcel(fragile, 7, "box");
            described.Parcel(fragile, 7, "box");
        }
        // Each of these two payloads can be read to its end with bools of either size.
        plain.Pair(true, false, 0x0102030405060708, "a long label");
        described.Pair(true, false, 0, "a long label");
        described.Checks([true, false, true], 9);
        described.Write("Nested", new { lid = new Lid(true, 3), last = 9 });
        described.Write("Price", new { price = 12.5m, paid = true, last = 9 });
        plain.Write("Written", new { ok = false, count = 3 });
    }

    [MethodImpl(Keep)] static void WaitForLock(Lock gate) { lock (gate) { } }
    [MethodImpl(Keep)] static void WaitForMonitor(object gate) { lock (gate) { } }
    [MethodImpl(Keep)] static void WaitForEvent(WaitHandle never) => never.WaitOne(100);

    static Thread StartAndLinger(ThreadStart wait, int ms)
    {
        var waiter = new Thread(wait);
        waiter.Start();
        Thread.Sleep(ms);
        return waiter;
    }

    static void Main()
    {
        Log();
        var gate = new Lock();
        var monitor = new object();
        Thread waiter;
        lock (gate) waiter = StartAndLinger(() => WaitForLock(gate), 400);
        waiter.Join();
        lock (monitor) waiter = StartAndLinger(() => WaitForMonitor(monitor), 200);
        waiter.Join();
        WaitForEvent(new ManualResetEvent(false));
    }
}
