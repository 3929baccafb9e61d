"""Long stretches of time: those for which the sampler was held up, and those that cross --from or --to."""
import json

import support
from builders import clr
from builders.nettrace import Recording
from support import folded, run

SLEEP = "System.Threading.Thread.Sleep"
SAMPLER = 99


def rounds(times, *threads):
    """The script of a round at each time. Threads are numbered from 1, and each is (stack, is it in managed code)."""
    return [(ms, clr.sample(is_managed), {"stack": stack, "tid": tid, "capture": SAMPLER})
            for ms in times for tid, (stack, is_managed) in enumerate(threads, 1)]


def around_gap(*threads, before=100):
    """Rounds a millisecond apart, 2,001 ms without one, and 100 more."""
    return rounds([*range(1, before + 1), *range(before + 2001, before + 2101)], *threads)


def refusal(ms):
    """The script of a suspension for which the sampler waits two seconds."""
    return clr.pause(ms + 0.9, ms + 2000.9, ms + 2001.02, clr.SUSPEND_OTHER, tid=SAMPLER)


class Case(support.TestCase):
    def save(self, *script):
        return self.write("t.nettrace", Recording(processors=8).play(list(script)).bytes())

    def assert_ms(self, path, profile, want, *args, delta=1):
        stacks = folded(path, "-p", profile, "--names", "short", "--weight", "time", *args)
        got = {stack: time / 1000 for stack, time in stacks.items() if time}
        self.assertEqual(set(got), set(want))
        for stack, ms in want.items():
            self.assertAlmostEqual(got[stack], ms, delta=delta, msg=stack)


class UnequalSamples(Case):
    """The sampler of this recording was often late, so its counts and its times rank the functions differently."""
    PATH = support.trace("planted-healthy-waits")

    def report(self, *args):
        return json.loads(run(*args, "-p", "wall", "--names", "source", "--json").stdout)

    def test_top_ranks_wall_by_time(self):
        top = self.report("top", self.PATH)
        self.assertEqual((top["unit"], top["total"]), ("microseconds", 26607997))
        self.assertEqual([(row["name"], row["self"], row["self_percent"]) for row in top["by_self"][:3]],
                         [("System.Threading.WaitHandle.WaitOneNoCheck", 7776902, 29.23),
                          ("System.Threading.Monitor.Wait", 6160833, 23.15),
                          ("Planted.Renderer.Render", 4842569, 18.2)])
        by_count = self.report("top", self.PATH, "--weight", "count")
        self.assertEqual(by_count["by_self"][0]["name"], "System.Threading.LowLevelLifoSemaphore.WaitNative")

    def test_other_reports_and_stored_profiles_follow_time(self):
        stored = self.tmp / "wall.pb.gz"
        run("convert", self.PATH, "-p", "wall", "-o", stored)
        run("batch", self.PATH, "-p", "wall", "-o", self.tmp / "out")
        for args in (("tree", self.PATH), ("diff", self.PATH, stored), ("top", stored), ("top", self.tmp / "out")):
            with self.subTest(args):
                self.assertEqual(self.report(*args), self.report(*args, "--weight", "time"))

    def test_folded_stacks_and_what_joins_them_count_samples(self):
        stacks = self.tmp / "wall.folded"
        run("convert", self.PATH, "-p", "wall", "-o", stacks)
        self.assertEqual(folded(stacks).total(), 7379)
        self.assertEqual(self.report("top", self.PATH, stacks)["total"], 2 * 7379)
        self.assertEqual(self.report("diff", stacks, self.PATH)["change_percent"], 0)
        self.assertEqual(json.loads(run("samples", self.PATH, "--json").stdout)["total"], 7379)


