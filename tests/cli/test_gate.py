"""`diff` as a gate: several baselines, noise, --per, and what a failure says."""
import itertools
import json
import re

from builders import clr
from builders.event import Event, pack, utf16
from builders.nettrace import Recording
from support import TestCase, printed, run, trace
from test_html_data import decode
from test_merge import field, foreign

BASELINES = [trace(f"planted-gate-{n}") for n in (1, 2, 3)]
SLOWER, LONGER = trace("planted-gate-slower"), trace("planted-gate-longer")
ENGINE = "BenchmarkDotNet.EngineEventSource"


def report(*args, status=0):
    return json.loads(run("diff", "--json", *args, status=status).stdout)


def names(rows):
    return [row["name"] for row in rows]


class RecordedProgram(TestCase):
    def test_the_same_code_passes(self):
        for runs in [*itertools.permutations(BASELINES, 2), *itertools.permutations(BASELINES)]:
            with self.subTest(runs=runs):
                self.assertEqual(report(*runs, "--fail-above", 5)["regressions"], [])

    def test_a_regression_fails_and_is_named(self):
        for baselines in (BASELINES, BASELINES[:1]):
            done = run("diff", *baselines, SLOWER, "--fail-above", 5, "--json", "--quiet", status=3)
            self.assertIn("Invoices.AddTax", done.stderr)
            self.assertNotIn("Render", done.stderr)
            answer = json.loads(done.stdout)
            self.assertEqual((answer["failed"], answer["baselines"]), (True, len(baselines)))
            self.assertEqual(names(answer["regressions"]), names(answer["by_self"][:1]))

    def test_markdown_and_the_page_have_the_verdict(self):
        gate = ["diff", *BASELINES, SLOWER, "--fail-above", 5]
        done = run(*gate, "-f", "markdown", status=3)
        self.assertRegex(done.stdout, r"\A### Failed: cpu .*\n\n\| change .*\n.*\n.* Planted.Invoices.AddTax \|\n\n")
        self.assertRegex(run("diff", *BASELINES, "--fail-above", 5, "-f", "markdown").stdout, r"\A### Passed")
        page = run(*gate, "-f", "html", "-o", "-", status=3)
        told = [line.removeprefix("tracemill: ") for line in page.stderr.splitlines() if "warning" not in line]
        self.assertIn("AddTax", told[-1])
        self.assertEqual(decode(page.data)["comparison"]["lines"][:len(told)], told)

    def test_other_rates_go_by_time(self):
        answer = report(BASELINES[0], LONGER)
        self.assertEqual(answer["unit"], "microseconds")
        for total, name in (("old_total", "planted-gate-1"), ("new_total", "planted-gate-longer")):
            measured = 1000 * int(re.search(r"cpu_ms=(\d+)", printed(name))[1])
            self.assertAlmostEqual(answer[total], measured, delta=0.1 * measured)

    def test_more_requests_are_no_growth_of_each(self):
        whole = report(*BASELINES, LONGER, "--fail-above", 5, status=3)
        each = report(*BASELINES, LONGER, "--fail-above", 5, "--per", "request")
        self.assertEqual((each["per"], each["old_count"], each["new_count"]), ("request", 100, 200))
        self.assertAlmostEqual(each["old_total"], whole["old_total"] / 100, delta=0.01)
        self.assertAlmostEqual(each["new_total"], whole["new_total"] / 200, delta=0.01)
        self.assertIn("AddTax", run("diff", LONGER, SLOWER, "--fail-above", 5, "--per", "request", status=3).stderr)

    def test_per_is_refused_without_such_work(self):
        self.assertIn("--profiler EP", run("diff", *BASELINES, "--per", "operation", status=1).stderr)
        self.assertIn("-p latency", run("diff", trace("cpu"), trace("cpu"), "--per", "request", status=1).stderr)
        stored = self.write("stored.folded", "main 1\n")
        self.assertIn("--per", run("diff", stored, SLOWER, "--per", "request", status=1).stderr)
        run("diff", *BASELINES, "--per", "request", "--normalize", status=2)
        run("diff", *BASELINES, "--per", "operation", "--request", "*", status=2)


