"""Generates a nettrace 6 stream of thread samples, of any length, with the same stacks throughout.

As in a recording, each round defines its stacks anew and ends with a sequence point.
"""
import struct
from collections.abc import Iterator

from suite_live import EVENTS, METADATA, STACK_TABLE, THREADS, TRACE, block, sized, varuint

SEQUENCE_POINT = 4
SAMPLE, METHOD = 1, 2  # metadata ids
SAMPLER, FIRST_THREAD, THREAD_COUNT = 1, 2, 50  # thread indexes
STACKS, DEPTH, METHODS = 500, 20, 1000
SAMPLES_EACH = 1500  # in a round; with its stacks, a sample takes about as many bytes as a recorded one
CODE, CODE_SIZE = 1 << 40, 256
STEP_NS = 20_000
MANAGED = struct.pack("<I", 2)


def methods_of(stack: int) -> list[int]:
    """Root first."""
    return [(stack + 37 * level) % METHODS for level in range(DEPTH)]


def expected_weights(rounds: int) -> dict[str, int]:
    """The samples of each stack, as `-f folded --names short` spells it."""
    return {";".join(f"App.Work.Step{method}" for method in methods_of(stack)):
            rounds * SAMPLES_EACH // STACKS for stack in range(STACKS)}


def definition(number: int, provider: bytes, event: int) -> bytes:
    return sized(bytes([number, len(provider)]) + provider + varuint(event) + bytes(3) + sized(b""))


def method_load(method: int) -> bytes:
    payload = struct.pack("<QQQIII", method + 1, 1, CODE + method * CODE_SIZE, CODE_SIZE, 0x06000001 + method, 8)
    payload += f"App.Work\0Step{method}\0void  ()\0".encode("utf-16-le")
    return bytes([0x87, METHOD, 0, SAMPLER, 0, SAMPLER, 0]) + varuint(len(payload)) + payload


def preamble() -> bytes:
    threads = (sized(bytes([index, 2, 100, 3, index])) for index in range(SAMPLER, FIRST_THREAD + THREAD_COUNT))
    return (b"Nettrace" + struct.pack("<III", 0, 6, 0)
            + block(TRACE, struct.pack("<8hqqii", 2024, 1, 1, 1, 0, 0, 0, 0, 0, 10**9, 8, 0))
            + block(THREADS, b"".join(threads))
            + block(METADATA, sized(b"") + definition(SAMPLE, b"Microsoft-DotNETCore-SampleProfiler", 0)
                    + definition(METHOD, b"Microsoft-Windows-DotNETRuntime", 143))
            + block(EVENTS, struct.pack("<HHQQ", 20, 1, 0, 0) + b"".join(map(method_load, range(METHODS)))))


def chunks(rounds: int) -> Iterator[bytes]:
    stacks = block(STACK_TABLE, struct.pack("<II", 1, STACKS) + b"".join(
        struct.pack(f"<I{DEPTH}Q", 8 * DEPTH, *(CODE + method * CODE_SIZE + 16 for method in methods_of(stack)[::-1]))
        for stack in range(STACKS)))
    later_samples = b"".join(bytes([0x0C, FIRST_THREAD + index % THREAD_COUNT]) + varuint(1 + index % STACKS)
                             + varuint(STEP_NS) + MANAGED for index in range(1, SAMPLES_EACH))
    yield preamble()
    sequence, time = METHODS, 0
    for _ in range(rounds):
        yield stacks
        start, time = time + STEP_NS, time + SAMPLES_EACH * STEP_NS
        # The first header is marked as sorted, and gives the sequence number, the threads and the time in full.
        first = (bytes([0xCF, SAMPLE]) + varuint(sequence) + bytes([SAMPLER, 0, FIRST_THREAD, 1])
                 + varuint(start) + varuint(len(MANAGED)) + MANAGED)
        sequence += SAMPLES_EACH
        yield block(EVENTS, struct.pack("<HHQQ", 20, 1, start, time) + first + later_samples)
        yield block(SEQUENCE_POINT, struct.pack("<QII", time, 0, 1) + varuint(SAMPLER) + varuint(sequence))
    yield bytes(4)
