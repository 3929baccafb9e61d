"""watch and --follow: against a recording that is replayed through a socket, and against the real runtime."""
import contextlib
import json
import os
import re
import select
import shlex
import signal
import socket
import struct
import subprocess
import threading
import time
from pathlib import Path

import support
from support import folded, gc_rows, run, trace

MAGIC = b"DOTNET_IPC_V1\0"
STOP, COLLECT, COLLECT_4, RESUME = (2, 1), (2, 3), (2, 5), (4, 1)
RUNTIME = "Microsoft-Windows-DotNETRuntime"
SUSPENDED = {"DOTNET_DefaultDiagnosticPortSuspend": "1"}


def unpacked(name):
    return subprocess.check_output([support.need("zstd"), "-dc", trace(name)])


def start_time(pid):
    return int(Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[19])


def leave_stale_socket(path):
    with socket.socket(socket.AF_UNIX) as stale:
        stale.bind(str(path))
    os.utime(path, (time.time() + 60,) * 2)


def read_providers(payload):
    """(rundown, {name: (keywords, level, arguments)}) of a CollectTracing2 command."""
    _, _, rundown, count = struct.unpack_from("<IIBI", payload)
    at, providers = 13, {}
    for _ in range(count):
        keywords, level = struct.unpack_from("<QI", payload, at)
        at, texts = at + 12, []
        for _ in range(2):
            size = 2 * struct.unpack_from("<I", payload, at)[0]
            texts.append(payload[at + 4:at + 4 + size].decode("utf-16-le").rstrip("\0"))
            at += 4 + size
        providers[texts[0]] = (keywords, level, texts[1])
    return bool(rundown), providers


class Runtime(threading.Thread):
    """Sends `first`, and then, once it is asked to stop, `last`. Without `last` it hangs up, as on exit.
    With `hangs` it sends nothing after `first`.

    Like .NET Core 3.1, it refuses the newer commands to trace, and the command to resume. CollectTracing4 is kept in
    `refused`. It also refuses a second session, which `commands` leaves out. `drained` is set once all has been sent.
    """

    def __init__(self, path, first, last=None, refuse=False, hangs=False):
        super().__init__(daemon=True)
        self.first, self.last, self.refuse, self.commands = first, last, refuse, []
        self.refused, self.hangs = [], hangs
        self.stopped, self.started, self.drained = threading.Event(), threading.Event(), threading.Event()
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(str(path))
        self.listener.listen()
        self.start()

    def send(self, stream):
        with stream, contextlib.suppress(ConnectionError):
            stream.sendall(self.first)
            self.started.set()
            if self.last is not None:
                self.stopped.wait()
                if self.hangs:
                    stream.recv(1)
                stream.sendall(self.last)
            self.drained.set()

    def run(self):
        stream = None
        while not self.stopped.is_set():
            connection = self.listener.accept()[0]
            head = connection.recv(20, socket.MSG_WAITALL)
            if not head:
                connection.close()
                continue
            command, size = (head[16], head[17]), struct.unpack_from("<H", head, 14)[0] - len(head)
            payload = connection.recv(size, socket.MSG_WAITALL) if size else b""
            if command in (RESUME, STOP) or (command == COLLECT and not stream):
                self.commands.append((command, payload))
            if command == COLLECT_4 and not stream:
                self.refused.append(payload)
            if command == COLLECT and not stream and not self.refuse:
                stream = connection
                stream.sendall(MAGIC + struct.pack("<HBBHQ", 28, 0xFF, 0, 0, 77))
                continue
            with connection, contextlib.suppress(ConnectionError):
                connection.sendall(MAGIC + struct.pack("<HBBHI", 24, 0xFF, 0xFF, 0, 0x80131385))
            if command == RESUME:
                threading.Thread(target=self.send, args=(stream,), daemon=True).start()
            if command == STOP or (command == COLLECT and self.refuse):
                self.stopped.set()
        self.listener.close()


