"""The `live` profile: sampled allocations, followed through collections."""
import re

from builders import clr, etl
from builders.event import Event, pack, utf16
from support import TestCase, folded, gc_rows, info, printed, run, trace, weight_under

LIVE = ("-p", "live", "--names", "short")
SESSIONS = "Shop.Leak.Remember;[type] Shop.Session"
PROFILER = "ETWClrProfiler"


def ending(stacks, end):
    return sum(value for stack, value in stacks.items() if stack.endswith(end))


def by_type(path, *args):
    return {stack.rpartition("[type] ")[2]: value for stack, value in folded(path, *LIVE, *args).items()}


def tick(name, address):
    return clr.allocation_tick(100_000, name, address=address, type_id=address)


def survived(*addresses):
    rows = [part for address in addresses for part in (address, pack("Q", 24))]
    return Event(clr.RUNTIME, 21, 0, (pack("II", 0, len(addresses)), clr.INSTANCE, *rows))


def moved(old, new):
    return Event(clr.RUNTIME, 22, 0, (pack("II", 0, 1), clr.INSTANCE, old, new, pack("Q", 24)))


class Workload(TestCase):
    def check_leak(self, name):
        leaked = 80 * int(re.search(r"live_sessions=(\d+)", printed(name))[1])
        stacks = folded(trace(name), *LIVE)
        self.assertAlmostEqual(ending(stacks, SESSIONS), leaked, delta=0.2 * leaked)
        self.assertLess(weight_under(stacks, "Shop.Scratch"), 0.02 * leaked)
        self.assertGreater(weight_under(folded(trace(name), "-p", "alloc"), "Shop.Scratch"), 5 * leaked)

    def test_finds_the_leak_under_workstation_gc(self):
        self.check_leak("leak")

    def test_finds_the_leak_under_server_gc(self):
        self.check_leak("leak-server")

    def test_finds_the_leak_from_sampled_objects(self):
        self.check_leak("leak-sampled")

    def test_to_gives_the_sessions_that_had_survived_by_then_and_no_garbage(self):
        rows = gc_rows(trace("leak"))
        last, following = rows[len(rows) // 2 - 1], rows[len(rows) // 2]
        alive = folded(trace("leak"), *LIVE, "--to", f"{float(following['start_ms']) - 5:.0f}ms")
        allocated = folded(trace("leak"), "-p", "alloc", "--names", "short", "--to", f"{last['start_ms']}ms")
        small_objects = int(last["gen1_after_bytes"]) + int(last["gen2_after_bytes"])
        self.assertAlmostEqual(ending(alive, SESSIONS), small_objects, delta=0.1 * small_objects)
        self.assertTrue(0 < ending(alive, SESSIONS) < 0.8 * ending(folded(trace("leak"), *LIVE), SESSIONS))
        self.assertLess(ending(alive, "Shop.Scratch"), 0.01 * ending(allocated, "Shop.Scratch"))

    def test_without_movement_events_refuses_and_says_how_to_record_them(self):
        for name in ("gc", "gc-server", "alloc-random"):
            with self.subTest(name):
                result = run("convert", trace(name), *LIVE, "-o", self.tmp / "out.folded", status=1)
                self.assertIn("tracemill record PID -p live", result.stderr)
                self.assertFalse((self.tmp / "out.folded").exists())


class Drip(TestCase):
    """A leak beside a regular loop of garbage, against the bytes that the program counted."""

    def measured(self, name, key):
        return int(re.search(rf"{key}=(\d+)", printed(name))[1])

    def test_random_samples_find_the_leak_and_not_the_uncollected_garbage(self):
        stacks, leaked = folded(trace("drip"), *LIVE), self.measured("drip", "remember_bytes")
        self.assertAlmostEqual(weight_under(stacks, "Drip.Remember"), leaked, delta=0.2 * leaked)
        self.assertLess(weight_under(stacks, "Drip.Churn"), 0.04 * leaked)

    def test_what_ticks_miss_of_the_leak_is_unsampled(self):
        stacks, leaked = folded(trace("drip-ticks"), *LIVE), self.measured("drip-ticks", "remember_bytes")
        self.assertAlmostEqual(weight_under(stacks, "Drip.Remember") + stacks["[unsampled]"], leaked,
                               delta=0.1 * leaked)
        self.assertLess(weight_under(stacks, "Drip.Churn"), 0.04 * leaked)
        is_notable = stacks["[unsampled]"] >= 0.25 * stacks.total()
        self.assertEqual("[unsampled]" in run("top", trace("drip-ticks"), *LIVE).stderr, is_notable)

    def test_unsampled_is_no_large_object(self):
        self.assertNotIn("[unsampled]", folded(trace("drip-ticks"), *LIVE, "--large"))

    def test_objects_are_counted_without_bias(self):
        for name in ("drip", "drip-ticks"):
            with self.subTest(name):
                counts = folded(trace(name), "-p", "alloc", "--weight", "count", "--names", "short")
                arrays = self.measured(name, "middling_arrays")
                self.assertAlmostEqual(ending(counts, "Drip.Middling;[type] System.Byte[]"), arrays, delta=0.1 * arrays)


class Runtime(TestCase):
    def test_background_collection_follows_a_foreground_move(self):
        log = etl.Recording().add(1, tick("Old", 0x1000), tick("Dead", 0x2000))
        log.add(2, clr.gc_start(1, 1), survived(0x1000, 0x2000), clr.gc_end(1, 1))
        log.add(3, clr.gc_start(2, 1), survived(0x1000, 0x2000), clr.gc_end(2, 1))
        log.add(10, clr.gc_start(3, 2, kind=clr.BACKGROUND))
        log.add(11, tick("Moved", 0x3000), tick("Brief", 0x4000))
        log.add(12, clr.gc_start(4, 0, kind=clr.FOREGROUND), moved(0x3000, 0x5000), clr.gc_end(4, 0))
        log.add(13, tick("New", 0x6000))
        log.add(20, survived(0x1000, 0x5000), clr.gc_end(3, 2))
        log.add(30, clr.gc_start(5, 2), survived(0x2000, 0x5000), clr.gc_end(5, 2))
        path = self.write("a.etl", log.bytes())
        self.assertEqual(set(by_type(path, "--to", "15ms")), {"Old", "Dead", "Moved"})
        self.assertEqual(set(by_type(path, "--to", "25ms")), {"Old", "Moved"})
        self.assertEqual(by_type(path), {"Moved": 100_000})

    def test_what_a_background_collection_saw_allocated_counts_once_a_later_one_finds_it(self):
        log = etl.Recording().add(1, tick("Old", 0x1000)).add(10, clr.gc_start(1, 2, kind=clr.BACKGROUND))
        log.add(11, tick("Kept", 0x2000), tick("Unswept", 0x3000), tick("Swept", 0x4000))
        log.add(15, survived(0x1000, 0x2000, 0x3000)).add(16, tick("Late", 0x5000)).add(20, clr.gc_end(1, 2))
        log.add(30, clr.gc_start(2, 2), survived(0x1000, 0x2000, 0x4000, 0x5000), clr.gc_end(2, 2))
        path = self.write("a.etl", log.bytes())
        self.assertEqual(set(by_type(path, "--to", "25ms")), {"Old"})
        self.assertEqual(set(by_type(path)), {"Old", "Kept", "Late"})

    def test_a_survivor_in_the_place_of_what_a_background_collection_freed_does_not_revive_it(self):
        log = etl.Recording().add(10, clr.gc_start(1, 2, kind=clr.BACKGROUND))
        log.add(11, tick("Freed", 0x10000), tick("Dead", 0x20000), tick("Kept", 0x30000))
        log.add(12, clr.suspend_begin(clr.SUSPEND_FOR_GC_PREP))
        log.add(13, tick("InItsPlace", 0x10100), tick("InFreshMemory", 0x30100))
        log.add(14, clr.gc_start(2, 0, kind=clr.FOREGROUND), survived(0x10000, 0x10100, 0x30000, 0x30100),
                clr.gc_end(2, 0))
        self.assertEqual(set(by_type(self.write("a.etl", log.bytes()))), {"Kept", "InItsPlace", "InFreshMemory"})

    def test_a_foreground_collection_may_move_what_a_background_one_has_reported(self):
        log = etl.Recording().add(1, tick("Kept", 0x1000), tick("Dead", 0x2000))
        log.add(10, clr.gc_start(1, 2, kind=clr.BACKGROUND)).add(15, survived(0x1000))
        log.add(16, clr.gc_start(2, 0, kind=clr.FOREGROUND), moved(0x1000, 0x5000), clr.gc_end(2, 0))
        self.assertEqual(set(by_type(self.write("a.etl", log.add(20, clr.gc_end(1, 2)).bytes()))), {"Kept"})

    def test_one_collection_without_movement_events_is_enough_to_refuse(self):
        log = etl.Recording().add(1, tick("Kept", 0x1000))
        for number in range(1, 6):
            log.add(10 * number, clr.gc_start(number, 2), *[survived(0x1000)] * (number != 4), clr.gc_end(number, 2),
                    clr.heap_stats((0, 0, 24, 0, 0), (0, 0, 24, 0, 0)))
        path = self.write("a.etl", log.bytes())
        self.assertEqual(by_type(path, "--to", "35ms"), {"Kept": 100_000})
        self.assertIn("DotNetAlloc", run("convert", path, *LIVE, "-f", "folded", "-o", "-", status=1).stderr)

    def test_a_collection_touches_only_its_own_process(self):
        log = etl.Recording().add(0, etl.process(200, "other.exe"), etl.thread(200, 201))
        log.add(1, tick("Kept", 0x1000), tick("Dead", 0x2000)).add(2, tick("Other", 0x2000), pid=200, tid=201)
        log.add(3, clr.gc_start(1, 2), survived(0x1000), clr.gc_end(1, 2))
        log.add(4, clr.gc_start(1, 2), survived(0x2000), clr.gc_end(1, 2), pid=200, tid=201)
        self.assertEqual(set(by_type(self.write("a.etl", log.bytes()))), {"Kept", "Other"})

    def test_lost_events_give_a_warning(self):
        log = etl.Recording(events_lost=3).add(1, tick("Kept", 0x1000))
        path = self.write("a.etl", log.add(2, clr.gc_start(1, 0), survived(0x1000), clr.gc_end(1, 0)).bytes())
        self.assertIn("lost", run("convert", path, *LIVE, "-f", "folded", "-o", "-").stderr)

    def test_without_a_collection_nothing_is_known_to_be_alive(self):
        self.assertNotIn("live", info(trace("waits"))["profiles"])
        self.assertIn("no collection", run("top", trace("waits"), *LIVE, status=1).stderr)

    def test_large_objects_wait_for_a_full_collection(self):
        large = clr.allocation_tick(5_000_000, "Large", clr.LARGE, address=0x900000, size=5_000_000)
        log = etl.Recording().add(1, tick("Kept", 0x1000), large)
        log.add(2, clr.gc_start(1, 0), survived(0x1000), clr.gc_end(1, 0))
        log.add(30, clr.gc_start(2, 2), survived(0x1000, 0x900000), clr.gc_end(2, 2))
        path = self.write("a.etl", log.bytes())
        self.assertEqual(set(by_type(path, "--to", "10ms")), {"Kept"})
        self.assertIn("leaves out 5.0 MB", run("top", path, *LIVE, "--to", "10ms").stderr)
        self.assertEqual(set(by_type(path)), {"Kept", "Large"})
        self.assertNotIn("leaves out", run("top", path, *LIVE).stderr)

    def test_ticks_stand_for_no_more_than_survived(self):
        log = etl.Recording().add(1, *[tick("Kept", 0x1000 + 32 * index) for index in range(100)])
        sizes = (0, 2400, 0, 0, 0)
        log.add(2, clr.gc_start(1, 0), survived(*[0x1000 + 32 * index for index in range(100)]),
                clr.global_history(), clr.heap_history((10**7, 0, 0, 0, 0), sizes),
                clr.gc_end(1, 0), clr.heap_stats(sizes, (2400, 0, 0, 0, 0)))
        self.assertEqual(by_type(self.write("a.etl", log.bytes())), {"Kept": 2400})


class Profiler(TestCase):
    def allocations(self, pointer_size=8):
        log = etl.Recording(pointer_size)
        for number, name in enumerate(("Moved", "Pinned", "Dead", "Far"), 1):
            log.add(number, Event(PROFILER, 1, 0, (pack("QIIQ", number, 0x02000001, 0, 7), utf16(name))))
            log.add(number, Event(PROFILER, 10, 0, (pack("QQQQ", 0x1000 * number + 8, number, 24, 1000 * number),)),
                    stack=[f"App.Make{name}"])
        return log.rundown()

    def collect(self, log, ms, generation, *events):
        log.add(ms, Event(PROFILER, 20, 0, (pack("III", ms, generation, 0),)), *events,
                Event(PROFILER, 21, 0, (pack("I", ms),)))

    def test_objects_are_followed_by_the_profilers_own_ranges(self):
        for pointer_size in (4, 8):
            with self.subTest(pointer_size):
                log = self.allocations(pointer_size)
                self.collect(log, 10, 0,
                             Event(PROFILER, 22, 0, (pack("I", 2), 0x1000, 0x4000, 0x8000, 0x9000, pack("II", 32, 32))),
                             Event(PROFILER, 23, 0, (pack("I", 1), 0x2000, pack("I", 32))))
                self.collect(log, 20, 2, Event(PROFILER, 23, 0, (pack("I", 2), 0x4000, 0x8008, pack("II", 32, 24))))
                path = self.write("a.etl", log.bytes())
                self.assertEqual(by_type(path, "--to", "15ms"), {"Moved": 1000, "Pinned": 2000, "Far": 4000})
                self.assertEqual(folded(path, *LIVE), {"App.MakeMoved;[type] Moved": 1000})

    def test_refuses_when_only_the_runtime_reports_collections(self):
        path = self.write("a.etl", self.allocations().play(clr.collection(10, 1)).bytes())
        self.assertIn("collection", run("convert", path, *LIVE, "-f", "folded", "-o", "-", status=1).stderr)
