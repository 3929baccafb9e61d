// A slow leak beside a regular loop of garbage. It prints what each method allocated, by the runtime's own count.
// Usage: Drip ROUNDS
using System.Runtime.CompilerServices;

static class Drip
{
    static readonly List<byte[]> Kept = new(100_000);
    static readonly byte[][] Recent = new byte[50][];
    static readonly Dictionary<string, long> Bytes = new();
    static object last;

    // Everything that this allocates stays alive.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Remember()
    {
        for (int i = 0; i < 10; i++)
            Kept.Add(new byte[1000]);
    }

    // It keeps 50 kB. With Remember it fills the same number of ticks in each round.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Churn()
    {
        for (int i = 0; i < 94; i++)
            Recent[i % Recent.Length] = new byte[1000];
    }

    // A random sample of this size stands for 1.45 arrays.
    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Middling() => last = new byte[120_000];

    static void Measure(string name, Action work)
    {
        long before = GC.GetAllocatedBytesForCurrentThread();
        work();
        Bytes[name] = Bytes.GetValueOrDefault(name) + GC.GetAllocatedBytesForCurrentThread() - before;
    }

    static void Main(string[] args)
    {
        int rounds = int.Parse(args[0]);
        Action remember = Remember, churn = Churn, middling = Middling;
        for (int round = 0; round < rounds / 4; round++)
            Measure("middling", middling);
        GC.Collect();
        for (int round = 0; round < rounds; round++)
        {
            Measure("remember", remember);
            Measure("churn", churn);
        }
        GC.Collect(0);
        for (int round = 0; round < 100; round++) // garbage that no collection reaches
            Measure("churn", churn);
        foreach (var (name, bytes) in Bytes)
            Console.WriteLine($"{name}_bytes={bytes}");
        Console.WriteLine($"middling_arrays={rounds / 4}");
    }
}
