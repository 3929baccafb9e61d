"""batch: the manifest says what is in the folder, and nothing leaves it unasked."""
import json
import os
import shutil

import support
from builders import etl
from support import run
from test_batch import ALL, TRACE, Case, contents, nettrace, windows


class Folder(Case):
    def warnings(self, *args, inputs=("in",), status=0):
        return run("batch", *inputs, "-o", "out", *args, cwd=self.tmp, status=status).stderr

    def assert_all_listed(self):
        listed = {path for entry in self.manifest().values()
                  for key in ("outputs", "earlier_outputs", "part_paths", "merge_paths") for path in entry.get(key, ())}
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

    def test_outputs_of_other_options_stay_listed(self):
        self.fill({"a": TRACE})
        self.batch("-f", "speedscope", "-p", "cpu")
        earlier = self.column("outputs")
        self.batch(*ALL)
        self.assertEqual(self.column("earlier_outputs"), earlier)
        self.assert_all_listed()
        self.fill({"a": nettrace(5)})
        self.batch(*ALL)
        self.assertIsNone(self.column("earlier_outputs")["a"])
        self.assert_all_listed()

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
        del entry["check"]
        table = self.out / entry["outputs"][0]
        right = table.read_text()
        for method in (1, 2, 3):
            table.write_text("outdated")
            self.write("out/manifest.jsonl", json.dumps({**entry, "method": method}) + "\n")
            self.batch("-f", "gc-csv")
            self.assertEqual(table.read_text(), right)
