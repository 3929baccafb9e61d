"""speedscope files as input: ours, dotnet-trace's, and built ones for the edges of the format."""
import gzip
import json

import support
from support import TESTDATA, folded, run, trace

DOTNET_TRACE = TESTDATA / "cpu.dotnet-trace.speedscope.json.gz"


def document(*profiles, names=("main", "work"), **options):
    return json.dumps({"$schema": "https://www.speedscope.app/file-format-schema.json",
                       "shared": {"frames": [{"name": name, "line": None} for name in names]},
                       "profiles": profiles}, **options)


def sampled(unit="none", samples=([0], [], [0, 1]), weights=(2, 50, 3)):
    return {"type": "sampled", "unit": unit, "samples": samples, "weights": weights}


def evented(*events):
    return {"type": "evented", "unit": "milliseconds",
            "events": [{"type": kind, "frame": frame, "at": at} for kind, frame, at in events]}


class Reading(support.TestCase):
    def test_our_own_file_counts_once(self):
        path = self.tmp / "own.speedscope.json"
        run("convert", trace("cpu"), "-o", path)
        self.assertEqual(folded(path, "-p", "wall"), folded(trace("cpu"), "-p", "wall", "--weight", "time"))
        cut = self.write("cut.json", path.read_bytes()[:-100])
        self.assertEqual(folded(cut), folded(path))

    def test_dotnet_trace_has_only_code_and_the_wall_time_of_its_trace(self):
        stacks = folded(DOTNET_TRACE, "-p", "wall")
        self.assertNotRegex("\n".join(stacks), r"CPU_TIME|UNMANAGED_CODE_TIME|Process64|Thread \(|Activities")
        wall = sum(folded(trace("cpu"), "-p", "wall", "--weight", "time").values())
        self.assertAlmostEqual(sum(stacks.values()) / wall, 1, delta=0.02)

    def test_early_dotnet_trace_names_speedscope_as_its_exporter(self):
        saved = json.loads(gzip.decompress(DOTNET_TRACE.read_bytes()))
        for exporter, is_known in (("speedscope@1.3.2", True), ("another tool", False)):
            path = self.write("old.json", json.dumps({**saved, "exporter": exporter}).encode())
            self.assertEqual(folded(path) == folded(DOTNET_TRACE), is_known)

    def test_a_nest_of_calls_keeps_each_depth_up_to_the_limit(self):
        depth = 16385
        opens = [("O", int(number > 0), max(0, number - depth + 3)) for number in range(depth)]
        closes = [("C", frame, 3) for _, frame, _ in reversed(opens)]
        result = run("convert", "-", "-f", "folded", "-o", "-", stdin=document(evented(*opens, *closes)).encode())
        stacks = [stack.split(";") for stack in support.parse_folded(result.stdout)]
        self.assertEqual(sorted((stack[0] == "main", len(stack)) for stack in stacks),
                         [(False, 16384), (True, 16383), (True, 16384)])
        self.assertIn("more than 16384 frames", result.stderr)

    def test_a_nest_with_weight_at_too_many_levels_is_refused(self):
        def nest(depth):
            events = [("O" if at < depth else "C", 0, at) for at in range(2 * depth)]
            return self.write("nest.json", document(evented(*events)))

        deepest = run("tree", nest(16384), "--json", "--min-percent", "100")
        self.assertEqual(json.loads(deepest.stdout)["total"], 32767000)
        for command in (["top"], ["tree"], ["convert", "-o", self.tmp / "a.pb.gz"]):
            self.assertRegex(run(*command, nest(18000), status=1).stderr, "nest.json: .*the limit is 150 million")

    def test_units(self):
        scales = {"none": 1000, "bytes": 1000, "nanoseconds": 1, "microseconds": 1000, "milliseconds": 10**6,
                  "seconds": 10**9}
        for unit, scale in scales.items():
            path = self.write("a.json", document(sampled(unit, weights=(2000, 9, 3000))))
            self.assertEqual(folded(path), {"main": 2 * scale, "main;work": 3 * scale})

    def test_unlike_units_are_not_added(self):
        path = self.write("a.json", document(sampled("bytes"), sampled("milliseconds")))
        self.assertEqual(folded(path), {"main": 2, "main;work": 3})
        self.assertEqual(folded(path, "-p", "time"), {"main": 2000, "main;work": 3000})

    def test_order_of_keys_encodings_and_escapes(self):
        name = 'w\U0001f600"\\é'
        backwards = dict(reversed(sampled().items()))
        for text in document(backwards, names=("main", name)), document(sampled(), names=("main", name), indent=1):
            for data in text.encode("utf-8-sig"), text.encode("utf-16"), gzip.compress(text.encode()):
                self.assertEqual(folded("-", stdin=data), {"main": 2, f"main;{name}": 3})

    def test_more_samples_than_are_held_in_memory(self):
        text = document(sampled(samples=[[0], [0, 1]] * 100_000, weights=[1, 2] * 100_000))
        self.assertEqual(folded("-", stdin=text), {"main": 100_000, "main;work": 200_000})

    def test_cut_file_keeps_what_was_read(self):
        text = document(evented(("O", 0, 1), ("O", 1, 2), ("C", 1, 4), ("C", 0, 88)))
        path = self.write("a.json", text[:text.index("88") + 1])
        self.assertEqual(folded(path), {"main": 1000, "main;work": 2000})
        self.assertIn("cut short", run("top", path).stderr)
        run("top", path, "--strict", status=1)

    def test_faults_are_named(self):
        for profile, words in ((sampled(weights=(1, 1)), "differ in number"), (sampled(weights=(1, 1, -1)), "negative"),
                               (sampled(samples=([7], [0], [0])), "[frame N]"),
                               (evented(("O", 0, 1), ("C", 1, 2)), "not the innermost")):
            self.assertIn(words, run("top", self.write("a.json", document(profile))).stderr)


