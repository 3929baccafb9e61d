"""Reports and formats on generated traces of ten times the size, along one axis at a time."""
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import growth_traces
from figures import MEMORY_NOISE, Figure
from measure import Bench, Command

GROWTH = 10
# The larger run misses the processor's caches more often; quadratic time would give up to 100.
TIME = Figure("growth: time", 20)
IN_STEP = Figure("growth: memory", 11, noise=MEMORY_NOISE)
FLAT = Figure("growth: memory for events and requests, on the same stacks", 1.2, noise=MEMORY_NOISE)
PAGE = "convert -f html"


@dataclass(frozen=True)
class Axis:
    generate: Callable[[int], bytes]
    few: int
    commands: tuple[str, ...]
    memory: Figure = IN_STEP


AXES = (
    Axis(growth_traces.processes, 1000, ("gc", "gc --by process", "convert -f chromium", PAGE)),
    Axis(growth_traces.threads, 3000, ("threads", "convert -f speedscope", "convert -f firefox")),
    Axis(growth_traces.functions, 2000, ("top", "tree --callers --min-percent 0", "convert -f pprof")),
    Axis(growth_traces.depth, 1500, ("tree", "tree --json", "convert -f folded")),
    Axis(growth_traces.collections, 3000, ("gc", "timeline", "suspensions")),
    Axis(growth_traces.types, 2000, ("top -p alloc", "top -p exceptions")),
    Axis(growth_traces.routes, 1000, ("requests", PAGE)),
    Axis(growth_traces.snapshots, 1000, ("heap", "top -p retained")),
    Axis(growth_traces.waiters, 2000, ("top -p lock-holders", "top -p contention", "summary", PAGE)),
    Axis(growth_traces.events, 40_000, ("gc", "info"), memory=FLAT),
    Axis(growth_traces.requests, 6000, ("requests", "top -p contention --by request", "top -p live --by request"),
         memory=FLAT),
)


def check_axis(bench: Bench, folder: Path, axis: Axis) -> None:
    counts = (axis.few, axis.few * GROWTH)
    traces = [folder / f"{count}.nettrace" for count in counts]
    for count, trace in zip(counts, traces):
        trace.write_bytes(axis.generate(count))
    for words in axis.commands:
        commands: list[Command] = [[bench.binary, *words.split(), trace, "--strict", "-o", folder / "output"]
                                   for trace in traces]
        few, many = bench.side_by_side(*commands)
        print(f"{axis.generate.__name__}: {words}\n  {counts[0]:<14,}{few}\n  {counts[1]:<14,}{many}")
        bench.report(TIME, many.seconds / few.seconds, "times as long")
        bench.report(axis.memory, many.peak_bytes / few.peak_bytes, "times the memory")


def run(bench: Bench) -> None:
    folder = bench.work / "growth"
    folder.mkdir(exist_ok=True)
    for axis in AXES:
        check_axis(bench, folder, axis)
    shutil.rmtree(folder)
