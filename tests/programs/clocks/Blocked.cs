using System.Collections.Concurrent;
using System.Diagnostics;
using System.IO.Pipes;
using System.Net;
using System.Net.Sockets;
using System.Runtime.InteropServices;

namespace Clocks;

/// <summary>Threads that wait in the runtime's libraries: some with a timeout, the others until the process ends.</summary>
public static class Blocked
{
    static readonly object HeldMonitor = new();
    static readonly Lock HeldLock = new();
    static readonly Mutex HeldMutex = new();

    /// <summary>Takes the locks, on a thread that lasts as long as the process.</summary>
    public static void HoldLocks()
    {
        Monitor.Enter(HeldMonitor);
        HeldLock.Enter();
        HeldMutex.WaitOne();
    }

    public static void InSleep(Deadline deadline)
    {
        while (!deadline.Passed)
            Thread.Sleep(20);
    }

    public static void InMonitorEnter(Deadline deadline)
    {
        Monitor.Enter(HeldMonitor);
    }

    public static void InMonitorWait(Deadline deadline)
    {
        var gate = new object();
        lock (gate)
        {
            while (!deadline.Passed)
                Monitor.Wait(gate, 200);
        }
    }

    public static void InLock(Deadline deadline)
    {
        HeldLock.Enter();
    }

    public static void InMutex(Deadline deadline)
    {
        HeldMutex.WaitOne();
    }

    public static void InSemaphore(Deadline deadline)
    {
        using var semaphore = new SemaphoreSlim(0);
        while (!deadline.Passed)
            semaphore.Wait(100);
    }

    public static void InResetEvent(Deadline deadline)
    {
        using var never = new ManualResetEventSlim();
        never.Wait();
    }

    public static void InTaskResult(Deadline deadline)
    {
        while (!deadline.Passed)
            _ = AnswerLater().Result;
    }

    public static void InCollection(Deadline deadline)
    {
        using var queue = new BlockingCollection<int>();
        queue.Take();
    }

    public static void InAccept(Deadline deadline)
    {
        using Socket listener = Listen();
        listener.Accept();
    }

    public static void InReceive(Deadline deadline)
    {
        using Socket listener = Listen();
        using var client = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        client.Connect(listener.LocalEndPoint);
        client.Receive(new byte[1]);
    }

    public static void InPipe(Deadline deadline)
    {
        using var pipe = new AnonymousPipeServerStream(PipeDirection.In);
        pipe.ReadByte();
    }

    public static void InConsole(Deadline deadline)
    {
        // Standard input becomes a silent pipe, whatever the process was started with.
        using var pipe = new AnonymousPipeServerStream(PipeDirection.In);
        if (dup2((int)pipe.SafePipeHandle.DangerousGetHandle(), 0) < 0)
            throw new IOException("standard input cannot be replaced");
        Console.ReadLine();
    }

    public static void InChildProcess(Deadline deadline)
    {
        using Process child = Process.Start("sleep", $"{deadline.MillisecondsLeft / 1000.0:F3}");
        child.WaitForExit();
    }

    public static void InFileWatcher(Deadline deadline)
    {
        using var watcher = new FileSystemWatcher(AppContext.BaseDirectory, "never");
        watcher.WaitForChanged(WatcherChangeTypes.Created);
    }

    static async Task<int> AnswerLater()
    {
        await Task.Delay(250);
        return 0;
    }

    static Socket Listen()
    {
        var listener = new Socket(AddressFamily.InterNetwork, SocketType.Stream, ProtocolType.Tcp);
        listener.Bind(new IPEndPoint(IPAddress.Loopback, 0));
        listener.Listen();
        return listener;
    }

    [DllImport("libc")] static extern int dup2(int from, int to);
}
