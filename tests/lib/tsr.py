"""A second reader and writer of the tensor stream. It follows tsr(5) and shares nothing with lib/.

A bf16 array is held as the uint16 of its bits, with Record.bf16 set.
"""

import math
import struct
import zlib
from dataclasses import dataclass, field
from typing import Any, Iterator, Optional, Sequence, Union

import numpy as np
import numpy.typing as npt

MAGIC = bytes.fromhex("895453520d0a1a0a")
TYPES = dict(enumerate("? u1 i1 u2 i2 u4 i4 u8 i8 f2 u2 f4 f8".split(), 1))
BF16 = 11
CHUNK = 1 << 20  # bytes, in version 2
OPEN, SPARSE, LEAD_IN = 1, 2, 4
FIELDS = {MAGIC: 1, b"record": 5, b"dense": 0, b"sparse": 2, b"close": 1, b"shard": 5, b"seal": 3,
          b"end": 1}
KNOWN_TAGS = """name source metadata axes columns row rows camera frame time rate origin voxel
    pixfmt size matrix range siting aspect view count noise sightings text-columns text-list
    encoded-as packet-list packet-timebase packet-setup packet-track packet-sampling sound-packets
    packet-tags packet-lead-in packet-order
    partial-terms top-k input camera-names camera-models""".split()
CRITICAL_TAGS = ("text-columns", "encoded-as", "packet-tags", "packet-lead-in", "packet-order")
MEAN, STD, TOP_K, ARGMIN, ARGMAX, COVARIANCE = range(4, 10)

# The value of a tag of an unknown type is that type and its bytes.
Value = Union[list[str], list[int], list[float], bytes, tuple[int, bytes]]
Block = tuple[bytes, tuple[int, ...], bytes]


class Refused(Exception):
    """The bytes are not a valid stream."""


@dataclass
class Shard:
    fingerprint: int
    index: int
    cut: int
    first: int
    overlap: int = 0
    length: int = 0
    last: bool = False


@dataclass
class Record:
    array: npt.NDArray[Any]
    tags: dict[str, Value] = field(default_factory=dict)
    flags: int = 0
    partial: int = 0
    final_type: int = 0
    bf16: bool = False
    shard: Optional[Shard] = None


def need(condition: object, what: str) -> None:
    if not condition:
        raise Refused(what)


def padded(size: int) -> int:
    return size + -size % 64


def blocks(data: bytes) -> Iterator[Block]:
    """Checks each block, and the length of each stream."""
    at = start = version = 0
    while at < len(data):
        need(at + 64 <= len(data), "cut off")
        name, size, *fields, body_sum, header_sum = struct.unpack_from("<8s6Q2I", data, at)
        kind = name.rstrip(b"\0")
        need(zlib.crc32(data[at : at + 60]) == header_sum, "header checksum")
        need(kind in FIELDS and not any(fields[FIELDS[kind] :]), "unknown block")
        need(size == 0 or kind in (b"record", b"dense", b"sparse"), "unexpected body")
        start, version = (at, fields[0]) if kind == MAGIC else (start, version)
        body_end, at = at + 64 + size, at + 64 + padded(size)
        need(at <= len(data) and not any(data[body_end:at]), "cut off, or bad padding")
        body = data[body_end - size : body_end]
        summed = kind == b"record" or version == 2
        need(body_sum == (zlib.crc32(body) if summed else 0), "body checksum")
        need(version == 1 or kind != b"dense" or size <= CHUNK, "chunk too large")
        need(kind != b"end" or fields[0] == at - start, "stream length")
        yield kind, tuple(fields), body
    yield b"", (), b""


def read_tags(data: bytes) -> dict[str, Value]:
    tags: dict[str, Value] = {}
    at, previous = 0, b""
    while at < len(data):
        need(at + 8 <= len(data), "tag cut off")
        size, key_size, kind, critical = struct.unpack_from("<IHBB", data, at)
        key, at = data[at + 8 : at + 8 + key_size], at + 8 + key_size + size
        need(at <= len(data) and key > previous and key.find(0) == len(key) - 1 > 0, "bad key")
        name, value, previous = key[:-1].decode(errors="surrogateescape"), data[at - size : at], key
        need(critical == 0 or (critical == 1 and name in KNOWN_TAGS), "critical tag")
        need(critical or name not in CRITICAL_TAGS, "no critical mark")
        if kind == 1:
            need(value[-1:] in (b"", b"\0"), "text not ended")
            tags[name] = value.decode(errors="surrogateescape").split("\0")[:-1]
        elif kind in (2, 3):
            need(size % 8 == 0, "part of a number")
            tags[name] = np.frombuffer(value, "<i8" if kind == 2 else "<f8").tolist()
        else:
            tags[name] = value if kind == 4 else (kind, value)
    return tags


def expand(extent: int, runs: int, body: bytes, item: int) -> bytes:
    dense = bytearray(extent * item)
    at, covered = padded(16 * runs), 0
    need(at <= len(body) and not any(body[16 * runs : at]), "bad run table")
    for offset, length in struct.iter_unpack("<2Q", body[: 16 * runs]):
        need(length > 0 and offset >= covered and offset + length <= extent, "bad run")
        covered = offset + length
        dense[offset * item : covered * item] = body[at : at + length * item]
        at += length * item
    need(at == len(body), "values do not match runs")
    return bytes(dense)


