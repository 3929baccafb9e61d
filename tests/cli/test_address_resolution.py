"""Names stay right, and memory small, where a trace has many of one thing or uses an address again."""
import re
import resource
import subprocess
from collections import Counter

import support
from builders import clr, etl, many, universal
from builders.nettrace import Trace
from support import BINARY, HANG_SECONDS, folded, info, parse_folded

COUNT = 300


class Case(support.TestCase):
    def assert_each_has_one_sample(self, stacks, count):
        found = Counter()
        for stack, samples in stacks.items():
            found[tuple(map(int, re.findall(r"Work(\d+)", stack)))] += samples
        self.assertEqual(found, Counter((i,) for i in range(count)))


class Many(Case):
    def check(self, build, count, profile, *options):
        self.assert_each_has_one_sample(folded(self.write("trace", build(count)), "-p", profile, *options), count)

    def test_reloads_around_one_address(self):
        self.check(many.reloads, 6000, "wall")

    def test_nested_ranges(self):
        self.check(many.nested_ranges, 6000, "wall")

    def test_modules_threads_event_types_and_aot_programs(self):
        for build in (many.modules, many.threads, many.event_types, many.aot_programs):
            with self.subTest(build.__name__):
                self.check(build, COUNT, "wall")

    def test_a_process_with_a_small_mapping_costs_little(self):
        self.check(many.processes, 3000, "cpu", "--max-memory", "32M")

    def test_a_process_with_half_a_manifest_costs_little(self):
        self.check(many.etl_processes, 3000, "cpu", "--max-memory", "32M")


class SymbolFiles(Case):
    def convert(self, soft_limit, hard_limit):
        folder = self.tmp / "symbols"
        folder.mkdir()
        path = self.write("a.nettrace", many.symbol_files(COUNT, folder))
        command = [BINARY, "convert", path, "-f", "folded", "-o", self.tmp / "a.folded", "--symbols", folder]
        done = subprocess.run(command, capture_output=True, text=True, timeout=HANG_SECONDS,
                              preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (soft_limit, hard_limit)))
        self.assertEqual(done.returncode, 0, done.stderr)
        return parse_folded((self.tmp / "a.folded").read_text()), done.stderr

    def test_the_soft_limit_on_open_files_costs_no_names(self):
        stacks, warnings = self.convert(64, 2 * COUNT)
        self.assert_each_has_one_sample(stacks, COUNT)
        self.assertEqual(warnings, "")

    def test_the_hard_limit_is_named(self):
        stacks, warnings = self.convert(64, 64)
        self.assertEqual(sum(stacks.values()), COUNT)
        self.assertTrue(any("Work" in stack for stack in stacks))
        self.assertIn("ulimit -n", warnings)


class ReusedAddresses(support.TestCase):
    def test_a_driver_in_the_place_of_another(self):
        log, base = etl.Recording(), 0xFFFFF88000000000
        for ms, name in ((10, "first"), (20, "second")):
            log.add(ms, etl.image(0, base, f"\\SystemRoot\\{name}.sys", when=etl.START))
            log.sample(ms + 1, [log.native, base + 8])
            log.add(ms + 2, etl.image(0, base, f"\\SystemRoot\\{name}.sys", when=etl.END))
        self.assertEqual(folded(self.write("a.etl", log.bytes())), {"ntdll!?;first!?": 1, "ntdll!?;second!?": 1})

    def test_a_symbol_of_one_byte(self):
        trace = Trace(version=6, keys={})
        for ms, name in ((1, "first"), (3, "second")):
            trace.add(ms, universal.symbol(ms, 1, many.CODE, many.CODE, name))
            trace.add(ms + 1, universal.cpu(), stack=[many.CODE])
        self.assertEqual(folded(self.write("a.nettrace", trace.bytes())), {"first": 1, "second": 1})

    def test_a_method_that_ends_as_another_takes_its_place(self):
        trace = Trace().add(1, clr.sample(), stack=[many.CODE + 32])
        trace.add(2, clr.method_unload(many.CODE, 64, "App.Old"), clr.method_load(many.CODE + 16, 64, "App.New"))
        trace.add(3, clr.sample(), stack=[many.CODE + 32])
        stacks = folded(self.write("a.nettrace", trace.bytes()), "-p", "wall", "--names", "short")
        self.assertEqual(stacks, {"App.Old": 1, "App.New": 1})

    def test_two_aot_libraries_in_one_process(self):
        trace = Trace()
        for ms, name, base in ((1, "low", many.CODE), (3, "high", many.CODE + (1 << 24))):
            trace.add(ms, many.aot_module(base, f"/absent/{name}")).add(ms + 1, clr.sample(), stack=[base + 8])
        self.assertEqual(folded(self.write("a.nettrace", trace.bytes()), "-p", "wall"), {"low!?": 1, "high!?": 1})


class CommandLines(support.TestCase):
    def test_a_program_is_named_after_any_number_of_words(self):
        for line, name in (("dotnet " + "a: " * 5000 + "App.dll", "App"),
                           (r"C:\Program Files\My App.EXE x", "My App"),
                           (r"C:\tool D:\other.exe", "tool")):
            path = self.write("a.nettrace", Trace().add(1, clr.process_info(line)).bytes())
            self.assertEqual(info(path)["processes"][0]["name"], name)