class Case(support.TestCase):
    def start(self, *args, **options):
        process = subprocess.Popen([support.BINARY, *map(str, args)], stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   env={**os.environ, "TMPDIR": str(self.tmp)}, bufsize=0, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def next_line(self, process):
        self.assertTrue(select.select([process.stdout], [], [], support.HANG_SECONDS)[0])
        return process.stdout.readline()

    def wait_for(self, condition):
        deadline = time.monotonic() + support.HANG_SECONDS
        while not condition():
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.05)

    def launch(self, *command, **environment):
        process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=self.tmp,
                                   env={**os.environ, "TMPDIR": str(self.tmp), **environment})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def workload(self, *args, **environment):
        return self.launch(support.need_dotnet("Workload"), *args, **environment)

    def watch(self, *args, **options):
        return run("watch", *args, env={"TMPDIR": str(self.tmp)}, **options)

    def listed(self):
        """The socket of each process in the list."""
        return {row["pid"]: row["socket"] for row in json.loads(self.watch("--json").stdout)["processes"]}

    def serve(self, name, share=0.5, key=1, **options):
        data = unpacked(name)
        cut = int(len(data) * share)
        path = self.tmp / f"dotnet-diagnostic-{os.getpid()}-{key}-socket"
        return Runtime(path, **{"first": data[:cut], "last": data[cut:], **options}), data

    def assert_has_all_of(self, saved, name):
        self.assertEqual(folded(saved, "-p", "alloc", "--strict"), folded(trace(name), "-p", "alloc"))
        self.assertEqual([row["pause_ms"] for row in gc_rows(saved)], [row["pause_ms"] for row in gc_rows(trace(name))])

    def providers_sent(self, *args):
        """What `watch` with these options asks of a runtime."""
        path = self.tmp / "refusing"
        runtime = Runtime(path, b"", refuse=True)
        self.said = self.watch("--socket", path, *args, status=1).stderr
        path.unlink()
        return read_providers(runtime.commands[0][1])[1]


