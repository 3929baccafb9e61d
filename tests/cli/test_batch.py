"""batch: what it names, what it records, and how it resumes."""
import bz2
import contextlib
import gzip
import io
import json
import lzma
import os
import pty
import random
import resource
import shutil
import signal
import subprocess
import tarfile
import time
from collections import Counter
from pathlib import Path

import support
from builders import clr, etl
from builders.nettrace import Recording
from support import folded, gc_rows, parse_csv, parse_folded, run

ALL = ("-f", "pprof,folded,gc-csv", "-p", "cpu", "--names", "short", "--merge")


def nettrace(samples=2, leaf="App.Work", collections=1):
    """The collections end before sampling begins, so that their pauses are not in `cpu`."""
    recording = Recording()
    for number in range(1, collections + 1):
        recording.play(clr.collection(100 * number, number))
    return recording.samples(*[f"App.Main;{leaf}"] * samples).bytes()


def windows(samples=2, leaf="App.Work", **options):
    log = etl.Recording(**options)
    for ms in range(samples):
        log.sample(10 + ms, f"App.Main;{leaf}")
    return log.rundown().bytes()


def tarred(members):
    """A tar of (name, bytes) pairs, in which a name may recur."""
    out = io.BytesIO()
    with tarfile.open(fileobj=out, mode="w") as archive:
        for name, data in members:
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return out.getvalue()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*")
            if path.is_file() and path.name != ".lock"}


def children(pid):
    found = []
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):
            if int(path.read_bytes().rsplit(b")", 1)[1].split()[1]) == pid:
                found.append(int(path.parent.name))
    return found


TRACE = nettrace()
BROKEN = TRACE[:40]


class Case(support.TestCase):
    def setUp(self):
        super().setUp()
        self.out = self.tmp / "out"

    def fill(self, files):
        for name, data in files.items():
            self.write(f"in/{name}", data)

    def several(self, count=6):
        self.fill({f"{n}.nettrace": nettrace(n + 1, f"App.Work{n}") for n in range(count)})

    def batch(self, *args, inputs=("in",), out="out", **options):
        return json.loads(run("batch", *inputs, "-o", out, "--json", *args, cwd=self.tmp, **options).stdout)

    def start(self, *args, **options):
        process = subprocess.Popen([support.BINARY, "batch", "-o", "out", *args], cwd=self.tmp,
                                   **{"stderr": subprocess.DEVNULL, **options})
        self.addCleanup(process.wait)
        self.addCleanup(process.kill)
        return process

    def manifest(self):
        entries = [json.loads(line) for line in (self.out / "manifest.jsonl").read_bytes().splitlines()]
        named = {entry["name"]: entry for entry in entries}
        self.assertEqual(len(named), len(entries))
        return named

    def column(self, key):
        return {name: entry.get(key) for name, entry in self.manifest().items()}

    def stacks(self, name):
        return parse_folded((self.out / name).read_text())

    def assert_counts(self, summary, **counts):
        self.assertEqual({key: summary[key] for key in counts}, counts)

    def assert_as_unbroken(self, *args, **options):
        self.batch(*args, out="unbroken", **options)
        self.assertEqual(contents(self.out), contents(self.tmp / "unbroken"))

    def assert_own_outputs(self, counts):
        """There is a folded file inside the folder for each of the traces, which have `counts` samples."""
        paths = [(self.out / path).resolve() for paths in self.column("outputs").values() for path in paths]
        self.assertTrue(all(path.is_relative_to(self.out.resolve()) for path in paths), paths)
        self.assertCountEqual([self.stacks(path).total() for path in paths], counts)


