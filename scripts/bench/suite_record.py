"""`record` on the service: self time against perf, whole stacks, cost beside dotnet-trace's, and memory."""
import os
import re
import signal
import statistics
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from figures import MEMORY_NOISE, Figure
from measure import Bench, BenchError, Command, execute, folded_weights, measure
from shop import WARM_UP_ROUNDS, Shop, serving, work
from suite_cpu import perf_runs

ROUNDS = 300
HEAVIEST = 20
DURATIONS_SECONDS = (10, 50)
PATIENCE_SECONDS = 60

MISPLACED = Figure("self time misplaced by function, among the 20 heaviest, against `perf`", 5, slack=2)
WHOLE = Figure("stacks that are whole", 99, higher_is_better=True, noise=1.01)
ADDED = Figure("processor time added, the recorder's own included", 5)
MEMORY = Figure("the recorder's memory in 50 seconds, against 10", 1.2, noise=MEMORY_NOISE)

# perf reads the names of compiled methods from a map, and only for code in anonymous memory.
FOR_PERF = {"DOTNET_PerfMapEnabled": "3", "DOTNET_EnableWriteXorExecute": "0"}
THREAD_START = re.compile(r"(libc[.-][^;]*|Shop)!(\?|_*clone3?|_start)(;|$)")
# A stack can reach its thread's start and still skip a caller. These leaves have only one way to them.
CALLERS = {"libcrypto": "Shop.Signer.Sign", "libSystem.IO.Compression": "Shop.Export.Compress",
           "Pricing.Simulate": "Shop.Pricing.Quote", "IndexOfAnyAsciiSearcher": "Shop.Search.CountAddresses"}


@dataclass
class Recorder:
    processor_seconds: float = 0


