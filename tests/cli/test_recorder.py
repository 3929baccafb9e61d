"""The recorder of `record` and `watch --save`: its outputs, and that no ending loses a trace or holds up a process."""
import fcntl
import os
import pty
import re
import resource
import select
import signal
import subprocess
import unittest

import support
import test_watch
from support import folded, gc_rows, info, run, trace
from test_watch import STOP, Runtime, unpacked

COMMANDS = (("record", "-o"), ("watch", "--save"))


class Case(test_watch.Case):
    def mock(self, name="gc", **options):
        """A replaying runtime, and the words that name it."""
        runtime, _ = self.serve(name, key=len(list(self.tmp.glob("*-socket"))), **options)
        return runtime, ("--socket", runtime.listener.getsockname())

    def record(self, *args, **options):
        return run("record", *args, cwd=self.tmp, env={"TMPDIR": str(self.tmp)}, **options)

    def files(self):
        return sorted(path.name for path in self.tmp.iterdir() if path.is_file())

    def ended(self, process, status=0):
        said = process.communicate(timeout=support.HANG_SECONDS)[1].decode()
        self.assertEqual(process.returncode, status, said)
        self.assertIsNone(support.SANITIZER_REPORT.search(said), said)
        return said


class Outputs(Case):
    def test_a_trace_is_packed_as_its_name_says_and_is_private(self):
        for name, start in (("a.nettrace", b"Nettrace"), ("a.nettrace.zst", b"\x28\xb5"),
                            ("a.nettrace.gz", b"\x1f\x8b")):
            path = self.tmp / name
            path.write_bytes(b"older" * 10 ** 6)
            result = self.record(*self.mock()[1], "--duration", "1ms", "-o", name)
            self.assertEqual((result.stdout, path.stat().st_mode & 0o777), ("", 0o600))
            self.assertTrue(path.read_bytes().startswith(start))
            self.assert_has_all_of(path, "gc")

    def test_a_format_is_written_with_the_trace_beside_it(self):
        for number, ending in enumerate((".html", ".pb.gz", ".speedscope.json", ".folded.gz", ".gc.csv")):
            result = self.record(*self.mock()[1], "--duration", "1ms", "-p", "alloc", "-o", f"a.{number}{ending}")
            self.assertIn(f"wrote a.{number}.nettrace.zst", result.stderr)
            self.assertEqual((self.tmp / f"a.{number}{ending}").stat().st_mode & 0o077, 0)
        self.assertEqual(len(self.files()), 10)
        self.assertEqual(folded(self.tmp / "a.1.pb.gz"), folded(trace("gc"), "-p", "alloc"))

    def test_an_older_trace_beside_a_format_is_kept_under_a_free_name(self):
        path, older, kept = self.tmp / "a.nettrace.zst", trace("locks").read_bytes(), set()
        for _ in range(2):
            path.write_bytes(older)
            os.utime(path, (10 ** 9, 10 ** 9))
            before = self.files()
            self.assertNotIn("older", self.record(*self.mock(refuse=True)[1], "-o", "a.gc.csv", status=1).stderr)
            self.assertEqual((self.files(), path.read_bytes()), (before, older))
            said = self.record(*self.mock()[1], "--duration", "1ms", "-o", "a.gc.csv").stderr
            kept.update(re.findall(r"kept the older a.nettrace.zst as (a-200109\S+.nettrace.zst)", said))
            self.assert_has_all_of(path, "gc")
            self.assertEqual(path.stat().st_mode & 0o777, 0o600)
        self.assertEqual([(self.tmp / name).read_bytes() for name in kept], [older, older])

    def test_without_a_name_the_trace_is_named_after_the_process_and_replaces_none(self):
        for words in ((), ("-o", ".")):
            self.assertRegex(self.record(*self.mock()[1], "--duration", "1ms", *words).stderr, r"wrote \S+nettrace.zst")
        self.assertEqual([bool(re.fullmatch(r"[\w.]+-\d{8}-\d{6}(-2)?\.nettrace\.zst", name)) for name in self.files()],
                         [True, True])

    def test_mistakes_are_refused_before_the_process_is_asked(self):
        runtime, target = self.mock()
        for words, status, said in (
            (("-o", "a.svg"), 2, "promises"), (("-o", "a.zip"), 2, "promises"), (("-o", "-"), 2, "needs a file"),
            (("-o", "none/a.nettrace"), 1, "cannot write"), (("-o", "none/a.html"), 1, "cannot write"),
            (("-p", "cpus"), 2, "cpus"), (("--rate", "0"), 2, "--rate"), (("--rate", "99999"), 2, "--rate"),
            (("--providers", "A:zz"), 2, "no provider"), (("--max-size", "5"), 2, "--max-size"),
            (("--", "true"), 2, "both"),
        ):
            self.assertIn(said, self.record(*target, *words, status=status).stderr)
        for words, said in (((), "name a process"), (("app",), "no process id"), (("dotnet", "a.dll"), "put --"),
                            (("-p", "heap", "--", "true"), "--duration")):
            self.assertIn(said, self.record(*words, status=2).stderr)
        self.assertEqual((runtime.commands, self.files()), ([], []))

    def test_a_failure_to_start_leaves_an_older_trace_and_no_new_one(self):
        (self.tmp / "old.nettrace").write_bytes(unpacked("gc"))
        for name in ("old.nettrace", "new.html"):
            self.record(*self.mock(refuse=True)[1], "-o", name, status=1)
        self.assertEqual((self.files(), (self.tmp / "old.nettrace").read_bytes()), (["old.nettrace"], unpacked("gc")))

    def test_a_trace_that_is_being_recorded_is_not_replaced(self):
        runtime, target = self.mock()
        first = self.start("record", *target, "-o", self.tmp / "a.nettrace")
        self.assertTrue(runtime.started.wait(support.HANG_SECONDS))
        self.assertIn("another recording", self.record(*self.mock()[1], "-o", "a.nettrace", status=1).stderr)
        first.terminate()
        self.ended(first)
        self.assert_has_all_of(self.tmp / "a.nettrace", "gc")

    def test_a_file_of_another_user_gets_no_trace(self):
        if os.geteuid() != 0:
            self.skipTest("only root can give a file away")
        (self.tmp / "a.nettrace").touch()
        os.chown(self.tmp / "a.nettrace", 65534, 65534)
        self.assertIn("another user", self.record(*self.mock()[1], "-o", "a.nettrace", status=1).stderr)
        self.assertEqual((self.tmp / "a.nettrace").stat().st_size, 0)

    def test_a_terminal_sees_progress_and_then_the_file_and_the_next_command(self):
        ours, theirs = pty.openpty()
        with open(ours, "rb", buffering=0) as terminal:
            words = [support.BINARY, "record", *self.mock()[1], "-p", "alloc", "-o", "my app.nettrace"]
            process = subprocess.Popen(words, stderr=theirs, cwd=self.tmp, env={**os.environ, "TERM": "xterm"})
            self.addCleanup(process.kill)
            os.close(theirs)
            shown = b""
            while b"Ctrl-C ends it" not in shown:
                shown += terminal.read(4096)
            process.send_signal(signal.SIGINT)
            while not re.search(rb"next: .*\n", shown):
                shown += terminal.read(4096)
            self.assertEqual(process.wait(), 0)
        self.assertIn(b"\x1b[Ktracemill: wrote my app.nettrace (", shown)
        self.assertIn(b"next: tracemill summary 'my app.nettrace'", shown)


