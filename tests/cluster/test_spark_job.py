"""The Spark job against a local `batch --merge`. scripts/test-cluster sets the environment."""
import gzip
import json
import os
import subprocess
import tempfile
import unittest
import zipfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
OPTIONS = ["-f", "pprof,folded,speedscope,gc-csv", "-p", "wall,cpu,alloc,contention", "--label", "fleet=blue",
           "--label-from", "{region}/{host}/{kind}.*"]


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def merged_files(files):
    return {name: data for name, data in files.items() if name.startswith("merged.")}


def recording(name, hour):
    """One of our traces, as if it had begun in that hour."""
    data = subprocess.check_output(["zstd", "-dc", ROOT / f"testdata/{name}.nettrace.zst"])
    return data[:61] + bytes([hour]) + data[62:]


def lay_out_inputs(folder):
    """The same names recur in several folders, and some partitions lie wholly in one of them. A copy and a piece of a
    recording lie in other partitions than the recording."""
    for hour, host in enumerate(("east/a", "east/b", "west")):
        (folder / host).mkdir(parents=True)
        for name in ("cpu", "gc", "locks", "names"):
            (folder / host / f"{name}.nettrace").write_bytes(recording(name, hour))
    (folder / "east/b/copy.nettrace.gz").write_bytes(gzip.compress(recording("cpu", 0)))
    with zipfile.ZipFile(folder / "west/two, zipped.zip", "w") as archive:
        for name in ("gc", "cpu"):
            archive.writestr(f"{name}.nettrace", recording(name, 3))
    for name, whole in (("cut", recording("gc", 4)), ("piece", recording("gc", 2))):
        (folder / f"east/{name}.nettrace").write_bytes(whole[:len(whole) // 2])
    (folder / "east/header.nettrace").write_bytes(whole[:40])
    (folder / "west/notes.txt").write_text("not a trace\n")
    return sorted(path for path in folder.rglob("*") if path.is_file()) + [folder / "west/absent.nettrace"]


class SparkJob(unittest.TestCase):
    def setUp(self):
        self.work = Path(self.enterContext(tempfile.TemporaryDirectory())).resolve()
        self.notes, self.output, self.listing = self.work / "notes", self.work / "cluster", self.work / "files"
        self.notes.mkdir()
        self.listing.write_text("".join(f"{path}\n" for path in lay_out_inputs(self.work / "traces")))
        done = subprocess.run([os.environ["TRACEMILL"], "batch", "--files-from", self.listing, "--merge", *OPTIONS,
                               "-o", self.work / "local"], capture_output=True, text=True)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.local = contents(self.work / "local")
        entries = [json.loads(line) for line in self.local["manifest.jsonl"].splitlines()]
        self.assertLessEqual({"ok", "partial", "failed"}, {entry["status"] for entry in entries})
        self.assertEqual({entry["name"]: entry["same_as"] for entry in entries if entry.get("same_as")},
                         {"east/b/copy.nettrace.gz": "east/a/cpu.nettrace", "east/piece.nettrace": "west/gc.nettrace"})
        self.assertRegex(self.local["merged.gc.csv"], rb",east/b/gc.nettrace,[0-9.]+,blue,b,gc,east\r\n")
        self.assertRegex(self.local["merged.gc.csv"], rb",west/gc.nettrace,[0-9.]+,blue,")
        self.assertLessEqual({"merged.wall.pb.gz", "merged.alloc.folded", "merged.gc.csv"}, self.local.keys())

    def submit(self, *options):
        settings = ["ui.enabled=false", "driver.host=127.0.0.1", "driver.bindAddress=127.0.0.1", "log.level=WARN",
                    f"local.dir={self.work}", f"executorEnv.WATCH_FOLDER={self.notes}",
                    f"executorEnv.TRACEMILL={os.environ['TRACEMILL']}"]
        done = subprocess.run(
            [Path(os.environ["SPARK_HOME"], "bin/spark-submit"), "--master", "local-cluster[2,1,1024]",
             *(word for setting in settings for word in ("--conf", f"spark.{setting}")),
             ROOT / "scripts/spark_job.py", "--binary", HERE / "watched_tracemill.py", "--files-from", self.listing,
             "-o", self.output, *OPTIONS, *options],
            cwd=self.work, env={**os.environ, "WATCH_FOLDER": str(self.notes)}, timeout=600,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
        self.assertEqual(done.returncode, 0, done.stdout[-6000:])
        executors = sorted(path.name.rpartition("-")[2] for path in self.notes.glob("batch-on-*"))
        self.assertEqual(len(executors), 2)
        print(f"executor processes {' and '.join(executors)} ... ", end="", flush=True)
        return done.stdout

    def assert_same_files(self, actual, expected):
        self.assertEqual(sorted(actual), sorted(expected))
        self.assertEqual([name for name in expected if actual[name] != expected[name]], [])

    def test_two_executors_give_the_merged_files_and_the_answers_of_a_local_run(self):
        self.submit("--partitions", "7")
        self.assert_same_files(merged_files(contents(self.output)), merged_files(self.local))
        for table in ("labels", "profiles", "functions", "collections"):
            cluster, local = (subprocess.check_output([os.environ["TRACEMILL"], "query", folder, "-q", "-f", "csv",
                                                       f"select * from {table}"])
                              for folder in (self.output, self.work / "local"))
            self.assertEqual(sorted(cluster.splitlines()), sorted(local.splitlines()))

    def test_a_task_that_fails_once_is_retried_and_every_kept_file_is_that_of_a_local_run(self):
        (self.notes / "fail-batch").touch()
        log = self.submit("--partitions", "12", "--keep", self.work / "kept")
        self.assertEqual([path.name for path in self.notes.glob("fail*")], ["failed-batch"])
        self.assertIn("made to fail", log)
        kept = contents(self.work / "kept")
        self.assertEqual(kept["manifest.jsonl"].splitlines(), self.local["manifest.jsonl"].splitlines())
        self.assert_same_files(kept, self.local)
        self.assert_same_files(contents(self.output), merged_files(kept) | {"manifest.jsonl": kept["manifest.jsonl"]})
