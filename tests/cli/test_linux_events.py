"""Events, loss, kinds of frame and advice in recordings of `dotnet-trace collect-linux`."""
import json

import support
from builders import clr
from builders.nettrace import Recording
from support import info, run, trace


def report(*words):
    return json.loads(run(*words, "--json").stdout)


class Versions(support.TestCase):
    def test_an_ordinary_collection_is_not_induced(self):
        lines = run("events", trace("linux-gc"), "--match", "*/GC/Start", "--json").stdout.splitlines()
        fields = json.loads(lines[1])["fields"]
        self.assertEqual((fields["Depth"], fields["Reason"]), (1, 0))
        self.assertNotIn("_rest", fields)


class Loss(support.TestCase):
    def test_unmarked_loss_is_reported_and_fails_strict(self):
        path = trace("linux-gc-lossy")
        self.assertIn("collections are missing", report("gc", path)["loss"])
        self.assertIn("collections are missing", run("gc", path, "--strict", status=1).stderr)

    def test_a_whole_recording_has_none(self):
        self.assertNotIn("loss", report("gc", trace("linux-gc"), "--strict"))

    def lost(self, *script):
        return info(self.write("a.nettrace", Recording().play(script).bytes()))["collections_lost"]

    def test_skipped_numbers_and_stops_without_starts_count(self):
        self.assertEqual(self.lost(*clr.collection(10, 5), *clr.collection(30, 8), *clr.gc_finish(50, 9)), 3)

    def test_a_trace_may_begin_inside_a_collection(self):
        self.assertEqual(self.lost(*clr.gc_finish(5, 4), *clr.collection(10, 5)), 0)

    def test_a_trace_may_begin_inside_a_background_collection(self):
        self.assertEqual(self.lost(*clr.gc_finish(5, 4, generation=2), *clr.collection(10, 7)), 0)
        self.assertEqual(self.lost(*clr.gc_finish(3, 6), *clr.gc_finish(5, 4, generation=2), *clr.collection(10, 7)), 0)

    def test_stops_count_before_the_first_start(self):
        self.assertEqual(self.lost(*clr.gc_finish(5, 4), *clr.gc_finish(10, 5), *clr.gc_finish(15, 7)), 3)
        # Of the 25 that were lost, the first may have begun before the recording.
        self.assertEqual(info(trace("linux-gc-lossy"))["collections_lost"], 24)


class Kinds(support.TestCase):
    def test_a_native_name_with_a_dot_is_not_managed(self):
        sides = report("samples", trace("linux-threadtime"), "-n", 10000)
        leaves = {side: " ".join(row["name"] for row in sides[side]["by_leaf"]) for side in ("managed", "external")}
        self.assertIn("finish_task_switch.isra.0", leaves["external"])
        self.assertNotIn("vmlinux", leaves["managed"])
        self.assertNotIn("vmlinux", " ".join(row["name"] for row in sides["external"]["by_own_frame"]))


class Advice(support.TestCase):
    def test_what_is_missing_is_advised_with_record(self):
        for words, command in ((("top", "-p", "live"), "PID -p live"), (("top", "-p", "exceptions"), "PID"),
                               (("jit",), "-- COMMAND"), (("suspensions",), "PID -p suspensions")):
            with self.subTest(words):
                self.assertIn(f": tracemill record {command}\n", run(*words, trace("linux-offcpu"), status=1).stderr)

    def test_unnamed_frames_name_no_other_tool(self):
        said = run("top", trace("linux-cpu")).stderr + run("info", trace("linux-cpu"), "--symbols").stdout
        self.assertNotRegex(said, "--rundown|no rundown|PerfView")
