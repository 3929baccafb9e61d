"""The real traces that the benchmarks convert. Each is recorded once, into the work folder."""
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from measure import ROOT, Bench, execute, third_party
from shop import WARM_UP_ROUNDS, serving, work

ALLOCATION_EVENTS = "Microsoft-Windows-DotNETRuntime:0x2200019:5"  # collections, ticks and sampled objects
SERVICE_SECONDS, SERVICE_LOAD = 20, 5
REQUEST_PROVIDERS = (
    "Microsoft-DotNETCore-SampleProfiler",
    "Microsoft-Windows-DotNETRuntime:0x1C019:5",
    "System.Threading.Tasks.TplEventSource:0x1C3:5",
    "Microsoft.AspNetCore.Hosting:0:4",
    "System.Net.Http:0:4",
    'Microsoft-Extensions-Logging:0x4:4:FilterSpecs="Microsoft.AspNetCore.Routing.EndpointMiddleware:Information"',
)
RUNDOWN_SECONDS = 15
COMPILED_COPIES = 600
ETL_ZIP = third_party("corpus/net.4.5.2.x64.etl.zip")


def crowd(bench: Bench) -> Path:
    return bench.recorded("crowd", 60)


def allocations(bench: Bench) -> Path:
    return bench.recorded("gc", 5, "--providers", ALLOCATION_EVENTS, name="allocations")


def service(bench: Bench) -> Path:
    """The web service under load, with the events of requests and awaits."""
    path = bench.work / "service-requests.nettrace"
    if not path.exists():
        print(f"recording {SERVICE_SECONDS} s of the service into {path}")
        partial = path.with_suffix(".partial.nettrace")
        execute([sys.executable, ROOT / "tests/programs/service/drive.py", bench.dotnet("service/Shop"), partial,
                 "--load", "requests", "--scale", str(SERVICE_LOAD), "--seconds", str(SERVICE_SECONDS),
                 "--providers", ",".join(REQUEST_PROVIDERS), "--dotnet-trace", bench.dotnet("dotnet-trace")])
        partial.rename(path)
    return path


def rundown(bench: Bench) -> Path:
    """A short recording of the warm service by `record`, with its defaults. Most of it is the rundown."""
    path = bench.work / "rundown.nettrace"
    if not path.exists():
        print(f"recording {RUNDOWN_SECONDS} s of the service into {path}")
        partial = path.with_suffix(".partial.nettrace")
        partial.unlink(missing_ok=True)
        with serving(bench) as shop, ThreadPoolExecutor() as pool:
            work([shop], WARM_UP_ROUNDS)
            recorder = pool.submit(execute, [bench.binary, "record", str(shop.pid), f"--duration={RUNDOWN_SECONDS}s",
                                             "-o", partial])
            while not recorder.done():
                work([shop], 1)
            recorder.result()
        partial.rename(path)
    return path


def newest(listing: str, name: str = "") -> Path:
    """The folder of the last SDK or runtime that `dotnet LISTING` prints as `[NAME] VERSION [PARENT]`."""
    lines = subprocess.check_output(["dotnet", listing], text=True).splitlines()
    version, _, parent = [line for line in lines if line.startswith(name)][-1].removeprefix(name).partition("[")
    return Path(parent.removesuffix("]"), version.strip())


def compiler_arguments(folder: Path) -> Path:
    """Writes many copies of the workload's source, each in a namespace of its own, and a file of arguments."""
    folder.mkdir(exist_ok=True)
    source = (ROOT / "tests/programs/workload/Workload.cs").read_text()
    for copy in range(COMPILED_COPIES):
        (folder / f"Copy{copy}.cs").write_text(source.replace("namespace Shop", f"namespace Shop{copy}"))
    libraries = sorted(newest("--list-runtimes", "Microsoft.NETCore.App").glob("System.*.dll"))
    arguments = ["-target:library", "-optimize", "-unsafe", "-warn:0", f'-out:"{folder}/Copies.dll"',
                 *(f'-reference:"{library}"' for library in libraries), f'-recurse:"{folder}/*.cs"']
    path = folder / "arguments.rsp"
    path.write_text("\n".join(arguments))
    return path


def compiler(bench: Bench) -> Path:
    """The SDK's C# compiler at work: deep stacks that rarely repeat, and a large rundown."""
    path = bench.work / "compiler.nettrace"
    if not path.exists():
        print(f"recording the C# compiler into {path}")
        partial = path.with_suffix(".partial.nettrace")
        execute([bench.dotnet("dotnet-trace"), "collect", "--output", partial, "--",
                 "dotnet", newest("--list-sdks") / "Roslyn/bincore/csc.dll",
                 f"@{compiler_arguments(bench.work / 'compiled')}"])
        partial.rename(path)
    return path
