"""Windows heap tracing and snapshots, and the `heap` command. All the files are written here: no real one is known."""
import json
import random
from collections import Counter

import support
from builders import etl, native_heap as native
from builders.event import pack
from support import run

NTDLL = 0x77000000
STACK = native.stack_part({1: [NTDLL + 1]})
BLOCKS = native.heap_part([(1, 100)])


def name(*offsets):
    """The folded form of a stack whose frames, leaf first, are these offsets into ntdll."""
    return ";".join(f"ntdll+0x{offset:x}" for offset in reversed(offsets))


def snapshot(blocks, **options):
    """Each block is (offsets into ntdll, size)."""
    ids = {stack: number for number, stack in enumerate(dict(blocks), 1)}
    stacks = native.stack_part({number: [NTDLL + offset for offset in stack] for stack, number in ids.items()})
    return native.snapshot(stacks, native.heap_part([(ids[stack], size) for stack, size in blocks]), **options)


def folded(path, *args):
    return support.folded(path, "--addresses", *args)


class Tracing(support.TestCase):
    def traced(self, *steps, pointer_size=8):
        """Each step, a ms after the last, is an event or (event, offset of its one frame)."""
        log = etl.Recording(pointer_size).add(0, native.create())
        for ms, step in enumerate(steps, 1):
            if isinstance(step, etl.Kernel):
                log.add(ms, step)
            else:
                log.add(ms, step[0]).walk(ms, [NTDLL + step[1]])
        return self.write("heap.etl", log.bytes())

    def test_a_freed_block_was_allocated_but_is_not_outstanding(self):
        for size in (4, 8):
            path = self.traced((native.allocate(16, 100), 1), (native.allocate(32, 7), 2), native.free(16),
                               native.free(999), pointer_size=size)
            self.assertEqual(folded(path, "-p", "alloc"), {name(1): 100, name(2): 7})
            for profile in ("heap", "live"):
                self.assertEqual(folded(path, "-p", profile), {name(2): 7})

    def test_a_reallocation_replaces_its_block(self):
        for address in (16, 64):
            path = self.traced((native.allocate(16, 100), 1), (native.reallocate(16, 100, address, 300), 2))
            self.assertEqual(folded(path, "-p", "heap"), {name(2): 300})
            self.assertEqual(folded(path, "-p", "alloc"), {name(1): 100, name(2): 300})

    def test_a_move_that_logged_its_own_allocation_and_free_counts_once(self):
        path = self.traced((native.allocate(16, 100), 1), (native.allocate(64, 300), 2), native.free(16),
                           (native.reallocate(16, 100, 64, 300), 2))
        self.assertEqual(folded(path, "-p", "alloc"), {name(1): 100, name(2): 300})
        self.assertEqual(folded(path, "-p", "heap"), {name(2): 300})

    def test_failed_calls_change_nothing(self):
        path = self.traced((native.allocate(16, 100), 1), (native.allocate(0, 5), 2),
                           (native.reallocate(16, 100, 0, 300), 3))
        self.assertEqual(folded(path, "-p", "heap"), {name(1): 100})

    def test_destroying_a_heap_frees_only_the_blocks_that_it_had(self):
        path = self.traced((native.allocate(16, 100), 1), (native.allocate(32, 7, heap=8), 2), native.destroy(),
                           native.create(), (native.allocate(48, 9), 3))
        self.assertEqual(folded(path, "-p", "heap"), {name(2): 7, name(3): 9})
        self.assertEqual(folded(path, "-p", "heap", "--to", "2.5ms"), {name(1): 100, name(2): 7})

    def test_another_process_does_not_free_the_block(self):
        log = etl.Recording().add(1, native.allocate(16, 100)).add(2, native.free(16), native.destroy(), pid=7, tid=8)
        self.assertEqual(sum(folded(self.write("two.etl", log.bytes()), "-p", "heap").values()), 100)

    def test_random_calls_agree_with_a_plain_model(self):
        chance, blocks, steps = random.Random(7), {}, []
        for _ in range(900):
            address, new = (16 * chance.randint(1, 80) for _ in range(2))
            size, site, heap = chance.randint(1, 999), chance.randint(1, 9), chance.choice((8, 24))
            if chance.random() < 0.01:
                steps.append(native.destroy(heap))
                blocks = {at: block for at, block in blocks.items() if block[2] != heap}
            elif address not in blocks:
                steps.append((native.allocate(address, size, heap), site))
                blocks[address] = site, size, heap
            elif new in blocks:
                steps.append(native.free(address, blocks.pop(address)[2]))
            else:
                _, old_size, heap = blocks.pop(address)
                steps.append((native.reallocate(address, old_size, new, size, heap), site))
                blocks[new] = site, size, heap
        model = sum((Counter({name(site): size}) for site, size, _ in blocks.values()), Counter())
        self.assertEqual(folded(self.traced(*steps), "-p", "heap"), model)


