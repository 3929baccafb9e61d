"""A trace is read on several threads, and the result is the same as on one core."""
import os
import random
import subprocess
import unittest
import zipfile

import support
from support import run, trace

CORES = os.sched_getaffinity(0)
COMMANDS = ("convert -f pprof -o -", "convert -f speedscope -o -", "convert -f firefox -o -", "convert -f html -o -",
            "convert -p alloc --by request -f folded -o -", "convert -p latency -f folded -o -", "info --json",
            "gc --json", "threads --json", "requests --json", "timeline --json", "jit --json",
            "events --match *GC* --stacks")


def on_one_core(*words, **options):
    os.sched_setaffinity(0, {min(CORES)})
    try:
        return run(*words, **options)
    finally:
        os.sched_setaffinity(0, CORES)


@unittest.skipIf(len(CORES) < 2, "this machine has one core")
class Cores(support.TestCase):
    def assert_same(self, path, command, status=0):
        name, *options = command.split()
        with self.subTest(f"{command} on {path.name}"):
            several, one = run(name, path, *options, status=status), on_one_core(name, path, *options, status=status)
            self.assertEqual(several.stderr, one.stderr)
            self.assertTrue(several.data == one.data, "the outputs differ")

    def test_every_output_of_the_service(self):
        for command in COMMANDS:
            self.assert_same(trace("service-templates"), command)

    def test_a_kernel_trace(self):
        self.assert_same(trace("linux-threadtime"), "convert -p wall -f speedscope -o -")

    def test_cut_and_damaged_traces_keep_the_same_events_and_warnings(self):
        packed = trace("service").read_bytes()
        plain = bytearray(subprocess.check_output(["zstd", "-dc", trace("service")]))
        chance = random.Random(20)
        for _ in range(40):
            plain[chance.randrange(1000, len(plain))] ^= 0xFF
        cut = self.write("a.nettrace.zst", packed[:len(packed) * 2 // 3])
        damaged = self.write("b.nettrace", bytes(plain))
        for path, warning in (cut, "cut short"), (damaged, "damaged"):
            self.assertIn(warning, run("info", path).stderr.replace(str(path), ""))
            self.assert_same(path, "convert -p wall -f folded -o -")

    def test_a_zip_with_a_wrong_checksum_keeps_its_last_block(self):
        options = ("-p", "wall", "-f", "folded", "-o", "-")
        plain = subprocess.check_output(["zstd", "-dc", trace("service-templates")])
        path = self.tmp / "a.zip"
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("a.nettrace", plain)
            checksum = archive.getinfo("a.nettrace").CRC
        right, wrong = (value.to_bytes(4, "little") for value in (checksum, checksum ^ 1))
        path.write_bytes(path.read_bytes().replace(right, wrong))
        expected = run("convert", trace("service-templates"), *options).data
        for result in run("convert", path, *options), on_one_core("convert", path, *options):
            self.assertIn("checksum", result.stderr)
            self.assertTrue(result.data == expected, "the profile differs from that of the whole trace")

    def test_the_memory_limit_is_an_error_on_whichever_thread_meets_it(self):
        statuses = set()
        for kilobytes in (*range(1024, 12 * 1024, 768), 256 * 1024):
            result = run("requests", trace("service-templates"), "--max-memory", f"{kilobytes}K", status=(0, 1))
            statuses.add(result.status)
            if result.status:
                self.assertIn("--max-memory", result.stderr)
        self.assertEqual(statuses, {0, 1})
