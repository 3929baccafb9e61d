"""The rules by which `cpu` is estimated from thread samples, on built traces. docs/profiles.md states them."""
import gzip
import itertools
import json
import re

import support
from builders import clr, etl, native_heap
from builders.event import Event, pack, utf16
from builders.nettrace import DOUBLE, OBJECT, STRING, Recording
from support import folded, run, weight_under

THREADING = "System.Threading."
SOCKETS = "System.Net.Sockets."
SLEEP = THREADING + "Thread.Sleep"
STUB = 0x1234  # An address that no method covers.


def managed(stack):
    return stack, True


def native(stack):
    return stack, False


def in_turn(*phases):
    """A thread that goes through (milliseconds, state) phases again and again."""
    cycle = [state for length, state in phases for _ in range(length)]
    return lambda ms: cycle[(ms - 1) % len(cycle)]


def calls(stack, length):
    """A thread that alternates between a native call of `length` ms and a short sleep."""
    return in_turn((2, native(SLEEP)), (length, native(stack)))


def sampled(length, *threads, processors=4, step=1, events=()):
    """A round of the sampler every `step` ms, from 1 to `length`, and a script of other events.

    Threads are numbered from 1. Each is a state, from managed() or native(), or a function from the time to one.
    """
    script = list(events)
    for ms in range(1, length + 1, step):
        for tid, thread in enumerate(threads, 1):
            stack, is_managed = thread(ms) if callable(thread) else thread
            script.append((ms, clr.sample(is_managed), {"stack": stack, "tid": tid, "capture": 99}))
    return Recording(processors=processors).play(script)


def usage_counter(length, percent):
    """The script of the cpu-usage counter, every 100 ms. `percent` is of all the processors."""
    fields = (("", (OBJECT, (("Payload", (OBJECT, (("Name", STRING), ("Mean", DOUBLE)))),))),)
    event = Event("System.Runtime", 3, 0, (utf16("cpu-usage"), pack("d", percent)), "EventCounters", fields)
    return [(ms, event, {"tid": 50}) for ms in range(0, length + 1, 100)]


def time_metric(length, user, system):
    """The script of dotnet.process.cpu.time, every 100 ms, for a process that keeps so many processors busy."""
    fields = (("instrumentName", STRING), ("tags", STRING), ("value", STRING))
    script = []
    for ms in range(0, length + 1, 100):
        for mode, rate in (("user", user), ("system", system)):
            parts = (utf16("dotnet.process.cpu.time"), utf16(f"cpu.mode={mode}"), utf16(str(7 + rate * ms / 1000)))
            event = Event("System.Diagnostics.Metrics", 4, 0, parts, "CounterRateValuePublished", fields)
            script.append((ms, event, {"tid": 50}))
    return script


def protobuf_fields(data):
    """Yields (number, value) for a message that has only varints and byte strings."""
    stream = iter(data)

    def varint(byte):
        return byte if byte < 0x80 else byte & 0x7f | varint(next(stream)) << 7

    for first in stream:
        key, value = varint(first), varint(next(stream))
        yield key >> 3, bytes(next(stream) for _ in range(value)) if key & 7 == 2 else value


class Case(support.TestCase):
    def save(self, trace):
        return self.write("t.nettrace", trace.bytes())

    def cpu(self, path, *args):
        return folded(path, "-p", "cpu", "--names", "short", *args)

    def warnings(self, path, *args):
        return run("convert", path, "-p", "cpu", "-f", "folded", "-o", "-", *args).stderr

    def report(self, command, path, *args):
        return json.loads(run(command, path, "--json", "--names", "short", "-n", "1000", *args).stdout)

    def decisions(self, path, *args):
        """The set of (state, reason) for each function that `samples` lists."""
        report, found = self.report("samples", path, *args), {}
        for row in report["guesses"] + report["decisions"]:
            found.setdefault(row["name"], set()).add((row["state"], row["reason"]))
        return found

    def assert_near(self, stacks, want, delta=1):
        self.assertEqual(set(stacks), set(want))
        for stack, value in want.items():
            self.assertAlmostEqual(stacks[stack], value, delta=delta, msg=stack)


