using System.IO.Compression;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Security.Cryptography;
using System.Text;

namespace Answers;

// Work whose stacks are hard to walk. Each kind runs until its thread's CPU clock has advanced by the same time.
sealed class Stacks : IScenario
{
    const int DeepFrames = 200;
    // Together these frames are larger than any copy of a stack that the kernel makes.
    const int WideFrames = 24, WideFrameBytes = 4096;

    readonly byte[] text = Encoding.ASCII.GetBytes(string.Join(' ', Enumerable.Range(0, 8000).Select(n => n * n % 9973)));
    readonly byte[] packed = new byte[100_000];
    double milliseconds;
    ulong sink = 1;

    [DllImport("libz.so.1")]
    static extern int compress2(byte[] packed, ref nuint packedSize, byte[] data, nuint size, int level);

    public void Prepare() => Round(1);

    public void Run() => Round(120);

    [MethodImpl(Measure.Framed)]
    void Round(double millisecondsOfEach)
    {
        milliseconds = millisecondsOfEach;
        Repeat(Divide);
        Repeat(Pack);
        Repeat(Archive);
        Repeat(Sign);
        Dive(DeepFrames);
        Spread(WideFrames);
        Measure.Start(Latecomer).Join();
    }

    [MethodImpl(Measure.Framed)]
    void Repeat(Action work) => Measure.Cpu(work.Method.Name, () =>
    {
        for (double end = Measure.ThreadCpuMs() + milliseconds; Measure.ThreadCpuMs() < end;)
            work();
    });

    // Nearly all of its time is in two methods that have no frame and no safe point, three quarters in Thrice.
    [MethodImpl(Measure.Hot)]
    void Divide()
    {
        ulong state = sink;
        for (int step = 0; step < 2000; step++)
            state = Once(Thrice(state));
        sink = state;
    }

    [MethodImpl(Measure.Hot)]
    static ulong Once(ulong state) => Stir(state);

    [MethodImpl(Measure.Hot)]
    static ulong Thrice(ulong state) => Stir(Stir(Stir(state)));

    // Each step needs the one before it, so the processor cannot overlap them.
    [MethodImpl(MethodImplOptions.AggressiveInlining)]
    static ulong Stir(ulong state)
    {
        state = ulong.MaxValue / (state >> 40 | 1) * 0x9E3779B97F4A7C15;
        state = ulong.MaxValue / (state >> 40 | 1) * 0x9E3779B97F4A7C15;
        state = ulong.MaxValue / (state >> 40 | 1) * 0x9E3779B97F4A7C15;
        return ulong.MaxValue / (state >> 40 | 1) * 0x9E3779B97F4A7C15;
    }

    // The system's zlib, which has no frame pointers.
    [MethodImpl(Measure.Framed)]
    void Pack()
    {
        nuint size = (nuint)packed.Length;
        compress2(packed, ref size, text, (nuint)text.Length, level: 6);
    }

    // The runtime's own library for compression.
    [MethodImpl(Measure.Framed)]
    void Archive()
    {
        using var archive = new GZipStream(Stream.Null, CompressionLevel.Optimal);
        archive.Write(text);
    }

    // OpenSSL's assembly, which its unwind tables do not lead out of.
    [MethodImpl(Measure.Framed)]
    void Sign()
    {
        using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA512);
        for (int copy = 0; copy < 20; copy++)
            hash.AppendData(text);
    }

    [MethodImpl(Measure.Framed)]
    void Dive(int frames)
    {
        if (frames > 1)
            Dive(frames - 1);
        else
            Repeat(Deep);
    }

    [MethodImpl(Measure.Framed)]
    void Spread(int frames)
    {
        Span<byte> room = stackalloc byte[WideFrameBytes];
        room[0] = 1;
        if (frames > 1)
            Spread(frames - 1);
        else
            Repeat(Wide);
    }

    [MethodImpl(Measure.Framed)]
    void Latecomer() => Repeat(Late);

    [MethodImpl(Measure.Framed)]
    void Deep() => Busy.For(0.5);

    [MethodImpl(Measure.Framed)]
    void Wide() => Busy.For(0.5);

    [MethodImpl(Measure.Framed)]
    void Late() => Busy.For(0.5);
}
