"""The HTML page, as headless Chromium shows it."""
import support
from browser import PageTestCase
from support import folded, run, trace, weight_under

STACKS = "main;parse;read 50\nmain;parse 10\nmain;draw;read 30\nmain;draw 5\n"
HOSTILE = "</script><!--<script>alert(1)</script><img/src=x.png/onerror=alert(2)>\"'&lt"
ROW_HEIGHT = 19


class Page(PageTestCase):
    def show_stacks(self, stacks=STACKS):
        self.show("convert", self.write("stacks.folded", stacks))

    def click_box(self, depth, share):
        width = self.browser.ask("element", "#graph", "boundingBox")["width"]
        self.browser.click("#graph", position={"x": width * share, "y": (depth + 0.5) * ROW_HEIGHT})

    def assert_selected(self, name, total):
        self.assertRegex(self.browser.text("#selected"), rf"^{name} · Total {total} ")

    def test_every_profile_has_the_total_of_folded_output(self):
        self.show("convert", trace("gc"))
        names = self.browser.texts("#profiles button")
        self.assertIn("alloc", names)
        for name in names:
            self.browser.click(f'#profiles button:text-is("{name}")')
            weight = ["--weight", "time"] if name in ("cpu", "wall") else []
            self.assertEqual(self.value("#total"), folded(trace("gc"), "-p", name, *weight).total(), name)

    def test_a_click_zooms(self):
        self.show_stacks()
        self.click_box(2, 0.99)
        zoomed = self.browser.text("#selected")
        self.click_box(2, 0.01)
        self.assertEqual(self.browser.text("#selected"), zoomed)
        self.browser.click("#reset-zoom")
        self.click_box(2, 0.01)
        self.assertEqual({zoomed.split()[0], self.browser.text("#selected").split()[0]}, {"parse", "draw"})

    def test_search_counts_each_stack_once(self):
        self.show_stacks()
        self.browser.fill("#search", "PARSE|read")
        self.assertEqual(self.browser.text("#matched"), "Matched 90 (94.7%)")

    def test_inversion_starts_from_the_innermost_frames(self):
        self.show_stacks()
        self.browser.click("#invert")
        self.click_box(1, 0.5)
        self.assert_selected("read", 80)

    def test_two_halves_of_the_time_add_up_to_the_whole(self):
        self.show("convert", trace("cpu"), "-p", "wall")
        whole = self.value("#total")
        self.browser.act("drag", "#strip", 0.5, 0.0)
        first = self.value("#total")
        self.assertAlmostEqual(first / whole, 0.5, delta=0.25)
        page, view = self.browser.address().split("#")
        buckets = self.evaluate("loadData().then(data => data.profiles[data.opens].cells.buckets)")
        self.browser.click("#reset-span")
        self.assertEqual(self.value("#total"), whole)
        self.assertEqual(self.browser.problems(), [])
        self.visit(f"{page}#from={view.removeprefix('to=')}&to={buckets}")
        self.assertEqual(first + self.value("#total"), whole)

    def test_keys_move_zoom_and_search(self):
        self.show_stacks()
        self.browser.act("element", "#graph", "focus")
        self.browser.press("ArrowDown", "Enter")
        self.assert_selected("main", 95)
        self.assertIn("zoom=", self.browser.address())
        self.browser.press("Escape", "/", "w")
        self.assertNotIn("zoom=", self.browser.address())
        self.assertEqual(self.value("#matched"), 35)

    def test_the_address_restores_the_view_in_a_dark_narrow_window(self):
        self.show_stacks()
        self.browser.click("#invert")
        self.click_box(1, 0.5)
        self.browser.fill("#search", "draw")
        self.assertEqual(self.browser.problems(), [])
        self.visit(self.browser.address(), colorScheme="dark", viewport={"width": 400, "height": 800})
        self.assert_selected("read", 80)
        self.assertEqual(self.value("#matched"), 35)
        self.assertLessEqual(self.evaluate("document.documentElement.scrollWidth"), 400)

    def test_a_hostile_name_stays_text(self):
        self.show_stacks(f"{HOSTILE} 7\n")
        self.click_box(1, 0.5)
        self.assertEqual(self.browser.texts("#functions td.name"), [HOSTILE])
        self.assertIn(HOSTILE, self.browser.text("#selected"))
        self.assertEqual(self.browser.texts("img"), [])

    def test_pprof_input(self):
        pprof = self.tmp / "cpu.pb.gz"
        run("convert", trace("cpu"), "-o", pprof)
        self.show("convert", pprof)
        self.browser.fill("#search", "Workload")
        self.assertEqual(self.value("#total"), folded(pprof, "--weight", "time").total())
        self.assertEqual(self.value("#matched"), weight_under(folded(pprof, "--weight", "time"), "Workload"))

    def test_gcdump_input(self):
        dump = support.TESTDATA / "leak.gcdump.zst"
        self.show("convert", dump)
        self.assertEqual(self.value("#total"), folded(dump).total())

    def test_a_diff_shows_both_totals(self):
        self.show("diff", self.write("old.folded", STACKS), self.write("new.folded", STACKS + "main;save 19\n"))
        self.assertIn("95 → 114", self.browser.text("#total"))
