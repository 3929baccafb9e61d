using System.Net.WebSockets;
using Microsoft.AspNetCore.Http.Connections;
using Microsoft.AspNetCore.SignalR.Client;

namespace Spans;

// It runs in a process of its own, and does one round for each line of its input.
public static class Client
{
    static readonly List<object> KeptOpen = [];

    public static async Task RunAsync(string mode, string url)
    {
        using var http = new HttpClient();
        while (Console.ReadLine() != null)
        {
            await http.GetStringAsync(url + "/healthz");
            if (mode == "hub")
                await ChatAsync(url);
            else
                KeptOpen.Add(http.GetAsync(url + "/export/ann@example.com"));
            Console.WriteLine();
        }
    }

    static async Task<ClientWebSocket> OpenFeedAsync(string url)
    {
        var socket = new ClientWebSocket();
        await socket.ConnectAsync(new Uri(url.Replace("http", "ws") + "/feed"), default);
        return socket;
    }

    static async Task<HubConnection> TalkAsync(string url, HttpTransportType transport)
    {
        var hub = new HubConnectionBuilder().WithUrl(url + "/chat", transport).Build();
        await hub.StartAsync();
        for (int i = 0; i < 3; i++)
        {
            await hub.InvokeAsync("History");
            await hub.InvokeAsync("Typing");
        }
        return hub;
    }

    static async Task ChatAsync(string url)
    {
        KeptOpen.Add(await OpenFeedAsync(url));
        KeptOpen.Add(await TalkAsync(url, HttpTransportType.WebSockets));
        using var feed = await OpenFeedAsync(url);
        foreach (var transport in new[] { HttpTransportType.WebSockets, HttpTransportType.ServerSentEvents, HttpTransportType.LongPolling })
            await (await TalkAsync(url, transport)).DisposeAsync();
        await feed.CloseAsync(WebSocketCloseStatus.NormalClosure, null, default);
    }
}
