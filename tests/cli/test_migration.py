"""Folders with version 1 of the manifest open whole, with or without their inputs."""
import gzip
import json
import os
import shutil
from collections import Counter

from support import TESTDATA, folded, parse_csv, run, trace
from test_batch import Case, contents, nettrace
from test_batch_identity import unpacked

SAMPLES = ("manifest-v1/profiles", "labels-0.1.0", "manifest-v1-copies")
QUESTIONS = ("select * from traces where name != 'new' order by name",
             "select * from labels order by 1, 2",
             "select * from functions where trace != 'new' order by 1, 2, 3",
             "select * from collections where trace != 'new' order by trace, number")
ALLOCATED = 135731952  # bytes, in linux-gc


class Earlier(Case):
    def lay_out(self, sample):
        shutil.rmtree(self.out, ignore_errors=True)
        shutil.copytree(TESTDATA / sample, self.out)

    def query(self, sql):
        return [json.loads(line) for line in run("query", self.out, sql, "--json").stdout.splitlines()]

    def answers(self):
        return [self.query(sql) for sql in QUESTIONS]

    def total(self, profile, *args):
        return json.loads(run("top", self.out, "-p", profile, "--json", *args).stdout)["total"]

    def counted(self):
        return sorted(name for name, repeats in self.column("same_as").items() if repeats is None)

    def add_another(self, *args):
        if not (self.tmp / "in/new").exists():
            self.fill({"new": nettrace(5, "App.New")})
        return run("batch", "in/new", "-o", "out", *args, cwd=self.tmp).stderr


class WithoutInputs(Earlier):
    def test_reading_changes_nothing_and_agrees_with_the_migrated_folder(self):
        for sample in SAMPLES:
            with self.subTest(sample):
                self.lay_out(sample)
                stored, names = contents(self.out), set(self.manifest())
                answers = self.answers()
                self.assertEqual({row["name"] for row in answers[0]}, names)
                self.assertLessEqual(stored.items(), contents(self.out).items())
                self.add_another()
                self.assertEqual(self.column("version"), dict.fromkeys(names | {"new"}, 2))
                self.assertEqual(self.answers(), answers)
                kept = {name: data for name, data in stored.items() if not name.startswith(("manifest", "merged"))}
                self.assertLessEqual(kept.items(), contents(self.out).items())

    def test_results_outlive_their_outputs(self):
        for sample in SAMPLES:
            with self.subTest(sample):
                self.lay_out(sample)
                answers = self.answers()
                self.lay_out(sample)
                self.add_another()
                for outputs in self.column("outputs").values():
                    for output in outputs:
                        (self.out / output).unlink()
                self.assertEqual(self.answers(), answers)

    def test_a_migration_that_was_stopped_is_finished(self):
        self.lay_out("manifest-v1-copies")
        before = (self.out / "manifest.jsonl").read_bytes()
        self.add_another()
        whole = contents(self.out)
        (self.out / "manifest.jsonl").write_bytes(before)
        first, second = sorted((self.out / ".parts").glob("*.pb.gz"))[:2]
        first.unlink()
        second.write_bytes(b"")
        self.add_another()
        self.assertEqual(contents(self.out), whole)

    def test_a_migration_that_cannot_write_changes_no_line(self):
        self.lay_out("labels-0.1.0")
        before = (self.out / "manifest.jsonl").read_bytes()
        self.write("out/.parts", "in the way")
        self.fill({"new": nettrace()})
        self.assertIn(".parts", run("batch", "in", "-o", "out", cwd=self.tmp, status=1).stderr)
        self.assertEqual((self.out / "manifest.jsonl").read_bytes(), before)

    def test_copies_count_once_and_a_shaped_one_gives_way(self):
        self.lay_out("manifest-v1-copies")
        manifest = self.out / "manifest.jsonl"
        manifest.write_text("".join(reversed(manifest.read_text().splitlines(keepends=True))))
        self.assertEqual(self.total("alloc"), ALLOCATED + 747464)
        self.assertEqual(self.total("heap"), 256020)
        self.add_another()
        self.assertEqual(self.counted(),
                         ["a/cut.nettrace", "a/gc.nettrace.zst", "a/heap.gcdump.zst", "locks.nettrace.zst", "new"])

    def test_shaping_and_loss_are_remembered(self):
        self.lay_out("manifest-v1-copies")
        self.assertRegex(run("top", self.out, "-p", "alloc").stderr, "1 of 2 .*filtered or reshaped")
        self.add_another()
        self.assertRegex(run("top", self.out, "-p", "alloc").stderr, "1 of 2 .*filtered or reshaped")
        self.assertRegex(run("trend", self.out, "-p", "alloc").stderr, "1 of 2 .*filtered or reshaped")
        self.assertIn("cut short", self.column("loss")["a/cut.nettrace"])

    def test_the_first_release_gets_its_labels_and_totals(self):
        self.lay_out("labels-0.1.0")
        self.add_another()
        entry = self.manifest()["cpu.nettrace.zst"]
        self.assertEqual((entry["labels"], entry["totals"], entry["process"], entry["covered_ms"]),
                         ({"host": "a", "type": "web"}, {"cpu": 3127}, "Workload", 4156.019))
        self.assertFalse(any(self.column("may_be_shaped").values()))

    def test_a_merge_covers_plain_runs_of_the_first_release(self):
        for formats in ("pprof", "folded"):
            self.lay_out("labels-0.1.0")
            self.assertNotIn("leave out", self.add_another("-f", formats, "--merge"))
        # Its 3,127 samples stand for 1.29 ms each and the five new ones for 1 ms, so the sum is in microseconds.
        self.assertAlmostEqual(self.stacks("merged.cpu.folded").total(), 3127 * 1291 + 5000, delta=1000)

    def test_a_merge_covers_runs_of_the_first_release_with_the_same_options(self):
        self.lay_out("manifest-v1/profiles")
        stacks, rows = self.stacks("merged.cpu.folded"), parse_csv((self.out / "merged.gc.csv").read_text())
        self.add_another("-f", "folded", "-p", "cpu", "--names", "short", "--merge")
        self.assertEqual(self.stacks("merged.cpu.folded"), stacks + Counter({"App.Main;App.New": 5}))
        merged = parse_csv((self.out / "merged.gc.csv").read_text())
        self.assertCountEqual([row["trace"] for row in merged], [row["trace"] for row in rows] + ["new"])
        self.assertEqual(list(merged[0])[:len(rows[0])], list(rows[0]), "no column moves")


