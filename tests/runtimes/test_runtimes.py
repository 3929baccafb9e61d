"""Records tests/programs/answers on each runtime, and compares tracemill's default answers with what it printed.

The recordings need a quiet machine, so these tests run one at a time, apart from those of tests/cli.
TRACEMILL_RECORDINGS names a folder in which recordings are kept. One that is there already is only checked.
"""
import os
from pathlib import Path

import recording
import support
from checking import RuntimeTest, disturbance, named, on_each_runtime, profile, report, under

KEPT = os.environ.get("TRACEMILL_RECORDINGS")
# The other scenarios count bytes and collections, which a busy machine does not change.
TIMED = ("cpu", "latency", "service", "locks", "starvation")


def scenario(name):
    """Makes a test of a check that takes a recording's path and what the program printed."""
    return lambda check: lambda self: self.record_and_check(name, check)


class Answers(RuntimeTest):
    def record_and_check(self, name, check):
        path = Path(KEPT or self.tmp).resolve() / f"{name}-{self.version}.nettrace"
        if path.exists():
            return check(self, path, recording.read_printed(path))
        recording.need_runtime(self.version)

        def record():
            recording.record(name, self.version, path)
            return disturbance(recording.read_printed(path)) if name in TIMED else None

        self.attempt(record, lambda: check(self, path, recording.read_printed(path)))

    @scenario("cpu")
    def test_cpu(self, path, printed):
        true_ms, stacks = named(printed, "cpu_ms"), profile(path, "cpu", "time")
        total, true_total = sum(stacks.values()), sum(true_ms.values())
        ours = {method: under(stacks, method) for method in true_ms}
        elsewhere = 1 - sum(ours.values()) / total
        errors = sum(abs(ours[method] / total - true_ms[method] / true_total) for method in true_ms)
        self.assertLessEqual((elsewhere + errors) / 2, 0.08, f"is misplaced: {ours} of {total} ms, truly {true_ms}")
        self.assert_near("the time of the work", sum(ours.values()), true_total, 0.25)
        self.assertLess(under(stacks, r"Waiter\w+"), 0.02 * total, "threads that only wait have cpu")
        self.assertFalse(report("threads", path)["thread_pool"]["starvation"], "a healthy pool is called starved")

    def check_requests(self, path, printed, route_format):
        routes = {row["route"]: row for row in report("requests", path)["routes"]}
        true_ms = named(printed, "request_ms")
        self.assertEqual(set(routes), set(map(route_format.format, true_ms)))
        for route, count in named(printed, "requests").items():
            row = routes[route_format.format(route)]
            self.assertEqual(row["count"], count)
            self.assert_near(route, row["total_ms"], true_ms[route], 0.08)

        stacks, elapsed = profile(path, "latency", "time"), named(printed, "elapsed_ms")
        self.assert_near("latency", sum(stacks.values()), sum(true_ms.values()), 0.08)
        leaves = {"AwaitPrice": "[await]", "CallStock": "[http] 127.0.0.1:", "BlockOnLedger": "[blocked]"}
        for method, leaf in leaves.items():
            self.assert_near(f"{leaf} under {method}", under(stacks, method, leaf), elapsed[method], 0.15)
        running = under(stacks, "ComputeTotal") - under(stacks, "ComputeTotal", "[blocked]")
        self.assert_near("running in ComputeTotal", running, elapsed["ComputeTotal"], 0.15)
        # These run after an await, so only a logical stack has their callers.
        for caller, method in (("Quote", "ComputeTotal"), ("Order", "BlockOnLedger")):
            self.assert_near(f"{method} under {caller}", under(stacks, caller, method), elapsed[method], 0.15)
        self.assertEqual([stack for stack in stacks if "DispatchContinuations" in stack], [])

    @scenario("latency")
    def test_latency_of_spans(self, path, printed):
        self.check_requests(path, printed, "{}")

    @scenario("service")
    def test_latency_of_a_web_service(self, path, printed):
        self.check_requests(path, printed, "GET /{}/{{item}}")

    @scenario("locks")
    def test_locks(self, path, printed):
        true_ms = named(printed, "elapsed_ms")
        waited, waits = profile(path, "contention", "time"), profile(path, "contention", "count")
        for method in true_ms:
            self.assert_near(f"the wait of {method}", under(waited, method), true_ms[method], 0.1)
            self.assertEqual(under(waits, method), printed["waits_for_each_lock"], method)
        if self.major < 8:
            self.assertIn(".NET 8", support.run("top", path, "-p", "lock-holders").stderr)
            self.assertEqual(under(profile(path, "lock-holders", "time"), r"\w+"), 0, "an owner is guessed")
            return
        held = profile(path, "lock-holders", "time")
        for lock in ("Ledger", "Catalog"):
            self.assert_near(f"the wait for Hold{lock}", under(held, "Hold" + lock), true_ms["Want" + lock], 0.15)
        self.assertEqual(under(held, "Bystander"), 0)

    @scenario("starvation")
    def test_starvation(self, path, printed):
        pool, true_ms = report("threads", path)["thread_pool"], named(printed, "elapsed_ms")
        self.assertTrue(pool["starvation"])
        self.assert_near("the blocked time", pool["blocked_ms"], sum(true_ms.values()), 0.1)
        blockers = {row["name"]: row["blocked_ms"] for row in pool["blockers"]}
        for method in true_ms:
            self.assert_near(f"the blocked time of {method}", under(blockers, method), true_ms[method], 0.1)

    # The margins for sampled allocations are at least five standard deviations.
    @scenario("alloc")
    def test_alloc(self, path, printed):
        sizes, counts = profile(path, "alloc", "bytes"), profile(path, "alloc", "count")
        true_bytes, true_counts = named(printed, "bytes"), named(printed, "objects")
        self.assert_near("all bytes", sum(sizes.values()), sum(true_bytes.values()), 0.06)
        for method, type_name in {"MakeEntries": "Entry", "MakeRows": "[]", "MakeImages": "[]"}.items():
            self.assert_near(f"the bytes of {method}", under(sizes, method, type_name), true_bytes[method], 0.1)
            # The ticks of .NET 6 do not give the size of an object.
            if self.major > 6:
                self.assert_near(f"the objects of {method}", under(counts, method), true_counts[method], 0.1)

    @scenario("live")
    def test_live(self, path, printed):
        alive = profile(path, "live", "bytes")
        self.assert_near("all that is alive", sum(alive.values()), printed["heap_growth_bytes"], 0.12)
        for method, kept in named(printed, "bytes").items():
            self.assert_near(f"what {method} keeps", under(alive, method), kept, 0.2)
        # What a background collection freed is partly estimated; see docs/gc.md#live.
        self.assertLess(under(alive, "Discard"), 0.02 * printed["heap_growth_bytes"], "garbage counts as alive")

    @scenario("gc")
    def test_gc(self, path, printed):
        rows = support.gc_rows(path)
        for generation, count in named(printed, "collections_of_at_least").items():
            self.assertEqual(sum(int(row["generation"]) >= int(generation) for row in rows), count, generation)
        self.assertEqual(len(support.gc_rows(path, "--reason", "induced")), printed["induced"])
        self.assert_near("the last heap", int(rows[-1]["heap_after_bytes"]), printed["last_heap_bytes"], 0.02)
        allocated = sum(int(row["allocated_bytes"]) for row in rows[1:])
        self.assert_near("the allocated bytes", allocated, printed["allocated_bytes"], 0.03)
        process, = report("gc", path)["processes"]
        self.assertEqual(process["collections"], len(rows))
        if "paused_ms" in printed:
            self.assert_near("the total pause", process["pause_ms"], printed["paused_ms"], 0.1)


load_tests = on_each_runtime(Answers)