class Lists(Case):
    def assert_all(self, state, leaves, decision, *args):
        """Has a thread stay 200 ms in each leaf, beside one that computes, and checks the decision and the time."""
        threads = [state(["App.Main", *leaf] if isinstance(leaf, list) else f"App.Main;{leaf}") for leaf in leaves]
        path = self.save(sampled(200, managed("App.Other"), *threads, processors=64))
        decisions = self.decisions(path, *args)
        del decisions["App.Other"]
        self.assertEqual(set().union(*decisions.values()), {decision}, decisions)
        self.assertEqual(weight_under(self.cpu(path, *args), "App.Main"), 200 * len(leaves) * (decision[0] == "work"))

    def test_known_waits_of_each_kind_wait_whatever_the_flag_says(self):
        leaves = [THREADING + "Monitor.Enter_Slowpath", THREADING + "Lock.TryEnterSlow",
                  THREADING + "SpinLock.ContinueTryEnter", THREADING + "Tasks.Task.SpinThenBlockingWait",
                  SOCKETS + "Socket.Accept", SOCKETS + "SocketAsyncEngine.EventLoop", "System.IO.Pipes.PipeStream.Read",
                  "System.IO.StdInReader.ReadKey", "System.Diagnostics.Process.WaitForExitCore",
                  "System.IO.FileSystemWatcher+RunningInstance.TryReadEvent", THREADING + "TimerQueue.TimerThread",
                  THREADING + "PortableThreadPool+GateThread.GateThreadStart"]
        for state in (native, managed):
            self.assert_all(state, leaves, ("wait", "known-wait"))

    def test_known_waits_of_windows(self):
        self.assert_all(native, ["Interop+Kernel32.<ReadConsoleInput>g____PInvoke|12_0", "Interop+Winsock.select",
                                 "Interop+Kernel32.GetQueuedCompletionStatus", "Interop+Kernel32.ConnectNamedPipe",
                                 "Interop+Kernel32.SleepConditionVariableCS", "Interop+User32.GetMessageW",
                                 "System.ConsolePal+WindowsConsoleStream.ReadFileNative"], ("wait", "known-wait"))

    def test_known_waits_of_net_11(self):
        leaves = [THREADING + "LowLevelLifoSemaphore.Block", THREADING + "LowLevelThreadBlocker.TimedWait",
                  THREADING + "LowLevelFutex.WaitOnAddressTimeout", "Interop+Sys.LowLevelFutex_WaitOnAddress",
                  "Interop+Mincore.<WaitOnAddress>g____PInvoke|0_0", THREADING + "WaitSubsystem+ThreadWaitInfo.Wait",
                  THREADING + "NamedMutexProcessDataWithPThreads.AcquireLockCore",
                  THREADING + "Thread.ReentrantWaitAny",
                  THREADING + "PortableThreadPool+IOCompletionPoller.PollAndInlineCallbacks",
                  SOCKETS + "SocketPal.Accept", SOCKETS + "SocketPal.Connect",
                  "System.Diagnostics.Process.PollForPipeActivity", "System.IO.FileSystemWatcher+INotify.ProcessEvents"]
        for state in (native, managed):
            self.assert_all(state, leaves, ("wait", "known-wait"))

    def test_waking_another_thread_is_work(self):
        self.assert_all(native, [THREADING + "LowLevelLifoSemaphore.MaybeWakeWaiterSlow",
                                 THREADING + "WaitSubsystem+ThreadWaitInfo.TrySignalToSatisfyWait"],
                        ("work", "known-work"))

    def test_spinning_is_work_unless_a_wait_called_it(self):
        spins = [THREADING + "Thread.SpinWait", f"{THREADING}SpinWait.SpinOnceCore;{THREADING}Thread.Yield"]
        for state in (native, managed):
            self.assert_all(state, spins, ("work", "spinning"))
            for wait in ("SemaphoreSlim.Wait", "PortableThreadPool+WorkerThread.WorkerThreadStart"):
                self.assert_all(state, [[THREADING + wait, *spin.split(";")] for spin in spins], ("wait", "known-wait"))

    def test_unknown_threading_code_is_judged_by_its_callers(self):
        pool, unknown = THREADING + "PortableThreadPool+WorkerThread.WorkerThreadStart", THREADING + "Unlisted.Stay"
        for state in (native, managed):
            self.assert_all(state, [[pool, unknown, unknown], [SLEEP, unknown]], ("wait", "known-wait"))
        self.assert_all(managed, [unknown, [pool, THREADING + "ThreadPoolWorkQueue.Dispatch", unknown]],
                        ("work", "managed"))

    def test_a_long_build_of_a_certificate_chain_waits_for_the_network(self):
        certificates = "System.Security.Cryptography.X509Certificates."
        build = [certificates + "X509Chain.Build", certificates + "ChainPal.BuildChain",
                 "Interop+Crypt32.CertGetCertificateChain"]
        self.assert_all(native, [build], ("wait", "long-calls"))

    def test_known_waits_of_macos(self):
        watcher = "System.IO.FileSystemWatcher+RunningInstance+StaticWatcherRunLoopManager"
        self.assert_all(native, ["Interop+RunLoop.CFRunLoopRun", watcher + ".WatchForFileSystemEventsThreadStart"],
                        ("wait", "known-wait"))

    def test_known_waits_of_net_core_3_1(self):
        self.assert_all(native, [THREADING + "Monitor.ObjWait", THREADING + "Monitor.ReliableEnter",
                                 THREADING + "Thread.SleepInternal", THREADING + "WaitHandle.WaitOneCore",
                                 "Microsoft.AspNetCore.Server.Kestrel.Transport.Libuv.Internal.LibuvFunctions.Run"],
                        ("wait", "known-wait"))

    def test_known_native_work_is_work_however_long_it_takes(self):
        self.assert_all(native, ["System.IO.Compression.Deflater.Deflate", "Interop+zlib.Deflate",
                                 "Interop+Crypto.EvpDigestUpdate", "Interop+BCrypt.BCryptHashData",
                                 "Interop+AppleCrypto.DigestUpdate", "Internal.Cryptography.HashProviderCng.Append",
                                 "SQLitePCL.raw.sqlite3_step", "System.Runtime.Loader.AssemblyLoadContext.LoadFromPath",
                                 "System.Runtime.CompilerServices.RuntimeHelpers.CompileMethod",
                                 "Interop+Kernel32.SetEvent"], ("work", "known-work"))

    def test_managed_code_is_work_whatever_its_name(self):
        self.assert_all(managed, ["App.Add", "App.Sleep", f"{SLEEP};App.Callback"], ("work", "managed"))

    def test_stubs_wrappers_and_the_gc_poll_are_passed_over(self):
        inner = (STUB, "dynamicClass.IL_STUB_PInvoke", "Interop+Sys.Unlisted", THREADING + "Thread.PollGC")
        self.assert_all(native, [[SLEEP, frame] for frame in inner], ("wait", "known-wait"))
        self.assert_all(native, [["SQLitePCL.raw.sqlite3_step", frame] for frame in inner], ("work", "known-work"))

    def test_a_receive_waits_only_if_it_is_synchronous(self):
        call = f"{SOCKETS}SocketPal.TryCompleteReceive;Interop+Sys.Receive"
        self.assert_all(native, [f"{SOCKETS}SocketAsyncContext.Receive;{call}"], ("wait", "known-wait"))
        self.assert_all(native, [f"{SOCKETS}SocketAsyncContext.ReceiveAsync;{call}"], ("work", "known-work"))

    def test_wait_frame_overrules_the_flag_and_the_lists(self):
        self.assert_all(managed, ["App.Spin"], ("wait", "wait-frame"), "--wait-frame", "Spin")
        self.assert_all(native, ["SQLitePCL.raw.sqlite3_step", "Lib.Compress"], ("wait", "wait-frame"),
                        "--wait-frame", "sqlite3", "--wait-frame", "Lib.")

    def test_work_frame_overrules_the_lists_and_guesses(self):
        self.assert_all(native, [SLEEP, "Lib.Run"], ("work", "work-frame"),
                        "--work-frame", "Thread.Sleep", "--work-frame", "Lib.Run")

    def test_the_options_do_not_apply_to_callers(self):
        self.assert_all(managed, ["App.Add"], ("work", "managed"), "--wait-frame", "App.Main")
        self.assert_all(native, [SLEEP], ("wait", "known-wait"), "--work-frame", "App.Main")

    def test_work_in_a_stub_is_native_code_and_needs_no_symbols(self):
        path = self.save(sampled(200, native(["App.Main", "SQLitePCL.raw.sqlite3_step", STUB])))
        self.assertEqual(self.cpu(path), {"App.Main;SQLitePCL.raw.sqlite3_step;[native code]": 200})
        self.assertEqual(self.warnings(path), "")

    def test_an_idle_process_has_no_cpu_profile(self):
        result = run("top", self.save(sampled(50, native(SLEEP))), "-p", "cpu", status=1)
        self.assertIn("all 50 thread samples are waits; try -p wall", result.stderr)


