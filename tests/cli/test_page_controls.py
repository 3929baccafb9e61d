"""The page's units, lists, keys and history, and the page of a diff, as headless Chromium shows them."""
import json

import support
from browser import PageTestCase
from support import folded, info, run, trace

STACKS = "main;parse;read 50\nmain;parse 10\nmain;draw;read 30\nmain;draw 5\n"
OLD, LONGER = trace("planted-gate-1"), trace("planted-gate-longer")
FUNCTION_ROWS = """[...document.querySelectorAll("#functions tbody tr")].map(row =>
    Object.fromEntries([...row.cells].map(cell => [cell.className, cell.dataset.value ?? cell.textContent])))"""


class Controls(PageTestCase):
    def show_stacks(self, stacks=STACKS):
        self.show("convert", self.write("stacks.folded", stacks))

    def choose(self, selector, label):
        self.browser.act("element", selector, "selectOption", {"label": label})

    def back(self):
        """Returns what the search then has."""
        self.evaluate("new Promise(done => { addEventListener('hashchange', () => done(), {once: true}); "
                      "history.back(); })")
        return self.browser.ask("element", "#search", "inputValue")

    def test_cpu_and_wall_open_in_time(self):
        self.show("convert", trace("cpu"))
        for name in "cpu", "wall":
            self.browser.click(f'#profiles button:text-is("{name}")')
            self.assertRegex(self.browser.text("#total"), r"^Total [\d.]+ m?s$")
        self.choose("#column", "samples")
        self.assertEqual(self.browser.text("#total"), f"Total {folded(trace('cpu'), '-p', 'wall').total():,} samples")

    def test_every_figure_has_a_unit(self):
        self.show("convert", trace("gc"), "-p", "alloc")
        for measure, unit in ("bytes", "[kMG]?B"), ("objects", "objects?"):
            self.choose("#column", measure)
            for text in self.browser.texts("#total, #functions td.self, #functions td.total, #types td.total"):
                self.assertRegex(text, rf"\d {unit}$")
        self.assertEqual(self.evaluate("[formatValue(1, 'samples'), formatValue(999_700, 'microseconds')]"),
                         ["1 sample", "1 s"])

    def test_back_returns_to_each_search(self):
        self.show_stacks()
        self.browser.press("/", "p", "a", "Backspace", "Backspace", "d", "r", "Enter", "a")
        for name in "read", "main":
            self.browser.fill("#search", "")
            self.browser.click(f'#functions td.name button:text-is("{name}")')
        self.assertEqual([self.back() for _ in range(7)], ["", "read", "", "dra", "dr", "pa", ""])

    def test_back_keeps_the_theme(self):
        self.show_stacks()
        self.browser.click("#invert")
        self.browser.click("#theme")
        self.back()
        self.assertFalse(self.browser.ask("element", "#invert", "isChecked"))
        self.assertEqual(self.evaluate("document.documentElement.dataset.theme"), "dark")
        self.assertTrue(self.browser.address().endswith("#theme=dark"))

    def test_a_long_table_is_not_built_again(self):
        self.show_stacks("".join(f"main;f{number} {number + 1}\n" for number in range(500)))
        self.browser.click("#more-functions")
        self.assertEqual(len(self.browser.texts("#functions tbody tr")), 100)
        self.evaluate("document.querySelector('#functions tbody').id = 'built-once'")
        self.browser.click("#invert")
        self.assertEqual(len(self.browser.texts("#built-once tr")), 100)
        self.browser.click("#fewer-functions")
        self.assertEqual(len(self.browser.texts("#functions tbody tr")), 25)
        self.browser.click("#more-functions")
        self.browser.fill("#search", "f")
        self.assertEqual(len(self.browser.texts("#functions tbody tr")), 25)

    def test_a_slash_in_a_list_stays_there(self):
        self.show("convert", trace("service-routes"))
        for start, end in ("request", "request"), ("invert", "search"):
            self.browser.act("element", f"#{start}", "focus")
            self.browser.press("/")
            self.assertEqual(self.evaluate("document.activeElement.id"), end)

    def test_threads_name_their_process(self):
        self.show("convert", support.TESTDATA / "perf-c-family.txt.zst")
        processes = {text.split(" · ")[0] for text in self.browser.texts("#process option")[1:]}
        self.assertGreater(len(processes), 1)
        threads = self.browser.texts("#thread option")[1:]
        self.assertEqual({text.split(" · ")[0].split(" in ")[1] for text in threads}, processes)

    def assert_shows_what_diff_prints(self, *arguments, weight=()):
        self.show("diff", *arguments)
        while self.browser.ask("element", "#more-functions", "isVisible"):
            self.browser.click("#more-functions")
        rows = {row["name"]: row for row in self.evaluate(FUNCTION_ROWS)}
        report = json.loads(run("diff", *arguments, *weight, "--names", "source", "-n", 8, "--json").data)
        self.assertEqual(self.value("#total"), report["new_total"])
        for kind in "self", "total":
            changes = [change for change in report[f"by_{kind}"] if change["name"] != "[no own code]"]
            self.assertTrue(changes)
            for change in changes:
                row = rows[change["name"]]
                # The page rounds each stack, and the report each function.
                for key, side in (f"{kind}-old", "old"), (kind, "new"):
                    self.assertAlmostEqual(int(row[key]), change[side], delta=1 + change[side] / 1000, msg=change)
        self.assertEqual(next(iter(rows)), report["by_self"][0]["name"])

    def test_a_diff_has_the_figures_of_the_report(self):
        for options in (), ("--normalize",), ("--own", "Planted"), (trace("planted-gate-2"),):
            with self.subTest(options=options):
                self.assert_shows_what_diff_prints(*options, OLD, LONGER)
        self.assert_shows_what_diff_prints(trace("gc"), trace("gc-server"), "-p", "alloc")

    def test_a_diff_of_thread_samples_is_in_time(self):
        self.assert_shows_what_diff_prints(trace("cpu"), trace("service"), weight=("--weight", "time"))
        self.assertRegex(self.browser.text("#total"), r"^Total [\d.]+ m?s → [\d.]+ m?s ")

    def test_a_diff_names_its_inputs_and_says_how_they_are_scaled(self):
        paths = [self.write(f"private/{folder}/app.nettrace.zst", path.read_bytes())
                 for folder, path in (("before", OLD), ("after", LONGER))]
        seconds = [f"{info(path)['duration_ms'] / 1000:.3g}" for path in paths]
        inputs = [f"before/app.nettrace.zst · recorded for {seconds[0]} s · total 1.49 s",
                  f"after/app.nettrace.zst · recorded for {seconds[1]} s · total 2.64 s"]
        self.show("diff", *paths)
        self.assertEqual(self.browser.text("#title"), "before/app.nettrace.zst to after/app.nettrace.zst")
        self.assertEqual(self.browser.texts("#compared dd")[:2], inputs)
        self.assertRegex(self.browser.texts("#compared dd")[2], r"^Nothing is scaled\. .* times as long .*--normalize")
        self.show("diff", *paths, "--normalize")
        self.assertEqual(self.browser.texts("#compared dd")[:2], inputs)
        self.assertIn("scaled to the new total", self.browser.text("#compared"))
        self.assertEqual(self.browser.text("#total"), "Total 2.64 s, to which the old side is scaled")

    def test_a_diff_per_request_counts_them(self):
        arguments = ["diff", trace("service-templates"), trace("service-routes"), "-p", "alloc", "--per", "request"]
        report = json.loads(run(*arguments, "--json").data)
        self.show(*arguments)
        old, new, scaling = self.browser.texts("#compared dd")
        self.assertIn(f" {report['old_count']:,} requests ", old)
        self.assertIn(f" {report['new_count']:,} requests ", new)
        self.assertIn(f"scaled to the {report['new_count']} requests", scaling)

    def test_warnings_tell_inputs_of_one_name_apart(self):
        paths = [self.write(f"private/{folder}/app.nettrace.zst", trace("lost").read_bytes()) for folder in "ab"]
        self.show("diff", *paths)
        self.assertEqual({text.split(":")[0] for text in self.browser.texts("#warnings li")},
                         {"a/app.nettrace.zst", "b/app.nettrace.zst"})
