"""Source lines and native names: portable PDBs, ELF files and map files, through `lines`, pprof and `info`."""
import json
import random
import re
import struct
import subprocess
from collections import namedtuple

from builders import universal
from builders.managed_pdb import assembly
from builders.nettrace import Trace
from support import HANG_SECONDS, ROOT, TESTDATA, TestCase, folded, info, need, run, trace

WORKLOAD = ROOT / "tests/programs/workload/Workload.cs"
PDB = (TESTDATA / "Workload.pdb").read_bytes()
CALLERS = ("Sixty", "Thirty", "Ten")
BASE = 0x7F0000000000
PID = 77
BUILD_ID = "00112233445566778899aabbccddeeff01234567"
SIGNATURE = "0123456789ABCDEF0011223344556677"

C_PROGRAM = """static volatile int sink;
static int square(int n)
{
    return n * n;
}
int total(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++)
        sum += square(i);
    return sum;
}
#include "parts/part.h"
int start(void)
{
    sink = total(9);
    return half(sink);
}
"""
C_HEADER = "static int half(int n)\n{\n    return n / 2;\n}\n"
CPP_PROGRAM = """namespace shop {
struct Cart { int add(int (*)(int), char) const; int operator()(long); };
int Cart::add(int (*)(int), char) const { return 1; }
int Cart::operator()(long) { return 2; }
template <class A, class B> unsigned long pick(A, B) { return 3; }
template unsigned long pick(int, char);
}
"""

Image = namedtuple("Image", "path offset address size functions")


def output_of(tool, *args, **options):
    return subprocess.run([need(tool), *map(str, args)], check=True, capture_output=True, text=True,
                          timeout=HANG_SECONDS, **options).stdout


def rows(path, focus, *args):
    return json.loads(run("lines", path, "--focus", focus, "--json", *args).stdout)["lines"]


def modules(path, *args):
    return {row["module"]: row for row in info(path, "--symbols", *args)["symbols"]}


def workload_line(text):
    return next(number for number, line in enumerate(WORKLOAD.read_text("utf-8").split("\n"), 1) if text in line)


def mutations(data, count):
    chance = random.Random(5)
    for _ in range(count):
        changed = bytearray(data)
        for _ in range(chance.choice((1, 8, 60))):
            changed[chance.randrange(chance.choice((min(600, len(data)), len(data))))] = chance.randrange(256)
        yield bytes(changed)


class LinesTest(TestCase):
    def sampled(self, offsets, path, metadata=None, file_offset=0):
        """A trace with one sample at each of `offsets` from the start of a mapping."""
        built = Trace(6, pid=PID).add(0, universal.existing_process("app", PID))
        if metadata:
            built.add(0, universal.mapping_metadata(1, json.dumps(metadata)))
        built.add(0, universal.mapping(1, BASE, BASE + 0xFFFFF, path, file_offset, 1 if metadata else 0))
        for ms, offset in enumerate(offsets, 1):
            built.add(ms, universal.cpu(), stack=[BASE + offset])
        return self.write("app.nettrace", built.bytes())

    def leaves(self, path, *args):
        return {stack.split(";")[-1].split("!")[-1]: value for stack, value in folded(path, *args).items()}

    def warning_of(self, path, symbols):
        """Converts, which must succeed, and returns standard error."""
        return run("convert", path, "-f", "pprof", "-o", self.tmp / "out.pb.gz", "--symbols", symbols).stderr


