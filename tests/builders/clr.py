"""Events of the .NET runtime, for any container. `version` chooses an older layout of the payload.

A script is a list of (ms, event) or (ms, event, options) entries, as Trace.play takes.
"""

from .event import Event, pack, utf16

RUNTIME = "Microsoft-Windows-DotNETRuntime"
RUNDOWN = "Microsoft-Windows-DotNETRuntimeRundown"
SAMPLER = "Microsoft-DotNETCore-SampleProfiler"
EVENT_PIPE = "Microsoft-DotNETCore-EventPipe"

ALLOC_SMALL, INDUCED, LOW_MEMORY, EMPTY, ALLOC_LARGE, OUT_OF_SPACE_SOH, OUT_OF_SPACE_LOH, INDUCED_NOT_FORCED = range(8)
BLOCKING, BACKGROUND, FOREGROUND = range(3)
SUSPEND_OTHER, SUSPEND_FOR_GC, SUSPEND_FOR_GC_PREP = 0, 1, 6
SMALL, LARGE, PINNED = range(3)
INSTANCE = pack("H", 9)
MODULE_ID = 0x7000


def _event(number, version, *additions, provider=RUNTIME):
    """`additions` holds what each version, from 0, adds to the payload: bytes, or a tuple of parts."""
    parts = ()
    for addition in additions[:version + 1]:
        parts += addition if isinstance(addition, tuple) else (addition,)
    return Event(provider, number, version, parts)


def sample(managed=True):
    return _event(0, 0, pack("I", 2 if managed else 1), provider=SAMPLER)


def process_info(command_line, system="Linux", architecture="x64"):
    fields = (("CommandLine", 18), ("OSInformation", 18), ("ArchInformation", 18))
    parts = (utf16(command_line), utf16(system), utf16(architecture))
    return Event(EVENT_PIPE, 1, 1, parts, "ProcessInfo", fields)


def method_load(start, size, name, module_id=MODULE_ID, signature="void  ()", method_id=None, flags=8, version=1):
    """`name` is Namespace.Type.Method, or a (type, method) pair."""
    owner, method = name if isinstance(name, tuple) else name.rpartition(".")[::2]
    head = pack("QQQIII", start + 1 if method_id is None else method_id, module_id, start, size, 0x06000001, flags)
    return _event(143, version, head + utf16(owner) + utf16(method) + utf16(signature), INSTANCE, pack("Q", 0))


def method_unload(*arguments, **options):
    return method_load(*arguments, **options).but(id=144)


def method_rundown(*arguments, **options):
    return method_load(*arguments, **options).but(provider=RUNDOWN, id=144)


def module_load(path, module_id=MODULE_ID, version=2, pdb_id=bytes(16), pdb_age=0, pdb_path=""):
    pdbs = pdb_id + pack("I", pdb_age) + utf16(pdb_path) + bytes(20) + utf16("")
    return _event(152, version, pack("QQII", module_id, module_id + 1, 8, 0) + utf16(path) + utf16(""), INSTANCE, pdbs)


def module_unload(*arguments, **options):
    return module_load(*arguments, **options).but(id=153)


def module_rundown(*arguments, **options):
    return module_load(*arguments, **options).but(provider=RUNDOWN, id=154)


def rundown_begin():
    return _event(148, 1, b"", INSTANCE, provider=RUNDOWN)


def rundown_end():
    return _event(146, 1, b"", INSTANCE, provider=RUNDOWN)


class Program:
    """Gives addresses to methods as stacks mention them, and writes the events that name them."""

    SIZE = 0x100

    def __init__(self, base=0x10000000):
        self.base, self.methods, self.modules = base, {}, {}

    def address(self, name, module="App", signature="void  ()"):
        """An address inside a method. `name` is as for method_load, and may start with `Module!`."""
        if isinstance(name, str) and "!" in name:
            module, name = name.split("!", 1)
        module_id = self.modules.setdefault(module, MODULE_ID + 16 * len(self.modules))
        return self.methods.setdefault((name, module_id, signature), self.base + self.SIZE * len(self.methods)) + 16

    def stack(self, frames):
        """Addresses, leaf first, for `root;...;leaf` or a list in that order, in which an int is an address."""
        frames = frames.split(";") if isinstance(frames, str) else frames
        return [frame if isinstance(frame, int) else self.address(frame) for frame in frames][::-1]

    def _events(self, method, module):
        return ([method(start, self.SIZE, *key) for key, start in self.methods.items()],
                [module(f"/app/{name}.dll", number) for name, number in self.modules.items()])

    def loads(self):
        methods, modules = self._events(method_load, module_load)
        return modules + methods

    def rundown(self):
        methods, modules = self._events(method_rundown, module_rundown)
        return [rundown_begin(), *methods, *modules, rundown_end()]


def allocation_tick(amount, type_name="T", kind=SMALL, address=0x5000, size=24, type_id=0x9000, version=4):
    typed = (pack("Q", amount), type_id, utf16(type_name), pack("I", 0))
    return _event(10, version, pack("II", amount % 2**32, kind), INSTANCE, typed, address, pack("Q", size))


def allocation_sampled(size, type_name="T", kind=SMALL, address=0x5000, offset=0, type_id=0x9000):
    return _event(303, 0, (pack("I", kind), INSTANCE, type_id, utf16(type_name), address, pack("QQ", size, offset)))


def sampled_object(type_id, count, total, address=0x5000, high=True):
    return _event(20 if high else 32, 0, (address, type_id, pack("IQ", count, total), INSTANCE))


