"""The settings in which users run `record`. Each function records the scenario `stacks` in one of them."""
import contextlib
import functools
import os
import shutil
import signal
import subprocess
import sys
import unittest
from pathlib import Path

import recording
import support

AS_NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "--pdeathsig=keep"]
IN_NAMESPACES = ["unshare", "--pid", "--mount", "--fork", "--mount-proc", "--kill-child"]
WITHOUT_PERF_EVENTS = [sys.executable, Path(__file__).with_name("without_perf_events.py")]
OPTIONS = ["--rate", "500", "--providers", recording.START]


@functools.cache
def succeeds(*command):
    return bool(shutil.which(command[0])) and subprocess.run(command, capture_output=True).returncode == 0


def need(what, *command):
    if not succeeds(*command):
        raise unittest.SkipTest(f"this machine does not allow {what}")


def need_perf_events(*as_user):
    need("perf events", *as_user, support.need("perf"), "record", "--event", "cpu-clock:u", "--no-buildid-cache",
         "--output", "-", "true")


def need_root():
    if os.geteuid() != 0:
        raise unittest.SkipTest("the tests do not run as root")


@contextlib.contextmanager
def installed(version, folder):
    """Copies tracemill, the program and its runtime to a folder that any user can read, and then removes them."""
    home = folder / "installed"
    shutil.copytree(recording.PROGRAM.parent, home)
    try:
        for part in ("host/fxr", *(f"shared/{name}" for name in recording.FRAMEWORKS)):
            shutil.copytree(recording.RUNTIMES / part / version, home / part / version)
        shutil.copy(recording.RUNTIMES / "dotnet", home)
        shutil.copy(support.BINARY, home / "tracemill")
        recording.write_settings(version, home).rename(home / "Answers.runtimeconfig.json")
        for path in (home, *home.rglob("*")):
            path.chmod(0o755)
        folder.chmod(0o777)
        yield home
    finally:
        shutil.rmtree(home)


def program_command(home):
    return [home / "dotnet", home / "Answers.dll", "stacks"]


def only_child(parent):
    for status in Path("/proc").glob("[0-9]*/status"):
        with contextlib.suppress(OSError):
            if f"\nPPid:\t{parent}\n".encode() in status.read_bytes():
                return int(status.parent.name)
    raise AssertionError(f"process {parent} has no child")


def attach(version, path, command, recorder_prefix=(), find_process=int):
    """Starts the program, and records it once it is warm."""
    with recording.running(command, cwd=path.parent, **recording.PIPES) as program:
        recording.await_greeting(program, version)
        record = [*recorder_prefix, path.parent / "installed/tracemill", "record", str(find_process(program.pid)),
                  *OPTIONS, "-o", path]
        with path.with_suffix(".log").open("w") as log:
            with recording.running(record, cwd=path.parent, stdin=subprocess.DEVNULL, stderr=log) as recorder:
                recording.save_printed(program, path)
                recorder.send_signal(signal.SIGINT)
                recording.await_recorder(recorder, path)
        program.stdin.close()
        if program.wait() != 0:
            raise AssertionError(f"the recorded program ended with status {program.returncode}")


def as_root(version, path):
    """Root launches the program through `record`."""
    need_root()
    need_perf_events()
    with installed(version, path.parent) as home, path.with_suffix(".log").open("w") as log:
        command = [home / "tracemill", "record", *OPTIONS, "-o", path, "--", *program_command(home)]
        with recording.running(command, cwd=home, stderr=log, **recording.PIPES) as recorder:
            recording.await_greeting(recorder, version)
            recording.save_printed(recorder, path)
            recorder.stdin.close()
            recording.await_recorder(recorder, path)


def as_another_user(version, path):
    """A user without privileges records a process of their own."""
    as_user = AS_NOBODY if os.geteuid() == 0 else []
    need_perf_events(*as_user)
    with installed(version, path.parent) as home:
        need("another user to run a program in TMPDIR", *as_user, "test", "-x", home / "dotnet")
        attach(version, path, [*as_user, *program_command(home)], recorder_prefix=as_user)


def in_a_container(version, path):
    """Root records another user's process, which has its own ids, its own /tmp, and files where root has none."""
    need_root()
    need_perf_events()
    with installed(version, path.parent) as home:
        mount = 'mount --bind "$0" /mnt && mount -t tmpfs tmpfs /tmp && cd /mnt && exec env TMPDIR=/tmp "$@"'
        inside = [*IN_NAMESPACES, "sh", "-c", mount, home, *AS_NOBODY]
        need("namespaces", *inside, "true")
        attach(version, path, [*inside, *program_command(Path("/mnt"))], find_process=only_child)


def without_perf_events(version, path):
    need("a seccomp filter", *WITHOUT_PERF_EVENTS, "true")
    with installed(version, path.parent) as home:
        attach(version, path, program_command(home), recorder_prefix=WITHOUT_PERF_EVENTS)
