using System.Diagnostics;
using System.IO.Compression;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;

namespace Clocks;

/// <summary>Threads that work in managed code, or in native code that comes with the runtime.</summary>
public static class Work
{
    public static void Compute(Deadline deadline)
    {
        while (!deadline.Passed)
            Steps.Multiply();
    }

    public static void Deflate(Deadline deadline)
    {
        while (!deadline.Passed)
            Steps.Deflate();
    }

    public static void Brotli(Deadline deadline)
    {
        while (!deadline.Passed)
            Steps.Brotli();
    }

    public static void Hash(Deadline deadline)
    {
        while (!deadline.Passed)
            Steps.Hash();
    }

    public static void Alternate(Deadline deadline)
    {
        while (!deadline.Passed)
        {
            for (int step = 0; step < 20; step++)
                Steps.Multiply();
            Thread.Sleep(40);
        }
    }
}

/// <summary>Threads inside vendor.c. As there, the names do not say which compute and which wait.</summary>
public static class Plugin
{
    /// <summary>Computes in one long call.</summary>
    public static void RunBatch(Deadline deadline)
    {
        vendor_alpha(deadline.MillisecondsLeft);
    }

    /// <summary>Computes in many short calls.</summary>
    public static void RunSteps(Deadline deadline)
    {
        while (!deadline.Passed)
            Step();
    }

    /// <summary>Waits in one endless call.</summary>
    public static void RunSession(Deadline deadline)
    {
        vendor_gamma();
    }

    /// <summary>Waits again and again, with a timeout.</summary>
    public static void RunTicks(Deadline deadline)
    {
        while (!deadline.Passed)
            vendor_delta(50);
    }

    public static void Step()
    {
        vendor_beta(50_000);
    }

    [DllImport("vendor")] static extern ulong vendor_alpha(int milliseconds);
    [DllImport("vendor")] static extern ulong vendor_beta(int rounds);
    [DllImport("vendor")] static extern void vendor_gamma();
    [DllImport("vendor")] static extern void vendor_delta(int milliseconds);
}

/// <summary>Threads that work for some milliseconds and then sleep, so that they seldom wait for a processor.</summary>
public static class Shifts
{
    public static void Compute(Deadline deadline) => Repeat(Steps.Multiply, deadline, work: 20, rest: 61);
    public static void Deflate(Deadline deadline) => Repeat(Steps.Deflate, deadline, work: 12, rest: 73);
    public static void Hash(Deadline deadline) => Repeat(Steps.Hash, deadline, work: 4, rest: 43);
    public static void Allocate(Deadline deadline) => Repeat(Steps.Allocate, deadline, work: 15, rest: 67);
    public static void CallPlugin(Deadline deadline) => Repeat(Plugin.Step, deadline, work: 10, rest: 53);

    static void Repeat(Action step, Deadline deadline, int work, int rest)
    {
        while (!deadline.Passed)
        {
            long start = Stopwatch.GetTimestamp();
            while (Stopwatch.GetElapsedTime(start).TotalMilliseconds < work)
                step();
            Thread.Sleep(rest);
        }
    }
}

/// <summary>Pieces of work, of a few milliseconds at most.</summary>
static class Steps
{
    static readonly byte[] Text = MakeText();
    static readonly string[][] Survivors = new string[5_000][];
    static int nextSurvivor;
    static long product;

    public static void Multiply()
    {
        long value = product;
        for (int round = 0; round < 500_000; round++)
            value = value * 6364136223846793005L + round;
        product = value;
    }

    public static void Deflate()
    {
        using var stream = new DeflateStream(Stream.Null, CompressionLevel.Optimal);
        stream.Write(Text);
    }

    public static void Brotli()
    {
        using var stream = new BrotliStream(Stream.Null, CompressionLevel.Optimal);
        stream.Write(Text);
    }

    public static void Hash()
    {
        SHA256.HashData(Text);
    }

    public static void Allocate()
    {
        for (int round = 0; round < 100; round++)
        {
            var labels = new string[20];
            for (int index = 0; index < labels.Length; index++)
                labels[index] = new string('x', 40 + index);
            Survivors[nextSurvivor] = labels;
            nextSurvivor = (nextSurvivor + 1) % Survivors.Length;
        }
    }

    static byte[] MakeText()
    {
        var random = new Random(1);
        var text = new StringBuilder();
        while (text.Length < 100_000)
            text.Append('w').Append(random.Next(5000)).Append(' ');
        return Encoding.ASCII.GetBytes(text.ToString());
    }
}
