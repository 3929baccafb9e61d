"""The `heap` and `retained` profiles of a .gcdump file and of a trace's heap dump events."""
import gzip
import random
import re
import subprocess
from collections import Counter

from support import TESTDATA, TestCase, folded, need, parse_folded, run, stored_answers, trace

GCDUMP = TESTDATA / "leak.gcdump.zst"
DUMP_EVENTS = trace("leak-dump")
SESSION = "[type] Shop.Session"


def report():
    return gzip.decompress((TESTDATA / "leak.gcdump.report.txt.gz").read_bytes()).decode()


def reported_counts():
    """The counts of `dotnet-gcdump report`, with the size classes of each type added up."""
    counts = Counter()
    for count, name in re.findall(r"^ +[\d,]+ +([\d,]+)  (.+?)(?: \(Bytes > \w+\))?(?:  \[.*\])?$", report(), re.M):
        counts[f"[type] {name}"] += int(count.replace(",", ""))
    return counts


def unpacked(path):
    return subprocess.run([need("zstd"), "-dc", path], capture_output=True, check=True).stdout


class Snapshots(TestCase):
    def test_gcdump_counts_equal_the_report(self):
        self.assertIn("(Bytes > ", report())
        self.assertGreater(reported_counts()[SESSION], 1000)
        self.assertEqual(folded(GCDUMP, "-p", "heap", "--weight", "count"), reported_counts())

    def test_gcdump_bytes_equal_the_report(self):
        stacks = folded(GCDUMP, "-p", "heap")
        self.assertEqual(sum(stacks.values()), int(re.search(r"([\d,]+) +GC Heap bytes", report())[1].replace(",", "")))
        self.assertEqual(stacks[SESSION], 80 * reported_counts()[SESSION])

    def test_dump_events_equal_the_reference(self):
        self.assertEqual(folded(DUMP_EVENTS, "-p", "heap"), stored_answers("leak-dump").profiles["heap"])

    def test_sessions_are_retained_by_their_list(self):
        for path in (GCDUMP, DUMP_EVENTS):
            with self.subTest(path.name):
                held = sum(value for stack, value in folded(path, "-p", "retained").items()
                           if re.search(r"List(<|`1\[)Shop\.Session.;Shop\.Session\[\];Shop\.Session$", stack))
                # One may be in the making, and not yet in the list.
                self.assertAlmostEqual(held, folded(path, "-p", "heap")[SESSION], delta=80)
                self.assertGreater(held, 80_000)

    def test_retained_has_every_object_once(self):
        for path in (GCDUMP, DUMP_EVENTS):
            for weight in ("bytes", "count"):
                with self.subTest(path.name, weight=weight):
                    leaves = Counter()
                    for stack, value in folded(path, "-p", "retained", "--weight", weight).items():
                        leaves["[type] " + stack.rpartition(";")[2]] += value
                    self.assertEqual(leaves, folded(path, "-p", "heap", "--weight", weight))


class Damage(TestCase):
    def convert(self, data, profile, *args, status=(0, 1)):
        return run("convert", self.write("input", data), "-p", profile, "-f", "folded", "-o", "-", *args, status=status)

    def test_a_cut_gcdump_is_refused_or_gives_the_whole_heap(self):
        data, whole, statuses = unpacked(GCDUMP), folded(GCDUMP, "-p", "heap"), set()
        for size in (10, 30, 100, 1000, *range(5000, len(data), len(data) // 16), len(data) - 20):
            with self.subTest(size):
                result = self.convert(data[:size], "heap")
                statuses.add(result.status)
                self.assertEqual(parse_folded(result.stdout), {} if result.status else whole)
                if size < len(data) - 20:
                    self.assertTrue(result.stderr)
                    self.convert(data[:size], "heap", "--strict", status=1)
        self.assertEqual(statuses, {0, 1})

    def test_cut_dump_events_warn_and_never_give_more(self):
        data, whole, totals = unpacked(DUMP_EVENTS), sum(folded(DUMP_EVENTS, "-p", "heap").values()), []
        for size in range(1000, len(data), len(data) // 12):
            result = self.convert(data[:size], "retained")
            self.assertTrue(result.stderr, size)
            totals.append(sum(parse_folded(result.stdout).values()))
        self.assertEqual(totals, sorted(totals))
        self.assertLessEqual(totals[-1], whole)
        self.assertTrue(any(0 < total < whole for total in totals))

    def test_a_gcdump_with_changed_bytes_is_read_or_refused_with_a_reason(self):
        data, rng = unpacked(GCDUMP), random.Random(7)
        for _ in range(20):
            changed = bytearray(data)
            for _ in range(4):
                changed[rng.randrange(rng.choice((8000, len(data))))] = rng.randrange(256)
            result = self.convert(bytes(changed), "retained")
            self.assertTrue(result.stderr if result.status else result.stdout)
