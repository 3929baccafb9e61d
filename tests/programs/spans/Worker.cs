using System.Diagnostics;
using System.Runtime.CompilerServices;

namespace Spans;

// Its spans get their display names and tags after they have started, as is usual.
public static class Worker
{
    static readonly ActivitySource Source = new("Spans.Worker");
    static readonly string[] Kinds = ["email", "render", "invoice"];

    public static async Task RunAsync()
    {
        for (int id = 0; id < 9; id++)
            await ProcessAsync(Kinds[id % 3], id);
        using (Source.StartActivity("nightly batch"))
        {
            for (int id = 0; id < 4; id++)
                await ArchiveAsync(id % 2 == 0 ? "orders" : "logs");
        }
        using (var span = Source.StartActivity("notify"))
        {
            if (span != null)
                span.DisplayName = "notify ann@example.com https://example.com/reset/SECRET7f3a9c?key=SECRET";
        }
    }

    static async Task ProcessAsync(string kind, int id)
    {
        using var span = Source.StartActivity("process", ActivityKind.Consumer);
        long start = Stopwatch.GetTimestamp();
        if (span != null)
            span.DisplayName = "process " + kind;
        span?.SetTag("tenant", id < 6 ? "north" : "south").SetTag("job.id", id);
        await Task.Delay(10);
        if (kind == "render")
            Pages.Draw();
        if (kind == "invoice")
            await Taxes.FetchRateAsync();
        Clock.Add(kind, start);
    }

    static async Task ArchiveAsync(string table)
    {
        using var span = Source.StartActivity("archive");
        long start = Stopwatch.GetTimestamp();
        if (span != null)
            span.DisplayName = "archive " + table;
        await Task.Delay(table == "orders" ? 30 : 10);
        Clock.Add(table, start);
    }
}

public static class Pages
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Draw()
    {
        double sum = 0;
        for (int i = 1; i < 8_000_000; i++)
            sum += Math.Sqrt(i);
        return sum;
    }
}

public static class Taxes
{
    static readonly ActivitySource Source = new("Spans.Taxes");

    public static async Task FetchRateAsync()
    {
        using var span = Source.StartActivity("fetch rate");
        await Task.Delay(120);
    }
}
