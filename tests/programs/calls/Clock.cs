using System.Diagnostics;

namespace Store;

// Counts and times the calls of each label.
readonly struct Clock(string label, long start) : IDisposable
{
    static readonly SortedDictionary<string, (int Count, TimeSpan Time)> Totals = [];

    public static Clock Time(string label) => new(label, Stopwatch.GetTimestamp());

    public void Dispose()
    {
        var elapsed = Stopwatch.GetElapsedTime(start);
        lock (Totals)
        {
            var (count, time) = Totals.GetValueOrDefault(label);
            Totals[label] = (count + 1, time + elapsed);
        }
    }

    public static void Reset() => Totals.Clear();

    public static void Print()
    {
        foreach (var (name, (count, time)) in Totals)
            Console.WriteLine($"{name} {count} {time.TotalMilliseconds:F1}");
    }
}
