using System.Collections.Concurrent;
using System.IO.Compression;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;
using System.Text;

namespace Answers;

// Seven kinds of work take turns, beside threads that only wait. One thread works at a time, which leaves the
// second processor of a small machine to the sampler and the recorder.
sealed class Cpu : IScenario
{
    readonly byte[] text = Encoding.ASCII.GetBytes(string.Join(' ', Enumerable.Range(0, 150_000).Select(Scramble)));
    readonly byte[] block = new byte[4 << 20];
    readonly bool[] composite = new bool[12_000_000];
    readonly int[] keys = new int[400_000];
    long sink;

    [DllImport("libc")]
    static extern int poll(IntPtr descriptors, nuint count, int milliseconds);

    [DllImport("libc")]
    static extern int pipe(int[] descriptors);

    [DllImport("libc")]
    static extern nint read(int descriptor, byte[] buffer, nuint size);

    [DllImport("libz.so.1")]
    static extern nuint adler32(nuint sum, byte[] data, uint size);

    static int Scramble(int number) => (int)((uint)number * 2654435761u >> 12);

    public void Prepare()
    {
        StartWaiters();
        Round(workItems: 4);
    }

    public void Run()
    {
        for (int round = 0; round < 4; round++)
            Round(workItems: 50);
    }

    void Round(int workItems)
    {
        Measure.Cpu(nameof(Mandelbrot), Mandelbrot);
        Measure.Cpu(nameof(Sieve), Sieve);
        Thread.Sleep(30);
        Measure.Start(() => Measure.Cpu(nameof(Rank), Rank)).Join();
        Measure.Cpu(nameof(Index), Index);
        Task.Run(() => Measure.Cpu(nameof(Archive), Archive)).Wait();
        for (int item = 0; item < workItems; item++)
        {
            if (item % 3 == 0)
                ThreadPool.QueueUserWorkItem(_ => Measure.Cpu(nameof(Verify), Verify));
            else
                ThreadPool.QueueUserWorkItem(_ => Measure.Cpu(nameof(Collatz), Collatz));
            Thread.Sleep(4 + item % 4);
        }
        Thread.Sleep(20);
    }

    // A long loop that calls nothing.
    [MethodImpl(Measure.Hot)]
    void Mandelbrot()
    {
        long steps = 0;
        for (double imaginary = -1; imaginary < 1; imaginary += 0.004)
        {
            for (double real = -2; real < 0.5; real += 0.004)
            {
                double x = 0, y = 0;
                for (int step = 0; step < 500 && x * x + y * y < 4; step++, steps++)
                    (x, y) = (x * x - y * y + real, 2 * x * y + imaginary);
            }
        }
        sink += steps;
    }

    // A long loop that waits for memory.
    [MethodImpl(Measure.Hot)]
    void Sieve()
    {
        bool[] marks = composite;
        for (int factor = 2; factor < 150; factor++)
        {
            for (int multiple = factor * factor; multiple < marks.Length; multiple += factor)
                marks[multiple] = true;
        }
    }

    // Managed code of the core library.
    [MethodImpl(Measure.Framed)]
    void Rank()
    {
        for (int at = 0; at < keys.Length; at++)
            keys[at] = Scramble(at);
        Array.Sort(keys, (left, right) => right.CompareTo(left));
    }

    // Allocation, with the collections that it sets off.
    [MethodImpl(Measure.Framed)]
    void Index()
    {
        for (int page = 0; page < 400; page++)
        {
            var words = new Dictionary<string, List<int>>();
            for (int word = 0; word < 1500; word++)
                words["w" + Scramble(word + page)] = new List<int> { page, word };
            sink += words.Count;
        }
    }

    // Long native work in a library of the runtime.
    [MethodImpl(Measure.Framed)]
    void Archive()
    {
        using var archive = new GZipStream(Stream.Null, CompressionLevel.Optimal);
        archive.Write(text);
        archive.Write(text);
    }

    // A short work item in a native library that the program calls itself.
    [MethodImpl(Measure.Framed)]
    void Verify() => sink += (long)adler32(1, block, (uint)block.Length);

    // A short work item in managed code.
    [MethodImpl(Measure.Hot)]
    void Collatz()
    {
        long steps = 0;
        for (long start = 1; start < 11_000; start++)
        {
            for (long number = start; number != 1; steps++)
                number = number % 2 == 0 ? number / 2 : 3 * number + 1;
        }
        sink += steps;
    }

    static void StartWaiters()
    {
        Measure.Start(WaiterOnEvent);
        Measure.Start(WaiterOnQueue);
        Measure.Start(WaiterOnSocket);
        Measure.Start(WaiterOnTimer);
        Measure.Start(WaiterOnPipe);
        Measure.Start(WaiterWithTimeout);
    }

    [MethodImpl(Measure.Framed)]
    static void WaiterOnEvent() => new AutoResetEvent(false).WaitOne();

    [MethodImpl(Measure.Framed)]
    static void WaiterOnQueue() => new BlockingCollection<int>().Take();

    [MethodImpl(Measure.Framed)]
    static void WaiterOnSocket()
    {
        var listener = new TcpListener(IPAddress.Loopback, 0);
        listener.Start();
        listener.AcceptSocket();
    }

    [MethodImpl(Measure.Framed)]
    static void WaiterOnTimer()
    {
        while (true)
            Task.Delay(130).Wait();
    }

    [MethodImpl(Measure.Framed)]
    static void WaiterOnPipe()
    {
        var ends = new int[2];
        pipe(ends);
        while (true)
            read(ends[0], new byte[1], 1);
    }

    // Optimized code inlines the native call, which then has no frame.
    [MethodImpl(Measure.Hot)]
    static void WaiterWithTimeout()
    {
        while (true)
            poll(IntPtr.Zero, 0, 230);
    }
}
