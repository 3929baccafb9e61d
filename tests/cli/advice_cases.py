"""For each message that advises a command: how to provoke it, and what a user who follows it types.

In a command, @NAME is one of our recordings, MOCK is a mock .NET program, and other names are those of BUILT or of
stand_ins.py.
"""
import functools

from builders import clr, etl
from builders.nettrace import Recording
from support import trace
from test_memory_findings import counters


def nested_archives():
    data = etl.zipped({f"{number}.txt": "" for number in range(40)})
    for _ in range(2):
        data = etl.zipped({f"{number}.zip": data for number in range(40)})
    return data


def many_messages():
    return Recording().add(1, *(clr.exception("E", f"order {n}") for n in range(10_000)), stack="App.Fail").bytes()


def many_counters():
    return Recording().play(counters(**{f"c{number}": [1] for number in range(1100)})).bytes()


def perfcollect(*more):
    import test_perf_script
    members = {"perfcollect.log": "Done.\n", "lttngTrace/ust/metadata": "/* CTF 1.8 */\n"}
    members.update({name: test_perf_script.unpacked("perf-c.txt.zst") for name in more})
    return etl.zipped({f"app.trace/{name}": content for name, content in members.items()})


def only_waits():
    return Recording().samples(*["A.Main;System.Threading.Thread.Sleep"] * 20, managed=False).bytes()


BUILT = {
    "nested.zip": nested_archives,
    "messages.nettrace": many_messages,
    "counters.nettrace": many_counters,
    "lttng.zip": perfcollect,
    "perfcollect.zip": functools.partial(perfcollect, "perf.data.txt"),
    "asleep.nettrace": only_waits,
    "acme.nettrace": lambda: Recording().add(1, clr.gc_triggered().but(provider="Acme", id=1)).bytes(),
    "cut.nettrace.zst": lambda: trace("planted-hot-code").read_bytes()[:30_000],
}

NO_PROCESS = 99_999_999

# (the command that provokes, the commands that follow its advice...)
CASES = [
    # The command line
    ("tracemill --json", "tracemill app.nettrace"),
    ("tracemill --help", "tracemill record 1234 --duration 30s -o app.html", "tracemill @cpu", "tracemill --version"),
    ("tracemill top --no-such-option",),
    ("tracemill top https://example.invalid/a.nettrace", "curl https://example.invalid/a.nettrace | tracemill top -"),
    ("tracemill top @cpu --by thread", "tracemill tree @cpu --by thread"),
    ("tracemill gc @gc @gc-server --list", "tracemill batch @gc @gc-server -o new -f gc-csv --merge"),
    ("tracemill top @leak-dump -p heap --request /a", "tracemill requests @service-paths"),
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
    ("tracemill top @cpu --work Nothing", "tracemill samples @cpu"),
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
    ("tracemill top app.etl", "tracemill info app.etl --symbols"),
    ("tracemill top cut.nettrace.zst", "tracemill record PID"),
    ("tracemill lines @names --focus Shop --symbols testdata", "tracemill record PID"),
    ("tracemill top @lost", "tracemill record PID --buffersize 1024"),
    ("tracemill requests @service-paths", "tracemill tree @service-paths --by request"),
    ("tracemill requests @recorded-service", "tracemill tree @recorded-service --by request"),
    ("tracemill requests @service", "tracemill record PID -p latency"),
    ("tracemill convert @service-paths --from 1s -o a.html", "tracemill requests @service-paths"),
    ("tracemill gc @planted-large-objects", "tracemill top @planted-large-objects -p alloc"),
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
    ("tracemill batch @cpu -o new -f html; cat new/index.html", "cd new && tracemill batch -o . -f html --merge"),
    ("tracemill batch @cpu @gc -o new; tracemill top new -p alloc", "tracemill batch @cpu @gc -o new -p alloc"),
    ("tracemill batch @cpu @gc -o new; tracemill new",
     "tracemill batch @cpu @gc -o new -p cpu,alloc,contention,exceptions"),
    ("tracemill batch @cpu -o new; tracemill trend new -p wall", "tracemill batch @cpu -o new -p wall",
     "tracemill trend new -p wall"),
    ("tracemill batch testdata/cpu.dotnet-trace.speedscope.json.gz -o new; tracemill trend new",
     "tracemill batch @cpu -o new", "tracemill trend new"),
    ("tracemill batch @cpu -o new; tracemill trend new --by site", "tracemill batch @cpu -o new --label-from '{site}/*'",
     "tracemill trend new --by site"),
    ("tracemill batch @cpu -o new; tracemill top new --by site", "tracemill batch @cpu -o new --label-from '{site}/*'",
     "tracemill top new --by site"),
    ("tracemill batch @cpu -o new -f html --merge --label=k{a..r}=x; tracemill batch -o new -f html --merge",
     "tracemill top new --where kr=x"),
    ("tracemill top testdata/manifest-v1-copies -p alloc", "tracemill batch @linux-gc -o new"),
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
    ("DOTNET_EnableDiagnostics=0 tracemill record -- MOCK", "tracemill record -- ./app"),
]

# Messages that no quick test can provoke every time, by some of their words. Their advice is still followed.
UNPROVOKED = {
    "limit of 4 million members": "tracemill batch traces -o new",
}
