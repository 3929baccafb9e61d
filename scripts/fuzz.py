#!/usr/bin/env python3
"""Runs the fuzz targets (`make fuzz`), seeded with our recordings and the files that the command-line tests write.

The inputs in tests/fuzz/findings/TARGET once broke the product. They are replayed first.
"""
import argparse
import gzip
import hashlib
import importlib
import math
import os
import re
import signal
import struct
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from types import ModuleType

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))
# The longest input of a target, in bytes. Time goes with length, so each is just enough for the files that tests build.
LONGEST = {"nettrace": 8192, "etl": 8192, "managed-pdb": 16384, "speedscope": 8192, "gcdump": 8192, "payloads": 2048,
           "manifest": 2048, "pdb": 80_000, "unpackers": 70_000, "diagsession": 70_000, "elf": 16384,
           "unwinder": 8192, "perf-data": 16384}
USUALLY_LONGEST = 4096
# The entropic schedule takes a third of the time of a target that reaches thousands of branches.
# A slow input is reported by wall time, which says nothing once the process has been stopped.
FUZZER_OPTIONS = ("-timeout=0", "-entropic=0", "-report_slow_units=1000000", "-print_final_stats=1")
# An input frees all that it allocates, so a longer quarantine would only cost fresh pages.
ASAN_OPTIONS = "quarantine_size_mb=32:allocator_release_to_os_interval_ms=-1:malloc_context_size=8"
TARGETS = ("nettrace etl gcdump payloads unpackers pprof folded speedscope pdb managed-pdb map stand-ins "
           "manifest diagsession providers elf unwinder perf-data perf-script jitdump kallsyms").split()
WRITING_TESTS = ("nettrace nettrace6 profiles gc_table etl events suspensions jit live managed_heap native_heap merge "
                 "real_files speedscope_input managed_pdb gc_heaps diagsession etl_kernel request_tracking "
                 "linux_events linux_stacks linux_names lock_holders exceptions heap_snapshots async_profiler").split()
# The target of a file, by a pattern at its start.
KINDS = {
    "diagsession": rb"\xd0\xcf\x11\xe0",
    "gcdump": rb".{39,48}GCHeapDump", "nettrace": rb"Nettrace|.{4}!FastSer", "etl": rb".{74}[\x01\x02]\xc0",
    "pdb": rb"Microsoft C/C", "managed-pdb": rb"BSJB|MZ", "manifest": rb'{"version"', "unpackers": rb"PK",
    "speedscope": rb"\{.*speedscope\.app", "pprof": rb"\x0a.\x08", "folded": rb"[^\0\n]+ \d+\r?\n",
}
JOURNAL = b"\0\0R1 app\nin/app.nettrace\n\0W1 app\napp.pb.gz\n\0O1 app\napp.html\n\0D1 app\n-\n"
GC_TABLE = b'pid,generation,type,reason,pause_ms,process\n1,2,BackgroundGC,Induced,0.5,"\'=a,""b"""\n'
JITDUMP = (struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 7, 1000, 0)
           + struct.pack("<2IQ2I4Q", 0, 72, 2000, 7, 7, 0x1000, 0x1000, 8, 0) + b"N.T::Go\0" + bytes(8))
PERF_SCRIPT = b"""# cmdline : perf record -a
app 7/8 [001] 1.000100: 1000 cycles:ppp: ffffffff81000010 schedule+0x10 ([kernel.kallsyms])
app 7/8 [001] 1.000200: sched:sched_switch: app:8 [120] S ==> swapper/1:0 [120]
\t7f0000001000 void [A] N.T::M(int32)[Tier0]+0x4 (/tmp/perf-7.map)

swapper 0/0 [001] 1.000300: sched:sched_switch: prev_comm=swapper/1 prev_pid=0 prev_prio=120 prev_state=R ==> \
next_comm=app next_pid=8 next_prio=120
app 7/8 [001] 1.000400: PERF_RECORD_MMAP2 7/8: [0x1000(0x1000) @ 0 08:01 12 0]: r-xp /app/app
app 7/8 [001] 1.000500: PERF_RECORD_SWITCH OUT preempt
app 7/8 [001] 1.000600: PERF_RECORD_FORK(9:9):(7:8)
app 7/8 [001] 1.000700: PERF_RECORD_LOST lost 3
"""


def builder(name: str) -> ModuleType:
    return importlib.import_module(f"builders.{name}")


def payload_seed(provider: int, ids: Sequence[int]) -> bytes:
    return b"".join(struct.pack("<BHBBH", provider, number, 2, 1, 120) + bytes([1, 0, 0, 0]) * 30 for number in ids)


