"""What makes a text report readable: its width, its times, the names of its rows, and advice that can help."""
import fcntl
import json
import os
import pty
import re
import shlex
import struct
import subprocess
import termios
import unicodedata

from builders import clr
from builders.nettrace import Recording
from support import BINARY, HANG_SECONDS, TestCase, corpus, run, trace

LONG = "Company.Product.Area.Feature.Implementation.Details.OrderRepository.FindByCustomer"
DEEP = ";".join(f"A.F{i}" for i in range(100))
UNNAMED = 0x7777_0000


def on_terminal(columns, *args, variable=None, stdin=subprocess.DEVNULL):
    """The lines that a command prints on a terminal of this width. `variable` is the value of COLUMNS."""
    ours, theirs = pty.openpty()
    fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("HHHH", 24, columns, 0, 0))
    env = {**os.environ, "COLUMNS": variable or ""}
    with subprocess.Popen([BINARY, *map(str, args), "-q"], stdin=stdin, stdout=theirs, env=env) as child:
        os.close(theirs)
        data = b""
        try:
            while chunk := os.read(ours, 65536):
                data += chunk
        except OSError:  # Linux reports the end of a terminal's output as an error.
            pass
        os.close(ours)
        if child.wait(HANG_SECONDS) != 0:
            raise AssertionError(f"{args} gave status {child.returncode}")
    return data.decode().splitlines()


def width(line):
    return sum(2 if unicodedata.east_asian_width(character) == "W" else 1 for character in line)


def table(text, title):
    """The rows of the table whose title starts so, with single spaces."""
    rows = text.partition(title)[2].partition("\n\n")[0].splitlines()[2:]
    return [" ".join(row.split()) for row in rows]


def top_json(*args):
    return json.loads(run("top", *args, "--json").stdout)


class Width(TestCase):
    def test_every_report_fits(self):
        commands = [("top", trace("cpu"), "--stacks", "--names", "full", "--own", "Shop", "--focus", "Burn"),
                    ("top", trace("gc")), ("top", trace("locks")), ("tree", trace("names")),
                    ("threads", trace("cpu")), ("samples", trace("cpu")), ("info", trace("cpu"), "--symbols"),
                    ("gc", trace("gc")), ("gc", trace("gc"), "--list"), ("suspensions", trace("gc"), "--min", "1us"),
                    ("jit", trace("names")), ("events", trace("gc")), ("report", trace("cpu"), "topN"),
                    ("diff", trace("gc"), trace("leak"), "-p", "alloc"), ("lines", trace("cpu"), "--focus", "Burn")]
        for command in commands:
            for columns in (40, 60, 80, 120):
                with self.subTest(command=command, columns=columns):
                    self.assertLessEqual(max(map(width, on_terminal(columns, *command))), columns)

    def test_a_name_loses_its_arguments_and_then_its_start(self):
        path = self.write("a.folded", f"{LONG}(class System.String,class System.Threading.CancellationToken) 1\n")
        self.assertTrue(on_terminal(120, "top", path, "--names", "full")[-1].endswith(f"  {LONG}(…)"))
        self.assertTrue(on_terminal(70, "top", path, "--names", "full")[-1].endswith(
            "  …OrderRepository.FindByCustomer(…)"))

    def test_wide_characters_and_controls_are_measured_as_shown(self):
        path = self.write("a.folded", f"Shop.{'注文' * 30}\x1b[2J.End 1\n")
        lines = on_terminal(60, "top", path, "--stacks", "--names", "full")
        self.assertLessEqual(max(map(width, lines)), 60)
        self.assertTrue(lines[-1].endswith(r"\x1b[2J.End"), lines[-1])

    def test_columns_overrides_the_terminal_unless_it_is_no_width(self):
        path = self.write("a.folded", f"{LONG} 1\n")
        self.assertIn(LONG, on_terminal(60, "top", path, variable="200")[-1])
        self.assertEqual(on_terminal(200, "top", path, variable="60"), on_terminal(60, "top", path))
        for variable in ("0", "-5", "wide", "9" * 30):
            self.assertEqual(on_terminal(60, "top", path, variable=variable), on_terminal(60, "top", path))

    def test_pipes_files_and_json_are_not_cut(self):
        path = self.write("a.folded", f"{LONG} 1\n")
        self.assertIn(LONG, run("top", path, env={"COLUMNS": "60"}).stdout)
        on_terminal(60, "top", path, "-o", self.tmp / "top.txt")
        self.assertIn(LONG, (self.tmp / "top.txt").read_text())
        self.assertEqual(json.loads("".join(on_terminal(60, "top", path, "--json")))["by_self"][0]["name"], LONG)

    def test_figures_and_prose_are_never_lost(self):
        for command in (("gc", trace("gc"), "--list"), ("info", trace("gc"))):
            self.assertEqual("".join("".join(on_terminal(70, *command)).split()), "".join(run(*command).stdout.split()))

    def test_a_deep_tree_is_indented_only_at_its_branches(self):
        path = self.write("a.folded", f"{DEEP};A.Left;A.Leaf 2\n{DEEP};A.Right 1\n")
        lines = on_terminal(80, "tree", path)
        start = lines[-4].index("A.F99")
        self.assertEqual([line[start:] for line in lines[-5:]], ["A.F98", "A.F99", "+ A.Left", "  A.Leaf", "+ A.Right"])

    def test_followed_collections_leave_out_columns(self):
        for columns in (60, 80, 100, 120):
            with open(trace("gc"), "rb") as recording:
                lines = on_terminal(columns, "gc", "--follow", "-", stdin=recording)
            self.assertIn("pause", lines[0])
            self.assertLessEqual(max(map(width, lines)), columns)


