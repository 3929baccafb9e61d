"""Across all commands that write: a name tells the truth, nothing of value is replaced, and private stays private."""
import gzip
import os
import re
import shutil
import stat
import unittest
import zipfile

import support
from support import run, trace

TRACE = "in.trace"
# What each command needs to succeed; OUT is the name of the output.
WRITERS = {
    "convert": ["convert", TRACE, "-o", "OUT"],
    "merge": ["merge", TRACE, "-o", "OUT"],
    "diff": ["diff", TRACE, TRACE, "-o", "OUT"],
    "report": ["report", TRACE, "topN", "-o", "OUT"],
    "lines": ["lines", TRACE, "--focus", "Main", "-o", "OUT"],
    "events --match": ["events", TRACE, "--match", "*/GC/Start", "-o", "OUT"],
    "gc --plot": ["gc", TRACE, "--plot", "OUT"],
    "top of a folder": ["top", "store", "-o", "OUT"],
    "query": ["query", "store", "select 1", "-o", "OUT"],
    "trend": ["trend", "store", "-o", "OUT"],
    "trend --plot": ["trend", "store", "--plot", "OUT"],
    **{name: [name, TRACE, "-o", "OUT"]
       for name in ("top", "tree", "info", "events", "gc", "timeline", "summary")},
}
# These need other events, so they show their refusals on traces of their own.
OTHER_WRITERS = {
    "requests": ["requests", trace("service-paths"), "-o", "OUT"],
    "heap": ["heap", support.TESTDATA / "leak.gcdump.zst", "-o", "OUT"],
    **{name: [name, trace("names"), "-o", "OUT"] for name in ("jit", "samples", "suspensions", "threads")},
    "watch --save": ["watch", "--socket", "no-socket", "--save", "OUT"],
    "record": ["record", "--socket", "no-socket", "-o", "OUT"],
}
RECORDERS = {"watch --save", "record"}
FOLDER_WRITERS = {"batch", "gather"}


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


class Case(support.TestCase):
    def setUp(self):
        super().setUp()
        self.addCleanup(os.umask, os.umask(0o022))
        self.input = self.write(TRACE, trace("gc").read_bytes())
        self.here = self.input.parent

    def call(self, *words, status=0):
        return run(*words, status=status, cwd=self.here)

    def store(self, folder="store", *inputs):
        self.call("batch", *(inputs or [TRACE]), "-o", folder, "-f", "pprof,gc-csv", "--merge")
        return self.here / folder

    def attempt(self, words, output, status=None):
        return self.call(*(output if word == "OUT" else word for word in words), status=status)

    def assert_kept(self, path, *words):
        before = (self.here / path).read_bytes()
        done = self.attempt(words, path)
        self.assertIn(done.status, (1, 2), words)
        self.assertIn(str(path), done.stderr, words)
        self.assertEqual((self.here / path).read_bytes(), before, words)


