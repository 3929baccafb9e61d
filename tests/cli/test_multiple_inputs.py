"""top, tree and gc on several inputs or a batch's folder, chosen and grouped by label."""
import json
import shutil
import tempfile
import unittest
from pathlib import Path

from support import gc_rows, run, trace
from test_trend import dated

HOSTS = {"a": ["cpu", "gc"], "b": ["cpu"], "web-1": ["gc"]}


def report(*args, **options):
    return json.loads(run(*args, "--json", **options).stdout)


def self_weights(top):
    return {row["name"]: row["self"] for row in top["by_self"]}


class Several(unittest.TestCase):
    def setUp(self):
        self.root = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.root)

    def write(self, name, text):
        (self.root / name).write_text(text)
        return self.root / name

    def batch(self):
        """A folder whose traces have the label `host`."""
        out = self.root / "out"
        for hour, (host, names) in enumerate(HOSTS.items()):
            inputs = [self.root / f"{host}-{name}.nettrace" for name in names]
            for name, path in zip(names, inputs):
                path.write_bytes(dated(name, 1, hour))
            run("batch", *inputs, "-o", out, "-f", "pprof,gc-csv", "-p", "cpu", "--label", f"host={host}")
        return out

    def test_the_memory_limit_names_the_stored_profile_that_met_it(self):
        out = self.batch()
        results = [run("top", out, "--max-memory", f"{size}K", status=(0, 1)) for size in range(100, 2100, 100)]
        named = [result.stderr.split(": ")[1] for result in results if result.status and ".stored" in result.stderr]
        self.assertTrue(named)
        for path in named:
            self.assertTrue(Path(path).is_file(), path)

    def test_inputs_add_up_and_a_bad_one_is_left_out(self):
        inputs = self.write("1.folded", "m;a 3\nm;b 1\n"), self.root / "gone", self.write("2.folded", "m;a 2\n")
        done = run("top", *inputs, "--json", status=1)
        self.assertEqual(self_weights(json.loads(done.stdout)), {"a": 5, "b": 1})
        self.assertIn("gone", done.stderr)
        self.assertIn("1 of 3", done.stderr)
        self.assertEqual(run("top", *inputs, "--strict", status=1).stdout, "")

    def test_a_filter_may_leave_nothing_of_one_input(self):
        inputs = self.write("1.folded", "m;a 3\n"), self.write("2.folded", "m;b 2\n")
        self.assertEqual(self_weights(report("top", *inputs, "--include", "^b$")), {"b": 2})
        self.assertIn("leave nothing", run("top", *inputs, "--include", "z", status=1).stderr)

    def test_labels_of_pprof_samples_choose_and_group(self):
        for host, stacks in {"web-1": "m;a 3\n", "web-2": "m;b 2\n", "db": "m;a 7\n"}.items():
            source = self.write("in.folded", stacks)
            run("convert", source, "--label", f"host={host}", "-o", self.root / f"{host}.pb.gz")
        merged = self.root / "all.pprof"
        run("merge", *self.root.glob("*.pb.gz"), "-f", "pprof", "-o", merged)
        self.assertEqual(self_weights(report("top", merged, "--where", "host=web-*")), {"a": 3, "b": 2})
        self.assertEqual(report("top", merged, "--where", "host=db", "--where", "host=web-2")["total"], 9)
        groups = report("top", merged, "--by", "host")["groups"]
        self.assertEqual([(group["group"], self_weights(group)) for group in groups],
                         [("db", {"a": 7}), ("web-1", {"a": 3}), ("web-2", {"b": 2})])
        roots = report("tree", merged, self.write("bare.folded", "m 1\n"), "--by", "host")["tree"]
        self.assertEqual([(root["name"], root["total"]) for root in roots],
                         [("[group] db", 7), ("[group] web-1", 3), ("[group] web-2", 2), ("[group] [no host]", 1)])
        self.assertIn("the labels are host", run("top", merged, "--by", "hots", status=2).stderr)
        self.assertIn("no samples", run("top", merged, "--where", "host=x", status=1).stderr)

    def test_a_folder_gives_what_its_traces_give(self):
        out = self.batch()
        stored = report("top", out, "--where", "host=b")
        self.assertEqual(self_weights(stored), self_weights(report("top", trace("cpu"))))
        by_host = {row["group"]: row["total"] for row in report("top", out, "--by", "host")["by_group"]}
        self.assertEqual(by_host["b"], stored["total"])
        for option in (["--from", "1s"], ["--thread", "1"], ["--by", "thread"]):
            self.assertIn("that a batch stored", run("tree", out, *option, status=2).stderr)

    def test_mixed_methods_get_a_warning(self):
        out = self.batch()
        self.assertNotIn("results come from an old", run("top", out).stderr)
        entries = [json.loads(line) for line in (out / "manifest.jsonl").read_text().splitlines()]
        del entries[0]["method"], entries[0]["check"]
        (out / "manifest.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries))
        self.assertIn("results come from an old", run("top", out).stderr)

    def test_gc_of_a_folder_and_of_traces(self):
        out = self.batch()
        for filters in ([], ["--generation", "2"], ["--reason", "induced"]):
            pauses = sorted(float(row["pause_ms"]) for row in gc_rows(trace("gc"), *filters))
            stored = report("gc", out, "--where", "trace=*-gc*", "--by", "host", *filters)
            for summed in (stored, report("gc", trace("gc"), trace("gc"), *filters)):
                self.assertEqual((summed["traces"], summed["collections"]), (2, 2 * len(pauses)))
                self.assertAlmostEqual(summed["pause_ms"], 2 * sum(pauses), delta=0.001 * len(pauses) + 0.001)
                self.assertEqual(summed["max_ms"], pauses[-1])
            self.assertEqual([row["group"] for row in stored["groups"]], ["a", "web-1"])
        alone, = report("gc", trace("gc"))["processes"]
        row, = report("gc", out, "--where", "host=web-?")["groups"]
        self.assertEqual(row["paused_percent"], alone["paused_percent"])
        self.assertEqual(report("gc", trace("gc"), trace("gc"))["paused_percent"], alone["paused_percent"])
        self.assertIn("one trace", run("gc", out, "--list", status=2).stderr)

    def test_a_cut_gc_table_is_reported(self):
        out = self.batch()
        entry = json.loads((out / "manifest.jsonl").read_text().splitlines()[-1])
        table = out / entry["part_paths"][entry["part_names"].index("gc")]
        table.write_bytes(table.read_bytes()[:-9])
        done = run("gc", out, "--where", "trace=*-gc*", "--json", status=1)
        self.assertIn("no whole GC table", done.stderr)
        self.assertEqual(json.loads(done.stdout)["traces"], 1)
