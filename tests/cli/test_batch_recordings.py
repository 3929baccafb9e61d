"""batch: a result belongs to its recording, and is stored whole whatever the options."""
import gzip
import json
import os
import subprocess

import support
from support import parse_csv, run
from test_batch import BROKEN, Case, contents, nettrace, tarred


def unpacked(name):
    return subprocess.check_output(["zstd", "-dc", support.trace(name)])


class Archive(Case):
    def said(self, *args, inputs=("in",), status=0):
        return run("batch", *inputs, "-o", "out", *args, cwd=self.tmp, status=status).stderr

    def top(self, *args):
        return json.loads(run("top", self.out, "--json", *args).stdout)

    def total(self, *args):
        return self.top("--weight", "count", *args)["total"]

    def stored(self):
        return {path: (self.out / path).read_bytes() for paths in self.column("part_paths").values() for path in paths}


class Copies(Archive):
    def test_a_copy_under_any_name_or_packing_has_outputs_and_counts_once(self):
        data = nettrace(3)
        self.fill({"m": data})
        self.batch("-f", "folded")
        self.fill({"a.gz": gzip.compress(data), "day.tar": tarred([("m", data), ("n", nettrace(4))])})
        (self.tmp / "in/latest").symlink_to("m")
        self.assert_counts(self.batch("-f", "folded", "--merge"), ok=5, copies=3)
        self.assertEqual(self.column("same_as"),
                         {"m": None, "a.gz": "m", "latest": "m", "day.tar/m": "m", "day.tar/n": None})
        self.assert_own_outputs([3, 3, 3, 3, 4])
        self.assertEqual((self.total(), self.stacks("merged.cpu.folded").total()), (7, 7))
        self.assertEqual(len(parse_csv((self.out / "merged.gc.csv").read_text())), 2)

    def test_a_copy_adds_profiles_and_label_keys_and_with_redo_replaces_labels(self):
        self.fill({"a": nettrace(3)})
        self.batch("-p", "cpu", "--label", "version=1")
        (self.tmp / "in/a").rename(self.tmp / "in/b")
        self.batch("-p", "wall", "--label", "version=2", "--label", "zone=x")
        self.assertEqual(self.column("labels")["a"], {"version": "1", "zone": "x"})
        self.assertEqual((self.total("-p", "cpu"), self.total("-p", "wall")), (3, 3))
        self.batch("-p", "wall", "--label", "version=3", "--redo")
        self.assertEqual(self.column("same_as"), {"a": "b", "b": None})
        self.assertEqual(self.column("labels")["b"], {"version": "3"})
        self.assertEqual((self.total("-p", "cpu"), self.total("-p", "wall")), (3, 3))

    def test_a_copy_counts_once_its_original_is_dropped(self):
        self.fill({"a": nettrace(3), "b": nettrace(3)})
        self.batch()
        entries = self.manifest()
        for path in entries["a"]["part_paths"] + entries["a"]["outputs"]:
            (self.out / path).unlink()
        lines = (self.out / "manifest.jsonl").read_text().splitlines(keepends=True)
        self.write("out/manifest.jsonl", lines[1])
        self.assertEqual(self.total(), 3)

    def test_what_a_copy_added_in_a_killed_run_outlasts_the_reuse_of_its_name(self):
        self.fill({"a": nettrace(3)})
        self.batch("-p", "cpu")
        unsettled = (self.out / "manifest.jsonl").read_text()
        (self.tmp / "in/a").rename(self.tmp / "in/b")
        self.batch("-p", "wall", "--label", "zone=x")
        unsettled += (self.out / "manifest.jsonl").read_text().splitlines(keepends=True)[1]
        self.write("out/manifest.jsonl", unsettled)
        self.fill({"b": nettrace(4)})
        self.batch("-p", "wall")
        self.assertEqual((self.column("labels")["a"], self.total("-p", "wall")), ({"zone": "x"}, 7))

    def test_a_stored_file_that_a_damaged_line_took_from_a_copy_outlasts_that_copy(self):
        self.fill({"a": nettrace(3)})
        self.batch("-p", "cpu")
        (self.tmp / "in/a").rename(self.tmp / "in/b")
        self.batch("-p", "wall")
        before = self.stored()
        original, copy = (self.out / "manifest.jsonl").read_text().splitlines(keepends=True)
        self.write("out/manifest.jsonl", original[:-40] + "\n" + copy)
        self.batch("-p", "wall", "--redo")
        self.assertEqual({path: (self.out / path).read_bytes() for path in before}, before)

    def test_a_filtered_merge_takes_a_recording_from_its_copy(self):
        self.fill({"a": nettrace(3)})
        self.batch()
        (self.tmp / "in/a").rename(self.tmp / "in/b")
        self.assertNotIn("leave out", self.said("-f", "folded", "--to", "1s", "--merge"))
        self.assertEqual(self.stacks("merged.cpu.folded").total(), 3)


