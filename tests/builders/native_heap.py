"""Windows' heap tracing and heap snapshots, as events for etl.Log. They follow published layouts, not a recording."""

from . import etl
from .event import Event, pack

PROVIDER = "Microsoft-Windows-Heap-Snapshot"
etl.GUIDS[PROVIDER] = "901d2afa-4ff6-46d7-8d0e-53645e1a47f5"
HEAP = 0x500000
SOURCE = pack("I", 1)
END_MARK = pack("QQQ", 0x1234CDEF, 0, 0xFFFFFFFF)


def create(heap=HEAP):
    return etl.Kernel(0x1020, 2, (heap, pack("I", 0)))


def allocate(address, size, heap=HEAP):
    return etl.Kernel(0x1021, 2, (heap, size, address, SOURCE))


def reallocate(old, old_size, new, new_size, heap=HEAP):
    return etl.Kernel(0x1022, 2, (heap, new, old, new_size, old_size, SOURCE))


def destroy(heap=HEAP):
    return etl.Kernel(0x1023, 2, (heap,))


def free(address, heap=HEAP):
    return etl.Kernel(0x1024, 2, (heap, address, SOURCE))


def start(segments, stacks, version=1, pointer_size=8):
    return pack("IIHH", segments, stacks, version, pointer_size)


def listed(number, count, items):
    """A segment, of so many frames; or a stack of that depth, whose items are the ids of segments."""
    return pack(f"IQ{len(items)}Q", count << 24 | 1, number, *items)


def stack_part(stacks):
    """`stacks` maps an id to addresses, leaf first. Stacks share the segments that are equal."""
    segments, records = {}, []
    for number, frames in stacks.items():
        ids = [segments.setdefault(tuple(frames[at:at + 8]), 0x9000 + len(segments)) for at in range(0, len(frames), 8)]
        records.append(listed(number, len(frames), ids))
    return b"".join([start(len(segments), len(stacks)),
                     *(listed(number, len(frames), frames) for frames, number in segments.items()), *records])


def heap_part(blocks, handle=HEAP, version=2, pointer_size=8, end=END_MARK):
    """Each block is (stack id, size)."""
    rows = b"".join(pack("QQQ", handle + 0x1000 * index, *block) for index, block in enumerate(blocks, 1))
    return pack("HH4xQQQ", version, pointer_size, handle, 1 << 20, 1 << 24) + rows + end


def chunk(number, sequence, data, length=None):
    return Event(PROVIDER, 100, 0, (pack("III", number, sequence, len(data) if length is None else length), data))


def total(number, size):
    return Event(PROVIDER, 200, 0, (pack("II", number, size),))


def snapshot(stacks, heaps, number=1, chunk_size=4096):
    """The events for the bytes of the two parts; a running total follows each part."""
    events, sequence, size = [], 0, 0
    for part in (stacks, heaps):
        for at in range(0, len(part), chunk_size):
            events.append(chunk(number, sequence, part[at:at + chunk_size]))
            sequence += 1
        size += len(part)
        events.append(total(number, size))
    return events
