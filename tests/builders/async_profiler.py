"""Batches of the async profiler of .NET 11. A record is (ticks, kind, body), and its body starts with its length."""

from collections.abc import Sequence

from .event import Event, pack, varint, varuint

PROVIDER = "System.Runtime.CompilerServices.AsyncProfilerEventSource"
COMPLETE, CREATE, RESUME, SUSPEND, METADATA = 4, 6, 7, 8, 22
HEADER = "BIIQIQQ"
HEADER_SIZE = 37


def with_length(body: bytes) -> bytes:
    return pack("H", len(body)) + body


def callstack(kind: int, task: int, addresses: Sequence[int]) -> bytes:
    """The body of a step. The addresses are innermost first."""
    running_task = varuint(0) if kind == CREATE else b""
    differences = b"".join(varint(later - earlier) for earlier, later in zip(addresses, addresses[1:]))
    return with_length(pack("3B", 0, 0, len(addresses)) + running_task + varuint(task) + varuint(addresses[0]) +
                       differences)


def metadata(length_sizes: dict[int, int]) -> bytes:
    """The body that declares, for each kind of record, how many bytes its length has."""
    kinds = b"".join(pack("3B", kind, 1, size) for kind, size in length_sizes.items())
    return with_length(varuint(1) * 4 + pack("2B", 32, len(length_sizes)) + kinds)


def batch(tid: int, records: Sequence[tuple[int, int, bytes]], version: int = 1) -> Event:
    first = last = records[0][0]
    data = b""
    for ticks, kind, body in records:
        data += pack("B", kind) + varuint(ticks - last) + body
        last = ticks
    size = HEADER_SIZE + len(data)
    header = pack(HEADER, version, size, 1, tid, len(records), first, last)
    return Event(PROVIDER, 1, version=1, parts=(pack("I", size), header, data), name="AsyncEvents")
