"""merge: traces, pprof and folded files add up by name, in any order."""
import gzip
import itertools
import os
import re
import subprocess
from collections import Counter

import support
from builders import clr
from builders.event import varuint
from builders.nettrace import Recording
from support import folded, need, parse_folded, run, trace

GO_CPU = (("samples", "count"), ("cpu", "nanoseconds"))


def field(number, value):
    if isinstance(value, int):
        return varuint(number << 3) + varuint(value)
    return varuint(number << 3 | 2) + varuint(len(value)) + value


def foreign(samples, types=GO_CPU, base=0x1000, packed=True):
    """Another program's pprof of {"root;...;leaf": values}. In a frame, `a+b` is b inlined into a."""
    strings, functions, locations = {"": 0}, {}, {}

    def text(value):
        return strings.setdefault(value, len(strings))

    def repeated(number, values):
        return field(number, b"".join(map(varuint, values))) if packed else b"".join(field(number, v) for v in values)

    out = b"".join(field(1, field(1, text(kind)) + field(2, text(unit))) for kind, unit in types)
    for stack, values in samples.items():
        ids = [locations.setdefault(frame, base + len(locations)) for frame in reversed(stack.split(";"))]
        out += field(2, repeated(1, ids) + repeated(2, values))
    for frame, number in locations.items():
        ids = [functions.setdefault(name, 7 * len(functions) + 3) for name in reversed(frame.split("+"))]
        out += field(4, field(1, number) + field(3, number * 16) + b"".join(field(4, field(1, n)) for n in ids))
    out += b"".join(field(5, field(1, number) + field(2, text(name))) for name, number in functions.items())
    out += field(11, field(1, text(types[-1][0])) + field(2, text(types[-1][1])))
    return out + b"".join(field(6, value.encode()) for value in strings)


class Case(support.TestCase):
    def merge(self, *args, **options):
        """Merges into a new pprof file, and returns its path."""
        path = self.tmp / f"merged{len(os.listdir(self.tmp))}.pb.gz"
        run("merge", *args, "-o", path, **options)
        return path

    def stacks(self, *args, **options):
        return parse_folded(run("merge", *args, "-f", "folded", "-o", "-", **options).stdout)

    def pprof(self, name, profile, *args):
        path = self.tmp / f"{name}.{profile}.pb.gz"
        run("convert", trace(name), "-p", profile, "-o", path, *args)
        return path

    def go(self, *args):
        done = subprocess.run([need("go"), "tool", "pprof", "-symbolize=none", *args], capture_output=True,
                              timeout=support.HANG_SECONDS, env={**os.environ, "PPROF_TMPDIR": str(self.tmp)})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def by_function(self, path, *args):
        """The flat and cumulative value of each function, as Go's pprof reads them."""
        text = self.go("-top", "-nodefraction=0", "-nodecount=100000", *args, path).decode()
        totals = Counter()
        for flat, cumulative, name in re.findall(r"^ *(\d+)\S* +\S+% +\S+% +(\d+)\S* +\S+% +(.*)$", text, re.M):
            totals.update({(name, "flat"): int(flat), (name, "cumulative"): int(cumulative)})
        self.assertTrue(totals)
        return totals


