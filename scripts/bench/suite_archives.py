"""Ten times the members of an archive, the traces of an index, and the depth of a speedscope file."""
import io
import json
import random
import shutil
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path

from big_etl import inventory, log_header, make_threads
from figures import MEMORY_NOISE, Figure
from measure import ROOT, Bench, Command
from suite_batch import batch
from suite_linear import peak_temporary_bytes

GROWTH = 10
TIME = Figure("archives: time", 15)  # quadratic time would give 100
MEMORY = Figure("archives: memory", 2, noise=MEMORY_NOISE)
DEEP_PAGE = Figure("archives: time for the page of a deep file", 15)
SPACE = Figure("archives: space in `TMPDIR`", 1.5)
EVENTS = inventory(make_threads(random.Random(1)))
DEFLATE64 = 9


def zipped(members: Iterable[tuple[str, bytes]]) -> bytes:
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, content in members:
            archive.writestr(name, content)
    return out.getvalue()


def log(number: int) -> bytes:
    """Each ends at another time, and so is another recording."""
    return log_header(2, number) + EVENTS


def nested_logs(count: int) -> bytes:
    return zipped((f"{number}.etl.zip", zipped([("t.etl", log(number))])) for number in range(count))


def nested_traces_with_pdbs(count: int) -> bytes:
    inner = zipped((name, (ROOT / "testdata" / name).read_bytes()) for name in ("cpu.nettrace.zst", "Workload.pdb"))
    return zipped((f"{number}.zip", inner) for number in range(count))


def folders_with_pdbs(count: int) -> bytes:
    """Each folder has a PDB of one name, and those that come first are of no use."""
    trace, pdb = ((ROOT / "testdata" / name).read_bytes() for name in ("cpu.nettrace.zst", "Workload.pdb"))
    others = [(f"old/{number}/Workload.pdb", pdb[:200]) for number in range(100 * count)]
    files = (("t.nettrace.zst", trace), ("Workload.pdb", pdb))
    return zipped(others + [(f"{number}/{name}", content) for number in range(count) for name, content in files])


def parts_far_apart(count: int) -> bytes:
    return zipped((f"{number}{suffix}", log(number))
                  for suffix in (".etl", ".kernel.etl") for number in range(count))


def deflate64_members(count: int) -> bytes:
    """Python cannot write this method, but a stored block is the same in it as in Deflate."""
    content = b"main;work 1\n"
    packed = struct.pack("<BHH", 1, len(content), len(content) ^ 0xFFFF) + content
    body, directory = bytearray(), bytearray()
    for number in range(count):
        name = b"%d.folded" % number
        fields = struct.pack("<5H3I2H", 21, 0, DEFLATE64, 0, 33, zlib.crc32(content), len(packed), len(content),
                             len(name), 0)
        directory += b"PK\1\2\x15\0" + fields + struct.pack("<3H2I", 0, 0, 0, 0, len(body)) + name
        body += b"PK\3\4" + fields + name + packed
    end = struct.pack("<4s4H2IH", b"PK\5\6", 0, 0, count, count, len(directory), len(body), 0)
    return bytes(body + directory) + end


def nest_of_calls(depth: int) -> bytes:
    """A speedscope file that has a weight at each depth."""
    events = [{"type": "O" if at < depth else "C", "frame": 0, "at": at} for at in range(2 * depth)]
    profile = {"type": "evented", "unit": "milliseconds", "events": events}
    document = json.dumps({"shared": {"frames": [{"name": "recurse"}]}, "profiles": [profile]})
    return zipped([("t.speedscope.json", document.encode())])


def write_pair(folder: Path, make: Callable[[int], bytes], few: int) -> list[Path]:
    paths = [folder / f"{make.__name__}-{count}.zip" for count in (few, few * GROWTH)]
    for path, count in zip(paths, (few, few * GROWTH)):
        path.write_bytes(make(count))
    return paths


def compare(bench: Bench, what: str, commands: list[Command], time: Figure = TIME) -> None:
    small, large = bench.side_by_side(*commands)
    print(f"{what}\n  {'few':14}{small}\n  {'many':14}{large}")
    bench.report(time, large.seconds / small.seconds, "times as long")
    bench.report(MEMORY, large.peak_bytes / small.peak_bytes, "times the memory")


def compare_space(bench: Bench, archives: list[Path]) -> None:
    small, large = (peak_temporary_bytes(bench, archive, 1) for archive in archives)
    bench.report(SPACE, large / small, f"times the space in TMPDIR, or {large / 1e6:.1f} MB")


def time_deep_files(bench: Bench, folder: Path) -> None:
    files = write_pair(folder, nest_of_calls, 1600)
    compare(bench, "a speedscope file of depth 1,600 and 16,000, to HTML",
            [[bench.binary, "convert", path, "-o", path.with_suffix(".html")] for path in files], DEEP_PAGE)
    compare(bench, "tree on the same", [[bench.binary, "tree", path, "--min-percent", "100"] for path in files])
    refused = '"$0" top "$1"; test $? = 1'
    commands: list[Command] = [["sh", "-c", refused, bench.binary, path]
                               for path in write_pair(folder, nest_of_calls, 30_000)]
    small, large = bench.side_by_side(*commands)
    print(f"refusing a depth of 30,000 and 300,000\n  {'few':14}{small}\n  {'many':14}{large}")
    bench.report(TIME, large.seconds / small.seconds, "times as long")


def run(bench: Bench) -> None:
    folder = bench.work / "archives"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    archives = write_pair(folder, nested_logs, 500)
    compare(bench, "info on one of 500 and of 5,000 .etl.zip members",
            [[bench.binary, "info", path, "--member", "499.etl.zip/*"] for path in archives])
    archives = write_pair(folder, nested_logs, 200)
    compare(bench, "batch on 200 and 2,000 .etl.zip members", [batch(bench, path) for path in archives])
    results = [next(path.with_suffix(".out").iterdir()) for path in archives]
    indexing = 'rm -f "$1/.index.sqlite"; exec "$0" query "$1" "select count(*) from functions"'
    compare(bench, "the index of their results", [["sh", "-c", indexing, bench.binary, path] for path in results])
    archives = write_pair(folder, nested_traces_with_pdbs, 12)
    compare(bench, "batch on 12 and 120 zips, each with a trace and its PDB", [batch(bench, path) for path in archives])
    compare_space(bench, archives)
    archives = write_pair(folder, folders_with_pdbs, 5)
    compare(bench, "batch on 5 and 50 traces with their PDBs, among 100 times as many of that name",
            [batch(bench, path) for path in archives])
    archives = write_pair(folder, parts_far_apart, 100)
    compare(bench, "batch on 100 and 1,000 ETL recordings whose parts lie far apart",
            [batch(bench, path) for path in archives])
    archives = write_pair(folder, deflate64_members, 500)
    compare(bench, "convert on one of 500 and of 5,000 Deflate64 members",
            [[bench.binary, "convert", path, "--member", "499.folded", "-f", "folded", "-o", "-"]
             for path in archives])
    time_deep_files(bench, folder)
    shutil.rmtree(folder)
