"""Writes netperf 3 and nettrace 4, 5 and 6.

    trace = Recording(version=6, pointer_size=4)
    trace.add(1.5, clr.sample(), stack="App.Main;App.Work", tid=7)
    data = trace.bytes()

A Recording takes stacks by name and ends with a rundown. A Trace takes addresses, leaf first, and adds no events.
Times are milliseconds into the trace. Events are written in the order of the calls.
Metadata, stacks, threads, label lists, sequence numbers and sorted flags follow from the events.

Plain headers of versions 4 and 5 are padded as the specification says. TraceEvent does not skip that padding,
so it cannot confirm those files.
"""

import dataclasses
import itertools

from . import clr
from .event import Event, pack, pointers, utf8, utf16, varint, varuint

# A field's type is one of these codes, (ARRAY, type), (OBJECT, fields), (FIXED_ARRAY, type, count),
# (REL_LOC, type) or (DATA_LOC, type). Codes above ARRAY need version 6, and ARRAY needs version 5.
OBJECT = 1
BOOL32, CHAR16, INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64, FLOAT, DOUBLE = range(3, 15)
DATETIME, GUID, STRING, ARRAY, VARINT, VARUINT, FIXED_ARRAY, CHAR8, REL_LOC, DATA_LOC, BOOL8 = range(16, 27)

END, TRACE, EVENTS, METADATA, SEQUENCE_POINT, STACKS, THREADS, REMOVE_THREADS, LABEL_LISTS = range(9)
OBJECT_NAMES = {EVENTS: "EventBlock", METADATA: "MetadataBlock", SEQUENCE_POINT: "SPBlock", STACKS: "StackBlock"}
SERIALIZER = pack("i", 20) + b"!FastSerialization.1"
PID = 1000
START = (2024, 3, 2, 5, 6, 7, 8, 90)  # year, month, day of the week, day, hour, minute, second, millisecond
NO_ID = bytes(16)


def string(text):
    return varuint(len(utf8(text))) + utf8(text)


def sized(data):
    return pack("H", len(data)) + data


def object_start(name, version, minimum, tag=5):
    return bytes([tag, tag, 1]) + pack("iii", version, minimum, len(name)) + name.encode() + b"\6"


def _parts(kind):
    return kind if isinstance(kind, tuple) else (kind,)


def _has_array(fields):
    return any(code == ARRAY or code == OBJECT and _has_array(rest[0]) for code, *rest in
               (_parts(kind) for _, kind in fields))


def _fields_v4(fields):
    out = pack("i", len(fields))
    for name, kind in fields:
        code, *rest = _parts(kind)
        out += pack("i", code) + (_fields_v4(rest[0]) if code == OBJECT else b"") + utf16(name)
    return out


def _type_v5(kind):
    code, *rest = _parts(kind)
    return pack("i", code) + (_fields_v5(rest[0]) if code == OBJECT else _type_v5(rest[0]) if rest else b"")


def _fields_v5(fields):
    rows = [utf16(name) + _type_v5(kind) for name, kind in fields]
    return pack("i", len(rows)) + b"".join(pack("i", len(row) + 4) + row for row in rows)


def _type_v6(kind):
    code, *rest = _parts(kind)
    inner = _fields_v6(rest[0]) if code == OBJECT else _type_v6(rest[0]) if rest else b""
    return bytes([code]) + inner + (pack("H", rest[1]) if code == FIXED_ARRAY else b"")


def _fields_v6(fields):
    return pack("H", len(fields)) + b"".join(sized(string(name) + _type_v6(kind)) for name, kind in fields)


def _metadata(number, event, version):
    if version >= 6:
        optional = pack("BBBQBB", 1, event.opcode, 3, event.keywords, 8, event.level)
        optional += b"" if event.version is None else pack("BB", 9, event.version)
        return sized(varuint(number) + string(event.provider) + varuint(event.id) + string(event.name)
                     + _fields_v6(event.fields) + sized(optional))
    out = pack("i", number) + utf16(event.provider) + pack("i", event.id) + utf16(event.name)
    out += pack("Qii", event.keywords, event.version or 0, event.level)
    tagged = version == 5 and _has_array(event.fields)
    out += _fields_v4(() if tagged else event.fields)
    if version == 5:
        out += pack("iBB", 1, 1, event.opcode)
    if tagged:
        out += pack("iB", len(_fields_v5(event.fields)), 2) + _fields_v5(event.fields)
    return out


