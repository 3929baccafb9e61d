"""The page's table of functions, its search and its hidden callers, as headless Chromium shows them."""
import json

import support
from browser import PageTestCase
from support import run, trace

TRACES = ["recorded-service", "planted-healthy-requests", "holders-9", "locks", "gc", "linux-offcpu"]
WEIGHTS = {"microseconds": "time", "bytes": "bytes"}
ROUNDED_MICROSECONDS = 200  # the page rounds the time of each stack
GAP = "[library callers]"
SHOWN_ROWS = """[...document.querySelectorAll('#%s tbody tr')].filter(row => row.checkVisibility()).map(row => [
    row.querySelector('.name').textContent,
    ...['.self', '.total'].map(cell => Number(row.querySelector(cell)?.dataset.value ?? 0))])"""
PROFILES = """loadData().then(data => data.profiles.map(profile => ({
    name: profile.name, span: data.span, buckets: profile.cells?.buckets ?? 0,
    unit: choose(data, {...defaultView(data), profile: profile.name}).unit})))"""
LOCAL_FUNCTION = "App!App.Jobs.<Run>g__Step|3_0()"
NAMES = f"""App!App.Jobs.Run();{LOCAL_FUNCTION} 1
App!App.Jobs.Run();App!App.Jobs.<Run>g__StepBack|3_0() 2
App!App.Jobs.Run();System.Linq!System.Linq.Set`1[System.__Canon].Add(!0) 4
App!App.Jobs.Run();System.Linq!System.Linq.Set`1[System.Int32].Add(!0) 8
App!App.Jobs.Run();Anonymous!dynamicClass.lambda_method5() 16
App!App.Jobs.Run();Anonymous!dynamicClass.lambda_method6() 32
App!App.Jobs.RunAll() 64
one|two 128
one 256
"""
LIBRARY = "System.Linq!System.Linq.Enumerable."
DEEP = f"""App!App.P.Main();{LIBRARY}Outer();{LIBRARY}Inner();App!App.P.Work();{LIBRARY}Sum() 600
App!App.P.Main();{LIBRARY}Outer();{LIBRARY}Sort() 300
[truncated];{LIBRARY}Inner();App!App.P.Work() 100
"""


