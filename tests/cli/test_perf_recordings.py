"""Real recordings of Linux perf, against the programs' own clocks and against perf's and FlameGraph's readers."""
import re
import shutil
import subprocess
import unittest
from collections import Counter
from pathlib import Path

import support
from support import TESTDATA, folded, parse_folded

STAGES = re.compile(r"^(?:stages!)?(main|run_stages|run_family|painter|parse|layout|paint|burn|mix)$")
WORKLOAD = re.compile(r"\bShop\.(\w+)(?:::|\.)(\w+)")


def output_of(*command, **options):
    return subprocess.run(command, capture_output=True, check=True, timeout=support.HANG_SECONDS, **options).stdout


def archive(name):
    return TESTDATA / f"{name}.tar.zst"


def text(name):
    return TESTDATA / f"{name}.txt.zst"


def ours(path, *args):
    return folded(path, "--names", "short", "--by", "none", *args)


def own_frames(stacks, pattern):
    """Keeps the program's frames, since the names in system libraries depend on the debug files at hand."""
    kept = Counter()
    for stack, samples in stacks.items():
        matches = filter(None, map(pattern.search, stack.split(";")))
        kept[";".join(".".join(match.groups()) for match in matches)] += samples
    return kept


def bare_names(stacks):
    """Every frame without its module, and `?` for one that has no name."""
    bare = Counter()
    for stack, samples in stacks.items():
        names = (re.sub(r"^\[.*", "?", frame.rpartition("!")[2]) for frame in stack.split(";"))
        bare[";".join(names)] += samples
    return bare


def without_thread_names(stacks):
    frames = Counter()
    for stack, samples in stacks.items():
        frames[stack.partition(";")[2]] += samples
    return frames


def by_flamegraph(script_text):
    """Periods are taken out of the text, so that every version of the script counts samples."""
    script = shutil.which("stackcollapse-perf.pl")
    if not script:
        raise unittest.SkipTest("FlameGraph's stackcollapse-perf.pl is not on PATH")
    counted = re.sub(rb"(?m)^(\S.*: +)\d+ +(\S+: *)$", rb"\1\2", script_text)
    return without_thread_names(parse_folded(output_of(script, input=counted).decode()))


def by_perf(data):
    script = Path(output_of("perf", "--exec-path").decode().strip(), "scripts/python/stackcollapse.py")
    if not script.exists() or not re.search(rb"libpython: \[ on", output_of("perf", "version", "--build-options")):
        raise unittest.SkipTest("this perf cannot run its stackcollapse.py")
    stacks = output_of("perf", "script", "--input", data, "--no-inline", "--script", script)
    return without_thread_names(parse_folded(stacks.decode()))


class Stored(support.TestCase):
    def assert_stages_have_their_time(self, name, path):
        stacks = own_frames(ours(path, "--weight", "time"), STAGES)
        printed = re.findall(r"(\w+)=([\d.]+)", support.printed(name))
        self.assertEqual(len(printed), 3)
        for stage, milliseconds in printed:
            found = sum(time for stack, time in stacks.items() if stage in stack.split(";")) / 1000
            self.assertAlmostEqual(found, float(milliseconds), delta=15, msg=stage)

    def test_each_stage_has_the_time_of_its_cpu_clock(self):
        """perf writes no build ids for a compressed recording, so only the text of the family has names."""
        for name, form in (("perf-c", archive), ("perf-c", text), ("perf-c-dwarf", archive), ("perf-c-dwarf", text),
                           ("perf-c-family", text)):
            with self.subTest(form(name).name):
                self.assert_stages_have_their_time(name, form(name))

    def test_data_and_text_have_the_same_stacks(self):
        """Only samples in the program itself count, since the recorded C library may not be here to unwind from."""
        for name in ("perf-c", "perf-c-dwarf"):
            with self.subTest(name):
                data, printed = (own_frames(ours(path, "--include", "mix"), STAGES)
                                 for path in (archive(name), text(name)))
                self.assertGreater(data.total(), 240)
                self.assertEqual(data, printed)

    def test_managed_frames_are_named_though_perf_names_none(self):
        for name in ("perf-dotnet", "perf-dotnet-dwarf"):
            with self.subTest(name):
                self.assertNotIn(b"Shop.Cpu", output_of("zstd", "-dc", text(name)))
                stacks = own_frames(ours(archive(name)), WORKLOAD)
                work = sum(samples for stack, samples in stacks.items()
                           if re.fullmatch(r"Program\.Main;Cpu\.Run;.*Cpu\.Burn", stack))
                self.assertGreater(work, 0.8 * stacks.total())

    def test_stack_copies_show_the_callers_of_a_replaced_method(self):
        stacks = own_frames(ours(archive("perf-dotnet-dwarf"), "--include", "Burn"), WORKLOAD)
        for method, share in (("Sixty", 0.6), ("Thirty", 0.3), ("Ten", 0.1)):
            samples = stacks[f"Program.Main;Cpu.Run;Cpu.{method};Cpu.Burn"]
            self.assertAlmostEqual(samples / stacks.total(), share, delta=0.08, msg=method)

    def test_text_has_every_frame_that_flamegraph_finds(self):
        for name in ("perf-c", "perf-dotnet"):
            with self.subTest(name):
                theirs = by_flamegraph(output_of("zstd", "-dc", text(name)))
                self.assertEqual(bare_names(ours(text(name))), bare_names(theirs))