class Guesses(Case):
    def assert_guess(self, thread, state, reason, name="Lib.Run", length=1000):
        path = self.save(sampled(length, thread, managed("App.Other")))
        self.assertIn((state, reason), self.decisions(path)[name])
        wall = folded(path, "-p", "wall", "--names", "short", "--weight", "time")[name]
        self.assertAlmostEqual(self.cpu(path)[name], wall / 1000 if state == "work" else 0, delta=1)

    def test_a_call_that_often_returns_is_work_despite_its_name(self):
        self.assert_guess(in_turn((2, native("Lib.Poll")), (1, managed("Lib.Poll"))), "work", "short-calls", "Lib.Poll")

    def test_a_call_that_is_left_by_the_next_sample_is_work_despite_its_name(self):
        self.assert_guess(calls("Lib.Poll", 1), "work", "short-calls", "Lib.Poll")

    def test_a_word_of_waiting_overrules_a_short_stay(self):
        for name in ("Lib.usleep", "Lib.PollDevice"):
            self.assert_guess(calls(name, 7), "wait", "wait-name", name)

    def test_a_word_of_work_overrules_a_long_stay(self):
        for name in ("Lib.lz4_compress", "Lib.HashAll"):
            self.assert_guess(native(name), "work", "work-name", name)

    def test_io_is_work_only_if_it_is_quick(self):
        for name in ("System.IO.RandomAccess.ReadAtOffset", SOCKETS + "SocketPal.SysSend"):
            self.assert_guess(calls(name, 1), "work", "short-calls", name)
            self.assert_guess(calls(name, 7), "wait", "long-calls", name)

    def test_stays_as_long_as_a_usual_timeout_are_waits(self):
        for length in (10, 50, 100):
            self.assert_guess(calls("Lib.Run", length), "wait", "timed-calls", length=10 * (length + 2))

    def test_a_loop_that_returns_on_a_timers_beat_waits(self):
        self.assert_guess(in_turn((19, native("Lib.Run")), (1, managed("Lib.Run"))), "wait", "timed-calls")

    def test_a_loop_that_returns_in_step_with_the_sampler_waits(self):
        self.assert_guess(in_turn((11, native("Lib.Run")), (3, managed("Lib.Run"))), "wait", "timed-calls")

    def test_a_call_under_150_ms_is_work(self):
        for length in (7, 37, 140):
            self.assert_guess(calls("Lib.Run", length), "work", "short-calls", length=10 * (length + 2))

    def test_a_longer_call_waits(self):
        self.assert_guess(calls("Lib.Run", 160), "wait", "long-calls", length=1620)
        self.assert_guess(native("Lib.Run"), "wait", "long-calls")

    def test_a_repeated_call_is_work_only_under_25_ms(self):
        def repeating(*lengths):
            """The sampler holds the runtime for most of each round, and so sees most returns."""
            thread = in_turn(*[phase for length in lengths
                               for phase in ((length - 1, native("Lib.Run")), (1, managed("Lib.Run")))])
            stops = [entry for ms in range(1, 1000)
                     for entry in clr.pause(ms + 0.05, ms + 0.06, ms + 0.95, clr.SUSPEND_OTHER, tid=99)]
            return self.decisions(self.save(sampled(1000, thread, events=stops)))["Lib.Run"]

        self.assertIn(("work", "short-calls"), repeating(7, 13, 11, 17, 9))
        self.assertEqual(repeating(37, 43, 59, 47, 67), {("wait", "long-calls")})


