"""The data in the HTML page, decoded without a browser and compared with the other outputs."""
import base64
import itertools
import json
import re
import zlib
from collections import Counter

from support import TESTDATA, TestCase, folded, gc_rows, info, run, trace

SOURCE = "--names", "source"


def decode(page):
    packed = re.search(rb'<script id="data"[^>]*>([^<]*)</script>', page).group(1)
    return json.loads(zlib.decompress(base64.b64decode(packed, validate=True)))


def page_of(path, *args):
    return decode(run("convert", path, "-f", "html", "-o", "-", *args).data)


def stacks_of(data, profile, column=None):
    """As folded output with source names has them, without those that weigh nothing."""
    paths = [()]
    for index in range(1, len(data["stacks"]["frame"])):
        name = data["frames"]["name"][data["stacks"]["frame"][index]]
        name = re.sub(r".* (?=\[native code\]$)", "", re.sub(r".*\[unnamed code\]$", "?", name))
        paths.append(paths[index - data["stacks"]["parent"][index]] + (name,))
    if column is None:  # the page opens these two in time, but folded output counts their samples
        column = 0 if profile["name"] in ("cpu", "wall") else profile["shown"]
    values = profile["samples"]["values"][column]
    stacks = Counter()
    for stack, value in zip(itertools.accumulate(profile["samples"]["stack"]), values):
        stacks[";".join(paths[stack])] += value
    return +stacks


