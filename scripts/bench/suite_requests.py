"""`requests` against `convert -f folded`, on a recording of the service with the events of requests and awaits."""
import shapes
from figures import Figure
from measure import Bench

AGAINST_FOLDED = Figure("`requests` on service", 2)


def run(bench: Bench) -> None:
    trace = shapes.service(bench)
    folded, requests = bench.side_by_side(
        [bench.binary, "convert", trace, "-f", "folded", "-o", bench.work / "requests.folded"],
        [bench.binary, "requests", trace])
    print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
    print(f"  {'convert -f folded':20}{folded}\n  {'requests':20}{requests}")
    bench.report(AGAINST_FOLDED, requests.seconds / folded.seconds, "times as long")
