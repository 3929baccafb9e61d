"""The suspensions command, on events whose every figure is chosen and on recordings."""
import json

import support
from builders import clr, etl
from builders.event import Event, pack
from builders.nettrace import Recording
from support import run

WEAK, STRONG, PINNED = 0, 2, 3


def report(command, path, *args):
    return json.loads(run(command, path, "--json", *args).stdout)


def pick(rows, *keys):
    return [tuple(row[key] for key in keys) for row in rows]


def handle_set(handle, kind):
    return Event(clr.RUNTIME, 30, 0, (handle, 0x5000, pack("IIQ", kind, 0, 1) + clr.INSTANCE))


def handle_destroyed(handle):
    return Event(clr.RUNTIME, 31, 0, (handle, clr.INSTANCE))


class Scripted(support.TestCase):
    def play(self, script, kind=Recording):
        trace = kind()
        for ms, event, options in sorted(script, key=lambda step: step[0]):
            trace.add(ms, event, **options)
        return self.write("trace", trace.bytes())


class Suspensions(Scripted):
    def interleaved(self):
        tick = (clr.allocation_tick(100), {"tid": 3, "stack": ["App.Main", "App.Spin"]})
        return self.play([*clr.pause(10, 15, 20, tid=1), *clr.pause(11, 21, 22, clr.SUSPEND_OTHER, tid=2),
                          *clr.pause(30, 30.5, 40, tid=1), (9, *tick), (12, *tick), (14, *tick), (25, *tick)])

    def test_events_are_paired_by_thread_and_the_slowest_comes_first(self):
        found = report("suspensions", self.interleaved())
        self.assertEqual(pick(found["suspensions"], "start_ms", "suspend_ms", "reason", "tid"),
                         [(11, 10, "other", 2), (10, 5, "gc", 1)])
        self.assertEqual(pick(found["reasons"], "reason", "count", "slow", "total_ms", "max_ms"),
                         [("gc", 2, 1, 5.5, 5), ("other", 1, 1, 10, 10)])

    def test_what_other_threads_logged_has_its_leaf(self):
        path = self.interleaved()
        rows = report("suspensions", path, "--thread", "1", "--names", "short")["suspensions"][0]["meanwhile"]
        self.assertEqual(pick(rows, "tid", "count", "first_ms", "last_ms", "leaf"),
                         [(2, 1, 1, 1, None), (3, 2, 2, 4, "App.Spin")])
        self.assertRegex(run("suspensions", path).stdout, r" App\.Spin\b(?!\()")

    def test_options_choose_what_is_listed(self):
        path = self.interleaved()
        for args, starts in [(("--min", "0.1ms"), [11, 10, 30]), (("--min", "5ms"), [11]), (("-n", "1"), [11]),
                             (("--thread", "1"), [10]), (("--from", "10.5ms"), [11]), (("--to", "10.5ms"), [10])]:
            with self.subTest(args):
                self.assertEqual([row["start_ms"] for row in report("suspensions", path, *args)["suspensions"]], starts)

    def test_a_crowd_is_counted_in_full_and_listed_in_part(self):
        path = self.play(clr.pause(1, 9, 10) + [(5, clr.wait_stop(), {"tid": tid}) for tid in range(2, 102)])
        row, = report("suspensions", path)["suspensions"]
        self.assertEqual((len(row["meanwhile"]), row["unlisted_events"]), (64, 36))

    def test_a_lost_event_makes_no_long_suspension(self):
        path = self.play([(1, clr.suspend_begin(), {}), (2, clr.restart_end(), {}), (50, clr.suspend_end(), {}),
                          *clr.pause(60, 62, 63)])
        self.assertEqual(pick(report("suspensions", path)["suspensions"], "suspend_ms"), [(2,)])

    def test_processes_of_an_etl_file_are_kept_apart(self):
        path = self.play([*clr.pause(1, 5, 6, pid=100, tid=104), *clr.pause(2, 4, 7, pid=200, tid=204)], etl.Log)
        found = report("suspensions", path, "--process", "100")
        self.assertEqual(pick(found["suspensions"], "pid", "suspend_ms", "meanwhile"), [(100, 4, [])])

    def test_budgets_are_summed_up_for_each_heap_count(self):
        path = self.play([(ms, clr.global_history(heaps=heaps, budget=budget), {})
                          for ms, heaps, budget in [(1, 1, 100), (2, 4, 500), (3, 1, 300), (4, 1, 0)]])
        self.assertEqual(pick(report("suspensions", path)["heaps"], "heap_count", "collections",
                              "min_gen0_budget_bytes", "mean_gen0_budget_bytes", "max_gen0_budget_bytes"),
                         [(1, 3, 100, 200, 300), (4, 1, 500, 500, 500)])

    def test_a_destroyed_handle_has_the_kind_that_it_was_set_with(self):
        events = [handle_set(8, PINNED), handle_set(16, PINNED), handle_destroyed(8), handle_set(8, STRONG),
                  handle_destroyed(24), handle_set(32, WEAK), handle_set(32, WEAK)]
        path = self.play([(ms, event, {}) for ms, event in enumerate(events, 1)])
        self.assertEqual(pick(report("suspensions", path)["handles"], "kind", "set", "destroyed", "live"),
                         [("pinned", 2, 1, 1), ("strong", 1, 0, 1), ("unknown", 0, 1, 0), ("weak-short", 2, 0, 1)])

    def test_every_collection_of_the_reference_reader_has_its_heaps(self):
        heaps = report("suspensions", support.trace("gc"))["heaps"]
        self.assertEqual(sum(row["collections"] for row in heaps), len(support.stored_answers("gc").gc_rows))

    def test_a_trace_without_them_says_how_to_record(self):
        done = run("suspensions", self.play([(1, clr.sample(), {})]), status=None)
        self.assertNotEqual(done.status, 0)
        self.assertIn("tracemill record PID -p suspensions", done.stderr)