def bulk_type(names):
    """`names` maps a type's id to its name, or to (name, flags, ids of its parameters)."""
    rows = b""
    for type_id, entry in names.items():
        name, flags, parameters = entry if isinstance(entry, tuple) else (entry, 0, ())
        rows += pack("QQIIB", type_id, MODULE_ID, 0x02000001, flags, 0x12) + utf16(name)
        rows += pack(f"I{len(parameters)}Q", len(parameters), *parameters)
    return _event(15, 0, pack("I", len(names)) + INSTANCE + rows)


def runtime_info(version):
    """`version` is four numbers."""
    versions = pack("4H", *version) * 2
    return _event(187, 0, INSTANCE + pack("H", 2) + versions + bytes(5) + utf16("") + bytes(16) + utf16(""))


def contention_start(version=2, lock=0x100, target=0x200, owner=0):
    return _event(81, version, b"", b"\0" + INSTANCE, (lock, target, pack("Q", owner)))


def contention_stop(nanoseconds=None):
    """Without a duration, this is version 0."""
    return _event(91, int(nanoseconds is not None), b"\0" + INSTANCE, pack("d", nanoseconds or 0))


def wait_start(source=0, target=0x200):
    return _event(301, 0, (bytes([source]), target, INSTANCE))


def wait_stop():
    return _event(302, 0, INSTANCE)


def exception(type_name, message="", address=0, version=1):
    return _event(80, version, b"", (utf16(type_name), utf16(message), address, pack("IH", 0x80131500, 16), INSTANCE))


def suspend_begin(reason=SUSPEND_FOR_GC, count=0, version=1):
    return Event(RUNTIME, 9, version, (pack("II", reason, count) + INSTANCE if version else pack("H", reason),))


def suspend_end(version=1):
    return _event(8, version, b"", INSTANCE)


def restart_begin(version=1):
    return _event(7, version, b"", INSTANCE)


def restart_end(version=1):
    return _event(3, version, b"", INSTANCE)


def gc_triggered(reason=INDUCED):
    return _event(35, 0, pack("I", reason) + INSTANCE)


def gc_start(number, generation=0, reason=ALLOC_SMALL, kind=BLOCKING, version=2):
    head = pack("IIII", number, generation, reason, kind) if version else pack("II", number, reason)
    return _event(1, version, head, INSTANCE, pack("Q", 0))


def gc_end(number, generation=0, version=1):
    return _event(2, version, pack("II" if version else "IH", number, generation), INSTANCE)


def heap_stats(sizes, promoted=(0,) * 5, pinned=0, version=2):
    """`sizes` and `promoted` are of generations 0, 1 and 2, the large heap and the pinned heap."""
    pairs = [pack("QQ", *pair) for pair in zip(sizes, promoted)]
    return _event(4, version, b"".join(pairs[:4]) + pack("QQIII", 0, 0, pinned, 0, 0), INSTANCE, b"".join(pairs[4:]))


def global_history(generation=0, reason=ALLOC_SMALL, heaps=1, compacting=True, concurrent=False, budget=0, version=4):
    head = pack("QiIIII", budget, heaps, generation, 0, reason, concurrent | compacting << 1)
    phase_times = pack("I", 8) + bytes(32)
    return _event(205, version, head, INSTANCE, pack("II", 1, 30), pack("II", 0, 0), phase_times)


def heap_history(before, after, heap=0, free=(0,) * 5, budget=0, version=3, survived=(0,) * 5,
                 free_before=(0,) * 5):
    """One heap's generations. `free` is each one's free-list space afterwards. Version 2 has four generations."""
    rows = ()
    for size, left, gaps, kept, old_gaps in zip(before, after, free, survived, free_before):
        tail = (kept // 4, kept - kept // 4, budget) if version >= 3 else (kept, budget, 0)
        rows += (size, old_gaps, 0, left, gaps, 0, 0, *tail)
    if version < 3:
        return Event(RUNTIME, 204, version, (*rows[:40], bytes(20), pack("I", heap), INSTANCE))
    return Event(RUNTIME, 204, version, (INSTANCE, *[0] * 6, bytes(20), pack("I", heap), 0,
                                         pack("I", len(before)), *rows))


def pause(begin, suspended, end, reason=SUSPEND_FOR_GC, version=1, **options):
    """The script of one suspension."""
    return [(begin, suspend_begin(reason, version=version), options), (suspended, suspend_end(version), options),
            (end - 0.01, restart_begin(version), options), (end, restart_end(version), options)]


def gc_finish(ms, number, generation=0, reason=ALLOC_SMALL, before=(1000, 0, 0, 0, 0), after=(0, 100, 0, 0, 0),
              promoted=(100, 0, 0, 0, 0), heaps=1, compacting=True, concurrent=False, pinned=0, survived=None,
              free=(0,) * 5, free_before=(0,) * 5, **options):
    """The script that ends a collection. All sizes but `promoted` are of each heap."""
    own = {"survived": survived or [size // heaps for size in promoted], "free": free, "free_before": free_before}
    events = [global_history(generation, reason, heaps, compacting, concurrent),
              *[heap_history(before, after, heap, **own) for heap in range(heaps)], gc_end(number, generation),
              heap_stats([size * heaps for size in after], promoted, pinned)]
    return [(ms, event, options) for event in events]


def collection(ms, number, generation=0, reason=ALLOC_SMALL, kind=BLOCKING, length=10, tid=1, **sizes):
    """The script of a collection that pauses for `length` ms: 1 to suspend, 1 more to start, 1 after its end."""
    return [*pause(ms, ms + 1, ms + length, tid=tid),
            (ms + 2, gc_start(number, generation, reason, kind), {"tid": tid}),
            *gc_finish(ms + length - 1, number, generation, reason, tid=tid, **sizes)]
