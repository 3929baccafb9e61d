"""The `cpu` profile from thread samples against perf, both recorded at once on the service under load."""
import re
import shutil
import subprocess
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from figures import Figure
from measure import ROOT, Bench, BenchError, execute, folded_weights

SECONDS = 15
MISPLACED = Figure("work of the service that the `cpu` estimate misplaces, against `perf`", 8, slack=2)

# The first match counts. Perf cannot walk out of a library without frame pointers, so those are known by their files.
KINDS = {
    "LINQ and JSON": r"Shop\.Catalog",
    "arithmetic": r"Shop\.Pricing",
    "compression": r"Shop\.Export|libSystem\.IO\.Compression\.Native",
    "hashing": r"Shop\.Signer|libcrypto\.",
    "regex": r"Shop\.Search|RegularExpressions|Regex\d+_",
    "exceptions": r"Shop\.Validator",
    "lock": r"Shop\.Inventory",
    "sync over async": r"Shop\.Legacy",
    "awaits": r"Shop\.Checkout",
}


def perf_runs(bench: Bench) -> bool:
    if not shutil.which("perf"):
        return False
    probe = bench.work / "probe.data"
    done = subprocess.run(["perf", "record", "-g", "--event", "cpu-clock", "--no-buildid-cache", "--output", probe,
                           "true"], capture_output=True)
    probe.unlink(missing_ok=True)
    return done.returncode == 0


def perf_samples(path: Path) -> Iterator[tuple[str, float]]:
    """The stack and milliseconds of each sample. Its first line ends in its period, in nanoseconds."""
    for sample in path.read_text(errors="replace").strip().split("\n\n"):
        heading, _, stack = sample.strip().partition("\n")
        yield stack, int(heading.split()[-1]) / 1e6


def by_kind(stacks: Iterable[tuple[str, float]]) -> Counter[str]:
    """Whole milliseconds for each of KINDS. The framework's and the runtime's own work is left out."""
    totals = dict.fromkeys(KINDS, 0.0)
    for stack, milliseconds in stacks:
        for kind, pattern in KINDS.items():
            if re.search(pattern, stack):
                totals[kind] += milliseconds
                break
    return Counter({kind: round(total) for kind, total in totals.items()})


def run(bench: Bench) -> None:
    if not perf_runs(bench):
        print("  skipped: perf is not installed, or may not record here")
        return
    trace, script, folded = (bench.work / f"service.{suffix}" for suffix in ("nettrace", "perf.txt", "folded"))
    execute([sys.executable, ROOT / "tests/programs/service/drive.py", bench.dotnet("service/Shop"), trace,
             "--perf", script, "--seconds", str(SECONDS), "--dotnet-trace", bench.dotnet("dotnet-trace")])
    execute([bench.binary, "convert", trace, "-p", "cpu", "--weight", "time", "--names", "short", "-f", "folded",
             "-o", folded])
    ours = by_kind((stack, microseconds / 1000) for stack, microseconds in folded_weights(folded).items())
    perfs = by_kind(perf_samples(script))
    if not ours.total() or not perfs["arithmetic"]:
        raise BenchError(f"the service's methods are missing from {folded} or {script}")

    print(f"{SECONDS} s of load\n  {'':18}{'perf':>18}{'tracemill':>18}")
    misplaced = 0.0
    for kind in KINDS:
        true_share, our_share = perfs[kind] / perfs.total(), ours[kind] / ours.total()
        misplaced += 100 * abs(our_share - true_share) / 2
        print(f"  {kind:18}{perfs[kind]:8} ms {true_share:6.1%}{ours[kind]:8} ms {our_share:6.1%}")
    print(f"  {ours.total() / perfs.total():.2f} times perf's total for this work")
    bench.report(MISPLACED, misplaced, "percent of the work is misplaced")