class Sharing(Case):
    def crowd(self):
        """Four threads work on two processors for 100 ms, and then one works alone."""
        others = [in_turn((100, managed(f"App.T{tid}")), (100, native(SLEEP))) for tid in (2, 3, 4)]
        return self.save(sampled(200, in_turn((100, managed("App.Shared")), (100, managed("App.Alone"))), *others,
                                 processors=2))

    def test_a_sample_of_cpu_is_a_millisecond_whatever_the_gap(self):
        path = self.save(sampled(401, managed("App.A"), step=4))
        self.assertEqual(self.cpu(path), {"App.A": 401})
        self.assertEqual(self.cpu(path, "--weight", "time"), {"App.A": 401_000})

    def test_threads_share_the_processors_only_while_there_are_too_few(self):
        self.assert_near(self.cpu(self.crowd()),
                         {"App.Shared": 50, "App.T2": 50, "App.T3": 50, "App.T4": 50, "App.Alone": 100})

    def test_waiting_threads_take_no_share(self):
        path = self.save(sampled(100, managed("App.A"), *[native(SLEEP)] * 5, processors=1))
        self.assertEqual(self.cpu(path), {"App.A": 100})

    def test_a_chosen_thread_still_shares_with_the_others(self):
        self.assert_near(self.cpu(self.crowd(), "--thread", "1"), {"App.Shared": 50, "App.Alone": 100})

    def test_a_window_keeps_the_shares(self):
        self.assert_near(self.cpu(self.crowd(), "--from", "60.5ms", "--to", "130.5ms"),
                         {"App.Shared": 20, "App.T2": 20, "App.T3": 20, "App.T4": 20, "App.Alone": 30})

    def test_the_total_never_exceeds_the_duration_times_the_processors(self):
        path = self.save(sampled(401, *[managed("App.A")] * 5, processors=2, step=20))
        for window, length in (((), 402), (("--from", "100ms", "--to", "125ms"), 25), (("--from", "380ms"), 22)):
            with self.subTest(window):
                total = self.cpu(path, "--weight", "time", *window).total()
                self.assertLessEqual(total, 2000 * length)
                self.assertGreater(total, 1900 * length)

    def test_more_rounds_than_the_log_keeps(self):
        second = in_turn((15_000, native(SLEEP)), (5000, managed("App.Late")))
        first = in_turn((15_000, managed("App.Alone")), (5000, managed("App.Shared")))
        path = self.save(sampled(20_000, first, second, native("Lib.Run"), processors=1))
        self.assert_near(self.cpu(path), {"App.Alone": 15_000, "App.Shared": 2500, "App.Late": 2500}, delta=5)


