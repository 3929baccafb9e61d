"""Names and lines from Windows PDBs, against LLVM's reading of the same files."""
import json
import random
import re
import struct
import subprocess
import uuid
import zipfile

from builders import etl
from support import HANG_SECONDS, ROOT, TESTDATA, TestCase, corpus, folded, need, run, weight_under

BASE = 0x10000000
CODE = 0x1000
NGEN_TRACE = "net.4.5.x86.etl.zip"
# Of testdata/native.pdb.
GUID = "4B7EA04A-0E65-5E6F-4C4C-44205044422E"


def tool(name, *args, **options):
    return subprocess.run([need(name), *map(str, args)], check=True, capture_output=True, text=True,
                          timeout=HANG_SECONDS, **options).stdout


def guid_of(pdb):
    return re.search(r"GUID: {(.*)}", tool("llvm-pdbutil", "dump", "-summary", pdb))[1]


def leaves(stacks):
    """The functions of the sampled frames, without their module."""
    return {stack.rsplit(";", 1)[-1].split("!", 1)[1] for stack in stacks}


class PdbCase(TestCase):
    def record(self, addresses, guid=GUID, age=1, name="native"):
        """A trace with one sample at each address of the image."""
        log = etl.Recording().add(0, *etl.image_identity(etl.PID, BASE, f"{name}.pdb", uuid.UUID(guid), age, 1 << 24),
                                  etl.image(etl.PID, BASE, f"C:\\app\\{name}.dll", 1 << 24))
        for ms, address in enumerate(addresses, 1):
            log.sample(ms, [BASE + address])
        return self.write("trace.etl", log.bytes())

    def names(self, trace, folder=None):
        return leaves(folded(trace, "--symbols", folder or self.tmp))


class Linked(PdbCase):
    def link(self, machine, *flags):
        """Builds native.exe and native.pdb, and returns the addresses of the code."""
        tool("clang", f"--target={machine}-pc-windows-msvc", "-fno-rtti", "-fno-exceptions", *flags, "-c",
             ROOT / "tests/programs/native/shapes.cpp", "-o", self.tmp / "shapes.obj")
        tool("lld-link", "/debug", "/nodefaultlib", "/entry:start", "/subsystem:console", f"/base:{BASE}",
             "/out:native.exe", "shapes.obj", cwd=self.tmp)
        image = (self.tmp / "native.exe").read_bytes()
        size, start = struct.unpack_from("<II", image, image.index(b".text\0\0\0") + 8)
        return range(start, start + size)

    def test_every_address_has_the_function_and_line_that_llvm_gives(self):
        for machine, level in (("x86_64", "-O0"), ("i686", "-O0"), ("x86_64", "-O2")):
            with self.subTest(machine=machine, level=level):
                code = self.link(machine, "-g", "-gcodeview", "-fno-inline", level)
                trace = self.record(code, guid_of(self.tmp / "native.pdb"))
                rows = json.loads(run("lines", trace, "--focus", "native!", "--addresses", "--json", "--symbols",
                                      self.tmp).stdout)["lines"]
                ours = {int(str(row["address"]), 0) % BASE: (row["function"].split("!", 1)[1], row["file"], row["line"])
                        for row in rows if row["line"]}
                answers = tool("llvm-symbolizer", "--obj", self.tmp / "native.exe", "--relative-address",
                               "--output-style=JSON", "--functions=short", "--no-inlines", *code)
                theirs = {address: (frame["FunctionName"], frame["FileName"], frame["Line"])
                          for address, answer in zip(code, json.loads(answers))
                          for frame in answer["Symbol"] if frame["Line"]}
                self.assertGreater(len(theirs), 100)
                self.assertEqual([(address, ours.get(address), theirs.get(address)) for address in {*ours, *theirs}
                                  if ours.get(address) != theirs.get(address)][:3], [])

    def test_public_symbols_alone_give_undecorated_names(self):
        for machine in ("x86_64", "i686"):
            with self.subTest(machine=machine):
                code = self.link(machine)
                self.assertEqual(self.names(self.record(code, guid_of(self.tmp / "native.pdb"))), {
                    "start", "standard", "fast", "geometry::Point::Point", "geometry::Point::~Point",
                    "geometry::Point::operator+", "geometry::Point::operator bool",
                    "geometry::Pair<geometry::Point,geometry::Point,3>::size",
                    "geometry::Pair<geometry::Pair<int,char,0>,unsigned int,-20>::size"})


