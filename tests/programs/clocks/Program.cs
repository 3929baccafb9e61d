// Threads that compute, call native code and wait in many ways, while the kernel counts their processor time.
// Usage: Clocks busy|idle|mixed [SECONDS]. Needs Linux.
// Prints CLASS.METHOD=MILLISECONDS for the one method that each thread runs, then figures for the whole process.
namespace Clocks;

public static class Program
{
    public static void Main(string[] args)
    {
        var run = new Run(TimeSpan.FromSeconds(args.Length > 1 ? double.Parse(args[1]) : 3));
        StartWaits(run);
        switch (args[0])
        {
            case "busy": StartBusy(run); break;
            case "mixed": StartMixed(run); break;
            case "idle": break;
            default: throw new ArgumentException("unknown scenario " + args[0]);
        }
        run.FinishAndPrint();
    }

    // More work than a small machine has processors. The threads stop at different times, so their shares differ.
    static void StartBusy(Run run)
    {
        run.Start(Work.Compute);
        run.Start(Work.Deflate, partOfRun: 0.9);
        run.Start(Work.Brotli, partOfRun: 0.4);
        run.Start(Work.Hash, partOfRun: 0.6);
        run.Start(Work.Alternate);
        run.Start(Plugin.RunBatch, partOfRun: 0.7);
        run.Start(Plugin.RunSteps, partOfRun: 0.8);
    }

    // About one processor's worth of work in all.
    static void StartMixed(Run run)
    {
        run.Start(Shifts.Compute);
        run.Start(Shifts.Deflate);
        run.Start(Shifts.Hash);
        run.Start(Shifts.Allocate);
        run.Start(Shifts.CallPlugin);
    }

    static void StartWaits(Run run)
    {
        Blocked.HoldLocks();
        run.Start(Blocked.InSleep);
        run.Start(Blocked.InMonitorEnter);
        run.Start(Blocked.InMonitorWait);
        run.Start(Blocked.InLock);
        run.Start(Blocked.InMutex);
        run.Start(Blocked.InSemaphore);
        run.Start(Blocked.InResetEvent);
        run.Start(Blocked.InTaskResult);
        run.Start(Blocked.InCollection);
        run.Start(Blocked.InAccept);
        run.Start(Blocked.InReceive);
        run.Start(Blocked.InPipe);
        run.Start(Blocked.InConsole);
        run.Start(Blocked.InChildProcess);
        run.Start(Blocked.InFileWatcher);
        run.Start(Plugin.RunSession);
        run.Start(Plugin.RunTicks);
    }
}
