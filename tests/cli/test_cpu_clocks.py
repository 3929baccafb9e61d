"""`cpu` from thread samples beside the threads' own CPU clocks, as `record` stores them without perf events."""
import json
import re

import support
from builders import clr
from builders.event import Event, pack
from builders.nettrace import Recording

SLEEP = "System.Threading.Thread.Sleep"
UNSAMPLED = "[unsampled]"
ENDED = 0  # The thread id for the last moments of threads that have ended.
START = 100


def reading(ms, tid, running, runnable=0, interval=10):
    figures = pack("QQQ", *(round(1e6 * figure) for figure in (interval, running, runnable)))
    return START + ms, Event("Tracemill", 6, 1, (figures,), "ThreadClock"), {"tid": tid, "capture": 98}


def clock(tid, running, first=0, last=200, runnable=0):
    """Readings of a clock that grows by `running` ms in every 10."""
    return [reading(ms + 10, tid, running, runnable) for ms in range(first, last, 10)]


def samples(tid, *phases, first=0, last=200):
    """A sample each millisecond of a thread that repeats its (milliseconds, stack, is managed) phases."""
    cycle = [(stack, is_managed) for length, stack, is_managed in phases for _ in range(length)]
    script = []
    for ms in range(first, last):
        stack, is_managed = cycle[(ms - first) % len(cycle)]
        script.append((START + ms + 1, clr.sample(is_managed), {"stack": stack, "tid": tid, "capture": 99}))
    return script


def working(tid, stack, **span):
    return samples(tid, (1, stack, True), **span)


def calling(tid, stack, **span):
    return samples(tid, (1, stack, False), **span)


class ClockTest(support.TestCase):
    def record(self, *scripts):
        script = [reading(0, ENDED, 0, interval=0), *(line for script in scripts for line in script)]
        return self.write("clocks.nettrace", Recording(processors=2).play(script).bytes())

    def cpu(self, path, *options):
        """Milliseconds by stack."""
        stacks = support.folded(path, "-p", "cpu", "--weight", "time", "--names", "short", *options)
        return {stack: round(microseconds / 1000, 1) for stack, microseconds in stacks.items()}

    def verdicts(self, path):
        report = json.loads(support.run("samples", path, "--json", "--names", "short").stdout)
        return {row["name"]: row["reason"] for row in report["guesses"] + report["decisions"]}


class TestAmounts(ClockTest):
    def test_each_thread_gets_what_its_clock_says(self):
        path = self.record(working(1, "App.Favoured"), clock(1, 9), working(2, "App.Starved"), clock(2, 2, runnable=8))
        self.assertEqual(self.cpu(path), {"App.Favoured": 180, "App.Starved": 40})
        self.assertEqual(self.cpu(path, "--thread", "2"), {"App.Starved": 40})

    def test_threads_with_one_stack_keep_their_own_times(self):
        path = self.record(working(1, "App.Work"), clock(1, 9), working(2, "App.Work"), clock(2, 2))
        self.assertEqual(self.cpu(path), {"App.Work": 220})
        self.assertEqual(self.cpu(path, "--thread", "1"), {"App.Work": 180})

    def test_a_span_and_a_timeline_have_the_time_of_their_own_readings(self):
        path = self.record(working(1, "App.Work"), clock(1, 10, last=100), clock(1, 3, first=100))
        self.assertEqual(self.cpu(path, "--from", "200ms"), {"App.Work": 30})
        self.assertEqual(self.cpu(path, "--to", "155ms"), {"App.Work": 55})
        report = json.loads(support.run("timeline", path, "--every", "100ms", "--json").stdout)
        self.assertEqual([round(row["cpu_ms"]) for row in report["intervals"]][:3], [0, 100, 30])

    def test_a_thread_without_samples_is_unsampled_under_itself(self):
        path = self.record(working(1, "App.Work"), clock(1, 5), clock(7, 4, first=100))
        self.assertEqual(self.cpu(path), {"App.Work": 100, UNSAMPLED: 40})
        self.assertEqual(self.cpu(path, "--thread", "7"), {UNSAMPLED: 40})
        self.assertEqual(self.cpu(path, "--to", "250ms"), {"App.Work": 75, UNSAMPLED: 20})
        report = json.loads(support.run("timeline", path, "--every", "100ms", "--json").stdout)
        self.assertEqual([round(row["cpu_ms"]) for row in report["intervals"]][:3], [0, 50, 90])

    def test_work_gets_no_more_than_its_length(self):
        path = self.record(samples(1, (3, "App.Work", True), (7, SLEEP, False)), clock(1, 4))
        self.assertEqual(self.cpu(path), {"App.Work": 60, UNSAMPLED: 20})

    def test_work_that_the_sampler_mostly_misses_gets_all_its_time(self):
        path = self.record(samples(1, (49, SLEEP, False), (1, "App.Brief", True)), clock(1, 0.2))
        self.assertEqual(self.cpu(path), {"App.Brief": 4})

    def test_a_late_sample_of_a_short_call_counts_for_one_interval(self):
        script = samples(1, (5, "App.Work", True), (5, "App.Call", False))
        without_waiting_rounds = [line for number, line in enumerate(script) if not 5 <= number % 10 < 9]
        path = self.record(without_waiting_rounds, clock(1, 6))
        self.assertEqual(self.cpu(path), {"App.Work": 100, "App.Call": 20})

    def test_a_clock_that_is_late_by_a_tick_loses_nothing(self):
        ticks = [reading(ms + 10, 1, 12 if ms % 20 else 8) for ms in range(0, 200, 10)]
        self.assertEqual(self.cpu(self.record(working(1, "App.Work"), ticks)), {"App.Work": 200})

    def test_a_thread_that_ends_before_its_first_reading_has_its_time(self):
        path = self.record(calling(1, SLEEP), working(2, "App.Brief", first=51, last=57), [reading(60, ENDED, 5)])
        self.assertEqual(self.cpu(path), {"App.Brief": 5})
        self.assertEqual(self.cpu(path, "--thread", "2"), {"App.Brief": 5})

    def test_a_pause_is_charged_by_the_clock_of_the_thread_that_collects(self):
        path = self.record(working(1, "App.Work", last=100), working(1, "App.Work", first=150), clock(1, 8),
                           clr.pause(START + 100.001, START + 100.002, START + 150.001, tid=1))
        self.assertEqual(self.cpu(path), {"App.Work": 120, "[GC]": 40})

    def test_a_new_thread_that_holds_up_the_sampler_has_that_time(self):
        hold_up = clr.pause(START + 10.1, START + 1010.1, START + 1010.2, reason=0, tid=99)
        path = self.record(calling(1, SLEEP, last=10), hold_up, calling(1, SLEEP, first=1010, last=1020),
                           working(2, "App.Spin", first=1010, last=1020), clock(2, 10, first=60, last=1020))
        self.assertEqual(self.cpu(path), {"App.Spin": 960})

    def test_a_long_trace_keeps_its_sums(self):
        last = 2_700_000
        coarse = [(START + ms, clr.sample(), {"stack": "App.Work", "tid": 1, "capture": 99})
                  for ms in range(1, 202)]
        path = self.record(coarse, clock(1, 5), clock(7, 1, last=last), clock(8, 2, last=last))
        self.assertEqual(self.cpu(path), {"App.Work": 100, UNSAMPLED: 3 * last / 10})