class Endings(Case):
    def test_each_signal_ends_it_cleanly_also_twice(self):
        for command, option in COMMANDS:
            for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
                runtime, target = self.mock()
                process = self.start(command, *target, option, self.tmp / "a.nettrace.zst",
                                     preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL))
                self.assertTrue(runtime.started.wait(support.HANG_SECONDS))
                process.send_signal(number)
                process.send_signal(signal.SIGTERM)
                self.ended(process)
                self.assert_has_all_of(self.tmp / "a.nettrace.zst", "gc")

    def test_a_later_signal_gives_up_on_a_process_that_hangs(self):
        runtime, target = self.mock(hangs=True)
        process = self.start("record", *target, "-o", self.tmp / "a.nettrace")
        self.assertTrue(runtime.started.wait(support.HANG_SECONDS))
        self.wait_for(lambda: process.terminate() or process.poll() is not None)
        self.assertIn("second signal", self.ended(process))
        self.assertGreater(len(gc_rows(self.tmp / "a.nettrace")), 0)

    @unittest.skipIf(support.SANITIZED, "ThreadSanitizer holds a signal's handler back while a write blocks")
    def test_a_later_signal_ends_the_conversion_and_leaves_the_trace(self):
        # Nobody reads this pipe, so the page is never finished.
        os.mkfifo(self.tmp / "a.html")
        page = open(os.open(self.tmp / "a.html", os.O_RDONLY | os.O_NONBLOCK), "rb")
        self.addCleanup(page.close)
        fcntl.fcntl(page, fcntl.F_SETPIPE_SZ, 4096)
        runtime, target = self.mock()
        process = self.start("record", *target, "-p", "alloc", "-o", self.tmp / "a.html")
        self.assertTrue(runtime.started.wait(support.HANG_SECONDS))
        process.send_signal(signal.SIGINT)
        self.assertTrue(select.select([page], [], [], support.HANG_SECONDS)[0])
        self.wait_for(lambda: process.send_signal(signal.SIGINT) or process.poll() is not None)
        self.assertIn("a.nettrace.zst", self.ended(process, status=-signal.SIGINT))
        self.assert_has_all_of(self.tmp / "a.nettrace.zst", "gc")

    def test_a_write_error_keeps_what_was_written_and_stops_the_session(self):
        size = len(unpacked("gc")) // 4
        for command, option in COMMANDS:
            runtime, target = self.mock(share=0.9)
            process = self.start(command, *target, option, self.tmp / "a.nettrace",
                                 preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)))
            self.assertIn("is kept", self.ended(process, status=1))
            self.assertTrue(runtime.drained.wait(support.HANG_SECONDS))
            self.assertEqual((self.tmp / "a.nettrace").stat().st_size, size)
            self.assertGreater(len(gc_rows(self.tmp / "a.nettrace")), 0)

    def test_a_stated_size_ends_it_with_a_whole_trace(self):
        for command, option in COMMANDS:
            said = run(command, *self.mock(share=0.9)[1], "--max-size", "64K", option, self.tmp / "a.nettrace").stderr
            self.assertIn("to stay within --max-size", said)
            self.assert_has_all_of(self.tmp / "a.nettrace", "gc")

    def test_it_ends_before_the_disk_is_full(self):
        unshare = [support.need("unshare"), "--map-root-user", "--mount"]
        (self.tmp / "disk").mkdir()
        mount = "mount -t tmpfs -o size=100M none disk"
        if subprocess.run([*unshare, "sh", "-c", mount], cwd=self.tmp, capture_output=True).returncode:
            self.skipTest("unshare may not make namespaces here")
        for free_kb, status, said in ((5120 + 64, 0, "because the disk is nearly full"), (5000, 1, "make room")):
            script = f'{mount}; fallocate -l {102400 - free_kb}K disk/full; "$@"; cp disk/a.nettrace .'
            words = [support.BINARY, "record", *self.mock(share=0.9)[1], "-o", "disk/a.nettrace"]
            done = subprocess.run([*unshare, "sh", "-ec", script, "sh", *words], cwd=self.tmp, capture_output=True,
                                  text=True, timeout=support.HANG_SECONDS)
            self.assertEqual(done.returncode, status, done.stderr)
            self.assertIn(said, done.stderr)
        self.assert_has_all_of(self.tmp / "a.nettrace", "gc")


