// A fixed amount of work, for `diff` to compare. Each invoice is a request.
using System.Diagnostics.Tracing;
using System.Runtime.CompilerServices;

namespace Planted;

[Scenario("gate-1", "--providers Planted-Invoices --rate 1000")]
static class FirstBaseline
{
    public static void Run() => Invoices.Process(count: 100, taxPasses: 1);
}

[Scenario("gate-2", "--providers Planted-Invoices --rate 1000")]
static class SecondBaseline
{
    public static void Run() => FirstBaseline.Run();
}

[Scenario("gate-3", "--providers Planted-Invoices --rate 1000")]
static class ThirdBaseline
{
    public static void Run() => FirstBaseline.Run();
}

// The same code does twice the work, and is sampled at half the rate.
[Scenario("gate-longer", "--providers Planted-Invoices --rate 500")]
static class LongerRun
{
    public static void Run() => Invoices.Process(count: 200, taxPasses: 1);
}

[Scenario("gate-slower", "--providers Planted-Invoices --rate 1000")]
static class Regression
{
    public static void Run() => Invoices.Process(count: 100, taxPasses: 2);
}

[EventSource(Name = "Planted-Invoices")]
sealed class InvoiceEvents : EventSource
{
    public static readonly InvoiceEvents Log = new();

    [Event(1)]
    public void InvoiceStart() => WriteEvent(1);

    [Event(2)]
    public void InvoiceStop() => WriteEvent(2);
}

static class Invoices
{
    const MethodImplOptions OwnFrame = MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization;

    public static void Process(int count, int taxPasses)
    {
        ulong checksum = 1;
        for (int invoice = 0; invoice < count; invoice++)
        {
            InvoiceEvents.Log.InvoiceStart();
            checksum = Render(Parse(checksum));
            for (int pass = 0; pass < taxPasses; pass++)
                checksum = AddTax(checksum);
            InvoiceEvents.Log.InvoiceStop();
        }
        Console.WriteLine($"invoices={count}");
        Console.WriteLine($"cpu_ms={Environment.CpuUsage.TotalTime.TotalMilliseconds:F0}");
    }

    [MethodImpl(OwnFrame)]
    static ulong Parse(ulong state) => Stir(state, 1_500_000);

    [MethodImpl(OwnFrame)]
    static ulong Render(ulong state) => Stir(state, 3_000_000);

    [MethodImpl(OwnFrame)]
    static ulong AddTax(ulong state) => Stir(state, 1_500_000);

    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Stir(ulong state, int rounds)
    {
        for (int round = 0; round < rounds; round++)
            state = (state ^ (state >> 29)) * 6364136223846793005UL + 1;
        return state;
    }
}
