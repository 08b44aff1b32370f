"""Sparse records too large for any array: each is a shape, and its values by their indices."""

import struct
from typing import Optional

import numpy as np

import tsr

Points = dict[tuple[int, ...], float]


def tensor(shape: tuple[int, ...], points: Points,
           tags: Optional[dict[str, tsr.Value]] = None) -> bytes:
    """The blocks of one f32 record."""
    body = struct.pack(f"<{len(shape)}Q", *shape)
    body += b"".join(tsr.tag(key, value) for key, value in sorted((tags or {}).items()))
    places = sorted(points)
    runs = np.array([[np.ravel_multi_index(at, shape), 1] for at in places], "<u8").tobytes()
    values = np.array([points[at] for at in places], "<f4").tobytes()
    size = int(np.prod(shape))
    chunk = runs.ljust(tsr.padded(len(runs)), b"\0") + values
    return (tsr.block(b"record", [12, len(shape), tsr.SPARSE], body)
            + tsr.block(b"sparse", [size, len(places)], chunk) + tsr.block(b"close", [size]))


def read(data: bytes) -> tuple[tuple[int, ...], Points]:
    """The shape of a stream's one sparse record, and its values that are not 0."""
    blocks = list(tsr.blocks(data))
    ((fields, body),) = [(fields, body) for kind, fields, body in blocks if kind == b"record"]
    assert fields[2] & tsr.SPARSE
    shape = struct.unpack_from(f"<{fields[1]}Q", body)
    dtype = tsr.TYPES[fields[0]]
    points: Points = {}
    start = 0
    for kind, fields, body in blocks:
        if kind == b"sparse":
            extent, count = fields[:2]
            runs = np.frombuffer(body, "<u8", 2 * count).reshape(-1, 2).tolist()
            offsets = [start + offset + i for offset, length in runs for i in range(length)]
            values = np.frombuffer(body[tsr.padded(16 * count):], dtype).tolist()
            for offset, value in zip(offsets, values):
                if value != 0:
                    points[tuple(map(int, np.unravel_index(offset, shape)))] = value
            start += extent
    return shape, points
