"""What the streams in tests/data/tsr hold. They must open for ever: never rewrite one."""

import numpy as np

from tsr import LEAD_IN, OPEN, SPARSE, TYPES, Record, Shard, part, stream, tensor, write

SIX = np.arange(6).reshape(2, 3)
SPECKS = np.array([0, 0, 1.5, -0.0, 0, 0, 0, np.nan], "f4").reshape(2, 2, 2)


def shards(cut: int, *contents: list[Record], overlap: int = 0) -> bytes:
    """Each stands for two rows or frames."""
    last = len(contents) - 1
    return stream(b"".join(
        part(Shard(0x0123456789ABCDEF, index, cut, 2 * index, overlap, 2, index == last),
             b"".join(map(tensor, records)))
        for index, records in enumerate(contents)))


def frame(number: int, flags: int = 0) -> Record:
    return Record(SIX.astype("u1") + number, {"camera": ["left"], "frame": [number]}, flags)


SAMPLES = {
    "nothing": write(),
    "types": write(*(SIX.astype(dtype) for dtype in dict.fromkeys(TYPES.values())),
                   Record(np.array([0x3F80, 0xC000], "u2"), bf16=True)),
    "ranks": write(np.array(7.0), np.zeros((0, 3), "f4"), np.zeros((3, 0), "f4"),
                   SIX.reshape(1, 2, 1, 1, 3, 1, 1, 1)),
    "chunks": write(SIX, Record(SIX, flags=OPEN), Record(SIX[:0], flags=OPEN), chunk=4),
    "sparse": write(Record(SPECKS, {"origin": [-1.0, 0.0, 2.0], "voxel": [0.5]}, SPARSE),
                    Record(SPECKS, flags=SPARSE | OPEN), chunk=3),
    "tags": write(Record(SIX.astype("f8"), {
        "name": ["größe"], "source": ["a/b.csv"], "metadata": ["key", "value"],
        "axes": ["row", ""], "columns": ["x", "y", "z"], "row": [10],
        "x-reals": [0.25, 1.0], "x-later-type": (9, b"\1\2\3")})),
    "measures": write(Record(SIX.astype("u1"), {"noise": [4.0]}), Record(SIX / 2, {"count": [2]}),
                      Record(SPECKS, {"sightings": [0.0, 1, 2, 3, 0, 0, 1, 0.01, 0.002, 1]})),
    "images": write(
        Record(np.arange(17, dtype="u1"), {
            "pixfmt": ["yuv420p"], "size": [3, 3], "matrix": ["709"], "range": ["limited"],
            "siting": ["left"], "aspect": [1, 1], "camera": ["left"], "frame": [3],
            "time": [100_000_000], "rate": [30, 1]}),
        Record(SIX.astype("u2").reshape(1, 2, 3), {
            "axes": ["y", "x", "channel"], "pixfmt": ["rgb"],
            "view": [8.0, 4.0, 2.0, 0.0, 2.0, 2.0]})),
    "row-shards": shards(1, *([Record(SIX + 6 * i, {"row": [2 * i], "rows": [4]})]
                              for i in (0, 1))),
    "frame-shards": shards(2, [frame(0), frame(1)], [frame(1, LEAD_IN), frame(2), frame(3)],
                           overlap=1),
    "partials": shards(2, *([Record(SIX + i, partial=how, final_type=7) for how in (1, 2, 3)]
                            for i in (0, 1))),
    "two-streams": write(SIX) + write(SIX.T.copy()),
}
