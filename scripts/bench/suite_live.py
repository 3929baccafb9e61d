"""`-p live` on a million objects and a thousand collections, against a tenth of each.

The traces are generated. Half of the objects die young, and the rest leak. Every fifth collection condemns
generation 1. Each trace has ten full collections, which move the whole heap: their cost follows the heap's size,
so at a fixed rate the larger trace would hold far more than ten times the work.
"""
import struct
from collections.abc import Iterator, Sequence
from pathlib import Path

from figures import Figure
from measure import Bench, BenchError, Command

TIME = Figure("live: time", 12)
COLLECTIONS, FULL_COLLECTIONS, OBJECTS_EACH = (100, 1000), 10, 1000
SIZE, RUN, STACKS = 64, 5, 100  # runs of objects survive and die in turns
KEPT_EACH = OBJECTS_EACH // 2 * SIZE
NURSERY, OLD_HEAP, FULL_MOVE = 1 << 32, 1 << 40, 1 << 30
TRACE, EVENTS, METADATA, STACK_TABLE, THREADS = 1, 2, 3, 5, 6
GC_START, GC_END, TICK, MOVED = 1, 2, 10, 22  # also their metadata ids
VERSIONS = {GC_START: 2, GC_END: 1, TICK: 4, MOVED: 0}


def varuint(value: int) -> bytes:
    return bytes([value]) if value < 0x80 else bytes([value & 0x7F | 0x80]) + varuint(value >> 7)


def sized(data: bytes) -> bytes:
    return struct.pack("<H", len(data)) + data


def block(kind: int, data: bytes) -> bytes:
    return struct.pack("<I", kind << 24 | len(data)) + data


def preamble() -> bytes:
    provider = b"Microsoft-Windows-DotNETRuntime"
    metadata = b"".join(sized(bytes([event, len(provider)]) + provider + bytes([event, 0, 0, 0])
                              + sized(bytes([9, version]))) for event, version in VERSIONS.items())
    stacks = b"".join(struct.pack("<IQQ", 16, 0x10000 + 16 * index, 0x8000) for index in range(STACKS))
    return (b"Nettrace" + struct.pack("<III", 0, 6, 0)
            + block(TRACE, struct.pack("<8hqqii", 2024, 1, 1, 1, 0, 0, 0, 0, 0, 1_000_000, 8, 0))
            + block(THREADS, sized(bytes([1, 2, 100, 3, 101]))) + block(METADATA, sized(b"") + metadata)
            + block(STACK_TABLE, struct.pack("<II", 1, STACKS) + stacks))


def row(event: int, payload: bytes, stack: int = 0) -> bytes:
    """A compressed event, one tick after the one before it."""
    return bytes([0x89, event, stack, 1]) + varuint(len(payload)) + payload


def moved(ranges: Sequence[tuple[int, int, int]]) -> bytes:
    return row(MOVED, struct.pack("<IIH", 0, len(ranges), 0) + b"".join(struct.pack("<3Q", *one) for one in ranges))


def event_blocks(collections: int) -> Iterator[bytes]:
    """A block for each collection, with the allocations before it. An event's time is its sequence number."""
    name = "Session\0".encode("utf-16-le")
    ticks = [struct.pack("<IIHQQ", SIZE, 0, 0, SIZE, 0x9000) + name + struct.pack("<IQQ", 0, address, SIZE)
             for address in range(NURSERY, NURSERY + OBJECTS_EACH * SIZE, SIZE)]
    later_ticks = b"".join(row(TICK, tick, 1 + index % STACKS) for index, tick in enumerate(ticks[1:]))
    base, events = OLD_HEAP, OBJECTS_EACH + 3
    for done in range(collections):
        number, before = done + 1, done * events
        generation = 2 if number % (collections // FULL_COLLECTIONS) == 0 else 1 if number % 5 == 0 else 0
        shift = FULL_MOVE if generation == 2 else 0
        ranges = [(base + batch * KEPT_EACH, base + shift + batch * KEPT_EACH, KEPT_EACH)
                  for batch in range((done, max(done - 5, 0), 0)[generation], done)]
        base += shift
        ranges += [(NURSERY + 2 * at, base + done * KEPT_EACH + at, RUN * SIZE)
                   for at in range(0, KEPT_EACH, RUN * SIZE)]
        # The first header is marked as sorted, and gives the sequence number, the threads and the time in full.
        first = bytes([0xCF, TICK]) + varuint(before) + bytes([1, 0, 1, 1]) + varuint(before + 1)
        yield block(EVENTS, struct.pack("<HHQQ", 20, 1, before + 1, before + events)
                    + first + varuint(len(ticks[0])) + ticks[0] + later_ticks
                    + row(GC_START, struct.pack("<4IHQ", number, generation, 0, 0, 0, 0)) + moved(ranges)
                    + row(GC_END, struct.pack("<IIH", number, generation, 0)))


def generated(bench: Bench, collections: int) -> Path:
    path = bench.work / f"live-{collections}.nettrace"
    if not path.exists():
        partial = path.with_suffix(".partial")
        partial.write_bytes(b"".join([preamble(), *event_blocks(collections), bytes(4)]))
        partial.rename(path)
    return path


def run(bench: Bench) -> None:
    traces = [generated(bench, collections) for collections in COLLECTIONS]
    commands: list[Command] = [
        [bench.binary, "convert", trace, "-p", "live", "-f", "folded", "-o", trace.with_suffix(".folded")]
        for trace in traces]
    costs = bench.side_by_side(*commands)
    for collections, trace, cost in zip(COLLECTIONS, traces, costs):
        alive = sum(int(line.split()[-1]) for line in trace.with_suffix(".folded").read_text().splitlines())
        if alive != collections * KEPT_EACH:
            raise BenchError(f"{trace.name} leaks {collections * KEPT_EACH} bytes, but the replay found {alive}")
        print(f"  {collections * OBJECTS_EACH:9,} objects, {collections:5,} collections {cost}")
    bench.report(TIME, costs[1].seconds / costs[0].seconds, "times as long")
