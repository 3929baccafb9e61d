"""Writes a large ETL file, shaped like a CPU recording of a busy 64-bit server.

A few seconds are built record by record, then written again and again with later times.
"""
import random
import struct
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path

BUFFER_SIZE, BUFFER_HEADER = 65536, 72
PROCESSORS, PROCESSES, THREADS_EACH, STACKS_EACH, CACHED_STACKS = 8, 4, 8, 128, 768
FREQUENCY, INTERVAL, INTERVALS_IN_ROUND = 10_000_000, 10_000, 8000
ROUND = INTERVAL * INTERVALS_IN_ROUND
START, START_FILETIME = 1000 * FREQUENCY, 133_500_000_000_000_000
KERNEL_BASE, USER_BASE, IMAGE_SIZE, USER_IMAGES = 0xFFFFF80000000000, 0x7FF800000000, 0x400000, 12
KEY_BASE = 0xFFFFA00000000000

LOG_HEADER, PROCESS, THREAD, IMAGE, SAMPLE, SAMPLING = 0x0000, 0x0303, 0x0503, 0x1403, 0x0F2E, 0x0F49
STACK, KEY_EVICTED, KERNEL_KEY, USER_KEY = 0x1820, 0x1823, 0x1825, 0x1826


def utf16z(text: str) -> bytes:
    return (text + "\0").encode("utf-16-le")


def padded(record: bytes) -> bytes:
    return record + bytes(-len(record) % 8)


def system_record(hook: int, version: int, payload: bytes) -> bytes:
    return padded(struct.pack("<HBBHHIIq8x", version, 0x02, 0xC0, 32 + len(payload), hook, 0, 0, START) + payload)


def buffer(processor: int, records: bytes) -> bytes:
    used = BUFFER_HEADER + len(records)
    header = struct.pack("<II32xH6xIH18x", BUFFER_SIZE, used, processor, used, 0x20)
    return (header + records).ljust(BUFFER_SIZE, b"\xFF")


def log_header(buffers: int, ticks: int) -> bytes:
    fields = bytearray(280)
    struct.pack_into("<I4BIIq", fields, 0, BUFFER_SIZE, 10, 0, 1, 5, 19045, PROCESSORS, START_FILETIME + ticks)
    struct.pack_into("<6I", fields, 32, 1, buffers, 1, 8, 0, 3000)
    struct.pack_into("<qqI", fields, 256, FREQUENCY, START_FILETIME, 1)
    return buffer(0, system_record(LOG_HEADER, 2, bytes(fields) + utf16z("NT Kernel Logger") + utf16z("big.etl")))


def image(pid: int, base: int, path: str) -> bytes:
    return system_record(IMAGE, 3, struct.pack("<QQI36x", base, IMAGE_SIZE, pid) + utf16z(path))


@dataclass
class Thread:
    pid: int
    tid: int
    stacks: list[tuple[bytes, bytes]]  # kernel half, which may be empty, and user half
    unfinished: tuple[bytes, bytes] | None = None


def make_threads(chance: random.Random) -> list[Thread]:
    def frames(pool: list[int], most: int) -> bytes:
        return b"".join(struct.pack("<Q", frame) for frame in chance.choices(pool, k=chance.randint(2, most)))

    kernel = [KERNEL_BASE + chance.randrange(IMAGE_SIZE) for _ in range(300)]
    user = [USER_BASE + chance.randrange(USER_IMAGES * IMAGE_SIZE) for _ in range(3000)]
    roots = [frames(user, 24) for _ in range(40)]
    return [Thread(1000 * process, 1000 * process + 4 * thread,
                   [(frames(kernel, 12) if chance.random() < 0.3 else b"", frames(user, 16) + chance.choice(roots))
                    for _ in range(STACKS_EACH)])
            for process in range(1, PROCESSES + 1) for thread in range(1, THREADS_EACH + 1)]


def inventory(threads: list[Thread]) -> bytes:
    """The buffer that lists what was there when the recording began."""
    records = system_record(SAMPLING, 2, struct.pack("<III", 0, INTERVAL, INTERVAL))
    records += image(0, KERNEL_BASE, "\\SystemRoot\\system32\\ntoskrnl.exe")
    user = bytes(16) + struct.pack("<BB5xBI", 1, 1, 5, 18)
    for pid in sorted({0, *(thread.pid for thread in threads)}):
        name = f"server{pid}.exe" if pid else "Idle"
        records += system_record(PROCESS, 3, struct.pack("<8xI20x", pid) + user + name.encode() + b"\0" + utf16z(name))
        for index in range(USER_IMAGES if pid else 0):
            records += image(pid, USER_BASE + index * IMAGE_SIZE, f"C:\\server\\part{index}.dll")
    for thread in [Thread(0, 0, []), *threads]:
        records += system_record(THREAD, 3, struct.pack("<II64x", thread.pid, thread.tid))
    return buffer(0, records)


