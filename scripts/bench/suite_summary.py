"""The summary against `convert -f folded`, on traces of many samples, of allocations, and of requests."""
import shapes
from measure import Bench

TIMES_AS_LONG = 2


def run(bench: Bench) -> None:
    for trace in (shapes.crowd(bench), shapes.allocations(bench), shapes.service(bench)):
        folded, summary = bench.side_by_side(
            [bench.binary, "convert", trace, "-f", "folded", "-o", bench.work / "summary.folded"],
            [bench.binary, "summary", trace])
        print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
        print(f"  {'convert -f folded':20}{folded}\n  {'summary':20}{summary}")
        bench.ceiling("as long as folded output", summary.seconds / folded.seconds, TIMES_AS_LONG)
