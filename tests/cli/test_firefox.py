"""The Firefox Profiler's format: its totals, its markers, and what Mozilla's own reader makes of it."""
import contextlib
import itertools
import json
import os
import re
import signal
import subprocess
import time
import unittest
from collections import Counter

import support
from support import folded, gc_rows, run, trace

READER = support.ROOT / "build/firefox-reader"


def firefox(path, *args):
    return json.loads(run("convert", path, "-f", "firefox", "-o", "-", *args).data)


def stack_names(profile):
    shared = profile["shared"]
    names = []
    for prefix, frame in zip(shared["stackTable"]["prefix"], shared["stackTable"]["frame"]):
        name = shared["stringArray"][shared["funcTable"]["name"][shared["frameTable"]["func"][frame]]]
        names.append(name if prefix is None else f"{names[prefix]};{name}")
    return names


def weights(samples):
    """In the units of folded stacks."""
    scale = 1000 if samples["weightType"] == "tracing-ms" else 1
    return [round(weight * scale) for weight in samples["weight"] or [1] * samples["length"]]


def stacks(profile):
    names, totals = stack_names(profile), Counter()
    for thread in profile["threads"]:
        for stack, weight in zip(thread["samples"]["stack"], weights(thread["samples"])):
            totals[names[stack]] += weight
    return totals


def markers(profile, kind):
    tables = [thread["markers"] for thread in profile["threads"]]
    return [{**data, "ms": end - start} for table in tables
            for data, start, end in zip(table["data"], table["startTime"], table["endTime"]) if data["type"] == kind]


def end_process(pid):
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, signal.SIGTERM)


class Samples(support.TestCase):
    def test_stacks_equal_folded_output(self):
        for name, *args in (("cpu", "-p", "wall", "--weight", "count"), ("cpu", "-p", "cpu"),
                            ("gc", "-p", "alloc"), ("gc", "-p", "alloc", "--weight", "count"),
                            ("locks", "-p", "exceptions"), ("locks", "-p", "contention"), ("leak-dump", "-p", "heap"),
                            ("cpu", "-p", "wall", "--weight", "time", "--aggregate")):
            with self.subTest(name=name, args=args):
                self.assertEqual(stacks(firefox(trace(name), *args)),
                                 folded(trace(name), *(arg for arg in args if arg != "--aggregate")))

    def test_perfetto_gets_a_sample_for_each_tick_in_time_order(self):
        profile = firefox(trace("cpu"))
        self.assertEqual(next(iter(profile)), "meta")
        tables = [thread["samples"] for thread in profile["threads"]]
        self.assertEqual(sum(table["length"] for table in tables), folded(trace("cpu"), "-p", "wall").total())
        for table in tables:
            self.assertEqual(table["time"], sorted(table["time"]))

    def test_speedscope_input(self):
        path = support.TESTDATA / "cpu.dotnet-trace.speedscope.json.gz"
        self.assertAlmostEqual(stacks(firefox(path)).total() / folded(path).total(), 1, places=3)

    def test_folded_and_pprof_input(self):
        source = self.write("in.folded", 'App.Main();"</script>\\ 7\nApp.Main() 2\n')
        run("convert", source, "-o", self.tmp / "in.pb.gz")
        for path in (source, self.tmp / "in.pb.gz"):
            self.assertEqual(stacks(firefox(path)), folded(source))

    def test_categories(self):
        wanted = {"App!Shop.Main()": "Own code", "System.Linq!System.Linq.Enumerable.Sum()": "Libraries",
                  "libc!memcpy": "Native code", "coreclr!WKS::gc_heap::mark_phase": "Garbage collector",
                  "System.Threading.Thread.Sleep(int32)": "Waiting", "[type] Shop.Order": "Own code"}
        profile = firefox(self.write("in.folded", "".join(f"{name} 1\n" for name in wanted)))
        shared, categories = profile["shared"], profile["meta"]["categories"]
        found = [categories[shared["frameTable"]["category"][frame]]["name"] for frame in shared["stackTable"]["frame"]]
        self.assertEqual(dict(zip(stack_names(profile), found)), wanted)

    def test_the_name_chooses_the_format_and_batch_writes_it(self):
        run("convert", trace("cpu"), "-o", self.tmp / "one.firefox.json")
        run("batch", trace("cpu"), "-f", "firefox", "-o", self.tmp / "all")
        (written,) = self.tmp.glob("all/*.wall.firefox.json")
        for path in (self.tmp / "one.firefox.json", written):
            self.assertEqual(stacks(json.loads(path.read_text())),
                             folded(trace("cpu"), "-p", "wall", "--weight", "time"))