class Readers(Case):
    """`watch` prints far more here than a pipe holds."""

    def watch_events(self, *words, name="gc"):
        runtime, target = self.mock(name)
        return runtime, self.start("watch", *target, "--events", "--providers", test_watch.RUNTIME, "--json", *words)

    def is_whole(self, path):
        return path.exists() and path.read_bytes().endswith(b"\x06\x01") and \
            run("info", path, "--strict", status=None).status == 0

    def test_a_stalled_reader_holds_up_neither_the_duration_nor_the_process_and_misses_nothing(self):
        saved = self.tmp / "a.nettrace"
        runtime, process = self.watch_events("--duration", "100ms", "--save", saved)
        self.assertTrue(runtime.drained.wait(support.HANG_SECONDS))
        self.wait_for(lambda: self.is_whole(saved))
        self.assertIsNone(process.poll())
        lines = process.communicate()[0].splitlines()
        self.assertEqual(len(lines), len(run("events", trace("gc"), "--match", f"{test_watch.RUNTIME}/*",
                                             "--json").stdout.splitlines()))

    def test_a_signal_ends_watch_though_its_reader_has_stalled(self):
        saved = self.tmp / "a.nettrace"
        runtime, process = self.watch_events("--save", saved)
        self.assertTrue(runtime.started.wait(support.HANG_SECONDS))
        process.terminate()
        self.assertEqual(process.wait(support.HANG_SECONDS), -signal.SIGTERM)
        self.assert_has_all_of(saved, "gc")

    def test_a_reader_that_goes_away_ends_it_with_a_whole_trace(self):
        runtime, process = self.watch_events("--save", self.tmp / "a.nettrace")
        process.stdout.close()
        process.wait(support.HANG_SECONDS)
        self.assertEqual(runtime.commands[-1][0], STOP)
        self.assert_has_all_of(self.tmp / "a.nettrace", "gc")

    def test_what_waits_for_a_stalled_reader_is_bounded(self):
        data = unpacked("gc")
        runtime = Runtime(self.tmp / "s", data + bytes(8 << 20), b"")
        process = self.start("watch", "--socket", self.tmp / "s", "--events", "--providers", test_watch.RUNTIME,
                             "--json", "--buffersize", "1")
        self.assertTrue(runtime.drained.wait(support.HANG_SECONDS))
        self.assertIn("fell 1 MB behind", process.communicate()[1].decode())


