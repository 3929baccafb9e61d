"""Messages are true, short, and given only where they could change a conclusion."""
from builders import clr
from builders.nettrace import Recording
from support import TestCase, run, trace

DEEP = ";".join(f"A.F{depth}" for depth in range(100))


class Shares(TestCase):
    def warnings(self, rare, times):
        recording = Recording().samples(*[rare] * times, *["A.Main;A.Work"] * (100 - times))
        return run("top", self.write("a.nettrace", recording.bytes()), "-p", "wall").stderr

    def test_few_truncated_stacks_get_no_warning(self):
        self.assertEqual(self.warnings(DEEP, 5), "")
        self.assertIn("[truncated]", self.warnings(DEEP, 20))

    def test_few_unnamed_frames_get_no_warning(self):
        stack = ["A.Main", 0x7000, "A.Work"]
        self.assertEqual(self.warnings(stack, 10), "")
        self.assertIn("have no name", self.warnings(stack, 50))

    def test_advice_on_requests_fits_a_line(self):
        (line,) = run("top", trace("service-paths"), "-p", "latency").stderr.splitlines()
        self.assertIn("tracemill record PID -p latency", line)
        self.assertLess(len(line.split("warning: ")[1]), 120)


class MissingProfiles(TestCase):
    def test_a_trace_of_other_events_points_to_them(self):
        path = self.write("a.nettrace", Recording().add(1, clr.gc_triggered().but(provider="Acme", id=1)).bytes())
        self.assertRegex(run("top", path, status=1).stderr, "only events such as Acme/.*`tracemill events`")
        self.assertIn("Acme", run("events", path).stdout)

    def test_a_trace_of_collections_points_to_gc(self):
        message = run("top", trace("churn"), status=1).stderr
        self.assertIn("`tracemill gc`", message)
        self.assertIn("Try -p gc-induced", message)

    def test_a_cut_is_not_blamed_for_what_was_never_recorded(self):
        whole = trace("locks").read_bytes()
        *warnings, error = run("top", self.write("a.zst", whole[:-100]), "-p", "wall", status=1).stderr.splitlines()
        self.assertTrue(warnings)
        self.assertIn("tracemill record PID -p wall", error)
        self.assertNotIn("copy", error.lower())