class Names(Case):
    def test_outputs_mirror_the_tree_and_keep_the_whole_name(self):
        names = ("a.nettrace", "a.nettrace.gz", "a", "x/a.nettrace", "x/y z/é.nettrace")
        self.fill({name: gzip.compress(TRACE) if name.endswith("gz") else TRACE for name in names})
        self.batch("-f", "pprof,gc-csv", "-p", "cpu,wall")
        want = {name: [name + end for end in (".cpu.pb.gz", ".gc.csv", ".wall.pb.gz")] for name in names}
        self.assertEqual({name: sorted(paths) for name, paths in self.column("outputs").items()}, want)
        self.assertEqual({name for name in contents(self.out) if not name.startswith(".")},
                         {"manifest.jsonl", *sum(want.values(), [])})
        self.assertEqual(list(self.manifest()), sorted(names))

    def test_outputs_are_those_of_convert(self):
        source = support.trace("dynamic")
        self.batch("-f", "pprof,folded,speedscope,gc-csv", "-p", "cpu,alloc", inputs=[source])
        outputs = self.manifest()[source.name]["outputs"]
        self.assertEqual(len(outputs), 7)
        for name in outputs:
            profile = name.removeprefix(source.name).split(".")[1]
            run("convert", source, "-o", self.tmp / name, *(("-p", profile) if profile != "gc" else ()))
            self.assertEqual((self.out / name).read_bytes(), (self.tmp / name).read_bytes(), name)

    def test_one_name_in_two_folders_and_one_file_given_twice(self):
        self.fill({"x/a": nettrace(1), "y/a": nettrace(2)})
        self.batch("-f", "folded", inputs=("in/x", "in/y/a", "in/y/../x/a"))
        self.assertEqual(self.column("samples"), {"x/a": 1, "y/a": 2})

    def test_a_later_run_does_not_take_the_name_of_another_input(self):
        self.fill({"x/a": nettrace(1), "y/a": nettrace(2)})
        for folder in ("in/x", "in/y"):
            self.batch("-f", "folded", inputs=[folder])
        self.assert_own_outputs([1, 2])

    def test_inputs_named_like_the_files_of_batch_itself(self):
        self.fill({"merged": nettrace(1), "manifest.jsonl/a": nettrace(2), ".parts/merged": nettrace(4),
                   ".lock/a": nettrace(8), ".index.sqlite/a": nettrace(16)})
        self.batch("-f", "folded", "-p", "cpu", "--merge")
        self.assert_own_outputs([1, 2, 4, 8, 16])
        self.assertEqual(self.stacks("merged.cpu.folded").total(), 31)
        self.assertEqual(list(self.out.glob(".index.sqlite/*")), [])

    def test_each_trace_of_an_archive_is_taken(self):
        self.fill({"day.zip": etl.zipped({"a.nettrace": nettrace(1), "x/b.etl": windows(3), "notes.txt": "hello"})})
        self.assert_counts(self.batch(), traces=2, ok=2, other_files=1)
        self.assertEqual(self.column("samples"), {"day.zip/a.nettrace": 1, "day.zip/x/b.etl": 3})
        self.assertEqual(list(self.column("member").values()), ["a.nettrace", "x/b.etl"])

    def test_no_member_name_leads_outside_or_collides(self):
        names = ("../../up", f"{self.tmp}/absolute", "a/../../../b", "..\\..\\c", "..", "twice", "twice", "./twice",
                 "d//e", "d/e", "line\nbreak", "n" * 300, "n" * 301, "\udcff", "\udcfe")
        self.fill({"odd.tar": tarred((name, nettrace(count)) for count, name in enumerate(names, 1))})
        self.batch("-f", "folded")
        self.assert_own_outputs(range(1, len(names) + 1))
        self.assertEqual({path.name for path in self.tmp.iterdir()}, {"in", "out"})
        self.assertEqual({path.name for path in self.out.iterdir()}, {"odd.tar", "manifest.jsonl", ".parts", ".lock"})

    def test_names_come_from_a_file_or_a_pipe(self):
        self.fill({"a b": TRACE, "c": TRACE, "unlisted": TRACE})
        self.write("list", "in/a b\nin/c\n")
        self.batch("--files-from", "list", inputs=())
        self.assertEqual(list(self.manifest()), ["a b", "c"])
        self.assert_as_unbroken("--files-from", "-", inputs=(), stdin="in/c\0in/a b\0")

    def test_other_files_are_counted_and_passed_over(self):
        self.fill({"a": TRACE, "notes.txt": "hello\n", "empty": b"", "log.gz": gzip.compress(b"hello\n"),
                   "noise": random.Random(1).randbytes(5000)})
        self.assert_counts(self.batch(), traces=1, ok=1, failed=0, other_files=4)
        self.assertEqual(list(self.manifest()), ["a"])

    def test_a_loop_of_links_and_outputs_among_the_inputs_are_not_walked(self):
        self.fill({"x/a": TRACE})
        (self.tmp / "in/x/loop").symlink_to("..")
        for unchanged in (0, 1):
            self.assert_counts(self.batch(out="in/out"), traces=1, other_files=0, unchanged=unchanged)

    def test_parts_of_an_etl_recording_are_one_trace(self):
        kernel = etl.Recording().sample(10, "App.Main;App.Work")
        self.fill({"x.etl": etl.Log().bytes(), "x.kernel.etl": kernel.bytes()})
        self.assert_counts(self.batch(*ALL), traces=1, ok=1)
        self.fill({"x.clrRundown.etl": etl.Log().add(1000, *kernel.program.rundown()).bytes()})
        self.assert_counts(self.batch(*ALL), traces=1, ok=1, unchanged=0)
        self.assertEqual(self.stacks("x.etl.cpu.folded"), {"App.Main;App.Work": 1})

    def test_wrong_usage_writes_nothing(self):
        self.several(1)
        for args in (("--shard", "2/2"), ("--shard", "0/0"), ("--shard", "1"), ("-j", "x"), ("-f", "pprof,nope"),
                     ("-p", "cpu,nope"), ("-",)):
            with self.subTest(args):
                run("batch", "in", "-o", "out", *args, cwd=self.tmp, status=2)
        run("batch", "in", cwd=self.tmp, status=2)
        self.assertEqual(set(contents(self.tmp)), {"in/0.nettrace"})


