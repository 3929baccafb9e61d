"""The gc command: statistics, rows, findings and the plot; and the filters that gc-csv shares with it."""
import json
import re
import xml.etree.ElementTree as ElementTree
from collections import Counter

import support
from builders import clr
from builders.nettrace import Trace
from support import gc_rows, printed, run, trace

SVG = "{http://www.w3.org/2000/svg}"


def gc(path, *args):
    return json.loads(run("gc", path, "--json", *args).stdout)


def findings(path, *args):
    return {finding["kind"]: finding for finding in gc(path, *args)["findings"]}


def figure(name, key):
    return float(re.search(rf"\b{key}=([\d.]+)", printed(name))[1])


class Case(support.TestCase):
    def save(self, script):
        return self.write("t.nettrace", Trace().play(sorted(script, key=lambda step: step[0])).bytes())


class Statistics(Case):
    def test_total_pause_is_within_five_percent_of_the_runtimes(self):
        for name in ("gc", "gc-server", "alloc-random", "dynamic", "leak", "leak-sampled"):
            with self.subTest(name):
                process, = gc(trace(name))["processes"]
                self.assertAlmostEqual(process["pause_ms"] / figure(name, "total_pause_ms"), 1, delta=0.05)

    def test_counts_are_the_reference_readers(self):
        for name in ("gc", "gc-server"):
            process, = gc(trace(name))["processes"]
            self.assertEqual(process["collections"], figure(name, "collections"))
            for key in ("generation", "type", "reason"):
                self.assertEqual({str(row[key]): row["count"] for row in process[f"by_{key}"]},
                                 Counter(row[key] for row in support.stored_answers(name).gc_rows))

    def test_figures_of_chosen_collections(self):
        sizes = {"before": (5100, 0, 0, 0, 0), "after": (100, 0, 0, 0, 0)}
        report = gc(self.save([step for n in (1, 2, 3) for step in clr.collection(100 * n, n, length=10 * n, **sizes)]))
        process, = report["processes"]
        self.assertEqual([list(row.values()) for row in process["times"]],
                         [["suspensions", 3, 3, 1, 1, 1], ["pauses", 3, 60, 20, 30, 30]])
        self.assertEqual((process["peak_heap_bytes"], process["allocated_bytes_per_second"]), (5100, 50000))
        self.assertAlmostEqual(process["paused_percent"], 6000 / report["duration_ms"], delta=0.01)

    def test_text_has_the_figures_of_json(self):
        process, = gc(trace("gc"))["processes"]
        text = run("gc", trace("gc")).stdout
        for part in (f"{process['pause_ms'] / 1000:.2f} s", "BackgroundGC", "Shop.Garbage.ForceBlocking"):
            self.assertIn(part, text)

    def test_each_process_of_an_etl_file_has_its_own_figures(self):
        path = support.corpus("gcevents.etl.zip")
        self.assertEqual({str(process["pid"]): process["collections"] for process in gc(path)["processes"]},
                         Counter(row["pid"] for row in gc_rows(path)))