class Names(Case):
    def test_every_command_that_writes_is_in_these_tests(self):
        listed = set(re.findall(r"^  ([a-z]+)  ", run("--help").stdout, re.MULTILINE)) - {"help"}
        writers = {name for name in listed if "--output" in run(name, "--help").stdout}
        tested = {words[0] for words in {**WRITERS, **OTHER_WRITERS}.values()} | FOLDER_WRITERS
        self.assertEqual(writers - tested, set())

    def test_a_name_of_another_kind_is_wrong_usage(self):
        self.store()
        for name, words in {**WRITERS, **OTHER_WRITERS}.items():
            endings = [".png", ".zip", ".md" if "--" in name and name != "events --match" else ".SVG.gz"]
            for ending in endings + ([] if name in RECORDERS else [".nettrace"]):
                self.assertIn("promises", self.attempt(words, f"a{ending}", status=2).stderr, name)
                self.assertFalse((self.here / f"a{ending}").exists())

    def test_a_name_is_refused_before_any_input_is_read(self):
        self.input.write_bytes(b"\0 no trace")
        for name, words in WRITERS.items():
            if name != "convert":  # it looks at the first bytes of its input beforehand
                self.assertIn("promises", self.attempt(words, "a.png", status=2).stderr, name)

    def test_white_space_does_not_hide_an_ending(self):
        for command, name in (("top", "a.csv\r"), ("convert", "a.svg ")):
            self.assertIn("white space", self.call(command, TRACE, "-o", name, status=2).stderr)

    def test_diff_writes_pprof_under_each_of_its_endings(self):
        for name in ("a.pb.gz", "a.pb", "a.pprof"):
            self.call("diff", TRACE, TRACE, "-o", name)
            self.assertEqual((self.here / name).read_bytes(), (self.here / "a.pb.gz").read_bytes())

    def test_profiles_and_reports_do_not_take_each_others_names(self):
        for command, names in (("convert", ("a.md", "a.txt", "a.jsonl", "a.pb.zst")),
                               ("top", ("a.html", "a.pb.gz", "a.folded", "a.speedscope.json"))):
            for name in names:
                self.call(command, TRACE, "-o", name, status=2)
        self.assertIn("flamegraph.pl", self.call("convert", TRACE, "-o", "a.svg", status=2).stderr)

    def test_a_format_that_is_given_takes_any_name(self):
        self.call("convert", TRACE, "-f", "folded", "-o", "a.txt")
        printed = self.call("convert", TRACE, "-f", "folded", "-o", "-").stdout
        self.assertEqual((self.here / "a.txt").read_text(), printed)
        self.call("top", TRACE, "--json", "-o", "a.svg")

    def test_two_outputs_do_not_share_a_file(self):
        self.store()
        for words in (["gc", TRACE], ["trend", "store"]):
            self.assertIn("both go to", self.call(*words, "--plot", "a", "-o", "./a", status=2).stderr)


class Replacing(Case):
    def test_no_command_replaces_a_trace_an_archive_or_a_manifest(self):
        manifest = self.store() / "manifest.jsonl"
        shutil.copy(self.input, self.here / "copy")
        shutil.copy(manifest, self.here / "saved")
        with zipfile.ZipFile(self.here / "archive", "w") as archive:
            archive.write(self.input, "a.nettrace.zst")
        for name, words in {**WRITERS, **OTHER_WRITERS}.items():
            for path in ["archive", "saved", "store/manifest.jsonl"] + ([] if name in RECORDERS else ["copy"]):
                self.assert_kept(path, *words)

    def test_a_trace_is_known_in_every_form(self):
        (self.here / "link").symlink_to(self.write("heap", (support.TESTDATA / "leak.gcdump.zst").read_bytes()))
        self.write("cut", self.input.read_bytes()[:-100])
        self.write("damaged.nettrace", bytes(100))
        self.write("packed", gzip.compress(self.input.read_bytes()))
        for path in ("link", "cut", "damaged.nettrace", "packed"):
            self.assert_kept(path, "convert", TRACE, "-f", "pprof", "-o", "OUT")

    def test_an_input_is_known_by_any_name(self):
        os.link(self.write("a.folded", b"a;b 1\n"), self.here / "hard")
        (self.here / "soft").symlink_to("a.folded")
        self.write("list", b"a.folded\n")
        for command in ("merge", "top"):
            for path in ("hard", "soft"):
                self.assert_kept(path, command, "a.folded", "-o", "OUT")
        for path in ("hard", "soft", "list"):
            self.assert_kept(path, "merge", "--files-from", "list", "-o", "OUT")

    def test_what_a_batch_stored_is_kept(self):
        part = next((self.store() / ".parts").iterdir()).relative_to(self.here)
        self.call("query", "store", "select 1")
        for path in (part, "store/.index.sqlite"):
            self.assert_kept(path, "top", TRACE, "-o", "OUT")

    def test_batch_and_gather_keep_a_trace_that_has_an_outputs_name(self):
        outputs = [path.name for path in self.store().iterdir() if path.name.endswith((".pb.gz", ".csv"))]
        self.assertGreater(len(outputs), 3)
        for name in outputs:
            fresh = self.here / f"fresh-{name}"
            fresh.mkdir()
            for folder in (self.here / "store", fresh):
                shutil.copy(self.input, folder / name)
                self.call("batch", TRACE, "-o", folder, "-f", "pprof,gc-csv", "--merge", "--redo", status=1)
                self.assertEqual((folder / name).read_bytes(), self.input.read_bytes(), name)
            (self.here / "store" / name).unlink()
        name = next(name for name in outputs if not name.startswith("merged"))
        self.store("source")
        self.store("target", trace("names"))
        shutil.copy(self.input, self.here / "target" / name)
        self.call("gather", "source", "-o", "target", status=None)
        self.assertEqual((self.here / "target" / name).read_bytes(), self.input.read_bytes())

    def test_a_merge_neither_replaces_nor_removes_an_input_with_a_merged_files_name(self):
        profile = gzip.decompress((support.TESTDATA / "cpu.dotnet-trace.speedscope.json.gz").read_bytes())
        for name, status in (("cpu", 0), ("wall", 1)):
            (self.here / name).mkdir()
            path = self.write(f"{name}/merged.{name}.speedscope.json", profile)
            self.call("batch", path, "-o", name, "-f", "speedscope", "--merge", status=status)
            self.assertEqual(path.read_bytes(), profile)

    def test_an_earlier_output_is_replaced(self):
        self.store()
        for words in WRITERS.values():
            self.attempt(words, "again", status=0)