class Pauses(Case):
    def paused(self, *events):
        """Two threads work for 100 ms, and the sampler misses the 20 ms from 50.5."""
        trace = Recording()
        rounds = [(ms, clr.sample(), {"stack": stack, "tid": tid, "capture": 99})
                  for ms in (*range(1, 51), *range(71, 101)) for tid, stack in ((1, "App.A"), (2, "App.B"))]
        return self.save(trace.play([*rounds, *events]))

    PAUSE = clr.pause(50.5, 51, 70.5, tid=1)
    TRIGGER = (52, clr.gc_triggered(), {"stack": "App.A;App.Allocate", "tid": 1})

    def test_a_pause_counts_once_under_its_trigger(self):
        self.assertEqual(self.cpu(self.paused(*self.PAUSE, self.TRIGGER)),
                         {"App.A": 80, "App.B": 80, "App.A;App.Allocate;[GC]": 20})

    def test_a_pause_without_a_trigger_stands_alone(self):
        self.assertEqual(self.cpu(self.paused(*self.PAUSE)), {"App.A": 80, "App.B": 80, "[GC]": 20})

    def test_a_window_takes_its_part_of_a_pause(self):
        self.assertEqual(self.cpu(self.paused(*self.PAUSE), "--to", "60.5ms"), {"App.A": 50, "App.B": 50, "[GC]": 10})

    def test_another_suspension_is_no_collection(self):
        stacks = self.cpu(self.paused(*clr.pause(50.5, 51, 70.5, clr.SUSPEND_OTHER, tid=99)))
        self.assertEqual(set(stacks), {"App.A", "App.B"})

    def test_wall_is_as_recorded(self):
        path = self.paused(*self.PAUSE, self.TRIGGER)
        for weight, value in (("count", 80), ("time", 100_000)):
            self.assertEqual(folded(path, "-p", "wall", "--names", "short", "--weight", weight),
                             {"App.A": value, "App.B": value})


