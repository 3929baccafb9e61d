"""building the index of a batch, and trend over it, against merging its profiles.

TRACEMILL_BENCH_PROFILES sets the number of profiles.
"""
import json
import os
import shutil
from pathlib import Path
from typing import Any

from figures import Figure
from measure import Bench, Command, execute

PROFILES = int(os.environ.get("TRACEMILL_BENCH_PROFILES", "10000"))
HOSTS, DAYS = 10, 28
BUILDING = Figure("building the index of 10,000 profiles, against merging them", 2)
TREND = Figure("`trend` over that index, against merging the profiles", 0.1)


def another_recording(folder: Path, entry: dict[str, Any], number: int) -> dict[str, Any]:
    """A line of the manifest whose stored files are links to those of `entry`, and which is no copy of it."""
    name = f"t{number}"
    parts = [f".parts/{name}.{Path(path).name}" for path in entry["part_paths"]]
    for path, link in zip(entry["part_paths"], parts):
        os.link(folder / path, folder / link)
    size, ending, _, marks = entry["fingerprint"].split("-")
    return {key: value for key, value in entry.items() if key != "check"} | {
        "name": name, "file": name, "outputs": [], "part_paths": parts, "merge_names": [], "merge_paths": [],
        "fingerprint": f"{size}-{ending}-{number:016x}-{marks}", "labels": {"host": f"h{number % HOSTS}"},
        "start_utc": f"2026-03-{1 + number // HOSTS % DAYS:02}T00:00:00.000000Z"}


def run(bench: Bench) -> None:
    folder = bench.work / "index"
    shutil.rmtree(folder, ignore_errors=True)
    execute([bench.binary, "batch", bench.bundled("service"), "-p", "wall", "-o", folder])
    manifest = folder / "manifest.jsonl"
    entry = json.loads(manifest.read_text())
    with manifest.open("w") as lines:
        for number in range(PROFILES):
            print(json.dumps(another_recording(folder, entry, number)), file=lines)
    listing = folder / "profiles.txt"
    profile = Path(entry["part_paths"][entry["part_names"].index("wall")]).name
    listing.write_text("".join(f"{path}\n" for path in folder.glob(f".parts/t*.{profile}")))
    build: Command = ["sh", "-c", 'rm -f "$1/.index.sqlite"; exec "$0" query "$1" "select 1"', bench.binary, folder]
    merging, building, trend = bench.side_by_side(
        [bench.binary, "merge", "--files-from", listing, "-o", folder / "all.pb.gz"], build,
        [bench.binary, "trend", folder, "--by", "host", "--every", "1d"])
    print(f"{PROFILES} profiles of a service\n  {'merge':8}{merging}\n  {'index':8}{building}\n  {'trend':8}{trend}")
    bench.report(BUILDING, building.seconds / merging.seconds, "times the time of merging, to build the index")
    bench.report(TREND, trend.seconds / merging.seconds, "times the time of merging, for trend")
    shutil.rmtree(folder)
