"""Whether a managed snapshot is the whole heap, what its types are called, and which static field holds an object."""
import json
import random
import re
import subprocess
from collections import Counter

from builders import clr, etl, managed_heap, nettrace
from builders.managed_heap import HANDLE, STACK, gcdump
from builders.event import Event, pack
from support import TESTDATA, TestCase, corpus, folded, info, need, run, third_party, trace

STATICS = (TESTDATA / "statics.gcdump.zst", trace("statics"))
ROOT = "[.NET Roots]"
LIMIT = 10_000_000
CONTAINERS = {"nettrace": nettrace.Recording, "etl": etl.Recording, "etl32": lambda: etl.Recording(pointer_size=4)}

TYPES = clr.bulk_type({1: "System.Object[]", 2: "Cache", 3: "Item"})
# A handle holds the runtime's array of static fields, which leads to a cache of two items. A thread is using one.
DUMP = {"start": clr.gc_start(1, 2, clr.INDUCED), "types": TYPES, "fields": managed_heap.static_fields(cache=0x200),
        "objects": managed_heap.objects((0x100, 1000, 1, 1), (0x200, 100, 2, 2), (0x300, 10, 3, 0)),
        "more objects": managed_heap.objects((0x400, 10, 3, 0), index=1),
        "references": managed_heap.references(0x200, 0x300, 0x400),
        "roots": managed_heap.roots((0x100, HANDLE)), "more roots": managed_heap.roots((0x400, STACK), index=1),
        "end": clr.gc_end(1, 2)}


def recording(container, events):
    built = CONTAINERS[container]()
    for ms, event in enumerate(events, 1):
        built.add(ms, event)
    return built.bytes()


def dump_without(*names):
    return [event for name, event in DUMP.items() if name not in names]


def holders(path, type_name):
    """How many objects of a type each root holds; the groups above a root are left out."""
    found = Counter()
    for stack, count in folded(path, "-p", "retained", "--weight", "count").items():
        frames = stack.split(";")
        if frames[-1] == type_name:
            found[[frame for frame in frames if frame.startswith("[")][-1]] += count
    return found


