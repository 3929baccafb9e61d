"""For each message that advises a command: how to provoke it, and what a user who follows it types.

In a command, @NAME is one of our recordings, MOCK is a mock .NET program, and other names are those of BUILT or of
stand_ins.py. A command with the word "stale" finds sockets that nothing listens on.
"""
import functools

import test_async_profiler
import test_perf_script
import test_wait_findings
from builders import async_profiler, clr, etl, managed_heap
from builders.nettrace import Recording, Trace
from test_memory_findings import counters


def nested_archives():
    data = etl.zipped({f"{number}.txt": "" for number in range(40)})
    for _ in range(2):
        data = etl.zipped({f"{number}.zip": data for number in range(40)})
    return data


def many_messages():
    return Recording().add(1, *(clr.exception("E", f"order {n}") for n in range(10_000)), stack="App.Fail").bytes()


def many_counters():
    return Recording().play(counters(**{f"c{number}": [1] for number in range(300)})).bytes()


def perfcollect(*more):
    members = {"perfcollect.log": "Done.\n", "lttngTrace/ust/metadata": "/* CTF 1.8 */\n"}
    members.update({name: test_perf_script.unpacked("perf-c.txt.zst") for name in more})
    return etl.zipped({f"app.trace/{name}": content for name, content in members.items()})


def only_waits():
    return Recording().samples(*["A.Main;System.Threading.Thread.Sleep"] * 20, managed=False).bytes()


def on_linux(recording):
    return recording.add(0, clr.process_info("app"))


def unnamed_windows_code():
    log = etl.Recording()
    return log.sample(10, [log.native]).rundown().bytes()


def snapshot_with_a_hole():
    recording = on_linux(Recording()).add(1, clr.gc_start(1, generation=2, reason=clr.INDUCED))
    recording.add(2, clr.bulk_type({0x9000: "T"}), managed_heap.objects((0x100, 24, 0x9000, 0), index=1))
    return recording.add(3, clr.gc_end(1, generation=2)).bytes()


def unended_tasks():
    request = test_async_profiler.Request()
    stack = request.trace.program.stack("App.Run")
    kind = async_profiler.RESUME
    steps = [(request.trace.ticks(30), kind, async_profiler.callstack(kind, task, stack)) for task in range(100, 1200)]
    return request.logged(more_records=steps)


def inlined_handler():
    stack = f"{test_wait_findings.Culprits.PIPELINE};dynamicClass.lambda_method10"
    return on_linux(Recording()).samples(*[stack] * 2000).bytes()


BUILT = {
    "nested.zip": nested_archives,
    "messages.nettrace": many_messages,
    "counters.nettrace": many_counters,
    "lttng.zip": perfcollect,
    "perfcollect.zip": functools.partial(perfcollect, "perf.data.txt"),
    "asleep.nettrace": only_waits,
    "acme.nettrace": lambda: Recording().add(1, clr.gc_triggered().but(provider="Acme", id=1)).bytes(),
    "inlined.nettrace": inlined_handler,
    "unnamed.etl": unnamed_windows_code,
    "unnamed.nettrace": lambda: on_linux(Trace()).add(1, clr.sample(), stack=[0x7000]).bytes(),
    "holed.nettrace": snapshot_with_a_hole,
    "unended.nettrace": unended_tasks,
}

NO_PROCESS = 99_999_999