class Counters(Case):
    def measured(self, percent, *threads):
        """A second on four processors, so 25% is one busy thread."""
        return self.save(sampled(1000, *threads, events=usage_counter(1000, percent)))

    def test_all_stacks_are_scaled_down_to_the_counter(self):
        path = self.measured(25, managed("App.A"), *[managed("App.B")] * 3)
        self.assert_near(self.cpu(path), {"App.A": 250, "App.B": 750})
        self.assertEqual(self.warnings(path), "")

    def test_what_no_sample_shows_is_unsampled(self):
        path = self.measured(31.25, managed("App.A"))
        self.assert_near(self.cpu(path), {"App.A": 1000, "[unsampled]": 250})
        self.assert_near(self.cpu(path, "--from", "600.5ms"), {"App.A": 400, "[unsampled]": 100})
        self.assertIn("33% of cpu is [unsampled]", self.warnings(self.measured(37.5, managed("App.A"))))
        self.assertEqual(self.warnings(self.measured(27.5, managed("App.A"))), "")

    def test_the_metric_serves_too(self):
        path = self.save(sampled(1000, managed("App.A"), events=time_metric(1000, user=0.5, system=0.25)))
        self.assert_near(self.cpu(path), {"App.A": 750})

    def test_a_long_call_is_work_if_the_counter_needs_it(self):
        path = self.measured(50, managed("App.A"), native("Lib.Run"))
        self.assertEqual(self.decisions(path)["Lib.Run"], {("work", "counters-work")})
        self.assert_near(self.cpu(path), {"App.A": 1000, "Lib.Run": 1000})

    def test_a_call_named_like_work_waits_if_the_counter_has_no_room_for_it(self):
        path = self.measured(25, managed("App.A"), native("Lib.Compress"))
        self.assertEqual(self.decisions(path)["Lib.Compress"], {("wait", "counters-wait")})
        self.assert_near(self.cpu(path), {"App.A": 1000})

    def test_guesses_that_fit_the_counter_stand(self):
        decisions = self.decisions(self.measured(50, managed("App.A"), native("Lib.Compress"), native("Lib.Run")))
        self.assertEqual(decisions["Lib.Compress"], {("work", "work-name")})
        self.assertEqual(decisions["Lib.Run"], {("wait", "long-calls")})

    def test_the_counter_does_not_overrule_the_user(self):
        path = self.measured(25, managed("App.A"), native("Lib.Run"))
        self.assert_near(self.cpu(path, "--work-frame", "Lib.Run"), {"App.A": 500, "Lib.Run": 500})

    def test_an_implausible_counter_is_not_used(self):
        path = self.measured(100, managed("App.A"), native("Lib.Run"))
        self.assertEqual(self.cpu(path), {"App.A": 1000})
        self.assertIn("cpu-usage counter is far above what its samples allow", self.warnings(path))


