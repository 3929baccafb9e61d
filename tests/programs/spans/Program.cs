// A service whose work is not all HTTP requests. `Spans hub` serves SignalR and a WebSocket, and `Spans worker` runs
// jobs beside a health check. Each warms up, prints `ready`, and does its work when a line comes on standard input.
// Then it prints `NAME COUNT MILLISECONDS` by its own clock, and `done`, and waits for the end of its input.
using System.Collections.Concurrent;
using System.Diagnostics;

namespace Spans;

public static class Clock
{
    static readonly ConcurrentQueue<(string Name, double Ms)> Laps = new();

    public static void Add(string name, long start) => Laps.Enqueue((name, Stopwatch.GetElapsedTime(start).TotalMilliseconds));

    public static void Reset() => Laps.Clear();

    public static void Print()
    {
        foreach (var laps in Laps.GroupBy(lap => lap.Name))
            Console.WriteLine($"{laps.Key} {laps.Count()} {laps.Sum(lap => lap.Ms):F1}");
    }
}

public static class Program
{
    public static async Task Main(string[] args)
    {
        if (args[0] == "client")
        {
            await Client.RunAsync(args[1], args[2]);
            return;
        }
        var builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders().AddEventSourceLogger();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        builder.Services.AddSignalR();
        var app = builder.Build();
        app.UseWebSockets();
        app.MapHub<Chat>("/chat");
        app.MapGet("/feed", Feed.ServeAsync);
        app.MapGet("/healthz", () => "ok");
        app.MapGet("/export/{name}", Exports.WaitForLeaseAsync);
        await app.StartAsync();

        var start = new ProcessStartInfo(Environment.ProcessPath, [typeof(Program).Assembly.Location, "client", args[0], app.Urls.First()])
        {
            RedirectStandardInput = true,
            RedirectStandardOutput = true,
        };
        using var client = Process.Start(start);
        foreach (string news in new[] { "ready", "done" })
        {
            Clock.Reset();
            client.StandardInput.WriteLine();
            if (args[0] == "worker")
                await Worker.RunAsync();
            client.StandardOutput.ReadLine();
            if (news == "done")
                Clock.Print();
            Console.WriteLine(news);
            Console.ReadLine();
        }
        client.Kill();
    }
}
