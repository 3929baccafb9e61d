// Programs that press on the collector in known ways. Usage: Pressure SCENARIO. Each prints what the runtime counted.
using System;
using System.Runtime.CompilerServices;
using System.Threading;

namespace Pressure
{
    public static class Program
    {
        public static void Main(string[] args)
        {
            switch (args[0])
            {
                case "buffers": Buffers.Run(); break;
                case "tides": Tides.Run(); break;
                default: throw new ArgumentException("unknown scenario " + args[0]);
            }
            Console.WriteLine($"collections={GC.CollectionCount(0)} " +
                              $"committed_bytes={GC.GetGCMemoryInfo().TotalCommittedBytes}");
        }
    }

    // Large and pinned arrays by turns. It counts the full collections that began inside each kind of allocation.
    // The large arrays that stay alive raise that heap's budget, so the pinned heap runs out first on fewer bytes.
    public static class Buffers
    {
        static readonly byte[][] kept = new byte[60][];
        static object last;
        static int byLarge, byPinned;

        [MethodImpl(MethodImplOptions.NoInlining)]
        static byte[] MakeLarge()
        {
            int before = GC.CollectionCount(2);
            var array = new byte[400_000];
            byLarge += GC.CollectionCount(2) - before;
            return array;
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static byte[] MakePinned()
        {
            int before = GC.CollectionCount(2);
            var array = GC.AllocateArray<byte>(50_000, pinned: true);
            byPinned += GC.CollectionCount(2) - before;
            return array;
        }

        public static void Run()
        {
            for (int i = 0; i < kept.Length; i++) kept[i] = MakeLarge();
            for (int i = 0; i < 600; i++)
            {
                last = MakePinned();
                if (i % 4 == 0) last = MakeLarge();
            }
            for (int i = 0; i < 400; i++) last = MakeLarge();
            Console.WriteLine($"by_large={byLarge} by_pinned={byPinned}");
        }
    }

    // A flood of objects that survive, and then a trickle of ones that do not. Server GC adds a heap and drops it again.
    public static class Tides
    {
        static object last;

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Flood()
        {
            var kept = new object[200_000];
            for (int i = 0; GC.CollectionCount(0) < 20; i++) kept[i % kept.Length] = new byte[100];
        }

        [MethodImpl(MethodImplOptions.NoInlining)]
        static void Trickle()
        {
            for (int end = GC.CollectionCount(0) + 60; GC.CollectionCount(0) < end;)
            {
                for (int i = 0; i < 200; i++) last = new byte[1000];
                Thread.Sleep(12);
            }
        }

        public static void Run()
        {
            Flood();
            Trickle();
        }
    }
}
