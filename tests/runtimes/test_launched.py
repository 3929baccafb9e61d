"""`record -- COMMAND` on each runtime: the program's start, its children, wrappers, and the ways to end."""
import contextlib
import json
import os
import shlex
import signal
import subprocess

import recording
import support
from checking import RuntimeTest, on_each_runtime

FAMILY = support.DOTNET_DIR / "programs/family/Family.dll"


class Launched(RuntimeTest):
    def setUp(self):
        super().setUp()
        recording.need_runtime(self.version)
        self.trace = self.tmp / "a.nettrace.zst"
        self.settings = recording.write_settings(self.version, self.tmp)

    def family(self, *steps):
        return [*map(str, (recording.RUNTIMES / "dotnet", "exec", "--runtimeconfig", self.settings, FAMILY)), *steps]

    @contextlib.contextmanager
    def running(self, command, **variables):
        """It has a group of its own, as a shell's job does, and nothing of that group outlives the block."""
        with recording.running(command, start_new_session=True, stderr=subprocess.PIPE, **recording.PIPES,
                               env={**os.environ, "TMPDIR": str(self.tmp), **variables}) as process:
            try:
                yield process
            finally:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

    def launching(self, command, *options, **variables):
        return self.running([support.BINARY, "record", "-o", self.trace, *options, "--", *command], **variables)

    def finish(self, process, status=0, typed=""):
        """Its output's lines, and its errors."""
        output, errors = process.communicate(typed, timeout=recording.HANG_SECONDS)
        self.assertEqual(process.returncode, status, errors)
        return output.splitlines(), errors

    def await_greeting(self, process):
        pid, _, version = process.stdout.readline().split()
        self.assertEqual(version, self.version)
        return int(pid)

    def assert_start_is_recorded(self):
        """The program throws as its first step."""
        stacks = support.folded(self.trace, "-p", "exceptions")
        self.assertEqual(support.weight_under(stacks, "Family.ThrowAndCatch"), 1, stacks)

    def test_the_program_is_recorded_from_its_start_and_left_alone(self):
        command = self.family("throw", "echo", "ports", "child", "7")
        with self.launching(command, DOTNET_DiagnosticPorts=f"{self.tmp}/own,nosuspend") as process:
            lines, _ = self.finish(process, status=7, typed="typed\n")
        self.assertEqual(lines, ["typed", f"[{self.tmp}/own,nosuspend]", "child 5"])
        self.assert_start_is_recorded()

    def test_of_a_scripts_programs_the_first_is_recorded_and_all_run(self):
        script = f"{shlex.join(self.family('throw'))}; {shlex.join(self.family('child', '3'))}"
        with self.launching(["sh", "-c", script]) as process:
            lines, errors = self.finish(process, status=3)
        self.assertEqual(lines, ["child 5"])
        self.assertIn("only the first .NET program", errors)
        self.assert_start_is_recorded()

    def test_programs_start_after_tracemill_was_killed(self):
        script = f"{shlex.join(self.family('greet', 'echo', 'child'))}; {shlex.join(self.family('child'))}"
        with self.launching(["sh", "-c", script]) as process:
            self.await_greeting(process)
            process.kill()
            process.wait()
            lines, _ = self.finish(process, status=-signal.SIGKILL, typed="typed\n")
        self.assertEqual(lines, ["typed", "child 5", "child 5"])

    def test_a_termination_ends_the_recording_and_then_the_program(self):
        with self.launching(self.family("throw", "greet", "echo")) as process:
            pid = self.await_greeting(process)
            process.terminate()
            self.assertIn(process.wait(), (-signal.SIGTERM, 128 + signal.SIGTERM))
            self.assertFalse(os.path.exists(f"/proc/{pid}"))
        self.assertTrue(json.loads(support.run("info", self.trace, "--json").stdout)["rundown"])
        self.assert_start_is_recorded()

    def test_the_program_outlives_the_duration(self):
        command = [support.BINARY, "record", "-o", self.tmp, "--duration", "100ms", "--"]
        with self.running([*command, *self.family("echo", "child", "4")]) as process:
            self.assertTrue(any("wrote" in line for line in process.stderr))
            lines, _ = self.finish(process, status=4, typed="typed\n")
        self.assertEqual(lines, ["typed", "child 5"])

    def test_a_process_that_waits_at_its_start_is_resumed_even_by_a_refusal(self):
        for options, status in (((), 0), (("-p", "no-such-profile"), 2)):
            with self.running(self.family("throw", "6"), DOTNET_DefaultDiagnosticPortSuspend="1") as program:
                while not any(self.tmp.glob(f"dotnet-diagnostic-{program.pid}-*")):
                    with self.assertRaises(subprocess.TimeoutExpired):
                        program.wait(0.02)
                support.run("record", program.pid, "-o", self.trace, *options, status=status)
                self.finish(program, status=6)
        self.assert_start_is_recorded()

    def test_a_stopped_process_is_refused_with_a_next_step(self):
        with self.running(self.family("greet", "echo")) as program:
            self.await_greeting(program)
            program.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, program.pid, os.WSTOPPED)
            refusal = support.run("record", program.pid, "-o", self.trace, status=1)
        self.assertIn(f"kill -CONT {program.pid}", refusal.stderr)


load_tests = on_each_runtime(Launched)
