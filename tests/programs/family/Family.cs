// `Family STEP...` does what a launched program may do. It is built for .NET 6, so it runs on every later runtime.
using System.Diagnostics;

static class Family
{
    static int Main(string[] steps)
    {
        int status = 0;
        foreach (string step in steps)
        {
            if (step == "greet")
                Console.WriteLine($"{Environment.ProcessId} on {Environment.Version}");
            else if (step == "echo")
                Console.WriteLine(Console.ReadLine());
            else if (step == "ports")
                Console.WriteLine($"[{Environment.GetEnvironmentVariable("DOTNET_DiagnosticPorts")}]");
            else if (step == "throw")
                ThrowAndCatch();
            else if (step == "child")
                RunChild();
            else
                status = int.Parse(step);
        }
        return status;
    }

    static void ThrowAndCatch()
    {
        try
        {
            throw new FormatException();
        }
        catch (FormatException)
        {
        }
    }

    // Runs this program again, by the same host and on the same runtime.
    static void RunChild()
    {
        string[] words = File.ReadAllText("/proc/self/cmdline").Split('\0');
        var start = new ProcessStartInfo(Environment.ProcessPath!);
        foreach (string word in words[1..(Array.FindIndex(words, word => word.EndsWith(".dll")) + 1)])
            start.ArgumentList.Add(word);
        start.ArgumentList.Add("5");
        using Process child = Process.Start(start)!;
        child.WaitForExit();
        Console.WriteLine($"child {child.ExitCode}");
    }
}
