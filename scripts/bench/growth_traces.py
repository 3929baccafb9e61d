"""Generates nettrace 6 streams that each grow along one axis, such as processes or requests."""
import struct
from collections.abc import Sequence
from dataclasses import dataclass

from big_samples import CODE, CODE_SIZE, SEQUENCE_POINT
from suite_live import EVENTS, METADATA, STACK_TABLE, THREADS, TRACE, block, sized, varuint

RUNTIME = "Microsoft-Windows-DotNETRuntime"
HOSTING = "Microsoft.AspNetCore.Hosting"
STEP_NS, BLOCK_EVENTS = 100_000, 2000
ALLOC_SMALL, INDUCED, ALLOC_LARGE = 0, 1, 4
INSTANCE = bytes(2)


@dataclass(frozen=True)
class Kind:
    provider: str
    id: int
    version: int = 0
    name: str = ""


SAMPLE = Kind("Microsoft-DotNETCore-SampleProfiler", 0)
KERNEL_SAMPLE = Kind("Universal.Events", 1, name="cpu")
REQUEST_START, REQUEST_STOP = Kind(HOSTING, 3, name="RequestStart"), Kind(HOSTING, 4, name="RequestStop")
GC_START, GC_END, GC_TRIGGERED = Kind(RUNTIME, 1, 1), Kind(RUNTIME, 2, 1), Kind(RUNTIME, 35)
SUSPEND_BEGIN, SUSPEND_END, RESTART_END = Kind(RUNTIME, 9, 1), Kind(RUNTIME, 8, 1), Kind(RUNTIME, 3, 1)
CONTENTION_START, CONTENTION_STOP = Kind(RUNTIME, 81, 2), Kind(RUNTIME, 91)
TICK, THROW, METHOD_LOAD = Kind(RUNTIME, 10, 3), Kind(RUNTIME, 80, 1), Kind(RUNTIME, 143)
HEAP_NODES, SURVIVED = Kind(RUNTIME, 18), Kind(RUNTIME, 21)


def utf16(text: str) -> bytes:
    return f"{text}\0".encode("utf-16-le")


def string(text: str) -> bytes:
    return varuint(len(text)) + text.encode()


