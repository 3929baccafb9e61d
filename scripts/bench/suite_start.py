"""What it costs to start the program: `--version` against `true`."""
import dataclasses

from figures import Figure
from measure import Bench

RUNS = 200  # the difference is smaller than the noise of a few runs
LONGER = Figure("`--version`, beyond the time of `true`", 2, slack=1)


def run(bench: Bench) -> None:
    ours, nothing = dataclasses.replace(bench, runs=RUNS).side_by_side([bench.binary, "--version"], ["true"])
    print(f"{RUNS} runs")
    for name, cost in (("--version", ours), ("true", nothing)):
        print(f"  {name:14}{1000 * cost.seconds:8.2f} ms")
    bench.report(LONGER, 1000 * (ours.seconds - nothing.seconds), "ms longer")
