// Usage: Churn small|large|pinned|mixed MEGABYTES
// Keeps a heap of constant size, and allocates that many megabytes of garbage while collections run in the background.
// It prints the runtime's count of allocated bytes at each collection that it notices and at the end, and what is alive.

sealed class Node
{
    public Node Next;
    public long A = 1, B = 2, C = 3, D = 4, E = 5;
}

static class Churn
{
    const int Chains = 500, ChainLength = 1000, Rounds = 12;
    static readonly Node[] Kept = new Node[Chains];
    static readonly byte[][] KeptLarge = new byte[50][], KeptPinned = new byte[500][];
    static readonly SortedDictionary<long, long> Allocated = [];
    static readonly Random Choice = new(1);
    static object garbage;
    static int noticed;

    static Node Chain(int length)
    {
        Node head = null;
        for (int i = 0; i < length; i++)
            head = new Node { Next = head };
        return head;
    }

    static void Notice()
    {
        int count = GC.CollectionCount(0);
        if (count != noticed)
            Allocated[count] = GC.GetTotalAllocatedBytes();
        noticed = count;
    }

    // One piece in eight replaces an old one, so the old generations get garbage too.
    static void Step(string scenario)
    {
        bool replaces = Choice.Next(8) == 0;
        if (scenario is "small" or "mixed")
        {
            garbage = Chain(ChainLength);
            if (replaces)
                Kept[Choice.Next(Chains)] = (Node)garbage;
        }
        if (scenario is "large" || (scenario is "mixed" && Choice.Next(4) == 0))
        {
            garbage = new byte[Choice.Next(100_000, 300_000)];
            if (replaces)
                KeptLarge[Choice.Next(KeptLarge.Length)] = (byte[])garbage;
        }
        if (scenario is "pinned" or "mixed")
        {
            garbage = GC.AllocateArray<byte>(Choice.Next(10_000, 30_000), pinned: true);
            if (replaces)
                KeptPinned[Choice.Next(KeptPinned.Length)] = (byte[])garbage;
        }
        Notice();
    }

    static void Main(string[] args)
    {
        for (int i = 0; i < Chains; i++)
            Kept[i] = Chain(ChainLength);
        for (int i = 0; i < KeptLarge.Length; i++)
            KeptLarge[i] = new byte[200_000];
        for (int i = 0; i < KeptPinned.Length; i++)
            KeptPinned[i] = GC.AllocateArray<byte>(20_000, pinned: true);
        GC.Collect();
        for (int round = 1; round <= Rounds; round++)
        {
            while (GC.GetTotalAllocatedBytes() < long.Parse(args[1]) * 1_000_000 * round / Rounds)
                Step(args[0]);
            GC.Collect(2, GCCollectionMode.Forced, blocking: round % 4 == 0);
            Notice();
        }
        GC.Collect(); // The last round ended with a blocking collection too, so this one finds everything alive.
        Console.WriteLine($"allocated_bytes={GC.GetTotalAllocatedBytes(precise: true)}");
        Console.WriteLine($"alive_bytes={GC.GetGCMemoryInfo(GCKind.FullBlocking).PromotedBytes}");
        foreach (var (number, bytes) in Allocated)
            Console.WriteLine($"allocated_{number}={bytes}");
    }
}
