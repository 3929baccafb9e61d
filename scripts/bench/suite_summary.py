"""The summary against `convert -f folded`, on traces of many samples, of allocations, and of requests."""
import shapes
from figures import Figure
from measure import Bench

AGAINST_FOLDED = {shape: Figure(f"the summary of {shape.__name__}", 2)
                  for shape in (shapes.crowd, shapes.allocations, shapes.service)}


def run(bench: Bench) -> None:
    for shape, figure in AGAINST_FOLDED.items():
        bench.against_folded(figure, "summary", shape(bench))
