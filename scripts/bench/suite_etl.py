"""ETL to pprof: time against hashing the same file, after unzipping it if need be, and memory on a file of 1 GB."""
import zipfile
from pathlib import Path

from big_etl import generate
from figures import MEMORY_NOISE, Figure
from measure import Bench, Command, measure, third_party
from shapes import ETL_ZIP

# The buffers of this trace are plain, while those in ETL_ZIP are packed with XPRESS.
PLAIN_ETL_ZIP = third_party("corpus/net.4.5.x86.etl.zip")
BIG_BYTES = 10**9

AGAINST_MD5SUM = Figure("plain ETL", 0.8)
AGAINST_UNZIP = {PLAIN_ETL_ZIP: Figure("plain ETL, from its zip, with its PDBs", 1.2),
                 ETL_ZIP: Figure("packed ETL, from its zip", 1.2)}
PEAK_MB = Figure("the memory for a generated ETL of 1 GB", 256, noise=MEMORY_NOISE)


def time_against(bench: Bench, trace: Path, peer_name: str, peer: Command, figure: Figure) -> None:
    ours, baseline = bench.side_by_side(
        [bench.binary, "convert", trace, "--format", "pprof", "-o", bench.work / "etl.pb.gz"], peer)
    print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB")
    print(f"  {'tracemill':14}{ours}\n  {peer_name:14}{baseline}")
    bench.report(figure, ours.seconds / baseline.seconds, "times as long")


def time_real_traces(bench: Bench) -> None:
    if PLAIN_ETL_ZIP.exists():
        with zipfile.ZipFile(PLAIN_ETL_ZIP) as opened:
            plain = Path(opened.extract("PerfViewData.etl", bench.work))
        time_against(bench, plain, "md5sum", ["md5sum", plain], AGAINST_MD5SUM)
    for archive, figure in AGAINST_UNZIP.items():
        if not archive.exists():
            print(f"{archive.name}: skipped, since TRACEMILL_TRACES does not have it")
            continue
        unzip: Command = ["bash", "-o", "pipefail", "-c", 'unzip -p "$0" | md5sum', archive]
        time_against(bench, archive, "unzip | md5sum", unzip, figure)


def weigh_big_trace(bench: Bench) -> None:
    trace = bench.work / "big.etl"
    if not trace.exists():
        print(f"generating {trace}", flush=True)
        generate(trace, BIG_BYTES)
    cost = measure([bench.binary, "convert", trace, "--format", "pprof", "-o", bench.work / "big.pb.gz"])
    print(f"{trace.name}, {trace.stat().st_size / 1e6:.1f} MB, one run\n  {'tracemill':14}{cost}")
    bench.report(PEAK_MB, cost.peak_bytes / 1e6, "MB at the peak")


def run(bench: Bench) -> None:
    time_real_traces(bench)
    weigh_big_trace(bench)
