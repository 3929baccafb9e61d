"""The HTML page of a busy trace: its size, and how soon Chromium draws it, against speedscope."""
import math
import shutil
import statistics
import subprocess
from pathlib import Path

import shapes
from figures import Figure
from measure import ROOT, Bench, BenchError, execute

MEGABYTES = Figure("the size of crowd's HTML page", 10, slack=5)  # the recording varies threefold in size
SOONER = Figure("Chromium draws crowd's page", 10, higher_is_better=True)
PATIENCE_SECONDS = 120

SPEEDSCOPE = ROOT / "build/node_modules/speedscope/dist/release/index.html"
# speedscope takes the file's name as its title once it has read the file, and before it draws.
SPEEDSCOPE_IS_OPEN = "document.title.endsWith(' - speedscope')"
PAGE_IS_DRAWN = "document.body.dataset.state === 'ready'"


def seconds_to_draw(page: Path, condition: str, *chosen_file: Path) -> float:
    """Infinite if the page is not drawn within PATIENCE_SECONDS."""
    done = subprocess.run(["node", ROOT / "tests/browser/time-to-draw.js", shutil.which("chromium") or "chromium",
                           str(PATIENCE_SECONDS), page.as_uri(), condition, *chosen_file],
                          capture_output=True, text=True)
    if done.returncode != 0:
        raise BenchError(f"Chromium did not draw {page}:\n{done.stderr[-2000:]}")
    return float(done.stdout)


def check_that_speedscope_works(bench: Bench) -> None:
    """So that a large file which it never opens says something about that file."""
    small = bench.work / "small.speedscope.json"
    execute([bench.binary, "convert", bench.bundled("cpu"), "-o", small])
    if math.isinf(seconds_to_draw(SPEEDSCOPE, SPEEDSCOPE_IS_OPEN, small)):
        raise BenchError(f"speedscope did not open {small}")


def run(bench: Bench) -> None:
    execute([ROOT / "scripts/node-tools"])
    trace = shapes.crowd(bench)
    page = bench.work / "crowd.html"
    speedscope_file = bench.work / "crowd.speedscope.json"
    for output in (page, speedscope_file):
        execute([bench.binary, "convert", trace, "-o", output])

    bench.report(MEGABYTES, page.stat().st_size / 1e6, "MB as HTML")
    ours = statistics.median(seconds_to_draw(page, PAGE_IS_DRAWN) for _ in range(bench.runs))
    print(f"  {'the page':14}{ours:8.2f} s", flush=True)
    check_that_speedscope_works(bench)
    theirs = min(seconds_to_draw(SPEEDSCOPE, SPEEDSCOPE_IS_OPEN, speedscope_file), PATIENCE_SECONDS)
    outcome = "and still not open" if theirs == PATIENCE_SECONDS else "in one run"
    print(f"  {'speedscope':14}{theirs:8.2f} s, {outcome}, for {speedscope_file.stat().st_size / 1e6:.0f} MB")
    bench.report(SOONER, theirs / ours, "times sooner")
    speedscope_file.unlink()
