"""`requests` against `convert -f folded`, on a recording of the service with the events of requests and awaits."""
import shapes
from figures import Figure
from measure import Bench

AGAINST_FOLDED = Figure("`requests` on service", 2)


def run(bench: Bench) -> None:
    bench.against_folded(AGAINST_FOLDED, "requests", shapes.service(bench))