def payload_seeds() -> Iterator[bytes]:
    """Eight events a seed, so that every id of every provider has been seen once, and one whole collection."""
    allocation, start, survivors, moved, generation, end, heap_stats = 20, 1, 21, 22, 23, 2, 4
    yield payload_seed(0, [allocation, start, generation, survivors, moved, generation, end, heap_stats])
    kernel = [*range(0x301, 0x30B), *range(0x501, 0x505), 0x524, 0x548, 0xF2E, 0xF49, *range(0x1020, 0x1025), 0x1402]
    numbers: list[Sequence[int]] = [range(304), range(140, 160), (4, 5), kernel, (36,), range(24), (100, 200), (0,)]
    for provider, ids in enumerate(numbers):
        for first in range(0, len(ids), 8):
            yield payload_seed(provider, ids[first:first + 8])


def stand_in_seeds() -> Iterator[bytes]:
    """Pointers, and a cabinet both bare and gzipped."""
    yield from (b"PATH:/builds/App.pdb\r\n", b"http://127.0.0.1/App.pdb", "MSG: purged".encode("utf-16"))
    cabinet = builder("cabinet").lzx_cabinet("App.pdb", bytes(range(256)))
    yield from (cabinet, gzip.compress(cabinet, mtime=0))


def assembly_seeds() -> Iterator[bytes]:
    for wide in (False, True):
        yield builder("managed_pdb").assembly((ROOT / "testdata/Workload.pdb").read_bytes(), wide)


def elf_seeds(work: Path) -> Iterator[bytes]:
    """Small libraries with inlined calls, from both compilers, in each version and packing of DWARF."""
    work.mkdir(parents=True, exist_ok=True)
    library = work / "seed.so"
    small = ["-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,--build-id,-z,noseparate-code,-z,norelro"]
    for compiler in ("cc", "clang"):
        for options in (["-gdwarf-4"], ["-gdwarf-5"], ["-g", "-gz"], ["-g", "-x", "c++"], ["-s"]):
            subprocess.check_call([compiler, *small, *options, ROOT / "tests/programs/clocks/vendor.c", "-o", library])
            yield library.read_bytes()


