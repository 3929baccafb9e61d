// A program whose heap is held in known ways. It prints "ready", and ends when its input does.
// Usage: Statics [COUNT], where COUNT is the number of orders.
using System.Runtime.CompilerServices;

namespace Statics;

sealed class Order;
sealed class Price;
sealed class Draft;
sealed class Coupon;
sealed class Note;
sealed class Visit;

sealed class Listener
{
    public void OnChange() => Console.WriteLine(GetHashCode());
}

static class Ledger
{
    public static readonly List<Order> Orders = [];
    public static readonly ConditionalWeakTable<Order, Note> Notes = [];
    public static Action Changed;
    [ThreadStatic] public static Draft[] Drafts;

    // Two fields hold one array, so neither keeps it alive alone.
    public static Coupon[] Coupons, SameCoupons;
}

static class Cache<T>
{
    public static T[] Items;
}

static class Program
{
    static T[] Make<T>(int count) where T : new() => [.. Enumerable.Range(0, count).Select(_ => new T())];

    [MethodImpl(MethodImplOptions.NoInlining)]
    static void Fill(int orders)
    {
        for (int i = 0; i < orders; i++)
            Ledger.Orders.Add(new Order());
        foreach (Order order in Ledger.Orders.Take(300))
            Ledger.Notes.Add(order, new Note());
        foreach (Listener listener in Make<Listener>(400))
            Ledger.Changed += listener.OnChange;
        Ledger.Drafts = Make<Draft>(500);
        Ledger.Coupons = Ledger.SameCoupons = Make<Coupon>(600);
        Cache<Price>.Items = Make<Price>(700);
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    static Order[] Latest() => [.. Ledger.Orders.TakeLast(100)];

    static void Main(string[] args)
    {
        Fill(args.Length > 0 ? int.Parse(args[0]) : 2000);
        Visit[] visits = Make<Visit>(800);
        // As in a thread that is working on the orders, a local variable also leads to some of them.
        Order[] latest = Latest();
        Console.WriteLine($"ready {GC.GetTotalMemory(forceFullCollection: true)}");
        Console.In.ReadToEnd();
        GC.KeepAlive(visits);
        GC.KeepAlive(latest);
    }
}