@contextmanager
def recording(command: Command, output: Path) -> Iterator[Recorder]:
    """Runs a recorder during the block, which starts once its file has bytes. Its time is known after the block."""
    output.unlink(missing_ok=True)
    recorder = Recorder()
    give_up = time.monotonic() + PATIENCE_SECONDS
    with tempfile.TemporaryFile("w+") as log:
        process = subprocess.Popen([*command, "-o", output], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            while not (output.exists() and output.stat().st_size):
                if process.poll() is not None or time.monotonic() > give_up:
                    log.seek(0)
                    raise BenchError(f"{command[0]} did not start to record:\n{log.read()}")
                time.sleep(0.02)
            yield recorder
            process.send_signal(signal.SIGINT)
            _, status, usage = os.wait4(process.pid, 0)
            process.returncode = os.waitstatus_to_exitcode(status)
        finally:
            process.kill()
        if process.returncode not in (0, -signal.SIGINT):
            log.seek(0)
            raise BenchError(f"{command[0]} gave status {process.returncode}:\n{log.read()}")
    recorder.processor_seconds = usage.ru_utime + usage.ru_stime


def cpu_stacks(bench: Bench, trace: Path) -> dict[str, int]:
    folded = bench.work / "record.folded"
    execute([bench.binary, "convert", trace, "-p", "cpu", "--names", "full", "-f", "folded", "-o", folded])
    return folded_weights(folded)


def without_type_arguments(method: str) -> str:
    return re.sub(r"\[.*\]", "", method)


def our_function(frame: str) -> str:
    """`Type.Method` of a managed frame, and `module!function` of a native one."""
    if "(" in frame and not re.match(r"[^!]*\.so[.\d]*!", frame):
        return without_type_arguments(frame.partition("!")[2].partition("(")[0])
    return frame


def perfs_function(line: str) -> str:
    """As `our_function`, from a line of `perf script` that has an address, a symbol and a file."""
    symbol, _, path = line.split(maxsplit=1)[1].removesuffix(")").rpartition(" (")
    if method := re.search(r"\] (\S+)::([^(]+)\(", symbol):
        return without_type_arguments(f"{method[1]}.{method[2]}")
    module = "vmlinux" if path == "[kernel.kallsyms]" else Path(path).name
    return f"{module}!{'?' if symbol == '[unknown]' else symbol}"


def check_self_time(bench: Bench, shop: Shop) -> None:
    """Both record the same work. perf walks no stacks, and names its samples by itself."""
    trace, data = bench.work / "record.nettrace", bench.work / "record.data"
    perf: Command = ["perf", "record", "--event", "cpu-clock", "--freq", "2999", "--no-buildid-cache",
                     "--pid", str(shop.pid)]
    # Both see the start of tracemill's session, and neither sees its end.
    with ExitStack() as with_perf:
        with_perf.enter_context(recording(perf, data))
        with recording([bench.binary, "record", str(shop.pid)], trace):
            work([shop], ROUNDS)
            with_perf.close()
    script = subprocess.run(["perf", "script", "--input", data, "--fields", "ip,sym,dso"], capture_output=True,
                            text=True, errors="replace")
    perfs = Counter(map(perfs_function, script.stdout.splitlines()))
    ours: Counter[str] = Counter()
    stacks = cpu_stacks(bench, trace)
    # This is what the process's clock counted beyond the samples. It is no sample, and perf has nothing like it.
    unsampled = stacks.pop("[unsampled]", 0)
    for stack, samples in stacks.items():
        ours[our_function(stack.rpartition(";")[2])] += samples
    if not ours or not perfs["Shop.Pricing.Simulate"]:
        raise BenchError(f"the service's methods are missing from {trace} or {data}")

    print(f"self time in {perfs.total():,} samples of perf and {ours.total():,} of tracemill, "
          f"which adds {unsampled / (unsampled + ours.total()):.1%} as [unsampled]")
    errors = []
    for function, samples in perfs.most_common(HEAVIEST):
        true_share, our_share = samples / perfs.total(), ours[function] / ours.total()
        errors.append(our_share - true_share)
        print(f"  {true_share:6.1%} {our_share:6.1%}  {function[-90:]}")
    error_of_the_rest = -sum(errors)
    misplaced = 100 * (sum(abs(error) for error in errors) + abs(error_of_the_rest)) / 2
    bench.report(MISPLACED, misplaced, "percent of self time is misplaced")
    check_stacks(bench, stacks)


def is_whole(stack: str) -> bool:
    leaf = stack.rpartition(";")[2]
    return bool(THREAD_START.match(stack)) and all(caller in stack for part, caller in CALLERS.items() if part in leaf)


def check_stacks(bench: Bench, stacks: dict[str, int]) -> None:
    whole = 100 * sum(samples for stack, samples in stacks.items() if is_whole(stack)) / sum(stacks.values())
    bench.report(WHOLE, whole, "percent of the stacks are whole")


def cost_ratio(bench: Bench, command: Command, recorded: Shop, twin: Shop) -> float:
    """The processor time of a recorded shop and its recorder, over that of a twin that does the same work meanwhile."""
    recorded_before, twin_before = recorded.processor_seconds(), twin.processor_seconds()
    with recording([*command, str(recorded.pid)], bench.work / "cost.nettrace") as recorder:
        work([recorded, twin], ROUNDS)
    in_recorded, in_twin = recorded.processor_seconds() - recorded_before, twin.processor_seconds() - twin_before
    print(f"  {Path(command[0]).name:14}{in_recorded:6.2f} s in the service and {recorder.processor_seconds:.2f} s in "
          f"the recorder, against {in_twin:.2f} s")
    return (in_recorded + recorder.processor_seconds) / in_twin


def added_percent(bench: Bench, command: Command, one: Shop, other: Shop) -> float:
    """The twins take turns at being recorded, since the runtime may have compiled one of them better."""
    ratios = [cost_ratio(bench, command, one, other), cost_ratio(bench, command, other, one)]
    return 100 * (statistics.geometric_mean(ratios) - 1)


def check_cost(bench: Bench, one: Shop, other: Shop) -> None:
    print(f"processor time of {ROUNDS} rounds of requests")
    ours = added_percent(bench, [bench.binary, "record"], one, other)
    theirs = added_percent(bench, [bench.dotnet("dotnet-trace"), "collect", "--process-id"], one, other)
    bench.report(ADDED, ours, f"percent added by record, and {theirs:.2f} by dotnet-trace")


def check_memory(bench: Bench, shop: Shop) -> None:
    print("the recorder's memory")
    peaks = []
    for seconds in DURATIONS_SECONDS:
        trace = bench.work / "memory.nettrace.zst"
        with ThreadPoolExecutor() as pool:
            cost = pool.submit(measure, [bench.binary, "record", str(shop.pid), f"--duration={seconds}s", "-o", trace])
            while not cost.done():
                work([shop], 1)
        print(f"  {cost.result()}, for a file of {trace.stat().st_size / 1e6:.1f} MB")
        peaks.append(cost.result().peak_bytes)
    bench.report(MEMORY, peaks[1] / peaks[0], "times the memory")


def run(bench: Bench) -> None:
    if not perf_runs(bench):
        print("  skipped: perf is not installed, or may not record here")
        return
    # A shell's background job ignores SIGINT, and the recorders that we stop by it would inherit that.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    with serving(bench, FOR_PERF) as shop:
        try:
            work([shop], WARM_UP_ROUNDS)
            check_self_time(bench, shop)
        finally:
            for name in ("perf", "perfinfo"):
                Path(f"/tmp/{name}-{shop.pid}.map").unlink(missing_ok=True)
    with serving(bench) as one, serving(bench) as other:
        work([one, other], WARM_UP_ROUNDS)
        check_cost(bench, one, other)
        check_memory(bench, one)
