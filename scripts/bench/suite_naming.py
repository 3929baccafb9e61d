"""Ten times the reloads, processes, modules, threads, event types and symbol files of a trace."""
import importlib
import re
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from figures import MEMORY_NOISE, Figure
from measure import ROOT, Bench, BenchError, Command, folded_weights

sys.path.append(str(ROOT / "tests"))
many = importlib.import_module("builders.many")  # the tests' builders have no types

GROWTH = 10
TIME = Figure("naming: time", 13)  # sorting and the processor's caches cost a little; quadratic time gives 100
MEMORY = Figure("naming: memory", 11, noise=MEMORY_NOISE)
FEW, FEW_SYMBOL_FILES = 2000, 200

# What there is much of, its builder, and the profile that has its samples.
AXES: list[tuple[str, Callable[[int], bytes], str]] = [
    ("reloads around one address", many.reloads, "wall"),
    ("nested ranges", many.nested_ranges, "wall"),
    ("processes", many.processes, "cpu"),
    ("processes that send manifests, in ETL", many.etl_processes, "cpu"),
    ("Native AOT programs", many.aot_programs, "wall"),
    ("modules", many.modules, "wall"),
    ("threads", many.threads, "wall"),
    ("event types", many.event_types, "wall"),
]


def check_names(folded: Path, count: int) -> None:
    names = set(re.findall(r"Work\d+", "\n".join(folded_weights(folded))))
    if len(names) != count:
        raise BenchError(f"{folded} has {len(names):,} of the trace's {count:,} functions")


def compare(bench: Bench, what: str, build: Callable[[int, Path], bytes], few: int, profile: str) -> None:
    """`build` gets a count, and a folder for symbol files."""
    counts = (few, few * GROWTH)
    folders = [bench.work / "naming" / str(count) for count in counts]
    shutil.rmtree(bench.work / "naming", ignore_errors=True)
    commands: list[Command] = []
    for count, folder in zip(counts, folders):
        folder.mkdir(parents=True)
        (folder / "trace").write_bytes(build(count, folder))
        commands.append([bench.binary, "convert", folder / "trace", "-p", profile, "--symbols", folder,
                         "-f", "folded", "-o", folder / "a.folded"])
    small, large = bench.side_by_side(*commands)
    for count, folder in zip(counts, folders):
        check_names(folder / "a.folded", count)
    print(f"{what}\n  {counts[0]:<14,}{small}\n  {counts[1]:<14,}{large}")
    bench.report(TIME, large.seconds / small.seconds, "times as long")
    bench.report(MEMORY, large.peak_bytes / small.peak_bytes, "times the memory")
    shutil.rmtree(bench.work / "naming")


def run(bench: Bench) -> None:
    for what, build, profile in AXES:
        compare(bench, what, lambda count, folder: build(count), FEW, profile)
    compare(bench, "symbol files in one folder", many.symbol_files, FEW_SYMBOL_FILES, "cpu")
