using System.Diagnostics;
using Grpc.Core;
using Grpc.Net.Client;
using Microsoft.Data.Sqlite;
using Microsoft.EntityFrameworkCore;
using Npgsql;

namespace Store;

class Endpoints
{
    static readonly ActivitySource Spans = new("Store");
    readonly NpgsqlDataSource? postgres;
    readonly DbContextOptions? onPostgres;
    readonly DbContextOptions onSqlite;
    readonly HttpClient http;
    readonly Prices.PricesClient prices;

    public Endpoints(string connectionString, HttpClient client, string grpcAddress)
    {
        http = client;
        prices = new Prices.PricesClient(GrpcChannel.ForAddress(grpcAddress));
        var sqlite = new SqliteConnection("Data Source=:memory:");
        sqlite.Open();
        sqlite.CreateFunction("pause", (int milliseconds) => { Thread.Sleep(milliseconds); return 1; });
        onSqlite = new DbContextOptionsBuilder().UseSqlite(sqlite).Options;
        new Shop(onSqlite).Database.EnsureCreated();
        if (connectionString == "-")
            return;
        postgres = NpgsqlDataSource.Create(connectionString);
        onPostgres = new DbContextOptionsBuilder().UseNpgsql(postgres).Options;
        new Shop(onPostgres).Database.EnsureCreated();
    }

    async Task Execute(string label, string statement)
    {
        await using var connection = await postgres!.OpenConnectionAsync();
        await using var command = new NpgsqlCommand(statement, connection);
        using (Clock.Time(label))
            await command.ExecuteNonQueryAsync();
    }

    public async Task LoadLines()
    {
        for (int order = 0; order < 12; order++)
            await Execute("npgsql", $"SELECT pg_sleep(0.002), count(*) FROM \"Lines\" WHERE \"Order\" = {order}");
    }

    public async Task BuildReport()
    {
        await Execute("report", "SELECT pg_sleep(0.12)");
        using (Clock.Time("delay"))
            await Task.Delay(30);
    }

    public void BuildReportBlocking()
    {
        using var connection = postgres!.OpenConnection();
        using var command = new NpgsqlCommand("SELECT pg_sleep(0.04) AS blocking", connection);
        using (Clock.Time("blocking"))
            command.ExecuteNonQuery();
    }

    public Task AskTogether() =>
        Task.WhenAll(Execute("short", "SELECT pg_sleep(0.02) AS short"), Execute("long", "SELECT pg_sleep(0.06) AS long"), Pause());

    static async Task Pause() => await Task.Delay(40);

    public async Task RunJob()
    {
        using var job = Spans.StartActivity("job", ActivityKind.Consumer);
        using (Clock.Time("job"))
        {
            for (int step = 0; step < 3; step++)
                await Execute("job-statement", "SELECT pg_sleep(0.01) AS step");
            await Task.Delay(10);
        }
    }

    public async Task SendLiterals()
    {
        await Execute("literals", @"SELECT 'it''s SECRET', E'a\'SECRET', $$SECRET$$, $x$ $$ SECRET $x$, x'7777' -- SECRET");
        await Execute("literals", "SELECT /* a /* SECRET */ SECRET */ -7777.5e3 WHERE 7777 IN (7777, 77770, 77771)");
        await Execute("literals", $"SELECT length('{string.Concat(Enumerable.Repeat("SECRET ", 900))}') AS size");
    }

    public async Task LoadFromPostgres()
    {
        await using var shop = new Shop(onPostgres!);
        for (int order = 0; order < 4; order++)
            using (Clock.Time("ef-npgsql"))
                await shop.Lines.Where(line => line.Order == order && line.Note != "SECRET").ToListAsync();
    }

    public async Task LoadFromSqlite()
    {
        await using var shop = new Shop(onSqlite);
        for (int order = 0; order < 4; order++)
            using (Clock.Time("ef-sqlite"))
                await shop.Lines.Where(line => line.Order == order && line.Note != "SECRET").ToListAsync();
        using (Clock.Time("pause"))
            await shop.Database.ExecuteSqlRawAsync("SELECT pause(25)");
        try
        {
            using (Clock.Time("failure"))
                await shop.Database.ExecuteSqlRawAsync("DELETE FROM Missing");
        }
        catch (SqliteException)
        {
        }
    }

    public async Task AskPrices()
    {
        for (int item = 0; item < 2; item++)
            using (Clock.Time("grpc"))
                await prices.QuoteAsync(new Item { Id = item });
    }

    public async Task AskStock()
    {
        using (Clock.Time("http"))
            await http.GetStringAsync("/stock?key=SECRET");
    }

    public async Task Render()
    {
        using var span = Spans.StartActivity("render");
        if (span != null)
            span.DisplayName = "render invoice";
        using (Clock.Time("span"))
        {
            await Task.Delay(20);
            await AskStock();
        }
    }
}

class PriceService : Prices.PricesBase
{
    public override async Task<Price> Quote(Item item, ServerCallContext context)
    {
        await Task.Delay(15);
        return new Price { Cents = item.Id };
    }
}

class Line
{
    public int Id { get; set; }
    public int Order { get; set; }
    public string Note { get; set; } = "";
}

class Shop(DbContextOptions options) : DbContext(options)
{
    public DbSet<Line> Lines => Set<Line>();
}
