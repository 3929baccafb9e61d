"""The page's flame graph: zoom with search, the menu of a box, a function's callers and callees, and its lines."""
import json

import support
from browser import PageTestCase
from support import run, trace

ROW_HEIGHT = 19
SERVICE = """\
System.Host.Run;System.Endpoint.Invoke;System.Regex.Replace;Shop.Cart.Escape 50
System.Host.Run;System.Endpoint.Invoke;Shop.Cart.Add;System.Regex.Match 30
System.Host.Run;System.Endpoint.Invoke;System.Json.Write 20
"""
RECURSIVE = """\
main;walk;visit;walk;visit;walk;leaf 40
main;walk;walk;visit 20
main;walk;visit;walk 8
main;draw;walk 16
main;draw 5
walk;leaf 2
"""
PIXEL = """(() => {
    const canvas = document.getElementById("graph");
    const [red, green, blue, alpha] = canvas.getContext("2d").getImageData(canvas.width * %f, %f, 1, 1).data;
    return alpha === 0 ? "nothing" : `rgb(${red}, ${green}, ${blue})`;
})()"""


class Graph(PageTestCase):
    def show_stacks(self, stacks, **options):
        source = self.write("stacks.folded", stacks)
        self.show("convert", source, **options)
        return source

    def place(self, depth, share):
        width = self.browser.ask("element", "#graph", "boundingBox")["width"]
        return {"x": width * share, "y": (depth + 0.5) * ROW_HEIGHT}

    def click_box(self, depth, share, **options):
        self.browser.click("#graph", position=self.place(depth, share), **options)

    def choose(self, depth, share, item):
        self.click_box(depth, share, button="right")
        self.browser.click(f'#menu button:has-text("{item}")')

    def focus_on(self, name):
        frame = self.evaluate(f"loadData().then(data => data.frames.name.indexOf({json.dumps(name)}))")
        self.assertGreater(frame, 0, name)
        self.browser.act("evaluate", f"location.hash = 'column=samples&focus={frame}'")
        self.browser.act("element", f"#focus-name:text-is({json.dumps(name)})", "waitFor")

    def back(self, until):
        self.browser.act("evaluate", "history.back()")
        self.browser.act("element", until, "waitFor", {"state": "attached"})

    def colour(self, depth, share):
        return self.evaluate(PIXEL % (share, depth * ROW_HEIGHT + 2))

    def is_lit(self, depth, share):
        return self.colour(depth, share) == self.evaluate("readColours().match")

    def table(self, name):
        """The figures of each row, by its name."""
        return dict(self.evaluate(f"""[...document.querySelectorAll("#{name} tbody tr")].map(row => [
            row.querySelector(".name").textContent,
            [...row.querySelectorAll("[data-value]")].map(cell => Number(cell.dataset.value))])"""))

    def assert_selected(self, name, total):
        self.assertRegex(self.browser.text("#selected"), rf"^{name} · Total {total}\b")

    def assert_neighbours_are_those_of_top(self, source, name, *args):
        focus = json.loads(run("top", source, "--focus", name, "--json", "-n", "1000", *args).stdout)["focus"]
        for side in ("callers", "callees"):
            self.assertTrue(focus[side])
            self.assertEqual(self.table(f"direct-{side}"), {row["name"]: [row["weight"]] for row in focus[side]}, side)

    def test_a_search_lights_its_matches_and_keeps_the_weight_of_the_zoomed_box(self):
        self.show_stacks(SERVICE)
        self.browser.fill("#search", "Endpoint.Invoke")
        self.click_box(2, 0.5)
        self.assert_selected("System.Endpoint.Invoke", 100)
        self.browser.fill("#search", "Regex")
        for _ in ("as typed", "from the address"):
            self.assert_selected("System.Endpoint.Invoke", 100)
            self.assertTrue(self.is_lit(3, 0.45), "the gap that hides Regex.Replace")
            self.assertTrue(self.is_lit(4, 0.75), "Regex.Match")
            self.assertFalse(self.is_lit(3, 0.75) or self.is_lit(1, 0.75))
            self.visit(self.browser.address())

    def test_an_inverted_gap_lights_only_for_its_own_stacks(self):
        self.show_stacks(SERVICE.replace("Escape", "Escape;System.Wait").replace("System.Regex.Match", "System.Wait"))
        self.browser.click("#invert")
        self.click_box(1, 0.1)
        self.browser.fill("#search", "Regex")
        self.assert_selected("System.Wait", 80)
        self.assertEqual([self.is_lit(3, 0.5), self.is_lit(3, 0.95)], [True, False])

    def test_callers_and_callees_count_a_recursive_stack_once(self):
        source = self.show_stacks(RECURSIVE)
        self.choose(2, 0.1, "Focus")
        self.assert_selected("walk", 86)
        self.assert_neighbours_are_those_of_top(source, "walk")
        self.browser.press("ArrowDown")
        self.assert_selected("visit", 48)
        self.browser.act("element", "#callers", "focus")
        self.browser.press("ArrowUp")
        self.assert_selected("main", 68)
        self.browser.press("ArrowRight", "Enter", "ArrowUp")
        self.assert_selected("main", 16)
        self.browser.click('#direct-callers button:text-is("visit")')
        self.assert_neighbours_are_those_of_top(source, "visit")
        self.back('#focus-name:text-is("walk")')

    def test_a_recorded_function_has_the_neighbours_and_lines_of_the_terminal(self):
        symbols = ("--symbols", support.TESTDATA)
        self.show("convert", trace("cpu"), *symbols)
        name = next(name for name in self.table("functions") if name.endswith("Cpu.Sixty"))
        self.focus_on(name)
        self.assert_neighbours_are_those_of_top(trace("cpu"), "Cpu.Sixty", "--names", "source")
        lines = json.loads(run("lines", trace("cpu"), "--focus", "Cpu.Sixty", "--json", *symbols).stdout)["lines"]
        self.assertTrue(lines)
        self.assertEqual(self.table("lines"),
                         {f"Workload.cs:{row['line']}": [row["self"], row["total"]] for row in lines})

    def test_hiding_gives_the_weight_to_the_caller_until_back(self):
        source = self.show_stacks(RECURSIVE)
        before = self.table("functions")
        self.choose(3, 0.1, "Hide")
        top = json.loads(run("top", source, "--hide", "^visit$", "--json").stdout)["by_self"]
        self.assertEqual({name: row[0] for name, row in self.table("functions").items() if row[0]},
                         {row["name"]: row["self"] for row in top if row["self"]})
        self.assertIn("hide=", self.browser.address())
        self.back("#hidden-part[hidden]")
        self.assertEqual(self.table("functions"), before)

    def test_the_menu_works_by_keys_and_its_choices_are_in_the_address(self):
        self.show_stacks(RECURSIVE)
        self.browser.act("element", "#graph", "focus")
        self.browser.press("ArrowDown", "ArrowDown", "m", "Escape", "ArrowRight")
        self.browser.press("m", "ArrowUp", "Enter", "/", "Control+v")
        self.assertEqual(self.browser.ask("element", "#search", "inputValue"), "draw")
        self.browser.click("#open-menu")
        self.browser.press("ArrowDown", "Enter", "ArrowDown", "ArrowDown", "Shift+F10", "Enter")
        self.visit(self.browser.address())
        self.assertEqual(self.table("direct-callers"), {"main": [84], "visit": [48], "[root]": [2]})
        self.browser.click("#hidden-frames button")
        self.assertEqual(self.table("direct-callers")["draw"], [16])

    def test_boxes_too_narrow_to_draw_leave_no_hole(self):
        self.show_stacks("main;wide 5000\n" + "".join(f"main;narrow{number} 1\n" for number in range(5000)))
        self.assertNotEqual(self.colour(2, 0.9), "nothing")
        self.browser.act("element", "#graph", "hover", {"position": self.place(2, 0.9)})
        self.assertRegex(self.browser.text("#tooltip"), r"^5,000 too narrow to draw\nTotal 5,000")

    def test_a_deep_graph_in_a_short_window(self):
        stack = ";".join(f"f{depth}" for depth in range(1, 60))
        self.show_stacks(f"{stack} 1\n", viewport={"width": 900, "height": 300})
        self.browser.act("element", "#graph", "hover", {"position": self.place(1, 0.5)})
        self.browser.act("element", "#graph", "hover", {"position": self.place(1, 0.6)})
        self.assertEqual(self.browser.texts("#tooltip div")[0], "f1")
        self.browser.act("evaluate", f"document.getElementById('graph-scroller').scrollTop = {10 * ROW_HEIGHT}")
        self.browser.act("element", '#tooltip div:text-is("f11")', "waitFor")
        self.browser.act("evaluate", "scrollBy(0, 3)")
        self.browser.act("element", '#tooltip div:text-is("f11")', "waitFor", {"state": "hidden"})

        self.browser.act("evaluate", "scrollTo(0, 0), document.getElementById('graph').focus({preventScroll: true})")
        self.browser.press("ArrowDown", "ArrowDown")
        self.assert_selected("f2", 1)
        figures = self.browser.ask("element", "#selected", "boundingBox")
        self.assertLessEqual(figures["y"] + figures["height"], 300)