class Stream:
    """Events follow each other at a fixed step, on the thread that `enter` chose last."""

    def __init__(self) -> None:
        self.blocks = [b"Nettrace" + struct.pack("<III", 0, 6, 0),
                       block(TRACE, struct.pack("<8hqqii", 2024, 1, 1, 1, 0, 0, 0, 0, 0, 10**9, 8, 0))]
        self.kinds: dict[Kind, int] = {}
        self.threads: dict[tuple[int, int], int] = {}
        self.stacks: dict[tuple[int, ...], int] = {}
        self.rows: list[bytes] = []
        self.events = 0
        self.enter(1, 1)

    def enter(self, pid: int, tid: int) -> None:
        if (pid, tid) not in self.threads:
            index = self.threads[pid, tid] = len(self.threads) + 1
            self.blocks.append(block(THREADS, sized(varuint(index) + b"\2" + varuint(pid) + b"\3" + varuint(tid))))
        self.thread = varuint(self.threads[pid, tid])

    def kind_id(self, kind: Kind) -> int:
        if kind not in self.kinds:
            self.kinds[kind] = len(self.kinds) + 1
            row = varuint(self.kinds[kind]) + string(kind.provider) + varuint(kind.id) + string(kind.name) + bytes(2)
            self.blocks.append(block(METADATA, sized(b"") + sized(row + sized(bytes([9, kind.version])))))
        return self.kinds[kind]

    def stack_id(self, methods: tuple[int, ...]) -> int:
        if methods and methods not in self.stacks:
            self.stacks[methods] = len(self.stacks) + 1
            addresses = (CODE + method * CODE_SIZE + 16 for method in reversed(methods))
            self.blocks.append(block(STACK_TABLE, struct.pack(f"<III{len(methods)}Q", len(self.stacks), 1,
                                                              8 * len(methods), *addresses)))
        return self.stacks.get(methods, 0)

    def add(self, kind: Kind, payload: bytes = INSTANCE, methods: Sequence[int] = ()) -> None:
        """`methods` is the stack, root first. Thread 1 writes every event, and marks it as sorted."""
        if self.rows:
            head, delay = bytes([0xCD, self.kind_id(kind)]), STEP_NS
        else:
            head = bytes([0xCF, self.kind_id(kind)]) + varuint(self.events) + bytes([1, 0])
            delay = (self.events + 1) * STEP_NS
        self.rows.append(head + self.thread + varuint(self.stack_id(tuple(methods))) + varuint(delay)
                         + varuint(len(payload)) + payload)
        self.events += 1
        if len(self.rows) == BLOCK_EVENTS:
            self.end_block()

    def end_block(self) -> None:
        first, last = (self.events - len(self.rows) + 1) * STEP_NS, self.events * STEP_NS
        self.blocks.append(block(EVENTS, struct.pack("<HHQQ", 20, 1, first, last) + b"".join(self.rows)))
        self.blocks.append(block(SEQUENCE_POINT, struct.pack("<QII", last, 0, 1) + varuint(1) + varuint(self.events)))
        self.rows, self.stacks = [], {}

    def finish(self) -> bytes:
        if self.rows:
            self.end_block()
        return b"".join(self.blocks) + bytes(4)

    def load(self, *methods: int) -> None:
        for method in methods:
            head = struct.pack("<QQQIII", method + 1, 1, CODE + method * CODE_SIZE, CODE_SIZE, 0x06000001, 8)
            self.add(METHOD_LOAD, head + utf16("App.Work") + utf16(f"Step{method}") + utf16("void  ()"))

    def sample(self, *methods: int) -> None:
        self.add(SAMPLE, struct.pack("<I", 2), methods)

    def allocate(self, type_name: str, *methods: int) -> int:
        """Returns the object's address."""
        address = 32 * (self.events + 1)
        sizes = struct.pack("<IIHQQ", 1000, 0, 0, 1000, 0x9000)
        self.add(TICK, sizes + utf16(type_name) + struct.pack("<IQ", 0, address), methods)
        return address

    def start_wait(self, lock: int, owner: int, *methods: int) -> None:
        self.add(CONTENTION_START, struct.pack("<BHQQQ", 0, 0, lock, lock, owner), methods)

    def stop_wait(self) -> None:
        self.add(CONTENTION_STOP, bytes(3))

    def start_collection(self, number: int, reason: int, *methods: int) -> None:
        self.add(SUSPEND_BEGIN, struct.pack("<IIH", 1, 0, 0))
        self.add(SUSPEND_END)
        self.add(GC_TRIGGERED, struct.pack("<IH", reason, 0), methods)
        self.add(GC_START, struct.pack("<IIIIH", number, 0, reason, 0, 0))

    def end_collection(self, number: int) -> None:
        self.add(GC_END, struct.pack("<IIH", number, 0, 0))
        self.add(RESTART_END)


def processes(count: int) -> bytes:
    """Each has a method of its own, which runs, allocates and induces a collection."""
    stream = Stream()
    for pid in range(1, count + 1):
        stream.enter(pid, pid)
        stream.load(pid)
        stream.sample(pid)
        stream.allocate("T", pid)
        stream.start_collection(1, INDUCED, pid)
        stream.end_collection(1)
    return stream.finish()


def threads(count: int) -> bytes:
    stream = Stream()
    stream.load(0, 1, 2)
    for turn in (1, 2):
        for tid in range(1, count + 1):
            stream.enter(1, tid)
            stream.sample(0, turn)
    return stream.finish()


