"""The names of frames in real perf recordings: from perf maps, jitdumps, ELF files and kallsyms."""
import gzip
import os
import random
import re
import shutil
import struct
import subprocess
from collections import Counter

from support import TESTDATA, TestCase, folded, info, need, run

FIRST, SECOND = "Recycle!dynamicClass.First(int32)", "Recycle!dynamicClass.Second(int32)"
JITDUMP_HEADER_SIZE, JITDUMP_TIME_OFFSET = 40, 24


def leaves(path, *args, **options):
    found = Counter()
    for stack, samples in folded(path, *args, **options).items():
        found[stack.rpartition(";")[2]] += samples
    return found


def frames(path, *args):
    return {frame for stack in folded(path, *args) for frame in stack.split(";")}


def warnings(path, *args):
    lines = run("convert", path, "-f", "folded", "-o", "-", *args).stderr.splitlines()
    return [line for line in lines if "warning" in line]


def rewrite(path, data):
    """Keeps the file's time, which is compared with the recording's, whatever this machine's clock says."""
    modified = path.stat().st_mtime
    path.write_bytes(data.encode() if isinstance(data, str) else data)
    os.utime(path, (modified, modified))


class Unpacked(TestCase):
    name = ""

    def setUp(self):
        super().setUp()
        self.archive = TESTDATA / f"{self.name}.tar.zst"
        subprocess.run([need("tar"), "-xf", self.archive, "-C", self.tmp], check=True)
        self.data = self.tmp / "perf.data"

    def move_away(self, *files):
        folder = self.tmp / "away"
        folder.mkdir(exist_ok=True)
        for file in files:
            file.rename(folder / file.name)
        return folder