class PageData(TestCase):
    def test_every_profile_equals_folded_output(self):
        for path in (trace("service"), trace("locks"), trace("leak"), TESTDATA / "leak.gcdump.zst"):
            data = page_of(path)
            self.assertLessEqual({profile["name"] for profile in data["profiles"]}, set(info(path)["profiles"]))
            for profile in data["profiles"]:
                with self.subTest(path=path.name, profile=profile["name"]):
                    ours, theirs = stacks_of(data, profile), +folded(path, "-p", profile["name"], *SOURCE)
                    self.assertEqual(ours, theirs)

    def test_estimated_cpu_is_the_same_however_it_is_divided(self):
        for name, parts in (("service-routes", ("thread", "request")), ("clocks-denied", ("thread",))):
            data = page_of(trace(name), "-p", "cpu")
            for column, weight in enumerate(("count", "time")):
                with self.subTest(name=name, weight=weight):
                    options = "-p", "cpu", "--weight", weight, *SOURCE
                    whole = +folded(trace(name), *options)
                    self.assertEqual(stacks_of(data, data["profiles"][data["opens"]], column), whole)
                    for part in parts:
                        joined = Counter()
                        for stack, value in folded(trace(name), *options, "--by", part).items():
                            joined[stack.partition(";")[2]] += value
                        self.assertEqual(+joined, whole, part)

    def test_estimated_cpu_of_a_thread_is_that_of_the_filter(self):
        data = page_of(trace("service-routes"), "-p", "cpu")
        samples = data["profiles"][data["opens"]]["samples"]
        counts = Counter()
        for thread, count in zip(samples["thread"], samples["values"][0]):
            counts[data["threads"][thread]["tid"]] += count
        for tid, count in counts.most_common(3):
            self.assertEqual(folded(trace("service-routes"), "-p", "cpu", "--thread", tid).total(), count)

    def test_cells_add_up_to_their_samples(self):
        data = page_of(trace("service"), "-p", "wall")
        wall = data["profiles"][data["opens"]]
        self.assertEqual(wall["name"], "wall")
        for totals, parts in zip(wall["samples"]["values"], wall["cells"]["values"]):
            sums = [0] * len(totals)
            for row, part in zip(itertools.accumulate(wall["cells"]["sample"]), parts):
                sums[row] += part
            self.assertEqual(sums, totals)

    def test_routes_and_collections_are_those_of_the_reports(self):
        for path in (trace("service-routes"), trace("service-templates")):
            data = page_of(path)
            routes = json.loads(run("requests", path, "--json").data)["routes"]
            self.assertEqual([(route["name"], route["count"], route["allocated"]) for route in data["routes"]],
                             [(route["route"], route["count"], route["alloc_bytes"]) for route in routes])
            for route in data["routes"]:
                self.assertEqual(data["requests"][route["request"]], route["name"])
            self.assertEqual(len(data["collections"]), len(gc_rows(path)))

    def test_the_same_input_gives_the_same_bytes(self):
        first, second = (run("convert", trace("gc"), "-f", "html", "-o", "-").data for _ in range(2))
        self.assertEqual(first, second)

    def test_names_stay_text(self):
        name = "</script><img src=x>"
        page = run("convert", self.write("<b>.folded", f"main;{name} 3\n"), "-f", "html", "-o", "-").data
        self.assertNotIn(name.encode(), page)
        self.assertNotIn(b"<b>.folded", page)
        data = decode(page)
        self.assertEqual(stacks_of(data, data["profiles"][0]), {f"main;{name}": 3})

    def test_warnings_name_files_without_their_folders(self):
        for folder in "private", "o'private one":
            path = self.write(f"{folder}/app.nettrace.zst", trace("linux-cpu").read_bytes())
            for command in ("convert", path), ("diff", path, path), ("merge", path):
                with self.subTest(folder=folder, command=command[0]):
                    result = run(*command, "--symbols", path.with_name("absent"), "-f", "html", "-o", "-")
                    self.assertRegex(result.stderr, r"tracemill info .*private.*/app\.nettrace")
                    warnings = "\n".join(decode(result.data)["warnings"])
                    self.assertRegex(warnings, r"tracemill info '?app\.nettrace")
                    self.assertIn("symbols in absent", warnings)
                    self.assertNotIn("private", warnings)

    def test_types_are_own_or_library(self):
        data = page_of(self.write("heap.folded", "[type] Shop.Cart;[type] System.String 3\n"))
        self.assertEqual([data["categories"][index] for index in data["frames"]["category"][-2:]],
                         ["Own code", "Libraries"])

    def test_a_heap_snapshot_has_no_warnings(self):
        self.assertEqual(page_of(TESTDATA / "leak.gcdump.zst")["warnings"], [])

    def test_speedscope_input_equals_folded_output(self):
        path = TESTDATA / "cpu.dotnet-trace.speedscope.json.gz"
        data = page_of(path)
        self.assertEqual(stacks_of(data, data["profiles"][0]), +folded(path, *SOURCE))

    def test_diff_has_both_values(self):
        old, new = self.write("old.folded", "a;b 3\na;c 1\n"), self.write("new.folded", "a;b 5\na;d 2\n")
        data = decode(run("diff", old, new, "-f", "html").data)
        self.assertTrue(data["isDiff"])
        self.assertEqual([stacks_of(data, data["profiles"][0], column) for column in (0, 1)],
                         [{"a;b": 3, "a;c": 1}, {"a;b": 5, "a;d": 2}])

    def test_merge_of_a_trace_and_its_pprof(self):
        run("convert", trace("cpu"), "-o", self.tmp / "cpu.pb.gz")
        data = decode(run("merge", trace("cpu"), self.tmp / "cpu.pb.gz", "-f", "html", "-o", "-").data)
        self.assertEqual(stacks_of(data, data["profiles"][0]).total(), 2 * folded(trace("cpu")).total())

    def test_source_files_have_no_folders(self):
        frames = [{"name": "Run", "file": r"C:\Users\private\Job.cs", "line": 3},
                  {"name": "Step", "file": "/home/private/Step.cs", "line": 4}]
        profile = {"type": "sampled", "name": "p", "unit": "none", "startValue": 0, "endValue": 1,
                   "samples": [[0, 1]], "weights": [1]}
        data = page_of(self.write("a.speedscope.json", json.dumps({
            "$schema": "https://www.speedscope.app/file-format-schema.json",
            "shared": {"frames": frames}, "profiles": [profile]})))
        self.assertEqual({line["file"] for line in data["profiles"][0]["lines"]}, {"Job.cs", "Step.cs"})
        self.assertNotIn("private", json.dumps(data))

    def test_batch_writes_pages(self):
        run("batch", trace("cpu"), "-f", "html", "--merge", "-o", self.tmp)
        totals = []
        for page in self.tmp.rglob("*.cpu.html"):
            data = decode(page.read_bytes())
            totals.append(stacks_of(data, data["profiles"][data["opens"]]).total())
        self.assertEqual(totals, [folded(trace("cpu")).total()] * 2)