class Statuses(Case):
    def test_a_bad_or_absent_trace_fails_alone(self):
        self.fill({"a": TRACE, "b": BROKEN, "c.zip": etl.zipped({"bad": BROKEN, "good": TRACE})})
        self.assert_counts(self.batch(inputs=("in", "in/gone"), status=1), traces=5, ok=2, failed=3)
        self.assertEqual(self.column("status"),
                         {"a": "ok", "b": "failed", "c.zip/bad": "failed", "c.zip/good": "ok", "gone": "failed"})
        for entry in self.manifest().values():
            self.assertEqual((bool(entry["error"]), not entry["outputs"]), (entry["status"] == "failed",) * 2)

    def test_a_cut_trace_is_partial(self):
        self.fill({"cut": TRACE[:-10]})
        self.assert_counts(self.batch(*ALL), partial=1, failed=0)
        self.assertIn("byte", " ".join(self.manifest()["cut"]["warnings"]))
        self.assertEqual(self.stacks("cut.cpu.folded").total(), 2)

    def test_a_missing_profile_is_skipped(self):
        self.fill({"sampled": TRACE, "quiet": nettrace(0)})
        self.assert_counts(self.batch("-p", "cpu,exceptions"), ok=1, skipped=1, failed=0)
        self.assertEqual(self.column("skipped"), {"sampled": ["exceptions"], "quiet": ["cpu", "exceptions"]})
        self.assertEqual(self.column("outputs"), {"sampled": ["sampled.cpu.pb.gz"], "quiet": []})

    def test_headline_figures_are_those_of_the_other_commands(self):
        paths = [support.trace(name) for name in ("gc", "lost")]
        self.batch("-p", "wall,alloc", inputs=paths)
        gc, lost = entries = [self.manifest()[path.name] for path in paths]
        for path, entry in zip(paths, entries):
            facts = support.info(path)
            self.assertEqual((entry["version"], entry["input"]), (2, str(path)))
            for key in ("format", "duration_ms", "events_lost"):
                self.assertEqual(entry[key], facts[key], key)
        self.assertGreater(lost["events_lost"], 0)
        self.assertEqual(lost["samples"], folded(paths[1], "-p", "wall").total())
        pauses = sorted(float(row["pause_ms"]) for row in gc_rows(paths[0]))
        self.assertEqual(gc["collections"], len(pauses))
        self.assertTrue(pauses[-2] - 0.001 <= gc["pause_p99_ms"] <= pauses[-1] + 0.001, gc)

    def on_terminal(self, *args):
        master, slave = pty.openpty()
        self.addCleanup(os.close, master)
        process = self.start("in", *args, stderr=slave)
        os.close(slave)
        shown = b""
        with contextlib.suppress(OSError):
            while data := os.read(master, 4096):
                shown += data
        self.assertEqual(process.wait(), 0)
        shutil.rmtree(self.out)
        return shown.decode()

    def test_progress_appears_only_on_a_terminal(self):
        self.several()
        self.assertRegex(self.on_terminal(), r"(?s)\r\[.*\d/6.*6 ok")
        self.assertEqual(self.on_terminal("-q"), "")
        piped = run("batch", "in", "-o", "out", cwd=self.tmp)
        self.assertEqual((piped.stdout, piped.stderr.count("\n")), ("", 1))
        self.assertIn("6 ok", piped.stderr)
        self.assertNotRegex(piped.stderr, "[\r\x1b]")


