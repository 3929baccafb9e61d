"""The harness of `make bench`: its figures against docs/performance.md, and when a run fails."""
import contextlib
import importlib
import io
import sys
import unittest
from pathlib import Path

SUITES = Path(__file__).resolve().parents[2] / "scripts" / "bench"
sys.path.append(str(SUITES))
figures, measure = map(importlib.import_module, ("figures", "measure"))


def declared_figures():
    for path in sorted(SUITES.glob("suite_*.py")):
        for constant in vars(importlib.import_module(path.stem)).values():
            values = constant.values() if isinstance(constant, dict) else [constant]
            yield from (value for value in values if isinstance(value, figures.Figure))


class Figures(unittest.TestCase):
    rows = figures.documented_rows(measure.RESULTS_PAGE.read_text())

    def test_each_figure_has_one_row_with_its_target_and_each_row_a_figure(self):
        self.maxDiff = None
        self.assertCountEqual([(figure.name, figure.target) for figure in declared_figures()],
                              [(name, row.target) for name, row in self.rows.items()])

    def test_a_row_gives_the_first_number_of_its_result_and_target(self):
        page = ("| trace | size |\n|---|---|\n| a | 3 MB |\n\n"
                "| work | time | result | target |\n|---|---|---|---|\n"
                "| a | 9 s | over 1,300.5, in 3 runs | at least 10, **missed** |\n| b | | 0.4% | |\n")
        self.assertEqual(figures.documented_rows(page), {"a": figures.Row(1300.5, 10), "b": figures.Row(0.4, None)})
        for line in ("| a | | 1 | 2 |\n", "| c | | unknown | 2 |\n"):
            self.assertRaisesRegex(ValueError, "must have one row", figures.documented_rows, page + line)

    def report(self, times_the_result, target_times_the_result, **kind):
        """What is printed, and whether the run fails."""
        result = self.rows["crowd"].result
        bench = measure.Bench(Path("tracemill"), Path("work"), 1)
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            bench.report(figures.Figure("crowd", result * target_times_the_result, **kind), result * times_the_result,
                         "times")
        return printed.getvalue(), bool(bench.regressions)

    def test_a_missed_target_alone_does_not_fail(self):
        for printed, failed in (self.report(1.4, 0.5), self.report(0.7, 2, higher_is_better=True)):
            self.assertIn(": missed; documented", printed)
            self.assertFalse(failed)

    def test_a_clearly_worse_figure_fails_though_it_meets_its_target(self):
        for printed, failed in (self.report(1.6, 2), self.report(0.6, 0.5, higher_is_better=True),
                                self.report(1.3, 2, noise=figures.MEMORY_NOISE)):
            self.assertRegex(printed, ": met; documented .*: WORSE")
            self.assertTrue(failed)

    def test_a_figure_without_a_row_is_an_error(self):
        bench = measure.Bench(Path("tracemill"), Path("work"), 1)
        self.assertRaisesRegex(measure.BenchError, "has no row", bench.report, figures.Figure("unknown", 1), 1, "times")
