"""What the page shows of the summary's findings and of the garbage collector, against `summary` and `gc`."""
import json

from browser import PageTestCase
from support import corpus, gc_rows, run, trace

BUCKETS = 512
ROWS_OF = """[...document.querySelectorAll('#%s tbody tr')].map(row => Object.fromEntries(
    [...row.cells].map(cell =>
        [cell.className, cell.dataset.value ? Number(cell.dataset.value) : cell.textContent])))"""
# The highest and the lowest row of the strip that have a colour of page.css.
ROWS_IN_COLOUR = """(() => {
    const { width, height } = byId('strip');
    const pixels = byId('strip').getContext('2d').getImageData(0, 0, width, height).data;
    const colour = readColours()['%s'].match(/\\d+/g), rows = [];
    for (let at = 0; at < pixels.length; at += 4)
        if (pixels[at + 3] > 128 && colour.every((part, index) => Math.abs(pixels[at + index] - part) < 4))
            rows.push(Math.floor(at / 4 / width));
    return [rows[0], rows.at(-1)];
})()"""


def answer(*command):
    return json.loads(run(*command, "--json").data)


class PageCollector(PageTestCase):
    def show_trace(self, path, *options):
        self.show("convert", path, *options, viewport={"width": 1280, "height": 720})

    def rows(self, table):
        return self.evaluate(ROWS_OF % table)

    def box(self, selector):
        return self.browser.ask("element", selector, "boundingBox")

    def chosen(self, selector):
        return self.browser.text(f"{selector} option:checked")

    def span_options(self):
        """The chosen span, as options of a command."""
        span = self.evaluate("loadData().then(data => data.span)")
        view = self.evaluate("Object.fromEntries(new URLSearchParams(location.hash.slice(1)))")
        times = {end: span["from"] + (span["to"] - span["from"]) * int(view.get(end, 0)) / BUCKETS for end in span}
        return [f"--{end}={time:.6f}ms" for end, time in times.items()]

    def assert_findings_of_summary(self, path, *options):
        findings = answer("summary", path, *options)["findings"]
        self.assertEqual(self.browser.texts("#findings summary"), [finding["message"] for finding in findings])
        self.assertEqual(self.browser.texts("#findings p"), [finding["advice"] or "" for finding in findings])

    def assert_figures_of_gc(self, path, *options):
        expected = {f"({process['pid']})": process for process in answer("gc", path, *options)["processes"]}
        shown = {row["name"].split()[-1]: row for row in self.rows("gc-totals")}
        self.assertEqual(shown.keys(), expected.keys())
        for pid, process in expected.items():
            row, pauses = shown[pid], next(times for times in process["times"] if times["of"] == "pauses")
            self.assertEqual([row[key] for key in ("count", "p50", "p99", "longest", "peak")],
                             [process["collections"], pauses["p50_ms"], pauses["p99_ms"], pauses["max_ms"],
                              process["peak_heap_bytes"]])
            self.assertAlmostEqual(row["paused"], process["pause_ms"], delta=0.001 * row["count"])
            self.assertAlmostEqual(100 * row["share"], process["paused_percent"], delta=0.06)
        longest = sorted((float(row["pause_ms"]) for row in gc_rows(path, *options)), reverse=True)[:10]
        self.assertEqual([row["pause"] for row in self.rows("gc-longest")], longest)

    def assert_findings_of_gc(self, path):
        messages = [finding["message"] for finding in answer("gc", path)["findings"]]
        self.assertTrue(messages)
        self.assertEqual(self.browser.texts("#gc-findings strong"), messages)

    def test_the_figures_are_those_of_gc_whole_and_over_a_span(self):
        for path in (trace("gc"), trace("gc-server"), trace("pressure-tides")):
            with self.subTest(path=path.name):
                self.show_trace(path)
                self.assert_findings_of_summary(path)
                self.assert_findings_of_gc(path)
                self.assert_figures_of_gc(path)
                self.browser.act("drag", "#strip", 0.3, 0.7)
                self.assert_figures_of_gc(path, *self.span_options())

    def test_the_figures_follow_the_process(self):
        path = corpus("net.4.5.2.x64.etl.zip")
        self.show_trace(path)
        self.assert_figures_of_gc(path)
        pid = self.rows("gc-totals")[1]["name"].split()[-1].strip("()")
        self.browser.click("#gc-totals td button >> nth=1")
        self.assertIn(pid, self.chosen("#process"))
        self.assert_figures_of_gc(path, "--process", pid)

    def test_the_totals_are_on_the_first_screen(self):
        self.show_trace(corpus("net10-gc.nettrace.zst"))
        self.assertRegex(self.browser.text("#paused"), r"2\.12 s paused, 69\.\d% of the time, longest 131 ms")
        self.assertLess(self.box("#paused")["y"], 720)

    def test_a_trace_with_nothing_but_collections_shows_them(self):
        self.show_trace(trace("pressure-tides"))
        self.assertNotIn("Nothing was recorded", self.browser.text("body"))
        self.assertIn("Time paused", self.browser.text("#strip-legend"))
        self.assertLess(self.box("#gc-totals")["y"], 720)

    def test_induced_collections_without_stacks_do_not_stand_for_all(self):
        self.show_trace(corpus("GCAnalysisExamples.etl.zip"))
        self.assertIn("Time paused", self.browser.text("#strip-legend"))
        self.assertLess(self.box("#gc-totals")["y"], 720)

    def test_a_long_pause_leads_to_its_place_and_is_named_all_along(self):
        self.show_trace(trace("gc"))
        longest = max(gc_rows(trace("gc")), key=lambda row: float(row["pause_ms"]))
        start, pause = float(longest["start_ms"]), float(longest["pause_ms"])
        self.browser.click("#gc-longest td button >> nth=0")
        first, last = (float(option.split("=")[1].removesuffix("ms")) for option in self.span_options())
        span = self.evaluate("loadData().then(data => data.span)")
        length = span["to"] - span["from"]
        self.assertLessEqual(first, start)
        self.assertTrue(pause <= last - first <= pause + 2 * length / BUCKETS)
        self.assertGreaterEqual(self.box("#strip")["y"], 0)
        for share in (0.1, 0.5, 0.9):
            x = (start + share * pause - span["from"]) / length * self.box("#strip")["width"]
            self.browser.act("element", "#strip", "hover", {"position": {"x": x, "y": 50}})
            self.assertIn(f"Collection {longest['number']} of ", self.browser.text("#tooltip"))

    def test_the_heap_is_drawn_above_the_profile(self):
        self.show_trace(trace("gc"))
        self.assertLess(self.evaluate(ROWS_IN_COLOUR % "alert")[1], self.evaluate(ROWS_IN_COLOUR % "library")[0])

    def test_filters_are_named_and_change_no_finding(self):
        path = trace("gc")
        for options, of_gc in ((["--min-pause", "10ms"], True), (["--large"], False)):
            with self.subTest(options=options):
                self.show_trace(path, *options)
                self.assertIn(" ".join(options), self.browser.text("#filters"))
                self.assert_findings_of_gc(path)
                self.assert_findings_of_summary(path)
                self.assert_figures_of_gc(path, *(options if of_gc else []))

    def test_a_finding_leads_to_its_profile_route_and_function(self):
        path = trace("calls")
        self.show_trace(path)
        self.assert_findings_of_summary(path)
        self.assertLess(self.box("#graph")["y"], 720 - 200)
        self.assertNotIn(str(path.parent), self.evaluate("loadData().then(JSON.stringify)"))
        self.browser.act("drag", "#strip", 0.0, 0.05)
        slow = next(finding for finding in answer("summary", path)["findings"] if finding["kind"] == "slow-request")
        self.browser.click("[data-kind=slow-request] .show")
        self.assertEqual(self.browser.text("#profiles [aria-pressed=true]"), "latency")
        self.assertIn(slow["route"], self.chosen("#request"))
        self.assertEqual(self.browser.ask("element", "#search", "inputValue"), slow["function"])
        self.assertNotIn("to=", self.browser.address())
        self.assertGreater(self.value("#matched"), 0)
        self.browser.click("[data-kind=repeated-call] .calls")
        self.assertLess(self.box("#calls")["y"], 720)
        self.assertIn(self.browser.text("#calls-heading").removeprefix("Calls of "),
                      self.browser.text("[data-kind=repeated-call] summary"))

    def test_a_finding_leads_to_its_span(self):
        path = trace("planted-static-constructor")
        self.show_trace(path)
        finding = next(finding for finding in answer("summary", path)["findings"] if finding["kind"] == "start-up")
        self.browser.click("[data-kind=start-up] .show")
        first, last = (float(option.split("=")[1].removesuffix("ms")) for option in self.span_options())
        self.assertAlmostEqual(first, finding["from_ms"], delta=10)
        self.assertAlmostEqual(last, finding["to_ms"], delta=10)

    def test_a_stored_profile_has_its_findings(self):
        pprof = self.tmp / "cpu.pb.gz"
        run("convert", trace("planted-hot-code"), "-o", pprof)
        self.show_trace(pprof)
        self.assert_findings_of_summary(pprof)
        self.assertIn("CPU time", self.browser.text("[data-kind=hot-code] summary"))
        self.visit(f"{self.browser.address()}#labels=host%3Dnone")
        self.assertEqual(self.value("#total"), 0)
        self.browser.click("[data-kind=hot-code] .show")
        self.assertGreater(self.value("#matched"), 0)
