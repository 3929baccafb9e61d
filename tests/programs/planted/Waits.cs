// Busy code, locks, the thread pool and exceptions.
using System.Diagnostics;
using System.Security.Cryptography;

namespace Planted;

// The time goes into a native library, under one method of the program.
[Scenario("hot-code", "-p cpu")]
static class Accounts
{
    public static void Run()
    {
        var clock = Stopwatch.StartNew();
        while (clock.ElapsedMilliseconds < 1000)
            HashPassword("correct horse");
        Console.WriteLine($"hashing_ms={clock.ElapsedMilliseconds}");
    }

    static byte[] HashPassword(string password) =>
        Rfc2898DeriveBytes.Pbkdf2(password, new byte[16], 100_000, HashAlgorithmName.SHA256, 32);
}

// One method sleeps with the lock that the readers need.
[Scenario("contention", "-p contention,lock-holders --rate 100")]
static class Prices
{
    static readonly object Gate = new();
    static long waitedTicks;
    static volatile bool isDone;

    public static void Run()
    {
        List<Thread> readers = [new(Read), new(Read), new(Read)];
        readers.ForEach(reader => reader.Start());
        for (int round = 0; round < 8; round++)
        {
            Refresh();
            Thread.Sleep(10);
        }
        isDone = true;
        readers.ForEach(reader => reader.Join());
        Console.WriteLine($"waited_ms={Stopwatch.GetElapsedTime(0, waitedTicks).TotalMilliseconds:F0}");
    }

    static void Refresh()
    {
        lock (Gate)
            Thread.Sleep(100);
    }

    static void Read()
    {
        while (!isDone)
        {
            Quote();
            Thread.Sleep(2);
        }
    }

    static void Quote()
    {
        long asked = Stopwatch.GetTimestamp();
        lock (Gate)
            Interlocked.Add(ref waitedTicks, Stopwatch.GetTimestamp() - asked);
    }
}

// Work items wait for tasks. A default recording has no samples of waiting threads.
[Scenario("starvation")]
static class Orders
{
    public static void Run()
    {
        Task.WaitAll([.. Enumerable.Range(0, 40).Select(_ => Task.Run(Load))]);
        Console.WriteLine($"threads={ThreadPool.ThreadCount}");
    }

    static int Load() => Fetch().Result;

    static async Task<int> Fetch()
    {
        await Task.Delay(200);
        return 1;
    }
}

// Work items sleep, which the pool notices only as a lack of progress.
[Scenario("starvation-asleep")]
static class Mail
{
    public static void Run()
    {
        Task.WaitAll([.. Enumerable.Range(0, 8).Select(_ => Task.Run(Send))]);
        Console.WriteLine($"threads={ThreadPool.ThreadCount}");
    }

    static void Send() => Thread.Sleep(2000);
}

// At this rate, some CPU samples fall into the start of a wait.
[Scenario("starvation-caught", "--rate 2000")]
static class CaughtOrders
{
    public static void Run() => Orders.Run();
}

[Scenario("starvation-sampled", "-p wall --rate 100")]
static class SampledOrders
{
    public static void Run() => Orders.Run();
}

// A library throws, because of how the program calls it.
[Scenario("exceptions", "-p exceptions")]
static class Quantities
{
    public static void Run()
    {
        int failures = 0;
        for (int row = 0; row < 600; row++)
        {
            failures += Parse(row % 2 == 0 ? "12" : "SECRET") < 0 ? 1 : 0;
            Thread.Sleep(1);
        }
        Console.WriteLine($"failures={failures}");
    }

    static int Parse(string text)
    {
        try
        {
            return int.Parse(text);
        }
        catch (FormatException)
        {
            return -1;
        }
    }
}

// Healthy: a few exceptions at the start, a lock that is held briefly, one work item that waits for work all its
// life, and a pool that grows because its work items compute for long.
[Scenario("healthy-waits", "-p wall --rate 100")]
static class Renderer
{
    static readonly object Gate = new();
    static double total;

    public static void Run()
    {
        for (int plugin = 0; plugin < 12; plugin++)
            Probe($"plugin-{plugin}");
        using var stop = new ManualResetEventSlim();
        Task listener = Task.Run(() => stop.Wait());
        Task.WaitAll([.. Enumerable.Range(0, 4).Select(_ => Task.Run(Render))]);
        Thread.Sleep(1500);
        stop.Set();
        listener.Wait();
        Console.WriteLine($"threads={ThreadPool.ThreadCount}");
    }

    static void Probe(string name)
    {
        try
        {
            File.ReadAllText(name);
        }
        catch (FileNotFoundException)
        {
        }
    }

    static void Render()
    {
        for (var clock = Stopwatch.StartNew(); clock.ElapsedMilliseconds < 1200;)
        {
            double sum = 0;
            for (int i = 0; i < 100_000; i++)
                sum += Math.Sqrt(i);
            lock (Gate)
                total += sum;
        }
    }
}
