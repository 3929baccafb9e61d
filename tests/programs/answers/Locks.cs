using System.Runtime.CompilerServices;

namespace Answers;

// The main thread waits for two locks in turn. One holder is older than the recording and sleeps. The others are
// new threads that compute, so the runtime may give one id to several of them. A bystander holds a lock that nobody wants.
sealed class Locks : IScenario
{
    readonly object ledger = new();
    readonly SemaphoreSlim ledgerIsDue = new(0), isHeld = new(0);
    Action enterCatalog, exitCatalog;

    public void Prepare()
    {
        MakeCatalogLock();
        Measure.Start(Bystander);
        Measure.Start(() =>
        {
            while (ledgerIsDue.Wait(Timeout.Infinite))
                HoldLedger();
        });
        Round();
    }

    public void Run()
    {
        for (int round = 0; round < 8; round++)
        {
            Round();
            // The id of a thread is free again once its object has been finalized.
            GC.Collect();
            GC.WaitForPendingFinalizers();
        }
    }

    // System.Threading.Lock came with .NET 9.
    void MakeCatalogLock()
    {
        Type type = Type.GetType("System.Threading.Lock");
        if (type == null || !type.IsPublic)
        {
            var monitor = new object();
            enterCatalog = () => Monitor.Enter(monitor);
            exitCatalog = () => Monitor.Exit(monitor);
            return;
        }
        object catalog = Activator.CreateInstance(type);
        enterCatalog = type.GetMethod("Enter").CreateDelegate<Action>(catalog);
        exitCatalog = type.GetMethod("Exit").CreateDelegate<Action>(catalog);
    }

    void Round()
    {
        ledgerIsDue.Release();
        isHeld.Wait();
        Measure.Elapsed(nameof(WantLedger), WantLedger);
        Thread holder = Measure.Start(HoldCatalog);
        isHeld.Wait();
        Measure.Elapsed(nameof(WantCatalog), WantCatalog);
        holder.Join();
        Measure.Add("waits_for_each_lock", 1);
    }

    [MethodImpl(Measure.Framed)]
    void HoldLedger()
    {
        lock (ledger)
        {
            isHeld.Release();
            Thread.Sleep(100);
        }
    }

    [MethodImpl(Measure.Framed)]
    void WantLedger()
    {
        Monitor.Enter(ledger);
        Monitor.Exit(ledger);
    }

    [MethodImpl(Measure.Framed)]
    void HoldCatalog()
    {
        enterCatalog();
        isHeld.Release();
        // The waiter spins before it waits. On a busy machine, it would lose its processor to this thread meanwhile.
        Thread.Sleep(20);
        Busy.For(70);
        exitCatalog();
    }

    [MethodImpl(Measure.Framed)]
    void WantCatalog()
    {
        enterCatalog();
        exitCatalog();
    }

    [MethodImpl(Measure.Framed)]
    static void Bystander()
    {
        lock (new object())
            Thread.Sleep(Timeout.Infinite);
    }
}
