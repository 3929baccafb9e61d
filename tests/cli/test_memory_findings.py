"""The findings `allocation`, `gc-pauses`, `heap-growth` and `native-growth`."""
import shlex

import support
from builders import clr, managed_heap
from builders.event import Event, pack, utf16
from builders.nettrace import DOUBLE, OBJECT, STRING, Recording
from support import run
from test_suspensions import report

MB = 1_000_000
ALARMS = {"gc-pauses", "heap-growth", "native-growth"}


def findings(trace, *options):
    return {each["kind"]: each for each in report("summary", trace, *options)["findings"]}


def alarms(trace, *options):
    return ALARMS & set(findings(trace, *options))


def planted(name):
    return support.trace(f"planted-{name}")


def printed(name, key):
    lines = planted(name).with_name(f"planted-{name}.printed.txt").read_text().split()
    return float(dict(line.split("=") for line in lines)[key])


def counters(**series):
    """The script of event counters, each with a reading a second."""
    fields = (("", (OBJECT, (("Payload", (OBJECT, (("Name", STRING), ("Mean", DOUBLE)))),))),)
    return [(second * 1000, Event("System.Runtime", 3, 0, (utf16(name.replace("_", "-")), pack("d", value)),
                                  "EventCounters", fields), {})
            for second, values in enumerate(zip(*series.values())) for name, value in zip(series, values)]


def snapshot(ms, number, cache_bytes):
    events = [clr.gc_start(number, 2, clr.INDUCED), clr.bulk_type({1: "Cache"}),
              managed_heap.objects((0x100, cache_bytes, 1, 0)), managed_heap.roots((0x100, managed_heap.HANDLE)),
              clr.gc_end(number, 2)]
    return [(ms + index, event, {}) for index, event in enumerate(events)]


class PlantedProblems(support.TestCase):
    def only_alarm(self, name, kind):
        found = findings(planted(name))
        self.assertEqual(ALARMS & set(found), {kind})
        self.assertEqual(next(iter(found)), kind)
        return found[kind]

    def shown_by(self, finding):
        return run(*shlex.split(finding["command"])[1:]).stdout

    def assert_rate(self, name, finding):
        growth, = (each for each in report("gc", planted(name))["findings"] if each["kind"] == finding["kind"])
        self.assertEqual(finding["bytes"], growth["after_bytes"] - growth["before_bytes"])
        self.assertAlmostEqual(growth["bytes_per_second"] / printed(name, "kept_bytes_per_second"), 1, delta=0.1)

    def test_induced_collections_name_their_caller(self):
        finding = self.only_alarm("induced-collections", "gc-pauses")
        self.assertIn("40 were induced (543 ms), by Planted.Janitor.TidyUp.", finding["message"])
        self.assertAlmostEqual(finding["time_ms"] / printed("induced-collections", "paused_ms"), 1, delta=0.05)
        self.assertIn("Janitor.TidyUp", self.shown_by(finding))

    def test_large_objects_name_their_allocator(self):
        finding = self.only_alarm("large-objects", "gc-pauses")
        self.assertIn("30 were set off by large objects (224 ms), from Planted.Uploads.Buffer.", finding["message"])
        self.assertIn("Uploads.Buffer", self.shown_by(finding))

    def test_other_pauses_name_the_largest_allocator(self):
        finding = self.only_alarm("survivors", "gc-pauses")
        self.assertEqual(finding["function"], "Planted.RecentQuotes.Refresh")
        self.assertEqual(finding["time_ms"], report("gc", planted("survivors"))["processes"][0]["pause_ms"])

    def test_a_leak_names_what_stays_and_not_the_garbage(self):
        finding = self.only_alarm("heap-leak", "heap-growth")
        self.assertIn("Planted.SessionStore.Remember, above all System.Byte[]", finding["message"])
        self.assertIn("SessionStore.Remember", self.shown_by(finding))
        self.assert_rate("heap-leak", finding)

    def test_a_native_leak_has_its_rate(self):
        finding = self.only_alarm("native-leak", "native-growth")
        self.assertIn("outside the managed heap", self.shown_by(finding))
        self.assert_rate("native-leak", finding)

    def test_a_cache_that_fills_is_no_alarm(self):
        self.assertEqual(alarms(planted("warm-cache")), set())

    def test_allocation_names_the_method_and_the_type(self):
        finding = findings(planted("warm-cache"))["allocation"]
        self.assertIn("Planted.MemoryLoad.FormatPage allocates 83%, above all System.Char[].", finding["message"])
        self.assertAlmostEqual(finding["bytes"] / printed("warm-cache", "allocated_bytes"), 1, delta=0.05)
        self.assertIn("MemoryLoad.FormatPage", self.shown_by(finding))

    def test_a_stored_profile_has_the_same_allocation(self):
        stored = self.write("alloc.pb.gz", b"")
        run("convert", planted("warm-cache"), "-p", "alloc", "-o", stored)
        ours, theirs = findings(planted("warm-cache"))["allocation"], findings(stored)["allocation"]
        self.assertEqual((theirs["bytes"], theirs["function"]), (ours["bytes"], ours["function"]))

    def test_a_small_program_has_nothing_on_memory(self):
        self.assertFalse((ALARMS | {"allocation"}) & set(findings(planted("quick-start"))))

    def test_the_collection_of_a_snapshot_is_no_alarm(self):
        self.assertEqual(alarms(support.trace("leak-dump")), set())