class Resuming(Case):
    def test_a_second_run_rewrites_no_output(self):
        self.fill({"a": TRACE, "cut": TRACE[:-10], "quiet": nettrace(0), "z": etl.zipped({"a": TRACE, "b": TRACE})})
        self.batch("-p", "cpu")
        before = contents(self.out)
        for path in self.out.rglob("*.pb.gz"):
            os.utime(path, (1, 1))
        self.assert_counts(self.batch("-p", "cpu", "-j", "3", "-q"), ok=3, partial=1, skipped=1, unchanged=5)
        self.assertEqual({path.stat().st_mtime for path in self.out.rglob("*.pb.gz")}, {1})
        self.assertEqual(contents(self.out), before)

    def test_new_changed_failed_and_lost_ones_are_done(self):
        self.several()
        self.fill({"bad": BROKEN})
        self.batch(*ALL, status=1)
        self.fill({"new": TRACE})
        os.utime(self.tmp / "in/0.nettrace", (2, 2))
        os.utime(self.tmp / "in/1.nettrace", (1, 1))
        (self.out / "2.nettrace.cpu.folded").unlink()
        self.assert_counts(self.batch(*ALL, status=1), traces=8, failed=1, unchanged=3)
        self.assert_as_unbroken(*ALL, status=1)

    def test_other_options_redo_everything(self):
        self.several(2)
        args = []
        for more in ((), ("-f", "pprof,folded"), ("-p", "wall"), ("--label", "a=b"), ("--names", "short"),
                     ("--to", "1s")):
            args += more
            self.assertEqual([self.batch(*args)["unchanged"] for _ in range(2)], [0, 2], args)

    def held_at_a_pipe(self):
        """Starts a run whose only worker has done three traces and waits for the bytes of the fourth."""
        self.several()
        self.inputs = sorted((self.tmp / "in").iterdir())
        self.inputs[3].unlink()
        os.mkfifo(self.inputs[3])
        process = self.start(*self.inputs, *ALL, "-j", "1")
        deadline = time.monotonic() + support.HANG_SECONDS
        while process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(OSError):
                self.addCleanup(os.close, os.open(self.inputs[3], os.O_WRONLY | os.O_NONBLOCK))
                return process
            time.sleep(0.005)
        self.fail("no worker opened the pipe")

    def assert_resumes(self, unchanged):
        self.inputs[3].unlink()
        self.inputs[3].write_bytes(TRACE)
        self.assert_counts(self.batch(*ALL), ok=6, unchanged=unchanged)
        self.assert_as_unbroken(*ALL)

    def test_a_worker_that_dies_fails_its_trace_alone(self):
        process = self.held_at_a_pipe()
        worker, = children(process.pid)
        os.kill(worker, signal.SIGKILL)
        self.assertEqual(process.wait(support.HANG_SECONDS), 1)
        self.assertEqual(list(self.column("status").values()), ["ok"] * 3 + ["failed"] + ["ok"] * 2)
        self.assertIn("worker", self.manifest()["3.nettrace"]["error"])
        self.assert_resumes(unchanged=5)

    def test_a_killed_run_resumes(self):
        process = self.held_at_a_pipe()
        process.kill()
        self.assertEqual(process.wait(), -signal.SIGKILL)
        self.assert_resumes(unchanged=3)

    def test_half_a_line_of_the_manifest_is_done_again(self):
        self.several()
        self.batch(*ALL)
        path = self.out / "manifest.jsonl"
        path.write_bytes(path.read_bytes()[:-30])
        self.assert_counts(self.batch(*ALL), ok=6, unchanged=5)
        (self.out / "manifest.damaged").unlink()
        self.assert_as_unbroken(*ALL)

    def test_a_run_resumes_after_failed_writes(self):
        self.several()
        self.fill({"2-large": Recording().samples(*[f"App.Main;App.{'W' * 99}{n}" for n in range(200)]).bytes()})
        self.batch(*ALL, out="unbroken")
        whole = contents(self.tmp / "unbroken")
        least = 1 if support.SANITIZED else 0  # ThreadSanitizer writes a file of its own before the program starts
        for limit in (least, 100, 2000, 12000):
            with self.subTest(limit=limit):
                shutil.rmtree(self.out, ignore_errors=True)
                process = self.start("in", *ALL,
                                     preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)))
                self.assertEqual(process.wait(support.HANG_SECONDS), 1)
                for name, data in contents(self.out).items():
                    if not name.startswith(("manifest", "merged", ".journal")):
                        self.assertEqual(data, whole[name], name)
                self.assert_counts(self.batch(*ALL), ok=7)
                self.assertEqual(contents(self.out), whole)

    def test_a_manifest_of_a_later_version_is_left_alone(self):
        self.several(1)
        self.batch()
        path = self.write("out/manifest.jsonl", json.dumps({**self.manifest()["0.nettrace"], "version": 99}) + "\n")
        before = path.read_bytes()
        self.assertIn("version", run("batch", "in", "-o", "out", cwd=self.tmp, status=1).stderr)
        self.assertEqual(path.read_bytes(), before)


