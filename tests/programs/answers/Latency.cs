using System.Diagnostics;
using System.Net;
using System.Net.Sockets;
using System.Runtime.CompilerServices;
using System.Text;
using Microsoft.AspNetCore.Builder;
using Microsoft.Extensions.Logging;

namespace Answers;

// Two clients make requests side by side. These await a timer and an HTTP call, compute and block.
abstract class Latency : IScenario
{
    readonly TcpListener backend = new(IPAddress.Loopback, 0);
    readonly HttpClient client = new(new SocketsHttpHandler { UseProxy = false });

    public virtual void Prepare()
    {
        ThreadPool.SetMinThreads(6, 6);
        backend.Start();
        Measure.Start(Serve);
        Requests(2);
    }

    public void Run() => Requests(15);

    // Makes requests for one route, one after the other.
    protected abstract void Repeat(string route, int count);

    void Requests(int count)
    {
        Thread quotes = Measure.Start(() => Repeat("quote", count));
        Repeat("order", count);
        quotes.Join();
        // A request ends a little after its client has the answer.
        Thread.Sleep(50);
    }

    protected async Task Handle(string route)
    {
        double start = Measure.NowMs;
        await (route == "quote" ? Quote() : Order());
        Measure.Add("request_ms." + route, Measure.NowMs - start);
        Measure.Add("requests." + route, 1);
    }

    static async Task Quote()
    {
        await AwaitPrice();
        Measure.Elapsed(nameof(ComputeTotal), ComputeTotal);
    }

    async Task Order()
    {
        await CallStock();
        Measure.Elapsed(nameof(BlockOnLedger), BlockOnLedger);
    }

    static async Task AwaitPrice()
    {
        double start = Measure.NowMs;
        await Task.Delay(60);
        Measure.Add("elapsed_ms." + nameof(AwaitPrice), Measure.NowMs - start);
    }

    async Task CallStock()
    {
        double start = Measure.NowMs;
        await client.GetStringAsync($"http://{backend.LocalEndpoint}/stock");
        Measure.Add("elapsed_ms." + nameof(CallStock), Measure.NowMs - start);
    }

    [MethodImpl(Measure.Framed)]
    static void ComputeTotal() => Busy.For(30);

    [MethodImpl(Measure.Framed)]
    static void BlockOnLedger() => Thread.Sleep(40);

    // Answers each HTTP request on one connection after 50 ms.
    void Serve()
    {
        using NetworkStream connection = backend.AcceptTcpClient().GetStream();
        using var reader = new StreamReader(connection);
        while (reader.ReadLine() is string line)
        {
            if (line != "")
                continue;
            Thread.Sleep(50);
            connection.Write(Encoding.ASCII.GetBytes("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"));
        }
    }
}

// The requests are Activity spans, as in a program without a web server.
sealed class Spans : Latency
{
    static readonly ActivitySource Source = new("Answers");

    protected override void Repeat(string route, int count)
    {
        for (int request = 0; request < count; request++)
            Task.Run(() => HandleInSpan(route)).Wait();
    }

    async Task HandleInSpan(string route)
    {
        using Activity span = Source.StartActivity(route);
        await Handle(route);
    }
}

// The requests come to ASP.NET Core. Its clients use bare sockets, which write no events.
sealed class Service : Latency
{
    Uri address;

    public override void Prepare()
    {
        WebApplicationBuilder builder = WebApplication.CreateBuilder();
        builder.Logging.ClearProviders().AddEventSourceLogger();
        WebApplication app = builder.Build();
        app.MapGet("/quote/{item}", _ => Handle("quote"));
        app.MapGet("/order/{item}", _ => Handle("order"));
        app.Urls.Add("http://127.0.0.1:0");
        app.StartAsync().Wait();
        address = new Uri(app.Urls.Single());
        base.Prepare();
    }

    protected override void Repeat(string route, int count)
    {
        using var client = new TcpClient(address.Host, address.Port);
        NetworkStream connection = client.GetStream();
        using var reader = new StreamReader(connection);
        for (int request = 0; request < count; request++)
        {
            connection.Write(Encoding.ASCII.GetBytes($"GET /{route}/item{request} HTTP/1.1\r\nHost: shop\r\n\r\n"));
            while (reader.ReadLine() is { Length: > 0 })
                continue;
        }
    }
}