class Names(Archive):
    def test_a_new_recording_takes_the_name_and_the_old_one_moves_aside(self):
        for count in (1, 2, 4):
            self.fill({"app": nettrace(count)})
            self.batch("-f", "folded", "--label", f"day={count}")
            self.assertEqual(self.stacks("app.cpu.folded").total(), count)
        self.assert_own_outputs([1, 2, 4])
        self.assertCountEqual([(entry["samples"], entry["labels"]["day"]) for entry in self.manifest().values()],
                              [(1, "1"), (2, "2"), (4, "4")])
        self.assertEqual(self.total(), 7)
        self.assert_counts(self.batch("-f", "folded", "--label", "day=4"), traces=1, unchanged=1)

    def test_a_recording_that_comes_back_to_its_name_leaves_its_stored_files_alone(self):
        self.fill({"app": nettrace(1)})
        self.batch("--label", "day=1")
        before = self.stored()
        for day, count in ((2, 2), (3, 1)):
            self.fill({"app": nettrace(count)})
            self.batch("--label", f"day={day}")
        self.assertLess(before.items(), self.stored().items())
        self.assertEqual(self.total(), 3)

    def test_rotation_leaves_no_pile_of_copies(self):
        for day in range(1, 7):
            self.fill({f"app.{age}": nettrace(day - age) for age in range(min(day, 3))})
            self.batch("-f", "folded")
            self.assertEqual(self.total(), sum(range(day + 1)))
        self.assertEqual(len(self.manifest()), 6 + 2)

    def test_an_archive_that_changes_keeps_the_members_that_it_had(self):
        for members in ({"a": 1}, {"a": 1, "b": 2}, {"c": 4, "b": 8}, {"z": 16}):
            self.fill({"day.tar": tarred((name, nettrace(count)) for name, count in members.items())})
            self.batch()
            self.assert_counts(self.batch(), traces=len(members), unchanged=len(members))
        self.assertEqual(self.total(), 31)

    def test_a_failure_changes_nothing(self):
        self.fill({"a": nettrace(3)})
        self.batch("--merge")
        before = contents(self.out)
        for data in (b"", BROKEN, b"hello\n"):
            self.fill({"a": data})
            self.assertIn("stored result stays", self.said("--merge", "--redo", status=1))
            self.assertEqual(contents(self.out), before)

    def test_a_rerun_that_cannot_write_keeps_the_result(self):
        self.fill({"a": nettrace(3)})
        self.batch("--label", "version=1")
        before = self.stored()
        (self.out / "a.cpu.folded").mkdir()
        self.said("-f", "pprof,folded", "--label", "version=2", "--redo", status=1)
        self.assertEqual((self.stored(), self.column("labels")), (before, {"a": {"version": "1"}}))
        self.assertEqual({name for name in contents(self.out) if name.startswith(".parts/")}, set(before))
        self.assert_counts(self.batch("--label", "version=1"), unchanged=0)