# (the command that provokes, the commands that follow its advice...)
CASES = [
    # The command line
    ("tracemill", "tracemill app.nettrace"),
    ("tracemill --help", "tracemill record 1234 --duration 30s -o app.html", "tracemill @cpu", "tracemill --version"),
    ("tracemill top --no-such-option",),
    ("tracemill top https://example.invalid/a.nettrace", "curl https://example.invalid/a.nettrace | tracemill top -"),
    ("tracemill lines @cpu --focus Burn --by thread", "tracemill tree @cpu --by thread"),
    ("tracemill gc @gc @gc-server --list", "tracemill batch @gc @gc-server -o new -f gc-csv --merge"),
    ("tracemill jit @service-paths --request /a", "tracemill requests @service-paths"),
    ("tracemill top @gc -p alloc --generation 2", "tracemill gc @gc --generation 2"),
    ("tracemill top @service-paths --route-by method", "tracemill requests @service-paths --route-by method"),
    ("tracemill top @cpu -o a.svg", "tracemill convert @cpu -o a.html",
     "tracemill convert @cpu -f folded -o - | flamegraph.pl"),
    ("tracemill top @cpu -o a.nettrace", "tracemill watch PID --save a.nettrace"),
    ("tracemill top @cpu -o a.etl", "tracemill watch PID --save a.nettrace"),
    ("tracemill convert @cpu -o a.md", "tracemill top @cpu -o a.md"),
    ("tracemill merge @gc @gc-server -o a.gc.csv", "tracemill batch @gc @gc-server -o new --merge"),

    # Filters that leave nothing
    ("tracemill convert @gc -f gc-csv --min-pause 9s", "tracemill gc @gc"),
    ("tracemill gc @gc --to 1ms", "tracemill gc --list @gc"),
    ("tracemill gc @service-paths --request /restock", "tracemill requests @service-paths"),
    ("tracemill top @gc -p gc-induced --min-pause 9s", "tracemill gc --list --reason induced @gc"),
    ("tracemill top @cpu --include Nothing", "tracemill top @cpu"),
    ("tracemill top @cpu --work-frame Nothing", "tracemill samples @cpu"),
    ("tracemill top @spans-worker --request nothing", "tracemill requests @spans-worker"),
    ("tracemill requests @spans-worker --to 1ms", "tracemill requests @spans-worker"),
    ("tracemill lines @cpu --focus Nothing", "tracemill top @cpu"),

    # What a trace lacks
    ("tracemill top acme.nettrace", "tracemill events acme.nettrace", "tracemill record PID"),
    ("tracemill top @churn", "tracemill gc @churn", "tracemill record PID"),
    ("tracemill top asleep.nettrace -p cpu", "tracemill samples asleep.nettrace"),
    ("tracemill top @cpu -p event:GC/Join", "tracemill record PID -p event:GC/Join"),
    ("tracemill top @linux-offcpu -p live", "tracemill record PID -p live"),
    ("tracemill jit @linux-offcpu", "tracemill record -- ./app"),
    ("tracemill top perfcollect.zip", "tracemill record PID"),
    ("tracemill top lttng.zip", "tracemill record PID"),
    ("tracemill top unnamed.etl", "tracemill info unnamed.etl -p cpu --symbols"),
    ("tracemill top unnamed.nettrace -p wall", "tracemill record PID"),
    ("tracemill inlined.nettrace", "tracemill record PID -p latency -o a.nettrace", "tracemill requests a.nettrace"),
    ("tracemill @linux-async", "tracemill record PID -p latency"),
    ("tracemill heap holed.nettrace", "tracemill record PID -p heap --buffersize 1024"),
    ("tracemill convert app.gcdump -o a.folded; tracemill heap a.folded", "tracemill diff a.folded a.folded"),
    ("tracemill top unended.nettrace -p latency", "tracemill record PID -p latency"),
    ("tracemill top @lost", "tracemill record PID --buffersize 1024"),
    ("tracemill requests @service-paths", "tracemill tree @service-paths --by request"),
    ("tracemill requests @recorded-service", "tracemill tree @recorded-service --by request"),
    ("tracemill requests @service", "tracemill record PID -p latency"),
    ("tracemill convert @service-paths --from 1s -o a.html", "tracemill requests @service-paths"),
    ("tracemill gc @alloc-random", "tracemill top @alloc-random -p alloc --large",
     "tracemill top @alloc-random -p gc-induced --stacks"),
    ("tracemill gc @aot-mixed", "tracemill top @aot-mixed -p alloc --pinned"),
    ("tracemill gc @planted-induced-collections", "tracemill top @planted-induced-collections -p alloc",
     "tracemill top @planted-induced-collections -p gc-induced --stacks"),
    ("tracemill diff @cpu @linux-cpu", "tracemill diff @cpu @linux-cpu --own Shop"),

    # Limits
    ("tracemill top messages.nettrace -p exceptions", "tracemill events messages.nettrace --match Exception/Start"),
    ("tracemill timeline counters.nettrace", "tracemill events counters.nettrace --match System.Runtime/EventCounters"),
    ("tracemill top nested.zip", "tracemill batch traces -o new"),

    # Folders
    ("tracemill traces", "tracemill batch traces -o results", "tracemill results"),
    ("tracemill summary east west", "tracemill gather east west -o results", "tracemill results"),
    ("tracemill query traces 'select 1'", "tracemill batch traces -o new", "tracemill query new 'select 1'"),
    ("tracemill batch @cpu -o new --process Nothing", "tracemill info @cpu"),
    ("tracemill batch @gc -o new --merge; tracemill gather store -o new", "tracemill batch -o new --merge"),
    ("tracemill batch @cpu -o new -f html; cat new/index.html", "cd new && tracemill batch -o . -f html --merge",
     "cd new && tracemill top . -p cpu", "tracemill batch @cpu -o new -p cpu,alloc,contention,exceptions"),
    ("tracemill batch @cpu @gc -o new; tracemill top new -p alloc", "tracemill batch @cpu @gc -o new -p alloc"),
    ("tracemill batch @cpu @gc -o new; tracemill new",
     "tracemill batch @cpu @gc -o new -p cpu,alloc,contention,exceptions"),
    ("tracemill batch @cpu -o new; tracemill trend new -p wall", "tracemill batch @cpu -o new -p wall",
     "tracemill trend new -p wall"),
    ("tracemill batch testdata/cpu.dotnet-trace.speedscope.json.gz -o new; tracemill trend new",
     "tracemill batch @cpu -o new -p wall", "tracemill trend new"),
    ("tracemill batch @cpu -o new; tracemill trend new --by site",
     "tracemill batch @cpu -o new --label-from '{site}/*'", "tracemill trend new --by site"),
    ("tracemill batch @cpu -o new; tracemill top new --by site", "tracemill batch @cpu -o new --label-from '{site}/*'",
     "tracemill top new --by site"),
    ("tracemill batch @cpu -o new -f html --merge --label=k{a..r}=x",
     "tracemill top new --where kr=x"),
    ("tracemill top testdata/manifest-v1-copies -p alloc", "tracemill batch @linux-gc -o new -p alloc"),
    ("tracemill summary store --own Nothing", "tracemill top store"),
    ("tracemill trend store --own Nothing", "tracemill top store"),
    ("tracemill trend store --focus Nothing", "tracemill top store"),

    # Processes
    ("tracemill record", "tracemill watch"),
    ("tracemill record app", "tracemill watch"),
    ("tracemill watch --duration 1s", "tracemill watch"),
    (f"tracemill watch {NO_PROCESS}", "tracemill watch"),
    ("tracemill watch $PPID", "tracemill watch"),
    ("tracemill watch --socket none", "tracemill watch"),
    ("tracemill watch --socket stale", "tracemill watch"),
    ("tracemill watch $PPID # which has a stale socket", "tracemill watch"),
    ("tracemill record -o a.nettrace -- /usr/bin/env -u DOTNET_DiagnosticPorts MOCK", "tracemill record -- ./app"),
    ("DOTNET_EnableDiagnostics=0 tracemill record -- MOCK", "tracemill record -- ./app"),
]

# Messages that are not provoked, by some of their words: they need a race, a sandbox or a special input.
# Their advice is still followed.
UNPROVOKED = {
    "limit of 4 million members": "tracemill batch traces -o new",
    "has exited; `tracemill watch` lists the .NET": "tracemill watch",
    "from its runtime, which was ended": "tracemill record PID",
    "the trace lacks their IL maps": "tracemill record PID",
    "only the first .NET program": "tracemill record -- ./app",
}

# For each kind of finding, recordings whose summaries give each of its commands.
FINDINGS = {
    "hot-code": ["planted-hot-code"],
    "allocation": ["alloc-random"],
    "compilation": ["dynamic"],
    "gc-pauses": ["planted-survivors", "churn"],
    "heap-growth": ["gc", "leak"],
    "native-growth": ["planted-native-leak"],
    "contention": ["holders-9", "planted-contention"],
    "starvation": ["planted-starvation", "planted-starvation-sampled"],
    "exceptions": ["planted-exceptions"],
    "slow-request": ["linux-async", "awaits"],
    "repeated-call": ["calls"],
    "slow-call": ["service-paths"],
    "start-up": ["planted-slow-start"],
    "recorder-cost": ["planted-recorder-cost"],
}