class Replayed(Case):
    def test_the_rows_are_those_of_the_table_and_the_saved_trace_is_whole(self):
        runtime, _ = self.serve("gc")
        saved = self.tmp / "a.nettrace.zst"
        result = self.watch(os.getpid(), "-f", "csv", "--duration", "200ms", "-p", "alloc", "--save", saved)
        rows = sorted(support.parse_csv(result.stdout), key=lambda row: int(row["number"]))
        unknown = {"allocated_bytes": "", "process": ""}
        self.assertEqual([{**row, **unknown} for row in rows], [{**row, **unknown} for row in gc_rows(trace("gc"))])
        self.assertIn(f"{len(rows)} collections", result.stderr)
        self.assert_has_all_of(saved, "gc")
        self.assertEqual(read_providers(runtime.commands[0][1]),
                         (True, {"Microsoft-Windows-DotNETRuntime": (0x80000000019, 5, "")}))
        self.assertEqual(runtime.refused, [struct.pack("<IIQ?", 256, 1, 0x80030139, True) + runtime.commands[0][1][9:]])
        self.assertEqual(runtime.commands[1:], [(RESUME, b""), (STOP, struct.pack("<Q", 77))])

    def test_the_users_arguments_for_a_provider_replace_a_profiles(self):
        runtime, _ = self.serve("gc")
        logging = "Microsoft-Extensions-Logging"
        self.watch(os.getpid(), "--duration", "100ms", "-p", "latency",
                   "--providers", f"{logging}:8:4:FilterSpecs=Shop")
        self.assertEqual(read_providers(runtime.commands[0][1])[1][logging], (0xC, 4, "FilterSpecs=Shop"))

    def test_lines_come_while_the_stream_is_open_and_ctrl_c_stops_it_properly(self):
        runtime, _ = self.serve("gc")
        process = self.start("watch", os.getpid(), "--generation", "2")
        self.assertIn(b"pause", self.next_line(process))
        self.assertEqual(self.next_line(process).split()[3], b"2")
        process.send_signal(signal.SIGINT)
        count = len(gc_rows(trace("gc"), "--generation", "2"))
        self.assertIn(f"\n{count} collections".encode(), process.communicate()[0])
        self.assertEqual((process.returncode, len(runtime.commands)), (0, 3))

    def test_events_are_those_of_the_providers_as_dotnet_trace_spells_them(self):
        runtime, _ = self.serve("async")
        spec = 'Shop-Checkout::Verbose,Other:0xF0:2:Key="a,b:c"'
        result = self.watch(os.getpid(), "--events", "--providers", spec, "--json", "--duration", "100ms")
        self.assertEqual(result.stdout, run("events", trace("async"), "--match", "Shop-Checkout", "--json").stdout)
        self.assertEqual(read_providers(runtime.commands[0][1]),
                         (False, {"Shop-Checkout": (0, 5, ""), "Other": (0xF0, 2, 'Key="a,b:c"')}))

    def test_a_process_that_exits_is_named_and_what_came_is_saved(self):
        self.serve("gc", last=None)
        result = self.watch(os.getpid(), "--save", self.tmp / "a.nettrace")
        self.assertIn("has exited", result.stderr)
        self.assertGreater(len(gc_rows(self.tmp / "a.nettrace")), 0)

    def test_a_reader_that_fell_behind_is_told(self):
        self.serve("lost", share=0.9)
        self.assertIn("fallen behind", self.watch(os.getpid(), "--duration", "1s").stderr)

    def test_each_failure_to_start_says_why(self):
        self.assertIn("no diagnostics socket", self.watch(os.getpid(), status=1).stderr)
        self.assertIn("not running", self.watch(2 ** 30, status=1).stderr)
        self.assertIn("cannot open the socket", self.watch("--socket", self.tmp / "none", status=1).stderr)
        self.assertIn("no provider", self.watch(1, "--providers", "A:zz", status=2).stderr)
        self.serve("gc", refuse=True)
        self.assertIn("0x80131385", self.watch(os.getpid(), "--save", self.tmp / "a", status=1).stderr)
        self.assertFalse((self.tmp / "a").exists())

    def test_follow_prints_before_its_input_ends(self):
        for command, key in ((("gc", "--list"), "pause_ms"), (("events", "--match", "GC/Start"), "fields")):
            process = self.start(*command, "--follow", "-", "--json", stdin=subprocess.PIPE)
            data = unpacked("leak")
            with open(process.stdin.fileno(), "wb", closefd=False) as pipe:
                pipe.write(data[:-1])
            self.assertIn(key, json.loads(self.next_line(process)))
            rest = process.communicate(data[-1:])[0]
            self.assertEqual((process.returncode, 1 + len(rest.splitlines())), (0, len(gc_rows(trace("leak")))))


class Sockets(Case):
    def test_without_a_pid_it_lists_the_processes_that_are_alive(self):
        self.serve("gc")
        leave_stale_socket(self.tmp / f"dotnet-diagnostic-{2 ** 30}-1-socket")
        self.assertEqual([pid for pid, path in self.listed().items() if str(self.tmp) in path], [os.getpid()])

    def test_the_socket_with_the_start_time_is_preferred_to_a_newer_one(self):
        other, _ = self.serve("gc", key=2)
        os.utime(other.listener.getsockname(), (time.time() + 60,) * 2)
        own, _ = self.serve("gc", key=start_time(os.getpid()))
        self.watch(os.getpid(), "--duration", "100ms")
        self.assertEqual((len(own.commands), other.commands), (3, []))

    def test_without_that_a_bound_socket_is_preferred_to_a_stale_one(self):
        leave_stale_socket(self.tmp / f"dotnet-diagnostic-{os.getpid()}-99-socket")
        self.assertNotIn(os.getpid(), self.listed())
        self.assertIn("left by an earlier process", self.watch(os.getpid(), status=1).stderr)
        runtime, _ = self.serve("gc", key=0)
        self.watch(os.getpid(), "--duration", "100ms")
        self.assertEqual(runtime.commands[0][0], COLLECT)

    def test_a_link_is_not_followed(self):
        runtime = Runtime(self.tmp / "other", b"", refuse=True)
        (self.tmp / f"dotnet-diagnostic-{os.getpid()}-{start_time(os.getpid())}-socket").symlink_to("other")
        self.assertIn("no diagnostics socket", self.watch(os.getpid(), status=1).stderr)
        self.assertEqual(runtime.commands, [])

    def test_a_path_may_be_longer_than_a_sockets_address(self):
        Runtime(self.tmp / "s", b"", refuse=True)
        self.assertIn("refused to trace", self.watch("--socket", f"{self.tmp}/{'./' * 60}s", status=1).stderr)


