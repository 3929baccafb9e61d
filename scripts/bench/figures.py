"""The figures that the suites measure, and the results that docs/performance.md gives for them."""
import re
from dataclasses import dataclass

# How many times worse than its documented result a figure may be by chance.
TIME_NOISE, MEMORY_NOISE = 1.5, 1.2

NUMBER = re.compile(r"-?\d[\d,]*(\.\d+)?")
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


@dataclass(frozen=True)
class Figure:
    """A number that should stay low, unless `higher_is_better`. Its name is the first cell of its row in the page."""

    name: str
    target: float | None
    higher_is_better: bool = False
    noise: float = TIME_NOISE
    slack: float = 0  # allowed on top of the noise, for a figure near zero

    def is_within(self, value: float, bound: float) -> bool:
        return value >= bound if self.higher_is_better else value <= bound

    def is_clearly_worse(self, value: float, documented: float) -> bool:
        worst = documented / self.noise - self.slack if self.higher_is_better else documented * self.noise + self.slack
        return not self.is_within(value, worst)

    def verdict(self, value: float) -> str:
        if self.target is None:
            return "no target"
        bound = "at least" if self.higher_is_better else "at most"
        return f"target {bound} {self.target:g}: {'met' if self.is_within(value, self.target) else 'missed'}"


@dataclass(frozen=True)
class Row:
    result: float
    target: float | None


def first_number(cell: str) -> float | None:
    found = NUMBER.search(cell)
    return float(found[0].replace(",", "")) if found else None


def documented_rows(page: str) -> dict[str, Row]:
    """The rows of the Markdown tables that have the columns `result` and `target`, by their first cells."""
    rows: dict[str, Row] = {}
    for table in TABLE.findall(page):
        heading, _, *lines = ([cell.strip() for cell in line.strip("|").split("|")] for line in table.splitlines())
        if not {"result", "target"} <= set(heading):
            continue
        for line in lines:
            name, cells = line[0], dict(zip(heading, line))
            result = first_number(cells.get("result", ""))
            if result is None or name in rows:
                raise ValueError(f'"{name}" must have one row, with a number as its result')
            rows[name] = Row(result, first_number(cells.get("target", "")))
    return rows
