"""Requests, latency, lock holders and the timeline, against what the service measured while it was recorded."""
import functools
import json
import os
import re
import select
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import support
from support import folded, printed, run, trace, weight_under

sys.path.append(str(support.ROOT / "tests/programs/service"))
import drive  # noqa: E402

MINIMAL_ROUTES = {"GET /catalog", "GET /price/{id}", "GET /validate", "GET /stock/{id}", "GET /restock", "GET /legacy",
                  "GET /checkout/{id}", "GET /compare/{id}", "GET /_costs"}
CONTROLLER_TEMPLATES = {"GET /customers/{name}/orders", "POST /reviews/{product}", "GET /reports/{period}"}
CONTROLLER_PATHS = {"GET /reports/week", "GET /reports/year", *(f"POST /reviews/{word}" for word in drive.WORDS),
                    *(f"GET /customers/{word}/orders" for word in drive.WORDS)}
# The service's clock leaves out routing and the end of the response, which the trace's events include.
FRAMEWORK_MS = 5
ALLOCATION_TICK_BYTES = 100_000


def parse_measurements(text):
    """{the first segment of a route's path: {figure: value}}."""
    routes = {}
    for line in re.findall(r"(?m)^route=.*", text):
        fields = dict(field.split("=") for field in line.split())
        name, path = fields.pop("route"), fields.pop("slowest_path")
        routes[name] = {"slowest_path": path, **{key: float(value) for key, value in fields.items()}}
    return routes


def report(*args):
    return json.loads(run(*args, "--json").stdout)


def is_route(name, text):
    """Whether the text names this route of the service, by its path or by its controller."""
    return re.search(rf"/{name}\b|\b{name.title()}Controller\b", text) is not None


def rows_of(name, requests):
    return [row for row in requests["routes"] if is_route(name, row["route"])]


def of_route(name, stacks):
    """The stacks of a profile by request whose root is this route."""
    return {stack: value for stack, value in stacks.items() if is_route(name, stack.partition(";")[0])}


def milliseconds(stacks, *parts):
    """The time of the stacks that have these parts in this order."""
    pattern = re.compile(".*".join(map(re.escape, parts)))
    return sum(value for stack, value in stacks.items() if pattern.search(stack)) / 1000


@functools.cache
def by_request(recording, profile, *args):
    return folded(trace(recording), "-p", profile, "--by", "request", "--names", "source", *args)


