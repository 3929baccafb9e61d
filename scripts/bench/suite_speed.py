"""Each shape of nettrace against md5sum, zstd, Reference, and nettraceParser if --peer names it."""
import csv
from pathlib import Path

import shapes
from figures import Figure
from measure import Bench, BenchError, Command, Cost, execute, folded_weights

MD5SUM_TARGETS = {shapes.service: 1.0, shapes.rundown: 1.5, shapes.compiler: 1.2, shapes.crowd: 0.8,
                  shapes.allocations: 1.0}
AGAINST_MD5SUM = {shape: Figure(shape.__name__, target) for shape, target in MD5SUM_TARGETS.items()}
AGAINST_PEER = {shape: Figure(f"{shape.__name__} to pprof", 10, higher_is_better=True) for shape in MD5SUM_TARGETS}
AGAINST_ZSTD = Figure("crowd, from zstd", 1.3)
AGAINST_REFERENCE = Figure("allocations to `gc-csv`, and again to `alloc`", 30, higher_is_better=True)


def compare(bench: Bench, trace: Path, commands: dict[str, Command]) -> list[Cost]:
    costs = bench.side_by_side(*commands.values())
    print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
    for name, cost in zip(commands, costs):
        print(f"  {name:16}{cost}")
    return costs


def collection_numbers(table: Path) -> set[str]:
    return {row["number"] for row in csv.DictReader(table.read_text().splitlines())}


def against_reference(bench: Bench) -> None:
    """Reference writes both answers in one run, so it is set against the sum of two conversions.

    The timed profile is of the sampled objects, which are most of the trace. Reference reads those too, but adds up
    only the ticks, so the totals are compared on those.
    """
    trace = shapes.allocations(bench)
    table, folded, prefix = (bench.work / name for name in ("speed.gc.csv", "speed.alloc.folded", "speed-reference"))
    profile: Command = [bench.binary, "convert", trace, "-p", "alloc", "-f", "folded", "-o", folded]
    gc, alloc, theirs = compare(bench, trace, {
        "gc-csv": [bench.binary, "convert", trace, "-f", "gc-csv", "-o", table],
        "alloc, folded": [*profile, "--alloc-source", "objects"],
        "Reference": [bench.dotnet("Reference"), trace, prefix]})
    execute([*profile, "--alloc-source", "ticks"])
    collections, allocated = collection_numbers(table), sum(folded_weights(folded).values())
    if collections != collection_numbers(prefix.with_suffix(".gc.csv")):
        raise BenchError(f"{table} and Reference list different collections")
    if allocated != sum(folded_weights(prefix.with_suffix(".alloc.folded")).values()):
        raise BenchError(f"{folded} and Reference differ in allocated bytes")
    print(f"  both find {len(collections):,} collections and {allocated:,} allocated bytes")
    bench.report(AGAINST_REFERENCE, theirs.seconds / (gc.seconds + alloc.seconds), "times faster, for both")


def to_pprof(bench: Bench, trace: Path) -> Command:
    return [bench.binary, "convert", trace, "-o", bench.work / "speed.pb.gz"]


def against_md5sum(bench: Bench, trace: Path, figure: Figure) -> None:
    ours, theirs = compare(bench, trace, {"pprof": to_pprof(bench, trace), "md5sum": ["md5sum", trace]})
    bench.report(figure, ours.seconds / theirs.seconds, "times as long")


def against_zstd(bench: Bench, trace: Path) -> None:
    packed = trace.with_name(trace.name + ".zst")
    if not packed.exists() or packed.stat().st_mtime < trace.stat().st_mtime:
        execute(["zstd", "--keep", "--force", trace])
    ours, theirs = compare(bench, packed, {"pprof": to_pprof(bench, packed),
                                           "zstd -dc": ["sh", "-c", 'exec zstd -dc "$0" >/dev/null', packed]})
    bench.report(AGAINST_ZSTD, ours.seconds / theirs.seconds, "times as long")


def against_peer(bench: Bench, peer: Path, trace: Path, figure: Figure) -> None:
    report = bench.work / "speed-peer.json"
    report.unlink(missing_ok=True)
    # Unless told not to, nettraceParser asks public servers for native symbols and keeps them in the home folder.
    ours, theirs = compare(bench, trace, {
        "pprof": to_pprof(bench, trace),
        "nettraceParser": [peer, trace, "--json", report, "--no-symbol-download",
                           "--symbol-cache", bench.work / "peer-symbols"]})
    if not report.exists():
        raise BenchError(f"{peer} wrote no {report}")
    bench.report(figure, theirs.seconds / ours.seconds, "times faster")


def run(bench: Bench) -> None:
    for shape, figure in AGAINST_MD5SUM.items():
        against_md5sum(bench, shape(bench), figure)
    against_zstd(bench, shapes.crowd(bench))
    against_reference(bench)
    if not bench.peer:
        print("nettraceParser: skipped, since there is no --peer")
        return
    for shape, figure in AGAINST_PEER.items():
        against_peer(bench, bench.peer, shape(bench), figure)