class Stored(PdbCase):
    def setUp(self):
        super().setUp()
        self.pdb = (TESTDATA / "native.pdb").read_bytes()
        self.write("native.pdb", self.pdb)

    def test_a_static_function_is_named_by_its_procedure(self):
        self.assertIn("hidden", self.names(self.record(range(CODE, CODE + 0x200, 8))))

    def test_in_an_archive_the_nearest_pdb_is_tried_first(self):
        members = {"a/native.pdb": self.pdb, "b.c/native.pdb": self.pdb, "b0/native.pdb": self.pdb,
                   "b/traces/t.etl": self.record([CODE]).read_bytes(), "b/symbols/native.pdb": self.pdb}
        report = run("info", self.write("all.zip", etl.zipped(members)), "--json", "--symbols").stdout
        self.assertIn("b/symbols/native.pdb in the archive", report)

    def test_an_address_outside_code_has_no_name(self):
        self.assertEqual(self.names(self.record([0x10, 0x1F00, 0x2000, 0x3000, 0x800000])), {"?"})

    def test_a_pdb_of_another_guid_or_age_is_not_used(self):
        self.assertEqual(self.names(self.record([CODE])), {"geometry::Point::Point"})
        for identity in ({"guid": str(uuid.UUID(int=1))}, {"age": 2}):
            with self.subTest(**identity):
                trace = self.record([CODE], **identity)
                self.assertEqual(self.names(trace), {"?"})
                self.assertIn("native.pdb", self.convert(trace).stderr)

    def convert(self, trace):
        return run("convert", trace, "-f", "folded", "-o", "-", "--symbols", self.tmp)

    def test_a_cut_pdb_costs_a_warning_and_its_names(self):
        trace = self.record([CODE])
        for size in (20, 60, 4096, len(self.pdb) - 1):
            with self.subTest(size=size):
                self.write("native.pdb", self.pdb[:size])
                result = self.convert(trace)
                self.assertIn("native!? ", result.stdout)
                self.assertIn("native.pdb", result.stderr)

    def test_damage_never_costs_a_sample(self):
        trace, generator = self.record(range(CODE, CODE + 0x200, 16)), random.Random(5)
        total = sum(folded(trace).values())
        used = [at for at, byte in enumerate(self.pdb) if byte not in (0, 0xFF)]
        for _ in range(60):
            damaged = bytearray(self.pdb)
            for at in generator.sample(used, 12):
                damaged[at] = generator.choice((0, 0xFF, generator.randrange(256)))
            self.write("native.pdb", damaged)
            self.assertEqual(sum(folded(trace, "--symbols", self.tmp).values()), total)


class Ngen(PdbCase):
    def test_packed_pdbs_name_frames_from_a_file_and_a_pipe(self):
        path = corpus(NGEN_TRACE)
        stacks = folded(path, "--weight", "count")
        self.assertEqual(folded("-", "--weight", "count", stdin=path.read_bytes()), stacks)
        frames = [frame for stack in stacks.elements() for frame in stack.split(";")
                  if re.match(r"(mscorlib|System|System\.Xml)(\.ni)?!", frame, re.IGNORECASE)]
        self.assertGreaterEqual(sum(not frame.endswith("!?") for frame in frames), 0.95 * 362)
        self.assertLessEqual(sum(frame.endswith("!?") for frame in frames), 0.05 * 362)
        self.assertEqual(weight_under(stacks, "System.Globalization.CultureInfo.GetFormat"), 14)

    def test_public_symbols_are_those_of_llvm(self):
        with zipfile.ZipFile(corpus(NGEN_TRACE)) as archive:
            members = {name.split("\\")[-1]: archive.read(name) for name in archive.namelist() if name.endswith(".pdb")}
        self.assertEqual(len(members), 3)
        for name, content in members.items():
            with self.subTest(name=name):
                pdb = self.write(name, content)
                dump = tool("llvm-pdbutil", "dump", "-section-map", "-publics", pdb)
                starts = [CODE]
                for size in re.findall(r"offset = 0, size = (\d+)", dump):
                    starts.append(starts[-1] + -(-int(size) // 0x1000) * 0x1000)
                publics = {}
                for symbol, section, offset in re.findall(r"S_PUB32 .*?`(.*)`\n.*addr = (\d+):(\d+)", dump):
                    publics.setdefault(starts[int(section) - 1] + int(offset), []).append(symbol.split("(")[0])
                alone = sorted(address for address in publics if len(publics[address]) == 1)
                chosen = random.Random(5).sample(alone, 500)
                names = self.names(self.record(chosen, guid_of(pdb), name=name.removesuffix(".pdb")))
                self.assertEqual({found.split("(")[0] for found in names},
                                 {publics[address][0].removeprefix("[COLD] ") for address in chosen})
