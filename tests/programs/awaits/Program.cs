// Serves orders with known awaits, and prints how long each step took in all. It is built with runtime async.
// Usage: Awaits ORDERS, which is how many each clerk serves.
using System.Collections.Concurrent;
using System.Diagnostics;
using System.Diagnostics.Tracing;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;

namespace Awaits;

[EventSource(Name = "Awaits-Orders")]
sealed class OrderEvents : EventSource
{
    public static readonly OrderEvents Log = new();

    [Event(1)]
    public void OrderStart() => WriteEvent(1);

    [Event(2)]
    public void OrderStop() => WriteEvent(2);
}

/// <summary>Adds the time until it is disposed to a step's total.</summary>
readonly struct Step(string name) : IDisposable
{
    public static readonly ConcurrentDictionary<string, double> Milliseconds = new();
    readonly long start = Stopwatch.GetTimestamp();

    public void Dispose()
    {
        double elapsed = Stopwatch.GetElapsedTime(start).TotalMilliseconds;
        Milliseconds.AddOrUpdate(name, elapsed, (_, total) => total + elapsed);
    }
}

static class Orders
{
    public static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static async Task ServeAsync()
    {
        OrderEvents.Log.OrderStart();
        using (new Step("order"))
        {
            await ReserveAsync();
            await ChargeAsync();
            await CompareAsync();
            await RetryAsync();
        }
        OrderEvents.Log.OrderStop();
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task ReserveAsync()
    {
        using (new Step("reserve"))
            await Task.Delay(20);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task ChargeAsync()
    {
        await CheckFraudAsync();
        using (new Step("price"))
            Price();
        using (new Step("call"))
            await Client.GetStringAsync("/");
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task CheckFraudAsync()
    {
        using (new Step("fraud"))
            await Task.Delay(80);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static ulong Price()
    {
        ulong state = 1;
        for (int round = 0; round < 10_000_000; round++)
            state = state * 6364136223846793005 + (state >> 7) + 1;
        return state;
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task CompareAsync()
    {
        using (new Step("compare"))
            await Task.WhenAll(AskNearAsync(), AskFarAsync());
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task AskNearAsync()
    {
        using (new Step("near"))
            await Task.Delay(25);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task AskFarAsync()
    {
        using (new Step("far"))
            await Task.Delay(60);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task RetryAsync()
    {
        try
        {
            await FailAsync();
        }
        catch (TimeoutException)
        {
            using (new Step("retry"))
                await Task.Delay(15);
        }
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static async Task FailAsync()
    {
        using (new Step("fail"))
            await Task.Delay(30);
        throw new TimeoutException();
    }
}

static class Program
{
    const int Clerks = 2;

    // Stands in for another service, which answers after 40 ms.
    static void Answer(TcpClient client)
    {
        using var reader = new StreamReader(client.GetStream());
        while (reader.ReadLine() is string line)
        {
            if (line.Length > 0)
                continue;
            Thread.Sleep(40);
            client.GetStream().Write("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"u8);
        }
    }

    static void Listen(TcpListener listener)
    {
        while (true)
        {
            TcpClient client = listener.AcceptTcpClient();
            new Thread(() => Answer(client)) { IsBackground = true }.Start();
        }
    }

    static async Task WorkAsync(int clerk, int orders)
    {
        await Task.Delay(1 + 130 * clerk);
        for (int order = 0; order < orders; order++)
            await Orders.ServeAsync();
    }

    static void Main(string[] args)
    {
        int orders = int.Parse(args[0]);
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        new Thread(() => Listen(listener)) { IsBackground = true }.Start();
        Orders.Client.BaseAddress = new Uri($"http://{listener.LocalEndpoint}");
        Orders.Client.GetStringAsync("/").Wait();
        Console.WriteLine("ready");

        Task.WaitAll(Enumerable.Range(0, Clerks).Select(clerk => WorkAsync(clerk, orders)));
        Thread.Sleep(1400); // The async profiler logs a thread's last steps once it has been quiet for a while.
        Console.WriteLine($"orders={Clerks * orders}");
        foreach ((string name, double total) in Step.Milliseconds.OrderBy(pair => pair.Key))
            Console.WriteLine($"{name}_ms={total:F1}");
    }
}
