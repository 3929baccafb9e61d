"""`heap` and `diff` on several heap snapshots of one trace, and their list in `info`."""
import json

import support
from builders import etl, native_heap as native
from support import info, run

NTDLL = 0x77000000
OTHER = 200


def snapshot(size, number):
    return native.snapshot(native.stack_part({1: [NTDLL + 1]}), native.heap_part([(1, size)]), number=number)


def log_of(*sizes, pids=None):
    log = etl.Recording()
    for number, size in enumerate(sizes, 1):
        log.add(number, *snapshot(size, number), pid=pids[number - 1] if pids else etl.PID)
    return log.bytes()


class Pairs(support.TestCase):
    def setUp(self):
        super().setUp()
        self.path = self.write("heap.etl", log_of(10, 200, 3000))

    def heap(self, *args, **options):
        report = json.loads(run("heap", "--json", *args, **options).stdout)
        return ([(heap["snapshot"], heap["bytes"]) for heap in report["heaps"]],
                [(change["old_snapshot"], change["new_snapshot"], change["grew"][0]["change"])
                 for change in report["changes"]])

    def diff(self, *args, **options):
        return [int(value) for value in run("diff", "-f", "folded", *args, **options).stdout.split()[-2:]]

    def test_info_lists_them(self):
        for args in ((), ("-p", "heap")):
            rows = info(self.path, *args)["snapshots"]
            self.assertEqual([(row["number"], row["time_ms"]) for row in rows], [(1, 1), (2, 2), (3, 3)])
        self.assertIn("--snapshot", run("info", self.path).stdout)

    def test_heap_shows_the_last_and_its_growth_since_the_first(self):
        self.assertEqual(self.heap(self.path), ([(3, 3000)], [(1, 3, 2990)]))
        result = run("heap", self.path)
        self.assertIn("From snapshot 1 to snapshot 3", result.stdout)
        self.assertNotIn("choose one", result.stderr)

    def test_heap_takes_those_that_are_named(self):
        self.assertEqual(self.heap(self.path, "--snapshot", "2"), ([(2, 200)], []))
        self.assertEqual(self.heap("-", "--snapshot", "1, 2,3", stdin=self.path.read_bytes()),
                         ([(1, 10), (2, 200), (3, 3000)], [(1, 2, 190), (2, 3, 2800)]))

    def test_diff_of_one_trace(self):
        self.assertEqual(self.diff("-", stdin=self.path.read_bytes()), [10, 3000])
        self.assertEqual(self.diff(self.path, "--snapshot", "3,2"), [3000, 200])
        self.assertEqual(self.diff(self.path, "--to", "2.5ms"), [10, 200])
        report = json.loads(run("diff", self.path, "--json", "--fail-above", 10, status=3).stdout)
        self.assertEqual((report["old_snapshot"], report["new_snapshot"]), (1, 3))

    def test_several_files_get_a_number_each_or_share_one(self):
        later = self.write("later.etl", log_of(40, 500))
        self.assertEqual(self.diff(self.path, later, "--snapshot", "1,2"), [10, 500])
        self.assertEqual(self.diff(self.path, later, "--snapshot", "2"), [200, 500])
        self.assertEqual(self.heap(later, self.path), ([(2, 500), (3, 3000)], [(2, 3, 2500)]))

    def test_the_first_is_of_the_same_process(self):
        path = self.write("two.etl", log_of(7, 10, 8, 200, pids=[OTHER, etl.PID, OTHER, etl.PID]))
        self.assertEqual(self.diff(path), [10, 200])
        self.assertEqual(self.diff(path, "--process", OTHER), [7, 8])

    def test_what_cannot_be_compared_is_refused(self):
        for args, status, message in (((self.path, "--snapshot", "1,4"), 1, "has no snapshot 4"),
                                      ((self.path, "--snapshot", "1"), 2, "--snapshot 1,3"),
                                      ((self.path, "--snapshot", "1-3"), 2, "as in 1,3"),
                                      ((self.path, "--snapshot", "0,1"), 2, "from 1"),
                                      ((self.path, self.path, "--snapshot", "1,2,3"), 2, "one for each"),
                                      ((self.path, "-p", "cpu"), 2, "OLD and NEW"),
                                      ((self.write("one.etl", log_of(5)),), 2, "two snapshots"),
                                      ((self.write("a.folded", "a 1\n"), "--snapshot", "1,2"), 1, "--snapshot needs")):
            with self.subTest(args):
                self.assertIn(message, run("diff", *args, status=status).stderr)