class Batch(support.TestCase):
    def inputs_of(self, folder):
        lines = (folder / "manifest.jsonl").read_text().splitlines()
        return sorted(json.loads(line)["name"] for line in lines)

    def test_takes_neither_outputs_nor_copies_nor_other_json(self):
        self.write("a.speedscope.json", document(sampled("seconds")))
        self.write("b.json", document(sampled("seconds")) + "\n")
        self.write("settings.json", '{"profiles": {"speedscope": 1}}')
        self.write("cpu.nettrace.zst", trace("cpu").read_bytes())
        self.write("cpu.speedscope.json.gz", DOTNET_TRACE.read_bytes())
        for folder in self.tmp / "first", self.tmp / "second", self.tmp, self.tmp:
            run("batch", self.tmp, "-o", folder, "-f", "speedscope,folded,gc-csv,chromium", "--merge")
            self.assertEqual(self.inputs_of(folder), ["a.speedscope.json", "b.json", "cpu.nettrace.zst"])
        self.assertEqual(folded(self.tmp / "merged.time.folded"), {"main": 4 * 10**6, "main;work": 6 * 10**6})


class Outputs(support.TestCase):
    def test_another_name_is_told_without_a_terminal(self):
        result = run("convert", trace("cpu"), "-f", "speedscope", "-o", self.tmp / "out.txt")
        self.assertIn(f"wrote {self.tmp}/out.speedscope.json", result.stderr)

    def test_chromium_has_the_heap(self):
        events = json.loads(run("convert", trace("gc"), "-f", "chromium", "-o", "-").stdout)["traceEvents"]
        sizes = {event["args"]["bytes"] for event in events if event["ph"] == "C"}
        after = {int(row["heap_after_bytes"]) for row in support.gc_rows(trace("gc")) if row["heap_after_bytes"]}
        self.assertTrue(after)
        self.assertLessEqual(after, sizes)
