// Programs with nothing wrong. They do what every program does: compute, allocate, take a lock, throw now and then.
using System.Diagnostics;
using System.Text.Json;

namespace Planted;

[Scenario("healthy-worker")]
static class HealthyWorker
{
    sealed record Order(int Id, string Customer, int[] Quantities);

    static readonly Dictionary<int, long> Totals = [];

    public static void Run()
    {
        long jobs = 0;
        var clock = Stopwatch.StartNew();
        Thread[] workers = [new(Work), new(Work)];
        Array.ForEach(workers, worker => worker.Start());
        Array.ForEach(workers, worker => worker.Join());
        Console.WriteLine($"jobs={jobs}");

        void Work()
        {
            while (clock.ElapsedMilliseconds < 3000)
            {
                Settle((int)Interlocked.Increment(ref jobs));
                Thread.Sleep(5);
            }
        }
    }

    static void Settle(int id)
    {
        string json = JsonSerializer.Serialize(new Order(id, $"customer {id}", [.. Enumerable.Range(0, 500)]));
        long total = Checksum(JsonSerializer.Deserialize<Order>(json).Quantities);
        try
        {
            if (id % 300 == 0)
                throw new TimeoutException();
        }
        catch (TimeoutException)
        {
            return;
        }
        lock (Totals)
            Totals[id % 100] = total;
    }

    static long Checksum(int[] quantities)
    {
        long sum = 0;
        for (int round = 0; round < 500; round++)
            foreach (int quantity in quantities)
                sum = sum * 31 + quantity;
        return sum;
    }
}

[Scenario("healthy-requests", "-p latency")]
static class HealthyRequests
{
    public static void Run() => Serve().GetAwaiter().GetResult();

    static async Task Serve()
    {
        WebApplicationBuilder builder = WebApplication.CreateSlimBuilder();
        builder.Logging.ClearProviders();
        builder.WebHost.UseUrls("http://127.0.0.1:0");
        await using WebApplication app = builder.Build();
        app.MapGet("/items/{id}", async (int id) =>
        {
            await Task.Delay(5);
            return $"item {id}";
        });
        await app.StartAsync();
        using var client = new HttpClient(new SocketsHttpHandler { UseProxy = false });
        const int Requests = 60;
        for (int id = 0; id < Requests; id++)
        {
            await client.GetStringAsync($"{app.Urls.First()}/items/{id}");
            await Task.Delay(30);
        }
        await app.StopAsync();
        Console.WriteLine($"requests={Requests}");
    }
}