class Recorded:
    """What holds whether or not the trace names its endpoints."""

    recording = None

    @classmethod
    def setUpClass(cls):
        cls.trace = trace(cls.recording)
        cls.measured = parse_measurements(printed(cls.recording))
        cls.requests = report("requests", cls.trace)

    def routes(self):
        return {row["route"] for row in self.requests["routes"]}

    def total(self, name, key):
        return sum(row[key] for row in rows_of(name, self.requests))

    def latency(self, name):
        return of_route(name, by_request(self.recording, "latency"))

    def assert_between(self, low, value, high):
        self.assertTrue(low <= value <= high, f"{value} is not between {low} and {high}")

    def test_each_routes_count_and_throws_are_exact(self):
        thrown = by_request(self.recording, "exceptions")
        for name, measured in self.measured.items():
            with self.subTest(name):
                self.assertEqual(self.total(name, "count"), measured["count"])
                self.assertEqual(self.total(name, "exceptions"), measured["throws"])
                self.assertEqual(sum(of_route(name, thrown).values()), measured["throws"])

    def test_no_rethrows_leaves_one_throw_for_each_review(self):
        thrown = by_request(self.recording, "exceptions", "--no-rethrows")
        self.assertEqual(sum(of_route("reviews", thrown).values()), self.measured["reviews"]["count"])
        self.assertEqual(sum(of_route("validate", thrown).values()), self.measured["validate"]["throws"])

    def test_each_routes_time_is_the_measured_one(self):
        for name, measured in self.measured.items():
            with self.subTest(name):
                most = measured["elapsed_ms"] + FRAMEWORK_MS * measured["count"]
                self.assert_between(measured["elapsed_ms"], self.total(name, "total_ms"), most)

    def test_the_median_and_the_longest_time_are_the_measured_ones(self):
        for name in ("checkout", "compare", "restock"):
            with self.subTest(name):
                [row], measured = rows_of(name, self.requests), self.measured[name]
                self.assertAlmostEqual(row["p50_ms"], measured["median_ms"], delta=0.1 * measured["median_ms"])
                self.assertAlmostEqual(row["max_ms"], measured["slowest_ms"], delta=15)

    def test_bytes_go_to_the_routes_that_allocate(self):
        allocated = by_request(self.recording, "alloc")
        for name, measured in self.measured.items():
            with self.subTest(name):
                error = 0.1 * measured["allocated_bytes"] + 5 * ALLOCATION_TICK_BYTES
                self.assertAlmostEqual(self.total(name, "alloc_bytes"), measured["allocated_bytes"], delta=error)
                self.assertEqual(sum(of_route(name, allocated).values()), self.total(name, "alloc_bytes"))

    def test_cpu_is_no_less_than_half_the_measured_and_no_more_than_the_elapsed_time(self):
        """A sample cannot tell a running thread from one that waits for a core, so this estimate has wide bounds."""
        for name in ("catalog", "price", "reports"):
            with self.subTest(name):
                measured = self.measured[name]
                self.assert_between(measured["cpu_ms"] / 2, self.total(name, "cpu_ms"), self.total(name, "total_ms"))
        self.assertLess(self.total("checkout", "cpu_ms"), 0.05 * self.measured["checkout"]["elapsed_ms"])

    def test_a_handlers_samples_go_to_its_own_route(self):
        stacks = by_request(self.recording, "wall")
        handlers = {"catalog": "Catalog.Page", "price": "Pricing.Quote", "restock": "Inventory.Restock",
                    "legacy": "Legacy.GetRate", "reports": "ReportsController.Sales"}
        for name, handler in handlers.items():
            with self.subTest(name):
                self.assertGreater(weight_under(of_route(name, stacks), handler), 0.97 * weight_under(stacks, handler))

    def test_a_filter_by_request_keeps_that_routes_share(self):
        kept = folded(self.trace, "-p", "exceptions", "--request", "*/reviews/*")
        self.assertEqual(kept.total(), self.measured["reviews"]["throws"])

    def test_the_slowest_request_is_the_years_report_and_its_time_range_shows_why(self):
        slowest = self.requests["slowest"][0]
        self.assertEqual(slowest["path"], self.measured["reports"]["slowest_path"])
        self.assertAlmostEqual(slowest["duration_ms"], self.measured["reports"]["slowest_ms"], delta=15)
        start, end = slowest["start_ms"], slowest["start_ms"] + slowest["duration_ms"]
        during = folded(self.trace, "-p", "wall", "--weight", "time",
                        "--from", f"{start:.3f}ms", "--to", f"{end:.3f}ms")
        self.assertAlmostEqual(milliseconds(during, "RecountYear"), slowest["duration_ms"], delta=30)

    def test_latency_adds_up_to_each_routes_time(self):
        for name in self.measured:
            with self.subTest(name):
                self.assertAlmostEqual(milliseconds(self.latency(name)), self.total(name, "total_ms"), delta=1)

    def test_an_await_stands_under_its_async_callers(self):
        """A delay may end a tick of the timer early, or late on a busy machine."""
        awaits = (("checkout", 150, ("Checkout.RunAsync", "Checkout.ChargeAsync", "Checkout.CheckFraudAsync")),
                  ("checkout", 20, ("Checkout.RunAsync", "Checkout.ReserveAsync")),
                  ("checkout", 50, ("Checkout.RunAsync", "Checkout.ChargeAsync", "127.0.0.1")),
                  ("customers", 30, ("CustomersController.Orders", "CustomersController.LoadOrdersAsync")))
        for name, delay, chain in awaits:
            with self.subTest(chain[-1]):
                each = milliseconds(self.latency(name), *chain, "[await]") / self.measured[name]["count"]
                self.assert_between(delay - 4, each, delay + 15)

    def test_awaits_under_when_all_count_once(self):
        elapsed = self.measured["compare"]["elapsed_ms"]
        awaited = milliseconds(self.latency("compare"), "Suppliers.CompareAsync", "Suppliers.AskAsync", "[await]")
        self.assert_between(0.9 * elapsed, awaited, elapsed)
        self.assert_between(0.9 * elapsed, self.total("compare", "await_ms"), elapsed)

    def test_a_thread_that_sleeps_or_waits_for_a_task_or_a_lock_is_blocked(self):
        methods = {"restock": "Inventory.Restock", "legacy": "Legacy.GetRate", "stock": "Inventory.Read"}
        for name, method in methods.items():
            with self.subTest(name):
                least = 0.7 * self.measured[name]["elapsed_ms"]
                self.assertGreater(milliseconds(self.latency(name), method, "[blocked]"), least)
                self.assertGreater(self.total(name, "blocked_ms"), least)

    def test_work_stands_under_the_method_that_did_it(self):
        self.assertAlmostEqual(milliseconds(self.latency("reports"), "ReportsController.RecountYear"),
                               self.measured["reports"]["slowest_ms"], delta=30)

    def test_the_lock_is_held_by_restock_while_others_wait(self):
        waiters = folded(self.trace, "-p", "contention", "--names", "source")
        holders = folded(self.trace, "-p", "lock-holders", "--names", "source")
        self.assertGreater(milliseconds(waiters, "Inventory.Read"), 0.7 * self.measured["stock"]["elapsed_ms"])
        self.assertAlmostEqual(holders.total(), waiters.total(), delta=0.01 * waiters.total())
        self.assertGreater(weight_under(holders, "Inventory.Restock"), 0.9 * weight_under(waiters, "Inventory."))

    def test_the_timeline_has_every_request_and_throw_and_names_the_spike(self):
        intervals = report("timeline", self.trace, "--every", "100ms")["intervals"]
        self.assertEqual(sum(row["exceptions"] for row in intervals),
                         sum(route["throws"] for route in self.measured.values()))
        asked_for_measurements = 2
        self.assertEqual(sum(row["requests"] for row in intervals),
                         sum(route["count"] for route in self.measured.values()) + asked_for_measurements)
        start, duration = (self.requests["slowest"][0][key] for key in ("start_ms", "duration_ms"))
        spike = [row["start_ms"] for row in intervals if "RecountYear" in (row["top"] or "")]
        self.assertGreaterEqual(len(spike), 3)
        self.assertTrue(start - 100 < spike[0] and spike[-1] < start + duration, spike)


