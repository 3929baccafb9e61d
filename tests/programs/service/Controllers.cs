// The routes that are controllers' actions. Their parameters are words, so a path alone does not give away its template.
using System.Diagnostics;
using System.Runtime.CompilerServices;
using Microsoft.AspNetCore.Mvc;

namespace Shop;

/// <summary>Awaits 30 ms, two calls deep.</summary>
[ApiController, Route("customers")]
public class CustomersController : ControllerBase
{
    [HttpGet("{name}/orders")]
    public async Task<string> Orders(string name)
    {
        await LoadOrdersAsync();
        return $"orders of {name}";
    }

    static async Task LoadOrdersAsync() => await Task.Delay(30);
}

/// <summary>After an await, allocates 1 MB and throws one exception, which the next await throws again.</summary>
[ApiController, Route("reviews")]
public class ReviewsController : ControllerBase
{
    [HttpPost("{product}")]
    public async Task<string> Add(string product)
    {
        try
        {
            await ModerateAsync();
            return $"review of {product}";
        }
        catch (InvalidDataException refusal)
        {
            return refusal.Message;
        }
    }

    static async Task ModerateAsync()
    {
        await Task.Delay(10);
        var pages = new List<byte[]>();
        for (int page = 0; page < 250; page++)
            pages.Add(new byte[4000]);
        throw new InvalidDataException($"A review of {pages.Count} pages is too long.");
    }
}

/// <summary>Answers at once, except for the year's report, which computes for 400 ms.</summary>
[ApiController, Route("reports")]
public class ReportsController : ControllerBase
{
    [HttpGet("{period}")]
    [MethodImpl(MethodImplOptions.NoInlining)]
    public double Sales(string period) => period == "year" ? RecountYear() : 0;

    [MethodImpl(MethodImplOptions.NoInlining | MethodImplOptions.AggressiveOptimization)]
    static double RecountYear()
    {
        long began = Stopwatch.GetTimestamp();
        double sum = 0;
        while (Stopwatch.GetElapsedTime(began).TotalMilliseconds < 400)
        {
            for (int sale = 0; sale < 1_000_000; sale++)
                sum += Math.Sqrt(sale);
        }
        return sum;
    }
}