def read_record(head: Block, rest: Iterator[Block], shard: Optional[Shard]) -> Record:
    (code, rank, flags, partial, final), body = head[1:]
    need(code in TYPES and rank <= 8 and flags < 8 and partial <= COVARIANCE, "unknown record")
    need(len(body) >= 8 * rank and (final in TYPES if partial else final == 0), "bad record")
    need(shard or not (partial or flags & LEAD_IN), "belongs in a shard")
    dtype = np.dtype(TYPES[code])
    shape = list(struct.unpack_from(f"<{rank}Q", body))
    chunks = []
    while (block := next(rest))[0] == (b"sparse" if flags & SPARSE else b"dense"):
        _, fields, chunk = block
        chunk = expand(fields[0], fields[1], chunk, dtype.itemsize) if flags & SPARSE else chunk
        need(len(chunk) % dtype.itemsize == 0, "part of an element")
        chunks.append(chunk)
    values = np.frombuffer(b"".join(chunks), dtype)
    need(block[0] == b"close" and block[1][0] == values.size, "bad close")
    if flags & OPEN:
        need(rank > 0 and shape[0] == 0 and all(shape[1:]), "bad open shape")
        shape[0] = values.size // math.prod(shape[1:])
    need(math.prod(shape) == values.size, "payload does not fill the shape")
    tags = read_tags(body[8 * rank :])
    return Record(values.reshape(shape), tags, flags, partial, final, code == BF16, shard)


def read(data: bytes) -> list[Record]:
    """The records of one or more streams."""
    records = []
    rest = blocks(data)
    need(data, "no bytes")
    while (block := next(rest))[0]:
        need(block[0] == MAGIC and block[1][0] in (1, 2), "not the start of version 1 or 2")
        shard = None
        while (block := next(rest))[0] != b"end" or shard:
            kind, fields, _ = block
            if kind == b"record":
                records.append(read_record(block, rest, shard))
            elif kind == b"shard" and not shard:
                need(fields[2] in (1, 2), "unknown cut")
                shard = Shard(fields[0], fields[1], fields[2], fields[3], fields[4])
            else:
                need(kind == b"seal" and shard and fields[0] == shard.index, "out of order")
                assert shard
                need(fields[2] < 2, "bad seal")
                shard.length, shard.last, shard = fields[1], bool(fields[2]), None
    return records


def block(kind: bytes, fields: Sequence[int] = (), body: bytes = b"", version: int = 1) -> bytes:
    body_sum = zlib.crc32(body) if kind == b"record" or version == 2 else 0
    head = struct.pack("<8s6QI", kind, len(body), *fields, *[0] * (5 - len(fields)), body_sum)
    return head + struct.pack("<I", zlib.crc32(head)) + body.ljust(padded(len(body)), b"\0")


def tag(key: str, value: Value, critical: bool = False) -> bytes:
    if isinstance(value, tuple):
        kind, data = value
    elif isinstance(value, bytes):
        kind, data = 4, value
    elif all(isinstance(each, str) for each in value):
        kind, data = 1, "".join(f"{each}\0" for each in value).encode(errors="surrogateescape")
    else:
        kind = 2 if isinstance(value[0], int) else 3
        data = np.array(value, "<i8" if kind == 2 else "<f8").tobytes()
    name = key.encode() + b"\0"
    return struct.pack("<IHBB", len(data), len(name), kind, critical) + name + data


def sparse_chunk(values: npt.NDArray[Any]) -> bytes:
    stored = values.view(f"u{values.itemsize}") != 0
    edges = np.flatnonzero(np.diff(np.concatenate([[0], stored, [0]])))
    table = np.stack([edges[::2], edges[1::2] - edges[::2]], 1).astype("<u8").tobytes()
    body = table.ljust(padded(len(table)), b"\0") + values[stored].tobytes()
    return block(b"sparse", [values.size, len(edges) // 2], body)


def tensor(record: Record, chunk: int = 1 << 20) -> bytes:
    """The blocks of one record, with `chunk` elements to a chunk."""
    array = record.array
    code = BF16 if record.bf16 else next(c for c, t in TYPES.items() if np.dtype(t) == array.dtype)
    shape = (0,) + array.shape[1:] if record.flags & OPEN else array.shape
    body = struct.pack(f"<{array.ndim}Q", *shape)
    body += b"".join(tag(key, value, key in CRITICAL_TAGS)
                     for key, value in sorted(record.tags.items()))
    fields = [code, array.ndim, record.flags, record.partial, record.final_type]
    parts = [array.ravel()[at : at + chunk] for at in range(0, array.size, chunk)]
    payload = [sparse_chunk(part) if record.flags & SPARSE else block(b"dense", [], part.tobytes())
               for part in parts]
    return block(b"record", fields, body) + b"".join(payload) + block(b"close", [array.size])


def part(shard: Shard, tensors: bytes) -> bytes:
    marks = [shard.fingerprint, shard.index, shard.cut, shard.first, shard.overlap]
    return (block(b"shard", marks) + tensors
            + block(b"seal", [shard.index, shard.length, shard.last]))


def stream(contents: bytes) -> bytes:
    return block(MAGIC, [1]) + contents + block(b"end", [len(contents) + 128])


def with_checksums(data: bytes) -> bytes:
    """One stream of version 1 as version 2, with all dense chunks as large as they may be."""
    result, payload = [block(MAGIC, [2])], bytearray()
    for kind, fields, body in list(blocks(data))[1:-2]:
        if kind == b"dense":
            payload += body
            continue
        result += [block(b"dense", [], bytes(payload[at : at + CHUNK]), 2)
                   for at in range(0, len(payload), CHUNK)]
        result.append(block(kind, fields, body, 2))
        payload.clear()
    return b"".join(result) + block(b"end", [sum(map(len, result)) + 64])


def write(*records: Union[Record, npt.NDArray[Any]], chunk: int = 1 << 20) -> bytes:
    """A stream of records, or of bare arrays."""
    return stream(b"".join(tensor(each if isinstance(each, Record) else Record(each), chunk)
                           for each in records))
