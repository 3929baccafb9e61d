"""perf.data and its text to folded stacks, against `perf script` and FlameGraph's stackcollapse-perf.pl."""
import shutil
import subprocess
from pathlib import Path

from figures import MEMORY_NOISE, Figure
from measure import ROOT, Bench, BenchError, Command, execute, folded_weights

LEAST_SAMPLES = 500_000
PERIOD_NANOSECONDS = 50_000
LONG_MILLISECONDS = 30_000
SHORT_MILLISECONDS = LONG_MILLISECONDS // 5
AGAINST_PIPELINE = Figure("a `perf.data` of 121 MB to folded stacks", 20, higher_is_better=True)
AGAINST_SCRIPT = Figure("its text of 703 MB to folded stacks", 10, higher_is_better=True)
MEMORY = Figure("memory for `perf.data` and its text, against a fifth of the samples", 1.25, noise=MEMORY_NOISE)

RECORD: Command = ["perf", "record", "--quiet", "--no-buildid-cache", "--event", "cpu-clock:u", "-g",
                   "--user-callchains", "--count", str(PERIOD_NANOSECONDS)]


def may_record(bench: Bench) -> bool:
    probe = bench.work / "probe.data"
    done = subprocess.run([*RECORD, "--output", probe, "true"], capture_output=True)
    probe.unlink(missing_ok=True)
    return done.returncode == 0


def recorded(bench: Bench, milliseconds: int) -> tuple[Path, Path]:
    """A perf.data and its text, made once. The program walks the same stacks however long it runs."""
    program, data, text = (bench.work / name for name in ("stages", f"perf-{milliseconds}.data",
                                                          f"perf-{milliseconds}.txt"))
    if not program.exists():
        execute(["cc", "-D_GNU_SOURCE", "-O1", "-fno-omit-frame-pointer", "-pthread", "-Wl,--build-id",
                 ROOT / "tests/programs/stages/stages.c", "-o", program])
    if not text.exists():
        print(f"recording {milliseconds / 1000:g} s of stages into {data}")
        execute([*RECORD, "--output", data, program, str(milliseconds), "tree"])
        execute(["sh", "-c", 'perf script --input "$0" >"$1.partial" && mv "$1.partial" "$1"', data, text])
    return data, text


def to_folded(bench: Bench, recording: Path) -> Command:
    return [bench.binary, "convert", recording, "-f", "folded", "-o", bench.work / "perf.folded"]


def check_memory(bench: Bench, long: Path, short: Path) -> None:
    short_cost, long_cost = bench.side_by_side(to_folded(bench, short), to_folded(bench, long))
    samples = sum(folded_weights(bench.work / "perf.folded").values())
    print(f"{long.name}, {long.stat().st_size / 1e6:.1f} MB, {samples:,} samples")
    if samples < LEAST_SAMPLES:
        raise BenchError(f"{long} has fewer than {LEAST_SAMPLES:,} samples; is kernel.perf_event_max_sample_rate low?")
    print(f"  {'tracemill':24}{long_cost}\n  {'a fifth of the samples':24}{short_cost}")
    bench.report(MEMORY, long_cost.peak_bytes / short_cost.peak_bytes, "times the memory")


def check_speed(bench: Bench, recording: Path, pipeline: str, figure: Figure) -> None:
    """The pipeline is a shell command that reads the file "$0"."""
    output = bench.work / "perf-peer.folded"
    ours, theirs = bench.side_by_side(to_folded(bench, recording),
                                      ["sh", "-c", f'{pipeline} >"$1"', recording, output])
    samples = sum(folded_weights(bench.work / "perf.folded").values())
    # Versions of the script differ in whether they add up samples or their periods.
    if sum(folded_weights(output).values()) not in (samples, samples * PERIOD_NANOSECONDS):
        raise BenchError(f"{output} does not have tracemill's {samples:,} samples")
    print(f"{recording.name}\n  {'tracemill':24}{ours}\n  {'peer':24}{theirs}")
    bench.report(figure, theirs.seconds / ours.seconds, f"times faster than {pipeline}")


def run(bench: Bench) -> None:
    if not may_record(bench):
        print("  skipped: perf may not record here")
        return
    data, text = recorded(bench, LONG_MILLISECONDS)
    short_data, short_text = recorded(bench, SHORT_MILLISECONDS)
    check_memory(bench, data, short_data)
    check_memory(bench, text, short_text)
    if not shutil.which("stackcollapse-perf.pl"):
        print("  skipped the speed: FlameGraph's stackcollapse-perf.pl is not on PATH")
        return
    check_speed(bench, data, 'perf script --input "$0" | stackcollapse-perf.pl', AGAINST_PIPELINE)
    check_speed(bench, text, 'stackcollapse-perf.pl "$0"', AGAINST_SCRIPT)
