#!/usr/bin/env python3
"""A stage of a pipeline in Python: a 3x3 median filter, with nothing but NumPy.

    icolor --pixfmt gray clip.mp4 | scripts/examples/median.py | tcat -o clean.y4m

It reads and writes the stream of tsr(5) a record at a time, and keeps the tags. To make a stage
of your own, replace median() with any function that keeps the type and shape.
"""

import struct
import sys
import zlib
from typing import Any

import numpy as np
import numpy.typing as npt

START = b"\x89TSR\r\n\x1a\n"
TYPES = dict(enumerate("? u1 i1 u2 i2 u4 i4 u8 i8 f2".split(), 1)) | {12: "f4", 13: "f8"}
HEADER = struct.Struct("<8s6QI")


def median(image: npt.NDArray[Any]) -> npt.NDArray[Any]:
    padded = np.pad(image, [(1, 1)] * 2 + [(0, 0)] * (image.ndim - 2), "edge")
    height, width = image.shape[:2]
    shifted = [padded[y : y + height, x : x + width] for y in range(3) for x in range(3)]
    return np.sort(shifted, axis=0)[4, ...]


def read(size: int) -> bytes:
    data = sys.stdin.buffer.read(size)
    if len(data) < size:
        sys.exit("median.py: the stream is cut off")
    return data


def read_block() -> tuple[bytes, list[int], bytes]:
    header = read(64)
    if header[60:] != struct.pack("<I", zlib.crc32(header[:60])):
        sys.exit("median.py: expected a tensor stream")
    kind, size, *fields, checksum = HEADER.unpack_from(header)
    body = read(size + -size % 64)[:size]
    if checksum and checksum != zlib.crc32(body):
        sys.exit("median.py: the stream is damaged")
    return kind.rstrip(b"\0"), fields, body


def write_block(kind: bytes, fields: list[int], body: bytes = b"") -> int:
    checksum = zlib.crc32(body) if kind == b"record" else 0
    header = HEADER.pack(kind, len(body), *(fields + [0] * 5)[:5], checksum)
    header += struct.pack("<I", zlib.crc32(header))
    return sys.stdout.buffer.write(header + body + bytes(-len(body) % 64))


def has_critical_tag(tags: bytes) -> bool:
    """Such a tag changes what the elements mean, as in a table with text columns."""
    at = 0
    while at < len(tags):
        value_size, key_size, _, critical = struct.unpack_from("<IHBB", tags, at)
        if critical:
            return True
        at += 8 + key_size + value_size
    return False


def filter_record(fields: list[int], description: bytes) -> int:
    code, rank = fields[:2]
    payload = bytearray()
    while (block := read_block())[0] == b"dense":
        payload += block[2]
    if block[0] != b"close" or code not in TYPES or rank < 2:
        sys.exit("median.py: expected dense images; try icolor or tcat --dense first")
    if has_critical_tag(description[8 * rank :]):
        sys.exit("median.py: found a critical tag, expected plain images")
    shape = struct.unpack_from(f"<{rank}Q", description)
    result = median(np.frombuffer(payload, TYPES[code]).reshape(-1, *shape[1:]))
    return (write_block(b"record", fields, description)
            + write_block(b"dense", [], result.tobytes()) + write_block(b"close", [result.size]))


def main() -> None:
    # The end is written only once it has been read, so a failure upstream reaches the last tool.
    length = 0
    while length > 0 or sys.stdin.buffer.peek(1):  # type: ignore[attr-defined]
        kind, fields, body = read_block()
        if kind == START and length == 0:
            length = write_block(START, [1])
        elif kind == b"record":
            length += filter_record(fields, body)
        elif kind == b"end":
            write_block(b"end", [length + 64])
            length = 0
        else:
            sys.exit(f"median.py: found a block {kind!r}, expected a record")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