class HeldUp(Case):
    def test_a_long_collection_stays_in_wall_and_counts_once_in_cpu(self):
        path = self.save(*around_gap(("App.A", True), (SLEEP, False)), *clr.pause(100.5, 101, 2100.5, tid=1))
        self.assert_ms(path, "wall", {"App.A": 2200, SLEEP: 2200})
        self.assert_ms(path, "cpu", {"App.A": 200, "[GC]": 2000})

    def test_a_gap_that_nothing_explains_is_left_out(self):
        self.assert_ms(self.save(*around_gap(("App.A", True))), "wall", {"App.A": 200})

    def test_the_time_is_the_work_of_the_thread_that_would_not_stop(self):
        path = self.save(*around_gap(("App.Spin", True), ("Lib.Compress", False), (SLEEP, False)), *refusal(100))
        self.assert_ms(path, "wall", {"App.Spin": 2200, "Lib.Compress": 2200, SLEEP: 2200})
        self.assert_ms(path, "cpu", {"App.Spin": 2200, "Lib.Compress": 250})

    def test_it_counts_once_even_if_its_round_is_dropped_from_the_log(self):
        for before in (17_000, 17_001):
            path = self.save(*around_gap(("App.Spin", True), ("Lib.Compress", False), before=before), *refusal(before))
            self.assert_ms(path, "cpu", {"App.Spin": before + 2100, "Lib.Compress": before + 150})

    def test_a_thread_that_starts_afterwards_gets_none_of_it(self):
        late = (2101.01, clr.sample(), {"stack": "App.New", "tid": 2, "capture": SAMPLER})
        path = self.save(*around_gap(("App.A", True)), *clr.pause(100.5, 101, 2100.5, tid=1), late)
        self.assert_ms(path, "wall", {"App.A": 2200, "App.New": 1})


class UntrueInterval(Case):
    def test_the_header_weighs_nothing(self):
        keys = {"ProcessId": 1, "HardwareThreadCount": 4, "ExpectedCPUSamplingRate": 10**9}
        script = [*rounds(range(1, 31), ("App.A", True)), *rounds(range(31, 101), ("App.B", True))]
        path = self.write("t.nettrace", Recording(version=6, keys=keys).play(script).bytes())
        self.assertEqual(folded(path, "-p", "cpu", "--names", "short"), {"App.A": 30, "App.B": 70})
        self.assert_ms(path, "wall", {"App.A": 30, "App.B": 70})


class Span(Case):
    SPAN = ("--from", "1s", "--to", "1.5s")

    def test_a_long_sample_is_cut(self):
        for cause, cpu in ((clr.pause(100.5, 101, 2100.5, tid=1), "[GC]"), (refusal(100), "App.A")):
            path = self.save(*around_gap(("App.A", True)), *cause)
            self.assert_ms(path, "wall", {"App.A": 500}, *self.SPAN)
            self.assert_ms(path, "cpu", {cpu: 500}, *self.SPAN)
            self.assert_ms(path, "wall", {"App.A": 700}, "--from", "1.5s")

    def test_waits_are_cut_at_both_ends(self):
        for profile, start, stop in (("contention", clr.contention_start(), clr.contention_stop()),
                                     ("waits", clr.wait_start(), clr.wait_stop())):
            waits = {"App.Before": (10, 1000), "App.Into": (900, 1100), "App.Across": (10, 2000),
                     "App.OutOf": (1300, 2000), "App.After": (1600, 2000)}
            script = [entry for tid, (stack, (begin, end)) in enumerate(waits.items(), 1)
                      for entry in ((begin, start, {"stack": stack, "tid": tid}), (end, stop, {"tid": tid}))]
            path = self.save(*script, (20, start, {"stack": "App.Stuck", "tid": 9}))
            want = {"App.Into": 100, "App.Across": 500, "App.OutOf": 200, "App.Stuck": 500}
            self.assert_ms(path, profile, want, *self.SPAN, delta=0)
            self.assertEqual(folded(path, "-p", profile, "--weight", "count", *self.SPAN).total(), 4)

    def test_a_collection_is_cut_in_its_profile_and_in_the_timeline(self):
        path = self.save(*around_gap(("App.A", True)), *clr.collection(100.5, 1, reason=clr.INDUCED, length=2000),
                         (102, clr.gc_triggered(clr.INDUCED), {"stack": "App.Collect", "tid": 1}))
        for span, ms in ((self.SPAN, 500), (("--to", "1s"), 899.5), (("--from", "2s"), 100.5)):
            self.assert_ms(path, "gc-induced", {"App.Collect": ms}, *span, delta=0)
            rows = json.loads(run("timeline", path, "--json", "--every", "100ms", *span).stdout)["intervals"]
            self.assertEqual(sum(row["gc_pause_ms"] for row in rows), ms)
            self.assertEqual(max(row["gc_pause_ms"] for row in rows), 100)

    def test_holders_are_those_within_the_span(self):
        path = self.save((1, clr.contention_start(owner=1), {"stack": "App.Want", "tid": 2}),
                         *rounds(range(2, 900), ("App.Early", True)), *rounds(range(900, 1200), ("App.A", True)),
                         *rounds(range(1200, 1600), ("App.B", True)), *rounds(range(1600, 2000), ("App.Late", True)),
                         (2000, clr.contention_stop(), {"tid": 2}))
        self.assert_ms(path, "lock-holders", {"App.A": 200, "App.B": 300}, *self.SPAN)