def perf_seeds(work: Path) -> Iterator[tuple[str, bytes]]:
    """Parts of our recordings. The programs and maps that came with them go to `symbols`, where the targets look."""
    for path in sorted((ROOT / "testdata").glob("perf-*.tar.zst")):
        folder = work / "symbols" / path.name
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.check_call(["tar", "-xf", path, "-C", folder])
        for data in builder("perf_excerpts").excerpts((folder / "perf.data").read_bytes()):
            yield "perf-data", data
        yield from (("jitdump", dump.read_bytes()) for dump in folder.glob("jit-*.dump"))
        yield from (("map", names.read_bytes()) for names in folder.glob("perf-*.map"))
    for path in sorted((ROOT / "testdata").glob("perf-*.txt.zst")):
        samples = subprocess.check_output(["zstd", "-dc", path]).split(b"\n\n")
        yield "perf-script", b"\n\n".join(samples[len(samples) // 2:][:8])
    yield "perf-script", PERF_SCRIPT
    yield "jitdump", JITDUMP
    yield "kallsyms", b"0000000000001000 T _text\n0000000000001040 t read_page\t[ext4]\n0000000000001200 D _etext\n"


def excerpt_seeds() -> Iterator[bytes]:
    """Real events of every kind that our recordings have."""
    seen: set[object] = set()
    for path in sorted((ROOT / "testdata").glob("*.nettrace.zst")):
        yield from builder("excerpts").excerpts(subprocess.check_output(["zstd", "-dc", path]), seen)


def with_small_buffers(log: bytes) -> bytes:
    """An ETL file without most of the padding of its buffers, which are often nearly empty."""
    head = struct.Struct("<I44xIH")  # of a buffer: its size, how much of it is used, and its flags
    smallest, compressed, usual_size_at = 1024, 0x40, 104
    out = bytearray()
    while len(log) >= head.size:
        size, used, flags = head.unpack_from(log)
        if flags & compressed or not head.size <= used <= size <= len(log):
            break
        buffer = bytearray(log[:min(size, max(used, smallest))])
        struct.pack_into("<I", buffer, 0, len(buffer))
        out += buffer
        log = log[size:]
    if len(out) >= smallest:
        struct.pack_into("<I", out, usual_size_at, smallest)
    return bytes(out) + log


def own_files(binary: Path, work: Path) -> Iterator[bytes]:
    kept = work / "kept"
    kept.mkdir(parents=True, exist_ok=True)
    modules = [name for name in WRITING_TESTS if (ROOT / f"tests/cli/test_{name}.py").exists()]
    subprocess.run([sys.executable, ROOT / "tests/run.py", *modules], stdout=subprocess.DEVNULL,
                   env={**os.environ, "TRACEMILL": str(binary), "TRACEMILL_KEEP_INPUTS": str(kept)})
    for path in filter(Path.is_file, (*kept.iterdir(), *(ROOT / "testdata").iterdir())):
        if path.suffix == ".zst":
            yield subprocess.check_output(["zstd", "-dc", path])
        else:
            yield gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    yield from next((ROOT / "testdata/manifest-v1").glob("**/manifest.jsonl")).read_bytes().splitlines()
    yield gzip.decompress(subprocess.check_output([binary, "convert", "-q", "testdata/locks.nettrace.zst", "-o", "-"],
                                                  cwd=ROOT))


def seed(binary: Path, work: Path) -> None:
    seeds = [("payloads", data) for data in payload_seeds()]
    seeds.append(("map", b"1000 40 void [A] N.T::M(int32)[Tier0]\n0x1040 80 [A]N.T.M(int32)\n"))
    seeds += [("stand-ins", data) for data in stand_in_seeds()]
    seeds.append(("providers", rb'A:0x3:Verbose:Key="a;b\r\n\u00e9\x41\101\cJ";c=d,a::2'))
    seeds += [("manifest", data) for data in (JOURNAL, GC_TABLE)]
    seeds += [("managed-pdb", data) for data in assembly_seeds()]
    seeds += [(target, data) for data in elf_seeds(work) for target in ("elf", "unwinder")]
    seeds += perf_seeds(work)
    seeds += [("nettrace", data) for data in excerpt_seeds()]
    for data in own_files(binary, work):
        kind = next((name for name, pattern in KINDS.items() if re.match(pattern, data[:500], re.DOTALL)), None)
        if kind:
            seeds.append((kind, with_small_buffers(data) if kind == "etl" else data))
        if kind == "pdb":
            seeds.append(("managed-pdb", data))
    for target in TARGETS:
        (work / target).mkdir(parents=True, exist_ok=True)
    for target, data in seeds:
        data = data[:LONGEST.get(target, USUALLY_LONGEST)]
        (work / target / hashlib.sha1(data).hexdigest()).write_bytes(data)


def processor_seconds(pid: int) -> float:
    """Of a child that has not been waited for."""
    after_name = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    user, system = after_name[11:13]  # fields 14 and 15 in proc(5)
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def await_search(search: subprocess.Popen[bytes], seconds: float) -> float:
    """Ends a search once it has had that much processor time, and returns how much it had."""
    used = 0.0
    while search.poll() is None:
        time.sleep(0.2)
        used = processor_seconds(search.pid)
        if used >= seconds:
            search.send_signal(signal.SIGUSR1)  # libFuzzer finishes its input, prints its figures and exits with 0
    return used


def log_of(work: Path, target: str) -> Path:
    return work / f"{target}.log"


def fuzz(args: argparse.Namespace, target: str) -> bool:
    log = log_of(args.work, target)
    command = [args.fuzzer, *FUZZER_OPTIONS, f"-artifact_prefix={args.work}/{target}-"]
    env = {"ASAN_OPTIONS": ASAN_OPTIONS, "UBSAN_OPTIONS": "print_stacktrace=1", **os.environ,
           "FUZZ_TARGET": target, "FUZZ_TIMEOUT": str(args.timeout)}
    if target == "unwinder":  # libdw 0.188 leaks the sections' names of a file that has no section called .eh_frame
        env["ASAN_OPTIONS"] += ":detect_leaks=0"
    if target.startswith("perf-"):
        env["FUZZ_SYMBOLS"] = ":".join(map(str, sorted(args.work.glob("symbols/*"))))
    findings = sorted((ROOT / "tests/fuzz/findings" / target).glob("*"))
    extent = [f"-runs={args.inputs}", "-seed=1"] if args.inputs else []
    with log.open("w") as out:
        passed = not findings or subprocess.call([*command, *findings], stderr=out,
                                                 env={**env, "FUZZ_WRITE_ALL": "1"}) == 0
        if passed:
            search = subprocess.Popen([*command, *extent, f"-max_len={LONGEST.get(target, USUALLY_LONGEST)}",
                                       args.work / target], stderr=out, env=env)
            used = await_search(search, math.inf if args.inputs else args.seconds)
            passed = search.returncode == 0
    if passed:
        inputs = re.findall(r"number_of_executed_units: (\d+)", log.read_text(errors="replace"))[-1]
        outcome = f"ok, {inputs} inputs in {used:.1f} s of processor time"
    else:
        outcome = f"FAILED, see {log}"
    print(f"{target}: {outcome}\n", end="", flush=True)  # in one write, so that the threads' lines do not mix
    return passed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--binary", type=Path, required=True, help="tracemill, for making seeds")
    parser.add_argument("--fuzzer", type=Path, required=True)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--seconds", type=int, default=600, help="of processor time, for each target")
    parser.add_argument("--timeout", type=int, default=60, help="seconds after which one input counts as a hang")
    parser.add_argument("--inputs", type=int, help="in place of a time, try this many inputs")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("targets", nargs="*", default=TARGETS)
    args = parser.parse_args()
    if not all((args.work / target).is_dir() for target in TARGETS):
        seed(args.binary.resolve(), args.work.resolve())
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(lambda target: fuzz(args, target), args.targets))
    failed = [target for target, passed in zip(args.targets, results, strict=True) if not passed]
    for target in failed:  # last, since the end of the output is often all that is kept
        print(f"{log_of(args.work, target).read_text(errors='replace')[-3000:]}\n{target} failed.")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
