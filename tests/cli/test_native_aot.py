"""Native AOT programs, whose recordings have only addresses, are named from their debug file."""
import json
import lzma
import tempfile
import unittest
from pathlib import Path

from support import TESTDATA, folded, run, trace, weight_under

GCDUMP = TESTDATA / "aot.gcdump.zst"
DEBUG_FILE = lzma.decompress((TESTDATA / "aot.dbg.xz").read_bytes())
BUILD_ID = "8fb557b1d42a4e1a9ab9424a1756470709170305"


class NativeAot(unittest.TestCase):
    def folder_with(self, content):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        (Path(folder.name) / "Cases.dbg").write_bytes(content)
        return folder.name

    def named(self, path, profile):
        return folded(path, "-p", profile, "--symbols", self.folder_with(DEBUG_FILE))

    def test_frames_are_spelled_as_in_the_source(self):
        stacks = self.named(trace("aot-mixed"), "wall")
        self.assertEqual(stacks.most_common(1)[0][0].split(";")[-2:], ["Cases!Cases.P.Main", "Cases!Cases.P.Spin"])
        waits = self.named(trace("aot-locks"), "wall")
        self.assertGreater(weight_under(waits, "CoreLib!System.Threading.WaitSubsystem+ThreadWaitInfo.Wait"), 1000)

    def test_a_file_that_is_given_by_its_path_may_have_any_name(self):
        folder = Path(self.folder_with(DEBUG_FILE))
        renamed = (folder / "Cases.dbg").rename(folder / "release-7.debug")
        stacks = folded(trace("aot-mixed"), "-p", "wall", "--symbols", renamed)
        self.assertGreater(weight_under(stacks, "Cases!Cases.P.Spin"), 0)
        self.assertIn(" 1000  Cases.Node\n", run("heap", GCDUMP, "--symbols", renamed).stdout)

    def test_waits_are_known(self):
        result = run("top", trace("aot-locks"), "-p", "cpu", "--symbols", self.folder_with(DEBUG_FILE))
        self.assertNotIn("leaves out", result.stderr)
        work = self.named(trace("aot-locks"), "cpu")
        self.assertEqual(weight_under(work, "Wait") + weight_under(work, "ProcessFinalizers"), 0)

    def test_allocated_types_have_names(self):
        stacks = self.named(trace("aot-mixed"), "alloc")
        self.assertAlmostEqual(weight_under(stacks, "[type] Cases.Node") / (2_000_000 * 24), 1, delta=0.02)
        self.assertAlmostEqual(weight_under(stacks, "[type] System.Byte[]") / (2000 * 50_000), 1, delta=0.02)

    def test_heaps_have_names(self):
        for path in GCDUMP, trace("aot-dump"):
            with self.subTest(path.name):
                result = run("heap", path, "--symbols", self.folder_with(DEBUG_FILE))
                self.assertRegex(result.stdout, r" 1000  Cases\.Node\n")
                self.assertEqual(result.stderr, "")
                self.assertEqual(weight_under(self.named(path, "retained"), "Cases.Node[]"), 1000 * 24 + 8024)

    def test_without_the_file_types_stay_apart_and_it_is_asked_for(self):
        result = run("top", trace("aot-mixed"), "-p", "alloc", "--json")
        types = [row["type"] for row in json.loads(result.stdout)["by_type"]]
        self.assertEqual(types[:2], ["Type(0x4416e8)", "Type(0x3eb1b0)"])
        for stderr in result.stderr, run("top", trace("aot-mixed"), "-p", "wall").stderr:
            self.assertIn(f"Cases.dbg (build id {BUILD_ID})", stderr)
            self.assertNotIn("rundown", stderr)
        result = run("heap", GCDUMP)
        self.assertIn(" 1000  Type(0x3eb1b0)", result.stdout)
        self.assertIn("Cases.dbg", result.stderr)

    def test_another_build_is_refused(self):
        other = self.folder_with(DEBUG_FILE.replace(bytes.fromhex(BUILD_ID), bytes(20)))
        result = run("top", trace("aot-mixed"), "-p", "wall", "--symbols", other)
        self.assertIn("another build", result.stderr)
        self.assertNotIn("Spin", result.stdout)

    def test_a_file_without_the_types_of_a_gcdump_is_refused(self):
        other = self.folder_with(DEBUG_FILE.replace(b"_ZTV", b"_XXX"))
        result = run("heap", GCDUMP, "--symbols", other)
        self.assertIn("another build", result.stderr)
        self.assertIn("Type(0x3eb1b0)", result.stdout)