class Wholeness(TestCase):
    def assert_whole(self, path):
        result = run("heap", path, "--json", "--strict")
        self.assertNotIn("snapshot", result.stderr)
        self.assertIsNone(json.loads(result.stdout)["heaps"][0]["incomplete"])

    def assert_lacks(self, path, word, *phrases):
        result = run("heap", path, "--json")
        heap = json.loads(result.stdout)["heaps"][0]
        self.assertEqual((heap["incomplete"], heap["snapshots"][-1]["incomplete"]), (word, word))
        for phrase in ("warning", *phrases):
            self.assertIn(phrase, result.stderr)
        output = self.tmp / "out.folded"
        self.assertIn("--strict", run("convert", path, "-p", "retained", "-o", output, "--strict", status=1).stderr)
        self.assertFalse(output.exists())
        return heap

    def test_real_whole_snapshots_are_not_doubted(self):
        for path in (*STATICS, TESTDATA / "leak.gcdump.zst", trace("leak-dump"), TESTDATA / "aot.gcdump.zst",
                     trace("aot-dump")):
            with self.subTest(path.name):
                self.assert_whole(path)

    def test_a_real_snapshot_of_mono_is_not_doubted(self):
        self.assert_whole(corpus("heapview-sample-monovm.gcdump"))

    def test_a_real_dump_that_stopped_at_ten_million_objects(self):
        self.assert_lacks(third_party("cases/capped.gcdump.xz"), "capped", "ten million", "0x1980001")

    def test_only_a_dump_that_ends_at_the_limit_stopped_there(self):
        nodes = [(ROOT, 0, [1]), ("Node", 24, [])]
        capped = self.write("capped.gcdump", gcdump(nodes, repeat_last=LIMIT - 1))
        self.assertRegex(run("heap", capped).stdout, "Incomplete +capped")
        self.assertTrue(info(capped)["truncated"])
        self.assert_whole(self.write("whole.gcdump", gcdump(nodes, repeat_last=LIMIT + 1)))

    def test_perfviews_log_tells_of_its_limit_and_of_unread_roots(self):
        nodes = [(ROOT, 0, [1]), ("Node", 24, [])]
        for log, word, advice in (("[WARNING, exceeded the maximum number of node allowed 9]", "capped", "/MaxNode"),
                                  ("[WARNING]: Exceeded max node count 10000000.", "capped", "0x1980001"),
                                  ("Continuing without complete root information", "lost", "/Freeze")):
            with self.subTest(log):
                self.assert_lacks(self.write("a.gcdump", gcdump(nodes, log)), word, advice)
        self.assert_whole(self.write("a.gcdump", gcdump(nodes, "Object count 1K less than 250K, Dumped all objects.")))

    def test_a_capped_dump_is_partial_in_a_batch(self):
        path = self.write("a.gcdump", gcdump([(ROOT, 0, [1]), ("Node", 24, [])], "Exceeded max node count"))
        run("batch", path, "-o", self.tmp / "out", status=None)
        self.assertIn('"partial"', (self.tmp / "out/manifest.jsonl").read_text())

    def test_a_thinned_dump_is_scaled_and_says_so(self):
        nodes = [(ROOT, 0, [1, 2, 3]), ("Rare", 100, []), ("Common", 24, []), ("Common", 24, [])]
        path = self.write("a.gcdump", gcdump(nodes, scales={"Common": 5000}))
        heap = self.assert_lacks(path, "thinned", "3 of about 10001 objects", "/MaxDumpCountK=21")
        self.assertEqual(heap["bytes"], 100 + 10_000 * 24)

    def test_a_dump_that_refers_to_objects_that_it_lacks(self):
        nodes = [(ROOT, 0, [1]), ("Node[]", 4024, range(2, 502)), *[("UNDEFINED", 0, [])] * 500]
        self.assert_lacks(self.write("a.gcdump", gcdump(nodes)), "lost", "500 more")

    def test_events_that_are_missing_from_a_dump(self):
        cases = {("more objects", "more roots", "end"): "cut", ("objects",): "lost", ("references",): "lost",
                 ("roots",): "lost"}
        for container in CONTAINERS:
            for missing, word in cases.items():
                with self.subTest(container, missing=missing):
                    self.assert_lacks(self.write("dump", recording(container, dump_without(*missing))), word)

    def test_a_dump_needs_no_events_of_its_collection(self):
        for container in CONTAINERS:
            self.assert_whole(self.write("dump", recording(container, dump_without())))
            self.assert_whole(self.write("dump", recording(container, dump_without("start", "end"))))

    def test_young_collections_around_the_one_that_record_forces_are_no_snapshots(self):
        ours = Event("Tracemill", 6, 1, (pack("QQQ", 0, 0, 0),), "ThreadClock")
        young = [clr.gc_start(2, 0), TYPES, managed_heap.objects((0x100, 5000, 3, 0)), clr.gc_end(2, 0)]
        for events, size in (([*young, *dump_without(), *young], 1120), (young, 5000)):
            path = self.write("dump", recording("nettrace", [ours, *events]))
            heap = json.loads(run("heap", path, "--json").stdout)["heaps"][0]
            self.assertEqual((heap["bytes"], len(heap["snapshots"])), (size, 1))

    def test_a_dump_whose_start_was_lost_is_not_added_to_the_one_before(self):
        path = self.write("dump", recording("nettrace", dump_without() + dump_without("start")))
        heap = json.loads(run("heap", path, "--json").stdout)["heaps"][0]
        self.assertEqual((heap["bytes"], len(heap["snapshots"])), (1120, 2))

    def test_no_cut_of_a_real_dump_passes_for_whole(self):
        data = subprocess.check_output([need("zstd"), "-dc", trace("statics")])
        whole, marks = folded(trace("statics"), "-p", "retained"), set()
        for size in range(1000, len(data), len(data) // 16):
            path = self.write("cut.nettrace", data[:size])
            result = run("heap", path, "--json", status=(0, 1))
            if not result.status:
                mark = json.loads(result.stdout)["heaps"][0]["incomplete"]
                marks.add(mark)
                if mark is None:
                    self.assertEqual(folded(path, "-p", "retained"), whole, size)
        self.assertEqual(marks, {"cut", None})


class TypeNames(TestCase):
    def test_perfviews_kinds_of_one_array_are_one_row(self):
        names = ("System.Byte[] (NoPtrs,ElemSize=1)", "System.Byte[] (Bytes > 1K,NoPtrs,ElemSize=1)",
                 "System.Object[] (Ptrs,ElemSize=8)", "System.Object[] (Bytes > 10K,Ptrs,ElemSize=8)")
        path = self.write("a.gcdump", gcdump([(ROOT, 0, [1, 2, 3, 4]), *((name, 100, []) for name in names)]))
        self.assertEqual(folded(path, "-p", "heap"), {"[type] System.Byte[]": 200, "[type] System.Object[]": 200})
        self.assertEqual(folded(path, "-p", "retained"), {"System.Byte[]": 200, "System.Object[]": 200})


class StaticFields(TestCase):
    def test_a_real_program_has_its_objects_under_their_fields(self):
        for path in STATICS:
            with self.subTest(path.name):
                # A local variable also leads to a hundred of the orders.
                self.assertEqual(holders(path, "Statics.Order"), {"[static var Orders]": 2000})
                self.assertEqual(holders(path, "Statics.Listener"), {"[static var Changed]": 400})
                self.assertEqual(holders(path, "Statics.Coupon"), {"[static var Coupons, SameCoupons]": 600})
                self.assertEqual(holders(path, "Statics.Visit"), {"[local vars]": 800})

    def test_the_leak_of_the_workload_is_under_its_field(self):
        for path in (TESTDATA / "leak.gcdump.zst", trace("leak-dump")):
            self.assertEqual(holders(path, "Shop.Session").most_common(1)[0][0], "[static var sessions]")

    def test_a_field_comes_before_the_runtimes_array_and_a_thread(self):
        for container in CONTAINERS:
            with self.subTest(container):
                self.assertEqual(folded(self.write("dump", recording(container, dump_without())), "-p", "retained"),
                                 {"[handles];System.Object[]": 1000, "[static var cache];Cache": 100,
                                  "[static var cache];Cache;Item": 20})

    def test_a_field_keeps_the_class_that_declares_it(self):
        fields = ("[static var Cache.Instance]", "[static var App.first]", "[static var App.second]")
        nodes = [(ROOT, 0, [1, 2, 3]), *((name, 0, [4 + i]) for i, name in enumerate(fields)), *[("Cache", 24, [])] * 3]
        self.assertEqual(holders(self.write("a.gcdump", gcdump(nodes)), "Cache"), dict.fromkeys(fields, 1))

    def test_many_fields_of_one_object_are_counted(self):
        nodes = [(ROOT, 0, range(2, 7)), ("Cache", 24, []), *((f"[static var {name}]", 0, [1]) for name in "edcba")]
        self.assertEqual(holders(self.write("a.gcdump", gcdump(nodes)), "Cache"),
                         {"[static var a, b, c, and 2 more]": 1})

    def test_random_heaps_give_each_object_to_the_only_field_that_reaches_it(self):
        chance, first, count = random.Random(3), 6, 40

        def pick(most):
            return chance.sample(range(first, first + count), chance.randint(0, most))

        for _ in range(25):
            nodes = [(ROOT, 0, [1, 2]), ("[local vars]", 0, pick(6)), ("[static vars]", 0, [3, 4, 5]),
                     *((f"[static var f{i}]", 0, pick(1)) for i in range(3)),
                     *((f"T{i}", 24, pick(2)) for i in range(first, first + count))]

            def reached(start):
                seen, pending = set(), [start]
                while pending:
                    new = set(nodes[pending.pop()][2]) - seen
                    seen |= new
                    pending += new
                return seen

            stacks = folded(self.write("a.gcdump", gcdump(nodes)), "-p", "retained")
            self.assertEqual(len(stacks), count)
            for stack in stacks:
                node = int(stack.rpartition("T")[2])
                fields = [f"f{i}" for i in range(3) if node in reached(3 + i)]
                named = re.findall(r"\bf\d", stack)
                self.assertEqual(stack.startswith("[static vars]"), bool(fields), stack)
                self.assertEqual(stack.startswith("[unreachable]"), node not in reached(0), stack)
                self.assertLessEqual(set(named), set(fields), stack)
                if len(fields) == 1:
                    self.assertEqual(named, fields, stack)