class PortablePdb(LinesTest):
    def assert_callers_are_placed(self, symbols):
        for name in CALLERS:
            found = [row for row in rows(trace("cpu"), f"Cpu.{name}", "--symbols", symbols) if name in row["function"]]
            self.assertEqual({(row["file"].split("/")[-1], row["line"]) for row in found},
                             {("Workload.cs", workload_line(f"void {name}()"))})

    def test_callers_of_burn_are_on_their_lines(self):
        self.assert_callers_are_placed(TESTDATA)

    def test_a_method_of_several_lines_has_its_weight_on_the_call(self):
        for focus, text in (("Cpu.Run", "Sixty(); Thirty();"), ("Program.Main", 'case "cpu"')):
            found = rows(trace("cpu"), focus, "--symbols", TESTDATA, "--source", WORKLOAD.parent)
            heaviest = max((row for row in found if focus in row["function"]), key=lambda row: row["total"])
            self.assertEqual(heaviest["line"], workload_line(text))
            self.assertIn(text, heaviest["source"])

    def test_source_files_are_read_in_the_declared_encoding(self):
        path = self.write("Workload.cs", ("// Привет\n" * len(WORKLOAD.read_text().splitlines())).encode("cp1251"))
        command = ("lines", trace("cpu"), "--focus", "Cpu.", "--symbols", TESTDATA, "--source", path.parent)
        undeclared, declared = run(*command), run(*command, "--encoding", "cp1251")
        self.assertEqual(undeclared.stderr.count("--encoding"), 1)
        self.assertIn("// \ufffd", undeclared.stdout)
        self.assertIn("// Привет", declared.stdout)
        self.assertNotIn("--encoding", declared.stderr)

    def test_pprof_lists_the_callers_on_their_lines(self):
        self.warning_of(trace("cpu"), TESTDATA)
        recorded = rows(trace("cpu"), "Cpu.Sixty", "--symbols", TESTDATA)[0]["file"]
        listing = output_of("go", "tool", "pprof", "-list", r"Cpu\.(Sixty|Thirty|Ten)", "-source_path", WORKLOAD.parent,
                            "-trim_path", recorded.rpartition("/")[0], self.tmp / "out.pb.gz")
        weighted = re.findall(r"^ +\S+ +\d\S* +(\d+):.*void (\w+)\(\)", listing, re.MULTILINE)
        self.assertEqual({name: int(line) for line, name in weighted},
                         {name: workload_line(f"void {name}()") for name in CALLERS})

    def test_an_assembly_may_embed_its_pdb(self):
        for wide in (False, True):
            self.assert_callers_are_placed(self.write("Workload.dll", assembly(PDB, wide)).parent)

    def test_an_assembly_without_a_pdb_is_no_cause_for_a_warning(self):
        self.write("Workload.dll", assembly())
        self.assertNotIn("Workload.dll", self.warning_of(trace("cpu"), self.tmp))

    def test_the_pdb_of_another_build_is_not_used(self):
        at, = struct.unpack_from("<I", PDB, PDB.index(b"#Pdb") - 8)
        self.write("Workload.pdb", PDB[:at] + bytes(range(16)) + PDB[at + 16:])
        self.assertIn("does not match", self.warning_of(trace("cpu"), self.tmp))
        self.assertEqual({row["line"] or 0 for row in rows(trace("cpu"), "Cpu.Sixty", "--symbols", self.tmp)}, {0})

    def test_a_cut_file_costs_a_warning(self):
        for name, data in (("Workload.pdb", PDB), ("Workload.dll", assembly(PDB))):
            for size in (3, 100, len(data) // 2):
                path = self.write(f"{name}-{size}/{name}", data[:size])
                self.assertIn(str(path), self.warning_of(trace("cpu"), path.parent))

    def test_damage_never_costs_the_conversion(self):
        for name, data in (("Workload.pdb", PDB), ("Workload.dll", assembly(PDB))):
            for changed in mutations(data, 10):
                folder = self.write(f"{name}.d/{name}", changed).parent
                self.assertTrue(rows(trace("cpu"), "Cpu.Sixty", "--symbols", folder))


class Elf(LinesTest):
    def build(self, *flags, compiler="cc", source="app.c"):
        """Links a library whose code has addresses unlike its offsets in the file."""
        self.write("parts/part.h", C_HEADER)
        self.write(source, C_PROGRAM if source == "app.c" else CPP_PROGRAM)
        path = self.write("symbols/libapp.so", b"")
        output_of(compiler, "-g", "-shared", "-fPIC", "-nostdlib", f"-Wl,--build-id=0x{BUILD_ID}",
                  "-Wl,-Ttext-segment=0x340000", *flags, source, "-o", path, cwd=self.tmp)
        segment = re.search(r"LOAD +(\S+) (\S+) \S+ (\S+) \S+ R E", output_of("readelf", "-lW", path))
        offset, address, size = (int(number, 16) for number in segment.groups())
        self.assertNotEqual(offset, address)
        symbols = re.findall(r"^(\w+) (\w+) [TtW] (\S+)$", output_of("nm", "-S", path), re.MULTILINE)
        return Image(path, offset, address, size,
                     {name: range(int(start, 16), int(start, 16) + int(size, 16)) for start, size, name in symbols})

    def record(self, image, addresses, build_id=BUILD_ID, with_segment=True):
        metadata = {"type": "ELF", "build_id": build_id, "debug_link": "libapp.so.dbg"}
        if with_segment:
            metadata.update(p_vaddr=hex(image.address), p_offset=hex(image.offset))
        return self.sampled([address - image.address for address in addresses], "/absent/libapp.so", metadata,
                            image.offset)

    def record_entries(self, image, **options):
        return self.record(image, [code.start for code in image.functions.values()], **options)

    def assert_agrees_with_addr2line(self, image, **options):
        addresses = sorted(address for code in image.functions.values() for address in code)
        answer = output_of("addr2line", "-f", "-e", image.path, *map(hex, addresses)).splitlines()
        wanted = {address - image.address + image.offset: (name, place.split(" (")[0])
                  for address, name, place in zip(addresses, answer[::2], answer[1::2])}
        self.assertEqual({name for name, _ in wanted.values()}, {"square", "total", "half", "start"})
        found = rows(self.record(image, addresses, **options), "libapp", "--addresses", "--symbols", image.path.parent)
        self.assertEqual({int(str(row["address"]), 0): (row["function"].split("!")[-1], f"{row['file']}:{row['line']}")
                          for row in found}, wanted)

    def test_every_address_agrees_with_addr2line(self):
        for flags in (["-gdwarf-4"], ["-gdwarf-5", "-ffunction-sections"], ["-gz"]):
            with self.subTest(flags):
                self.assert_agrees_with_addr2line(self.build(*flags))

    def test_packed_dwarf_that_is_worth_a_second_thread_agrees_with_addr2line(self):
        constants = ",".join(f"c{i} = {i * 0x9E3779B97F4A7C15 % 2 ** 63}" for i in range(30_000))
        image = self.build("-gz", "-fno-eliminate-unused-debug-types", "-include",
                           self.write("many.h", f"enum many {{{constants}}};"))
        self.assertGreater(len(self.place_of_section(image, ".debug_info")), 256 << 10)
        self.assert_agrees_with_addr2line(image)

    def place_of_section(self, image, name):
        row = re.search(rf" {name} +PROGBITS +\w+ (\w+) (\w+)", output_of("readelf", "-SW", image.path))
        start, size = (int(number, 16) for number in row.groups())
        return range(start, start + size)

    def test_damaged_packed_dwarf_costs_a_warning_but_not_the_names(self):
        image = self.build("-gz")
        data = bytearray(image.path.read_bytes())
        data[self.place_of_section(image, ".debug_info")[-1]] ^= 1
        image.path.write_bytes(data)
        path = self.record_entries(image)
        self.assertIn("damaged", self.warning_of(path, image.path.parent))
        self.assertEqual(set(self.leaves(path, "--symbols", image.path.parent)), set(image.functions))

    def test_sections_that_overlap_many_times_are_damage(self):
        image = self.build()
        data = bytearray(image.path.read_bytes())
        count_at, copies = 60, 100  # the section headers end the file
        note_of_whole_file = struct.pack("<IIQQQQIIQQ", 0, 7, 0, 0, 0, len(data), 0, 0, 4, 0)
        struct.pack_into("<H", data, count_at, struct.unpack_from("<H", data, count_at)[0] + copies)
        image.path.write_bytes(data + note_of_whole_file * copies)
        self.assertIn("section headers are missing or damaged",
                      self.warning_of(self.record_entries(image), image.path.parent))

    def test_program_headers_place_code_when_the_trace_does_not(self):
        self.assert_agrees_with_addr2line(self.build(), with_segment=False)

    def test_lines_need_no_address_range_table(self):
        image = self.build()
        output_of("objcopy", "--remove-section=.debug_aranges", image.path)
        self.assert_agrees_with_addr2line(image)

    def test_a_separate_debug_file_is_preferred_to_a_stripped_library(self):
        image = self.build()
        output_of("objcopy", "--only-keep-debug", image.path, f"{image.path}.dbg")
        output_of("strip", image.path)
        self.assertEqual(set(self.leaves(self.record_entries(image), "--symbols", image.path.parent)),
                         set(image.functions))

    def test_a_stripped_library_names_only_what_it_exports(self):
        image = self.build()
        output_of("strip", image.path)
        self.assertEqual(set(self.leaves(self.record_entries(image), "--symbols", image.path.parent)),
                         {"total", "start", "?"})

    def test_cpp_names_have_no_decoration_or_arguments(self):
        image = self.build(compiler="c++", source="app.cpp")
        self.assertEqual(set(self.leaves(self.record_entries(image), "--symbols", image.path.parent)),
                         {"shop::Cart::add", "shop::Cart::operator()", "shop::pick<int, char>"})

    def test_a_name_that_would_grow_without_end_stays_decorated(self):
        image = self.build()
        name = "_Z1f1a1bIS_S_E" + "".join(f"S0_IS{digit}_S{digit}_E" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXY")
        output_of("objcopy", f"--redefine-sym=square={name}", image.path)
        self.assertIn(name, self.leaves(self.record_entries(image), "--symbols", image.path.parent))

    def test_info_says_where_symbols_were_found_or_why_not(self):
        image = self.build()
        path = self.record(image, [image.functions["total"].start] * 3 + [image.address + 0x80000])
        row, = modules(path, image.path.parent).values()
        self.assertEqual([row[key] for key in ("samples_percent", "named_percent", "build_id", "found")],
                         [100, 75, BUILD_ID, str(image.path)])
        row, = modules(path, TESTDATA).values()
        self.assertEqual((row["named_percent"], row["found"]), (0, None))
        self.assertIn("not found", row["reason"])

    def test_another_build_is_not_used(self):
        image = self.build()
        path = self.record_entries(image, build_id="ff" * 20)
        self.assertIn("does not match", self.warning_of(path, image.path.parent))
        self.assertEqual(set(self.leaves(path, "--symbols", image.path.parent)), {"?"})

    def test_damaged_lines_cost_a_warning_but_not_the_names(self):
        image = self.build()
        output_of("objcopy", "--update-section", f".debug_line={self.write('junk', bytes([0xF7]) * 99)}", image.path)
        path = self.record_entries(image)
        self.assertIn("damaged", self.warning_of(path, image.path.parent))
        self.assertEqual(set(self.leaves(path, "--symbols", image.path.parent)), set(image.functions))

    def test_damage_never_costs_the_conversion(self):
        image = self.build("-Wl,-z,noseparate-code")
        path, data = self.record_entries(image), image.path.read_bytes()
        for size in (2, 40, len(data) // 2):
            image.path.write_bytes(data[:size])
            self.assertIn(str(image.path), self.warning_of(path, image.path.parent))
        for changed in mutations(data, 40):
            image.path.write_bytes(changed)
            self.assertEqual(sum(self.leaves(path, "--symbols", image.path.parent).values()),
                             sum(self.leaves(path).values()))


class MapFiles(LinesTest):
    def perf_map(self, text, *offsets):
        self.write(f"perf-{PID}.map", text)
        return self.sampled(offsets, universal.JIT_MAPPING)

    def r2r_map(self, signature):
        self.write("App.ni.r2rmap", f"FFFFFFFF 00 {signature}\r\nFFFFFFFE 00 1\r\nFFFFFFFD 00 2\r\nFFFFFFFC 00 3\r\n"
                   "FFFFFFFB 00 1\r\n00011100 20 Second\r\n00011000 10 First\r\n")
        metadata = {"type": "PE", "perfmap_name": "App.ni.r2rmap", "perfmap_signature": SIGNATURE.lower(),
                    "perfmap_version": 1, "text_offset": 0x11000}
        return self.sampled([0, 0xF, 0x10, 0x11F], "/absent/App.dll", metadata, 0x1000)

    def assert_counts(self, path, wanted):
        found = self.leaves(path, "--symbols", self.tmp)
        unit = sum(found.values()) / sum(wanted.values())
        self.assertEqual({name.removesuffix("()"): value / unit for name, value in found.items()}, wanted)

    def test_a_perf_map_has_addresses_with_or_without_a_prefix(self):
        path = self.perf_map(f"{BASE:#x} 0x10 first\n{BASE + 0x20:X} a second one", 0, 0xF, 0x10, 0x29, 0x2A)
        self.assert_counts(path, {"first": 2, "second one": 1, "?": 2})

    def test_later_lines_of_a_perf_map_win(self):
        text = f"{BASE + 8:x} 4 gone\n{BASE:x} 100 old\n{BASE + 0x10:x} 10 replaced\n{BASE + 0x10:x} 10 new\n"
        self.assert_counts(self.perf_map(text, 8, 0x10, 0x20), {"old": 2, "new": 1})

    def test_a_bad_line_costs_a_warning_and_only_its_own_name(self):
        path = self.perf_map(f"{BASE:x} 10 first\nnonsense\n{BASE + 0x10:x} 10 last\n", 0, 0x10)
        self.assertIn("line 2", self.warning_of(path, self.tmp))
        self.assert_counts(path, {"first": 1, "last": 1})

    def test_a_ready_to_run_map_names_relative_addresses(self):
        self.assert_counts(self.r2r_map(SIGNATURE), {"First": 2, "Second": 1, "?": 1})

    def test_a_ready_to_run_map_of_another_build_is_not_used(self):
        path = self.r2r_map("F" * 32)
        self.assertIn("does not match", self.warning_of(path, self.tmp))
        self.assert_counts(path, {"?": 4})