class SnapshotTest(support.TestCase):
    def log(self, *snapshots, file="heap.etl", pid=etl.PID):
        log = etl.Recording(buffer_size=65536)
        if pid != etl.PID:
            log.add(0, etl.process(pid, "app.exe"), etl.thread(pid, pid + 1), etl.image(pid, NTDLL, "C:\\ntdll.dll"))
        for ms, events in enumerate(snapshots, 1):
            log.add(ms, *events, pid=pid, tid=pid + 1)
        return self.write(file, log.bytes())


class Snapshots(SnapshotTest):
    def test_records_cross_chunks_of_any_size(self):
        stacks = [tuple(range(1, depth + 1)) for depth in (1, 7, 8, 9, 16, 191)]
        for size in (1, 13, 16384):
            path = self.log(snapshot([(stack, len(stack)) for stack in stacks] * 3, chunk_size=size))
            self.assertEqual(folded(path, "-p", "heap"), {name(*stack): 3 * len(stack) for stack in stacks})
        self.assertEqual(set(folded(path, "--weight", "count").values()), {3})

    def test_a_stack_of_the_greatest_depth_is_marked_as_truncated(self):
        stack = tuple(range(1, 193))
        self.assertEqual(folded(self.log(snapshot([(stack, 5)]))), {"[truncated];" + name(*stack): 5})

    def test_heaps_add_up_with_the_blocks_that_lack_a_stack(self):
        heaps = BLOCKS + native.heap_part([], handle=8) + native.heap_part([(1, 20), (0, 3), (77, 4)], handle=16)
        stacks = folded(self.log(native.snapshot(STACK, heaps)))
        self.assertEqual((stacks[name(1)], sum(stacks.values())), (120, 127))

    def test_the_last_of_several_is_taken_unless_one_is_chosen(self):
        path = self.log(*(snapshot([((n,), 10 * n)], number=n + 4) for n in (1, 2, 3)))
        self.assertEqual(folded(path), {name(3): 30})
        self.assertIn("--snapshot", run("convert", path, "-f", "folded", "-o", "-").stderr)
        for n in (1, 2, 3):
            self.assertEqual(folded(path, "--snapshot", n), {name(n): 10 * n})
        self.assertIn("snapshot", run("top", path, "--snapshot", 4, status=1).stderr)

    def test_interleaved_snapshots_are_kept_apart(self):
        pairs = zip(*(snapshot([((n,), n)], number=n, chunk_size=10) for n in (1, 2)))
        path = self.log([event for pair in pairs for event in pair])
        self.assertEqual([folded(path, "--snapshot", n) for n in (1, 2)], [{name(1): 1}, {name(2): 2}])

    def test_each_failed_check_is_refused(self):
        def stacks(*parts):
            return native.snapshot(b"".join(parts), BLOCKS)

        def heaps(**options):
            return native.snapshot(STACK, native.heap_part([(1, 100)], **options))

        first, middle, second, last = native.snapshot(STACK, BLOCKS)
        segment, one = native.listed(5, 1, [NTDLL]), native.start(1, 1)
        cases = {
            "version": ("version 1", stacks(native.start(0, 0, version=2))),
            "32 bits": ("64 bits", stacks(native.start(0, 0, pointer_size=4))),
            "empty segment": ("segment", stacks(native.start(1, 0), native.listed(5, 0, []))),
            "long segment": ("segment", stacks(native.start(1, 0), native.listed(5, 9, [NTDLL] * 9))),
            "too few segments": ("segment", stacks(native.start(0xFFFFFFFF, 0), segment)),
            "too few stacks": ("stack", stacks(native.start(0, 0xFFFFFFFF))),
            "too many stacks": ("total", stacks(STACK, native.listed(2, 1, [0x9000]))),
            "deep stack": ("deeper", stacks(one, segment, native.listed(1, 193, [5] * 25))),
            "unknown segment": ("segment", stacks(one, segment, native.listed(1, 1, [6]))),
            "short segment": ("segment", stacks(one, segment, native.listed(1, 2, [5]))),
            "heap version": ("version 2", heaps(version=1)),
            "heap of 32 bits": ("64 bits", heaps(pointer_size=4)),
            "no end mark": ("end mark", heaps(end=b"")),
            "half an end mark": ("end mark", heaps(end=pack("QQQ", 0x1234CDEF, 0, 8))),
            "trailing byte": ("heap", heaps(end=native.END_MARK + b"\0")),
            "first total": ("total", [first, native.total(1, len(STACK) + 1), second, last]),
            "second total": ("total", [first, middle, second, native.total(1, len(STACK + BLOCKS) - 1)]),
            "no last total": ("lacks", [first, middle, second]),
            "lost chunk": ("chunks", [middle, second, last]),
            "repeated chunk": ("chunks", [first, first, middle, second, last]),
            "cut chunk": ("chunks", [first, middle, native.chunk(1, 1, BLOCKS, len(BLOCKS) + 99), last]),
        }
        for case, (word, events) in cases.items():
            with self.subTest(case):
                result = run("convert", self.log(events, file="x.etl"), "-p", "heap", "-f", "folded", "-o", "-",
                             status=1)
                self.assertIn(word, result.stderr)
                self.assertEqual(result.stdout, "")

    def test_a_refused_snapshot_does_not_spoil_another(self):
        path = self.log(native.snapshot(STACK, BLOCKS[:-1]), snapshot([((2,), 5)], number=2))
        self.assertEqual(folded(path), {name(2): 5})
        self.assertIn("end mark", run("top", path, "--snapshot", 1, status=1).stderr)


