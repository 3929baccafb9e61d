// A small web shop with known performance problems, which measures what each of its routes costs. Needs Linux.
// It listens on a free port of 127.0.0.1, and prints its address. drive.py runs it under load.
// To add a route: give it a class in Routes.cs, a line here, and a rate in drive.py. Controllers need no line.
namespace Shop;

public static class Program
{
    public static void Main(string[] args)
    {
        WebApplicationBuilder builder = WebApplication.CreateSlimBuilder(args);
        builder.Logging.SetMinimumLevel(LogLevel.Warning);
        builder.Logging.AddConsole(options => options.LogToStandardErrorThreshold = LogLevel.Trace);
        // The slim builder leaves this out, and without it no trace has the names of endpoints.
        builder.Logging.AddEventSourceLogger();
        builder.Services.AddControllers();
        builder.WebHost.UseUrls("http://127.0.0.1:0");

        WebApplication app = builder.Build();
        AppDomain.CurrentDomain.FirstChanceException += (_, _) => Costs.CountThrow();
        app.Use(Costs.MeasureAsync);
        app.MapGet("/catalog", Catalog.Page);
        app.MapGet("/price/{id}", Pricing.Quote);
        app.MapGet("/export", Export.Compress);
        app.MapGet("/sign", Signer.Sign);
        app.MapGet("/search", Search.CountAddresses);
        app.MapGet("/validate", Validator.CountInvalid);
        app.MapGet("/stock/{id}", Inventory.Read);
        app.MapGet("/restock", Inventory.Restock);
        app.MapGet("/legacy", Legacy.GetRate);
        app.MapGet("/checkout/{id}", Checkout.RunAsync);
        app.MapGet("/compare/{id}", Suppliers.CompareAsync);
        app.MapGet("/upstream/{milliseconds}", Upstream.AnswerAsync);
        app.MapGet("/_costs", Costs.ReportAndReset);
        app.MapControllers();

        app.Start();
        string address = app.Urls.Single();
        Upstream.Client.BaseAddress = new Uri(address);
        Console.WriteLine(address);
        app.WaitForShutdown();
    }
}
