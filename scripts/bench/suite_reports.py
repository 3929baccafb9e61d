"""Each report against `convert -f folded` on the large trace."""
import shapes
from figures import Figure
from measure import Bench, Command

THREADS = Figure("`threads` on crowd", 2)
OTHERS = Figure("the slowest of 13 other reports on crowd", 2)
REPORTS = ("top", "top --own Shop --focus Shop --stacks", "top --repair-stacks --hide System", "tree", "tree --callers",
           "lines --focus Burn", "samples", "threads", "timeline", "info", "report topN", "gc", "suspensions", "events")


def run(bench: Bench) -> None:
    trace = shapes.crowd(bench)
    commands: list[Command] = [[bench.binary, name, trace, *options] for name, *options in map(str.split, REPORTS)]
    baseline, *costs = bench.side_by_side(
        [bench.binary, "convert", trace, "-f", "folded", "-o", bench.work / "reports.folded"], *commands)
    print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB\n  {'convert -f folded':38}{baseline}")
    for report, cost in zip(REPORTS, costs):
        print(f"  {report:38}{cost}")
        bench.report(THREADS if report == "threads" else OTHERS, cost.seconds / baseline.seconds, "times as long")
