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

# The recorder of each scenario, and its options. Those of dotnet-trace are its default or are in docs/recording.md.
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


def program_command(scenario, version, folder):
    """Pins both frameworks, since --fx-version would leave one of them to take its latest patch."""
    settings = folder / f"{version}.runtimeconfig.json"
    settings.write_text(json.dumps({"runtimeOptions": {
        "rollForward": "Disable",
        "frameworks": [{"name": name, "version": version} for name in FRAMEWORKS],
        "configProperties": {"System.Globalization.Invariant": True},
    }}))
    return [RUNTIMES / "dotnet", "exec", "--runtimeconfig", settings, PROGRAM, scenario]


def recorder_command(scenario, pid, path):
    tool, *options = RECORDERS[scenario]
    if tool == "watch":
        return [support.BINARY, "watch", str(pid), *options, "--save", path]
    return [support.need_dotnet(tool), "collect", "--process-id", str(pid), *options, "--output", path]


def record(scenario, version, path):
    """Saves the trace as `path`, and beside it what the program printed and what the recorder said."""
    command = program_command(scenario, version, path.parent)
    log = path.with_suffix(".log")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with running(command, cwd=PROGRAM.parent, **pipes) as program, log.open("w") as output:
        greeting = program.stdout.readline()
        if greeting != f"ready {version}\n":
            raise AssertionError(f"the program did not start on .NET {version}: {greeting!r}")
        with running(recorder_command(scenario, program.pid, path), stdin=subprocess.DEVNULL, stdout=output,
                     stderr=output) as recorder:
            lines = []
            for line in program.stdout:
                if line == "done\n":
                    break
                lines.append(line)
            else:
                raise AssertionError(f"the program did not finish. Its recorder said:\n{log.read_text()}")
            # watch is stopped with Ctrl-C, and dotnet-trace by the end of the program.
            if RECORDERS[scenario][0] == "watch":
                recorder.send_signal(signal.SIGINT)
            else:
                program.stdin.close()
            if recorder.wait() != 0:
                raise AssertionError(f"the recorder failed with status {recorder.returncode}:\n{log.read_text()}")
        program.stdin.close()
        program.wait()
    path.with_suffix(".printed.txt").write_text("".join(lines))


def read_printed(path):
    """{name: value} of what the program printed during the recording `path`."""
    lines = path.with_suffix(".printed.txt").read_text().splitlines()
    return {name: float(value) for name, value in (line.split("=") for line in lines)}
