"""A folder in which a command runs as the manual or a message prints it, with a real file for each name in it."""
import contextlib
import functools
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import manual
import support
from builders import clr, etl, native_heap
from builders.event import Event, pack, utf16
from builders.nettrace import Recording
from support import ROOT, TESTDATA, run, trace

MOCK_PROGRAM = Path(__file__).with_name("mock_program.py")

# The recording that `app.nettrace` is, or that a process replays: the first whose pattern is in the command.
RECORDINGS = (
    (r"Shop-Checkout", "async"),
    (r"latency|\brequests\b|--request|--by request|lock-holders|Checkout", "service-templates"),
    (r"-p live", "leak"),
    (r"-p (heap|retained)|\bheap\b", "leak-dump"),
    (r"-p (wall,)?waits", "waits"),
    (r"-p (contention|exceptions)", "locks"),
    (r"alloc|\bgc\b|GC/|\bwatch\b|\bsuspensions\b", "gc"),
    (r"\bjit\b", "planted-slow-start"),
    (r"", "cpu"),
)
# Traces that are known by their stem.
STEMS = {
    "worker": "spans-worker",
    **dict.fromkeys(("before", "old", "monday", "main", "main-1", "base"), "planted-gate-1"),
    **dict.fromkeys(("after", "new", "tuesday", "change", "main-2"), "planted-gate-2"),
    "main-3": "planted-gate-3",
}
FLEET = {"a": ("cpu", "gc", "locks"), "b": ("names", "dynamic", "gc-server")}
BATCH_FOLDERS = ("store", "out", "profiles", "results", "east", "west", "DIR")

# Nothing else is on PATH, so that no page can make a test reach another machine.
TOOLS = ("cat", "cut", "grep", "gzip", "head", "ls", "mkdir", "sort", "tail", "tee", "wc", "zstd")
FAKES = {"flamegraph.pl": "cat", "man": "cat", **dict.fromkeys(("aws", "curl", "ssh"), "cat app.nettrace")}

PROCESS = re.compile(r"(?<= )(?:PID|1234|\$!|\$\(p(?:grep|idof) [^)]*\))(?= |$)")
# `folders` are those of an absolute path. Without them, the path stays inside the test's folder.
SYSTEM_PATH = re.compile(r"""'[^']*'|"[^"]*"|--request /\S*|/dev/null|(?<=[ =>])(?P<folders>/([\w.-]+/(?=[\w.*]))*)""")
OUTPUT = re.compile(r"(?:-o|--output|--save|--plot|>) +(\S+)")

shared_folder = tempfile.TemporaryDirectory(prefix="tracemill-test-")


def benchmark():
    """One measured iteration, as BenchmarkDotNet logs it."""
    def engine(number, name, part):
        return Event("BenchmarkDotNet.EngineEventSource", number, name=name, parts=(part,))

    recording = Recording().add(1, engine(1, "BenchmarkStart", utf16("Sums.Add")))
    recording.add(2, engine(5, "WorkloadActualStart", pack("q", 8)))
    for ms in range(3, 200):
        recording.add(ms, clr.sample(), stack="Bench.Main;Bench.Add")
    recording.add(200, engine(6, "WorkloadActualStop", pack("q", 8)))
    return recording.add(201, engine(2, "BenchmarkStop", utf16("Sums.Add"))).bytes()


@functools.cache
def unpacked(recording):
    path = Path(shared_folder.name, recording)
    if recording == "benchmark":
        path.write_bytes(benchmark())
    else:
        subprocess.run([support.need("zstd"), "-qd", trace(recording), "-o", path], check=True)
    return path


def mock_program(recording):
    return [sys.executable, "-IS", str(MOCK_PROGRAM), str(unpacked(recording))]


def recording_for(command):
    return next(name for pattern, name in RECORDINGS if re.search(pattern, command))


def copy_trace(recording, path):
    if path.name.endswith((".pb.gz", ".folded")):
        run("convert", trace(recording), "-o", path)
    else:
        path.unlink(missing_ok=True)
        shutil.copyfile(trace(recording) if path.suffix == ".zst" else unpacked(recording), path)


def make_traces(path):
    for host, recordings in FLEET.items():
        (path / "shop" / host).mkdir(parents=True)
        for recording in recordings:
            copy_trace(recording, path / "shop" / host / f"{recording}.nettrace")


@functools.cache
def batch_folder():
    folder = Path(shared_folder.name)
    make_traces(folder / "traces")
    run("batch", "traces", "-o", "store", "--label-from", "{service}/{host}/*", "-p", "cpu,alloc,contention,exceptions",
        "-f", "pprof,gc-csv", cwd=folder)
    return folder / "store"


def windows_log():
    log = etl.Recording().sample(10, "Shop.Main;Shop.Parse").sample(20, "Shop.Main")
    for number in range(1, 5):
        parts = native_heap.stack_part({1: [log.native]}), native_heap.heap_part([(1, 100 * number)])
        log.add(20 + number, *native_heap.snapshot(*parts, number=number))
    return log.rundown().bytes()


def make_perf_data(path):
    subprocess.run(["tar", "-xf", TESTDATA / "perf-dotnet.tar.zst", "-C", path.parent], check=True)


def make_archive(path):
    path.write_bytes(etl.zipped({"web-1.nettrace": unpacked("cpu").read_bytes(),
                                 "web-2.nettrace": unpacked("names").read_bytes()}))


