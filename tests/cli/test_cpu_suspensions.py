"""`cpu` where the sampler's flag or the frames do not tell work from waiting, and its suspensions have to."""
import re

import support
from builders import clr
from builders.nettrace import Recording
from support import folded, run, weight_under
from test_cpu_estimate import Case

IDLE_US, NATIVE_US, MANAGED_US = 4, 20, 140
SLEEP = "System.Threading.Thread.Sleep"


def during(first, last, stack):
    """A thread that is at `stack` for those milliseconds, and else sleeps."""
    return lambda ms: stack if first <= ms <= last else SLEEP


def recording(length, threads, working, flagged=(), events=(), runtime=(9, 0, 0, 0)):
    """A round every millisecond. Only the stacks in `flagged` are flagged as managed.

    `working` maps each stack that is truly on a processor to the microseconds that suspending then takes.
    """
    script = [(0, clr.process_info("app")), (0, clr.runtime_info(version=runtime)), *events]
    for ms in range(1, length + 1):
        stacks = [thread(ms) if callable(thread) else thread for thread in threads]
        suspending = max(working.get(stack, IDLE_US) for stack in stacks) / 1000
        script += [(ms - 0.01 - suspending, clr.suspend_begin(clr.SUSPEND_OTHER), {"tid": 99}),
                   (ms - 0.01, clr.suspend_end(), {"tid": 99}), (ms + 0.01, clr.restart_end(), {"tid": 99})]
        for tid, stack in enumerate(stacks, 1):
            script.append((ms, clr.sample(stack in flagged), {"stack": stack, "tid": tid, "capture": 99}))
    return Recording(processors=4).play(script)


class RealRecording(support.TestCase):
    """.NET 9 flags no sample as managed."""

    def test_each_kind_of_work_has_its_share(self):
        truth = {name: int(ms) for name, ms in re.findall(r"^truth (\w+) (\d+)$", support.printed("kinds-9"), re.M)}
        stacks = folded(support.trace("kinds-9"), "-p", "cpu", "--weight", "time", "--names", "source")
        self.assertEqual(len(truth), 7)
        for name, ms in truth.items():
            self.assertAlmostEqual(weight_under(stacks, f"Program.{name}") / stacks.total(), ms / sum(truth.values()),
                                   delta=0.03, msg=name)
        self.assertEqual(weight_under(stacks, "Program.Doze"), 0)

    def test_loops_are_no_guess(self):
        self.assertNotIn("Chase", run("top", support.trace("kinds-9")).stderr)


class Suspensions(Case):
    def assert_decisions(self, trace, want):
        decisions = self.decisions(self.save(trace))
        self.assertEqual({name: decisions[name] for name in want}, {name: {want[name]} for name in want})

    def test_a_loop_delays_the_sampler_and_a_wait_beside_it_does_not(self):
        trace = recording(500, [during(1, 480, "App.Loop"), "App.Stay"], {"App.Loop": MANAGED_US})
        self.assert_decisions(trace, {"App.Loop": ("work", "delays-sampler"), "App.Stay": ("wait", "long-calls")})

    def test_loops_in_turn_explain_a_process_that_is_never_idle(self):
        threads = ["App.Stay", lambda ms: "App.First" if ms < 300 else "App.Second"]
        trace = recording(600, threads, {"App.First": MANAGED_US, "App.Second": MANAGED_US})
        self.assert_decisions(trace, {"App.First": ("work", "delays-sampler"), "App.Second": ("work", "delays-sampler"),
                                      "App.Stay": ("wait", "long-calls")})

    def test_a_tie_keeps_both_as_a_guess_unless_a_name_breaks_it(self):
        trace = recording(400, ["App.Loop", "App.Other", "App.Listen"], {"App.Loop": MANAGED_US})
        self.assert_decisions(trace, {"App.Loop": ("work", "may-delay-sampler"), "App.Listen": ("wait", "wait-name"),
                                      "App.Other": ("work", "may-delay-sampler")})

    def test_an_idle_process_has_no_loop(self):
        trace = recording(400, ["App.Stay", during(100, 300, "App.Rest")], {})
        self.assertEqual({state for found in self.decisions(self.save(trace)).values() for state, _ in found}, {"wait"})

    def test_a_loop_that_is_named_like_a_wait_works(self):
        trace = recording(400, [during(1, 300, "App.PollQueue")], {"App.PollQueue": MANAGED_US})
        self.assert_decisions(trace, {"App.PollQueue": ("work", "delays-sampler")})

    def test_a_loop_inside_the_time_of_another_is_kept_only_without_the_flag(self):
        threads = [during(1, 500, "App.Outer"), during(100, 400, "App.Inner")]
        working = {"App.Outer": MANAGED_US, "App.Inner": MANAGED_US}
        self.assert_decisions(recording(600, threads, working), {"App.Inner": ("work", "may-delay-sampler")})
        self.assert_decisions(recording(600, threads, working, flagged={"App.Outer"}),
                              {"App.Inner": ("wait", "long-calls")})

    def test_a_long_native_call_that_runs_alone_works(self):
        threads = [during(1, 50, "App.Start"), during(100, 400, "Lib.Run")]
        trace = recording(500, threads, {"App.Start": MANAGED_US, "Lib.Run": NATIVE_US}, flagged={"App.Start"})
        self.assert_decisions(trace, {"Lib.Run": ("work", "delays-sampler")})


class FramelessWaits(Case):
    """Before .NET 10, a thread that waits for a lock is sampled in the method that wants it."""

    @staticmethod
    def in_turns(stack):
        return lambda ms: stack if ms % 100 < 35 else SLEEP

    def test_beside_a_holder_that_sleeps(self):
        trace = recording(500, [self.in_turns("App.Want")], {})
        self.assertEqual(self.decisions(self.save(trace))["App.Want"], {("wait", "off-processor")})

    def test_beside_a_holder_that_works(self):
        threads = [self.in_turns("App.Want"), self.in_turns("App.Hold")]
        for major, decision in ((8, ("wait", "beside-work")), (10, ("work", "short-calls"))):
            trace = recording(500, threads, {"App.Hold": MANAGED_US}, {"App.Hold"}, runtime=(major, 0, 0, 0))
            self.assertEqual(self.decisions(self.save(trace))["App.Want"], {decision})

    def test_where_the_runtime_logged_the_wait(self):
        events = [(100.5, clr.contention_start(), {"tid": 1, "stack": "App.Want"}),
                  (134.5, clr.contention_stop(), {"tid": 1})]
        trace = recording(500, [self.in_turns("App.Want"), "App.Hold"], {"App.Hold": MANAGED_US}, {"App.Hold"}, events)
        self.assertEqual(self.decisions(self.save(trace))["App.Want"], {("wait", "logged-wait")})
