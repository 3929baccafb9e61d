"""batch on shapes of input that invite quadratic time, or a temporary copy for each worker."""
import contextlib
import os
import random
import shutil
import subprocess
import time
from pathlib import Path

from big_etl import inventory, log_header, make_threads
from figures import MEMORY_NOISE, Figure
from measure import ROOT, Bench, BenchError, Command, execute
from suite_batch import batch, folder_of

GROWTH = 4
TIME = Figure("linear: time", 6)  # for GROWTH times the input; quadratic time would give 16
SPACE = Figure("space in `TMPDIR` for `batch -j8` on a tar.gz, against `-j1`", 1.1, noise=MEMORY_NOISE)
FEW_ETL_FILES, FEW_MEMBERS = 1000, 50
POLL_SECONDS = 0.002


def compare_growth(bench: Bench, what: str, few: int, commands: list[Command]) -> None:
    small, large = bench.side_by_side(*commands)
    print(f"{what}\n  {few:<14}{small}\n  {few * GROWTH:<14}{large}")
    bench.report(TIME, large.seconds / small.seconds, "times as long")


def etl_folder(bench: Bench, count: int) -> Path:
    """Each file ends at another time, and so is another recording."""
    folder = bench.work / "batch" / f"etl-{count}"
    folder.mkdir()
    events = inventory(make_threads(random.Random(1)))
    for number in range(count):
        (folder / f"{number}.etl").write_bytes(log_header(2, number) + events)
    return folder


def time_etl_folders(bench: Bench) -> None:
    folders = [etl_folder(bench, count) for count in (FEW_ETL_FILES, FEW_ETL_FILES * GROWTH)]
    compare_growth(bench, "ETL files in one folder", FEW_ETL_FILES, [batch(bench, folder) for folder in folders])
    again: list[Command] = [[bench.binary, "batch", folder, "-o", next(folder.with_suffix(".out").iterdir())]
                            for folder in folders]
    compare_growth(bench, "the same, with nothing left to do", FEW_ETL_FILES, again)


def solid_archive(bench: Bench, trace: Path, count: int) -> Path:
    """The PDB is packed after the traces, so that reading it passes them all."""
    folder = folder_of(bench, f"solid-{count}", [trace], count)
    shutil.copy(ROOT / "testdata/Workload.pdb", folder)
    archive = folder.with_suffix(".7z")
    execute(["7z", "a", "-mx=1", "-ms=on", archive, folder])
    return archive


def time_solid_archives(bench: Bench, trace: Path) -> None:
    archives = [solid_archive(bench, trace, count) for count in (FEW_MEMBERS, FEW_MEMBERS * GROWTH)]
    compare_growth(bench, "traces in a solid 7z with their PDB", FEW_MEMBERS, [batch(bench, path) for path in archives])


def temporary_bytes(parent: int, folder: Path) -> int:
    """The size of the unlinked files in `folder` that a process and its children hold, each counted once."""
    sizes: dict[int, int] = {}
    children = Path(f"/proc/{parent}/task/{parent}/children").read_text().split()
    for process in (parent, *children):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError, PermissionError):  # it has just ended
            for descriptor in Path(f"/proc/{process}/fd").iterdir():
                with contextlib.suppress(FileNotFoundError):
                    if descriptor.readlink().parent == folder:
                        status = descriptor.stat()
                        sizes[status.st_ino] = status.st_size
    return sum(sizes.values())


def peak_temporary_bytes(bench: Bench, archive: Path, jobs: int) -> int:
    folder = archive.with_name(f"temporary-{jobs}")
    folder.mkdir(exist_ok=True)
    peak = 0
    with subprocess.Popen(batch(bench, archive, f"-j{jobs}"), env={**os.environ, "TMPDIR": str(folder)},
                          stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            peak = max(peak, temporary_bytes(process.pid, folder))
            time.sleep(POLL_SECONDS)
    if process.returncode != 0 or not peak:
        raise BenchError(f"batch of {archive} gave status {process.returncode}, and held {peak} bytes in TMPDIR")
    return peak


def weigh_compressed_tar(bench: Bench, trace: Path) -> None:
    folder = folder_of(bench, "tar", [trace], FEW_MEMBERS * GROWTH)
    archive = folder.with_suffix(".tar.gz")
    execute(["tar", "--create", "--use-compress-program=gzip -1", "--hard-dereference", "--file", archive,
             "--directory", folder, "."])
    one, eight = (peak_temporary_bytes(bench, archive, jobs) for jobs in (1, 8))
    print(f"TMPDIR for a tar.gz\n  {'-j1':14}{one / 1e6:8.1f} MB\n  {'-j8':14}{eight / 1e6:8.1f} MB")
    bench.report(SPACE, eight / one, "times the space")


def run(bench: Bench) -> None:
    work = bench.work / "batch"
    shutil.rmtree(work, ignore_errors=True)
    work.mkdir()
    trace = bench.bundled("cpu")
    time_etl_folders(bench)
    time_solid_archives(bench, trace)
    weigh_compressed_tar(bench, trace)
    shutil.rmtree(work)