class Modes(Case):
    def assert_private(self, folder):
        files = [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]
        self.assertGreater(len(files), 3)
        self.assertEqual([path for path in files if mode(path) != 0o600], [])

    def test_an_output_is_as_private_as_its_input(self):
        for wanted in (0o644, 0o640, 0o600):
            self.input.chmod(wanted)
            shutil.rmtree(self.here / "store", ignore_errors=True)
            self.store()
            for name, words in WRITERS.items():
                self.attempt(words, "out", status=0)
                self.assertEqual(mode(self.here / "out"), wanted, name)
                (self.here / "out").unlink()

    def test_the_least_readable_input_counts_also_for_a_file_that_is_replaced(self):
        self.write("private", self.input.read_bytes()).chmod(0o400)
        self.write("out", b"earlier").chmod(0o666)
        self.call("merge", TRACE, "private", TRACE, "-o", "out")
        self.assertEqual(mode(self.here / "out"), 0o600)

    def test_a_pipe_sets_no_limit(self):
        run("convert", "-", "-o", self.here / "out", stdin=self.input.read_bytes())
        self.assertEqual(mode(self.here / "out"), 0o644)

    @unittest.skipUnless(os.geteuid() == 0, "only root may give a file any group")
    def test_the_group_that_may_read_is_that_of_the_input(self):
        os.chown(self.input, -1, 4242)
        self.input.chmod(0o640)
        self.call("convert", TRACE, "-o", "out")
        self.assertEqual((mode(self.here / "out"), (self.here / "out").stat().st_gid), (0o640, 4242))

    def test_all_of_a_batch_and_of_what_is_gathered(self):
        self.input.chmod(0o600)
        self.store()
        self.call("gather", "store", "-o", "all")
        self.call("batch", "-o", "all", "--merge")
        for folder in ("store", "all"):
            self.call("query", folder, "select 1")
            self.assert_private(self.here / folder)

    def test_the_journal_of_a_private_trace_is_private(self):
        self.input.chmod(0o600)
        (self.here / "store").mkdir()
        os.link(self.write("store/.journal", b""), self.here / "journal")  # the run removes its own name for it
        self.store()
        self.assertIn(TRACE.encode(), (self.here / "journal").read_bytes())
        self.assertEqual(mode(self.here / "journal"), 0o600)

    def test_a_private_trace_closes_what_it_shares_with_others(self):
        folder = self.store()
        self.call("query", "store", "select 1")
        self.write("a.nettrace.zst", trace("names").read_bytes()).chmod(0o600)
        self.write("b.nettrace.zst", trace("service-paths").read_bytes())
        self.call("batch", "a.nettrace.zst", "b.nettrace.zst", "-o", "store", "-j", "1", "--merge")
        self.call("query", "store", "select 1")
        for pattern, wanted in (("a.*", 0o600), ("b.*", 0o644), ("manifest.jsonl", 0o600), (".index.sqlite", 0o600),
                                ("merged.*", 0o600)):
            self.assertEqual({mode(path) for path in folder.glob(pattern)}, {wanted}, pattern)
