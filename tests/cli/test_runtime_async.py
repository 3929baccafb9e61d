"""The latency of code built with runtime async, against what tests/programs/awaits measured on .NET 11."""

import socket
import struct
import threading

import support
import test_watch
from builders.async_profiler import PROVIDER
from support import folded, run, weight_under

ORDER = "Awaits.Program.WorkAsync;Awaits.Orders.ServeAsync"
# The end of a step's stack => the printed figure
STEPS = {
    "ReserveAsync;[await]": "reserve_ms",
    "ChargeAsync;Awaits.Orders.CheckFraudAsync;[await]": "fraud_ms",
    "CompareAsync;Awaits.Orders.AskNearAsync;[await]": "near_ms",
    "RetryAsync;Awaits.Orders.FailAsync;[await]": "fail_ms",
    "RetryAsync;[await]": "retry_ms",
}


class Recorded(support.TestCase):
    def setUp(self):
        super().setUp()
        lines = support.printed("awaits").splitlines()
        self.truth = {name: float(value) for name, value in (line.split("=") for line in lines)}
        stacks = folded(support.trace("awaits"), "-p", "latency", "--names", "short")
        self.ms = {stack: value / 1000 for stack, value in stacks.items()}

    def assert_near(self, ms, name, share=0.03):
        self.assertAlmostEqual(ms, self.truth[name], delta=share * self.truth[name], msg=name)

    def test_each_await_has_its_time_under_its_callers(self):
        for end, name in STEPS.items():
            self.assert_near(self.ms[f"{ORDER};Awaits.Orders.{end}"], name)

    def test_awaits_under_when_all_count_once(self):
        self.assert_near(weight_under(self.ms, "CompareAsync"), "compare_ms")

    def test_work_after_an_await_stands_under_the_method_that_goes_on(self):
        self.assert_near(self.ms[f"{ORDER};Awaits.Orders.ChargeAsync;Awaits.Orders.Price"], "price_ms", share=0.15)

    def test_a_call_keeps_its_host(self):
        self.assert_near(weight_under(self.ms, "[http] 127.0.0.1:"), "call_ms", share=0.08)

    def test_all_time_is_known_and_under_the_order_without_the_dispatcher(self):
        self.assert_near(sum(self.ms.values()), "order_ms", share=0.01)
        for stack in self.ms:
            self.assertTrue(stack.startswith(ORDER), stack)
            self.assertNotRegex(stack, r"\[unknown\]|DispatchContinuations|AsyncProfiler")

    def test_a_trace_without_the_profilers_events_says_what_to_record(self):
        data = test_watch.unpacked("awaits")
        without = data.replace("AsyncProfilerEvent".encode("utf-16-le"), "OtherProfilerEvent".encode("utf-16-le"))
        self_contained = without.replace("NETCore.App".encode("utf-16-le"), "own-folder.".encode("utf-16-le"))
        for trace in (without, self_contained):
            said = run("convert", self.write("t.nettrace", trace), "-p", "latency", "-f", "folded", "-o", "-").stderr
            self.assertIn("runtime async. To record them: tracemill record PID -p latency", said)
            self.assertEqual(len(said.splitlines()), 1)


class ManySessions(test_watch.Runtime):
    """Starts all sessions but those for names, and numbers them by their commands. Only the first has events."""

    def accept(self):
        connection = self.listener.accept()[0]
        head = connection.recv(20, socket.MSG_WAITALL)
        size = struct.unpack_from("<H", head, 14)[0] - len(head)
        self.commands.append(((head[16], head[17]), connection.recv(size, socket.MSG_WAITALL) if size else b""))
        return connection

    def run(self):
        streams = []
        # The recorder does not read while it waits for an answer, so answers must not wait for the events.
        sender = threading.Thread(target=lambda: streams[0].sendall(self.first), daemon=True)
        while True:
            streams.append(self.accept())
            command, payload = self.commands[-1]
            if command == test_watch.COLLECT_4 or "Tracemill-Names".encode("utf-16-le") in payload:
                self.commands.pop()
                with streams.pop() as refused:
                    refused.sendall(test_watch.MAGIC + struct.pack("<HBBHI", 24, 0xFF, 0xFF, 0, 0x80131385))
                continue
            streams[-1].sendall(test_watch.MAGIC + struct.pack("<HBBHQ", 28, 0xFF, 0, 0, len(self.commands)))
            if command == test_watch.STOP and payload == struct.pack("<Q", 1):
                break
            if command == test_watch.RESUME:
                sender.start()
        sender.join()
        streams[0].sendall(self.last)
        for stream in (*streams, self.listener):
            stream.close()


class Watched(test_watch.Case):
    def later_commands(self, name):
        """The commands between the start of the recording and its stop."""
        data = test_watch.unpacked(name)
        runtime = ManySessions(self.tmp / "socket", data[:-1], data[-1:])
        self.watch("--socket", self.tmp / "socket", "-p", "latency", "--duration", "1s", "--save", self.tmp / "t")
        self.assertIn(PROVIDER.encode("utf-16-le"), runtime.commands[0][1])
        saved, sent = (support.info(path)["events"] for path in (self.tmp / "t", support.trace(name)))
        self.assertEqual(saved, sent)
        return runtime.commands[2:-1]

    def test_sessions_come_and_go_to_flush_the_profiler(self):
        commands = self.later_commands("awaits")
        starts, stops = commands[::2], commands[1::2]
        self.assertGreater(len(starts), 1)
        self.assertEqual([command for command, _ in stops], [test_watch.STOP] * len(starts))
        for _, payload in starts:
            self.assertEqual(list(test_watch.read_providers(payload)[1]), [PROVIDER])

    def test_awaits_keep_their_time_when_the_runtime_has_another_clock(self):
        self.later_commands("awaits")
        saved, sent = (folded(path, "-p", "latency") for path in (self.tmp / "t", support.trace("awaits")))
        self.assertLess(weight_under(saved, "[unknown]"), 0.02 * sum(sent.values()))
        self.assertAlmostEqual(weight_under(saved, "[await]") / weight_under(sent, "[await]"), 1, delta=0.05)

    def test_a_process_without_the_profiler_is_stopped_at_once(self):
        self.assertEqual(self.later_commands("async"), [])