class Round:
    """ROUND ticks of recording, with the buffers in the order in which they filled."""

    def __init__(self, threads: list[Thread], chance: random.Random) -> None:
        self.data = bytearray()
        self.times: list[int] = []  # offsets of the timestamps in `data`
        self.open: list[tuple[bytearray, list[int]]] = [(bytearray(), []) for _ in range(PROCESSORS)]
        self.keys: OrderedDict[bytes, int] = OrderedDict()
        self.now = START
        for interval in range(INTERVALS_IN_ROUND):
            self.now = START + interval * INTERVAL
            for processor, thread in enumerate(chance.sample(threads, PROCESSORS)):
                if chance.random() < 0.2:
                    self.sample(processor, 0, 0, struct.pack("<QQ", KERNEL_BASE + 0x1000, KERNEL_BASE + 0x2000), b"")
                    continue
                kernel, user = thread.unfinished or thread.stacks[int(STACKS_EACH * chance.random() ** 3)]
                # A thread that stays in the kernel gets its user half with a later sample.
                thread.unfinished = (kernel, user) if kernel and chance.random() < 0.3 else None
                self.sample(processor, thread.pid, thread.tid, kernel, b"" if thread.unfinished else user)
        while self.keys:
            self.evict(0)
        for processor in range(PROCESSORS):
            self.flush(processor)

    def flush(self, processor: int) -> None:
        records, times = self.open[processor]
        self.times += [len(self.data) + BUFFER_HEADER + at for at in times]
        self.data += buffer(processor, bytes(records))
        self.open[processor] = (bytearray(), [])

    def write(self, processor: int, hook: int, payload: bytes) -> None:
        self.now += 1
        record = padded(struct.pack("<HBBHHq", 2, 0x11, 0xC0, 16 + len(payload), hook, self.now) + payload)
        if BUFFER_HEADER + len(self.open[processor][0]) + len(record) > BUFFER_SIZE:
            self.flush(processor)
        records, times = self.open[processor]
        times.append(len(records) + 8)
        if hook in (STACK, KERNEL_KEY, USER_KEY):
            times.append(len(records) + 16)
        records += record

    def evict(self, processor: int) -> int:
        frames, key = self.keys.popitem(last=False)
        self.write(processor, KEY_EVICTED, struct.pack("<Q", key) + frames)
        return key

    def key(self, processor: int, frames: bytes) -> bytes:
        if frames not in self.keys:
            full = len(self.keys) == CACHED_STACKS
            self.keys[frames] = self.evict(processor) if full else KEY_BASE + 64 * len(self.keys)
        self.keys.move_to_end(frames)
        return struct.pack("<Q", self.keys[frames])

    def sample(self, processor: int, pid: int, tid: int, kernel: bytes, user: bytes) -> None:
        self.write(processor, SAMPLE, (kernel or user)[:8] + struct.pack("<IHH", tid, 1, 0))
        owner = struct.pack("<qII", self.now, pid, tid)
        for hook, frames in ((KERNEL_KEY, kernel), (USER_KEY, user)):
            if frames and len(frames) // 8 % 4:
                self.write(processor, hook, owner + self.key(processor, frames))
            elif frames:  # a quarter of the stacks are written in full
                self.write(processor, STACK, owner + frames)


def generate(path: Path, at_least: int) -> None:
    chance = random.Random(1)
    threads = make_threads(chance)
    first = Round(threads, chance)
    size = len(first.data)
    rounds = -(-at_least // size)

    # With a round taken as one long number, a single addition moves all its timestamps.
    steps = bytearray(size)
    for at in first.times:
        struct.pack_into("<q", steps, at, ROUND)
    number, step = int.from_bytes(first.data, "little"), int.from_bytes(steps, "little")

    partial = path.with_suffix(".partial")
    with partial.open("wb") as out:
        out.write(log_header(2 + rounds * size // BUFFER_SIZE, rounds * ROUND) + inventory(threads))
        for _ in range(rounds):
            out.write(number.to_bytes(size, "little"))
            number += step
    partial.rename(path)
