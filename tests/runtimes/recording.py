"""Records the scenarios of tests/programs/answers on one runtime, by attaching to it as a user would."""
import contextlib
import json
import os
import shutil
import signal
import subprocess
import threading
import unittest
from pathlib import Path

import support

RUNTIMES = Path(os.environ.get("TRACEMILL_RUNTIMES_DIR", support.DOTNET_DIR / "runtimes")).resolve()
PROGRAM = support.DOTNET_DIR / "programs/answers/Answers.dll"
FRAMEWORKS = ("Microsoft.NETCore.App", "Microsoft.AspNetCore.App")
START = "Answers-Start"
HANG_SECONDS = 60
PIPES = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}

# The recorder of each scenario, and its options. docs/recording.md explains those of dotnet-trace.
RUNTIME = "Microsoft-Windows-DotNETRuntime"
RECORDERS = {
    "cpu": ("dotnet-trace", "--profile", "dotnet-common,dotnet-sampled-thread-time", "--providers", START),
    "starvation": ("dotnet-trace", "--providers", f"Microsoft-DotNETCore-SampleProfiler,{RUNTIME}:0x10019:4,{START}"),
    "gc": ("dotnet-trace", "--profile", "gc-verbose", "--providers", START),
    "latency": ("watch", "-p", "latency", "--providers", START),
    "service": ("watch", "-p", "latency", "--providers", START),
    "locks": ("watch", "-p", "contention,lock-holders", "--providers", START),
    "alloc": ("watch", "-p", "alloc", "--providers", START),
    "live": ("watch", "-p", "live", "--providers", START),
}


def need_runtime(version):
    if not shutil.which("dotnet"):
        raise unittest.SkipTest("the .NET SDK is not installed")
    if not PROGRAM.is_file():
        support.missing("Answers (see scripts/dotnet-runtimes)")
    if not all((RUNTIMES / "shared" / name / version).is_dir() for name in FRAMEWORKS):
        support.missing(f".NET {version} (see scripts/dotnet-runtimes)")


@contextlib.contextmanager
def running(command, **options):
    """A process that is killed if it hangs, or outlives the block."""
    with subprocess.Popen(command, text=True, **options) as process:
        watchdog = threading.Timer(HANG_SECONDS, process.kill)
        watchdog.start()
        try:
            yield process
        finally:
            watchdog.cancel()
            process.kill()


def write_settings(version, folder):
    """Pins both frameworks, since --fx-version would leave one of them to take its latest patch."""
    settings = folder / f"{version}.runtimeconfig.json"
    settings.write_text(json.dumps({"runtimeOptions": {
        "rollForward": "Disable",
        "frameworks": [{"name": name, "version": version} for name in FRAMEWORKS],
        "configProperties": {"System.Globalization.Invariant": True},
    }}))
    return settings


def await_greeting(program, version):
    greeting = program.stdout.readline()
    if greeting != f"ready {version}\n":
        raise AssertionError(f"the program did not start on .NET {version}: {greeting!r}")


def save_printed(program, path):
    """Waits for the scenario's end, and saves what it printed beside the recording `path`."""
    lines = []
    for line in program.stdout:
        if line == "done\n":
            return path.with_suffix(".printed.txt").write_text("".join(lines))
        lines.append(line)
    raise AssertionError(f"the program did not finish. Its recorder said:\n{read_log(path)}")


def await_recorder(recorder, path):
    if recorder.wait() != 0:
        raise AssertionError(f"the recorder failed with status {recorder.returncode}:\n{read_log(path)}")


def recorder_command(scenario, pid, path):
    tool, *options = RECORDERS[scenario]
    if tool == "watch":
        return [support.BINARY, "watch", str(pid), *options, "--save", path]
    return [support.need_dotnet(tool), "collect", "--process-id", str(pid), *options, "--output", path]


def record(scenario, version, path):
    """Saves the trace as `path`, and beside it what the program printed and what the recorder said."""
    command = [RUNTIMES / "dotnet", "exec", "--runtimeconfig", write_settings(version, path.parent), PROGRAM, scenario]
    with running(command, cwd=PROGRAM.parent, **PIPES) as program, path.with_suffix(".log").open("w") as log:
        await_greeting(program, version)
        with running(recorder_command(scenario, program.pid, path), stdin=subprocess.DEVNULL, stdout=log,
                     stderr=log) as recorder:
            save_printed(program, path)
            # watch is stopped with Ctrl-C, and dotnet-trace by the end of the program.
            if RECORDERS[scenario][0] == "watch":
                recorder.send_signal(signal.SIGINT)
            else:
                program.stdin.close()
            await_recorder(recorder, path)
        program.stdin.close()
        program.wait()


def read_log(path):
    """What the recorder of `path` said."""
    return path.with_suffix(".log").read_text()


def read_printed(path):
    """{name: value} of what the program printed during the recording `path`."""
    lines = path.with_suffix(".printed.txt").read_text().splitlines()
    return {name: float(value) for name, value in (line.split("=") for line in lines)}
