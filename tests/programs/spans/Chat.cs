using System.Diagnostics;
using System.Net.WebSockets;
using Microsoft.AspNetCore.SignalR;

namespace Spans;

public class Chat : Hub
{
    public async Task History()
    {
        long start = Stopwatch.GetTimestamp();
        await Rooms.LoadAsync();
        Clock.Add("History", start);
    }

    public void Typing() => Clock.Add("Typing", Stopwatch.GetTimestamp());
}

public static class Rooms
{
    public static async Task LoadAsync() => await Task.Delay(80);
}

public static class Feed
{
    public static async Task ServeAsync(HttpContext context)
    {
        using var socket = await context.WebSockets.AcceptWebSocketAsync();
        while ((await socket.ReceiveAsync(new byte[16], default)).MessageType != WebSocketMessageType.Close)
        {
        }
        await socket.CloseAsync(WebSocketCloseStatus.NormalClosure, null, default);
    }
}

public static class Exports
{
    static readonly TaskCompletionSource Lease = new();

    // Nothing ever grants the lease.
    public static async Task WaitForLeaseAsync(string name) => await Lease.Task;
}