class Agreement(Case):
    def uneven(self):
        """Has shared processors, a pause, a stub and a wait, in rounds 3 ms apart."""
        return self.save(sampled(600, in_turn((100, managed("App.Main;App.A")), (50, native(f"App.Main;{SLEEP}"))),
                                 managed("App.Main;App.B"), native(["App.Main", "SQLitePCL.raw.sqlite3_step", STUB]),
                                 processors=2, step=3, events=clr.pause(301.5, 302, 303.5, tid=2)))

    def test_samples_and_time_agree_in_folded_top_and_pprof(self):
        path = self.uneven()
        counts, times = self.cpu(path), self.cpu(path, "--weight", "time")
        self.assertEqual(len(counts), 4)
        self.assert_near(counts, {stack: time / 1000 for stack, time in times.items()}, delta=2)
        top = self.report("top", path, "-p", "cpu")
        self.assertEqual(top["total"], counts.total())
        self.assertCountEqual([row["self"] for row in top["by_self"] if row["self"]], counts.values())
        pprof = run("convert", path, "-p", "cpu", "--names", "short", "-f", "pprof", "-o", "-").data
        for weight, want in (("count", counts), ("time", times)):
            self.assertEqual(folded("-", "--weight", weight, stdin=pprof), want)

    def test_speedscope_keeps_the_total(self):
        path = self.uneven()
        document = json.loads(run("convert", path, "-p", "cpu", "-f", "speedscope", "-o", "-").stdout)
        self.assertEqual({profile["unit"] for profile in document["profiles"]}, {"microseconds"})
        # A thread's timeline has an empty stack where it was off the processor.
        together, *threads = [sum(weight for stack, weight in zip(profile["samples"], profile["weights"]) if stack)
                              for profile in document["profiles"]]
        total = self.cpu(path, "--weight", "time").total()
        self.assertEqual((together, sum(threads)), (total, total))

    def test_repairing_stacks_keeps_the_total(self):
        deep = [f"App.F{depth}" for depth in range(100)]
        cut = in_turn((5, managed(["App.Main", *deep[:10]])), (5, managed(deep)), (5, managed(["App.Main", deep[0]])))
        path = self.save(sampled(90, cut, managed("App.Main;App.B"), managed("App.Main;App.C"), processors=2))
        before, after = [self.cpu(path, "--weight", "time", *args) for args in ((), ("--repair-stacks",))]
        self.assertEqual(weight_under(after, "[truncated]"), 0)
        self.assertGreater(weight_under(before, "[truncated]"), 0)
        self.assertEqual(after.total(), before.total())


