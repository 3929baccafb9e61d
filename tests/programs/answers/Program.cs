// `Answers SCENARIO` measures itself while it is recorded. It is built for .NET 6, so it runs on every later runtime.
//
// It warms up, prints "ready", and waits until a recording turns on the provider Answers-Start. It then runs the
// scenario, prints NAME=VALUE lines and "done", and exits when its input is closed.
using System.Diagnostics.Tracing;

namespace Answers;

interface IScenario
{
    // Starts the threads that are older than the recording, and has the code compiled.
    void Prepare();
    void Run();
}

[EventSource(Name = "Answers-Start")]
sealed class StartSignal : EventSource
{
}

static class Program
{
    static void Main(string[] args)
    {
        IScenario scenario = args[0] switch
        {
            "cpu" => new Cpu(),
            "stacks" => new Stacks(),
            "latency" => new Spans(),
            "service" => new Service(),
            "locks" => new Locks(),
            "starvation" => new Starvation(),
            "alloc" => new Alloc(),
            "live" => new Live(),
            "gc" => new Collections(),
            _ => throw new ArgumentException($"no scenario is named {args[0]}"),
        };
        using var signal = new StartSignal();
        Task inputClosed = Task.Factory.StartNew(Console.In.ReadToEnd, TaskCreationOptions.LongRunning);
        scenario.Prepare();
        Measure.StartWatchingForStalls();
        Console.WriteLine($"ready {Environment.Version}");
        while (!signal.IsEnabled())
        {
            if (inputClosed.Wait(20))
                return;
        }
        // The sampler starts a little later than the providers, and tracemill then has the runtime list its methods.
        Thread.Sleep(500);
        Measure.Reset();
        scenario.Run();
        Measure.Print();
        Console.WriteLine("done");
        inputClosed.Wait();
    }
}
