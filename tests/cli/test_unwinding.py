"""Recordings with stack copies, whose stacks must be whole through native and managed frames alike."""
import re
import shutil
import subprocess

import support
from support import TESTDATA, folded, weight_under

TRUNCATED = "[truncated]"


def stacks_of(path, *args):
    return folded(path, "--names", "short", "--by", "none", *args)


def callers_of(stacks, leaf, prefix):
    """The weights of the stacks that reach `leaf`, by their frames that start with `prefix`, up to that one."""
    weights = {}
    for stack, weight in stacks.items():
        names = [frame.rpartition("!")[2] for frame in stack.split(";") if prefix in frame]
        if names[-1:] == [leaf]:
            weights[";".join(names)] = weights.get(";".join(names), 0) + weight
    return weights


class Case(support.TestCase):
    def record(self, copy_size, *command):
        """On a busy machine perf may lose records, and with them a mapping or a fork, so then it tries again."""
        data = self.tmp / "perf.data"
        record = [support.need("perf"), "record", "--quiet", "--no-buildid-cache", "--event", "cpu-clock:u",
                  "--user-callchains", "--call-graph", f"dwarf,{copy_size}", "--freq", "199", "--output", data]
        probe = subprocess.run([*record, "true"], capture_output=True, text=True, timeout=support.HANG_SECONDS)
        if probe.returncode != 0:
            self.skipTest(f"perf may not record here: {' '.join(probe.stderr.split())[:200]}")
        for _ in range(3):
            subprocess.run([*record, *command], capture_output=True, check=True, timeout=support.HANG_SECONDS)
            counts = subprocess.run(["perf", "report", "--stats", "--input", data], capture_output=True, text=True,
                                    check=True, timeout=support.HANG_SECONDS).stdout
            if not re.search(r"(LOST|THROTTLE)\w* events: +[1-9]", counts):
                return data
        return self.skipTest("the machine is too busy for perf to keep all records")


class Native(Case):
    def build(self, *options):
        subprocess.run(["cc", "-D_GNU_SOURCE", "-fomit-frame-pointer", "-fno-optimize-sibling-calls", "-pthread",
                        *options, "-Wl,--build-id", support.ROOT / "tests/programs/stages/stages.c",
                        "-o", self.program], check=True)

    def setUp(self):
        super().setUp()
        self.program = self.tmp / "bin/stages"
        self.program.parent.mkdir()
        self.build("-O1")
        self.data = self.record(8192, self.program, "600", "family")

    def test_stacks_are_whole_in_threads_and_forked_children(self):
        stacks = stacks_of(self.data, "--include", "mix")
        self.assertEqual(weight_under(stacks, TRUNCATED), 0)
        found = set(callers_of(stacks, "mix", "stages!"))
        self.assertEqual({stack.removeprefix("_start;") for stack in found},
                         {"main;run_family;parse;burn;mix", "main;run_family;layout;burn;mix",
                          "painter;paint;burn;mix"})

    def test_only_the_recorded_build_is_used(self):
        whole = stacks_of(self.data)
        kept = self.tmp / "kept"
        kept.mkdir()
        shutil.copy(self.program, kept)
        self.build("-O0")
        stacks = stacks_of(self.data)
        self.assertGreater(weight_under(stacks, TRUNCATED), 0.5 * stacks.total())
        warnings = support.run("convert", self.data, "-f", "folded", "-o", "-").stderr
        self.assertIn("the recorded build of stages was not found", warnings)
        self.assertEqual(stacks_of(self.data, "--symbols", kept), whole)

    def test_info_says_that_a_stripped_program_lacks_its_debug_file(self):
        self.assertNotIn("stages lacks names", support.run("info", self.data, "--symbols").stdout)
        subprocess.run(["strip", self.program], check=True)
        self.assertIn("stages lacks names; give --symbols", support.run("info", self.data, "--symbols").stdout)

    def test_one_warning_gives_the_cause_of_truncated_stacks(self):
        self.build("-O1", "-fno-omit-frame-pointer", "-fno-asynchronous-unwind-tables")
        warnings = support.run("top", self.record(8192, self.program, "400", "family")).stderr
        self.assertRegex(warnings, r"\A.*code that has no unwind tables.*record with `-g` instead\n\Z")


class Managed(Case):
    def test_stacks_are_whole_through_the_collector_and_the_compiler(self):
        stacks = stacks_of(self.record(32768, "env", "DOTNET_PerfMapEnabled=3", f"DOTNET_PerfMapJitDumpPath={self.tmp}",
                                       support.need_dotnet("Workload"), "gc", "1"))
        self.assertLess(weight_under(stacks, TRUNCATED), 0.5 * stacks.total())
        self.assertTrue(any(re.search(r"Shop\.Program\.Main;.*libcoreclr", stack) for stack in stacks), stacks)


class Stored(support.TestCase):
    def assert_burn_has_its_callers(self, path):
        """Only samples in Burn itself count, since the recorded runtime may not be here to unwind from."""
        in_burn = {stack: samples for stack, samples in stacks_of(path).items() if stack.endswith("Shop.Cpu.Burn")}
        found = callers_of(in_burn, "Shop.Cpu.Burn", "Shop.")
        self.assertEqual(set(found), {f"Shop.Program.Main;Shop.Cpu.Run;Shop.Cpu.{name};Shop.Cpu.Burn"
                                      for name in ("Sixty", "Thirty", "Ten")})

    def test_a_replaced_method_has_its_caller(self):
        """Burn is mostly in code that replaced it while it ran, whose frame pointer passes over its caller."""
        self.assert_burn_has_its_callers(TESTDATA / "perf-dotnet-dwarf.tar.zst")

    def test_a_method_without_a_frame_has_its_caller(self):
        """After a second, Burn's callers are optimized, and leave the frame pointer as Run has set it."""
        self.assert_burn_has_its_callers(TESTDATA / "perf-dotnet-frameless.tar.zst")