class CompiledCode(Unpacked):
    name = "perf-recycle"

    def setUp(self):
        super().setUp()
        self.map, self.dump = next(self.tmp.glob("perf-*.map")), next(self.tmp.glob("jit-*.dump"))

    def assert_split_as_printed(self, found):
        printed = dict(map(str.split, (TESTDATA / "perf-recycle.printed.txt").read_text().splitlines()))
        share = int(printed["First"]) / sum(map(int, printed.values()))
        self.assertAlmostEqual(found[FIRST] / (found[FIRST] + found[SECOND]), share, delta=0.06)

    def assert_refused(self, reason):
        self.assertFalse([frame for frame in frames(self.data) if "Recycle" in frame])
        [line] = warnings(self.data)
        self.assertIn(reason, line)

    def batch_has_names(self, *args, unchanged):
        """Whether its output and its stored result name compiled code."""
        out = self.tmp / "out"
        done = run("batch", self.data, "-o", out, "-f", "folded", "--merge", *args)
        self.assertIn(f"{unchanged} unchanged", done.stdout + done.stderr)
        return ["Recycle" in path.read_text() for path in (next(out.glob("perf*.folded")), out / "merged.cpu.folded")]

    def test_batch_converts_again_when_a_map_has_come_but_not_when_it_has_gone(self):
        away = self.move_away(self.map, self.dump)
        self.assertEqual(self.batch_has_names("--label", "host=a", unchanged=0), [False, False])
        self.assertEqual(self.batch_has_names("--label", "host=a", unchanged=1), [False, False])
        self.map.write_text("10 10 of_another_process\n")
        self.assertEqual(self.batch_has_names("--label", "host=a", unchanged=0), [False, False])
        (away / self.map.name).replace(self.map)
        self.assertEqual(self.batch_has_names("--label", "host=b", unchanged=0), [True, True])
        self.assertIn('"host": "a"', (self.tmp / "out/manifest.jsonl").read_text())
        self.assertEqual(self.batch_has_names("--label", "host=b", unchanged=1), [True, True])
        self.map.unlink()
        self.assertEqual(self.batch_has_names("--label", "host=b", unchanged=1), [True, True])

    def test_batch_notices_a_jitdump_that_has_come_to_a_folder_of_symbols(self):
        away = self.move_away(self.map, self.dump)
        later = self.tmp / "later"
        later.mkdir()
        self.assertEqual(self.batch_has_names("--symbols", later, unchanged=0), [False, False])
        (away / self.dump.name).rename(later / self.dump.name)
        self.assertEqual(self.batch_has_names("--symbols", later, unchanged=0), [True, True])

    def test_a_jitdump_tells_apart_methods_at_one_address_wherever_it_lies(self):
        self.assertEqual(len(set(re.findall(r"(?m)^(\S+) .*::(?:First|Second)\(int32", self.map.read_text()))), 1)
        self.assert_split_as_printed(leaves(self.data))
        self.assert_split_as_printed(leaves(self.archive))
        self.assert_split_as_printed(leaves("-", stdin=self.archive.read_bytes()))
        self.assert_split_as_printed(leaves(self.data, "--symbols", self.move_away(self.map, self.dump)))

    def test_a_map_alone_gives_an_address_its_last_name(self):
        both = leaves(self.data)
        self.dump.unlink()
        self.assertEqual(leaves(self.data)[SECOND], both[FIRST] + both[SECOND])

    def test_methods_are_spelled_as_in_a_nettrace_of_the_same_run(self):
        ours, theirs = ({frame for frame in frames(path) if frame.startswith("Recycle!Recycle.")}
                        for path in (self.data, TESTDATA / "perf-recycle.nettrace.zst"))
        self.assertTrue(any("Virtual.Mixed(" in frame for frame in ours))
        self.assertLessEqual(ours, theirs)

    def test_the_process_is_named_after_its_program(self):
        self.assertIn("Recycle", [process["name"] for process in info(self.data)["processes"]])
        self.assertEqual(folded(self.data, "--process", "Recycle"), folded(self.data, "--process", "dotnet"))

    def test_a_package_is_not_own_code(self):
        self.dump.unlink()
        rewrite(self.map, self.map.read_text().replace("[Recycle] Recycle.Program+Virtual", "[Dapper] Dapper.Mapper"))
        self.assertTrue(any(frame.startswith("Dapper!") for frame in frames(self.data)))
        pprof = gzip.decompress(run("convert", self.data, "-f", "pprof", "-o", "-").data)
        self.assertIn(b"#tracemill library: Dapper", pprof)
        self.assertNotIn(b"#tracemill library: Recycle", pprof)

    def test_a_missing_map_gets_one_line(self):
        self.move_away(self.map, self.dump)
        self.assert_refused(f"{self.map.name} was not found")

    def test_the_map_of_a_process_with_other_memory_is_refused(self):
        self.dump.unlink()
        right = self.tmp / "right"
        right.mkdir()
        shutil.copy2(self.map, right)
        rewrite(self.map, re.sub(r"(?m)^(0x)?7", "6", self.map.read_text()) + "0 7fffffffffff Recycle\n")
        self.assert_refused("not in this one's memory")
        self.assertIn(SECOND, leaves(self.data, "--symbols", right))

    def test_a_map_that_is_older_than_the_process_is_refused(self):
        self.dump.unlink()
        os.utime(self.map, (0, self.map.stat().st_mtime - 60))
        self.assert_refused("before this one started")

    def test_a_jitdump_of_another_time_is_refused(self):
        self.map.unlink()
        whole = bytearray(self.dump.read_bytes())
        [created] = struct.unpack_from("<Q", whole, JITDUMP_TIME_OFFSET)
        for seconds, reason in ((-10, "begun before"), (10, "begun after")):
            struct.pack_into("<Q", whole, JITDUMP_TIME_OFFSET, created + seconds * 10**9)
            rewrite(self.dump, whole)
            self.assert_refused(reason)

    def test_other_runtimes_keep_their_names(self):
        self.dump.unlink()
        name = "JS:*hot /app/a.js:1:13"
        rewrite(self.map, re.sub(r"void \[Recycle\] dynamicClass::Second.*", name, self.map.read_text()))
        self.assertIn(name, leaves(self.data))

    def test_damaged_files_cost_only_names(self):
        total, chance = sum(leaves(self.data).values()), random.Random(1)
        for file in (self.dump, self.map):
            whole = file.read_bytes()
            for attempt in range(8):
                changed = bytearray(whole[:chance.randrange(len(whole))])
                for _ in range(200):
                    changed[chance.randrange(len(changed))] = chance.choice(b"\0\xff()<[,/ ")
                changed[chance.randrange(JITDUMP_HEADER_SIZE)] ^= 0xFF * (attempt % 2)
                rewrite(file, changed)
                self.assertEqual(sum(leaves(self.data).values()), total)


