"""The latency profile on built traces, in which the time of every step is known."""

import struct

import support
from builders import clr, nettrace
from builders.event import Event, pack, utf16
from support import folded, run, weight_under

HOSTING = "Microsoft.AspNetCore.Hosting"
TASKS = "System.Threading.Tasks.TplEventSource"
WORKER = "System.Threading.Thread.StartCallback;System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart"
POOL = f"{WORKER};System.Threading.ThreadPoolWorkQueue.Dispatch"
RESUMED = f"{POOL};App.Timer.Fire;System.Threading.Tasks.Task.RunContinuations"
SERVE = "App.Server.Serve"


def activity():
    """The id of the path /1/1, with the checksum that marks it as a path."""
    words = struct.unpack("<3I", b"\x11" + bytes(11))
    return pack("4I", *words, (sum(words) + 0x599D99AD) % 2**32)


class Request:
    """A trace of one request, which starts at 10 ms on thread 1."""

    def __init__(self, sampled=True):
        self.trace = nettrace.Recording()
        if sampled:
            self.sample(1, WORKER, tid=9)
        self.add(10, Event(HOSTING, 3, parts=(utf16("GET"), utf16("/a")), name="RequestStart", opcode=1,
                           fields=(("method", nettrace.STRING), ("path", nettrace.STRING))), f"{POOL};{SERVE}")

    def add(self, ms, event, stack=(), tid=1):
        self.trace.add(ms, event, stack=stack, tid=tid, labels={"activity": activity()})

    def sample(self, ms, stack, tid=1):
        self.trace.add(ms, clr.sample(), stack=stack, tid=tid, capture=self.trace.SAMPLER_THREAD)

    def task(self, ms, number, name, *values, stack=(), tid=1):
        self.add(ms, Event(TASKS, number, parts=(pack(f"{len(values)}I", *values),), name=name), stack, tid)

    def wait(self, ms, task, waiter, stack, tid=1, blocks=False):
        self.task(ms, 10, "TaskWaitBegin", 1, 0, task, 1 if blocks else 2, waiter, stack=stack, tid=tid)

    def resume(self, ms, task, tid):
        self.task(ms, 11, "TaskWaitEnd", 1, 0, task, tid=tid)

    def leave(self, ms, task, tid):
        self.task(ms, 13, "TaskWaitContinuationComplete", task, tid=tid)

    def stop(self, ms, tid=1):
        self.add(ms, Event(HOSTING, 4, name="RequestStop", opcode=2), tid=tid)
        return self.trace.bytes()


