"""The summary against `convert -f folded`, on traces of many samples, of allocations, and of requests."""
import shapes
from figures import Figure
from measure import Bench

AGAINST_FOLDED = {shape: Figure(f"the summary of {shape.__name__}", 2)
                  for shape in (shapes.crowd, shapes.allocations, shapes.service)}


def run(bench: Bench) -> None:
    for shape, figure in AGAINST_FOLDED.items():
        trace = shape(bench)
        folded, summary = bench.side_by_side(
            [bench.binary, "convert", trace, "-f", "folded", "-o", bench.work / "summary.folded"],
            [bench.binary, "summary", trace])
        print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
        print(f"  {'convert -f folded':20}{folded}\n  {'summary':20}{summary}")
        bench.report(figure, summary.seconds / folded.seconds, "times as long")