class Explanations(Case):
    def guessed(self):
        return self.save(sampled(400, *[managed("App.A")] * 3, native("Lib.Compress"), native("Lib.Run"),
                                 *[native(SLEEP)] * 5))

    def test_samples_lists_guesses_apart_from_other_decisions(self):
        report = self.report("samples", self.guessed())
        keys = ("name", "samples", "percent", "state", "reason")
        rows = {table: [tuple(row[key] for key in keys) for row in report[table]] for table in ("guesses", "decisions")}
        self.assertCountEqual(rows["guesses"], [("Lib.Compress", 400, 10, "work", "work-name"),
                                                ("Lib.Run", 400, 10, "wait", "long-calls")])
        self.assertEqual(rows["decisions"],
                         [(SLEEP, 2000, 50, "wait", "known-wait"), ("App.A", 1200, 30, "work", "managed")])

    def test_warnings_give_what_was_guessed_until_the_user_decides(self):
        path = self.guessed()
        self.assertRegex(self.warnings(path), r"25% of cpu is in Lib\.Compress, which is only guessed .* --wait-frame")
        self.assertRegex(self.warnings(path), r"leaves out 400 ms .* Lib\.Run; .* --work-frame")
        self.assertEqual(self.warnings(path, "--work-frame", "Compress", "--wait-frame", "Lib.Run"), "")
        self.assertEqual(run("top", path, "-p", "wall").stderr, "")

    def test_a_late_sampler_warns_of_a_busy_machine_unless_there_are_counters(self):
        def late(events):
            times = [5 * cycle + offset for cycle in range(200) for offset in (1, 2)]
            return self.save(Recording().play([*[(ms, clr.sample(), {"stack": "App.A"}) for ms in times], *events]))

        self.assertIn("the machine was busy", self.warnings(late([])))
        self.assertEqual(self.warnings(late(usage_counter(1000, 10))), "")

    def test_a_slow_but_steady_sampler_is_not_late(self):
        def paced(system, *gaps):
            times = itertools.accumulate(gaps * 200)
            script = [(ms, clr.sample(), {"stack": "App.A"}) for ms in times]
            return self.save(Recording().play([(0, clr.process_info("app", system), {}), *script]))

        self.assertEqual(self.warnings(paced("Windows", 1, 2, 2)), "")
        self.assertEqual(self.warnings(paced("Linux", 10)), "")
        self.assertIn("the machine was busy", self.warnings(paced("Windows", 2, 2, 9)))

    def test_a_function_with_many_samples_at_a_gc_poll_is_named(self):
        def polling(ms, caller):
            poll = managed(f"{caller};{THREADING}Thread.PollGC")
            return self.warnings(self.save(sampled(1000, in_turn((ms, poll), (100 - ms, managed("App.A"))))))

        self.assertIn("60% of cpu was sampled at a safe point in App.Copy", polling(60, "App.Copy"))
        self.assertEqual(polling(12, "App.Copy"), "")
        self.assertEqual(polling(60, f"App.Spin;{THREADING}Thread.SpinWait"), "")

    def test_a_healthy_service_gives_no_warning(self):
        self.assertEqual(self.warnings(support.trace("service")), "")

    def test_a_recorded_long_computation_is_listed_and_its_time_is_in_the_warning(self):
        path, name = support.trace("clocks-busy"), "Clocks.Plugin.RunBatch"
        self.assertIn(("wait", "long-calls"), self.decisions(path)[name])

        def seconds_left_out(*args):
            return float(re.search(r"leaves out ([\d.]+) s ", self.warnings(path, *args))[1])

        wall = folded(path, "-p", "wall", "--names", "short", "--weight", "time")
        seconds = weight_under(wall, name) / 1e6
        self.assertGreater(seconds, 1)
        self.assertAlmostEqual(seconds_left_out() - seconds_left_out("--work-frame", name), seconds, delta=0.2)


class Period(Case):
    def period(self, path, *args):
        data = run("convert", path, "-f", "pprof", "-o", "-", *args).data
        return dict(protobuf_fields(gzip.decompress(data)))[12]

    def test_cpu_has_the_samplers_interval(self):
        self.assertEqual(self.period(self.save(sampled(40, managed("App.A"), step=4)), "-p", "cpu"), 1_000_000)

    def test_alloc_has_the_period_of_its_source(self):
        path = self.save(Recording().add(1, clr.allocation_tick(100_000), clr.allocation_sampled(24),
                                         clr.bulk_type({0x90: "T"}), clr.sampled_object(0x90, 10, 240), stack="A.New"))
        for source, period in (("ticks", 102_400), ("random", 102_400), ("objects", 1)):
            self.assertEqual(self.period(path, "-p", "alloc", "--alloc-source", source), period, source)

    def test_alloc_from_the_profiler_or_the_native_heap_has_a_period_of_one(self):
        log = etl.Recording().add(0, native_heap.create())
        log.add(1, native_heap.allocate(16, 100)).walk(1, [0x77000001])
        log.add(2, Event("ETWClrProfiler", 1, 0, (pack("QIIQ", 1, 0x02000001, 0, 7), utf16("T"))))
        log.add(3, Event("ETWClrProfiler", 10, 0, (pack("QQQQ", 0x1008, 1, 24, 1000),)), stack=["App.New"])
        path = self.write("t.etl", log.rundown().bytes())
        for source in ("profiler", "native"):
            self.assertEqual(self.period(path, "-p", "alloc", "--alloc-source", source), 1, source)