class Providers(Case):
    # dotnet-trace sends the same for each of these.
    SPECS = {
        r'A:0x3:5:Specs="One/Start:-a.b\r\nTwo/Stop:-c;d\r\n"':
            {"A": (3, 5, 'Specs="One/Start:-a.b\r\nTwo/Stop:-c;d\r\n"')},
        r'A:::Specs=\"x\ny\";b=1;': {"A": (0, 4, "Specs=x\ny;b=1")},
        r'A:::k=\t\x41\u00e9\uD83D\uDE00\101\cJ\\n\.\e': {"A": (0, 4, "k=\tAé😀A\n\\n.\x1b")},
        'A:::a="c=d";e=f=g;h=': {"A": (0, 4, 'a="c=d";"e=f"=g;h=')},
        ' A:F:VERBOSE ,,\n B:0XFFFFFFFFFFFFFFFF:9,': {"A": (15, 5, ""), "B": (2 ** 64 - 1, 5, "")},
        'A:1:2,a:4:+3': {"A": (5, 3, "")},
    }

    def test_they_are_read_as_dotnet_trace_reads_them(self):
        for spec, want in self.SPECS.items():
            self.assertEqual(self.providers_sent("--events", "--providers", spec), want, spec)

    def test_dotnet_trace_agrees(self):
        for spec, want in self.SPECS.items():
            path = self.tmp / "port"
            runtime = Runtime(path, b"", refuse=True)
            subprocess.run([support.need_dotnet("dotnet-trace"), "collect", "--diagnostic-port", f"{path},connect",
                            "--providers", spec, "-o", self.tmp / "out"], capture_output=True,
                           timeout=support.HANG_SECONDS)
            path.unlink()
            self.assertEqual((runtime.commands[0][0], read_providers(runtime.commands[0][1])[1]), (COLLECT, want), spec)

    def test_what_cannot_be_read_is_named(self):
        for spec, words in ((r"A:::path=C:\data", r"'\d'"), (r"A:::a=\x4", r"'\x4'"), (r"A:::a=\0", r"'\0'"),
                            ("A:1ffffffffffffffff", "no provider"), ("A::-1", "no provider"), (":1", "no provider")):
            self.assertIn(words, self.watch("--socket", self.tmp / "none", "--providers", spec, status=2).stderr)
        self.assertEqual(self.providers_sent("--providers", "A:::Specs=B:1;C:2")["A"], (0, 4, "Specs=B:1"))
        self.assertIn("'C:2' is not KEY=VALUE", self.said)

    def test_an_event_profile_turns_on_what_its_event_needs(self):
        everything = 2 ** 64 - 1
        for pattern, want in {
            f"{RUNTIME}/Exception/Start": {RUNTIME: (0x8018, 4, "")},
            f"{RUNTIME.lower()}/80": {RUNTIME: (0x8018, 4, "")},
            "GCAllocationTick": {RUNTIME: (0x19, 5, "")},
            "*Runtime/WaitHandleWait/*": {RUNTIME: (0x40000000018, 5, "")},
            "GC/*": {RUNTIME: (0x40001B, 5, "")},  # without a forced collection
            "GC/BulkNode": {RUNTIME: (0x1980019, 5, "")},
            "Thread/Sample": {"Microsoft-DotNETCore-SampleProfiler": (everything, 5, "")},
            "Shop-Checkout/Paid": {"Shop-Checkout": (everything, 5, "")},
            "System.Runtime/EventCounters": {"System.Runtime": (everything, 5, "EventCounterIntervalSec=1")},
        }.items():
            self.assertEqual(self.providers_sent("--events", "-p", f"event:{pattern}"), want, pattern)

    def test_an_event_whose_provider_is_unclear_needs_providers(self):
        for pattern in ("Shop-*/Paid", f"{RUNTIME}/Nothing"):
            result = self.watch("--socket", self.tmp / "none", "-p", f"event:{pattern}", status=2)
            self.assertIn("--providers", result.stderr)
        self.assertIn("Shop-A", self.providers_sent("-p", "event:Shop-*/Paid", "--providers", "Shop-A"))

    def test_advice_spells_a_provider_as_the_trace_does(self):
        self.assertIn("record PID -p event:Shop-Checkout/Refund",
                      run("top", trace("async"), "-p", "event:shop-*/Refund", status=1).stderr)