class InputsMetAgain(Earlier):
    def test_under_other_names(self):
        self.lay_out("manifest-v1-copies")
        self.fill({"w": unpacked("linux-gc.nettrace.zst"), "x": gzip.compress(unpacked("aot.gcdump.zst")),
                   "y": unpacked("linux-locks.nettrace.zst"), "z": unpacked("linux-async.nettrace.zst")})
        self.batch()
        self.assertEqual(self.counted(), ["w", "x", "y", "z"])
        self.assertEqual(self.total("cpu"), folded(trace("linux-async")).total())
        self.assertEqual(self.query("select value from labels where trace = 'y'"), [{"value": "c"}])

    def test_of_the_first_release(self):
        self.lay_out("labels-0.1.0")
        self.fill({"x": unpacked("cpu.nettrace.zst"), "y": unpacked("gc.nettrace.zst")})
        self.batch()
        self.assertEqual(self.counted(), ["x", "y"])

    def test_a_shorter_piece_does_not_replace_an_old_result(self):
        self.lay_out("manifest-v1-copies")
        data = unpacked("linux-gc.nettrace.zst")
        self.fill({"piece": data[:len(data) * 3 // 4]})
        self.batch()
        self.assertEqual(self.column("same_as")["piece"], "a/gc.nettrace.zst")

    def test_where_they_were(self):
        self.lay_out("manifest-v1/profiles")
        inputs = shutil.copytree(TESTDATA / "manifest-v1/traces", self.tmp / "in").resolve()
        for path in inputs.rglob("*"):
            os.utime(path, (1_700_000_000, 1_700_000_000))
        manifest = self.out / "manifest.jsonl"
        manifest.write_text(manifest.read_text().replace("/app/traces", str(inputs)))
        statuses, options = self.column("status"), ("-f", "folded", "-p", "cpu", "--names", "short")
        self.assert_counts(self.batch(*options, status=1), failed=1, unchanged=0)
        self.assert_counts(self.batch(*options, status=1), failed=1, unchanged=len(statuses) - 1)
        self.assertEqual(self.column("status"), statuses)

    def test_a_trace_without_profiles(self):
        self.lay_out("manifest-v1-copies")
        entry = self.manifest()["locks.nettrace.zst"] | {"status": "skipped"}
        entry.update(outputs=[], part_names=[], part_paths=[], totals={})
        self.write("out/manifest.jsonl", json.dumps(entry) + "\n")
        self.fill({"x": unpacked("linux-locks.nettrace.zst")})
        self.batch()
        self.assertEqual(self.counted(), ["x"])


class Version2(Earlier):
    def test_its_results_and_fingerprints_hold(self):
        self.lay_out("manifest-v2")
        self.assertEqual((self.total("alloc"), self.total("cpu")), (ALLOCATED, 76))
        self.fill({"x": unpacked("linux-gc.nettrace.zst"), "y": unpacked("linux-async.nettrace.zst")})
        self.batch()
        prints = self.column("fingerprint")
        self.assertEqual(prints["x"], prints["b/copy.nettrace.gz"])
        self.assertEqual((len(self.counted()), self.column("same_as")["a/cut.nettrace"]), (3, "y"))