class Times(TestCase):
    def test_text_has_three_digits_and_json_keeps_its_unit(self):
        for ms, text in ((0.004, "4.00 us"), (0.25, "250 us"), (71.24, "71.2 ms"), (999.7, "1.00 s"),
                         (14_300, "14.3 s"), (1_234_000, "1234 s")):
            recording = Recording().add(1, clr.contention_start(), stack="A.Main")
            path = self.write("app.nettrace", recording.add(1 + ms, clr.contention_stop(ms * 1e6)).bytes())
            report = run("top", path, "-p", "contention", "--names", "short").stdout
            self.assertIn(f"contention: {text}\n", report)
            self.assertEqual(table(report, "By self"), [f"{text} 100.00% {text} 100.00% A.Main"])
            self.assertIn(f"\n{text} (100.00%)\n", report)
            top = top_json(path, "-p", "contention")
            self.assertEqual((top["unit"], top["by_self"][0]["self"]), ("microseconds", round(ms * 1000)))

    def test_a_start_is_not_rounded(self):
        first = json.loads(run("gc", trace("gc"), "--list", "--json").stdout)["collections"][0]
        self.assertIn(f" {first['start_ms']:.3f} ms ", run("gc", trace("gc"), "--list").stdout)


class Own(TestCase):
    def setUp(self):
        super().setUp()
        below = "Web!Web.Host.Run;App!Shop.Timing.Measure;Web!Web.Router.Invoke"
        self.path = self.write("a.folded", (
            f"{below};Rx!Rx.Regex.Match;Rx!Rx.Runner.Scan;System.Private.CoreLib!System.Span.IndexOf 50\n"
            f"{below};Json!Json.Writer.Write 20\n{below} 1\n"
            "Web!Web.Host.Run;App!Shop.Timing.Measure 4\nWeb!Web.Host.Run;App!Shop.Pricing.Simulate 25\n"))

    def test_text_names_the_libraries_behind_a_row(self):
        self.assertEqual(table(run("top", self.path, "--own", "Shop", "--names", "full").stdout, "By self"), [
            "75 75.00% 75 75.00% App!Shop.Timing.Measure", "50.00% > Rx!Rx.Regex.Match",
            "20.00% > Json!Json.Writer.Write", "25 25.00% 25 25.00% App!Shop.Pricing.Simulate"])

    def test_json_has_every_callee(self):
        top = top_json(self.path, "--own", "Shop")
        self.assertEqual([(row["self"], row["library_self"], row["callee"], row["callee_self"])
                          for row in top["by_self"]], [(75, 71, "Rx!Rx.Regex.Match", 50), (25, 0, None, 0)])
        self.assertEqual([(row["callee"], row["weight"]) for row in top["by_library_callee"]],
                         [("Rx!Rx.Regex.Match", 50), ("Json!Json.Writer.Write", 20), ("Web!Web.Router.Invoke", 1)])

    def test_a_prefix_that_matches_nothing_gets_suggestions_that_do(self):
        for given, best in (("shop", "Shop"), ("Pricing", "Shop.Pricing"), ("Absent", "Shop")):
            warning = run("top", self.path, "--own", given).stderr
            self.assertIn(f"--own {given} matches no frame", warning)
            suggestions = re.findall(r"(\S+) \([\d.]+%\)", warning)
            self.assertEqual(suggestions[0], best)
            for prefix in suggestions:
                self.assertEqual(run("top", self.path, "--own", prefix).stderr, "")


