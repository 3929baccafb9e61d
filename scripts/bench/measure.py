"""What the benchmark suites share: the tools, the traces, and measuring commands side by side."""
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOTNET_DIR = Path(os.environ.get("TRACEMILL_DOTNET_DIR", ROOT / "build/dotnet")).resolve()

Command = Sequence[str | Path]


def third_party(relative: str) -> Path:
    """A path in the folder of third-party traces. It does not exist unless TRACEMILL_TRACES names that folder."""
    return Path(os.environ.get("TRACEMILL_TRACES", os.devnull), relative).absolute()


class BenchError(Exception):
    """A suite could not take its measurements."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    peak_bytes: int

    def __str__(self) -> str:
        return f"{self.seconds:8.3f} s {self.peak_bytes / 1e6:8.1f} MB"


def execute(command: Command) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    if done.returncode != 0:
        raise BenchError(f"{' '.join(map(str, command))} gave status {done.returncode}:\n"
                         f"{done.stdout[-2000:].decode(errors='replace')}")


def execute_fed(command: Command, chunks: Iterable[bytes]) -> None:
    """Runs a command that reads the chunks from a pipe. Its messages are not held back."""
    process = subprocess.Popen(command, stdin=subprocess.PIPE)
    assert process.stdin
    with contextlib.suppress(BrokenPipeError), process.stdin:
        process.stdin.writelines(chunks)
    if process.wait() != 0:
        raise BenchError(f"{' '.join(map(str, command))} gave status {process.returncode}")


def folded_weights(path: Path) -> dict[str, int]:
    return {stack: int(weight) for stack, weight in (line.rsplit(" ", 1) for line in path.read_text().splitlines())}


def measure(command: Command, feed: Iterable[bytes] | None = None) -> Cost:
    """Wall time and peak resident memory of one run, with `feed` as its standard input.

    GNU time starts the command, because Linux counts the memory of the forking process in a child's peak,
    and Python's is larger than that of a small conversion.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        timed: Command = ["time", "--format", "%M", "--output", report.name, *command]
        if feed is None:
            execute(timed)
        else:
            execute_fed(timed, feed)
        return Cost(time.perf_counter() - start, int(report.read()) * 1024)


@dataclass
class Bench:
    """Given to each suite's `run`."""

    binary: Path
    work: Path
    runs: int
    peer: Path | None = None
    baseline: Path | None = None
    missed: int = 0

    def side_by_side(self, *commands: Command) -> list[Cost]:
        """Runs the commands in turns, so that they meet the same load. Gives each one's median time and top memory."""
        rounds = [[measure(command) for command in commands] for _ in range(self.runs)]
        return [Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))
                for costs in zip(*rounds)]

    def target(self, what: str, ratio: float, at_least: float) -> None:
        """Prints a ratio beside its target. A miss fails the run."""
        self.limit(f"{ratio:.1f} times {what}", f"{at_least:g}", ratio >= at_least)

    def ceiling(self, what: str, ratio: float, at_most: float) -> None:
        """As `target`, for a ratio that must stay low."""
        self.limit(f"{ratio:.2f} times {what}", f"at most {at_most:g}", ratio <= at_most)

    def limit(self, figure: str, target: str, met: bool) -> None:
        """Prints any figure beside its target. A miss fails the run."""
        self.missed += not met
        print(f"  {figure} (target {target}: {'met' if met else 'MISSED'})")

    def dotnet(self, program: str) -> Path:
        """The path of Workload, Reference, service/Shop, dotnet-trace or dotnet-gcdump, which is built if need be."""
        execute([ROOT / "scripts/dotnet-tools"])
        path = DOTNET_DIR / program
        return path if path.is_file() else DOTNET_DIR / program.lower() / program

    def bundled(self, name: str) -> Path:
        """One of testdata's traces, uncompressed."""
        path = self.work / f"{name}.nettrace"
        execute(["zstd", "--decompress", "--force", ROOT / f"testdata/{name}.nettrace.zst", "-o", path])
        return path

    def recorded(self, scenario: str, seconds: int, *options: str, name: str = "") -> Path:
        """A trace in the work folder, recorded once, with these options of `dotnet-trace collect`.

        It is named for the scenario, unless `name` sets it apart from a bundled trace.
        """
        path = self.work / f"{name or scenario}.nettrace"
        if not path.exists():
            print(f"recording {seconds} s of {scenario} into {path}")
            partial = path.with_suffix(".partial.nettrace")
            execute([self.dotnet("dotnet-trace"), "collect", *options, "--output", partial,
                     "--", self.dotnet("Workload"), scenario, str(seconds)])
            partial.rename(path)
        return path