class TestVerdicts(ClockTest):
    def test_one_long_call_works_if_its_clock_runs(self):
        path = self.record(calling(1, "Vendor.Alpha"), clock(1, 10), calling(2, "Vendor.Gamma"))
        self.assertEqual(self.cpu(path), {"Vendor.Alpha": 200})
        self.assertEqual(self.verdicts(path), {"Vendor.Alpha": "clock-work", "Vendor.Gamma": "clock-wait"})

    def test_it_works_too_while_it_mostly_waits_for_a_processor(self):
        path = self.record(calling(1, "Vendor.Alpha"), clock(1, 1, runnable=9))
        self.assertEqual(self.cpu(path), {"Vendor.Alpha": 20})

    def test_it_works_too_where_the_kernel_does_not_count_that_wait(self):
        path = self.record(calling(1, "Vendor.Alpha"), clock(1, 1))
        self.assertEqual(self.cpu(path), {"Vendor.Alpha": 20})

    def test_a_short_wait_between_work_takes_nothing_from_it(self):
        path = self.record(samples(1, (4, "App.Work", True), (6, "Vendor.Delta", False)), clock(1, 4))
        self.assertEqual(self.cpu(path), {"App.Work": 80})

    def test_a_known_wait_that_keeps_a_processor_busy_is_work(self):
        path = self.record(calling(1, "App.Yield;" + SLEEP), clock(1, 10), calling(2, "App.Rest;" + SLEEP), clock(2, 1))
        self.assertEqual(self.cpu(path), {"App.Yield;" + SLEEP: 200, UNSAMPLED: 20})

    def test_the_user_has_the_last_word_and_the_total_stays(self):
        path = self.record(calling(1, "Vendor.Alpha"), clock(1, 10))
        self.assertEqual(self.cpu(path, "--wait-frame", "Alpha"), {UNSAMPLED: 200})


class TestRecording(ClockTest):
    """Seven busy threads and 17 waiting ones on a crowded machine, against the clocks that they read themselves."""

    path = support.trace("clocks-denied")

    def test_each_busy_thread_has_its_own_clocks_time(self):
        stacks = self.cpu(self.path)
        busy = r"^((?:Work\.|Plugin\.Run[BS][at])\w+)=(.*)$"
        printed = re.findall(busy, support.printed("clocks-denied"), re.MULTILINE)
        self.assertEqual(len(printed), 7)
        for method, milliseconds in printed:
            self.assertAlmostEqual(support.weight_under(stacks, method), float(milliseconds), delta=2, msg=method)

    def test_the_total_is_that_of_the_process(self):
        lines = support.run("events", self.path, "--match", "*/ProcessUsage", "-f", "jsonl").stdout.splitlines()
        used = [json.loads(line)["fields"]["CpuNanoseconds"] for line in lines]
        stacks = support.folded(self.path, "-p", "cpu", "--weight", "time")
        self.assertAlmostEqual(sum(stacks.values()), (used[-1] - used[0]) / 1000, delta=1000)

    def test_the_runtimes_threads_are_unsampled_under_their_names(self):
        self.assertEqual(list(self.cpu(self.path, "--thread", ".NET Tiered Com")), [UNSAMPLED])
        self.assertEqual(list(self.cpu(self.path, "--thread", ".NET Sampler")), [f"{UNSAMPLED};[recorder]"])

    def test_unknown_calls_are_told_apart(self):
        verdicts = self.verdicts(self.path)
        self.assertEqual([verdicts["Clocks.Plugin." + name] for name in ("RunBatch", "RunSession", "RunTicks")],
                         ["clock-work", "clock-wait", "clock-wait"])