class Many(Case):
    def test_any_number_of_workers_gives_the_same_bytes(self):
        self.several(12)
        self.fill({"bad": BROKEN, "w.etl": windows(), "z.tar": tarred((f"m{n}", nettrace(n)) for n in range(9))})
        for jobs in ("1", "2", "7"):
            self.batch(*ALL, "-j", jobs, out=jobs, status=1)
            self.assertEqual(contents(self.tmp / jobs), contents(self.tmp / "1"))

    def test_shards_divide_the_inputs(self):
        self.several(30)
        names = []
        for index in range(3):
            self.out = self.tmp / f"shard{index}"
            self.assertGreater(self.batch("--shard", f"{index}/3", out=self.out)["traces"], 0)
            names += self.manifest()
        self.assertCountEqual(names, os.listdir(self.tmp / "in"))

    def test_shards_may_share_a_folder_at_one_time(self):
        self.several(30)
        processes = [self.start("in", *ALL, "--shard", f"{index}/3") for index in range(3)]
        self.assertEqual([process.wait(support.HANG_SECONDS) for process in processes], [0] * 3)
        self.assert_as_unbroken(*ALL)

    def test_merge_writes_a_file_per_profile_and_one_table(self):
        paths = [support.trace(name) for name in ("dynamic", "gc", "names")]
        self.batch("-f", "pprof,gc-csv", "-p", "cpu,alloc", "--merge", "--label", "a=b", inputs=paths)
        for profile, having in (("cpu", paths[::2]), ("alloc", paths)):
            self.assertEqual((self.out / f"merged.{profile}.pb.gz").read_bytes(),
                             run("merge", *having, "-p", profile, "--label", "a=b", "-o", "-").data)
        rows = parse_csv((self.out / "merged.gc.csv").read_text())
        self.assertEqual(list(rows[0])[-3:], ["trace", "since_previous_ms", "a"])
        self.assertEqual(rows, [{**row, "trace": path.name, "a": "b"} for path in paths
                                if self.manifest()[path.name]["collections"] for row in gc_rows(path)])

    def test_merge_leaves_out_what_was_made_with_other_options(self):
        self.fill({"a": nettrace(1), "b": nettrace(2), "c": nettrace(4)})
        self.batch(*ALL, inputs=["in/a"])
        self.batch(*ALL, "--to", "1s", inputs=["in/b"])
        self.batch(*ALL, inputs=["in/c"])
        self.assertEqual(self.stacks("merged.cpu.folded").total(), 5)

    def test_a_thousand_mixed_inputs_add_up(self):
        rng = random.Random(4)
        packers = (bytes, gzip.compress, bz2.compress, lambda data: lzma.compress(data, preset=0),
                   lambda data: etl.zipped({"trace": data}))
        kinds = []
        for count in range(1, 9):
            leaf = f"App.Work{count % 5}"
            for data, collections in ((nettrace(count, leaf, count % 3), count % 3),
                                      (windows(count, leaf, compressed=count % 2 == 0), 0)):
                kinds += [(pack(data), "ok", leaf, count, collections) for pack in packers]
        damaged = ((BROKEN, "failed", None, None, None), (TRACE[:-1], "partial", "App.Work", 2, 1))
        want, stacks, recordings = {}, Counter(), {}
        for number in range(1000):
            data, status, leaf, count, collections = rng.choice(kinds if number % 20 else damaged)
            name = f"host{number % 7}/{number}"
            self.fill({name: data})
            want[name] = (status, count, collections)
            if leaf:
                stacks[f"App.Main;{leaf}"] += count
                recordings[name] = (leaf, count, collections)
        summary = self.batch("-f", "folded", "-p", "cpu", "--names", "short", "--merge", status=1)
        self.assert_counts(summary, traces=1000, **Counter(status for status, _, _ in want.values()))
        entries = self.manifest()
        self.assertEqual({name: (entry["status"], entry["samples"], entry["collections"])
                          for name, entry in entries.items()}, want)
        parts = sum((self.stacks(path) for entry in entries.values() for path in entry["outputs"]), Counter())
        self.assertEqual(parts, stacks)
        once, rows = Counter(), Counter()
        for name, (leaf, count, collections) in recordings.items():
            if not entries[name]["same_as"]:
                once[f"App.Main;{leaf}"] += count
                rows[name] = collections
        self.assertEqual(len(rows), 16 + 1)
        self.assertEqual(self.stacks("merged.cpu.folded"), once)
        self.assertEqual(Counter(row["trace"] for row in parse_csv((self.out / "merged.gc.csv").read_text())), +rows)