class Markers(support.TestCase):
    def test_collections_and_the_heap(self):
        profile, rows = firefox(trace("gc")), gc_rows(trace("gc"))
        after = [int(row["heap_after_bytes"]) for row in rows]
        self.assertCountEqual([marker["after"] for marker in markers(profile, "Collection")], after)
        (heap,) = profile["counters"]
        self.assertLessEqual(set(after), set(itertools.accumulate(heap["samples"]["count"])))

    def test_exceptions_and_lock_waits_have_their_stacks(self):
        profile = firefox(trace("locks"))
        names, thrown, waited = stack_names(profile), Counter(), Counter()
        for marker in markers(profile, "Exception"):
            thrown[names[marker["cause"]["stack"]]] += 1
            self.assertIn("Exception", marker["exception"])
        for marker in markers(profile, "Lock wait"):
            waited[names[marker["cause"]["stack"]]] += round(marker["ms"] * 1000)
        self.assertEqual(thrown, folded(trace("locks"), "-p", "exceptions"))
        self.assertAlmostEqual(waited.total(), folded(trace("locks"), "-p", "contention").total(), delta=20)

    def test_requests(self):
        routes = json.loads(run("requests", trace("service-routes"), "--json").data)["routes"]
        self.assertEqual(Counter(marker["route"] for marker in markers(firefox(trace("service-routes")), "Request")),
                         {route["route"]: route["count"] for route in routes})
        chosen = markers(firefox(trace("service-routes"), "--request", routes[0]["route"]), "Request")
        self.assertEqual(len(chosen), routes[0]["count"])

    def test_a_trace_without_requests_gets_no_warning_about_them(self):
        self.assertNotIn("request", run("convert", trace("cpu"), "-f", "firefox", "-o", "-").stderr)

    def test_compilations(self):
        report = json.loads(run("jit", trace("dynamic"), "--json").data)
        self.assertEqual(len(markers(firefox(trace("dynamic")), "Compilation")), report["compilations"])


@unittest.skipIf(support.SANITIZED, "the reader's answers do not depend on the build")
class MozillasReader(support.TestCase):
    def call(self, *args):
        environment = {**os.environ, "PATH": f"{READER}/node/bin:{os.environ['PATH']}",
                       "PROFILER_CLI_SESSION_DIR": str(self.tmp / "pq"), "PROFILER_CLI_NO_SYMBOLICATE": "1"}
        return subprocess.run([READER / "node_modules/.bin/pq", *args, "--session", "test"], capture_output=True,
                              text=True, env=environment, timeout=support.HANG_SECONDS)

    def ask(self, *args):
        done = self.call(*args)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def load(self, path, *args):
        """The reader's daemon is ended when the test is."""
        if not (READER / "node_modules/.bin/pq").exists():
            self.skipTest("Mozilla's reader is not installed (see scripts/firefox-reader)")
        profile = firefox(path, *args)
        self.addCleanup(self.call, "stop")
        loading = self.call("load", self.write("out.firefox.json", json.dumps(profile)))
        # It waits only half a second for its daemon, which then goes on starting.
        late = re.search(r"may still be running as pid (\d+)", loading.stderr)
        if late:
            self.addCleanup(end_process, int(late[1]))
        else:
            self.assertEqual(loading.returncode, 0, loading.stderr)
        deadline = time.monotonic() + 30
        while late and self.call("status").returncode and time.monotonic() < deadline:
            time.sleep(0.2)
        self.threads = [f"t-{index}" for index in range(len(profile["threads"]))]

    def assert_self_weights(self, expected, scale=1):
        leaves = Counter()
        for stack, weight in expected.items():
            leaves[stack.rpartition(";")[2]] += weight
        found = Counter()
        for thread in self.threads:  # one by one, since the reader drops the weights of threads that it merges
            answer = self.ask("thread", "functions", "--thread", thread, "--include-idle", "--limit", "0", "--json")
            for row in json.loads(answer)["functions"]:
                found[row["nameWithLibrary"]] += round(row["selfSamples"] * scale)
        self.assertEqual(found, leaves)

    def test_samples(self):
        self.load(trace("cpu"))
        self.assert_self_weights(folded(trace("cpu"), "-p", "wall", "--weight", "time"), scale=1000)

    def test_bytes_collections_and_the_heap(self):
        self.load(trace("gc"), "-p", "alloc")
        self.assert_self_weights(folded(trace("gc"), "-p", "alloc"))
        groups = json.loads(self.ask("thread", "markers", "--thread", "t-0", "--json"))["byType"]
        self.assertEqual({group["markerName"]: group["count"] for group in groups},
                         {"Collection": len(gc_rows(trace("gc")))})
        self.assertEqual([row["name"] for row in json.loads(self.ask("counter", "list", "--json"))["counters"]],
                         ["Managed heap"])

    def test_totals_without_times(self):
        source = self.write("in.folded", "main;parse 7\nmain;print 3\nmain 2\n")
        self.load(source)
        self.assert_self_weights(folded(source))