class Noise(TestCase):
    def exact(self, *weights):
        return [self.write(f"{place}.folded", f"a {a}\nb {b}\n") for place, (a, b) in enumerate(weights)]

    def sampled(self, *counts, nanoseconds=1_000_000):
        """One function, sampled every millisecond."""
        return [self.write(f"{place}.pb", foreign({"work": (count, count * nanoseconds)}) + field(12, 1_000_000))
                for place, count in enumerate(counts)]

    def test_growth_within_the_spread_passes(self):
        baselines = (100, 50), (140, 50), (120, 50)
        answer = report(*self.exact(*baselines, (150, 52)), "--fail-above", 5)
        self.assertEqual([(row["name"], row["old"], row["noise"]) for row in answer["by_self"]],
                         [("b", 50, 0), ("a", 120, 58)])
        answer = report(*self.exact(*baselines, (150, 70)), "--fail-above", 5, status=3)
        self.assertEqual(names(answer["regressions"]), ["b"])

    def test_files_have_the_mean_of_the_baselines(self):
        self.assertEqual(run("diff", *self.exact((10, 4), (20, 0), (7, 1)), "-f", "folded").stdout, "a 15 7\nb 2 1\n")

    def test_growth_of_the_total_names_what_added_to_it(self):
        done = run("diff", *self.exact((50, 50), (58, 54)), "--fail-above", 10, status=3)
        self.assertRegex(done.stderr, r"the total went from 100 .*\n.* a went from 50 .*\n.* b went from 50 ")

    def test_growth_that_is_spread_over_callees_gets_a_note(self):
        stacks = "f;a {0}\nf;b {0}\ng {1}\n"
        files = self.write("old.folded", stacks.format(10, 80)), self.write("new.folded", stacks.format(15, 70))
        self.assertRegex(run("diff", *files, "--fail-above", 6).stdout, "f grew by 10.00% .* --own")

    def test_few_samples_prove_little(self):
        run("diff", *self.sampled(100, 120), "--fail-above", 5)
        run("diff", *self.sampled(10_000, 12_000), "--fail-above", 5, status=3)

    def test_weighted_samples_count_by_their_number(self):
        run("diff", *self.sampled(100, 120, nanoseconds=100_000_000), "--fail-above", 5, "--weight", "time")

    def test_allocations_are_samples_and_throws_are_not(self):
        self.assertGreater(report(trace("gc"), trace("gc"), "-p", "alloc")["noise_percent"], 0)
        self.assertEqual(report(trace("locks"), trace("locks"), "-p", "exceptions")["noise_percent"], 0)


class Benchmarks(TestCase):
    def benchmark(self, operations, throws):
        """Warms up, and then has two measured iterations, in which another thread throws."""
        recording, clock = Recording(), itertools.count(1)
        recording.add(next(clock), Event(ENGINE, 1, name="BenchmarkStart", parts=(utf16("Sums.Add"),)))
        for number, stage in ((3, "WorkloadWarmup"), (5, "WorkloadActual"), (5, "WorkloadActual")):
            payload = (pack("q", operations),)
            recording.add(next(clock), Event(ENGINE, number, name=f"{stage}Start", parts=payload))
            for _ in range(throws):
                recording.add(next(clock), clr.exception("E"), stack=f"A.{stage}", tid=2)
            recording.add(next(clock), Event(ENGINE, number + 1, name=f"{stage}Stop", parts=payload))
            recording.add(next(clock), clr.exception("E"), stack="A.Cleanup")
        recording.add(next(clock), Event(ENGINE, 2, name="BenchmarkStop", parts=(utf16("Sums.Add"),)))
        return self.write(f"{operations}.nettrace", recording.bytes())

    def test_only_measured_iterations_count_with_all_their_threads(self):
        answer = report(self.benchmark(8, 2), self.benchmark(4, 3), "-p", "exceptions", "--per", "operation")
        self.assertEqual((answer["old_count"], answer["new_count"]), (16, 8))
        self.assertEqual([(row["old"], row["new"]) for row in answer["by_self"]], [(0.25, 0.75)])

    def test_requests_lists_the_iterations(self):
        routes = json.loads(run("requests", self.benchmark(8, 2), "--json").stdout)["routes"]
        self.assertEqual({row["route"]: row["count"] for row in routes if row["count"]},
                         {f"{ENGINE}/WorkloadActual": 2, f"{ENGINE}/WorkloadWarmup": 1})
