"""An event apart from its container, and the encodings that payloads share."""

import dataclasses
import struct


def pack(layout, *values):
    return struct.pack("<" + layout, *values)


def utf16(text):
    """A null-terminated UTF-16 string. Lone surrogates pass."""
    return text.encode("utf-16-le", "surrogatepass") + b"\0\0"


def utf8(text):
    """Bytes pass unchanged, so that a test can write invalid UTF-8."""
    return text if isinstance(text, bytes) else text.encode()


def varuint(value):
    out = bytearray()
    while value > 0x7F:
        out.append(value & 0x7F | 0x80)
        value >>= 7
    return bytes(out + bytes([value]))


def varint(value):
    return varuint(value << 1 if value >= 0 else ~value << 1 | 1)


def pointers(values, pointer_size):
    return pack(f"{len(values)}{'Q' if pointer_size == 8 else 'I'}", *values)


@dataclasses.dataclass(frozen=True)
class Event:
    """`parts` make the payload: bytes as they are, and an int as a pointer of the trace's size.

    `fields` is the schema, as (name, type) pairs; nettrace.py has the types.
    A `version` of None is left out where the container allows that.
    """

    provider: str
    id: int
    version: int = 0
    parts: tuple = ()
    name: str = ""
    fields: tuple = ()
    keywords: int = 0
    level: int = 4
    opcode: int = 0

    def payload(self, pointer_size=8):
        return b"".join(pointers([part], pointer_size) if isinstance(part, int) else part for part in self.parts)

    def but(self, **changes):
        return dataclasses.replace(self, **changes)