class Latency(support.TestCase):
    def latency(self, data, *options):
        """Milliseconds by stack."""
        stacks = folded(self.write("t.nettrace", data), "-p", "latency", "--names", "short", *options)
        return {stack.replace("App.", ""): value / 1000 for stack, value in stacks.items()}

    def nested(self):
        request = Request()
        request.wait(10, 1, 2, f"{POOL};{SERVE};App.A.Outer;App.A.First")
        request.wait(10, 2, 3, f"{POOL};{SERVE};App.A.Outer")
        request.sample(20, WORKER)
        request.resume(30, 1, tid=2)
        request.resume(30, 2, tid=2)
        request.sample(35, f"{RESUMED};App.A.Outer;App.A.Work", tid=2)
        request.wait(35, 4, 5, f"{RESUMED};App.A.Outer;App.A.Second", tid=2)
        request.wait(35, 5, 3, f"{RESUMED};App.A.Outer", tid=2)
        request.leave(35, 2, tid=2)
        request.leave(35, 1, tid=2)
        request.resume(85, 4, tid=3)
        request.resume(85, 5, tid=3)
        return request.stop(85, tid=3)

    def test_a_resumed_method_keeps_its_callers_and_nested_awaits_count_once(self):
        self.assertEqual(self.latency(self.nested()), {"Server.Serve;A.Outer;A.First;[await]": 20,
                                                       "Server.Serve;A.Outer;A.Work": 5,
                                                       "Server.Serve;A.Outer;A.Second;[await]": 50})

    def test_deeply_nested_continuations_are_followed_up_to_a_limit_that_warns(self):
        for depth, is_past_limit in ((300, False), (5000, True)):
            request = Request()
            request.sample(15, f"{POOL};{SERVE};App.A.Before")
            for task in range(1, depth + 1):
                request.resume(20, task, tid=1)
            for task in range(depth, 0, -1):
                request.leave(20, task, tid=1)
            request.sample(25, f"{POOL};{SERVE};App.A.After")
            data = request.stop(30)
            warnings = run("top", self.write("t.nettrace", data), "-p", "latency").stderr
            self.assertEqual("4096 tasks are nested" in warnings, is_past_limit)
            if not is_past_limit:
                self.assertEqual(self.latency(data), {"Server.Serve;A.Before": 10, "Server.Serve;A.After": 10})

    def test_from_and_to_cut_a_request(self):
        self.assertEqual(self.latency(self.nested(), "--from", "32ms", "--to", "45ms"),
                         {"Server.Serve;A.Outer;A.Work": 3, "Server.Serve;A.Outer;A.Second;[await]": 10})

    def test_a_thread_filter_keeps_the_awaits_that_the_thread_began(self):
        self.assertEqual(self.latency(self.nested(), "--thread", "1"), {"Server.Serve;A.Outer;A.First;[await]": 20})

    def test_a_thread_that_is_sampled_on_its_way_out_of_an_await_still_leaves(self):
        request = Request()
        request.wait(10, 1, 2, f"{POOL};{SERVE};App.A.Fetch")
        request.sample(11, f"{POOL};{SERVE}")
        request.sample(12, WORKER)
        request.resume(62, 1, tid=2)
        self.assertEqual(self.latency(request.stop(62, tid=2)), {"Server.Serve": 2, "Server.Serve;A.Fetch;[await]": 50})

    def test_concurrent_awaits_share_the_time(self):
        request = Request()
        request.wait(10, 1, 2, f"{POOL};{SERVE};App.A.Slow")
        request.wait(10, 3, 4, f"{POOL};{SERVE};App.A.Fast")
        request.wait(10, 5, 6, f"{POOL};{SERVE}")
        request.resume(30, 3, tid=2)
        request.leave(30, 3, tid=2)
        request.resume(110, 1, tid=2)
        request.resume(110, 5, tid=2)
        self.assertEqual(self.latency(request.stop(110, tid=2)),
                         {"Server.Serve;A.Fast;[await]": 20, "Server.Serve;A.Slow;[await]": 80})

    def test_a_pause_and_a_lock_have_their_leaves(self):
        request = Request()
        request.add(12, clr.suspend_begin())
        request.add(12, clr.suspend_end())
        request.add(15, clr.restart_end())
        request.sample(16, f"{POOL};{SERVE};App.A.Work")
        request.add(16, clr.contention_start(), f"{POOL};{SERVE};App.A.Lock")
        request.add(40, clr.contention_stop())
        self.assertEqual(self.latency(request.stop(40)), {"Server.Serve;A.Work": 3, "Server.Serve;A.Work;[GC]": 3,
                                                          "Server.Serve;A.Lock;[blocked]": 24})

    def test_a_delegate_is_queued_until_it_starts(self):
        request = Request()
        request.task(10, 7, "TaskScheduled", 1, 0, 1, 0, 0, stack=f"{POOL};{SERVE}")
        request.wait(10, 1, 2, f"{POOL};{SERVE}")
        request.task(40, 8, "TaskStarted", 1, 0, 1, tid=2)
        request.sample(45, f"{POOL};App.A.Work", tid=2)
        request.task(45, 9, "TaskCompleted", 1, 0, 1, 0, tid=2)
        request.resume(45, 1, tid=2)
        self.assertEqual(self.latency(request.stop(45, tid=2)),
                         {"Server.Serve;[queued]": 30, "Server.Serve;A.Work": 5})

    def test_missing_events_give_a_warning_with_the_command(self):
        data = Request(sampled=False).stop(30)
        self.assertEqual(self.latency(data), {"Server.Serve;[unknown]": 20})
        warning = run("top", self.write("t.nettrace", data), "-p", "latency").stderr
        self.assertRegex(warning, "no thread samples and no task events.* 100.0% .*tracemill record PID -p latency")

    def test_too_many_threads_give_a_warning_and_keep_the_total(self):
        request = Request()
        for tid in range(100, 1200):
            request.task(20, 7, "TaskScheduled", 1, 0, tid, 0, 0, stack=f"{POOL};{SERVE}", tid=tid)
        data = request.stop(30)
        self.assertEqual(sum(self.latency(data).values()), 20)
        self.assertIn("more than 1024 threads", run("top", "-", "-p", "latency", stdin=data).stderr)

    def test_a_call_that_logs_no_awaits_keeps_its_host_and_loses_the_dispatcher(self):
        dispatcher = f"{POOL};System.Runtime.CompilerServices.AsyncHelpers+RuntimeAsyncTask`1.DispatchContinuations"
        client = "System.Net.Http.HttpClient.SendAsync"
        request = Request()
        request.add(10, Event("System.Net.Http", 1, parts=(utf16("http"), utf16("bank"), pack("I", 80)),
                              name="RequestStart"), f"{dispatcher};{SERVE};{client}")
        request.wait(10, 1, 2, f"{dispatcher};{SERVE}")
        request.add(60, Event("System.Net.Http", 2, name="RequestStop"), tid=2)
        request.resume(60, 1, tid=2)
        self.assertEqual(self.latency(request.stop(60, tid=2)), {f"Server.Serve;{client};[http] bank:80;[await]": 50})

    def test_an_outgoing_call_names_its_host(self):
        stacks = folded(support.trace("service-routes"), "-p", "latency", "--request", "*/legacy")
        self.assertGreater(weight_under(stacks, "[http] 127.0.0.1:"), 0.7 * sum(stacks.values()))
