"""batch: labels from paths and options, and what a folder keeps for later questions."""
import csv
import gzip
import json
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

import support

GC, CPU = support.TESTDATA / "gc.nettrace.zst", support.TESTDATA / "cpu.nettrace.zst"


class Labels(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory()))

    def place(self, *names):
        for name in names:
            (self.work / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(GC, self.work / "in" / name)

    def tracemill(self, *words, status=0):
        done = subprocess.run([support.BINARY, *words], cwd=self.work, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stderr

    def batch(self, template, *words, inputs="in", status=0):
        return self.tracemill("batch", inputs, "-o", "out", "--label-from", template, *words, status=status)

    def entries(self):
        return [json.loads(line) for line in (self.work / "out/manifest.jsonl").read_text().splitlines()]

    def labels(self):
        return [entry["labels"] for entry in self.entries()]

    def test_labels_reach_the_manifest_the_profiles_and_the_table_through_shards(self):
        self.place("shop/host-a/x", "shop/host-b/x")
        for shard in (["--shard", "0/2"], ["--shard", "1/2"], []):
            self.batch("{service}/{host}/*", "--label", "trace=t", "--merge", *shard)
        self.assertEqual(self.labels(), [{"service": "shop", "host": f"host-{h}", "trace": "t"} for h in "ab"])
        self.assertIn(b"host-a", gzip.decompress((self.work / "out/shop/host-a/x.alloc.pb.gz").read_bytes()))
        self.assertIn(b"host-b", gzip.decompress((self.work / "out/merged.alloc.pb.gz").read_bytes()))
        rows = list(csv.reader((self.work / "out/merged.gc.csv").read_text().splitlines()))
        self.assertEqual(rows[0][33:], ["trace", "since_previous_ms", "host", "service", "label_trace"])
        self.assertEqual([rows[-1][33], *rows[-1][35:]], ["shop/host-b/x", "host-b", "shop", "t"])

    def test_a_subset_gets_the_labels_of_the_whole(self):
        self.place("shop/a/x")
        self.batch("{service}/{host}/*", inputs="in/shop/a/x")
        self.assertEqual(self.labels(), [{"service": "shop", "host": "a"}])

    def test_labels_inside_a_name(self):
        self.place("deep/er/shop_20240104_120000_web.1.nettrace")
        self.batch("**/{service}_*_{host}.nettrace")
        self.assertEqual(self.labels(), [{"service": "shop", "host": "web.1"}])

    def test_members_count_as_unpacked(self):
        with zipfile.ZipFile(self.work / "all.zip", "w") as archive:
            for host in "ab":
                archive.write(GC, f"{host}/{GC.name}")
        self.batch("{host}/*", inputs="all.zip")
        self.assertEqual(self.labels(), [{"host": "a"}, {"host": "b"}])

    def test_a_misfit_is_reported_on_every_run_until_the_root_is_right(self):
        self.place("old/a/x")
        for _ in range(2):
            self.assertIn("does not fit", self.batch("{host}/*"))
        self.assertEqual(self.labels(), [{}])
        self.assertNotIn("does not fit", self.batch("{host}/*", "--label-root", "in/old"))
        self.assertEqual(self.labels(), [{"host": "a"}])

    def test_bad_templates_are_refused(self):
        self.place("a/x")
        for template in ("*", "{host", "{}/*", "{a}{b}", "{a}/{a}", "/{a}/*"):
            self.assertIn("--label-from does not take", self.batch(template, status=2))

    def test_any_format_keeps_a_profile_and_the_table(self):
        self.place("a/x")
        for form in ("gc-csv", "chromium"):
            self.batch("{host}/*", "-f", form)
            entry, = self.entries()
            self.assertEqual(entry["part_names"], ["alloc", "gc"])
            self.assertEqual((entry["process"], entry["units"]), ("Workload", {"alloc": "bytes"}))
            self.assertTrue(all((self.work / "out" / path).stat().st_size for path in entry["part_paths"]))

    def test_an_estimate_beside_unmarked_cpu_gives_a_warning(self):
        self.tracemill("convert", CPU, "-p", "cpu", "-o", "new.pb.gz")
        marked = gzip.decompress((self.work / "new.pb.gz").read_bytes())
        self.assertIn(b"cpu is estimated", marked)
        (self.work / "old.pb").write_bytes(marked.replace(b"cpu is estimated", b"something else.."))
        (self.work / "other.pb").write_bytes(marked.replace(b"by method 2", b"by method 1"))
        for command in (["diff"], ["merge", "-o", "sum.pb.gz"]):
            self.assertIn("earlier tracemill", self.tracemill(*command, "other.pb", CPU))
            self.assertIn("earlier tracemill", self.tracemill(*command, "old.pb", CPU))
            self.assertNotIn("earlier tracemill", self.tracemill(*command, "new.pb.gz", CPU))
