"""A file that `record` wrote is stored data: it must read the same in every later release, and in Microsoft's tools."""
import json
import re
import subprocess

import support
from builders.event import Event, pack
from builders.nettrace import PID, Trace
from support import folded, info, printed, run, trace, weight_under

NAME = "recorded-service"
SAMPLES = 513


def measured(route, figure):
    return float(re.search(rf"route={route} .*?\b{figure}=([0-9.]+)", printed(NAME))[1])


class Sample(support.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.path = trace(NAME)
        cls.info = info(cls.path)
        cls.cpu = folded(cls.path, "-p", "cpu", "--names", "source")

    def unpacked(self):
        return subprocess.run([support.need("zstd"), "-dc", self.path], capture_output=True, check=True).stdout

    def test_info_names_the_recorder_and_the_process(self):
        self.assertEqual([self.info[key] for key in ("recorder", "events", "events_lost", "truncated", "damaged")],
                         ["tracemill", 90429, 0, False, False])
        [process] = self.info["processes"]
        self.assertEqual((process["name"], process["cpu_ms"]), ("Shop", 2577.889))
        self.assertIsNone(info(trace("cpu"))["recorder"])

    def test_cpu_is_the_kernels_samples_although_the_runtime_sampled_too(self):
        self.assertEqual(self.cpu.total(), SAMPLES)
        self.assertEqual(weight_under(self.cpu, "Shop.Pricing.Simulate"), 21)
        self.assertEqual(weight_under(self.cpu, "Shop.ReportsController.RecountYear"), 58)
        self.assertEqual(folded(self.path, "-p", "wall").total(), 34341)
        self.assertNotRegex(run("top", self.path).stderr, "safe point|guess|rundown|no name")

    def test_a_stack_has_native_managed_and_kernel_names_from_the_file(self):
        whole = r"^libc\.so\.6!clone3;libc\.so\.6!start_thread;.*;Shop\..*;libc\.so\.6!madvise;.*;vmlinux!do_madvise;"
        self.assertTrue(any(re.search(whole, stack) for stack in self.cpu))
        self.assertEqual(weight_under(self.cpu, "vmlinux!"), 89)
        self.assertEqual(weight_under(self.cpu, "vmlinux!?"), 0)

    def test_only_marked_stacks_are_truncated_however_deep_the_others_are(self):
        self.assertEqual(weight_under(self.cpu, "[truncated]"), 3)
        self.assertGreater(max(stack.count(";") for stack in self.cpu if not stack.startswith("[truncated]")), 128)

    def test_threads_have_their_names(self):
        busiest = json.loads(run("threads", self.path, "--json").stdout)["threads"][0]
        self.assertEqual((busiest["name"], busiest["cpu_ms"]), (".NET Tiered Com", 1140.701))

    def test_kernel_samples_are_divided_by_request(self):
        stacks = folded(self.path, "-p", "cpu", "--by", "request", "--weight", "time", "--names", "source")
        for route, handler in (("price", "Pricing.Quote"), ("reports", "ReportsController.Sales")):
            with self.subTest(route):
                own = {stack: time for stack, time in stacks.items() if f"GET /{route}/" in stack.partition(";")[0]}
                self.assertEqual(weight_under(own, handler), weight_under(stacks, handler))
                expected = measured(route, "cpu_ms")
                self.assertAlmostEqual(sum(own.values()) / 1000, expected, delta=0.1 * expected)

    def test_a_cut_file_has_the_names_from_its_start(self):
        data = self.unpacked()
        cut = self.write("cut.nettrace", data[:len(data) * 6 // 10])
        self.assertTrue(info(cut)["truncated"])
        self.assertNotIn("DCStopVerbose", run("events", cut).stdout)
        stacks = folded(cut, "-p", "cpu", "--names", "source")
        self.assertEqual(weight_under(stacks, "Shop.ReportsController.RecountYear"), 58)

    def test_trace_event_reads_the_same_events(self):
        theirs = support.reference(self.write("a.nettrace", self.unpacked())).summary
        self.assertEqual(theirs["events_by_provider"], self.info["events_by_provider"])
        self.assertEqual((theirs["events_lost"], theirs["truncated"]), (0, False))
        self.assertEqual(theirs["totals"], {"contention": 11, "exceptions": 144, "wall": 34341})

    def test_dotnet_trace_converts_it(self):
        path = self.write("a.nettrace", self.unpacked())
        subprocess.run([support.need_dotnet("dotnet-trace"), "convert", path, "--format", "speedscope"],
                       capture_output=True, check=True, timeout=support.HANG_SECONDS)
        self.assertIn("RecountYear", (self.tmp / "a.speedscope.json").read_text())


def recorded(number, name, *parts):
    return Event("Tracemill", number, 1, parts, name)


def symbol(start, size, name):
    return recorded(4, "Symbol", pack("QQ", start, size), name.encode() + b"\0")


SAMPLE = recorded(1, "CpuSample", pack("Qq", 10**6, 10**6))


class Built(support.TestCase):
    def setUp(self):
        super().setUp()
        self.trace = Trace()
        self.trace.add(0, recorded(3, "Mapping", pack("5Q", 0x1000, 0x1000, 0, 0, 0), b"/app/libwork.so\0\0"),
                       symbol(0x1000, 0x10, "Fails"), symbol(0x1010, 0x10, "Next"), symbol(0x1100, 0x10, "Leaf"))

    def path(self):
        return self.write("a.nettrace", self.trace.bytes())

    def test_a_call_at_the_end_of_a_function_is_not_its_neighbours(self):
        self.trace.add(1, SAMPLE, stack=[0x1100, 0x1010])
        self.assertEqual(folded(self.path()), {"libwork.so!Fails;libwork.so!Leaf": 1})

    def test_unnamed_native_code_is_warned_of_only_where_it_does_the_work(self):
        self.trace.add(1, SAMPLE, stack=[0x1100, 0x1800, 0x1900])
        self.assertEqual(run("top", self.path()).stderr, "")
        self.trace.add(2, SAMPLE, stack=[0x1800, 0x1900])
        self.assertIn("50.0% of cpu is in functions that have no name", run("top", self.path()).stderr)

    def test_the_stripped_libraries_of_the_runtime_count_as_their_caller(self):
        self.trace.add(0, recorded(3, "Mapping", pack("5Q", 0x8000, 0x1000, 0, 0, 0), b"/dotnet/libclrjit.so\0\0"))
        self.trace.add(1, SAMPLE, SAMPLE, SAMPLE, stack=[0x8100, 0x8200, 0x1101, 0x1900])
        self.assertEqual(run("top", self.path()).stderr, "")
        self.trace.add(2, SAMPLE, stack=[0x8100, 0x1900])
        self.assertIn("25.0% of cpu is in functions that have no name", run("top", self.path()).stderr)

    def test_lost_samples_are_warned_of(self):
        self.trace.add(1, SAMPLE, SAMPLE, SAMPLE, stack=[0x1100]).add(2, recorded(2, "LostSamples", pack("Q", 1)))
        self.assertIn("the kernel lost 1 CPU samples (25.0%)", run("top", self.path()).stderr)

    def test_without_a_command_line_the_main_thread_names_the_process(self):
        self.trace.add(1, recorded(5, "ThreadName", b"\0work\0"), SAMPLE, tid=PID)
        self.assertEqual([process["name"] for process in info(self.path())["processes"]], ["work"])
