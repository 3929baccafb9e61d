"""tracemill against `dotnet-trace convert`, both writing speedscope files."""
from pathlib import Path

import shapes
from figures import Figure
from measure import Bench, BenchError

FASTER = {name: Figure(f"{name} to speedscope", target, higher_is_better=True)
          for name, target in (("cpu", 20), ("service", 20), ("crowd", 50))}
LESS_MEMORY = {name: Figure(f"{name} to speedscope: memory", target, higher_is_better=True)
               for name, target in (("cpu", 4), ("service", 4), ("crowd", 10))}


def compare(bench: Bench, shape: str, trace: Path) -> None:
    outputs = [bench.work / f"{name}.speedscope.json" for name in ("tracemill", "dotnet-trace")]
    for output in outputs:
        output.unlink(missing_ok=True)
    costs = bench.side_by_side(
        [bench.binary, "convert", trace, "--format", "speedscope", "-o", outputs[0]],
        [bench.dotnet("dotnet-trace"), "convert", trace, "--format", "Speedscope", "-o", bench.work / "dotnet-trace"])

    print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
    for name, cost, output in zip(("tracemill", "dotnet-trace"), costs, outputs):
        # dotnet-trace can fail with a status of 0.
        if not output.exists():
            raise BenchError(f"{name} wrote no {output}")
        print(f"  {name:14}{cost}, wrote {output.stat().st_size / 1e6:.2f} MB")
        output.unlink()
    ours, theirs = costs
    bench.report(FASTER[shape], theirs.seconds / ours.seconds, "times faster")
    bench.report(LESS_MEMORY[shape], theirs.peak_bytes / ours.peak_bytes, "times less memory")


def run(bench: Bench) -> None:
    compare(bench, "cpu", bench.bundled("cpu"))
    compare(bench, "service", shapes.service(bench))
    compare(bench, "crowd", shapes.crowd(bench))