class Rows(Case):
    def test_the_list_has_the_columns_of_the_table(self):
        rows, table = gc(trace("gc"), "--list")["collections"], gc_rows(trace("gc"))
        self.assertEqual(list(rows[0]), list(table[0]))
        self.assertEqual([row["pause_ms"] for row in rows], [float(row["pause_ms"]) for row in table])
        self.assertEqual(len(run("gc", trace("gc"), "--list").stdout.splitlines()), 1 + len(table))

    def test_at_gives_the_collection_in_progress_or_its_neighbours(self):
        path = self.save([*clr.collection(10, 1), *clr.collection(50, 2), *clr.collection(90, 3)])
        for time, running, nearest in (("50.5ms", [2], []), ("59.5ms", [2], []), ("70ms", [], [2, 3]),
                                       ("1ms", [], [1]), ("2024-03-05T06:07:08.145Z", [2], [])):
            report = gc(path, "--at", time)
            self.assertEqual([[row["number"] for row in report[key]] for key in ("collections", "nearest")],
                             [running, nearest], time)
        self.assertIn("covers", run("gc", path, "--at", "1h", status=1).stderr)
        run("gc", path, "--at", "1ms", "--list", status=2)

    def test_at_gives_a_foreground_collection_with_its_background_one(self):
        row = gc(trace("gc"), "--list", "--gc-type", "foreground")["collections"][0]
        running = gc(trace("gc"), "--at", f"{row['start_ms'] + 1:.3f}ms")["collections"]
        self.assertEqual([row["type"] for row in running], ["BackgroundGC", "ForegroundGC"])

    def test_filters_choose_the_same_rows_everywhere(self):
        table = gc_rows(trace("gc"))
        for args, takes in (
                ("--generation 0,2", lambda row: row["generation"] != "1"),
                ("--gc-type background", lambda row: row["type"] == "BackgroundGC"),
                ("--reason induced", lambda row: row["reason"].startswith("Induced")),
                ("--reason InducedNotForced", lambda row: row["reason"] == "InducedNotForced"),
                ("--reason small,large", lambda row: row["reason"].startswith("Alloc")),
                ("--min-pause 50ms", lambda row: float(row["pause_ms"]) >= 50),
                ("--generation 1 --min-pause 50ms",
                 lambda row: row["generation"] == "1" and float(row["pause_ms"]) >= 50)):
            with self.subTest(args):
                args, wanted = args.split(), [int(row["number"]) for row in table if takes(row)]
                self.assertTrue(0 < len(wanted) < len(table))
                self.assertEqual([int(row["number"]) for row in gc_rows(trace("gc"), *args)], wanted)
                self.assertEqual([row["number"] for row in gc(trace("gc"), "--list", *args)["collections"]], wanted)
                self.assertEqual(gc(trace("gc"), *args)["processes"][0]["collections"], len(wanted))

    def test_a_filter_that_leaves_nothing_says_what_there_is(self):
        self.assertIn("AllocSmall", run("gc", trace("gc"), "--reason", "low-memory", status=1).stderr)
        self.assertIn("filters", run("gc", trace("gc"), "--to", "1ms", status=1).stderr)
        self.assertIn("filters", run("convert", trace("gc"), "-f", "gc-csv", "-o", "-", "--min-pause", "1h",
                                     status=1).stderr)


