"""Unlike profiles are not added or compared, whatever the command and the kind of input."""
import itertools
import json

import support
from support import folded, parse_folded, run, trace
from test_merge import field, foreign

# Each kind of profile, and a recording that has it.
RECORDINGS = {"cpu": "cpu", "wall": "cpu", "alloc": "gc", "contention": "locks", "lock-holders": "holders-9",
              "waits": "waits", "exceptions": "locks", "heap": "leak-dump", "retained": "leak-dump",
              "live": "churn-live", "gc-induced": "gc", "latency": "service-routes",
              "event:Microsoft-Windows-DotNETRuntime/Exception*": "locks"}


class Case(support.TestCase):
    def stored(self, kind, ending="pb.gz"):
        path = self.tmp / f"{kind.split(':')[0]}.{ending}"
        run("convert", trace(RECORDINGS[kind]), "-p", kind, "-o", path)
        return path

    def folder(self, *args):
        path = self.tmp / f"batch{len(list(self.tmp.iterdir()))}"
        run("batch", *args, "-o", path)
        return path

    def sampled(self, period):
        """200 ms in one function."""
        samples = {"main;work": (200_000_000 // period, 200_000_000)}
        return self.write(f"{period}.pb", foreign(samples) + field(12, period))

    def report(self, *args):
        return json.loads(run(*args, "--json").stdout)

    def assert_refused(self, *args):
        done = run(*args, status=1)
        self.assertEqual(done.stdout, "")
        self.assertRegex(done.stderr, "another kind of profile.*-p")


class Kinds(Case):
    def assert_refused_everywhere(self, paths, *args):
        for first, second in itertools.permutations(paths):
            for command in (["diff"], ["merge", "-o", "-"], ["top"], ["tree"]):
                with self.subTest(command=command[0], first=first.name, second=second.name, args=args):
                    self.assert_refused(*command, first, second, *args)

    def test_stored_profiles(self):
        for kinds in (("cpu", "wall"), ("contention", "waits"), ("alloc", "heap"), ("alloc", "cpu")):
            for args in ((), ("--weight", "count")):
                self.assert_refused_everywhere([self.stored(kind) for kind in kinds], *args)

    def test_a_shared_sample_type_does_not_make_kinds_alike(self):
        self.assert_refused_everywhere([self.stored("cpu"), self.stored("wall")], "-p", "samples")
        self.assert_refused_everywhere([self.stored("contention"), self.stored("waits")], "-p", "delay")

    def test_a_trace_and_a_file(self):
        for ending in ("pb.gz", "speedscope.json"):
            self.assert_refused("merge", trace("cpu"), self.stored("wall", ending), "-o", "-")
            self.assert_refused("diff", self.stored("wall", ending), trace("cpu"))

    def test_folded_samples_are_not_added_to_bytes(self):
        for samples, sizes in (("folded", "pb.gz"), ("pb.gz", "folded"), ("folded", "folded")):
            self.assert_refused_everywhere([self.stored("cpu", samples), self.stored("alloc", sizes)])

    def test_a_folder_tells_its_kind(self):
        self.assert_refused("top", self.folder(trace("leak-dump"), "-p", "retained"), trace("leak-dump"))
        self.assert_refused("top", self.folder(trace("holders-9"), "-p", "lock-holders"), trace("locks"))

    def test_a_folder_with_a_stored_file_of_another_kind(self):
        inputs = (trace("cpu"), trace("names"), "-p", "cpu")
        folder = self.folder(*inputs)
        entry = json.loads((folder / "manifest.jsonl").read_text().splitlines()[-1])
        (folder / entry["part_paths"][entry["part_names"].index("cpu")]).write_bytes(self.stored("alloc").read_bytes())
        self.assert_refused("trend", folder)
        self.assert_refused("batch", trace("spinners"), "-p", "cpu", "--merge", "-o", folder)
        self.assertEqual(list(folder.glob("merged.*")), [])


class Rates(Case):
    def setUp(self):
        super().setUp()
        self.slow, self.fast = self.sampled(1_000_000), self.sampled(125_000)

    def test_diff_goes_by_time(self):
        report = self.report("diff", self.slow, self.fast)
        self.assertEqual((report["unit"], report["change_percent"]), ("microseconds", 0))

    def test_one_rate_goes_by_samples(self):
        self.assertEqual(self.report("diff", self.fast, self.fast)["unit"], "samples")
        self.assertEqual(self.report("top", self.fast, self.fast)["total"], 3200)

    def test_sums_go_by_time(self):
        run("merge", self.slow, self.fast, "-o", self.tmp / "sum.pb.gz")
        for inputs in ((self.slow, self.fast), (self.fast, self.slow), (self.tmp / "sum.pb.gz",)):
            report = self.report("top", *inputs)
            self.assertEqual((report["unit"], report["total"]), ("microseconds", 400_000))

    def test_recordings_add_up_to_their_times(self):
        paths = [trace("cpu"), trace("clocks-busy")]
        times = [self.report("top", path, "-p", "wall", "--weight", "time")["total"] for path in paths]
        folder = self.folder(*paths, "-p", "wall", "--merge")
        for inputs in (paths, [folder], [folder / "merged.wall.pb.gz"]):
            self.assertAlmostEqual(self.report("top", *inputs, "-p", "wall")["total"], sum(times), delta=1)
        self.assertEqual(self.report("trend", folder)["unit"], "nanoseconds")

    def test_samples_are_counted_on_request(self):
        self.assertEqual(self.report("top", self.slow, self.fast, "--weight", "count")["total"], 1800)
        paths = [trace("cpu"), trace("clocks-busy")]
        folder = self.folder(*paths, "-p", "wall", "--merge", "-f", "folded", "--weight", "count")
        self.assertEqual(parse_folded((folder / "merged.wall.folded").read_text()).total(),
                         sum(folded(path, "-p", "wall").total() for path in paths))

    def test_folded_samples_have_no_time(self):
        for paths in itertools.permutations((self.slow, self.fast, self.write("a.folded", "main 5\n"))):
            self.assertIn("different rates", run("merge", *paths, "-o", "-", status=1).stderr)


class Names(Case):
    def test_a_stored_profile_answers_to_its_name(self):
        for kind, name in RECORDINGS.items():
            with self.subTest(kind):
                path, speedscope = self.stored(kind), self.stored(kind, "speedscope.json")
                total = self.report("top", trace(name), "-p", kind)["total"]
                for source in (path, self.folder(trace(name), "-p", kind)):
                    self.assertEqual(self.report("top", source, "-p", kind)["total"], total)
                for source in (speedscope, self.folder(speedscope)):
                    self.assertEqual(self.report("top", source, "-p", kind)["by_self"],
                                     self.report("top", source)["by_self"])

    def test_stored_latency_has_no_requests(self):
        path = self.stored("latency")
        for args in (["requests"], ["top", "-p", "latency", "--by", "request"]):
            self.assertIn("trace", run(*args, path, status=(1, 2)).stderr)

    def test_and_not_to_that_of_another(self):
        for kind, other in (("waits", "contention"), ("contention", "waits"), ("cpu", "wall"), ("wall", "latency")):
            with self.subTest(kind):
                self.assertIn("it has:", run("top", self.stored(kind), "-p", other, status=1).stderr)