class Fresh:
    """All readers get one new recording, so they must agree on each sample, wherever chance put it."""

    def record(self, *command):
        """Returns what the command printed."""
        self.data = self.tmp / "perf.data"
        record = [support.need("perf"), "record", "--quiet", "--no-buildid-cache", "--event", "cpu-clock:u", "-g",
                  "--user-callchains", "--freq", "499", "--output", self.data]
        probe = subprocess.run([*record, "true"], capture_output=True, text=True, timeout=support.HANG_SECONDS)
        if probe.returncode != 0:
            self.skipTest(f"perf may not record here: {' '.join(probe.stderr.split())[:200]}")
        return output_of(*record, *command)

    def script_text(self):
        return output_of("perf", "script", "--input", self.data, "--no-inline")

    def at_work(self, stacks):
        """Elsewhere a sample may be in code without frame pointers, whose callers are whatever lay on the stack."""
        return own_frames({stack: samples for stack, samples in stacks.items()
                           if self.busiest in own_frames({stack.rpartition(";")[2]: 1}, self.frames)}, self.frames)

    def assert_agrees(self, theirs):
        if not self.at_work(theirs):
            self.skipTest(f"perf itself finds no sample in {self.busiest} here")
        for path in (self.data, self.write("perf.txt", self.script_text())):
            stacks = ours(path)
            self.assertEqual(self.at_work(stacks), self.at_work(theirs), path.name)
            self.assertEqual(stacks.total(), theirs.total(), path.name)

    def test_stacks_are_those_of_flamegraph(self):
        self.assert_agrees(by_flamegraph(self.script_text()))

    def test_stacks_are_those_of_perf(self):
        self.assert_agrees(by_perf(self.data))


class FreshC(Fresh, support.TestCase):
    frames, busiest = STAGES, "mix"

    def setUp(self):
        super().setUp()
        program = self.tmp / "stages"
        output_of("cc", "-D_GNU_SOURCE", "-O1", "-fno-omit-frame-pointer", "-pthread", "-Wl,--build-id",
                  support.ROOT / "tests/programs/stages/stages.c", "-o", program)
        self.record(program, "300", "family")


class FreshDotnet(Fresh, support.TestCase):
    frames, busiest = WORKLOAD, "Cpu.Burn"

    def setUp(self):
        """perf names managed frames only from a map in /tmp, and only if code is mapped once."""
        super().setUp()
        printed = self.record("env", "DOTNET_PerfMapEnabled=3", "DOTNET_EnableWriteXorExecute=0",
                              "sh", "-c", 'echo $$; exec "$0" cpu 0.5', support.need_dotnet("Workload"))
        pid = int(printed.split()[0])
        for name in (f"perf-{pid}.map", f"perfinfo-{pid}.map"):
            self.addCleanup(Path("/tmp", name).unlink, missing_ok=True)
        shutil.copy(f"/tmp/perf-{pid}.map", self.tmp)
