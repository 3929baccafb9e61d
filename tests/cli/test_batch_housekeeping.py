"""Questions to batch folders that were copied, overlap, or lost files."""
import gzip
import json
import shutil

from support import run
from test_batch import nettrace
from test_batch_recordings import Archive


class SeveralFolders(Archive):
    def store(self, folder, traces, *args):
        for name, data in traces.items():
            self.write(f"{folder}-in/{name}", data)
        run("batch", f"{folder}-in", "-o", folder, *args, cwd=self.tmp)

    def total_of(self, *args):
        return json.loads(run("top", "--json", *args, cwd=self.tmp).stdout)["total"]

    def test_a_recording_that_two_folders_share_counts_once(self):
        self.store("x", {"a": nettrace(3), "b": nettrace(4)})
        self.store("y", {"a": nettrace(5), "c.gz": gzip.compress(nettrace(4))})
        self.assertEqual((self.total_of("x", "y"), self.total_of("y", "x", "y")), (12, 12))
        done = run("gc", "x", "y", cwd=self.tmp)
        self.assertRegex(done.stdout, r"Traces +3\n")
        self.assertIn("y: warning: 1 of 2 traces are also in another of the folders", done.stderr)

    def test_the_longest_piece_counts_in_either_order(self):
        data = nettrace(300)
        self.store("cut", {"a": data[:len(data) * 3 // 4]})
        self.store("whole", {"a": data})
        for folders in (("cut", "whole"), ("whole", "cut")):
            self.assertEqual(self.total_of(*folders), 300)

    def test_it_is_taken_from_the_folder_that_can_answer(self):
        self.store("x", {"a": nettrace(3)}, "-p", "cpu", "--label", "zone=x")
        self.store("y", {"a": nettrace(3)}, "-p", "cpu,wall", "--label", "zone=y")
        self.assertEqual(self.total_of("x", "y", "-p", "wall"), 3000)
        self.assertEqual(self.total_of("x", "y", "--where", "zone=y"), 3)


class Messages(Archive):
    def test_a_copy_without_the_hidden_folder_gets_one_warning_whose_step_works(self):
        self.fill({"a": nettrace(3), "b": nettrace(4)})
        self.batch()
        shutil.rmtree(self.out / ".parts")
        for done in (run("top", self.out, status=1), run("query", self.out, "select 1")):
            self.assertEqual(done.stderr.count("/.parts/"), 1)
            self.assertIn("with its hidden .parts, or run the batch on the traces again", done.stderr)
        self.batch()
        self.assertEqual(self.total(), 7)
        self.assertEqual(run("query", self.out, "select 1").stderr, "")

    def test_a_trace_that_failed_is_in_no_sum(self):
        self.fill({"a": nettrace(3), "b": nettrace(3)})
        (self.out / "b.cpu.folded").mkdir(parents=True)
        self.said("-f", "folded", status=1)
        sums = "select sum(samples) as n, sum(status = 'failed') as failed from traces"
        done = run("query", self.out, sums, "--json")
        self.assertEqual(json.loads(done.stdout), {"n": 3, "failed": 1})

    def test_trend_says_why_speedscope_files_have_none(self):
        self.fill({"a.json": run("convert", self.write("a", nettrace(3)), "-f", "speedscope", "-o", "-").stdout})
        self.batch()
        self.assertIn("speedscope files have no such time", run("trend", self.out, status=1).stderr)

    def test_trend_names_a_folder_without_a_manifest_once(self):
        self.fill({"a": nettrace(3)})
        self.assertIn("tracemill: in has no manifest", run("trend", "in", cwd=self.tmp, status=1).stderr)

    def test_a_filter_that_leaves_nothing_of_any_trace_is_pointed_out(self):
        self.fill({"a": nettrace(3)})
        self.assertNotIn("check -p and filters", self.said())
        self.assertIn("check -p and filters", self.said("--process", "mistyped"))
        self.assertEqual(self.total(), 3)
