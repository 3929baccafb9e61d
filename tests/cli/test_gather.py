"""gather: the results of several folders in one, each recording once."""
import gzip
import json
import shutil

import support
from builders import clr
from builders.nettrace import Recording
from support import run

FORMATS = ("-f", "pprof,folded,gc-csv", "-p", "cpu")


def nettrace(samples):
    trace = Recording(start=(2026, 3, 0, 1, 9, 0, samples, 0), block_events=10).play(clr.collection(100, 1))
    return trace.samples(*["App.Main;App.Work"] * samples).bytes()


def contents(folder):
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*")
            if path.is_file() and not path.name.startswith((".index", ".lock"))}


class Gather(support.TestCase):
    def tracemill(self, *args, **options):
        return run(*args, cwd=self.tmp, **options)

    def convert(self, host, files, *options, status=0):
        """Leaves the folder `host`, and no trace."""
        for name, data in files.items():
            self.write(f"in/{host}/{name}", data)
        self.tracemill("batch", f"in/{host}", "-o", host, *FORMATS, "--label", f"host={host}", *options, status=status)
        shutil.rmtree(self.tmp / "in")

    def entries(self):
        return [json.loads(line) for line in (self.tmp / "all/manifest.jsonl").read_text().splitlines()]

    def samples(self):
        return json.loads(self.tracemill("top", "all", "--json").stdout)["total"]

    def test_shards_in_folders_of_their_own_give_the_folder_of_one_run(self):
        for number in range(1, 7):
            self.write(f"in/{number % 2}/{number}.nettrace", nettrace(number))
        self.write("in/1/broken.nettrace", nettrace(1)[:40])
        options = (*FORMATS, "--label-from", "{host}/*", "--label-root", "in")
        self.tracemill("batch", "in", "-o", "one", "--merge", *options, status=1)
        for host in "01":
            self.tracemill("batch", f"in/{host}", "--name-root", "in", "-o", f"part{host}", *options, status=(0, 1))
        self.tracemill("gather", "part1", "part0", "-o", "all")
        self.tracemill("batch", "-o", "all", "--merge", *FORMATS)
        self.assertEqual(contents(self.tmp / "all"), contents(self.tmp / "one"))

    def test_a_recording_counts_once_and_its_longest_piece_wins(self):
        self.convert("a", {"x": nettrace(1), "cut": nettrace(40)[:-300]})
        self.convert("b", {"x.gz": gzip.compress(nettrace(1)), "whole": nettrace(40)})
        for order in ("ab", "ba"):
            self.tracemill("gather", *order, "-o", "all")
            self.assertEqual(self.samples(), 41)
            self.assertEqual(sum(bool(entry.get("same_as")) for entry in self.entries()), 2)
            shutil.rmtree(self.tmp / "all")

    def test_two_recordings_of_one_name_both_stay_with_their_own_files(self):
        self.convert("a", {"app": nettrace(1)})
        self.convert("b", {"app": nettrace(2)})
        self.tracemill("gather", "a", "b", "-o", "all")
        for host in "ab":
            shutil.rmtree(self.tmp / host)
        self.assertEqual(self.samples(), 3)
        found = {entry["labels"]["host"]: support.folded(self.tmp / "all" / entry["outputs"][0]).total()
                 for entry in self.entries()}
        self.assertEqual(found, {"a": 1, "b": 2})

    def test_gathering_again_changes_nothing_here_or_there(self):
        self.convert("a", {"app": nettrace(1), "broken": nettrace(1)[:40]}, status=1)
        self.convert("b", {"app": nettrace(2), "copy": nettrace(1)})
        sources = [contents(self.tmp / host) for host in "ab"]
        self.tracemill("gather", "a", "b", "-o", "all")
        once = contents(self.tmp / "all")
        self.assertEqual(json.loads(self.tracemill("gather", "b", "a", "-o", "all", "--json").stdout)["gathered"], 0)
        self.assertEqual(contents(self.tmp / "all"), once)
        self.assertEqual([contents(self.tmp / host) for host in "ab"], sources)

    def test_a_profile_that_was_added_since_is_brought(self):
        for profile in ("cpu", "wall"):
            self.write("in/app", nettrace(3))
            self.tracemill("batch", "in", "-o", "a", "-p", profile)
            self.tracemill("gather", "a", "-o", "all")
        stored = self.tracemill("query", "all", "select profile from profiles order by 1", "-f", "csv").stdout
        self.assertEqual(stored.split(), ["profile", "cpu", "wall"])

    def test_a_result_that_lacks_a_stored_file_is_named_and_the_rest_is_gathered(self):
        self.convert("a", {"one": nettrace(1), "two": nettrace(2)})
        first = json.loads((self.tmp / "a/manifest.jsonl").read_text().splitlines()[0])
        (self.tmp / "a" / first["part_paths"][0]).unlink()
        self.assertIn(first["part_paths"][0], self.tracemill("gather", "a", "-o", "all", status=1).stderr)
        self.assertEqual(self.samples(), 2)

    def test_outputs_that_were_deleted_are_not_needed(self):
        self.convert("a", {"app": nettrace(1)})
        for path in (self.tmp / "a").glob("app.*"):
            path.unlink()
        self.tracemill("gather", "a", "-o", "all")
        self.assertEqual((self.samples(), self.entries()[0]["outputs"]), (1, []))

    def test_a_folder_of_the_first_release_is_gathered_whole(self):
        old = shutil.copytree(support.TESTDATA / "manifest-v1/profiles", self.tmp / "old")
        self.tracemill("gather", old, "-o", "all")
        sql = "select * from functions order by trace, profile, name"
        self.assertEqual(self.tracemill("query", "all", sql).stdout, self.tracemill("query", "old", sql).stdout)

    def test_what_is_no_other_batch_is_refused(self):
        self.convert("a", {"app": nettrace(1)})
        self.write("traces/app", nettrace(1))
        self.assertIn("traces", self.tracemill("gather", "traces", "-o", "all", status=1).stderr)
        self.assertIn("-o", self.tracemill("gather", "a", status=2).stderr)
        before = contents(self.tmp / "a")
        self.tracemill("gather", "a", "-o", "./a/")
        self.assertEqual(contents(self.tmp / "a"), before)
