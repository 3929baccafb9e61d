"""What the samples, switches and processes of a perf recording become, whichever form it has."""
import json
import re

import support
from support import TESTDATA, folded, info, run, weight_under

FAMILY = TESTDATA / "perf-c-family.tar.zst"
FAMILY_TEXT = TESTDATA / "perf-c-family.txt.zst"


def head(ms, tid=7, pid=7, comm="app"):
    return f"{comm} {pid}/{tid} [000] {100 + ms / 1000:.9f}:"


def sample(ms, function, event="cpu-clock", period=1_000_000, details="", **who):
    frames = f"\t 1100 {function}+0x1 (/app/app)\n\t 1200 main+0x1 (/app/app)\n"
    return f"{head(ms, **who)} {period or ''} {event}: {details}\n{frames}\n"


def sched_switch(ms, function, next_tid=0, tid=7):
    details = (f"prev_comm=app prev_pid={tid} prev_prio=120 prev_state=S ==> "
               f"next_comm=app next_pid={next_tid} next_prio=120")
    return sample(ms, function, "sched:sched_switch", None, details, tid=tid)


def record(ms, text, **who):
    return f"{head(ms, **who)} PERF_RECORD_{text}\n"


def times(path, *args):
    return folded(path, "--weight", "time", *args)


class Built(support.TestCase):
    def text(self, *events):
        return self.write("perf.txt", "".join(events))

    def test_periods_add_up_without_rounding_drift(self):
        path = self.text(*(sample(i * 0.0104, "work", period=10_400) for i in range(1000)))
        self.assertEqual(times(path).total(), 10_400)

    def test_cycles_take_their_length_from_a_thread_that_kept_running(self):
        busy = [sample(i, "busy", "cycles:P", 2_000_000) for i in range(20)]
        sleepy = [sample(20 + i * i * 10, "sleepy", "cycles:P", 6_000_000) for i in range(1, 11)]
        stacks = times(self.text(*busy, *sleepy))
        self.assertEqual((weight_under(stacks, "busy"), weight_under(stacks, "sleepy")), (20_000, 30_000))

    def test_cycles_of_unknown_length_are_not_made_into_time(self):
        path = self.text(sample(0, "one", "cycles", 3000), sample(500, "two", "cycles", 1000))
        for args in ((), ("-p", "cpu")):
            result = run("top", path, *args)
            self.assertIn("event:cycles: 4", result.stdout)
            self.assertIn("has no time", result.stderr)

    def test_missing_periods_come_from_the_gaps_and_a_frequencys_first_samples_stay_short(self):
        ramp = [sample(i * 0.002, "ramp", "cycles", None) for i in range(1, 6)]
        steady = [sample(i * 10, "steady", "cycles", None) for i in range(-10, 1)]
        stacks = times(self.text(*steady, *ramp))
        self.assertEqual((weight_under(stacks, "steady"), weight_under(stacks, "ramp")), (110_000, 10))

    def test_processor_time_is_counted_once(self):
        for events, expected in ((("cpu-clock", "task-clock"), 10), (("cycles", "cpu-clock"), 10),
                                 (("cycles", "instructions"), 10), (("cycles:u", "cycles:k"), 20),
                                 (("cpu_core/cycles/P", "cpu_atom/cycles/P"), 20)):
            with self.subTest(events):
                path = self.text(*(sample(i, "work", event) for i in range(10) for event in events))
                self.assertEqual(times(path).total(), expected * 1000)

    def test_another_event_alone_is_the_default_and_is_weighed_by_its_periods(self):
        path = self.text(sample(0, "one", "page-faults", 30), sample(1, "two", "page-faults", 12))
        self.assertEqual(folded(path).total(), 42)
        self.assertEqual(folded(path, "-p", "event:page-faults"), folded(path))
        self.assertIn("it has: event:page-faults", run("top", path, "-p", "cpu", status=None).stderr)

    def test_sched_switch_gives_a_wait_its_stack_and_its_end(self):
        path = self.text(sample(0, "work"), sample(1, "work"), sched_switch(2, "nap", next_tid=8),
                         sched_switch(12, "other", next_tid=7, tid=8), sample(13, "work"), sample(14, "work"))
        stacks = times(path, "-p", "wall", "--thread", "7")
        self.assertEqual(stacks, {"app!main;app!work;[running]": 4000, "app!main;app!nap;[blocked]": 10_000})

    def test_a_switch_record_keeps_the_stack_of_the_sample_before_it(self):
        path = self.text(sample(0, "work"), sample(1, "nap", "cs/period=1/", 1), record(1.01, "SWITCH OUT"),
                         record(31, "SWITCH IN"), sample(32, "work"))
        stacks = times(path, "-p", "wall")
        self.assertEqual(stacks, {"app!main;app!work;[running]": 2000, "app!main;app!nap;[blocked]": 30_000})

    def test_samples_of_only_some_switches_give_no_wall(self):
        path = self.text(*(sample(i, "nap", "context-switches", 5) for i in range(3)))
        self.assertEqual(info(path)["profiles"], ["event:context-switches"])

    def test_waits_without_ends_are_warned_of(self):
        path = self.text(*(sched_switch(i * 10, "nap") for i in range(5)))
        self.assertIn("--switch-events", run("top", path, "-p", "wall").stderr)

    def test_an_exec_and_a_reused_pid_are_other_processes(self):
        path = self.text(sample(0, "shell", comm="sh"), record(1, "COMM exec: first:7/7", comm="first"),
                         sample(2, "one", comm="first"), record(3, "EXIT(7:7):(1:1)", comm="first"),
                         record(4, "FORK(7:7):(1:1)", pid=1, tid=1, comm="init"),
                         record(5, "COMM exec: second:7/7", comm="second"), sample(6, "two", comm="second"))
        self.assertEqual(set(folded(path, "--by", "process")),
                         {f"[process] {name} (7);app!main;app!{function}"
                          for name, function in (("sh", "shell"), ("first", "one"), ("second", "two"))})

    def test_a_long_line_of_forks_keeps_the_first_ones_mappings(self):
        mapping = record(0, "MMAP2 1/1: [0x1000(0x1000) @ 0 00:01 0 0]: r-xp /absent/app", pid=1, tid=1)
        forks = (record(pid, f"FORK({pid + 1}:{pid + 1}):({pid}:{pid})", pid=pid, tid=pid) for pid in range(1, 100))
        last = f"{head(200, 100, 100)} 1000000 cpu-clock:\n\t 1100 [unknown] ([unknown])\n\n"
        path = self.text(mapping, *forks, last)
        self.assertEqual(folded(path), {"app!?": 1})
        self.assertIn("generations", run("top", path).stderr)