class NativeCode(Unpacked):
    name = "perf-c"

    def setUp(self):
        super().setUp()
        self.named = folded(self.archive)
        self.assertTrue(any("stages!mix" in stack for stack in self.named))
        self.program = self.move_away(self.tmp / "stages") / "stages"
        notes = subprocess.check_output([need("readelf"), "-n", self.program], text=True)
        self.build_id = re.search(r"Build ID: (\w+)", notes)[1]

    def test_a_program_beside_the_recording_is_used(self):
        self.assertNotEqual(folded(self.data), self.named)
        self.program.rename(self.tmp / "stages")
        self.assertEqual(folded(self.data), self.named)

    def test_perfs_cache_is_searched_by_build_id(self):
        entry = self.write(f"cache/app/stages/{self.build_id}/elf", self.program.read_bytes()).parent
        link = self.tmp / "cache/.build-id" / self.build_id[:2] / self.build_id[2:]
        link.parent.mkdir(parents=True)
        link.symlink_to(entry)
        self.assertEqual(folded(self.data, "--symbols", self.tmp / "cache"), self.named)

    def test_a_debug_file_is_enough(self):
        debug = self.write("debug/stages.debug", "")
        subprocess.run([need("objcopy"), "--only-keep-debug", self.program, debug], check=True)
        self.assertEqual(folded(self.data, "--symbols", debug.parent), self.named)

    def test_another_build_gives_no_names(self):
        other = self.write("other/stages", self.program.read_bytes().replace(bytes.fromhex(self.build_id), bytes(20)))
        self.assertEqual({frame for frame in frames(self.data, "--symbols", other) if "stages!" in frame}, {"stages!?"})
        self.assertIn("another build", "".join(warnings(self.data, "--symbols", other)))


def kernel_stacks(path, *args):
    kept = Counter()
    for stack, samples in folded(path, *args).items():
        kept[";".join(frame for frame in stack.split(";") if frame.startswith("vmlinux!"))] += samples
    return kept


class Kernel(Unpacked):
    name = "perf-kernel"

    def setUp(self):
        super().setUp()
        # The tests may run on the kernel that was recorded, so the recording gets another build id.
        whole = self.data.read_bytes()
        at = whole.rindex(b"[kernel.kallsyms]\0") - 24
        self.build_id = "ab" * 20
        self.data.write_bytes(whole[:at] + bytes.fromhex(self.build_id) + whole[at + 20:])
        self.kallsyms = self.tmp / "kallsyms"

    def move_to_another_boot(self):
        self.kallsyms.write_text(re.sub(r"(?m)^ffffffff8", "ffffffff9", self.kallsyms.read_text()))

    def test_kallsyms_gives_the_names_that_perf_printed(self):
        named = kernel_stacks(self.data)
        self.assertTrue(any("vmlinux!ksys_read" in stack for stack in named))
        self.assertEqual(named, kernel_stacks(TESTDATA / "perf-kernel.txt.zst"))

    def test_kallsyms_of_another_boot_needs_the_build_id(self):
        named = kernel_stacks(self.data)
        self.move_to_another_boot()
        self.assertEqual({frame for frame in frames(self.data) if "vmlinux" in frame}, {"vmlinux!?"})
        self.assertIn("another kernel or boot", run("info", self.data, "--symbols").stdout)
        self.write(f"cache/.build-id/ab/{self.build_id[2:]}/kallsyms", self.kallsyms.read_bytes())
        self.assertEqual(kernel_stacks(self.data, "--symbols", self.tmp / "cache"), named)

    def test_a_vmlinux_is_moved_to_the_recorded_address(self):
        named = kernel_stacks(self.data)
        lines = map(str.split, self.kallsyms.read_text().splitlines())
        addresses = {name: int(address, 16) for address, _, name in lines}
        self.kallsyms.unlink()
        source = "".join(f'.org {address - addresses["_text"]}\n.type "{name}", @function\n"{name}":\n'
                         for name, address in addresses.items())
        vmlinux = self.tmp / "vmlinux"
        subprocess.run([need("cc"), "-nostdlib", "-shared", f"-Wl,--build-id=0x{self.build_id}", "-o", vmlinux,
                        self.write("kernel.s", source)], check=True)
        self.assertEqual(kernel_stacks(self.data, "--symbols", vmlinux), named)

    def test_kallsyms_that_cannot_be_used_says_why(self):
        for text, reason in ((b"0000000000000000 T _text\n", "only to root"), (b"ffff T\n\xff", "a line is not")):
            self.kallsyms.write_bytes(text)
            self.assertIn(reason, run("info", self.data, "--symbols").stdout)
