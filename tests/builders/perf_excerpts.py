"""Short but whole perf.data files that are cut from real ones, as seeds for the fuzzer."""
import struct

HEADER = struct.Struct("<8s8Q32s")
SECTION = struct.Struct("<QQ")
SAMPLE, MAPPING, ATTRIBUTES, FEATURE = 9, 10, 64, 80
MAPS_DATA = 0x2000
# Build ids, the architecture, the events' names, the clock and compression.
KEPT_FEATURES = (2, 6, 12, 23, 27, 29)


def records_of(data):
    """All but the mappings of data, which are many and name nothing."""
    at = 0
    while at < len(data):
        kind, flags, size = struct.unpack_from("<IHH", data, at)
        if not (kind == MAPPING and flags & MAPS_DATA):
            yield kind, data[at:at + size]
        at += size


def record(kind, body):
    body += bytes(-len(body) % 8)
    return struct.pack("<IHH", kind, 0, 8 + len(body)) + body


def section(file, at):
    offset, size = SECTION.unpack_from(file, at)
    return file[offset:offset + size]


def excerpts(file, sample_bytes=9000):
    """The file with only a few samples from its middle, as perf writes it to a disk and to a pipe."""
    magic, _, attribute_size, attributes_at, attributes_size, data_at, data_size, _, _, bits = HEADER.unpack_from(file)
    records = list(records_of(file[data_at:data_at + data_size]))
    samples = [number for number, (kind, _) in enumerate(records) if kind == SAMPLE]
    count = min(12, sample_bytes // len(records[samples[-1]][1])) if samples else 0
    dropped = set(samples) - set(samples[len(samples) // 2:][:count])
    data = b"".join(content for number, (_, content) in enumerate(records) if number not in dropped)
    present = [bit for bit in range(256) if int.from_bytes(bits, "little") >> bit & 1]
    features = {bit: section(file, data_at + data_size + SECTION.size * number)
                for number, bit in enumerate(present) if bit in KEPT_FEATURES}

    at, table = data_at + len(data) + SECTION.size * len(features), b""
    for content in features.values():
        table += SECTION.pack(at, len(content))
        at += len(content)
    header = HEADER.pack(magic, HEADER.size, attribute_size, attributes_at, attributes_size, data_at, len(data), 0, 0,
                         sum(1 << bit for bit in features).to_bytes(32, "little"))
    yield header + file[HEADER.size:data_at] + data + table + b"".join(features.values())

    piped = magic + struct.pack("<Q", 16)
    for at in range(attributes_at, attributes_at + attributes_size, attribute_size):
        ids_at = at + attribute_size - SECTION.size
        piped += record(ATTRIBUTES, file[at:ids_at] + section(file, ids_at))
    yield piped + b"".join(record(FEATURE, struct.pack("<Q", bit) + features[bit]) for bit in features) + data