class Sums(Case):
    def test_traces_add_up(self):
        for profile, names in (("cpu", ("cpu", "names", "cpu")), ("alloc", ("gc", "leak", "alloc-random"))):
            paths = [trace(name) for name in names]
            self.assertEqual(self.stacks(*paths, "-p", profile),
                             sum((folded(path, "-p", profile) for path in paths), Counter()))

    def test_frames_meet_by_name_whatever_their_address_and_process(self):
        paths = []
        for pid, stacks in ((1, ("App.A;App.B", "App.C")), (2, ("App.C", "App.C", "App.A;App.B"))):
            recording = Recording(pid=pid)
            recording.program = clr.Program(0x10000000 * pid)
            paths.append(self.write(f"{pid}.nettrace", recording.samples(*stacks).bytes()))
        self.assertEqual(self.stacks(*paths, "--names", "short"), {"App.A;App.B": 2, "App.C": 3})
        self.assertEqual(len(self.stacks(*paths, "--by", "process")), 4)

    def assert_any_order_and_grouping(self, paths, *args):
        want = self.merge(*paths, *args).read_bytes()
        for a, b, c in itertools.permutations(paths):
            with self.subTest(order=(a.name, b.name, c.name)):
                self.assertEqual(self.merge(a, b, c, *args).read_bytes(), want)
                self.assertEqual(self.merge(self.merge(a, b, *args), c, *args).read_bytes(), want)
                self.assertEqual(self.merge(a, self.merge(b, c, *args), *args).read_bytes(), want)

    def test_order_and_grouping_of_traces_and_pprof_change_no_byte(self):
        paths = [trace("names"), self.pprof("cpu", "cpu", "--label", "a=b"), self.pprof("dynamic", "cpu")]
        self.assert_any_order_and_grouping(paths, "-p", "cpu")

    def test_order_and_grouping_of_foreign_and_folded_files_change_no_byte(self):
        self.assert_any_order_and_grouping([self.pprof("names", "cpu"), self.write("a.folded", "main;work 5\n"),
                                            self.write("go.pb", foreign({"main;work": (1, 10**7)}))])

    def test_order_and_grouping_of_two_folded_files_and_bytes_change_no_byte(self):
        self.assert_any_order_and_grouping([self.pprof("gc", "alloc"), self.write("a.folded", "main;[type] T 5\n"),
                                            self.write("b.folded", "[type] U 2\nmain;[type] T 1\n")])

    def test_names_come_from_a_list(self):
        paths = [self.write(f"{n}.folded", f"a;b {n}\n") for n in (1, 2, 4)]
        self.assertEqual(self.stacks(paths[0], "--files-from", "-", stdin=f"{paths[1]}\n{paths[2]}\n"), {"a;b": 7})


class Refusals(Case):
    def refused(self, *args, status=1):
        result = run("merge", *args, "-o", self.tmp / "out.pb.gz", status=status)
        self.assertFalse((self.tmp / "out.pb.gz").exists())
        return result.stderr

    def test_unlike_units(self):
        for paths in itertools.permutations((self.pprof("cpu", "cpu"), self.pprof("gc", "alloc"))):
            message = self.refused(*paths)
            for word in ("bytes", "nanoseconds", paths[1].name):
                self.assertIn(word, message)

    def test_one_sample_type_in_two_units(self):
        paths = [self.write(unit, foreign({"a": (1,)}, [("cost", unit)])) for unit in ("bytes", "seconds")]
        self.assertIn("units", self.refused(*paths))

    def test_an_absent_or_unreadable_input_is_named(self):
        good = self.write("good.folded", "a 1\n")
        for path in (self.tmp / "absent", self.write("prose", "Hello, world.\n"), self.write("bad", b"\0\1\2" * 50)):
            self.assertIn(path.name, self.refused(good, path))

    def test_wrong_usage(self):
        for args in (("-f", "gc-csv"), ("-f", "chromium"), ("--label", "bare"), ("--label", "=value")):
            with self.subTest(args):
                self.refused(trace("names"), *args, status=2)
        run("merge", trace("names"), status=2)

    def test_an_input_is_not_overwritten(self):
        path = self.write("a.folded", "a 1\n")
        run("merge", path, path, "-o", path, status=(1, 2))
        self.assertEqual(path.read_text(), "a 1\n")

    def test_a_cut_pprof_file_never_crashes(self):
        data = foreign({"main;a+b": (1, 10), "main": (2, 20)})
        for size in range(0, len(data), 3):
            run("merge", self.write("cut.pb", data[:size]), "-o", "-", status=(0, 1))


