using System.Runtime.CompilerServices;

namespace Answers;

// A burst of work items blocks every thread of a small pool: most on a task, and some in a sleep.
sealed class Starvation : IScenario
{
    public void Prepare()
    {
        ThreadPool.SetMinThreads(2, 2);
        Task.Run(() => Task.Delay(1).Wait()).Wait();
    }

    public void Run()
    {
        var items = new List<Task>();
        for (int item = 0; item < 12; item++)
        {
            if (item % 4 == 3)
                items.Add(Task.Run(() => Measure.Elapsed(nameof(SleepOnPool), SleepOnPool)));
            else
                items.Add(Task.Run(() => Measure.Elapsed(nameof(WaitForTask), WaitForTask)));
        }
        Task.WaitAll(items.ToArray());
        // The pool's threads are idle now, which is not blocked.
        Thread.Sleep(400);
    }

    [MethodImpl(Measure.Framed)]
    static void WaitForTask() => Task.Delay(500).Wait();

    [MethodImpl(Measure.Framed)]
    static void SleepOnPool() => Thread.Sleep(300);
}
