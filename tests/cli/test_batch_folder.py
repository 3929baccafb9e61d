"""batch: the manifest says what is in the folder, and nothing leaves it unasked."""
import json
import os
import random
import shutil
import time
from collections import Counter

import support
from builders import etl
from support import run
from test_batch import ALL, TRACE, Case, contents, nettrace, windows


class Folder(Case):
    def warnings(self, *args, inputs=("in",), status=0):
        return run("batch", *inputs, "-o", "out", *args, cwd=self.tmp, status=status).stderr

    def assert_all_listed(self):
        listed = {path for entry in self.manifest().values()
                  for key in ("outputs", "earlier_outputs", "part_paths") for path in entry.get(key, ())}
        self.assertEqual({name for name in contents(self.out) if not name.startswith("merged.")},
                         listed | {"manifest.jsonl"})


class Keeping(Folder):
    def test_runs_at_once_share_no_name(self):
        self.fill({f"{host}/t{n}": nettrace(first + n) for host, first in (("a", 1), ("b", 7)) for n in range(6)})
        processes = [self.start(f"in/{host}", "-f", "folded") for host in "aba"]
        self.assertEqual([process.wait(support.HANG_SECONDS) for process in processes], [0] * 3)
        self.assert_own_outputs(range(1, 13))
        self.assert_all_listed()

    def test_a_result_outlives_its_input(self):
        self.fill({"a/app": nettrace(1), "b/app": nettrace(2)})
        self.batch("-f", "folded", inputs=["in/a"])
        shutil.rmtree(self.tmp / "in/a")
        self.batch("-f", "folded", inputs=["in/b"])
        self.assertIn("stored result stays", self.warnings("-f", "folded", inputs=["in/a/app"], status=1))
        self.assert_own_outputs([1, 2])

    def test_a_moved_folder_resumes(self):
        self.fill({"a": TRACE, "z": etl.zipped({"a": TRACE, "b": TRACE})})
        self.batch(*ALL)
        (self.tmp / "in").rename(self.tmp / "moved")
        self.assert_counts(self.batch(*ALL, inputs=["moved"]), traces=3, unchanged=3)
        self.assertTrue(all(map(os.path.exists, self.column("input").values())))

    def test_outputs_of_other_options_stay_listed_until_the_input_changes(self):
        self.fill({"a": TRACE})
        self.batch("-f", "speedscope", "-p", "cpu")
        earlier = self.column("outputs")
        self.batch(*ALL)
        self.assertEqual(self.column("earlier_outputs"), earlier)
        self.assert_all_listed()
        self.fill({"a": nettrace(5)})
        self.batch(*ALL)
        self.assert_as_unbroken(*ALL)

    def test_an_emptied_input_fails_and_leaves_the_merge(self):
        self.fill({"a": TRACE})
        self.batch(*ALL)
        self.fill({"a": b""})
        self.assertIn("leave out 1 of 1", self.warnings(*ALL, status=1))
        self.assertEqual(self.column("status"), {"a": "failed"})
        self.assertEqual(set(contents(self.out)), {"manifest.jsonl", "merged.gc.csv"})

    def test_an_empty_output_is_done_again(self):
        self.several(2)
        self.batch(*ALL)
        self.write("out/0.nettrace.cpu.folded", b"")
        self.assert_counts(self.batch(*ALL), unchanged=1)
        self.assert_as_unbroken(*ALL)

    def test_a_dangling_link_fails_and_a_fifo_is_not_opened(self):
        self.fill({"x.etl": windows()})
        (self.tmp / "in/link").symlink_to("gone")
        os.mkfifo(self.tmp / "in/x.kernel.etl")
        self.batch(status=1)
        self.assertEqual(self.column("status"), {"link": "failed", "x.etl": "ok"})
        self.assertIn("x.kernel.etl", " ".join(self.column("warnings")["x.etl"]))

    def test_the_last_of_a_repeated_option_counts(self):
        self.fill({"a": TRACE})
        for words, unchanged in (("full short", 0), ("short full", 0), ("full", 1)):
            self.assert_counts(self.batch(*[f"--names={word}" for word in words.split()]), unchanged=unchanged)

    def test_a_merge_covers_every_label_and_names_what_it_leaves_out(self):
        self.fill({"a/t": nettrace(1), "b/t": nettrace(2), "c/t": nettrace(4)})
        self.batch(*ALL, "--to", "1s", inputs=["in/c"])
        for host in "ab":
            said = self.warnings(*ALL, "--label", f"host={host}", inputs=[f"in/{host}"])
        self.assertEqual(self.stacks("merged.cpu.folded").total(), 3)
        self.assertIn("leave out 1 of 3", said)

    def test_results_of_an_earlier_method_are_made_again(self):
        self.fill({"a": support.trace("churn-server").read_bytes()})
        self.batch("-f", "gc-csv")
        entry, = self.manifest().values()
        table = self.out / entry["outputs"][0]
        right = table.read_text()
        for method in (1, 2, 3):
            table.write_text("outdated")
            self.write("out/manifest.jsonl", json.dumps({**entry, "method": method}) + "\n")
            self.batch("-f", "gc-csv")
            self.assertEqual(table.read_text(), right)

    def test_a_merge_warns_of_results_that_an_earlier_release_computed(self):
        shutil.copytree(support.TESTDATA / "manifest-v1/profiles", self.out)
        self.fill({"new": TRACE})
        self.assertIn("mix in 5 of 6", self.warnings("-f", "folded", "-p", "cpu", "--names", "short", "--merge"))

    def test_a_merge_covers_the_other_formats_of_an_earlier_release(self):
        shutil.copytree(support.TESTDATA / "labels-0.1.0", self.out)
        self.fill({"new": TRACE})
        for formats in ([], ["-f", "folded"]):
            said = self.warnings(*formats, "--merge")
            self.assertIn("mix in 2 of 3", said)
            self.assertNotIn("leave out", said)

    def test_a_merge_covers_the_labels_and_plain_runs_of_an_earlier_release(self):
        self.fill({"a": nettrace(1), "b": nettrace(2), "c": nettrace(4), "d": nettrace(8)})
        self.batch("--label", "host=a", "--merge", inputs=["in/a"])
        self.batch("--label", "host=b", "--label", "zone=1", inputs=["in/b"])
        self.batch("--label", "host=c", "--to", "1s", "--merge", inputs=["in/c"])
        entries = self.manifest()
        entries["b"].update(part_names=[], part_paths=[])
        for entry in entries.values():
            for key in ("merge_options", "labels", "method"):
                del entry[key]
        self.write("out/manifest.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries.values()))
        said = self.warnings("--label", "host=d", "--merge", inputs=["in/d"])
        self.assertEqual(support.folded(self.out / "merged.cpu.pb.gz").total(), 11)
        self.assertRegex(said, "(?s)leave out 1 of 4.*collections of 1 of 3.*mix in 2 of 3")


class Histories(Folder):
    """Each version of a trace has a leaf of its own, so the stored stacks say which versions the folder has."""

    def play(self, rng):
        inputs = {}  # the leaf of each path that exists
        stored = {}  # the leaf that the folder has for each path, existing or not
        hosts = [self.tmp / "in" / name for name in "abc"]
        for host in hosts:
            host.mkdir(parents=True)
        for step in range(30):
            action = rng.choice(("write", "write", "write", "delete", "move", "run", "overlap", "kill"))
            host = rng.choice(hosts)
            if action == "write":
                path = host / f"t{rng.randrange(3)}"
                inputs[path] = f"App.Step{step}"
                path.write_bytes(nettrace(1, inputs[path], collections=step % 2))
                os.utime(path, (step, step))
            elif action == "delete" and inputs:
                path = rng.choice(sorted(inputs))
                path.unlink()
                del inputs[path]
            elif action == "move":
                moved = hosts[hosts.index(host)] = host.rename(host.with_name(f"moved{step}"))
                for path in [path for path in inputs if path.parent == host]:
                    inputs[moved / path.name] = inputs.pop(path)
            elif action in ("run", "overlap", "kill"):
                chosen = rng.choices(hosts, k=3) if action == "overlap" else [host]
                if action == "kill":
                    process = self.start(host, *ALL, "--names", "full", "-p", "wall")
                    time.sleep(rng.uniform(0, 0.015))
                    process.kill()
                    process.wait()
                processes = [self.start(each, *ALL, "--label", f"host={each.name}") for each in chosen]
                self.assertEqual([each.wait(support.HANG_SECONDS) for each in processes], [0] * len(chosen))
                for path, leaf in inputs.items():
                    if path.parent in chosen:
                        stored = {**{old: kept for old, kept in stored.items() if kept != leaf}, path: leaf}
                self.compare(stored)

    def compare(self, stored):
        found = {entry["input"]: self.stacks(f"{name}.cpu.folded") for name, entry in self.manifest().items()}
        want = {str(path.resolve()): Counter({f"App.Main;{leaf}": 1}) for path, leaf in stored.items()}
        self.assertEqual((found, len(self.manifest())), (want, len(want)))
        self.assert_all_listed()
        if want:
            self.assertEqual(self.stacks("merged.cpu.folded"), sum(want.values(), Counter()))

    def test_the_folder_is_as_the_model_says(self):
        for seed in range(12):
            with self.subTest(seed=seed):
                for name in ("in", "out"):
                    shutil.rmtree(self.tmp / name, ignore_errors=True)
                self.play(random.Random(seed))