def _label(key, value):
    if key in ("activity", "related", "trace_id"):
        return bytes([{"activity": 1, "related": 2, "trace_id": 3}[key]]) + value
    fixed = {"span_id": (4, "Q"), "opcode": (7, "B"), "keywords": (8, "Q"), "level": (9, "B"), "version": (10, "B")}
    if key in fixed:
        return pack("B" + fixed[key][1], fixed[key][0], value)
    return b"\6" + string(key) + varint(value) if isinstance(value, int) else b"\5" + string(key) + string(value)


def _label_list(labels):
    *others, last = [_label(key, value) for key, value in labels]
    return b"".join(others) + bytes([last[0] | 0x80]) + last[1:]


@dataclasses.dataclass
class _Row:
    time: int = 0
    payload: bytes = b""
    event: Event = None
    stack: tuple = ()
    labels: tuple = ()
    thread: int = 0
    capture: int = 0
    sequence: int = 0
    processor: int = 0
    metadata_id: int = 0
    stack_id: int = 0
    labels_id: int = 0
    sorted: bool = False

    def guid(self, key):
        return dict(self.labels).get(key, NO_ID)


class Trace:
    """After bytes(), `ends` holds (event, offset of the byte after it) for every event, in file order."""

    def __init__(self, version=4, pointer_size=8, compressed=True, pid=PID, start=START, frequency=10**9,
                 sync=5 * 10**12, processors=4, block_events=200, keys=None):
        self.version, self.pointer_size, self.compressed, self.pid = version, pointer_size, compressed, pid
        self.start, self.frequency, self.sync, self.processors = start, frequency, sync, processors
        self.block_events = block_events
        self.keys = {"ProcessId": pid, "HardwareThreadCount": processors} if keys is None else keys
        self.ends = []
        self._items, self._threads, self._names, self._sequences = [], {}, {}, {}

    def ticks(self, ms):
        return self.sync + round(ms * self.frequency / 1000)

    def thread(self, tid, name=None, pid=None):
        """Declares a thread, which only a name makes necessary. Returns what events call it: an index or its id."""
        if self.version < 6:
            return tid
        key = (self.pid if pid is None else pid, tid)
        if name is not None:
            self._names[key] = name
        if key not in self._threads:
            index = self._threads[key] = next(i for i in itertools.count(1) if i not in self._sequences)
            self._sequences[index] = 0
            row = varuint(index) + b"\2" + varuint(key[0]) + b"\3" + varuint(tid)
            self.block(THREADS, sized(row + (b"\1" + string(self._names[key]) if key in self._names else b"")))
        return self._threads[key]

    def add(self, ms, *events, stack=(), tid=1, pid=None, capture=None, lost=0, sequence=None, labels=None,
            processor=0):
        """Adds events of thread `tid`, written by thread `capture`, which dropped `lost` events just before.

        `labels` may hold activity and related (16 bytes each); in version 6 also version, opcode, level, keywords,
        trace_id, span_id, and any other key with a string or a number.
        """
        thread = self.thread(tid, pid=pid)
        writer = thread if capture is None else self.thread(capture, pid=pid)
        last = self._sequences.get(writer, 0) + lost if sequence is None else sequence - 1
        for event in events:
            last = self._sequences[writer] = (last + 1) % 2**32
            self._items.append(_Row(self.ticks(ms), event.payload(self.pointer_size), event, tuple(stack),
                                    tuple((labels or {}).items()), thread, writer, last, processor))
        return self

    def play(self, script, **options):
        """Adds (ms, event) or (ms, event, options of add) entries, in time order."""
        for ms, event, *own in sorted(script, key=lambda entry: entry[0]):
            self.add(ms, event, **{**options, **(own[0] if own else {})})
        return self

    def block(self, kind, data):
        """Adds a block as it is. Before version 6, `kind` may also be the name of an object's type."""
        self._items.append((kind, data))
        return self

    def sequence_point(self, ms, lost=None, flush_threads=False, flush_metadata=False):
        """Voids stack and label ids, which are then used again. `lost` maps thread ids to events dropped."""
        if self.version == 3:
            return self
        for tid, count in (lost or {}).items():
            thread = self.thread(tid)
            self._sequences[thread] = (self._sequences.get(thread, 0) + count) % 2**32
        if self.version < 6:
            rows = [pack("QI", *entry) for entry in self._sequences.items()]
            return self.block(SEQUENCE_POINT, pack("QI", self.ticks(ms), len(rows)) + b"".join(rows))
        rows = [varuint(index) + varuint(self._sequences[index]) for index in self._threads.values()]
        if flush_threads:
            self._threads, self._sequences = {}, {}
        head = pack("QII", self.ticks(ms), flush_threads | flush_metadata << 1, len(rows))
        return self.block(SEQUENCE_POINT, head + b"".join(rows))

    def remove_thread(self, tid, pid=None, lost=0):
        index = self._threads.pop((self.pid if pid is None else pid, tid))
        return self.block(REMOVE_THREADS, varuint(index) + varuint(self._sequences[index] + lost))

    def bytes(self):
        self.ends, self._out = [], bytearray(self._header())
        self._known = {METADATA: {}, STACKS: {}, LABEL_LISTS: {}}
        self._mark_sorted()
        rows = []
        for item in self._items:
            is_row = isinstance(item, _Row)
            # As in the runtime's files, the capturing thread changes inside a block only at a sorted event.
            if rows and (not is_row or len(rows) >= self.block_events
                         or item.capture != rows[-1].capture and not (item.sorted and self.compressed)):
                self._write_events(rows)
                rows = []
            if is_row:
                rows.append(item)
                continue
            self._write_block(*item)
            if item[0] == SEQUENCE_POINT:
                self._known[STACKS], self._known[LABEL_LISTS] = {}, {}
                if self.version >= 6 and item[1][8] & 2:
                    self._known[METADATA] = {}
        if rows:
            self._write_events(rows)
        return bytes(self._out) + (pack("I", END) if self.version >= 6 else b"\1")

    def _header(self):
        common = pack("8hqqi", *self.start, self.sync, self.frequency, self.pointer_size)
        if self.version >= 6:
            body = common + pack("i", len(self.keys))
            body += b"".join(string(key) + string(str(value)) for key, value in self.keys.items())
            return b"Nettrace" + pack("IIII", 0, self.version, 0, TRACE << 24 | len(body)) + body
        # Version 5 differs only in its metadata, and its header still says 4.
        start = SERIALIZER + object_start("Trace", *((4, 4) if self.version > 3 else (3, 0, 4)))
        body = common + pack("iii", self.pid, self.processors, 1_000_000) + b"\6"
        return (b"Nettrace" if self.version > 3 else b"") + start + body

    def _mark_sorted(self):
        rows = [item for item in self._items if isinstance(item, _Row)]
        earliest = float("inf")
        for row, before in zip(reversed(rows), reversed([None] + rows[:-1])):
            row.sorted = row.time <= earliest and (before is None or before.capture != row.capture)
            earliest = min(earliest, row.time)

    def _write_block(self, kind, data):
        """Returns the offset of `data`."""
        if self.version >= 6:
            self._out += pack("I", kind << 24 | len(data))
        else:
            versions = (1, 0, 4) if self.version == 3 else (2, 2)
            self._out += object_start(OBJECT_NAMES.get(kind, kind), *versions) + pack("i", len(data))
            self._out += bytes(-len(self._out) % 4)
        offset = len(self._out)
        self._out += data + (b"" if self.version >= 6 else b"\6")
        return offset

    def _intern(self, kind, values):
        """Returns an id for each value, 0 for an empty one, and the (id, value) pairs that are new."""
        known = self._known[kind]
        before = len(known)
        ids = [known.setdefault(value, len(known) + 1) if value else 0 for value in values]
        return ids, [(number, value) for value, number in known.items() if number > before]

    def _stack(self, stack):
        return pack("i", len(stack) * self.pointer_size) + pointers(stack, self.pointer_size)

    def _write_table(self, kind, values, encode):
        ids, new = self._intern(kind, values)
        if new:
            self._write_block(kind, pack("II", new[0][0], len(new)) + b"".join(encode(value) for _, value in new))
        return ids

    def _write_events(self, rows):
        ids, new = self._intern(METADATA, [row.event.but(parts=()) for row in rows])
        definitions = [_Row(rows[0].time, _metadata(number, event, self.version)) for number, event in new]
        for row, number in zip(rows, ids):
            row.metadata_id = number
        if self.version == 3:
            self._write_rows(EVENTS, definitions + rows)
            return
        if definitions and self.version >= 6:
            self._write_block(METADATA, sized(b"") + b"".join(row.payload for row in definitions))
        elif definitions:
            self._write_rows(METADATA, definitions)
        for row, number in zip(rows, self._write_table(STACKS, [row.stack for row in rows], self._stack)):
            row.stack_id = number
        if self.version >= 6:
            for row, number in zip(rows, self._write_table(LABEL_LISTS, [row.labels for row in rows], _label_list)):
                row.labels_id = number
        self._write_rows(EVENTS, rows)

    def _write_rows(self, kind, rows):
        times = [row.time for row in rows]
        data = bytearray(b"" if self.version == 3 else pack("HHQQ", 20, self.compressed, min(times), max(times)))
        ends = []
        for before, row in zip([_Row()] + rows, rows):
            data += self._compress(before, row) if self.compressed and self.version > 3 else self._plain(row)
            if row.event:
                ends.append((row.event, len(data)))
        offset = self._write_block(kind, data)
        self.ends += [(event, offset + end) for event, end in ends]

    def _plain(self, row):
        if self.version == 3:
            body = pack("IIQ", row.metadata_id, row.thread, row.time)
        else:
            body = pack("IIQQIIQ", row.metadata_id | row.sorted << 31, row.sequence, row.thread, row.capture,
                        row.processor, row.stack_id, row.time)
        body += pack("I", row.labels_id) if self.version >= 6 else row.guid("activity") + row.guid("related")
        body += pack("I", len(row.payload)) + row.payload + (self._stack(row.stack) if self.version == 3 else b"")
        body += bytes(-len(body) % 4 if self.version < 6 else 0)
        return pack("I", len(body)) + body

    def _compress(self, before, row):
        gap = (row.sequence - before.sequence - bool(row.metadata_id)) % 2**32
        fields = [
            (1, row.metadata_id != before.metadata_id, varuint(row.metadata_id)),
            (2, gap or (row.capture, row.processor) != (before.capture, before.processor),
             varuint(gap) + varuint(row.capture) + varuint(row.processor)),
            (4, row.thread != before.thread, varuint(row.thread)),
            (8, row.stack_id != before.stack_id, varuint(row.stack_id)),
            (0, True, varuint((row.time - before.time) % 2**64)),
        ]
        if self.version >= 6:
            fields.append((16, row.labels_id != before.labels_id, varuint(row.labels_id)))
        else:
            fields += [(bit, row.guid(key) != before.guid(key), row.guid(key))
                       for bit, key in ((16, "activity"), (32, "related"))]
        fields += [(64, row.sorted, b""), (128, len(row.payload) != len(before.payload), varuint(len(row.payload)))]
        flags = sum(bit for bit, present, _ in fields if present)
        return bytes([flags]) + b"".join(data for _, present, data in fields if present) + row.payload


class Recording(Trace):
    """A trace of one process whose stacks are as clr.Program.stack takes them, and whose rundown names them."""

    SAMPLER_THREAD = 99

    def __init__(self, *arguments, **options):
        super().__init__(*arguments, **options)
        self.program, self._last, self._finished = clr.Program(), 0, False

    def add(self, ms, *events, stack=(), **options):
        self._last = max(self._last, ms)
        return super().add(ms, *events, stack=self.program.stack(stack), **options)

    def samples(self, *stacks, tid=1, managed=True):
        """Adds a thread sample for each stack, a millisecond apart, after the latest event."""
        for stack in stacks:
            self.add(self._last + 1, clr.sample(managed), stack=stack, tid=tid, capture=self.SAMPLER_THREAD)
        return self

    def bytes(self):
        if not self._finished:
            self._finished = True
            self.add(self._last + 1, *self.program.rundown(), tid=self.SAMPLER_THREAD - 1)
        return super().bytes()
