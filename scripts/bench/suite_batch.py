"""batch on one core and two, and against dotnet-trace and --baseline; a rerun; merge; the cost of a trace."""
import dataclasses
import os
import resource
import shutil
import statistics
import struct
import subprocess
from collections import Counter
from pathlib import Path

import shapes
from figures import Figure
from measure import ROOT, Bench, BenchError, Command, execute

ON_TWO = Figure("400 traces to pprof with `-j2`", 1.7, higher_is_better=True)
AGAINST_DOTNET_TRACE = Figure("50 traces to speedscope, two at a time", 50, higher_is_better=True)
AGAINST_PPROF = Figure("merging 400 pprof files", 1, higher_is_better=True)
READ_AGAIN = Figure("traces that a second `batch` reads again", 0)
TIMES_THE_BASELINE = 1.1
FEW, MANY = 50, 400
SAMPLED = ("cpu", "async", "dynamic", "names")  # the bundled traces that have thread samples and lost no events


def copy_as_another_recording(trace: Path, copy: Path, number: int) -> None:
    """Moves the start of a nettrace to that second of its day, since a batch counts true copies once."""
    shutil.copyfile(trace, copy)
    with copy.open("r+b") as file:
        is_version_6 = file.read(12) == b"Nettrace\0\0\0\0"
        file.seek(32 if is_version_6 else 61)  # the hour of the start time in the header
        file.write(struct.pack("<3H", number // 3600, number // 60 % 60, number % 60))


def folder_of(bench: Bench, name: str, traces: list[Path], count: int) -> Path:
    folder = bench.work / "batch" / name
    folder.mkdir(parents=True)
    for number in range(count):
        trace = traces[number % len(traces)]
        copy_as_another_recording(trace, folder / f"{number}-{trace.name}", number)
    return folder


def batch(bench: Bench, folder: Path, *options: str) -> Command:
    """A second run would find nothing to do, so each gets a new folder."""
    outputs = folder.with_suffix(".out")
    outputs.mkdir(exist_ok=True)
    return ["sh", "-c", 'exec "$@" -o "$(mktemp -d -p "$0")"', outputs, bench.binary, "batch", folder, *options]


def compare_jobs(bench: Bench, folder: Path) -> None:
    if len(os.sched_getaffinity(0)) < 2:
        print("-j2 against -j1: skipped, since there is one core")
        return
    one, two = bench.side_by_side(batch(bench, folder, "-j1"), batch(bench, folder, "-j2"))
    print(f"{MANY} traces to pprof\n  {'-j1':14}{one}\n  {'-j2':14}{two}")
    bench.report(ON_TWO, one.seconds / two.seconds, "times faster")


def compare_baseline(bench: Bench, folder: Path) -> None:
    if not bench.baseline:
        print("against an earlier build: skipped, since there is no --baseline")
        return
    earlier = dataclasses.replace(bench, binary=bench.baseline)
    for options in (["-f", "pprof"], ["-f", "pprof,gc-csv", "--merge"]):
        ours, theirs = bench.side_by_side(batch(bench, folder, *options), batch(earlier, folder, *options))
        print(f"{MANY} traces with {' '.join(options)}\n  {'tracemill':14}{ours}\n  {'baseline':14}{theirs}")
        ratio = ours.seconds / theirs.seconds
        print(f"  {ratio:.2f} times as long (at most {TIMES_THE_BASELINE})")
        if ratio > TIMES_THE_BASELINE:
            bench.regressions.append(f"batch {' '.join(options)}: {ratio:.2f} times as long as the baseline")


def count_traces_read(folder: Path, command: Command) -> int:
    """Linux renews a time of access that is older than the file, unless it is mounted with noatime."""
    for path in folder.iterdir():
        os.utime(path, ns=(0, path.stat().st_mtime_ns))
    execute(command)
    return sum(path.stat().st_atime_ns != 0 for path in folder.iterdir())


def check_rerun(bench: Bench, folder: Path) -> None:
    command: Command = [bench.binary, "batch", folder, "-o", folder.with_suffix(".again")]
    if count_traces_read(folder, command) != MANY:
        print("a rerun with nothing to do: skipped, since this file system keeps no times of access")
        return
    read = count_traces_read(folder, command)
    print(f"a rerun with nothing to do\n  {'tracemill':14}{bench.side_by_side(command)[0]}")
    bench.report(READ_AGAIN, read, f"of {MANY} traces read")


def compare_dotnet_trace(bench: Bench, folder: Path) -> None:
    peer = 'find "$1" -name "*.nettrace" -print0 | xargs -0 -P2 -I {} "$0" convert {} --format Speedscope -o "$2"{}'
    written = folder.with_suffix(".peer")
    mirror = Path(f"{written}{folder}")
    mirror.mkdir(parents=True)
    ours, theirs = bench.side_by_side(batch(bench, folder, "-j2", "-f", "speedscope"),
                                      ["sh", "-c", peer, bench.dotnet("dotnet-trace"), folder, written])
    # dotnet-trace can fail with a status of 0.
    for outputs in (mirror, *folder.with_suffix(".out").iterdir()):
        if len(list(outputs.glob("*.speedscope.json"))) != FEW:
            raise BenchError(f"{outputs} does not hold {FEW} speedscope files")
    print(f"{FEW} traces to speedscope, two at a time\n  {'tracemill':14}{ours}\n  {'dotnet-trace':14}{theirs}")
    bench.report(AGAINST_DOTNET_TRACE, theirs.seconds / ours.seconds, "times faster")


def totals(pprof: str, profile: Path, sample_type: str) -> Counter[tuple[str, str, str]]:
    """Each function with its own and its inclusive total, unrounded, as Go's pprof reads them."""
    table = subprocess.run([pprof, "-top", "-symbolize=none", "-nodefraction=0", "-unit=ns",
                            f"-sample_index={sample_type}", profile], capture_output=True, text=True).stdout
    rows = [line.split(None, 5) for line in table.partition("cum%\n")[2].splitlines()]
    return Counter((row[5], row[0], row[3]) for row in rows)


def compare_merge(bench: Bench, folder: Path) -> None:
    if not shutil.which("go"):
        print("merge against go tool pprof: skipped, since Go is not installed")
        return
    # The program itself, so that the time of the `go` command is not counted against it.
    pprof = subprocess.check_output(["go", "tool", "-n", "pprof"], text=True).strip()
    parts, merged, peer = (folder.with_suffix(suffix) for suffix in (".parts", ".pb.gz", ".go.pb.gz"))
    execute([bench.binary, "batch", folder, "-p", "wall", "-o", parts])
    files = sorted(parts.glob("*.pb.gz"))
    ours, theirs = bench.side_by_side([bench.binary, "merge", *files, "-o", merged],
                                      [pprof, "-proto", "-symbolize=none", "-output", peer, *files])
    print(f"merging {len(files)} pprof files\n  {'tracemill':14}{ours}\n  {'go tool pprof':14}{theirs}")
    # The traces differ in their sampling rates, so tracemill adds up only their time.
    expected = totals(pprof, peer, "wall")
    if not expected or totals(pprof, merged, "wall") != expected:
        raise BenchError(f"{merged} and {peer} differ in their wall time")
    print(f"  the totals of all {len(expected)} functions agree")
    bench.report(AGAINST_PPROF, theirs.seconds / ours.seconds, "times faster")


def processor_seconds(command: Command) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    execute(command)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def report_cost(bench: Bench, folder: Path) -> None:
    sizes = [path.stat().st_size / 1e6 for path in folder.iterdir()]
    command = batch(bench, folder, "-f", "pprof,gc-csv", "--merge")
    ms = 1000 * statistics.median(processor_seconds(command) for _ in range(bench.runs))
    print(f"  {len(sizes):4} traces of {statistics.mean(sizes):5.1f} MB: "
          f"{ms / len(sizes):7.1f} ms a trace, {ms / sum(sizes):5.2f} ms a MB")


def run(bench: Bench) -> None:
    shutil.rmtree(bench.work / "batch", ignore_errors=True)
    every = [bench.bundled(path.name.partition(".")[0]) for path in sorted(ROOT.glob("testdata/*.nettrace.zst"))]
    sampled = [path for path in every if path.stem in SAMPLED]
    many = folder_of(bench, "many", sampled, MANY)
    compare_jobs(bench, many)
    compare_baseline(bench, many)
    check_rerun(bench, many)
    compare_dotnet_trace(bench, folder_of(bench, "few", sampled, FEW))
    compare_merge(bench, many)
    print("processor time, user and system, of batch -f pprof,gc-csv --merge")
    report_cost(bench, folder_of(bench, "every", every, 10 * len(every)))
    report_cost(bench, folder_of(bench, "crowd", [shapes.crowd(bench)], 4))
    shutil.rmtree(bench.work / "batch")
