"""What the page shows of a span, and of routes, compared with what the terminal gives for --from and --to."""
import json
import tempfile
from pathlib import Path

from browser import PageTestCase
from support import folded, run, trace

BUCKETS = 512
ROUNDING_MS = 0.1
ROUTE_TIMES = {"total": "total_ms", "p50": "p50_ms", "p99": "p99_ms", "longest": "max_ms", "awaiting": "await_ms",
               "blocked": "blocked_ms", "gc": "gc_ms"}
READ_TABLE = """[...document.querySelectorAll("#%s tbody tr")].map(row => Object.fromEntries([...row.cells].map(
    cell => [cell.className, cell.className === "name" ? cell.textContent : Number(cell.dataset.value)])))"""


class Spans(PageTestCase):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.pages = Path(folder.name)

    def show_trace(self, path, view=""):
        page = self.pages / f"{path.name}.html"
        if not page.exists():
            run("convert", path, "-o", page)
        self.visit(f"{page.as_uri()}#{view}")

    def show_span(self, path, first, end, view=""):
        """Shows these buckets, and returns the options that choose the same time."""
        self.show_trace(path, f"from={first}&to={end}&{view}")
        span = self.evaluate("loadData().then(data => data.span)")
        start, stop = (span["from"] + (span["to"] - span["from"]) * bucket / BUCKETS for bucket in (first, end))
        return "--from", f"{start:.3f}ms", "--to", f"{stop:.3f}ms"

    def choose_profile(self, name):
        self.browser.click(f'#profiles button:text-is("{name}")')

    def table(self, name):
        return self.evaluate(READ_TABLE % name)

    def routes(self, path, *options):
        return json.loads(run("requests", path, "--json", "-n", "1000", *options).stdout)["routes"]

    def assert_routes(self, path, *options):
        shown, expected = self.table("routes"), self.routes(path, *options)
        self.assertTrue(expected)
        self.assertEqual([(row["name"], row["count"]) for row in shown],
                         [(route["route"] + " (connections)" * route["connection"], route["count"])
                          for route in expected])
        for row, route in zip(shown, expected, strict=True):
            for column, key in ROUTE_TIMES.items():
                if route[key] is None:
                    self.assertNotIn(column, row)
                else:
                    self.assertAlmostEqual(row[column], route[key], delta=ROUNDING_MS, msg=(row["name"], column))
            self.assertEqual(row.get("allocated"), route["alloc_bytes"], row["name"])
            self.assertEqual(row.get("exceptions"), route["exceptions"], row["name"])
            self.assertAlmostEqual(row["cpu"], route["cpu_ms"], delta=2 + route["cpu_ms"] / 20, msg=row["name"])

    def assert_calls(self, path, *options):
        route = max(self.routes(path, *options), key=lambda route: len(route["calls"]))
        self.browser.click(f'#routes button:text-is("{route["route"]}")')
        shown = self.table("calls")
        self.assertGreater(len(shown), 1)
        self.assertEqual([(row["name"], row["count"]) for row in shown],
                         [(call["name"], call["count"]) for call in route["calls"]])
        for row, call in zip(shown, route["calls"], strict=True):
            self.assertAlmostEqual(row["total"], call["total_ms"], delta=ROUNDING_MS)
            self.assertAlmostEqual(row["longest"], call["max_ms"], delta=ROUNDING_MS)
        self.assertEqual(self.browser.text('#profiles [aria-pressed="true"]'), "latency")
        latency = folded(path, "-p", "latency", "--request", route["route"], *options).total()
        self.assertAlmostEqual(self.value("#total"), latency, delta=latency / 1000)

    def test_routes_and_calls_are_those_of_requests(self):
        self.show_trace(trace("calls"))
        self.assert_routes(trace("calls"))
        self.assert_calls(trace("calls"))

    def test_routes_and_calls_follow_the_span(self):
        options = self.show_span(trace("calls"), 300, 420)
        self.assert_routes(trace("calls"), *options)
        self.assert_calls(trace("calls"), *options)

    def test_connections_are_marked_and_come_last(self):
        self.show_trace(trace("spans-hub"))
        names = [row["name"] for row in self.table("routes")]
        self.assertTrue(names[-1].endswith(" (connections)"), names)
        self.assertEqual([name.removesuffix(" (connections)") for name in names],
                         [route["route"] for route in self.routes(trace("spans-hub"))])

    def test_latency_and_its_list_of_requests_follow_the_span(self):
        options = self.show_span(trace("calls"), 300, 400, "profile=latency")
        expected = folded(trace("calls"), "-p", "latency", "--by", "request", *options)
        self.assertAlmostEqual(self.value("#total"), expected.total(), delta=expected.total() / 1000)
        by_route = {}
        for stack, value in expected.items():
            route = stack.split(";")[0].removeprefix("[request] ")
            by_route[route] = by_route.get(route, 0) + value
        listed = [text.split(" · ")[0] for text in self.browser.texts("#request option")[1:]]
        self.assertEqual(listed, sorted(by_route, key=by_route.get, reverse=True))
        self.assert_routes(trace("calls"), *options)

    def test_both_sides_of_a_lock_follow_the_span(self):
        options = self.show_span(trace("holders-9"), 200, 300)
        for name in ("contention", "lock-holders"):
            self.choose_profile(name)
            expected = folded(trace("holders-9"), "-p", name, *options).total()
            self.assertLess(expected, folded(trace("holders-9"), "-p", name).total() / 2)
            self.assertAlmostEqual(self.value("#total"), expected, delta=expected / 1000, msg=name)

    def test_a_profile_without_times_says_so(self):
        self.show_span(trace("leak-dump"), 100, 200, "profile=heap")
        self.assertIn("heap has no times", self.browser.text("#untimed"))
        self.assertEqual(self.value("#total"), folded(trace("leak-dump"), "-p", "heap").total())

    def test_live_says_which_objects_a_span_has(self):
        self.show_span(trace("churn-live"), 100, 200, "profile=live")
        self.assertIn("alive at the end of the trace", self.browser.text("#untimed"))

    def test_the_last_label_of_the_axis_is_whole(self):
        self.show_trace(trace("locks"))
        overhangs = self.evaluate("""(() => {
            const strip = document.getElementById("strip"), context = strip.getContext("2d"), overhangs = [];
            context.fillText = (text, x) => {
                const share = { right: 0, end: 0, center: 0.5 }[context.textAlign] ?? 1;
                overhangs.push(x + share * context.measureText(text).width - strip.clientWidth);
            };
            for (let width = 300; width < 1200; width += 37) {
                strip.style.width = `${width}px`;
                strip.dispatchEvent(new Event("pointercancel"));
            }
            return overhangs;
        })()""")
        self.assertLessEqual(max(overhangs), 0)
