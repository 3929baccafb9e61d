"""What the benchmark suites share: the tools, the traces, and measuring commands side by side."""
import contextlib
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from figures import Figure, documented_rows

ROOT = Path(__file__).resolve().parents[2]
RESULTS_PAGE = ROOT / "docs/performance.md"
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
    regressions: list[str] = field(default_factory=list)

    def side_by_side(self, *commands: Command) -> list[Cost]:
        """Runs the commands in turns, so that they meet the same load. Gives each one's median time and top memory."""
        rounds = [[measure(command) for command in commands] for _ in range(self.runs)]
        return [Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))
                for costs in zip(*rounds)]

    def report(self, figure: Figure, value: float, unit: str) -> None:
        """Prints a figure beside its target. The run fails if it is clearly worse than its documented result."""
        row = documented_rows(RESULTS_PAGE.read_text()).get(figure.name)
        if not row:
            raise BenchError(f'{RESULTS_PAGE} has no row for "{figure.name}", which is now {value:.2f} {unit}')
        worse = figure.is_clearly_worse(value, row.result)
        print(f"  {value:.2f} {unit} ({figure.verdict(value)}; documented {row.result:g}{': WORSE' if worse else ''})")
        if worse:
            self.regressions.append(f"{figure.name}: {value:.2f} {unit}, against {row.result:g}")

    def against_folded(self, figure: Figure, command: str, trace: Path) -> None:
        """Reports how many times as long a command takes on the trace as `convert -f folded`."""
        folded, cost = self.side_by_side(
            [self.binary, "convert", trace, "-f", "folded", "-o", self.work / f"{command}.folded"],
            [self.binary, command, trace])
        print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
        print(f"  {'convert -f folded':20}{folded}\n  {command:20}{cost}")
        self.report(figure, cost.seconds / folded.seconds, "times as long")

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
