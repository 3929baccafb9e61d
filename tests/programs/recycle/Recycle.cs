// Runs two dynamic methods, one after the other, which the runtime compiles to the same address. The first works three
// times as long as the second. Then it works in a method that has parameters of many kinds.
using System.Diagnostics;
using System.Reflection.Emit;
using System.Runtime.CompilerServices;

namespace Recycle;

static class Program
{
    const MethodImplOptions Kept = MethodImplOptions.NoInlining | MethodImplOptions.NoOptimization;

    struct Pair<T> { }

    class Virtual
    {
        [MethodImpl(Kept)]
        public virtual void Mixed(string a, object[] b, char c, byte[,] d, nint e, nuint f, ref ulong g, Pair<string> h,
                                  Dictionary<uint, List<Virtual>>.Enumerator i, in decimal j)
        {
            for (int step = 0; step < 100_000_000; step++)
                g += (ulong)step;
        }
    }

    static Action<int> Compile(string name)
    {
        var method = new DynamicMethod(name, null, new[] { typeof(int) }, typeof(Program).Module);
        var il = method.GetILGenerator();
        var again = il.DefineLabel();
        il.MarkLabel(again);
        il.Emit(OpCodes.Ldarg_0);
        il.Emit(OpCodes.Ldc_I4_1);
        il.Emit(OpCodes.Sub);
        il.Emit(OpCodes.Dup);
        il.Emit(OpCodes.Starg_S, (byte)0);
        il.Emit(OpCodes.Brtrue, again);
        il.Emit(OpCodes.Ret);
        return method.CreateDelegate<Action<int>>();
    }

    [MethodImpl(Kept)]
    static void Run(string name, int milliseconds)
    {
        var work = Compile(name);
        var self = Process.GetCurrentProcess();
        var start = self.TotalProcessorTime;
        while ((self.TotalProcessorTime - start).TotalMilliseconds < milliseconds)
            work(50_000_000);
        Console.WriteLine($"{name} {(self.TotalProcessorTime - start).TotalMilliseconds:F0}");
    }

    static void Main()
    {
        var anchor = Compile("Anchor"); // Without it, the runtime would give up the whole heap of dynamic code.
        anchor(1);
        foreach (var (name, milliseconds) in new[] { ("First", 600), ("Second", 200) })
        {
            Run(name, milliseconds);
            for (int i = 0; i < 4; i++)
            {
                GC.Collect();
                GC.WaitForPendingFinalizers();
            }
        }
        GC.KeepAlive(anchor);
        ulong sum = 0;
        new Virtual().Mixed("", null, ' ', null, 0, 0, ref sum, default, default, 0);
    }
}
