"""`diff`: its report, its two file formats as other programs read them, and its gate."""
import json
import re
import shutil
import subprocess
from pathlib import Path

import support
from support import run, trace

OLD = "main;parse 60\nmain;draw 30\nmain;gone 10\n"
NEW = "main;parse 100\nmain;draw 15\nmain;fresh 5\n"
DEBIAN_FLAMEGRAPH = Path("/usr/share/perl5/Devel/NYTProf/flamegraph.pl")


def report(*args):
    return json.loads(run("diff", "--json", *args).stdout)


def columns(*args):
    rows = (line.rsplit(" ", 2) for line in run("diff", "-f", "folded", *args).stdout.splitlines())
    return {stack: (int(old), int(new)) for stack, old, new in rows}


def output_of(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=support.HANG_SECONDS).stdout


class Diff(support.TestCase):
    def pair(self, old=OLD, new=NEW):
        return self.write("old.folded", old), self.write("new.folded", new)

    def converted(self, source, name, *args):
        run("convert", source, "-o", self.tmp / name, *args)
        return self.tmp / name

    def test_functions_rank_by_the_size_of_their_change(self):
        found = report(*self.pair())
        self.assertEqual([(row["name"], row["old"], row["new"], row["change"], row["change_percent"])
                          for row in found["by_self"]],
                         [("parse", 60, 100, 40, 40), ("draw", 30, 15, -15, -15), ("gone", 10, 0, -10, -10),
                          ("fresh", 0, 5, 5, 5)])
        self.assertEqual([(row["name"], row["change"]) for row in found["by_total"][:2]], [("parse", 40), ("main", 20)])
        self.assertEqual((found["old_total"], found["new_total"]), (100, 120))
        self.assertRegex(run("diff", *self.pair()).stdout, "-15.*draw")

    def test_recursion_counts_once(self):
        self.assertEqual([row["change"] for row in report(*self.pair("f;f;f 1\n", "f;f;f 4\n"))["by_total"]], [3])

    def test_two_traces_give_the_columns_that_convert_gives(self):
        old, new = (support.folded(trace(name), "-p", "alloc") for name in ("gc", "leak"))
        self.assertEqual(columns(trace("gc"), trace("leak"), "-p", "alloc"),
                         {stack: (old[stack], new[stack]) for stack in old + new})

    def test_a_trace_equals_its_own_pprof_and_folded_files(self):
        for name, profile in (("gc", "alloc"), ("cpu", "cpu")):
            for file in ("p.pb.gz", "p.folded"):
                stored = self.converted(trace(name), name + file, "-p", profile)
                for files in ((trace(name), stored), (stored, trace(name))):
                    with self.subTest(files=files):
                        found = columns(*files, "-p", profile)
                        self.assertEqual(found, {stack: (value, value) for stack, value in
                                                 support.folded(trace(name), "-p", profile).items()})

    def test_unlike_units_are_refused(self):
        files = [self.converted(trace(name), f"{name}.pb.gz", "-p", profile)
                 for name, profile in (("gc", "alloc"), ("cpu", "cpu"))]
        self.assertIn("units", run("diff", *files, status=1).stderr)

    def test_normalize_scales_the_old_profile(self):
        self.assertEqual(columns(*self.pair(), "--normalize"),
                         {"main;parse": (72, 100), "main;draw": (36, 15), "main;gone": (12, 0), "main;fresh": (0, 5)})

    def test_normalize_keeps_totals_equal_when_stacks_are_small(self):
        found = report(*self.pair("".join(f"f{n} 1\n" for n in range(30)), "f0 10\n"), "--normalize")
        self.assertEqual((found["old_total"], found["new_total"]), (10, 10))

    def test_flamegraph_colours_growth_red_and_shrinkage_blue(self):
        script = shutil.which("flamegraph.pl") or DEBIAN_FLAMEGRAPH
        if not Path(script).exists():
            support.missing("flamegraph.pl")
        run("diff", *self.pair(), "-o", self.tmp / "change.folded")
        svg = output_of(support.need("perl"), script, self.tmp / "change.folded")
        boxes = re.findall(r'<title>(\w+) \(.*?fill="rgb\((\d+),\d+,(\d+)\)"', svg, re.S)
        redness = {name: int(red) - int(blue) for name, red, blue in boxes}
        self.assertGreater(redness["parse"], 0)
        self.assertLess(redness["draw"], 0)

    def test_go_reads_signed_values(self):
        run("diff", *self.pair(), "-f", "pprof", "-o", self.tmp / "change.pb.gz")
        text = output_of(support.need("go"), "tool", "pprof", "-symbolize=none", "-top", self.tmp / "change.pb.gz")
        self.assertEqual({name: int(flat) for flat, name in re.findall(r"(?m)^ *(-?\d+) .*% +(\w+)$", text)},
                         {"parse": 40, "draw": -15, "gone": -10, "fresh": 5, "main": 0})

    def test_the_gate_trips_on_one_function_and_still_reports(self):
        result = run("diff", *self.pair(), "--fail-above", 39.9, status=3)
        self.assertIn("parse", result.stdout)
        self.assertIn("40", result.stderr)
        run("diff", *self.pair(), "--fail-above", 40)

    def test_the_gate_trips_on_the_total_unless_normalized(self):
        files = self.pair("a 50\nb 50\n", "a 60\nb 60\n")
        run("diff", *files, "--fail-above", 15, "-f", "folded", status=3)
        run("diff", *files, "--fail-above", 0, "--normalize")
        run("diff", *reversed(files), "--fail-above", 0)

    def test_growth_of_exactly_the_limit_passes(self):
        for percent in (7, 14, 28, 55):
            run("diff", *self.pair("a 100\n", f"a {100 + percent}\n"), "--fail-above", percent)

    def test_mistakes_are_not_taken_for_a_tripped_gate(self):
        old, new = self.pair()
        self.assertIn("absent", run("diff", old, self.tmp / "absent", "--fail-above", 0, status=1).stderr)
        run("diff", old, status=2)
        run("diff", old, new, "--fail-above", "much", status=2)

    def test_an_input_is_not_overwritten(self):
        old, new = self.pair()
        for form in ("text", "folded", "pprof"):
            run("diff", old, new, "-f", form, "-o", old, status=(1, 2))
            self.assertEqual(old.read_text(), OLD)


class Recorders(support.TestCase):
    def test_a_warning_says_if_only_one_side_is_an_estimate(self):
        estimated, measured = support.TESTDATA / "cpu.nettrace.zst", support.TESTDATA / "perf-dotnet.tar.zst"
        self.assertIn("1 of 2 inputs have cpu from the runtime's", support.run("diff", estimated, measured).stderr)
        for path in (estimated, measured):
            self.assertNotIn("sampler", support.run("diff", path, path).stderr)
