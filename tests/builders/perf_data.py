"""Builds perf.data files byte by byte, for the layouts and faults that a real perf will not write on demand."""
import struct
from dataclasses import dataclass

IP, TID, TIME, ADDR, READ, CALLCHAIN, ID, CPU, PERIOD, STREAM_ID, RAW, BRANCHES, REGISTERS, STACK = (
    1 << bit for bit in range(14))
IDENTIFIER = 1 << 16
USUAL = IP | TID | TIME | PERIOD | CALLCHAIN
KERNEL, USER, USER_DEFERRED = (2**64 - marker for marker in (128, 512, 640))
TRACING_DATA, BUILD_IDS, ARCHITECTURE, EVENT_NAMES, FOLDER, CLOCK = 1, 2, 6, 12, 24, 29
START = 5_000_000_000
MS = 1_000_000


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    data = text.encode()
    return data + bytes(8 - len(data) % 8)


def string(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def record(kind, body=b"", misc=2):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


ROUND = record(68)


@dataclass
class Event:
    """A perf_event_attr, which also writes the records whose layout it decides. Times are milliseconds after START."""
    name: str = "cpu-clock"
    kind: int = 1
    config: int = 0
    fields: int = USUAL
    id: int = 1
    size: int = 128
    read_format: int = 0
    branch_type: int = 0
    registers: int = 0
    sample_id_all: bool = True

    def attribute(self):
        head = struct.pack("<II", self.kind, self.size)
        rest = words(self.config, MS, self.fields, self.read_format, self.sample_id_all << 18, 0, 0, 0,
                     self.branch_type, self.registers)
        return (head + rest).ljust(self.size, b"\0")[:self.size]

    def chosen(self, *parts):
        return b"".join(data for field, data in parts if self.fields & field)

    def sample(self, time, chain, pid=10, tid=None, period=MS, read=b"", raw=b"\0" * 4, branches=words(0),
               registers=words(0), stack=words(0)):
        address = next((word for word in chain if word < USER_DEFERRED), 0)
        return record(9, self.chosen(
            (IDENTIFIER, words(self.id)), (IP, words(address)), (TID, struct.pack("<II", pid, tid or pid)),
            (TIME, words(START + time * MS)), (ADDR, words(77)), (ID, words(self.id)), (STREAM_ID, words(78)),
            (CPU, words(1)), (PERIOD, words(period)), (READ, read), (CALLCHAIN, words(len(chain), *chain)),
            (RAW, struct.pack("<I", len(raw)) + raw), (BRANCHES, branches), (REGISTERS, registers), (STACK, stack)))

    def other(self, kind, body, time, pid=10, misc=2):
        stamp = self.chosen((TID, struct.pack("<II", pid, pid)), (TIME, words(START + time * MS)),
                            (ID, words(self.id)), (STREAM_ID, words(78)), (CPU, words(1)), (IDENTIFIER, words(self.id)))
        return record(kind, body + (stamp if self.sample_id_all else b""), misc)

    def mapping(self, time, start, path, pid=10, build_id=None, protection=5):
        identity = struct.pack("<I20s", len(build_id), build_id) if build_id else bytes(24)
        body = struct.pack("<II", pid, pid) + words(start, 0x1000, 0) + identity + struct.pack("<II", protection, 2)
        return self.other(10, body + padded(path), time, pid, misc=2 | bool(build_id) << 14)

    def comm(self, time, name, pid=10, is_exec=False):
        return self.other(3, struct.pack("<II", pid, pid) + padded(name), time, pid, misc=is_exec << 13)

    def fork(self, time, parent, child):
        return self.other(7, struct.pack("<IIIIQ", child, parent, child, parent, START + time * MS), time, parent)


def event_names(events):
    entries = (event.attribute() + struct.pack("<I", 1) + string(event.name) + words(event.id) for event in events)
    return struct.pack("<II", len(events), events[0].size) + b"".join(entries)


def build_id_entry(path, build_id, says_size=True):
    body = struct.pack("<i20sI", -1, build_id, len(build_id) * says_size) + padded(path)
    return record(0, body, misc=2 | says_size << 15)


def compressed(records, piece, kind=81):
    """As `perf record -z` does: one zstd frame that never ends, in records of `piece` bytes. Its blocks are raw."""
    data = b"".join(records)
    blocks = (data[at:at + 1000] for at in range(0, len(data), 1000))
    frame = b"\x28\xb5\x2f\xfd\x00\x50" + b"".join((len(block) << 3).to_bytes(3, "little") + block for block in blocks)
    pieces = [frame[at:at + piece] for at in range(0, len(frame), piece)]
    if kind == 83:
        pieces = [words(len(part)) + part + bytes(-len(part) % 8) for part in pieces]
    return [record(kind, part) for part in pieces]


def file(events, records, features=None, finished=True):
    features = dict(sorted({EVENT_NAMES: event_names(events), **(features or {})}.items()))
    ids = words(*(event.id for event in events))
    attributes = b"".join(event.attribute() + words(104 + 8 * i, 8) for i, event in enumerate(events))
    data = b"".join(records)
    data_at = 104 + len(ids) + len(attributes)
    header = b"PERFILE2" + words(104, events[0].size + 16, 104 + len(ids), len(attributes), data_at,
                                 len(data) * finished, 0, 0, sum(1 << bit for bit in features), 0, 0, 0)
    table, at = b"", data_at + len(data) + 16 * len(features)
    for section in features.values():
        table += words(at, len(section))
        at += len(section)
    return header + ids + attributes + data + (table + b"".join(features.values()) if finished else b"")


def pipe(events, records):
    attributes = b"".join(record(64, event.attribute() + words(event.id)) for event in events)
    names = record(80, words(EVENT_NAMES) + event_names(events))
    return b"PERFILE2" + words(16) + attributes + names + b"".join(records)
