// Slow starts, a quick one, code that is generated again and again, and a program that is costly to record.
using System.Diagnostics;
using System.Linq.Expressions;
using System.Runtime;
using System.Text.Json;

namespace Planted;

static class JitCounters
{
    public static void Print()
    {
        double onMainThread = JitInfo.GetCompilationTime(currentThread: true).TotalMilliseconds;
        long methods = JitInfo.GetCompiledMethodCount(currentThread: true);
        Console.WriteLine($"compile_ms={onMainThread:F1}\nmethods={methods}");
    }
}

[Scenario("quick-start")]
static class QuickStart
{
    public record Order(int Id, string Customer);

    public static void Run()
    {
        string text = JsonSerializer.Serialize(Enumerable.Range(1, 100).Select(id => new Order(id, "Ada")).ToList());
        Console.WriteLine($"orders={JsonSerializer.Deserialize<List<Order>>(text).Count}");
        JitCounters.Print();
    }
}

[Scenario("static-constructor")]
static class SlowStaticConstructor
{
    public static void Run() => Console.WriteLine($"constructor_ms={PrimeTable.Milliseconds}");
}

static class PrimeTable
{
    public static readonly long Milliseconds;
    public static readonly List<int> Primes = [];

    static PrimeTable()
    {
        var clock = Stopwatch.StartNew();
        for (int number = 2; clock.ElapsedMilliseconds < 400; number++)
            if (IsPrime(number))
                Primes.Add(number);
        Milliseconds = clock.ElapsedMilliseconds;
    }

    static bool IsPrime(int number)
    {
        for (int divisor = 2; divisor < number; divisor++)
            if (number % divisor == 0)
                return false;
        return true;
    }
}

// Each combination of value types has code of its own.
[Scenario("slow-start")]
static class Converters
{
    public static void Run()
    {
        RegisterAll();
        JitCounters.Print();
    }

    static void RegisterAll()
    {
        Type[] types = [typeof(int), typeof(long), typeof(short), typeof(byte), typeof(char), typeof(double), typeof(Guid)];
        var method = typeof(Converters).GetMethod(nameof(Convert));
        foreach (Type first in types)
            foreach (Type second in types)
                foreach (Type third in types)
                    method.MakeGenericMethod(first, second, third).CreateDelegate<Func<int>>()();
    }

    // It is optimized at once, which takes the JIT longer than its first tier does.
    [System.Runtime.CompilerServices.MethodImpl(System.Runtime.CompilerServices.MethodImplOptions.AggressiveOptimization)]
    public static int Convert<T1, T2, T3>() where T1 : struct where T2 : struct where T3 : struct
    {
        return $"{default(T1)} {default(T2)} {default(T3)}".Length;
    }
}

[Scenario("slow-load")]
static class Plugins
{
    public static void Run()
    {
        AppDomain.CurrentDomain.AssemblyResolve += (_, _) =>
        {
            Thread.Sleep(400);
            return null;
        };
        var clock = Stopwatch.StartNew();
        Find();
        Console.WriteLine($"load_ms={clock.ElapsedMilliseconds}");
    }

    static void Find() => Type.GetType("Reports.Plugin, Reports", throwOnError: false);
}

[Scenario("generated-code")]
static class Rules
{
    public static void Run()
    {
        int matches = 0;
        for (int order = 0; order < 1200; order++)
            matches += Matches(order) ? 1 : 0;
        Console.WriteLine($"rules=1200\nmatches={matches}");
        JitCounters.Print();
    }

    static bool Matches(int order)
    {
        Expression<Func<int, bool>> rule = amount => Math.Abs(amount) % 7 == 0 && amount.ToString().Length > 1;
        return rule.Compile()(order);
    }
}

// Without a listener, StartActivity gives null, and nothing turns the tag into text.
[Scenario("recorder-cost", "-p latency")]
static class TracedImport
{
    static readonly ActivitySource Source = new("Planted");
    static readonly Stopwatch InTags = new();

    sealed class Checksum
    {
        public override string ToString()
        {
            InTags.Start();
            uint sum = 0;
            for (uint i = 0; i < 4_000_000; i++)
                sum = sum * 31 + i;
            InTags.Stop();
            return $"{sum:x}";
        }
    }

    public static void Run()
    {
        for (int row = 0; row < 150; row++)
        {
            using Activity span = Source.StartActivity("row")?.SetTag("checksum", new Checksum());
        }
        Console.WriteLine($"tags_ms={InTags.ElapsedMilliseconds}");
    }
}
