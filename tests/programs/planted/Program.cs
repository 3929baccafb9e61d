// `Planted SCENARIO` runs a program with one planted problem, or a healthy one. It prints what it measured of itself
// as NAME=VALUE lines.
using System.Reflection;

namespace Planted;

// Marks a class with a `public static void Run()`. scripts/record records it as testdata/planted-NAME, and gives
// `recordOptions` to `tracemill record`. It reads them from the source, so the attribute must start its line.
[AttributeUsage(AttributeTargets.Class)]
sealed class ScenarioAttribute(string name, string recordOptions = "") : Attribute
{
    public string Name => name;
    public string RecordOptions => recordOptions;
}

static class Program
{
    static void Main(string[] args)
    {
        Type scenario = typeof(Program).Assembly.GetTypes()
            .SingleOrDefault(type => type.GetCustomAttribute<ScenarioAttribute>()?.Name == args[0])
            ?? throw new ArgumentException($"no scenario is named {args[0]}");
        scenario.GetMethod("Run").CreateDelegate<Action>()();
    }
}
