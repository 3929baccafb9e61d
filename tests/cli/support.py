"""What the command-line tests share: running the binary, parsing its output, finding traces and optional tools."""
import csv
import gzip
import hashlib
import io
import json
import os
import re
import shutil
import subprocess
import tempfile
import unittest
import zipfile
from collections import Counter, namedtuple
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
TESTDATA = ROOT / "testdata"
THIRD_PARTY = os.environ.get("TRACEMILL_TRACES")
BINARY = Path(os.environ.get("TRACEMILL", ROOT / "build/tracemill")).resolve()
DOTNET_DIR = Path(os.environ.get("TRACEMILL_DOTNET_DIR", ROOT / "build/dotnet")).resolve()
SANITIZED = os.environ.get("TRACEMILL_SANITIZED") == "1"
HANG_SECONDS = 120

# The developer's own symbol servers must neither be asked nor change what a test sees.
os.environ.pop("_NT_SYMBOL_PATH", None)

SANITIZER_REPORT = re.compile(r"(Address|Leak|UndefinedBehavior|Thread)Sanitizer|\.[ch]:\d+:\d+: runtime error:")

# `stdout` and `stderr` are text; `data` is standard output as bytes.
Result = namedtuple("Result", "status stdout stderr data")

# Microsoft's reading of a trace: the event counts, {profile: {stack: value}}, and the GC rows.
Answers = namedtuple("Answers", "summary profiles gc_rows")


def parse_folded(text):
    """Returns a Counter of "root;...;leaf" to value."""
    stacks = Counter()
    for line in filter(None, text.split("\n")):
        stack, value = line.rsplit(" ", 1)
        stacks[stack] += int(value)
    return stacks


def parse_csv(text):
    """Returns a dictionary of text cells for each row."""
    return list(csv.DictReader(io.StringIO(text, newline="")))


def weight_under(stacks, part):
    """Sums the stacks in which `part` occurs."""
    return sum(value for stack, value in stacks.items() if part in stack)


