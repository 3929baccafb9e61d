"""What the benchmark suites share: the tools, the traces, and measuring commands side by side."""
import os
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DOTNET_DIR = Path(os.environ.get("TRACEMILL_DOTNET_DIR", ROOT / "build/dotnet")).resolve()

Command = Sequence[str | Path]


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


def measure(command: Command) -> Cost:
    """Wall time and peak resident memory of one run.

    GNU time starts the command, because Linux counts the memory of the forking process in a child's peak,
    and Python's is larger than that of a small conversion.
    """
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        execute(["time", "--format", "%M", "--output", report.name, *command])
        return Cost(time.perf_counter() - start, int(report.read()) * 1024)


@dataclass
class Bench:
    """Given to each suite's `run`."""

    binary: Path
    work: Path
    runs: int
    missed: int = 0

    def side_by_side(self, *commands: Command) -> list[Cost]:
        """Runs the commands in turns, so that they meet the same load. Gives each one's median time and top memory."""
        rounds = [[measure(command) for command in commands] for _ in range(self.runs)]
        return [Cost(statistics.median(cost.seconds for cost in costs), max(cost.peak_bytes for cost in costs))
                for costs in zip(*rounds)]

    def target(self, what: str, ratio: float, at_least: float) -> None:
        """Prints a ratio beside its target. A miss fails the run."""
        self.limit(f"{ratio:.1f} times {what}", f"{at_least:g}", ratio >= at_least)

    def limit(self, figure: str, target: str, met: bool) -> None:
        """Prints any figure beside its target. A miss fails the run."""
        self.missed += not met
        print(f"  {figure} (target {target}: {'met' if met else 'MISSED'})")

    def dotnet(self, program: str) -> Path:
        """The path of Workload, Reference, dotnet-trace or dotnet-gcdump, which is built if need be."""
        execute([ROOT / "scripts/dotnet-tools"])
        path = DOTNET_DIR / program
        return path if path.is_file() else DOTNET_DIR / program.lower() / program

    def bundled(self, name: str) -> Path:
        """One of testdata's traces, uncompressed."""
        path = self.work / f"{name}.nettrace"
        execute(["zstd", "--decompress", "--force", ROOT / f"testdata/{name}.nettrace.zst", "-o", path])
        return path

    def recorded(self, scenario: str, seconds: int, *options: str) -> Path:
        """SCENARIO.nettrace in the work folder, recorded once, with these options of `dotnet-trace collect`."""
        path = self.work / f"{scenario}.nettrace"
        if not path.exists():
            print(f"recording {seconds} s of {scenario} into {path}")
            partial = path.with_suffix(".partial.nettrace")
            execute([self.dotnet("dotnet-trace"), "collect", *options, "--output", partial,
                     "--", self.dotnet("Workload"), scenario, str(seconds)])
            partial.rename(path)
        return path