class Trigger(Case):
    def longest_pause(self, *filters):
        return max(gc_rows(trace("gc"), *filters), key=lambda row: float(row["pause_ms"]))

    def test_a_long_pause_stops_the_session_and_the_trace_is_whole(self):
        longest = self.longest_pause()
        limit = float(longest["pause_ms"]) - 0.002
        spellings = (f"{limit:.3f}ms", f"{limit:.3f}", f"{limit * 1000:.0f}us", f"00:00:{limit / 1000:09.6f}")
        for key, spelling in enumerate(spellings):
            runtime, _ = self.serve("gc", share=0.999, key=key)
            result = self.watch("--socket", runtime.listener.getsockname(), "--stop-after-pause", spelling, "--save",
                                self.tmp / "a.nettrace")
            self.assertIn(f"collection {longest['number']} at {longest['start_ms']} ms paused for "
                          f"{longest['pause_ms']} ms", result.stderr)
            self.assertEqual(runtime.commands[-1][0], STOP)
            self.assert_has_all_of(self.tmp / "a.nettrace", "gc")

    def test_only_a_chosen_collection_that_is_longer_counts(self):
        limit = float(self.longest_pause("--generation", "0")["pause_ms"]) + 0.002
        self.assertGreater(float(self.longest_pause()["pause_ms"]), limit)
        self.serve("gc", share=0.999)
        began = time.monotonic()
        result = self.watch(os.getpid(), "--stop-after-pause", f"{limit:.3f}", "--generation", "0", "--duration", "1s")
        self.assertIn("no collection paused longer", result.stderr)
        self.assertGreaterEqual(time.monotonic() - began, 1)

    def test_it_works_while_events_are_printed(self):
        runtime, _ = self.serve("gc", share=0.999)
        result = self.watch(os.getpid(), "--stop-after-pause", "1us", "--events", "--providers", "Quiet", "--json")
        self.assertEqual((result.stdout, read_providers(runtime.commands[0][1])[1][RUNTIME]), ("", (1, 4, "")))
        self.assertIn("paused for", result.stderr)

    def test_what_is_no_length_of_time_is_refused(self):
        for value in ("0", "0ms", "-5ms", "", "long", "1,5s"):
            result = self.watch("--socket", self.tmp / "none", f"--stop-after-pause={value}", status=2)
            self.assertIn("--stop-after-pause", result.stderr)


