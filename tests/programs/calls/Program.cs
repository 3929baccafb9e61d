// A service that calls PostgreSQL, SQLite, gRPC and HTTP. It sends requests to itself, and prints for each kind of call
// how many it made and the milliseconds that they took by its own clock.
//
//   Calls POSTGRES_CONNECTION_STRING ROUTE...
//
// The route `job` is no request: it runs a span with statements in it, as a worker would.
// With `-` for the connection string, only the routes that need no PostgreSQL work. It warms up, prints `ready`, and
// starts at the first line of its input. After the figures it prints `done`, and ends with its input.
using System.Net;
using Microsoft.AspNetCore.Server.Kestrel.Core;
using Store;

const int Rounds = 3;

var builder = WebApplication.CreateBuilder();
builder.Logging.ClearProviders().AddEventSourceLogger();
builder.Services.AddGrpc();
builder.WebHost.ConfigureKestrel(kestrel =>
{
    kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http1);
    kestrel.Listen(IPAddress.Loopback, 0, port => port.Protocols = HttpProtocols.Http2);
});
var app = builder.Build();
Endpoints endpoints = null!;
app.MapGrpcService<PriceService>();
app.MapGet("/lines", () => endpoints.LoadLines());
app.MapGet("/report", () => endpoints.BuildReport());
app.MapGet("/blocking", () => endpoints.BuildReportBlocking());
app.MapGet("/parallel", () => endpoints.AskTogether());
app.MapGet("/literals", () => endpoints.SendLiterals());
app.MapGet("/ef-postgres", () => endpoints.LoadFromPostgres());
app.MapGet("/ef-sqlite", () => endpoints.LoadFromSqlite());
app.MapGet("/prices", () => endpoints.AskPrices());
app.MapGet("/http", () => endpoints.AskStock());
app.MapGet("/span", () => endpoints.Render());
app.MapGet("/stock", () => Task.Delay(20));
await app.StartAsync();

using var client = new HttpClient { BaseAddress = new Uri(app.Urls.First()) };
endpoints = new Endpoints(args[0], client, app.Urls.Last());

async Task SendRequests()
{
    for (int round = 0; round < Rounds; round++)
        foreach (string route in args[1..])
            await (route == "job" ? endpoints.RunJob() : client.GetStringAsync(route));
}

await SendRequests();
Console.WriteLine("ready");
Console.ReadLine();
Clock.Reset();
await SendRequests();
Clock.Print();
Console.WriteLine("done");
Console.In.ReadToEnd();