class Pieces(Archive):
    def setUp(self):
        super().setUp()
        self.data = unpacked("cpu")
        self.whole = support.folded(support.trace("cpu"), "-p", "wall").total()

    def test_a_longer_piece_replaces_all_profiles_and_a_shorter_one_none(self):
        self.fill({"a": self.data[:len(self.data) // 3]})
        self.assertIn("lack some data", self.said("-p", "wall", "--label", "version=1"))
        self.fill({"a": self.data})
        self.assertNotIn("lack some data", self.said("-p", "cpu"))
        self.assertEqual((self.total("-p", "wall"), self.column("labels")), (self.whole, {"a": {"version": "1"}}))
        before = self.stored()
        self.fill({"a": self.data[:len(self.data) // 3]})
        self.assertIn("only a piece", self.said("-p", "cpu"))
        self.assertEqual((self.stored(), self.column("status")), (before, {"a": "ok"}))
        self.assert_counts(self.batch("-p", "cpu"), unchanged=1)

    def test_a_longer_piece_under_another_name_takes_over(self):
        self.fill({"a.tmp": self.data[:len(self.data) // 3]})
        self.batch("-p", "wall", "--label", "version=1")
        (self.tmp / "in/a.tmp").unlink()
        self.fill({"b": self.data})
        self.batch("-p", "cpu", "--label", "version=2")
        self.assertEqual(self.column("same_as"), {"a.tmp": "b", "b": None})
        self.assertEqual(self.column("labels")["b"], {"version": "1"})
        self.assertEqual((self.total("-p", "wall"), self.column("loss")["b"]), (self.whole, None))

    def test_a_longer_piece_makes_the_profiles_that_its_own_run_did_not_ask_for(self):
        data = unpacked("dynamic")
        self.fill({"a.tmp": data[:len(data) // 2]})
        self.batch("-p", "alloc")
        self.fill({"b": data})
        self.batch("-p", "cpu", inputs=["in/b"])
        self.assertEqual(self.total("-p", "alloc"),
                         support.folded(support.trace("dynamic"), "-p", "alloc", "--weight", "count").total())

    def test_a_pieces_profile_of_events_is_made_anew_when_it_is_asked_for_again(self):
        data, events = unpacked("dynamic"), "event:Microsoft-DotNETCore-SampleProfiler/*"
        self.fill({"a": data[:len(data) // 2]})
        self.batch("-p", events)
        self.fill({"a": data})
        self.batch("-p", "cpu")
        self.batch("-p", events)
        (name,) = set(self.column("totals")["a"]) - {"cpu"}
        self.assertEqual(self.column("totals")["a"][name],
                         support.folded(support.trace("dynamic"), "-p", events).total())

    def test_a_loss_is_told_by_every_run_and_merge(self):
        self.fill({"a": support.trace("lost").read_bytes(), "b": nettrace()})
        for _ in range(2):
            self.assertRegex(self.said(), "1 of the traces lack some data, such as a")
        self.assert_counts(self.batch(), with_loss=1)
        self.assertIn("lack some data of 1 of 2", self.said("--merge", inputs=["in/b"]))


class Options(Archive):
    SHAPING = (("--hide", "Workload"), ("--names", "short"), ("--names", "source"), ("--names", "full"),
               ("--addresses",), ("--by", "thread"), ("--by", "thread", "--names", "short"), ("--weight", "time"),
               ("--to", "300ms"), ("--generation", "2"), ("--wait-frame", "Workload"), ("--process", "Workload"))

    def test_outputs_follow_the_options_and_the_stored_result_does_not(self):
        source = support.trace("dynamic")
        common = ("-f", "pprof,folded,gc-csv", "-p", "cpu")
        self.batch(*common, inputs=[source])
        whole = self.stored()
        keys = ("samples", "collections", "covered_ms", "totals")
        figures = [self.column(key) for key in keys]
        for number, options in enumerate(self.SHAPING):
            with self.subTest(options):
                self.out = self.tmp / f"out{number}"
                self.batch(*common, *options, inputs=[source], out=self.out)
                self.assertEqual(self.stored(), whole)
                self.assertEqual([self.column(key) for key in keys], figures)
                for name in self.column("outputs")[source.name]:
                    is_table = name.endswith(".csv")
                    if is_table == (options[0] == "--generation") or options[0] in ("--to", "--process"):
                        run("convert", source, "-o", self.tmp / name, *options, *(() if is_table else ("-p", "cpu")))
                        self.assertEqual((self.out / name).read_bytes(), (self.tmp / name).read_bytes(), name)

    def test_a_filter_that_leaves_nothing_still_stores_the_result(self):
        self.fill({"a": nettrace(3)})
        self.assert_counts(self.batch("--process", "nosuch"), skipped=1)
        self.assertEqual(self.total(), 3)

    def test_a_span_of_each_member_of_a_packed_archive(self):
        self.fill({"day.tar.gz": gzip.compress(tarred((f"m{n}", nettrace(n)) for n in (1, 2, 4)))})
        self.batch("-f", "folded", "--to", "1s")
        self.assert_own_outputs([1, 2, 4])

    def test_a_merge_shapes_stored_results_as_a_run_would(self):
        source = support.trace("cpu")
        self.fill({"a": nettrace(3)})
        for number, options in enumerate((("--hide", "System"), ("--names", "source"), ("--names", "full"), ())):
            with self.subTest(options):
                self.batch(inputs=[source], out=f"late{number}")
                self.batch("-f", "folded", "--merge", *options, out=f"late{number}")
                self.batch("-f", "folded", "--merge", *options, inputs=["in", source], out=f"both{number}")
                late, both = (self.tmp / f"{name}{number}/merged.cpu.folded" for name in ("late", "both"))
                self.assertEqual(late.read_text(), both.read_text())

    def test_a_rerun_adds_profiles_and_label_keys_and_only_redo_replaces(self):
        self.fill({"a": nettrace(3)})
        self.batch("-p", "cpu", "--label", "version=1")
        before = self.stored()
        self.assertIn("--redo", self.said("-p", "wall", "--label", "version=2", "--label", "zone=x"))
        self.assertEqual(self.column("labels"), {"a": {"version": "1", "zone": "x"}})
        self.assertEqual(self.column("part_names"), {"a": ["cpu", "gc", "wall"]})
        self.assertLess(before.items(), self.stored().items())
        self.batch("-p", "wall", "--label", "version=2", "--redo")
        self.assertEqual(self.column("labels"), {"a": {"version": "2"}})
        self.assertEqual(self.column("part_names"), {"a": ["cpu", "gc", "wall"]})
        self.assertFalse(before.keys() & contents(self.out).keys())

    def test_a_damaged_stored_file_is_named_kept_and_passed_over(self):
        self.fill({"a": nettrace(1), "b": nettrace(2)})
        self.batch("-f", "folded")
        path = self.column("part_paths")["a"][0]
        os.truncate(self.out / path, 40)
        self.assertIn(path, self.said("-f", "folded", "--merge", inputs=["in/b"]))
        self.assertEqual((self.stacks("merged.cpu.folded").total(), (self.out / path).stat().st_size), (2, 40))
        self.batch("-f", "folded", "--merge", "--redo")
        self.assertEqual(self.stacks("merged.cpu.folded").total(), 3)