class OtherInputs(Case):
    def test_folded_files_add_up(self):
        paths = (self.write("a", "a;b c 2\na 1\na;b c 3\n"), self.write("b", gzip.compress("a;é 4\r\na 1".encode())))
        self.assertEqual(self.stacks(*paths), {"a;b c": 5, "a": 2, "a;é": 4})

    def test_a_folded_file_takes_the_unit_of_the_others(self):
        for name, profile, stack in (("cpu", "cpu", "extra"), ("gc", "alloc", "extra;[type] T"),
                                     ("locks", "contention", "extra")):
            with self.subTest(profile):
                extra = self.write("extra.folded", f"{stack} 7\n")
                self.assertEqual(self.stacks(extra, trace(name), "-p", profile),
                                 folded(trace(name), "-p", profile) + Counter({stack: 7}))

    def test_foreign_pprof_in_any_encoding_with_inlined_frames(self):
        samples = {"main;outer+inner": (2, 20), "main": (1, 10)}
        paths = (self.write("a", gzip.compress(foreign(samples))),
                 self.write("b", foreign(samples, base=1 << 40, packed=False)))
        self.assertEqual(self.stacks(*paths, "-p", "samples"), {"main;outer;inner": 4, "main": 2})

    def test_comments_are_kept_once_in_any_order(self):
        # In these profiles, strings 5 and 6 are the names of the two functions. Field 13 makes them comments too.
        paths = [self.write(stack, foreign({stack: (1, 10)}) + field(13, 5) + field(13, 6))
                 for stack in ("zebra;both", "both;ant")]
        for order in itertools.permutations(paths):
            self.assertEqual(self.go("-comments", self.merge(*order)).split(), [b"ant", b"both", b"zebra"])

    def test_unknown_fields_of_pprof_are_passed_over(self):
        path = self.write("later.pb.gz", gzip.compress(foreign({"main": (1, 10)}) + field(99, b"unknown")))
        self.assertEqual(self.stacks(path, "-p", "samples"), {"main": 1})

    def test_a_sample_type_is_chosen_by_name(self):
        path = self.write("heap", foreign({"a": (3, 5)}, (("alloc_space", "bytes"), ("inuse_space", "bytes"))))
        for name, value in (("alloc_space", 3), ("inuse_space", 5)):
            self.assertEqual(folded(path, "-p", name), {"a": value})
        self.assertIn("inuse_space", run("convert", path, "-p", "nope", "-o", "-", status=(1, 2)).stderr)

    def test_our_pprof_reads_back(self):
        for name, profile in (("names", "wall"), ("cpu", "cpu"), ("gc", "alloc"), ("locks", "contention"),
                              ("locks", "exceptions"), ("waits", "waits")):
            with self.subTest(profile):
                path, want = self.pprof(name, profile), folded(trace(name), "-p", profile)
                self.assertEqual(folded(path), want)
                self.assertEqual(folded(path, "-p", profile), want)
                self.assertEqual(run("convert", path, "-o", "-").data, path.read_bytes())

    def test_our_folded_stacks_read_back_also_through_pprof(self):
        text = run("convert", trace("names"), "-p", "wall", "-f", "folded", "-o", "-").data
        path = self.write("names.folded", text)
        for source in (path, self.merge(path)):
            self.assertEqual(run("convert", source, "-f", "folded", "-o", "-").data, text)


class GoPprof(Case):
    def test_totals_by_function_are_those_of_its_merge(self):
        other = self.write("go.pb.gz", gzip.compress(foreign({"main;work": (3, 3 * 10**7), "main": (1, 10**7)})))
        for paths, views in (([self.pprof(name, "cpu") for name in ("cpu", "names", "async")] + [other],
                              ("-unit=ns", "-sample_index=0")),
                             ([self.pprof(name, "alloc") for name in ("gc", "leak")], ("-unit=B",))):
            theirs, ours = self.write("theirs.pb.gz", self.go("-proto", *paths)), self.merge(*paths)
            for view in views:
                with self.subTest(view):
                    self.assertEqual(self.by_function(ours, view), self.by_function(theirs, view))
            self.assertEqual(self.stacks(theirs), self.stacks(ours))

    def test_labels_tag_the_samples_and_survive_a_merge(self):
        parts = {name: self.pprof(name, "cpu", "--label", f"host={name}") for name in ("cpu", "names")}
        merged = self.merge(*parts.values(), "--label", "service=shop", "--label", "query=a=b")
        for name, part in parts.items():
            self.assertEqual(self.by_function(merged, "-unit=ns", f"-tagfocus=host={name}"),
                             self.by_function(part, "-unit=ns"))
        whole = self.by_function(merged, "-unit=ns")
        for label in ("service=shop", "query=a=b"):
            self.assertEqual(self.by_function(merged, "-unit=ns", f"-tagfocus={label}"), whole)