class HeapCommand(SnapshotTest):
    def report(self, *args, status=0):
        result = run("heap", "--json", "--addresses", *args, status=status)
        return json.loads(result.stdout), result.stderr

    def test_frames_rank_by_the_allocations_that_cross_them_once(self):
        path = self.log(snapshot([((1, 9, 9), 250_000)] * 2 + [((2, 9), 2_000_000)]))
        heap, = self.report(path)[0]["heaps"]
        self.assertEqual((heap["megabytes"], heap["allocations"], heap["stacks"]), (2.5, 3, 2))
        self.assertEqual([(row["name"], row["allocations"], row["bytes"]) for row in heap["top"]],
                         [(name(9), 3, 2_500_000), (name(1), 2, 500_000), (name(2), 1, 2_000_000)])
        self.assertIn(name(9), run("heap", path, "--addresses").stdout)

    def test_neighbours_are_compared(self):
        heaps = [{(1,): 100, (2,): 50}, {(1,): 400, (3,): 7, (4,): 9}, {(1,): 390, (3,): 7, (4,): 9}]
        report, stderr = self.report(*(self.log(snapshot(heap.items()), file=f"{n}.etl")
                                       for n, heap in enumerate(heaps)))
        found = [([(row["name"], row["change"]) for row in change["grew"] + change["shrank"]],
                  change["stacks_only_old"], change["stacks_only_new"]) for change in report["changes"]]
        self.assertEqual(found, [([(name(1), 300), (name(4), 9), (name(3), 7), (name(2), -50)], 1, 2),
                                 ([(name(1), -10)], 0, 0)])
        self.assertNotIn("process id", stderr)

    def test_tables_stop_at_forty_and_twenty_rows(self):
        report, _ = self.report(*(self.log(snapshot([((base + n,), n) for n in range(1, 51)]), file=f"{base}.etl")
                                  for base in (0, 100)))
        self.assertEqual(len(report["heaps"][0]["top"]), 40)
        self.assertEqual([row["change"] for row in report["changes"][0]["grew"]], list(range(50, 30, -1)))
        self.assertEqual([row["change"] for row in report["changes"][0]["shrank"]], list(range(-50, -30)))

    def test_differing_process_ids_give_a_warning(self):
        events = snapshot([((1,), 5)])
        report, stderr = self.report(self.log(events), self.log(events, file="other.etl", pid=4242))
        self.assertRegex(stderr, "process id.*4242")
        self.assertEqual(report["changes"][0]["grew"], [])

    def test_snapshots_are_listed_and_chosen(self):
        path = self.log(*(snapshot([((1,), n)], number=n) for n in (1, 2)))
        heap, = self.report(path, "--snapshot", 1)[0]["heaps"]
        self.assertEqual((heap["bytes"], [row["number"] for row in heap["snapshots"]]), (1, [1, 2]))

    def test_the_rest_go_on_after_a_missing_or_unusable_file(self):
        old, new = (self.log(snapshot([((1,), n)]), file=f"{n}.etl") for n in (5, 8))
        report, stderr = self.report(old, self.tmp / "absent.etl", self.log(file="bare.etl"), new, status=1)
        self.assertRegex(stderr, r"(?s)absent\.etl.*bare\.etl")
        self.assertEqual([heap["bytes"] for heap in report["heaps"]], [5, 8])
        self.assertEqual(report["changes"][0]["grew"][0]["change"], 3)
        self.assertEqual(run("heap", self.tmp / "absent.etl", status=1).stdout, "")
