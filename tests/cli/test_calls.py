"""The calls of routes: on a recording of tests/programs/calls against its own clock, and on built traces."""

import csv
import io
import json
import random

import support
from builders import nettrace
from builders.event import Event, pack, utf16
from support import folded, run
from test_spans import add_span

TRACE = support.TESTDATA / "calls.nettrace.zst"
SOURCE = "Microsoft-Diagnostics-DiagnosticSource"
HOSTING = "Microsoft.AspNetCore.Hosting"
COMMAND = "Microsoft.EntityFrameworkCore.Database.Command.Command"
LINES = 'SELECT pg_sleep(?), count(*) FROM "Lines" WHERE "Order" = ?'
ON_POSTGRES = 'SELECT l."Id", l."Note", l."Order" FROM "Lines" AS l WHERE l."Order" = @order AND l."Note" <> ?'
ON_SQLITE = ('SELECT "l"."Id", "l"."Note", "l"."Order" FROM "Lines" AS "l" '
             'WHERE "l"."Order" = @order AND "l"."Note" <> ?')


def calls_by_route(output):
    return {route["route"]: {call["name"]: call for call in route["calls"]} for route in json.loads(output)["routes"]}


class Recorded(support.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.calls = calls_by_route(run("requests", TRACE, "--json").stdout)
        lines = (support.TESTDATA / "calls.printed.txt").read_text().splitlines()
        cls.clock = {label: (int(count), float(ms)) for label, count, ms in map(str.split, lines)}

    def test_each_call_counts_once_however_many_layers_saw_it(self):
        counts = {route: {name.split(":")[0]: call["per_request"] for name, call in calls.items()}
                  for route, calls in self.calls.items()}
        self.assertEqual(counts, {
            "GET /lines": {LINES: 12},
            "GET /report": {"SELECT pg_sleep(?)": 1},
            "GET /blocking": {"SELECT pg_sleep(?) AS blocking": 1},
            "GET /parallel": {"SELECT pg_sleep(?) AS long": 1, "SELECT pg_sleep(?) AS short": 1},
            "GET /literals": {"SELECT ?, ?, ?, ?, ?": 1, "SELECT ? WHERE ? IN (?)": 1, "SELECT length(?) AS size": 1},
            "GET /ef-postgres": {ON_POSTGRES: 4},
            "GET /ef-sqlite": {ON_SQLITE: 4, "SELECT pause(?)": 1, "DELETE FROM Missing": 1},
            "GET /prices": {"store.Prices/Quote": 2},
            "GET /http": {"127.0.0.1": 1},
            "GET /span": {"render invoice": 1, "127.0.0.1": 1},
            "GET /stock": {},
            "POST /store.Prices/Quote": {},
            "job": {"SELECT pg_sleep(?) AS step": 3},
        })

    def test_counts_and_times_are_those_of_the_programs_clock(self):
        for label, route, name in (("npgsql", "GET /lines", LINES), ("report", "GET /report", "SELECT pg_sleep(?)"),
                                   ("blocking", "GET /blocking", "SELECT pg_sleep(?) AS blocking"),
                                   ("short", "GET /parallel", "SELECT pg_sleep(?) AS short"),
                                   ("long", "GET /parallel", "SELECT pg_sleep(?) AS long"),
                                   ("pause", "GET /ef-sqlite", "SELECT pause(?)"),
                                   ("grpc", "GET /prices", "store.Prices/Quote"),
                                   ("span", "GET /span", "render invoice"),
                                   ("job-statement", "job", "SELECT pg_sleep(?) AS step")):
            with self.subTest(label):
                call, (count, ms) = self.calls[route][name], self.clock[label]
                self.assertEqual(call["count"], count)
                self.assertAlmostEqual(call["total_ms"], ms, delta=0.06 * ms)

    def test_a_call_names_the_method_that_made_it(self):
        self.assertEqual(self.calls["GET /ef-postgres"][ON_POSTGRES]["method"], "Store.Endpoints.LoadFromPostgres")
        self.assertEqual(self.calls["GET /prices"]["store.Prices/Quote"]["method"], "Store.Endpoints.AskPrices")

    def test_latency_has_the_call_above_its_waits_only(self):
        stacks = folded(TRACE, "-p", "latency", "--by", "request")

        def ms(route, ending):
            return sum(us for stack, us in stacks.items() if route in stack and stack.endswith(ending)) / 1000

        for label, route, ending in (("report", "/report", "[call] SELECT pg_sleep(?);[await]"),
                                     ("blocking", "/blocking", "[call] SELECT pg_sleep(?) AS blocking;[blocked]"),
                                     ("short", "/parallel", "[call] SELECT pg_sleep(?) AS short;[await]")):
            self.assertAlmostEqual(ms(route, ending), self.clock[label][1], delta=0.1 * self.clock[label][1])
        # The statement of 60 ms runs beside a delay of 40, so it keeps the last 20 of each of three requests.
        self.assertAlmostEqual(ms("/parallel", "AS long;[await]"), 60, delta=15)

    def test_a_call_is_no_method_though_its_name_has_dots(self):
        tree = run("tree", TRACE, "-p", "latency", "--request", "/ef-postgres", "--min-percent", "0", "-f", "csv")
        self.assertIn(f"[call] {ON_POSTGRES}", [row["name"] for row in support.parse_csv(tree.stdout)])

    def test_a_job_keeps_the_await_that_follows_its_statements(self):
        stacks = folded(TRACE, "-p", "latency", "--request", "job")
        delay = sum(us for stack, us in stacks.items() if stack.endswith("[await]") and "[call]" not in stack)
        self.assertAlmostEqual(delay / 1000, self.clock["job"][1] - self.clock["job-statement"][1], delta=3)

    def test_every_format_has_the_calls_and_no_literal(self):
        commands = [("requests", "-f", form, "--calls") for form in ("text", "json", "jsonl", "csv", "markdown")]
        for command, *options in [*commands, ("requests",), ("summary",), ("top", "-p", "latency", "--json")]:
            with self.subTest(options):
                output = run(command, TRACE, *options).stdout
                self.assertRegex(output, r"pg\\?_sleep")
                self.assertNotRegex(output, r"SECRET|\(0\.12")

    def test_with_calls_a_row_of_csv_is_a_call(self):
        rows = csv.DictReader(io.StringIO(run("requests", TRACE, "--calls", "-f", "csv", "--request", "/lines").stdout))
        self.assertEqual([(row["route"], row["name"], row["count"]) for row in rows], [("GET /lines", LINES, "36")])

    def test_the_summary_names_the_repeated_and_the_slow_statement(self):
        messages = {each["kind"]: each["message"]
                    for each in json.loads(run("summary", TRACE, "--json").stdout)["findings"]}
        self.assertRegex(messages["repeated-call"], r"^GET /lines .* 12 times a request.*Endpoints\.Execute: .*Lines")
        self.assertRegex(messages["slow-call"], r"^GET /report spends 12\d ms .*: SELECT pg_sleep\(\?\)$")

    def test_a_few_quick_calls_raise_no_alarm(self):
        findings = json.loads(run("summary", TRACE, "--json", "--request", "/ef-*").stdout)["findings"]
        self.assertFalse({"repeated-call", "slow-call"} & {each["kind"] for each in findings})


class Request:
    """A trace of one request, whose events are a millisecond apart."""

    def __init__(self):
        self.trace = nettrace.Recording()
        self.ms = 0
        self.add(Event(HOSTING, 3, parts=(utf16("GET"), utf16("/a")), name="RequestStart", opcode=1))

    def add(self, event):
        self.ms += 1
        self.trace.add(self.ms, event, tid=1)

    def log(self, number, event, name, **arguments):
        pairs = [utf16(text) for pair in arguments.items() for text in pair]
        parts = (utf16("App"), utf16(name), pack("H", len(arguments)), *pairs)
        self.add(Event(SOURCE, number, name=event, parts=parts))

    def start(self, span):
        self.log(16, "ActivityStart", "query", SpanId=span)

    def stop(self, span, tags="", name="query"):
        self.log(17, "ActivityStop", "query", SpanId=span, DisplayName=name, TagObjects=tags)

    def span(self, tags="", name="query"):
        span = str(self.ms)
        self.start(span)
        self.stop(span, tags, name)

    def command(self, step, **arguments):
        self.log(2, "Event", COMMAND + step, CommandId="c", **arguments)

    def finish(self):
        self.add(Event(HOSTING, 4, name="RequestStop", opcode=2))
        done = run("requests", "-", "--json", stdin=self.trace.bytes())
        self.warnings = done.stderr
        return {name: call["count"] for name, call in calls_by_route(done.stdout)["GET /a"].items()}


MASKED = [
    ("postgresql", "SELECT t1.c2, $1, @p0, a::int FROM t1\n\tWHERE x = -1.5e-3 OR y = 0xFF OR z = .5;",
     "SELECT t1.c2, $1, @p0, a::int FROM t1 WHERE x = ? OR y = ? OR z = ?"),
    ("postgresql", r"SELECT 'a\', E'b\'c', U&'d', $t$ $$ $t$, 'e, db.key:f'", "SELECT ?, ?, U&?, ?, ?"),
    ("postgresql", "SELECT a FROM t WHERE b = TRUE AND c IS NOT FALSE AND d = ANY(ARRAY[1, 2])",
     "SELECT a FROM t WHERE b = ? AND c IS NOT FALSE AND d = ANY(ARRAY[?])"),
    ("postgresql", 'INSERT INTO "T" ("A", "B") VALUES (1, \'x\'), (2, \'y\'), (3, \'z\')',
     'INSERT INTO "T" ("A", "B") VALUES (?, ?)'),
    ("postgresql", "-- it's Ann, see:this\nDELETE FROM t WHERE id IN (@id1, @id2) /* it's */",
     "DELETE FROM t WHERE id IN (?)"),
    ("sqlite", 'SELECT "a" FROM t WHERE "b" = "Ann" AND "c" = "t"."d" AND e IN ("x", "y")',
     'SELECT "a" FROM t WHERE "b" = ? AND "c" = "t"."d" AND e IN (?)'),
    ("mysql", "SELECT `a`, lower(\"Ann\"), 'it\\'s', _utf8'x' #Ann", "SELECT `a`, lower(?), ?, _utf8?"),
    ("mssql", "SELECT [a], N'Ann', $12.50 FROM #t", "SELECT [a], ?, ? FROM #t"),
    ("oracle", "SELECT q'[it's]' FROM dual", "SELECT ? FROM dual"),
    ("oracle", "CREATE USER u IDENTIFIED BY Ann", "CREATE USER u IDENTIFIED ? [cut]"),
    ("cassandra", "SELECT a FROM t WHERE id = abcdef01-abcd-abcd-abcd-abcdef012345", "SELECT a FROM t WHERE id = ?"),
    ("redis", "SET user:Ann yes", "SET ?"),
    ("mongodb", '{"find": "Ann"}', "?"),
    ("postgresql", "SELECT a FROM t WHERE b = 'O'Brien' AND c = 'Ann'", "SELECT a FROM t WHERE b = ? [cut]"),
    ("postgresql", "SELECT b FROM t WHERE c = 'Ann", "SELECT b FROM t WHERE c = ? [cut]"),
    ("garnet", "GET user:Ann", "GET ?"),
    ("Redis", "HSET cart (Ann)", "HSET ?"),
    ("other_sql", "dbo.GetOrders", "dbo.GetOrders"),
    ("neo4j", "MATCH (n {name: 'Ann'}) // Ann", "MATCH (n {name: ?})"),
    ("mysql", "SELECT d--3, 'x\nAnn'", "SELECT d? [cut]"),
    ("other_sql", r"SELECT c, 'x\' Ann', 'y'", "SELECT c, ? [cut]"),
    ("mysql", 'SELECT e--3, "x\nAnn"', "SELECT e? [cut]"),
    ("mssql", "SELECT f, $1200, 0x416E6E", "SELECT f, ?, ?"),
    ("mssql", "EXEC p Ann", "EXEC p ?"),
    ("mssql", 'EXEC @rc=[dbo].[My Find] @a = Ann, @b = [Ann Lee], @c = "Ann", @d = @e OUTPUT, @f = NULL',
     "EXEC @rc = [dbo].[My Find] @a = ?, @b = ?, @c = ?, @d = @e OUTPUT, @f = NULL"),
    ("mssql", "execute db..p /* x */ Ann, N'Ann' SELECT a FROM t", "execute db..p ?, ? SELECT a FROM t"),
    ("mssql", "EXEC @name Ann; SELECT b", "EXEC @name ?; SELECT b"),
    ("mssql", "EXEC q [Ann", "EXEC q ? [cut]"),
    ("mssql", "sp_addlogin Ann, Ann", "sp_addlogin ?, ?"),
    ("mssql", "[dbo].[GetOrders]", "[dbo].[GetOrders]"),
    ("mssql", "SET NOCOUNT ON SET @a = b + 1 UPDATE t SET c = d", "SET NOCOUNT ON SET @a = b + ? UPDATE t SET c = d"),
    ("mssql", "CREATE LOGIN u WITH PASSWORD = 'Ann'", "CREATE LOGIN u WITH PASSWORD = ?"),
    ("postgresql", 'ALTER ROLE u PASSWORD "Ann"', "ALTER ROLE u PASSWORD ?"),
    ("postgresql", 'SET LOCAL app.user TO Ann; SET app.key = "Ann"', "SET LOCAL app.user TO ?; SET app.key = ?"),
    ("postgresql", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED", "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"),
    ("postgresql", 'SELECT max("A") FROM "T" WHERE "B" = "C"', 'SELECT max("A") FROM "T" WHERE "B" = "C"'),
    ("oracle", 'ALTER USER u IDENTIFIED BY "Ann"', "ALTER USER u IDENTIFIED ? [cut]"),
    ("oracle", "BEGIN EXECUTE IMMEDIATE q'{Ann's}' USING :a; END", "BEGIN EXECUTE IMMEDIATE ? USING :a; END"),
    ("mysql", "CREATE USER 'Ann'@'%' IDENTIFIED WITH x BY 'Ann'", "CREATE USER ?@? IDENTIFIED ? [cut]"),
    ("sqlite", "PRAGMA key = Ann; PRAGMA rekey(Ann)", "PRAGMA key = ?; PRAGMA rekey(?)"),
    ("sqlite", 'SELECT "Ann", "Ann"', "SELECT ?, ?"),
    ("sqlite", 'SELECT "a", "Ann Lee", instr("Ann", "Ann"), "b" FROM "T 1" WHERE "c" BETWEEN "Ann" AND "Ann"',
     'SELECT "a", ?, instr(?, ?), "b" FROM "T 1" WHERE "c" BETWEEN ? AND ?'),
    ("sqlite", 'UPDATE t SET "a" = CASE b WHEN "Ann" THEN "Ann" END WHERE c IS "Ann" OR d MATCH "Ann" OR e = ("Ann")',
     'UPDATE t SET "a" = CASE b WHEN ? THEN ? END WHERE c IS ? OR d MATCH ? OR e = (?)'),
    ("sqlite", 'DELETE FROM t WHERE a IS DISTINCT FROM "Ann"', "DELETE FROM t WHERE a IS DISTINCT FROM ?"),
    ("sqlite", 'INSERT INTO "T" ("a") VALUES (lower("Ann"))', 'INSERT INTO "T" ("a") VALUES (lower(?))'),
    ("sqlite", 'ATTACH "Ann" AS "b" KEY "Ann"', 'ATTACH ? AS "b" KEY ?'),
    ("garnet", "SET user:Ann (Ann from Ann)", "SET user:? (? ? ?)"),
]

# EF Core does not say which database a statement is for.
READABLE = [
    'SELECT o."Id" FROM "Orders" AS o WHERE o."A" = c."B"',
    'SELECT "o"."Id" FROM "Orders" "o" LEFT JOIN (SELECT "l"."Id" FROM "Lines" AS "l") "t" ON "o"."Id" = "t"."Id"',
    'INSERT INTO "Orders" ("A", "B") VALUES (@p0, @p1) RETURNING "Id", "C"',
    'UPDATE "Orders" SET "A" = @p0, "B" = @p1 WHERE "Id" = @p2 AND "C" IS NULL',
    'SELECT "MigrationId", "ProductVersion" FROM "__EFMigrationsHistory" ORDER BY "MigrationId"',
    "SET IMPLICIT_TRANSACTIONS OFF; SET NOCOUNT ON; UPDATE [T] SET [A] = @p0 OUTPUT INSERTED.[Exec] WHERE [Id] = @p1",
    "EXEC @result = sp_getapplock @Resource = @p0",
]


class Built(support.TestCase):
    def test_literals_are_masked_and_other_tags_left_out(self):
        request = Request()
        for system, statement, _ in MASKED:
            request.span(f"db.system:{system}, db.statement:{statement}, db.user:Ann, tenant:Ann")
        self.assertEqual(request.finish(), {masked: 1 for _, _, masked in MASKED})

    def test_without_a_known_database_names_stay_and_values_do_not(self):
        masked = {**{statement: statement for statement in READABLE}, "EXEC p @name = Ann": "EXEC p @name = ?",
                  'CALL p("Ann", "Ann")': "CALL p(?, ?)", 'db.users.find({a: "Ann"})': "db.users.find({a: ?})"}
        request = Request()
        for statement in masked:
            request.command("Executing", CommandText=statement)
            request.command("Executed")
        self.assertEqual(set(request.finish()), set(masked.values()))

    def test_no_cut_of_a_statement_leaks_a_value(self):
        values = ["'Ann''s Ann'", r"E'Ann\' Ann'", "$$Ann ' Ann$$", "$q$Ann $$ Ann$q$", "777", "7.77e7", "x'77'",
                  "/* Ann ' /* Ann */ Ann */ 7", "7 -- Ann ' Ann\n", "'Ann, db.key:Ann'", "'-- Ann'", "'\"Ann'"]
        chance, request = random.Random(1), Request()
        for _ in range(500):
            statement = "SELECT " + ", ".join(chance.choices(values, k=5))
            cut = statement[:chance.randrange(len("SELECT "), len(statement) + 1)]
            request.span(f"db.query.text:{cut}, db.system.name:postgresql")
            request.span(name=cut)
        calls = request.finish()
        self.assertEqual(sum(calls.values()), 1000)
        self.assertNotRegex("\n".join(calls), "An|7")

    def test_a_display_name_keeps_no_value(self):
        request = Request()
        request.span(name="SELECT a FROM t WHERE b = 'Ann'")
        request.span(name="update t set b = $$Ann$$")
        request.span(name="Create user ann@example.org")
        request.span(name="DELETE /users/ann@example.org?key=Ann")
        self.assertEqual(set(request.finish()), {"SELECT a FROM t WHERE b = ?", "update t set b = ?",
                                                 "Create user {id}", "DELETE /users/{id}"})

    def test_a_name_that_only_starts_like_sql_keeps_no_value(self):
        masked = {"DELETE order ORD12345": "DELETE order {id}", "CREATE key eyJhbGciOiJIUzI1NiJ9": "CREATE key {id}",
                  "CALL ann@example": "CALL {id}", "EXECUTE https://ann:pw@host/x?key=Ann": "EXECUTE https://host/x",
                  "open amqp://ann:p/w@host": "open amqp://{id}", "EXEC p Ann": "EXEC p ?"}
        request = Request()
        for name in masked:
            request.span(name=name)
        self.assertEqual(set(request.finish()), set(masked.values()))

    def test_a_statement_that_is_a_request_keeps_no_literal_among_the_slowest(self):
        recording = add_span(nettrace.Recording(), 1, 2, "query", "11", "SELECT a FROM t WHERE b = 'Ann'")
        slowest = json.loads(run("requests", "-", "--json", stdin=recording.bytes()).stdout)["slowest"]
        self.assertEqual([row["path"] for row in slowest], ["SELECT a FROM t WHERE b = ?"])

    def test_a_statement_that_three_layers_see_counts_once(self):
        request = Request()
        request.start("instrumentation")
        request.command("Executing", CommandText="SELECT 1")
        request.span("db.statement:SELECT 1")
        request.command("Executed")
        request.stop("instrumentation", "db.statement:SELECT 1")
        self.assertEqual(request.finish(), {"SELECT ?": 1})

    def test_a_drivers_span_without_a_statement_takes_that_of_ef_core(self):
        request = Request()
        request.command("Executing", CommandText=r"SELECT a LIKE @b ESCAPE '\' FROM t")
        request.start("driver")
        request.command("Executed")
        request.stop("driver")
        self.assertEqual(request.finish(), {"SELECT a LIKE @b ESCAPE ? FROM t": 1})

    def test_a_call_that_outlasts_its_request_still_counts(self):
        request = Request()
        request.start("forgotten")
        self.assertEqual(request.finish(), {"query": 1})

    def test_long_statements_are_cut_and_stay_apart(self):
        request = Request()
        for table in "aab":
            request.span(f"db.statement:SELECT {'é, ' * 2000}c FROM {table}")
        calls = request.finish()
        self.assertEqual(list(calls.values()), [2, 1])
        for name in calls:
            self.assertRegex(name, r"^SELECT [é, ]{3000,4096} \[cut [0-9a-f]{8}\]$")

    def test_endless_different_statements_share_one_name_with_a_warning(self):
        request = Request()
        for table in range(5100):
            request.span(f"db.statement:SELECT a FROM t{table}")
        calls = request.finish()
        self.assertEqual((len(calls), sum(calls.values()), calls["[other calls]"]), (5000, 5100, 101))
        self.assertIn("more than 5000 different calls", request.warnings)
