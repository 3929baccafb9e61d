// Tests know a route's samples by the name of its class, so each handler is kept from being inlined.
using System.IO.Compression;
using System.Runtime.CompilerServices;
using System.Security.Cryptography;
using System.Text;
using System.Text.Json;
using System.Text.RegularExpressions;

namespace Shop;

public record Product(int Id, string Name, string Category, decimal Price);

public record Shelf(string Category, List<Product> Dearest, int Labels);

/// <summary>LINQ and JSON: most of the allocation.</summary>
public static class Catalog
{
    static readonly Product[] Products = Enumerable.Range(0, 4000)
        .Select(id => new Product(id, $"Product {id}", $"Category {id % 17}", id * 37 % 1000))
        .ToArray();

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Page()
    {
        List<Shelf> shelves = Products
            .Where(product => product.Price > 50)
            .GroupBy(product => product.Category)
            .Select(FillShelf)
            .ToList();
        return JsonSerializer.Serialize(shelves);
    }

    static Shelf FillShelf(IGrouping<string, Product> products)
    {
        List<Product> dearest = products.OrderByDescending(product => product.Price).Take(8).ToList();
        int labels = products.Select(product => $"{product.Name}/{product.Price}").Distinct().Count();
        return new Shelf(products.Key, dearest, labels);
    }
}

/// <summary>Arithmetic in managed code.</summary>
public static class Pricing
{
    const int Paths = 1_500_000;

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static double Quote(int id) => Simulate((ulong)id + 1) / Paths;

    [MethodImpl(MethodImplOptions.NoInlining)]
    static double Simulate(ulong state)
    {
        double sum = 0;
        for (int path = 0; path < Paths; path++)
        {
            state ^= state << 13;
            state ^= state >> 7;
            state ^= state << 17;
            sum += Math.Sqrt(state & 0xffff);
        }
        return sum;
    }
}

/// <summary>Native work in zlib.</summary>
public static class Export
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static long Compress()
    {
        var output = new MemoryStream();
        using (var gzip = new GZipStream(output, CompressionLevel.Optimal, leaveOpen: true))
            gzip.Write(Document.Bytes);
        return output.Length;
    }
}

/// <summary>Native work in OpenSSL.</summary>
public static class Signer
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string Sign()
    {
        using var hash = IncrementalHash.CreateHash(HashAlgorithmName.SHA512);
        for (int copy = 0; copy < 8; copy++)
            hash.AppendData(Document.Bytes);
        return Convert.ToHexString(hash.GetHashAndReset());
    }
}

/// <summary>A compiled regular expression, whose code is a dynamic method.</summary>
public static class Search
{
    static readonly Regex Address = new(@"\b\w+@\w+\.\w+", RegexOptions.Compiled);

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int CountAddresses() => Address.Count(Document.Text);
}

/// <summary>Throws and catches 20 exceptions a call.</summary>
public static class Validator
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int CountInvalid()
    {
        int invalid = 0;
        for (int field = 0; field < 40; field++)
        {
            if (!IsNumber(field % 2 == 0 ? "12" : "twelve"))
                invalid++;
        }
        return invalid;
    }

    static bool IsNumber(string text)
    {
        try
        {
            int.Parse(text);
            return true;
        }
        catch (FormatException)
        {
            return false;
        }
    }
}

/// <summary>Restock holds a lock for 40 ms, and Read is its victim.</summary>
public static class Inventory
{
    static readonly object Gate = new();
    static readonly int[] Stock = new int[100];

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Read(int id)
    {
        lock (Gate)
            return Stock[id % Stock.Length];
    }

    [MethodImpl(MethodImplOptions.NoInlining)]
    public static int Restock()
    {
        lock (Gate)
        {
            CallWarehouse();
            return ++Stock[0];
        }
    }

    static void CallWarehouse() => Thread.Sleep(40);
}

/// <summary>Blocks a thread of the pool on an asynchronous call of 30 ms.</summary>
public static class Legacy
{
    [MethodImpl(MethodImplOptions.NoInlining)]
    public static string GetRate() => Upstream.Client.GetStringAsync("/upstream/30").Result;
}

/// <summary>The slowest route, though it only awaits: 20 ms, 150 ms, and a call of 50 ms.</summary>
public static class Checkout
{
    public static async Task<string> RunAsync(int id)
    {
        await ReserveAsync();
        await ChargeAsync();
        return $"order {id}";
    }

    static async Task ReserveAsync() => await Task.Delay(20);

    static async Task ChargeAsync()
    {
        await CheckFraudAsync();
        await Upstream.Client.GetStringAsync("/upstream/50");
    }

    static async Task CheckFraudAsync() => await Task.Delay(150);
}

/// <summary>Asks three suppliers at once, so that 180 ms of waiting take 80 ms.</summary>
public static class Suppliers
{
    public static async Task<int> CompareAsync(int id)
    {
        int[] offers = await Task.WhenAll(AskAsync(40), AskAsync(60), AskAsync(80));
        return id + offers.Min();
    }

    static async Task<int> AskAsync(int milliseconds)
    {
        await Task.Delay(milliseconds);
        return milliseconds;
    }
}

/// <summary>Stands in for another service: the shop calls this route of its own over HTTP.</summary>
public static class Upstream
{
    public static readonly HttpClient Client = new(new SocketsHttpHandler { UseProxy = false });

    public static async Task<string> AnswerAsync(int milliseconds)
    {
        await Task.Delay(milliseconds);
        return "ok";
    }
}

/// <summary>200 KB of words, with an e-mail address here and there.</summary>
static class Document
{
    public static readonly string Text = Write();
    public static readonly byte[] Bytes = Encoding.UTF8.GetBytes(Text);

    static string Write()
    {
        var random = new Random(1);
        var text = new StringBuilder();
        while (text.Length < 200_000)
            text.Append(random.Next(40) == 0 ? $"user{random.Next(999)}@shop.test " : $"w{random.Next(5000)} ");
        return text.ToString();
    }
}
