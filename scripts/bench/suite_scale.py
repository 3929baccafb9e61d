"""Ten times the events, a trace of over 4 GB through a pipe, and ten times the inputs of a batch."""
import shutil
from pathlib import Path

import big_samples
from figures import MEMORY_NOISE, Figure
from measure import Bench, BenchError, Command, execute, folded_weights, measure
from suite_batch import SAMPLED, batch, folder_of

TIME = Figure("scale: time", 11)
MEMORY = Figure("scale: memory", 1.2, noise=MEMORY_NOISE)
HUGE_PEAK_MB = Figure("the memory for a generated trace of 4.5 GB, through a pipe", None, noise=MEMORY_NOISE)
ROUNDS = (400, 4000)
HUGE_BYTES = 2**32
INPUTS = (100, 1000)


def convert(bench: Bench, trace: str | Path, form: str, output: Path) -> Command:
    return [bench.binary, "convert", trace, "--strict", "-p", "wall", "--names", "short", "-f", form, "-o", output]


def check_totals(folded: Path, rounds: int) -> None:
    found, expected = folded_weights(folded), big_samples.expected_weights(rounds)
    if found != expected:
        raise BenchError(f"{folded} differs from the trace's stacks: it has {sum(found.values()):,} samples in "
                         f"{len(found)}, and the trace {sum(expected.values()):,} in {len(expected)}")


def generated(folder: Path, rounds: int) -> Path:
    path = folder / f"{rounds}.nettrace"
    with path.open("wb") as file:
        file.writelines(big_samples.chunks(rounds))
    return path


def more_events(bench: Bench, folder: Path) -> None:
    traces = [generated(folder, rounds) for rounds in ROUNDS]
    for form, suffix in (("pprof", ".pb.gz"), ("folded", ".folded")):
        few, many = bench.side_by_side(*(convert(bench, trace, form, trace.with_suffix(suffix)) for trace in traces))
        print(f"ten times the samples, to {form}")
        for rounds, trace, cost in zip(ROUNDS, traces, (few, many)):
            folded = trace.with_suffix(".folded")
            if form == "pprof":
                execute([bench.binary, "merge", trace.with_suffix(suffix), "--weight", "count", "-f", "folded",
                         "-o", folded])
            check_totals(folded, rounds)
            print(f"  {trace.stat().st_size / 1e6:7.1f} MB    {cost}")
        bench.report(TIME, many.seconds / few.seconds, "times as long")
        bench.report(MEMORY, many.peak_bytes / few.peak_bytes, "times the memory")


def huge_trace(bench: Bench, folder: Path) -> None:
    """Runs once. The time includes that of generating the stream."""
    one, two = (sum(map(len, big_samples.chunks(rounds))) for rounds in (1, 2))
    rounds = HUGE_BYTES // (two - one) * 21 // 20
    size = sum(map(len, big_samples.chunks(rounds)))
    output = folder / "huge.folded"
    cost = measure(convert(bench, "-", "folded", output), big_samples.chunks(rounds))
    check_totals(output, rounds)
    print(f"through a pipe, to folded\n  {'tracemill':14}{cost}")
    print(f"  {size / 1e9:.2f} GB, with all {sum(folded_weights(output).values()):,} samples in their stacks")
    bench.report(HUGE_PEAK_MB, cost.peak_bytes / 1e6, "MB at the peak")


def more_inputs(bench: Bench) -> None:
    traces = [bench.bundled(name) for name in SAMPLED]
    few, many = bench.side_by_side(
        *(batch(bench, folder_of(bench, str(count), traces, count), "--merge") for count in INPUTS))
    print("batch --merge, with the memory of its largest process")
    for count, cost in zip(INPUTS, (few, many)):
        print(f"  {count:5,} inputs  {cost}")
    bench.report(MEMORY, many.peak_bytes / few.peak_bytes, "times the memory")


def run(bench: Bench) -> None:
    folder = bench.work / "batch"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    more_events(bench, folder)
    huge_trace(bench, folder)
    more_inputs(bench)
    shutil.rmtree(folder)