class WithTemplates(Recorded, support.TestCase):
    recording = "service-templates"

    def test_minimal_apis_and_controllers_have_their_templates(self):
        self.assertEqual(self.routes(), MINIMAL_ROUTES | CONTROLLER_TEMPLATES | {"GET /upstream/{milliseconds}"})


class RecordedByTracemill(WithTemplates):
    recording = "recorded-service"


class WithEndpointNames(Recorded, support.TestCase):
    recording = "service-routes"

    def test_minimal_apis_have_their_templates_and_controllers_their_paths(self):
        self.assertEqual(self.routes(), MINIMAL_ROUTES | CONTROLLER_PATHS | {"GET /upstream/{milliseconds}"})


class WithPathsOnly(Recorded, support.TestCase):
    recording = "service-paths"

    def test_numbers_become_ids_and_words_stay(self):
        self.assertEqual(self.routes(), MINIMAL_ROUTES | CONTROLLER_PATHS | {"GET /upstream/{id}"})

    def test_the_warning_names_the_logger_that_templates_need(self):
        self.assertIn("AddEventSourceLogger", support.run("top", self.trace, "--by", "request").stderr)


class Live(support.TestCase):
    def wait_for_events(self, watcher, client):
        """Sends requests that the service does not measure, until the watcher has printed an event."""
        for _ in range(10 * support.HANG_SECONDS):
            client.send("GET /_costs")
            if select.select([watcher.stdout], [], [], 0.1)[0]:
                return
        self.fail("watch printed no event")

    def record(self, saved):
        """Watches the service under two seconds of load, and returns what it measured."""
        # A shell's background job ignores SIGINT, and the service, which is stopped by it, would inherit that.
        self.addCleanup(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.default_int_handler))
        environment = {**os.environ, "TMPDIR": str(self.tmp)}
        rates = drive.LOADS["requests"].rates
        shop = support.need_dotnet("service/Shop")
        with drive.serving(shop, environment) as (pid, client), ThreadPoolExecutor(drive.CONNECTIONS) as pool:
            drive.send_load(client, pool, drive.plan(rates, 1))
            watch = [support.BINARY, "watch", pid, "-p", "latency", "--save", saved, "--events", "--match",
                     "Microsoft-Extensions-Logging/*"]
            with drive.running(watch, env=environment, stdout=subprocess.PIPE) as watcher:
                self.wait_for_events(watcher, client)
                drained = pool.submit(watcher.stdout.read)
                measured = drive.measure_load(client, pool, drive.plan(rates, 2))
                watcher.send_signal(signal.SIGINT)
                drained.result(support.HANG_SECONDS)
                self.assertEqual(watcher.wait(), 0)
        return parse_measurements(measured)

    def test_watch_records_all_that_requests_and_latency_need(self):
        saved = self.tmp / "a.nettrace"
        measured = self.record(saved)
        result = run("requests", saved, "--json")
        self.assertNotIn("To record", result.stderr)
        requests = json.loads(result.stdout)
        for name in measured:
            with self.subTest(name):
                [row] = rows_of(name, requests)
                self.assertEqual((row["count"], row["exceptions"]), (measured[name]["count"], measured[name]["throws"]))
        self.assertLessEqual(CONTROLLER_TEMPLATES, {row["route"] for row in requests["routes"]})
        self.assertGreater(rows_of("catalog", requests)[0]["alloc_bytes"], 0)
        latency = folded(saved, "-p", "latency", "--names", "source")
        self.assertGreater(milliseconds(latency, "Checkout.ChargeAsync", "Checkout.CheckFraudAsync", "[await]"), 0)
        self.assertGreater(milliseconds(latency, "Checkout.ChargeAsync", "127.0.0.1"), 0)
