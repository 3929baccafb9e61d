"""Watching the real workload: how late a collection's line comes, and memory over a million events."""
import json
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime

from figures import MEMORY_NOISE, Figure
from measure import Bench, measure

MANY_EVENTS = "Microsoft-Windows-DotNETRuntime:0x1:5,Microsoft-DotNETCore-SampleProfiler"
DELAY = Figure("the latest line of `watch`, after its collection", 1)
MEMORY = Figure("memory of `watch` for 50 seconds of events, against 5", 1.2, noise=MEMORY_NOISE)


@contextmanager
def workload(bench: Bench, scenario: str) -> Iterator[str]:
    with subprocess.Popen([bench.dotnet("Workload"), scenario, "300"]) as process:
        try:
            time.sleep(1)
            yield str(process.pid)
        finally:
            process.terminate()


def delay_of(line: str) -> float:
    row = json.loads(line)
    start = datetime.fromisoformat(row["start_utc"].replace("Z", "+00:00")).timestamp()
    return float(time.time() - start - row["duration_ms"] / 1000)


def run(bench: Bench) -> None:
    with workload(bench, "gc") as pid:
        with subprocess.Popen([bench.binary, "watch", pid, "-q", "--json", "--duration", "5s"], stdout=subprocess.PIPE,
                              text=True) as watch:
            delays = [delay_of(line) for line in watch.stdout or ()]
    print(f"{len(delays)} collections")
    bench.report(DELAY, max(delays), "s from a collection to its line, at worst")
    peaks = []
    with workload(bench, "crowd") as pid:
        for seconds in (5, 50):
            lines = bench.work / "watch.txt"
            cost = measure([bench.binary, "watch", pid, "--events", "--providers", MANY_EVENTS, "--duration",
                            f"{seconds}s", "-o", lines])
            with lines.open("rb") as text:
                print(f"{sum(1 for _ in text):9} events {cost}")
            lines.unlink()
            peaks.append(cost.peak_bytes)
    bench.report(MEMORY, peaks[1] / peaks[0], "times the memory")
