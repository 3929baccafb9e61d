"""Real recordings of the workload give its known answers, and agree with Microsoft's reader."""
import re
from collections import Counter
from datetime import datetime

from support import (TESTDATA, TestCase, corpus, expected, folded, gc_rows, info, printed, run, stored_answers, trace,
                     weight_under)

RECORDINGS = sorted(path.name.removesuffix(".expected.json") for path in TESTDATA.glob("answers/*.expected.json"))
COLLECTING = ("gc", "gc-server", "alloc-random", "dynamic", "leak", "leak-sampled")


def figures(text):
    return {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", text)}


def profile(name, kind, *args):
    return folded(trace(name), "-p", kind, "--names", "short", *args)


def by_leaf(stacks):
    leaves = Counter()
    for stack, value in stacks.items():
        leaves[stack.rpartition(";")[2]] += value
    return leaves


def as_reference_writes(stacks):
    """Reference has no mark on a cut stack, no module on an unnamed frame, and no guard on a final number."""
    plain = Counter()
    for stack, value in stacks.items():
        frames = stack.removeprefix("[truncated];").split(";")
        plain[";".join("?" if f.endswith("!?") else re.sub(r" (\d+)$", r"_\1", f) for f in frames)] += value
    return plain


class ThreadSamples(TestCase):
    def test_cpu_is_split_60_30_10(self):
        for weight in ("count", "time"):
            stacks = profile("cpu", "cpu", "--weight", weight)
            for method, percent in (("Sixty", 60), ("Thirty", 30), ("Ten", 10)):
                with self.subTest(weight=weight, method=method):
                    share = 100 * weight_under(stacks, f"Shop.Cpu.{method};") / stacks.total()
                    self.assertAlmostEqual(share, percent, delta=3)

    def test_waiting_threads_are_in_wall_but_not_in_cpu(self):
        wall, cpu = profile("cpu", "wall"), profile("cpu", "cpu")
        for wait in ("Shop.Cpu.Sleeper;System.Threading.Thread.Sleep", "Shop.Cpu.Waiter;System.Threading.WaitHandle"):
            self.assertGreater(weight_under(wall, wait), wall.total() * 0.3)
            self.assertEqual(weight_under(cpu, wait), 0)

    def test_idle_pool_threads_are_not_in_cpu(self):
        wall, cpu = by_leaf(profile("async", "wall")), by_leaf(profile("async", "cpu"))
        for wait in ("LowLevelLifoSemaphore.WaitForSignal", "WaitHandle.WaitOneNoCheck", "Monitor.Wait"):
            self.assertGreater(wall[f"System.Threading.{wait}"], 0)
            self.assertEqual(cpu[f"System.Threading.{wait}"], 0)
        self.assertEqual(cpu.most_common(1)[0][0], "Shop.Cpu.Burn")

    def test_gc_poll_is_no_leaf_of_cpu(self):
        self.assertGreater(weight_under(by_leaf(profile("cpu", "wall")), "PollGC"), 0)
        self.assertEqual(weight_under(by_leaf(profile("cpu", "cpu")), "PollGC"), 0)

    def test_time_of_the_busy_thread_is_the_four_seconds_it_ran(self):
        microseconds = weight_under(profile("cpu", "wall", "--weight", "time"), "Shop.Cpu.Run")
        self.assertAlmostEqual(microseconds / 1e6, 4, delta=0.2)


class Names(TestCase):
    def test_each_rule_keeps_its_name_when_addresses_are_reused(self):
        rules = Counter()
        for stack, samples in profile("dynamic", "wall").items():
            if match := re.search(r"RunRule;dynamicClass\.Rule(\d+);", stack):
                rules[int(match[1])] += samples
        # The workload collects three times after each rule, and every rule does the same work.
        self.assertEqual(sorted(rules), list(range(int(figures(printed("dynamic"))["collections"]) // 3)))
        self.assertLess(max(rules.values()), 2 * rules.total() / len(rules))

    def test_deep_recursion_is_under_truncated(self):
        stacks = profile("names", "wall")
        cut = [stack.split(";") for stack in stacks if stack.startswith("[truncated];")]
        self.assertEqual({(frames[1], len(frames)) for frames in cut}, {("Shop.Names.Descend", 101)})
        bottom = [stack for stack in stacks if "Descend;Shop.Cpu.Burn" in stack]
        self.assertEqual({stack.partition(";")[0] for stack in bottom}, {"[truncated]"})
        self.assertAlmostEqual(info(trace("names"))["truncated_stacks_percent"],
                               100 * weight_under(stacks, "[truncated]") / stacks.total(), delta=2)

    def test_full_names_tell_overloads_apart(self):
        frames = {frame for stack in folded(trace("names"), "-p", "wall") for frame in stack.split(";")}
        self.assertEqual(len([frame for frame in frames if frame.startswith("Workload!Shop.Names.Overload(")]), 2)
        self.assertIn("Workload!Shop.Names.Größe計算(int32)", frames)


class Events(TestCase):
    def test_exceptions_are_counted_by_type_and_thrower(self):
        stacks = profile("locks", "exceptions")
        self.assertEqual(by_leaf(stacks), {"[type] System.FormatException": 300, "[type] System.TimeoutException": 100})
        self.assertEqual([weight_under(stacks, f"Shop.Locks.{name};") for name in ("Parse", "Charge")], [300, 100])

    def test_contentions_are_those_the_runtime_counted(self):
        waits = profile("locks", "contention", "--weight", "count")
        self.assertAlmostEqual(waits.total(), figures(printed("locks"))["lock_contentions"], delta=2)
        # The lock is nearly always held, so between one and two of the three threads wait for the two seconds.
        seconds = weight_under(profile("locks", "contention"), "Shop.Locks.Reserve") / 1e6
        self.assertTrue(2 < seconds < 4.2, seconds)

    def test_main_thread_waits_for_its_tasks_most_of_the_run(self):
        seconds = weight_under(profile("waits", "waits"), "Shop.Requests.Run") / 1e6
        self.assertTrue(1.5 < seconds < 2.1, seconds)

    def test_events_of_an_event_source_make_a_profile(self):
        starts = profile("async", "event:Shop-Checkout/RequestStart")
        self.assertEqual(weight_under(starts, "CheckoutAsync"), figures(printed("async"))["requests"])

    def test_lost_events_warn_and_fail_strict(self):
        self.assertIn("lost", run("convert", trace("lost"), "-o", self.tmp / "lenient.pb.gz").stderr)
        self.assertIn("lost", run("convert", trace("lost"), "--strict", "-o", self.tmp / "no.pb.gz", status=1).stderr)
        self.assertEqual([path.name for path in self.tmp.iterdir()], ["lenient.pb.gz"])


class Allocations(TestCase):
    def assert_near_the_bytes_allocated(self, path, text):
        self.assertAlmostEqual(folded(path, "-p", "alloc").total() / figures(text)["allocated_bytes"], 1, delta=0.05)

    def test_every_kind_of_sampling_adds_up_to_the_bytes_allocated(self):
        for name in ("gc", "gc-server", "alloc-random", "leak", "leak-sampled"):
            with self.subTest(name):
                self.assert_near_the_bytes_allocated(trace(name), printed(name))

    def test_a_second_randomised_recording_adds_up_too(self):
        name = "net10-alloc-random.nettrace.zst"
        self.assert_near_the_bytes_allocated(corpus(name), expected(f"{name}.printed.txt").read_text())

    def test_sampled_objects_have_their_types(self):
        types = by_leaf(profile("leak-sampled", "alloc"))
        for name, objects in (("Session", 200_000), ("Scratch", 1_800_000)):
            self.assertAlmostEqual(types[f"[type] Shop.{name}"] / (objects * 80), 1, delta=0.1)

    def test_large_keeps_the_large_object_heap(self):
        large = profile("gc", "alloc", "--large")
        self.assertEqual(by_leaf(large).most_common(1)[0][0], "[type] System.Double[]")
        self.assertEqual({leaf for leaf in by_leaf(large) if not leaf.endswith("[]")}, set())
        self.assertNotIn("[type] System.Byte[]", by_leaf(large))


class Collections(TestCase):
    def test_counts_are_the_runtimes_own(self):
        for name in COLLECTING:
            with self.subTest(name):
                counted = figures(printed(name))
                generations = [int(row["generation"]) for row in gc_rows(trace(name))]
                self.assertEqual([sum(generation >= least for generation in generations) for least in range(3)],
                                 [counted["collections"], counted["gen1_or_older"], counted["gen2"]])
                self.assertEqual(info(trace(name))["collections"], counted["collections"])

    def test_total_pause_is_the_runtimes_own(self):
        for name in ("gc", "gc-server"):
            paused = sum(float(row["pause_ms"]) for row in gc_rows(trace(name)))
            self.assertAlmostEqual(paused / figures(printed(name))["total_pause_ms"], 1, delta=0.05, msg=name)

    def test_induced_pauses_are_charged_to_their_callers(self):
        stacks = profile("gc", "gc-induced")
        blocking = sum(float(row["pause_ms"]) for row in gc_rows(trace("gc")) if row["reason"] == "Induced")
        self.assertAlmostEqual(weight_under(stacks, "ForceBlocking") / 1000 / blocking, 1, delta=0.01)
        self.assertEqual(weight_under(stacks, "Shop.Garbage.Force"), stacks.total())

    def test_generations_add_up_to_the_heap(self):
        for name in COLLECTING:
            for row in gc_rows(trace(name)):
                for when in ("before", "after"):
                    parts = [int(row[f"{part}_{when}_bytes"]) for part in ("gen0", "gen1", "gen2", "loh", "poh")]
                    self.assertEqual(sum(parts), int(row[f"heap_{when}_bytes"]), (name, row))

    def test_utc_time_is_the_start_of_the_trace_plus_the_offset(self):
        began = datetime.fromisoformat(info(trace("gc"))["start_utc"])
        for row in gc_rows(trace("gc")):
            offset = datetime.fromisoformat(row["start_utc"]) - began
            self.assertAlmostEqual(offset.total_seconds() * 1000, float(row["start_ms"]), delta=1)

    def test_heap_count_tells_server_from_workstation(self):
        for name, heaps in (("gc", "1"), ("gc-server", "2")):
            self.assertEqual({row["heap_count"] for row in gc_rows(trace(name))}, {heaps})

    def test_only_background_collections_have_a_final_pause(self):
        rows = gc_rows(trace("gc"))
        self.assertEqual({row["type"] for row in rows}, {"NonConcurrentGC", "BackgroundGC", "ForegroundGC"})
        for row in rows:
            final = float(row["final_pause_ms"] or 0)
            self.assertEqual(final > 0, row["type"] == "BackgroundGC", row)
            self.assertLessEqual(final, float(row["pause_ms"]), row)

    def test_bytes_allocated_between_collections_add_up(self):
        # This scenario ends with a collection, so that no allocation comes after the last row.
        allocated = sum(int(row["allocated_bytes"] or 0) for row in gc_rows(trace("leak")))
        self.assertAlmostEqual(allocated / figures(printed("leak"))["allocated_bytes"], 1, delta=0.05)

    def test_shares_and_leftovers_are_within_their_bounds(self):
        for row in gc_rows(trace("gc")) + gc_rows(trace("gc-server")):
            before, after = int(row["heap_before_bytes"]), int(row["heap_after_bytes"])
            self.assertAlmostEqual(float(row["freed_percent"]), 100 * (before - after) / before, delta=0.1, msg=row)
            self.assertTrue(0 < float(row["survival_percent"]) <= 100, row)
            self.assertTrue(0 <= int(row["fragmentation_bytes"]) <= after, row)
            self.assertTrue(0 <= int(row["pinned_objects"]) < 100, row)


class AgreementWithTraceEvent(TestCase):
    def test_event_counts(self):
        self.assertIn("cpu", RECORDINGS)
        for name in RECORDINGS:
            with self.subTest(name):
                got, want = info(trace(name)), stored_answers(name).summary
                keys = ("events", "events_by_provider", "events_lost", "pointer_size", "truncated")
                self.assertEqual({key: got[key] for key in keys}, {key: want[key] for key in keys})

    def test_stacks_of_every_profile(self):
        for name in RECORDINGS:
            answers = stored_answers(name)
            self.assertEqual(answers.profiles.keys(), answers.summary["totals"].keys())
            for kind, stacks in answers.profiles.items():
                with self.subTest(name, profile=kind):
                    weight = ("--weight", "count") if kind == "contention" else ()
                    got, want = as_reference_writes(profile(name, kind, *weight)), as_reference_writes(stacks)
                    self.assertEqual(got.total(), want.total())
                    self.assertLessEqual((want - got).total(), want.total() / 1000, (want - got).most_common(1))

    def test_collections(self):
        for name in COLLECTING:
            with self.subTest(name):
                got, want = gc_rows(trace(name)), stored_answers(name).gc_rows
                self.assertEqual([row["number"] for row in got], [row["number"] for row in want])
                for ours, theirs, previous in zip(got, want, want[:1] + want):
                    self.assert_rows_agree(ours, theirs, "BackgroundGC" in (theirs["type"], previous["type"]))
                # TraceEvent drops the pause of a "background" collection that ran to its end inside its first pause.
                pairs = [(ours, theirs) for ours, theirs in zip(got, want)
                         if ours["type"] != "BackgroundGC" or ours["final_pause_ms"]]
                ours, theirs = (sum(float(row["pause_ms"]) for row in rows) for rows in zip(*pairs))
                self.assertAlmostEqual(ours / theirs, 1, delta=0.03)

    def assert_rows_agree(self, ours, theirs, shares_pause):
        # A background collection and the one that opens it can fairly split their common pause in several ways.
        arguable = ("suspend_ms", "pause_ms", "heap_before_bytes") if shares_pause else ()
        for column, value in theirs.items():
            where = f"{column} of collection {theirs['number']}"
            if value == "" or column in arguable:
                continue
            if column.endswith("_ms"):
                delta = 0.01 if column == "start_ms" else max(0.01, float(value) / 100)
                self.assertAlmostEqual(float(ours[column]), float(value), delta=delta, msg=where)
            else:
                self.assertEqual(ours[column], value, where)