class Real(Case):
    def running(self):
        """A program whose first methods were compiled before any recording that follows."""
        program = self.workload("cpu", "200")
        self.wait_for(lambda: program.pid in self.listed())
        self.wait_for(lambda: self.watch(program.pid, "--duration", "500ms", status=None).status == 0)
        return program

    def has_names(self, path):
        lines = run("convert", path, "-p", "wall", "-f", "folded", "-o", "-", status=None).stdout
        return "Shop.Program.Main" in lines and "Shop.Cpu.Sixty" in lines

    def test_a_trace_has_names_whoever_is_killed(self):
        for number, ((command, option), kills_recorder) in enumerate(zip(COMMANDS, (True, False), strict=True)):
            program, saved = self.running(), self.tmp / f"{number}.nettrace.zst"
            recorder = self.start(command, program.pid, "-p", "wall", option, saved)
            self.wait_for(lambda saved=saved: self.has_names(saved))
            (recorder if kills_recorder else program).kill()
            self.ended(recorder, status=-signal.SIGKILL if kills_recorder else 0)
            self.assertTrue(self.has_names(saved))
            if kills_recorder:
                self.watch(program.pid, "--duration", "1ms")
            program.kill()

    def test_a_snapshot_ends_the_recording(self):
        program = self.running()
        self.assertNotIn("snapshot", self.record(program.pid, "-p", "heap", "-o", "a.nettrace").stderr)
        self.assertIsNone(program.poll())
        self.assertGreater(support.weight_under(folded(self.tmp / "a.nettrace", "-p", "heap"), "System.String"), 0)
        self.assertTrue(info(self.tmp / "a.nettrace")["rundown"])