class PageFunctions(PageTestCase):
    def go_to(self, view):
        self.evaluate(f"""new Promise(done => {{
            addEventListener('hashchange', () => done(), {{once: true}});
            location.hash = {json.dumps(view)};
        }})""")

    def rows(self, table="functions"):
        return self.evaluate(SHOWN_ROWS % table)

    def assert_table_is_top(self, path, profile, *span):
        if span and self.browser.ask("element", "#empty", "isVisible"):
            refusal = run("top", path, "-p", profile["name"], *span, status=1)
            self.assertIn("between --from and --to", str(refusal.stderr))
            self.assertEqual(self.rows(), [])
            return
        weight = WEIGHTS.get(profile["unit"], "count")
        top = json.loads(run("top", path, "-p", profile["name"], "--weight", weight, *span,
                             "--names", "source", "-n", "100000", "-f", "json").stdout)
        is_time = profile["unit"] == "microseconds"
        delta = ROUNDED_MICROSECONDS if is_time else 0
        if span and profile["name"] in ("cpu", "wall"):
            # The page spreads a run of equal samples evenly over its time, and `top` knows when each was taken.
            delta += top["total"] * 0.01 + (1000 if is_time else 1)
        expected = {row["name"]: row for row in top["by_total"]}
        shown = self.rows()
        self.assertEqual(len({name for name, _, _ in shown}), len(shown))
        for name, own, total in shown:
            if name.endswith("[unnamed code]"):  # JSON has one row for all of these
                continue
            row = expected.get(name, {"self": 0, "total": 0})
            self.assertAlmostEqual(own, row["self"], delta=delta, msg=name)
            self.assertAlmostEqual(total, row["total"], delta=delta, msg=name)
        least = min((own for _, own, _ in shown[24:]), default=0)
        heavier = {row["name"] for row in top["by_self"] if row["self"] > least + delta}
        self.assertLessEqual(heavier - {"?"}, {name for name, _, _ in shown})
        types = {row["type"]: row["weight"] for row in top.get("by_type", [])}
        if types and profile["name"] != "heap":
            self.assertTrue(self.rows("types"))
        for name, _, total in self.rows("types"):
            self.assertAlmostEqual(total, types.get(name, 0), delta=delta, msg=name)

    def test_the_table_is_that_of_top_whole_and_over_a_span(self):
        for name in TRACES:
            self.show("convert", trace(name))
            for profile in self.evaluate(PROFILES):
                with self.subTest(trace=name, profile=profile["name"]):
                    self.go_to(f"profile={profile['name']}")
                    self.assert_table_is_top(trace(name), profile)
                if not profile["buckets"]:
                    continue
                with self.subTest(trace=name, profile=profile["name"], span=True):
                    first, last = profile["buckets"] // 4, profile["buckets"] * 3 // 4
                    start, end = profile["span"]["from"], profile["span"]["to"]
                    times = [f"{start + (end - start) * bucket / profile['buckets']:.6f}ms" for bucket in (first, last)]
                    self.go_to(f"profile={profile['name']}&from={first}&to={last}")
                    self.assert_table_is_top(trace(name), profile, "--from", times[0], "--to", times[1])

    def test_the_tables_of_a_heap_are_those_of_top(self):
        dump = support.TESTDATA / "leak.gcdump.zst"
        self.show("convert", dump)
        for profile in self.evaluate(PROFILES):
            self.go_to(f"profile={profile['name']}")
            self.assert_table_is_top(dump, profile)

    def test_native_work_and_types_count_for_their_caller(self):
        stacks = "A.Zip;[native code] 40\nA.Hash;[native code] 25\nA.Zip;[type] B 10\n"
        self.show("convert", self.write("a.folded", stacks))
        self.assertEqual(self.rows(), [["A.Zip [native code]", 40, 40], ["A.Hash [native code]", 25, 25],
                                       ["A.Zip", 10, 50], ["A.Hash", 0, 25]])
        self.assertEqual(self.rows("types"), [["B", 0, 10]])

    def test_a_function_is_one_row_and_its_name_finds_only_it(self):
        self.show("convert", self.write("a.folded", NAMES))
        rows = self.rows()
        self.assertIn(["System.Linq.Set<T>.Add", 12, 12], rows)
        self.assertIn(["dynamicClass.lambda_method", 48, 48], rows)
        for name, _, total in rows:
            self.browser.click(f'#functions td.name button:text-is("{name}")')
            self.assertEqual((self.value("#matched"), [row[0] for row in self.rows()]), (total, [name]))
            self.browser.fill("#search", "")
        searches = {LOCAL_FUNCTION: 1, "g__Step|3_0": 1, " App.Jobs.Run ": 63, "app.jobs.run": 127,
                    "App.Jobs.Run|": 127, "one|two": 128, "StepBack|RunAll": 66, "lambda_method5": 48}
        for search, weight in searches.items():
            self.browser.fill("#search", search)
            self.assertEqual(self.value("#matched"), weight, search)

    def boxes(self, is_inverted):
        """The total of each box with hidden callers, by its names from the first row down."""
        return dict(self.evaluate(f"""loadData().then(data => {{
            const whole = buildTree(choose(data, defaultView(data)));
            const tree = hideLibraryCallers(data, whole, null, {json.dumps(is_inverted)});
            const below = (box, path) => box.children().flatMap(child => {{
                const names = [...path, data.frames.name[child.frame].split('.').pop()];
                return [[names.join(';'), child.total.value], ...below(child, names)];
            }});
            return below(rootBox(tree, {json.dumps(is_inverted)}), []);
        }})"""))

    def test_hidden_callers_leave_a_gap_and_no_part_of_a_total(self):
        self.show("convert", self.write("a.folded", DEEP))
        self.assertEqual(self.boxes(False), {
            "Main": 900, f"Main;{GAP}": 900, f"Main;{GAP};Work": 600, f"Main;{GAP};Work;Sum": 600,
            f"Main;{GAP};Sort": 300, "[truncated]": 100, f"[truncated];{GAP}": 100, f"[truncated];{GAP};Work": 100})
        self.assertEqual(self.boxes(True), {
            "Sum": 600, "Sum;Work": 600, f"Sum;Work;{GAP}": 600, f"Sum;Work;{GAP};Main": 600,
            "Sort": 300, "Sort;Outer": 300, "Sort;Outer;Main": 300,
            "Work": 100, f"Work;{GAP}": 100, f"Work;{GAP};[truncated]": 100})
        hidden = self.rows(), self.browser.text("#total")
        self.browser.act("element", "#graph", "focus")
        self.browser.press("ArrowDown", "ArrowDown")
        self.assertRegex(self.browser.text("#selected"), r"^\[library callers\] · Total 900\b")
        self.browser.click("#fold")
        self.assertEqual((self.rows(), self.browser.text("#total")), hidden)

    def test_retained_keeps_its_holders(self):
        self.show("convert", support.TESTDATA / "leak.gcdump.zst", "-p", "retained")
        self.browser.act("element", "#graph", "focus")
        chain = []
        for _ in range(5):
            self.browser.press("ArrowDown")
            chain.append(self.browser.text("#selected").split(" · ")[0])
        self.assertEqual(chain, ["[static vars]", "[static var sessions]",
                                 "System.Collections.Generic.List<Shop.Session>", "Shop.Session[]", "Shop.Session"])
