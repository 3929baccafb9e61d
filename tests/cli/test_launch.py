"""`record -- COMMAND` with commands that are not .NET. tests/runtimes/test_launched.py has those that are."""
import os
import resource
import signal
import socket
import subprocess
import time

import support

RESUME = b"DOTNET_IPC_V1\0\x14\0\x04\x01\0\0"
PRINT_PORT = 'echo "$DOTNET_DiagnosticPorts"'


def change_inheritance():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (200, resource.getrlimit(resource.RLIMIT_NOFILE)[1]))


class Launch(support.TestCase):
    def start(self, *command, variables=None, **options):
        process = subprocess.Popen(
            [support.BINARY, "record", "-o", self.tmp / "a.nettrace", "--", *command], text=True, cwd=self.tmp,
            env={**os.environ, "TMPDIR": str(self.tmp), **(variables or {})},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def record(self, *command, status=1, typed="", **options):
        process = self.start(*command, **options)
        output, errors = process.communicate(typed, timeout=support.HANG_SECONDS)
        self.assertNotRegex(errors, support.SANITIZER_REPORT)
        self.assertEqual(process.returncode, status, errors)
        return output, errors

    def await_empty_folder(self):
        deadline = time.monotonic() + support.HANG_SECONDS
        while any(self.tmp.glob("tracemill-*")):
            self.assertLess(time.monotonic(), deadline, "the port is still there")
            time.sleep(0.02)

    def test_a_command_that_is_not_dotnet_runs_and_leaves_nothing(self):
        output, errors = self.record("sh", "-c", 'cat; echo "$1"; echo aside >&2', "-", "http://a/ -o", typed="in\n")
        self.assertEqual(output, "in\nhttp://a/ -o\n")
        self.assertRegex(errors, r"(?s)^(.*\n)?aside\n.*nothing was recorded.*EventSourceSupport")
        self.await_empty_folder()
        self.assertEqual(list(self.tmp.iterdir()), [])

    def test_its_status_and_its_death_are_passed_on(self):
        self.record("sh", "-c", "exit 9", status=9)
        self.record("sh", "-c", "kill -USR1 $$", status=-signal.SIGUSR1)

    def test_a_command_that_cannot_run_has_a_shells_status_and_a_next_step(self):
        self.write("App.dll", "MZ")
        self.write("app", "")
        self.assertIn("PATH", self.record("no-such-program", status=127)[1])
        self.assertIn("`-- ./app`", self.record("app", status=127)[1])
        self.assertIn("`-- dotnet ./App.dll`", self.record("./App.dll", status=126)[1])

    def test_without_diagnostics_the_command_is_not_run(self):
        output, errors = self.record("echo", "ran", variables={"DOTNET_EnableDiagnostics": "0"})
        self.assertEqual(output, "")
        self.assertIn("DOTNET_EnableDiagnostics=1", errors)

    def test_signals_limits_and_descriptors_are_inherited_unchanged(self):
        with open(os.devnull, encoding="utf-8") as extra:
            options = {"preexec_fn": change_inheritance, "pass_fds": [extra.fileno()]}
            for command in (["grep", "-hE", "^(Sig(Blk|Ign)|Umask|Max open)", "/proc/self/status", "/proc/self/limits"],
                            ["ls", "/proc/self/fd"]):
                self.assertEqual(self.record(*command, **options)[0],
                                 subprocess.check_output(command, text=True, **options))

    def test_the_users_ports_are_kept(self):
        output, _ = self.record("sh", "-c", PRINT_PORT, variables={"DOTNET_DiagnosticPorts": "own,nosuspend"})
        self.assertRegex(output, rf"^own,nosuspend;{self.tmp}/tracemill-\w+/port\n$")

    def test_a_signal_for_tracemill_reaches_the_command(self):
        process = self.start("sh", "-c", "echo ready; exec cat")
        process.stdout.readline()
        process.terminate()
        self.assertEqual(process.wait(support.HANG_SECONDS), -signal.SIGTERM)

    def test_runtimes_are_resumed_after_tracemill_was_killed_until_the_command_ends(self):
        process = self.start("sh", "-c", PRINT_PORT + "; cat")
        port = process.stdout.readline().strip()
        self.assertEqual(os.stat(os.path.dirname(port)).st_mode & 0o066, 0)
        process.kill()
        process.wait()
        with socket.socket(socket.AF_UNIX) as runtime:
            runtime.settimeout(support.HANG_SECONDS)
            runtime.connect(port)
            runtime.sendall(b"ADVR_V1\0" + bytes(26))
            self.assertEqual(runtime.recv(100), RESUME)
        process.stdin.close()
        self.await_empty_folder()