class Real(Case):
    def contained(self, script):
        """Runs a shell script as process 1 of new mount and pid namespaces, and returns its id outside them."""
        unshare = [support.need("unshare"), "--map-root-user", "--pid", "--mount-proc", "--kill-child"]
        if subprocess.run([*unshare, "true"], capture_output=True).returncode:
            self.skipTest("unshare may not make namespaces here")
        process = self.launch(*unshare, "sh", "-ec", f"echo; {script}", WORKLOAD=str(support.need_dotnet("Workload")))
        process.stdout.readline()
        return int(Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text())

    def assert_is_watched(self, pid):
        lines = self.watch(pid, "--json", "--stop-after-pause", "1us").stdout.splitlines()
        self.assertIn("pause_ms", json.loads(lines[0]))
        self.assertIn(pid, self.listed())

    def test_a_process_with_another_tmpdir_is_found(self):
        for name, spell in (("a [1]", str), ("relative", lambda folder: folder.name)):
            (self.tmp / name).mkdir()
            process = self.workload("gc", "60", TMPDIR=spell(self.tmp / name))
            self.assert_is_watched(process.pid)
            process.kill()

    def test_a_process_in_a_container_is_found(self):
        pid = self.contained('mount -t tmpfs none "$TMPDIR"; exec "$WORKLOAD" gc 60')
        self.assert_is_watched(pid)
        self.assertEqual(self.listed()[pid], f"/proc/{pid}/root{self.tmp}/dotnet-diagnostic-1-{start_time(pid)}-socket")

    def test_containers_that_share_a_folder_are_told_apart(self):
        leave_stale_socket(self.tmp / "dotnet-diagnostic-1-5-socket")
        pid = self.contained('exec "$WORKLOAD" gc 60')
        self.assert_is_watched(pid)
        self.assertNotIn(self.contained("exec sleep 60"), self.listed())

    def test_a_runtime_that_waits_at_its_start_is_resumed_and_seen_from_its_first_collection(self):
        process = self.workload("leak", "1", **SUSPENDED)
        numbers = sorted(json.loads(line)["number"] for line in self.watch(process.pid, "--json").stdout.splitlines())
        counted = int(re.search(r"collections=(\d+)", process.communicate()[0])[1])
        self.assertEqual(numbers, list(range(1, counted + 1)))

    def test_a_runtime_that_waits_for_another_tool_is_explained(self):
        process = self.workload("gc", DOTNET_DiagnosticPorts=str(self.tmp / "monitor"))
        self.assertIn("DOTNET_DiagnosticPorts", self.watch(process.pid, "--duration", "300ms", status=1).stderr)

    def test_an_event_profile_records_its_events(self):
        saved, name = self.tmp / "a.nettrace", f"event:{RUNTIME}/Exception/Start"
        self.watch(self.workload("locks", "0.3", **SUSPENDED).pid, "-p", name, "--save", saved)
        self.assertEqual(sum(folded(saved, "-p", name).values()), 400)

    def test_the_advice_for_a_missing_event_records_it(self):
        for scenario, name in (("gc", "event:GC/SetGCHandle"), ("async", "event:Shop-Checkout/RequestStop")):
            advice = run("top", trace("cpu"), "-p", name, status=1).stderr.split("To record it: ")[1]
            process = self.workload(scenario, "0.5", **SUSPENDED)
            self.wait_for(lambda pid=process.pid: pid in self.listed())
            words = shlex.split(advice.replace("PID", str(process.pid)))
            run(*words[1:], "-o", self.tmp / "a.nettrace")
            self.assertGreater(sum(folded(self.tmp / "a.nettrace", "-p", name).values()), 0)

    def test_a_long_pause_leaves_a_trace_with_that_pause_and_names(self):
        saved, process = self.tmp / "a.nettrace.zst", self.workload("gc", "100")
        result = self.watch(process.pid, "-p", "alloc", "--stop-after-pause", "5ms", "--save", saved)
        self.assertIsNone(process.poll())
        number, pause = re.search(r"collection (\d+) at .* paused for (\S+) ms", result.stderr).groups()
        self.assertGreater(float(pause), 5)
        self.assertEqual([row["pause_ms"] for row in gc_rows(saved) if row["number"] == number], [pause])
        self.assertGreater(support.weight_under(folded(saved, "-p", "alloc", "--strict"), "Shop.Program.Main"), 0)

    def test_the_collections_run_without_a_gap_to_the_runtimes_own_count(self):
        process = self.workload("leak", "30")
        numbers = sorted(json.loads(line)["number"] for line in self.watch(process.pid, "--json").stdout.splitlines())
        counted = int(re.search(r"collections=(\d+)", process.communicate()[0])[1])
        self.assertEqual(numbers, list(range(numbers[0], counted + 1)))

    def test_a_saved_trace_has_names_here_and_in_dotnet_trace(self):
        saved = self.tmp / "a.nettrace"
        self.watch(self.workload("cpu", "60").pid, "-p", "cpu", "--duration", "1s", "--save", saved)
        self.assertGreater(support.weight_under(folded(saved), "Shop.Cpu.Sixty"), 0)
        subprocess.run([support.need_dotnet("dotnet-trace"), "convert", saved, "--format", "speedscope"], check=True,
                       capture_output=True)
        self.assertIn("Shop.Cpu.Sixty", (self.tmp / "a.speedscope.json").read_text())
