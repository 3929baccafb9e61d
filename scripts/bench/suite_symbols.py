"""The cost of symbols: an .etl.zip with its PDBs against the same zip without them."""
import os
import zipfile
from pathlib import Path

from figures import Figure
from measure import Bench, BenchError, Command, execute, third_party

TRACE = third_party("corpus/net.4.5.x86.etl.zip")
WITH_PDBS = Figure("an `.etl.zip` with its PDBs, against the same without", None)


def repack(target: Path, with_pdbs: bool) -> Path:
    """Both sides are packed anew, so that they differ in the PDBs alone."""
    with zipfile.ZipFile(TRACE) as source, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as out:
        for member in source.infolist():
            if with_pdbs or not member.filename.lower().endswith(".pdb"):
                out.writestr(member.filename, source.read(member))
    return target


def frame_names(bench: Bench, trace: Path) -> int:
    output = bench.work / "symbols.folded"
    execute([bench.binary, "convert", trace, "--format", "folded", "-o", output])
    lines = output.read_bytes().splitlines()
    return len({frame for line in lines for frame in line.rpartition(b" ")[0].split(b";")})


def run(bench: Bench) -> None:
    if not TRACE.exists():
        print(f"{TRACE.name}: skipped, since TRACEMILL_TRACES does not have it")
        return
    os.environ.pop("_NT_SYMBOL_PATH", None)
    traces = [repack(bench.work / "with-pdbs.etl.zip", True), repack(bench.work / "without-pdbs.etl.zip", False)]
    names = [frame_names(bench, trace) for trace in traces]
    if names[0] <= names[1]:
        raise BenchError(f"the PDBs of {TRACE.name} named nothing, so there is no cost to measure")
    convert: Command = [bench.binary, "convert", "--format", "pprof", "-o", bench.work / "symbols.pb.gz"]
    costs = bench.side_by_side([*convert, traces[0]], [*convert, traces[1]])
    print(f"{TRACE.name}, {TRACE.stat().st_size / 1e6:.1f} MB")
    for label, cost, count in zip(("with PDBs", "without"), costs, names):
        print(f"  {label:14}{cost} {count:6} frame names")
    bench.report(WITH_PDBS, costs[0].seconds / costs[1].seconds, "times as long")
