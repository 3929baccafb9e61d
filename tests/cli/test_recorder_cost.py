"""Time inside the recorder: the leaf [recorder], requests without it, and the finding `recorder-cost`."""
import shlex

import support
from builders import clr
from builders.event import Event, pack
from builders.nettrace import Recording
from support import folded, run, weight_under
from test_start_up import findings, measured, planted
from test_suspensions import report

MARK = "[recorder]"
TRACING = "System.Diagnostics.Tracing"
WRITE = f"{TRACING}.EventSource.WriteEventCore"
SERVICE = support.trace("recorded-service")


def marked(stacks):
    return {stack: weight for stack, weight in stacks.items() if stack.endswith(MARK)}


class Marks(support.TestCase):
    def is_marked(self, stack):
        trace = Recording()
        trace.samples(*[stack] * 5)
        found, = folded(self.write("trace", trace.bytes()), "-p", "cpu", "--names", "short")
        self.assertEqual(found.removesuffix(f";{MARK}"), stack)
        return found.endswith(MARK)

    def test_all_that_the_recorder_calls_is_its_own(self):
        for inside in (WRITE, f"{WRITE};App.Order.ToString",
                       f"{TRACING}.EventSource..ctor;{TRACING}.EventSource.DoCommand",
                       "System.Diagnostics.DsesActivitySourceListener.OnActivityStarted;System.Array.Copy",
                       "System.Diagnostics.DiagnosticSourceEventSource+FilterAndTransform.Morph"):
            self.assertTrue(self.is_marked(f"App.Main;{inside}"), inside)

    def test_what_runs_without_a_recording_is_not(self):
        for outside in (f"{TRACING}.EventSource..ctor", "System.Diagnostics.Activity.Start",
                        f"{WRITE};{TRACING}.EventSource.DispatchToAllListeners;App.Listener.OnEventWritten",
                        f"{TRACING}.EventListener.EnableEvents;{TRACING}.EventSource.SendCommand",
                        f"{TRACING}.EventSource.DoCommand;System.Threading.Tasks.Task.RunContinuations;App.Work",
                        "System.Runtime.CompilerServices.TaskAwaiter+<>c.<OutputWaitEtwEvents>b__12_0;App.Work"):
            self.assertFalse(self.is_marked(f"App.Main;{outside}"), outside)

    def test_kernel_samples_of_the_runtimes_sampler_are_marked(self):
        stacks = folded(SERVICE, "-p", "cpu", "--thread", ".NET EventPipe")
        self.assertTrue(stacks)
        self.assertEqual(marked(stacks), stacks)

    def test_own_code_is_not_charged(self):
        top = report("top", planted("recorder-cost"), "-p", "cpu", "--own", "Planted")
        self.assertEqual(top["by_self"][0]["name"], MARK)

    def test_requests_do_not_run_there(self):
        stacks = folded(SERVICE, "-p", "latency")
        self.assertGreater(weight_under(marked(stacks), "EventWriteTransfer"), 0)
        self.assertEqual(weight_under(marked(stacks), "EventWriteTransfer"), weight_under(stacks, "EventWriteTransfer"))
        slowest = report("requests", planted("recorder-cost"))["slowest"]
        self.assertGreater(sum(row["recorder_ms"] for row in slowest), sum(row["duration_ms"] for row in slowest) / 4)
        for row in slowest:
            self.assertGreaterEqual(row["other_ms"], row["recorder_ms"])
            parts = sum(row[f"{kind}_ms"] or 0 for kind in ("running", "await", "blocked", "gc", "other"))
            self.assertAlmostEqual(parts, row["duration_ms"], delta=0.01)


class Finding(support.TestCase):
    def test_costly_events_name_their_method(self):
        path = planted("recorder-cost")
        finding = findings(path)["recorder-cost"]
        self.assertIn("under Planted.TracedImport.Checksum.ToString", finding["message"])
        in_tags = measured("recorder-cost")["tags_ms"]
        self.assertAlmostEqual(finding["time_ms"], in_tags, delta=0.1 * in_tags)
        self.assertIn(MARK, run(*shlex.split(finding["command"])[1:]).stdout)

    def test_an_ordinary_recording_raises_nothing(self):
        self.assertNotIn("recorder-cost", findings(SERVICE))

    def with_usage(self, recorder_ms):
        trace = Recording(processors=2)
        for ms, used in ((0, 500), (4000, 500 + recorder_ms)):
            trace.add(ms, Event("Tracemill", 7, 1, (pack("QQQ", 0, 0, used * 10**6),), "ProcessUsage"), tid=0)
        trace.add(4000, clr.sample(), stack="App.Main")
        return self.write("trace", trace.bytes())

    def test_tracemills_own_process_counts_from_a_quarter_of_the_machine(self):
        self.assertNotIn("recorder-cost", findings(self.with_usage(1900)))
        finding = findings(self.with_usage(2400))["recorder-cost"]
        self.assertRegex(finding["message"], r"30% of the machine.* 2\.4 s in tracemill")
        self.assertIn("RecorderCpuNanoseconds=2900000000", run(*shlex.split(finding["command"])[1:]).stdout)