class Leaves(TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.write("a.folded", "A.Zip;[native code] 40\nA.Hash;[native code] 25\nA.Zip;[GC] 10\n"
                                           "A.Hash;[GC] 10\nA.Poll;?;? 9\nA.Read;? 6\n")

    def test_native_code_goes_with_its_caller_and_gc_is_one_row(self):
        self.assertEqual([(row["name"], row["self"]) for row in top_json(self.path)["by_self"]],
                         [("A.Zip [native code]", 40), ("A.Hash [native code]", 25), ("[GC]", 20), ("?", 15)])

    def test_text_has_no_bare_question_mark(self):
        text = run("top", self.path).stdout
        self.assertEqual(table(text, "By self")[3:],
                         ["9 9.00% 9 9.00% A.Poll [unnamed code]", "6 6.00% 6 6.00% A.Read [unnamed code]"])
        for options in ((), ("--own", "A"), ("--group", "module"), ("--focus", "Poll")):
            self.assertNotIn("?", run("top", self.path, *options).stdout)

    def test_native_code_joins_the_group_of_its_caller(self):
        path = self.write("b.folded", "Zip!Zip.Deflater.Run;[native code] 3\nZip!Zip.Deflater.Run;[GC] 1\n")
        self.assertEqual([(row["name"], row["self"]) for row in top_json(path, "--group", "module")["by_self"]],
                         [("Zip", 3), ("[GC]", 1)])


class Advice(TestCase):
    def warnings(self, stacks, *args):
        return run("top", self.write("app.nettrace", Recording().samples(*stacks).bytes()), "-p", "wall", *args).stderr

    def test_repair_is_advised_where_it_can_mend(self):
        for options in ((), ("--by", "thread")):
            self.assertIn("--repair-stacks", self.warnings(("A.Main;A.F0", DEEP), *options))

    def test_repair_is_not_advised_where_it_cannot_or_was_tried(self):
        recursion = ";".join(["A.F0"] * 100)
        for warnings in (self.warnings(("A.Main;A.F0", recursion)), self.warnings(("A.Main", DEEP)),
                         self.warnings(("A.Left;A.F0", DEEP, "A.Right;A.F0"), "--repair-stacks")):
            self.assertIn("[truncated]", warnings)
            self.assertNotIn("--repair-stacks", warnings)

    def test_a_stub_causes_no_warning(self):
        self.assertEqual(self.warnings([["A.Main", UNNAMED]]), "")

    def test_many_unnamed_callers_are_told_of_without_advice_on_symbols(self):
        warnings = self.warnings([["A.Main", UNNAMED, "A.Work"]])
        self.assertIn("33.3% of the frames in wall have no name", warnings)
        self.assertNotIn("symbols", warnings)

    def test_the_warning_prints_a_command_that_explains_its_profile(self):
        path = self.tmp / "it's a trace.zip"
        path.symlink_to(corpus("net.4.5.2.x64.etl.zip"))
        share, command = re.search(r"([\d.]+)% of the frames in alloc .*`tracemill (.*)`",
                                   run("top", path, "-p", "alloc").stderr).groups()
        info = json.loads(run(*shlex.split(command), "--json").stdout)
        self.assertEqual(info["symbols_profile"], "alloc")
        self.assertAlmostEqual(info["unresolved_frames_percent"], float(share), delta=0.06)

    def test_a_missing_profile_of_incidents_may_mean_that_there_were_none(self):
        for name, meaning in ("contention", "no thread waited for a lock"), ("exceptions", "nothing was thrown"):
            message = run("top", trace("cpu"), "-p", name, status=1).stderr
            self.assertIn(f"Either {meaning}, or that was not recorded. To record it: ", message)
        self.assertNotIn("Either", run("top", trace("cpu"), "-p", "heap", status=1).stderr)

    def test_info_refuses_a_profile_that_the_trace_lacks(self):
        done = run("info", trace("cpu"), "--symbols", "-p", "exceptions", status=1)
        self.assertIn("has no exceptions profile", done.stderr)
        self.assertEqual(done.stdout, "")