def zip_of(members, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members.items():
            archive.writestr(zipfile.ZipInfo(name), data, method)
    return out.getvalue()


def trace(name):
    """The path of one of our recordings, such as "cpu"."""
    return TESTDATA / f"{name}.nettrace.zst"


def printed(name):
    """What the workload printed during one of our recordings."""
    return (TESTDATA / f"{name}.printed.txt").read_text(encoding="utf-8")


def third_party(relative):
    """A path in the folder of third-party traces; skips the test when it is absent."""
    if not THIRD_PARTY:
        raise unittest.SkipTest("TRACEMILL_TRACES names no folder of third-party traces")
    path = Path(THIRD_PARTY, relative).resolve()
    if not path.exists():
        raise unittest.SkipTest(f"{path} is absent")
    return path


def corpus(name):
    return third_party(f"corpus/{name}")


def expected(name):
    return third_party(f"expected/{name}")


def missing(what):
    """Skips the test for want of an optional tool, or fails it where all tools are required."""
    if os.environ.get("TRACEMILL_REQUIRE_TOOLS") == "1":
        raise AssertionError(f"{what} is not installed, and TRACEMILL_REQUIRE_TOOLS=1")
    raise unittest.SkipTest(f"{what} is not installed")


def need(tool):
    """The path of an optional program, given by its name on PATH or by its path."""
    return shutil.which(str(tool)) or missing(tool)


def need_dotnet(program):
    """The path of Workload, Reference, dotnet-trace or dotnet-gcdump, as scripts/dotnet-tools leaves them."""
    for folder in (DOTNET_DIR, DOTNET_DIR / program.lower()):
        if (folder / program).is_file():
            return folder / program
    # The SDK is no Debian package, so even a run that requires all tools can only demand these where it exists.
    if not shutil.which("dotnet"):
        raise unittest.SkipTest("the .NET SDK is not installed")
    return missing(f"{program} (see scripts/dotnet-tools)")


def read_answers(prefix):
    """Reads the files, gzipped or not, that `Reference TRACE PREFIX` wrote."""
    files = {}
    for path in prefix.parent.iterdir():
        if path.name.startswith(prefix.name + "."):
            kind = path.name[len(prefix.name) + 1:].removesuffix(".gz")
            if kind.endswith((".json", ".folded", ".csv")):
                data = path.read_bytes()
                files[kind] = (gzip.decompress(data) if path.suffix == ".gz" else data).decode("utf-8-sig")
    profiles = {kind.removesuffix(".folded"): parse_folded(files[kind]) for kind in files if kind.endswith(".folded")}
    return Answers(json.loads(files["expected.json"]), profiles, parse_csv(files.get("gc.csv", "")))


def stored_answers(name):
    """Reference's answers for one of our recordings."""
    return read_answers(TESTDATA / "answers" / name)


def reference(path):
    """Has Microsoft's TraceEvent read a bare nettrace file, and returns its Answers."""
    program = need_dotnet("Reference")
    with tempfile.TemporaryDirectory() as folder:
        copy = shutil.copy(path, Path(folder, "input.nettrace"))
        prefix = Path(folder, "answer")
        done = subprocess.run([program, copy, prefix], capture_output=True, text=True, timeout=HANG_SECONDS)
        if done.returncode != 0:
            raise AssertionError(f"Reference could not read {path}:\n{done.stdout}{done.stderr}")
        return read_answers(prefix)


def keep_inputs(args, stdin):
    """Saves small inputs as seeds for the fuzzers, if scripts/fuzz.py asked for that."""
    folder = os.environ.get("TRACEMILL_KEEP_INPUTS")
    files = [arg.read_bytes() for arg in args if folder and isinstance(arg, Path) and arg.is_file()]
    for data in (*files, stdin):
        if folder and isinstance(data, bytes) and len(data) < 70_000:
            Path(folder, hashlib.sha1(data).hexdigest()).write_bytes(data)


def run(*args, stdin=None, status=0, cwd=None, env=None):
    """Runs tracemill, with the bytes `stdin` on a pipe. `status` is a number, a tuple of them, or None for any.

    A signal or a sanitizer's report always fails the test.
    """
    command = [str(part) for part in (BINARY, *args)]
    keep_inputs(args, stdin)
    data = stdin.encode() if isinstance(stdin, str) else stdin or b""
    done = subprocess.run(command, input=data, capture_output=True, cwd=cwd, env={**os.environ, **(env or {})},
                          timeout=HANG_SECONDS)
    stderr = done.stderr.decode(errors="replace")
    allowed = status if isinstance(status, tuple) else (status,)
    if done.returncode < 0 or SANITIZER_REPORT.search(stderr):
        raise AssertionError(f"{' '.join(command)} crashed with status {done.returncode}:\n{stderr}")
    if status is not None and done.returncode not in allowed:
        raise AssertionError(f"{' '.join(command)} gave status {done.returncode}, not {status}:\n{stderr}")
    return Result(done.returncode, done.stdout.decode(errors="replace"), stderr, done.stdout)


def folded(path, *args, **options):
    """Converts to folded stacks, and returns a Counter of "root;...;leaf" to value."""
    return parse_folded(run("convert", path, "-f", "folded", "-o", "-", *args, **options).data.decode())


def info(path, *args, **options):
    return json.loads(run("info", path, "--json", *args, **options).data.decode())


def gc_rows(path, *args, **options):
    return parse_csv(run("convert", path, "-f", "gc-csv", "-o", "-", *args, **options).data.decode())


class TestCase(unittest.TestCase):
    """Gives each test an empty folder, `self.tmp`."""

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="tracemill-test-")
        self.addCleanup(folder.cleanup)
        self.tmp = Path(folder.name)

    def write(self, name, content):
        """Writes bytes or text to a file in `self.tmp`, and returns its path."""
        path = self.tmp / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path