def functions(count: int) -> bytes:
    stream = Stream()
    stream.load(*range(count))
    for method in range(count):
        stream.sample(0, method // 100, method)
    return stream.finish()


def depth(count: int) -> bytes:
    """A few stacks of that many frames, half of them a recursion."""
    stream = Stream()
    stream.load(*range(count))
    for leaf in range(20):
        stream.sample(*range(count // 2), *[0] * (count // 2), leaf)
    return stream.finish()


def collections(count: int) -> bytes:
    stream = Stream()
    stream.load(0)
    for number in range(1, count + 1):
        stream.sample(0)
        stream.start_collection(number, (ALLOC_SMALL, INDUCED, ALLOC_LARGE)[number % 3], 0)
        stream.end_collection(number)
    return stream.finish()


def types(count: int) -> bytes:
    stream = Stream()
    stream.load(0)
    for index in range(count):
        stream.allocate(f"Type{index}", 0)
        stream.add(THROW, utf16(f"Error{index}") + utf16(f"Message {index}") + bytes(16), [0])
    return stream.finish()


def routes(count: int) -> bytes:
    stream = Stream()
    stream.load(0)
    for index in range(count):
        word = "".join(chr(ord("g") + int(digit)) for digit in str(index))  # digits in a path would be taken for an id
        stream.add(REQUEST_START, utf16("GET") + utf16(f"/{word}"))
        stream.sample(0)
        stream.add(REQUEST_STOP, b"")
    return stream.finish()


def snapshots(count: int) -> bytes:
    """Each has ten objects, of a type of its own."""
    stream = Stream()
    for number in range(1, count + 1):
        stream.start_collection(number, INDUCED)
        objects = b"".join(struct.pack("<QQQQ", 32 * index, 32, number, 0) for index in range(1, 11))
        stream.add(HEAP_NODES, struct.pack("<IIH", 0, 10, 0) + objects)
        stream.end_collection(number)
    return stream.finish()


def waiters(count: int) -> bytes:
    """That many threads queue for one lock, and as many wait for a lock of their own, which has another holder.

    The first holder has as many samples. They alternate between two stacks, since a repeat is dropped.
    """
    pid, holder, other_holder = 1000, 1000, 1001  # small owners would be taken for managed thread ids
    tids = range(2000, 2000 + 2 * count)
    stream = Stream()
    stream.enter(pid, holder)
    stream.load(0, 1)
    for tid in tids:
        stream.enter(pid, tid)
        lock, owner = (tid, other_holder) if tid % 2 else (2, holder)
        stream.start_wait(lock, owner, 0)
    stream.enter(pid, holder)
    for index in range(count):
        stream.sample(index % 2)
    for tid in tids:
        stream.enter(pid, tid)
        stream.stop_wait()
    return stream.finish()


def events(count: int) -> bytes:
    """Allocations without a collection, and then kernel samples around ten collections, all on three stacks."""
    stream = Stream()
    stream.load(0, 1, 2)
    for index in range(count // 3):
        stream.allocate("T", index % 3)
    for number in range(1, 11):
        for index in range(count // 30):
            stream.add(KERNEL_SAMPLE, varuint(STEP_NS), [index % 3])
        stream.start_collection(number, ALLOC_SMALL)
        for index in range(count // 30):
            stream.add(KERNEL_SAMPLE, varuint(STEP_NS), [index % 3])
        stream.end_collection(number)
    return stream.finish()


def requests(count: int) -> bytes:
    """Each allocates and waits for a lock before its route is known. A collection follows every thousand."""
    stream = Stream()
    stream.load(0)
    for index in range(1, count + 1):
        stream.add(REQUEST_START, utf16("GET") + utf16("/cart"))
        stream.allocate("T", 0)
        stream.start_wait(2, 1, 0)
        stream.sample(0)
        stream.stop_wait()
        stream.add(REQUEST_STOP, b"")
        if index % 1000 == 0:
            stream.start_collection(index // 1000, ALLOC_SMALL)
            stream.add(SURVIVED, struct.pack("<IIHQQ", 0, 1, 0, 1, 1))  # a range without objects survives
            stream.end_collection(index // 1000)
    kept = stream.allocate("T", 0)  # so that there is a live profile
    stream.start_collection(count // 1000 + 1, ALLOC_SMALL)
    stream.add(SURVIVED, struct.pack("<IIHQQ", 0, 1, 0, kept, 32))
    stream.end_collection(count // 1000 + 1)
    return stream.finish()