def make_symbols(path):
    path.mkdir()
    shutil.copy(TESTDATA / "Workload.pdb", path)


MAKERS = (
    (r"traces", make_traces),
    (r"traces\.zip", make_archive),
    ("|".join(BATCH_FOLDERS), lambda path: shutil.copytree(batch_folder(), path)),
    (r"\w+\.gcdump", lambda path: shutil.copy(TESTDATA / "leak.gcdump.zst", path)),
    (r"\w+\.etl", lambda path: path.write_bytes(windows_log())),
    (r"\w+\.etl\.zip", lambda path: path.write_bytes(etl.zipped({path.stem: windows_log()}))),
    (r"\w+\.diagsession", lambda path: path.write_bytes(etl.diagsession({"app.etl": windows_log()}))),
    (r"perf\.data", make_perf_data),
    (r"bin/Release\S*|publish", make_symbols),
    (r"src", lambda path: path.symlink_to(ROOT / "tests/programs/workload")),
)


def from_tracemill_on(command):
    """Leaves out what only says where tracemill runs, such as `sudo` or `kubectl exec POD --`, but not a pipe."""
    call = manual.CALL.search(command)
    before = command[:call.start()]
    return (before if re.fullmatch(r".*\| *|cd \w+ && ", before) else "") + "tracemill" + command[call.end():]


class Folder:
    def __init__(self, path):
        self.path = path
        for name in ("build", "tools", "tmp", ".local/share/bash-completion/completions"):
            (path / name).mkdir(parents=True)
        (path / "testdata").symlink_to(TESTDATA)
        (path / "tools/tracemill").symlink_to(support.BINARY)
        for tool in TOOLS:
            (path / "tools" / tool).symlink_to(support.need(tool))
        for name, script in FAKES.items():
            (path / "tools" / name).write_text(f"#!/bin/sh\n{script}\n")
            (path / "tools" / name).chmod(0o755)
        self.environment = {**os.environ, "PATH": str(path / "tools"), "HOME": str(path), "TMPDIR": str(path / "tmp")}

    def provide(self, name, command, chosen):
        path = self.path / name
        stem = re.fullmatch(r"(.+?)\.(nettrace(\.zst)?|pb\.gz|folded)", name)
        is_app = name in ("app.nettrace", "app.nettrace.zst", "TRACE")
        if name in chosen or is_app:
            path.parent.mkdir(parents=True, exist_ok=True)
            copy_trace(chosen.get(name) or recording_for(command), path)
        elif path.exists():
            return
        elif stem and stem[1] in STEMS:
            copy_trace(STEMS[stem[1]], path)
        for pattern, make in MAKERS:
            if re.fullmatch(pattern, name):
                path.parent.mkdir(parents=True, exist_ok=True)
                make(path)

    def provide_inputs(self, command, chosen):
        inputs = command if " batch -o " in command else OUTPUT.sub("", command)
        names = [word.rstrip("/") for word in shlex.split(inputs, comments=True)]
        if names[0] in FAKES:
            names.append("app.nettrace")
        if any(name.startswith("main-*") for name in names):
            names += [f"main-{number}.nettrace" for number in (1, 2, 3)]
        for name in (*chosen, *names):
            self.provide(name, command, chosen)

    def shell(self, command):
        done = subprocess.run([support.need("bash"), "-o", "pipefail", "-c", command], cwd=self.path, text=True,
                              env=self.environment, stdin=subprocess.DEVNULL, capture_output=True,
                              timeout=support.HANG_SECONDS, errors="replace")
        if support.SANITIZER_REPORT.search(done.stderr):
            raise AssertionError(f"{command} crashed:\n{done.stderr}")
        return done

    @contextlib.contextmanager
    def running(self, program):
        with subprocess.Popen(program, env=self.environment, stdout=subprocess.PIPE) as process:
            try:
                process.stdout.readline()
                yield process.pid
            finally:
                process.kill()

    def record(self, command, recording):
        """The mock program ends with its recording, so no command waits for its --duration or for Ctrl-C."""
        program = mock_program(recording)
        if " -- " in command:
            done = self.shell(f"{command.partition(' -- ')[0]} -- {shlex.join(program)}")
        else:
            with self.running(program) as pid:
                done = self.shell(PROCESS.sub(str(pid), command))
        # What the kernel sampled of the mock differs from run to run, so later commands get the recording itself.
        for name in OUTPUT.findall(command):
            if ".nettrace" in name and (self.path / name).exists():
                copy_trace(STEMS.get(name.partition(".")[0], recording), self.path / name)
        return done

    def run(self, command, chosen=None):
        """Runs a line of shell, and returns its CompletedProcess. `chosen` maps names of files to recordings."""
        command = re.sub(r"\s+#.*", "", from_tracemill_on(command))
        command = SYSTEM_PATH.sub(lambda match: "" if match["folders"] else match[0], command)
        command = re.sub(r"--socket \S+", "PID", command)
        command = re.sub(r"srv\*[^'\" ]*", "publish", command)
        chosen = chosen or {}
        self.provide_inputs(command, chosen)
        if not re.search(r"tracemill (record|watch) (?!--help|--json$)", command):
            return self.shell(command)
        # Any other number could be the id of a process that is not the test's own.
        command = re.sub(r"\b(record|watch) \d+\b", r"\1 PID", command)
        return self.record(command, chosen.get("PID") or recording_for(command))