class Shapes(support.TestCase):
    def trace(self, script):
        trace = Recording()
        trace.play(script)
        return self.write("trace", trace.bytes())

    def heap(self, megabytes, every=1000, then=()):
        """A collection for each size, which is a full one if the heap shrinks."""
        script = []
        for index, size in enumerate(megabytes):
            generation = 2 if index and size < megabytes[index - 1] else 1
            script += clr.collection(index * every, index + 1, generation, after=(0, 0, size * MB, 0, 0))
        return self.trace([*script, *then])

    def pauses(self, count, length, reason=clr.ALLOC_SMALL):
        """Over ten seconds."""
        script = [step for index in range(count)
                  for step in clr.collection(index * 9000 // count, index + 1, reason=reason, length=length)]
        return self.trace([*script, *clr.collection(10_000, count + 1)])

    def test_steady_growth_has_its_rate(self):
        self.assertIn("by 2.0 MB a second, from 26.0 MB to 44.0 MB in the last 9.00 s",
                      findings(self.heap(range(20, 46, 2)))["heap-growth"]["message"])

    def test_a_leak_shows_under_a_sawtooth(self):
        self.assertEqual(alarms(self.heap([20 + 2 * step + 10 * (step % 3) for step in range(25)])), {"heap-growth"})

    def test_what_is_no_leak(self):
        shapes = {
            "a sawtooth": [20, 40, 60] * 5,
            "one tooth after a full collection": [70, 20, *range(25, 75, 5)],
            "warm-up": [10, 30, 45, 55, 60, 63, 64, 65, 65, 65, 65, 65],
            "one step": [20] * 6 + [80] * 6,
            "a rise that is given back": [*range(20, 120, 10), 20],
            "a small part of a large heap": range(1000, 1012),
        }
        for name, sizes in shapes.items():
            with self.subTest(name):
                self.assertEqual(alarms(self.heap(sizes)), set())

    def test_growth_must_last(self):
        self.assertEqual(alarms(self.heap(range(20, 80, 10), every=300)), set())
        self.assertEqual(alarms(self.heap(range(20, 80, 10), then=clr.pause(30_000, 30_001, 30_002))), set())

    def test_counters_alone_show_a_growing_heap(self):
        trace = self.trace(counters(gen_2_size=range(20 * MB, 46 * MB, 2 * MB), loh_size=[MB] * 13))
        self.assertIn("by 2.0 MB a second, from 27.0 MB to 45.0 MB", findings(trace)["heap-growth"]["message"])

    def test_two_snapshots_name_the_type_that_grew(self):
        trace = self.trace(snapshot(1, 1, 10 * MB) + snapshot(1000, 2, 30 * MB))
        self.assertIn("from 10 MB to 30 MB between its snapshots. 20 MB of that is Cache.",
                      findings(trace)["heap-growth"]["message"])
        self.assertEqual(alarms(self.trace(snapshot(1, 1, 10 * MB) + snapshot(1000, 2, 11 * MB))), set())

    def test_the_recorders_readings_stand_in_for_counters(self):
        script = []
        for second, resident in enumerate([*range(100 * MB, 152 * MB, 4 * MB), 0]):
            script.append((second * 1000, Event("Tracemill", 7, 1, (pack("QQQ", 0, resident, 0),), "ProcessUsage"), {}))
            script += clr.collection(second * 1000, second + 1, after=(0, 0, 20 * MB, 0, 0))
        self.assertIn("by 4.0 MB a second, from 92.0 MB to 128.0 MB",
                      findings(self.trace(script))["native-growth"]["message"])

    def test_what_explains_a_growing_process(self):
        growing = {"working_set": range(100, 139, 3), "gc_heap_size": [5] * 13}
        compiling = {**growing, "methods_jitted_count": range(300, 4200, 300)}
        self.assertEqual(alarms(self.trace(counters(**growing))), {"native-growth"})
        self.assertEqual(alarms(self.trace(counters(**{**growing, "gc_heap_size": range(5, 44, 3)}))), set())
        self.assertEqual(alarms(self.trace(counters(**compiling))), set())
        loading = self.trace(counters(**compiling, assembly_count=range(50, 700, 50)))
        self.assertIn("450 assemblies were loaded", findings(loading)["native-growth"]["message"])

    def test_when_pauses_are_an_alarm(self):
        for count, length, reason, is_alarm in ((30, 20, clr.ALLOC_SMALL, False), (30, 40, clr.ALLOC_SMALL, True),
                                                (30, 20, clr.INDUCED, True), (2, 150, clr.INDUCED, False),
                                                (1, 250, clr.ALLOC_SMALL, True)):
            with self.subTest(count=count, length=length, reason=reason):
                self.assertEqual("gc-pauses" in alarms(self.pauses(count, length, reason)), is_alarm)