class Recorded(support.TestCase):
    def test_running_time_is_that_of_the_cpu_clocks_and_the_naps_are_blocked(self):
        printed = sum(map(float, re.findall(r"=([\d.]+)", support.printed("perf-c-family"))))
        stacks = times(FAMILY, "-p", "wall")
        self.assertAlmostEqual(weight_under(stacks, "[running]") / 1000, printed, delta=25)
        self.assertGreater(weight_under(stacks, "[blocked]") / 1000, 10 * 20)

    def test_a_threads_wall_time_is_its_life(self):
        main = min(row["tid"] for row in json.loads(run("threads", FAMILY, "--json").stdout)["threads"])
        life = times(FAMILY, "-p", "wall", "--thread", main).total() / 1000
        self.assertAlmostEqual(life, info(FAMILY)["duration_ms"], delta=5)

    def test_a_forked_child_has_its_parents_mappings(self):
        stacks = folded(FAMILY, "--by", "process")
        self.assertEqual(len({stack.split(";")[0] for stack in stacks}), 2)
        self.assertEqual(weight_under(stacks, ";stages!"), stacks.total())

    def test_text_without_pids_is_filtered_by_name(self):
        stacks = folded(FAMILY_TEXT, "--process", "the painter")
        self.assertEqual(stacks.total(), folded(FAMILY, "--thread", "the painter").total())

    def test_text_without_pids_does_not_call_its_threads_processes(self):
        self.assertEqual(weight_under(folded(FAMILY_TEXT), "[process]"), 0)

    def test_a_native_programs_executable_is_its_own_code(self):
        self.assertIn("stages!main > stages!mix", run("threads", FAMILY_TEXT).stdout)

    def test_page_faults_are_listed_and_stay_out_of_cpu(self):
        for path in (FAMILY, FAMILY_TEXT):
            self.assertIn("event:page-faults:u", info(path)["profiles"])
            self.assertEqual(folded(path).total(), 494)
            self.assertEqual(folded(path, "-p", "event:page-faults").total(), 530)

    def test_a_batch_and_a_diff_keep_the_samples(self):
        run("batch", FAMILY, "-o", self.tmp / "out")
        self.assertEqual(json.loads(run("top", self.tmp / "out", "--json").stdout)["total"], 494)
        self.assertIn("parse", run("diff", TESTDATA / "perf-c.tar.zst", FAMILY).stdout)