class Findings(Case):
    def test_causes_come_with_their_stacks(self):
        for name in ("gc", "gc-server"):
            found = findings(trace(name))
            for kind, reason, caller in (("induced", "Induced", "Force"), ("large-objects", "AllocLarge", "MakeLarge")):
                pauses = [float(row["pause_ms"]) for row in gc_rows(trace(name)) if row["reason"].startswith(reason)]
                self.assertEqual(found[kind]["count"], len(pauses))
                self.assertAlmostEqual(found[kind]["pause_ms"], sum(pauses), delta=0.01)
                self.assertIn(caller, found[kind]["stacks"][0]["frames"][0])

    def test_pinned_arrays_are_told_from_large_ones_as_the_program_counted(self):
        found = findings(trace("pressure-buffers"))
        for kind, key, caller in (("large-objects", "by_large", "MakeLarge"),
                                  ("pinned-objects", "by_pinned", "MakePinned")):
            self.assertEqual(found[kind]["count"], figure("pressure-buffers", key))
            for stack in found[kind]["stacks"]:
                self.assertIn(caller, " ".join(stack["frames"]))

    def test_the_heap_that_used_more_of_its_budget_is_blamed(self):
        def full(number, large, pinned):
            return clr.collection(100 * number, number, 2, clr.ALLOC_LARGE, before=(0, 0, 0, large, pinned),
                                  after=(0, 0, 0, 9000, 500))
        for name, script, kinds in (
                ("from the start", full(1, 9000, 600), {"large-objects"}),
                ("attached later", full(7, 9000, 600), {"pinned-objects"}),
                ("by growth", [*full(1, 9000, 600), *full(2, 9100, 3000)], {"large-objects", "pinned-objects"})):
            with self.subTest(name):
                self.assertEqual({kind for kind in findings(self.save(script)) if kind.endswith("objects")}, kinds)

    def follow_advice(self, path):
        """Runs each command that a finding advises, and returns its output by the finding's kind."""
        return {finding["kind"]: run(*command.split(), path).stdout for finding in gc(path)["findings"]
                for command in re.findall(r"`tracemill ([^`]+)`", finding["advice"])}

    def test_every_advised_command_works_on_its_trace(self):
        for name in ("gc", "gc-server", "alloc-random", "dynamic", "leak-dump", "leak-sampled", "linux-gc", "service"):
            with self.subTest(name):
                self.follow_advice(trace(name))
        outputs = self.follow_advice(trace("pressure-buffers"))
        self.assertRegex(outputs["pinned-objects"], r"Byte\[\] +Pressure.Buffers.MakePinned")
        self.assertNotIn("MakeLarge", outputs["pinned-objects"])
        self.assertRegex(outputs["large-objects"], r"Byte\[\] +Pressure.Buffers.MakeLarge")
        self.assertNotIn("MakePinned", outputs["large-objects"])

    def test_no_command_is_advised_that_the_trace_cannot_answer(self):
        path = self.save([*[(ms, clr.sample()) for ms in (1, 2, 3, 60, 61)],
                          *clr.collection(10, 1, 2, clr.ALLOC_LARGE), *clr.collection(30, 2, 2, clr.INDUCED)])
        self.assertLessEqual({"large-objects", "induced", "collector-cpu", "no-allocation-events"}, set(findings(path)))
        self.assertEqual(self.follow_advice(path), {})

    def test_advice_names_the_process_where_there_are_several(self):
        path = support.corpus("net.4.5.x86.etl.zip")
        advised = [finding for finding in gc(path)["findings"] if "`tracemill" in finding["advice"]]
        self.assertTrue(advised)
        for finding in advised:
            self.assertIn(f"--process {finding['pid']}`", finding["advice"])
        run(*advised[0]["advice"].split("`")[1].split()[1:], path)

    def test_filters_do_not_change_findings(self):
        self.assertEqual(findings(trace("gc"), "--generation", "0"), findings(trace("gc")))

    def test_a_cause_without_stacks_is_still_found(self):
        found = findings(self.save(clr.collection(10, 1, 2, clr.ALLOC_LARGE)))
        self.assertEqual((found["large-objects"]["count"], found["large-objects"]["stacks"]), (1, []))
        self.assertNotIn("induced", found)

    def test_the_collectors_share_is_notable_at_ten_percent_and_severe_at_forty(self):
        for length, severity in ((9, None), (10, "warning"), (39, "warning"), (40, "severe")):
            samples = [(ms, clr.sample()) for ms in range(1, 101) if not 20 < ms <= 20 + length]
            found = findings(self.save([*samples, *clr.collection(20, 1, length=length)])).get("collector-cpu", {})
            self.assertEqual((found.get("severity"), found.get("percent", length)), (severity, length))

    def test_missing_events_come_with_the_command_that_records_them(self):
        found = findings(trace("locks"))
        self.assertEqual(set(found), {"no-gc-events", "no-allocation-events", "no-cpu-samples"})
        self.assertIn("tracemill record PID", found["no-cpu-samples"]["advice"])
        self.assertNotIn("no-allocation-events", findings(trace("gc")))
        self.assertNotIn("no-cpu-samples", findings(trace("cpu")))


class Plot(Case):
    def test_it_has_a_mark_for_each_collection_to_scale(self):
        path = self.save([(0, clr.process_info("/app/A&<B")), *clr.collection(10, 1),
                          *clr.collection(50, 2, length=30)])
        run("gc", path, "--plot", self.tmp / "gc.svg")
        root = ElementTree.parse(self.tmp / "gc.svg").getroot()
        marks = {}
        for line in root.iter(SVG + "path"):
            marks[line.get("class")] = marks.get(line.get("class"), "") + line.get("d")
        short, long = (float(base) - float(top) for base, top in re.findall(r"([\d.]+)V([\d.]+)", marks["pauses"]))
        self.assertAlmostEqual(long / short, 3, delta=0.02)
        self.assertEqual((marks["before-dots"].count("M"), marks["after-dots"].count("M")), (2, 2))
        self.assertIn("A&<B", "".join(root.itertext()))

    def test_it_replaces_neither_the_input_nor_the_report(self):
        path = self.save(clr.collection(10, 1))
        before = path.read_bytes()
        self.assertIn("input", run("gc", path, "--plot", path, status=1).stderr)
        self.assertEqual(path.read_bytes(), before)
        run("gc", path, "--plot", self.tmp / "both", "-o", self.tmp / "both", status=2)

    def test_no_collections_leave_no_file(self):
        self.assertIn("no collections", run("gc", trace("locks"), "--plot", self.tmp / "gc.svg", status=1).stderr)
        self.assertEqual(list(self.tmp.iterdir()), [])
