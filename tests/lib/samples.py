"""What the streams in tests/data/tsr and tsr2 hold. They must open for ever: never rewrite one."""

from typing import Any, Sequence

import numpy as np
import numpy.typing as npt

from tsr import (LEAD_IN, MEAN, OPEN, SPARSE, STD, TOP_K, TYPES, Record, Shard, Value, part, stream,
                 tensor, with_checksums, write)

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


def text_table(names: str, rows: Sequence[Sequence[Any]], text_columns: list[int],
               dtype: str = "f8") -> Record:
    """Its list has the texts in the order of their first use."""
    texts: dict[str, int] = {}
    cells = [[texts.setdefault(cell, len(texts)) if i in text_columns else cell
              for i, cell in enumerate(row)] for row in rows]
    tags: dict[str, Value] = {"columns": names.split()}
    if text_columns:
        tags |= {"text-columns": text_columns, "text-list": list(texts)}
    return Record(np.array(cells, dtype).reshape(len(rows), len(names.split())), tags)


def top_k_part(table: Record, rule: list[int]) -> Record:
    final_type = 13 if table.array.dtype == "f8" else 9
    return Record(table.array, table.tags | {"top-k": rule}, table.flags, TOP_K, final_type)


def mean_and_std_parts(terms: npt.NDArray[Any], flags: int = 0,
                       final_type: int = 13) -> list[Record]:
    """Of the terms along the first axis. With no terms, the elements are NaN."""
    with np.errstate(invalid="ignore"):
        means = terms.sum(0, "f8") / len(terms)
        squares = ((terms - means) ** 2).sum(0) if len(terms) else means
    sums = terms.sum(0, "f8") if len(terms) else means
    return [Record(np.asarray(values), {"partial-terms": [len(terms)]}, flags, partial, final_type)
            for values, partial in ((sums, MEAN), (means, STD), (squares, STD))]


def encoded(name: str, data: bytes, tags: dict[str, Value]) -> Record:
    return Record(np.frombuffer(data, "u1"), {"encoded-as": [name], **tags})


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

PEOPLE = [text_table("row source score", [[0, "a.jpg", 0.5], [1, "b, c.jpg", 2]], [1]),
          text_table("row source score", [[2, "", -1], [3, "größe.png", np.nan]], [1])]
SOUND = encoded("pcm_s16le", bytes([1, 0, 2, 0, 3, 0]), {
    "packet-list": [4, 0, 0, 2, 1, 2, 2, 2, 1, 1], "packet-timebase": [1, 8000],
    "packet-track": [1], "packet-sampling": [8000, 1]})
MATCHES = [[[0, 0, 0.5, "cat"], [0, 1, 0.25, "dog"], [1, 1, 1, "dog"]],
           [[1, 2, 0.5, "eel"], [0, 3, 0.5, "fox"], [0, 2, 0.75, "eel"]]]

# The kinds of record that version 2 added, in tests/data/tsr2. The video packets are made up.
SAMPLES_2 = {
    "checksums": with_checksums(shards(1, [Record(SPECKS)], [Record(SPECKS, flags=SPARSE)])),
    "text": write(*PEOPLE),
    "text-shards": shards(1, *([table] for table in PEOPLE)),
    "file": write(encoded("pnm", b"P5 2 1 255 \x00\xff", {"source": ["dot.pgm"]})),
    "packets": write(encoded("h264", b"IIIIPPB", {
        "packet-list": [4, 0, -(2**63), 1, 3, 2, 2, 0, 1, 0, 1, 1, 1, 0, 0],
        "packet-timebase": [1, 25], "packet-setup": b"\1\0\2", "packet-track": [0],
        "camera": ["left"], "frame": [1], "time": [40_000_000], "size": [16, 16]})),
    "sound": write(Record(SIX.astype("u1"), {"frame": [0], "sound-packets": write(SOUND)})),
    "colors": write(
        Record(SIX.astype("u1"), {"pixfmt": ["gray"], "icc": b"made up", "page": [1],
                                  "subfolder": ["a/b"]}),
        Record(np.array([[[38055] * 3, [0] * 3]], "u2"), {
            "pixfmt": ["rgb"], "primaries": ["bt2020"], "transfer": ["smpte2084"],
            "mastering-display": [0.68, 0.32, 0.265, 0.69, 0.15, 0.06, 0.3127, 0.329, 0.005,
                                  1000.0],
            "content-light": [203, 100], "field-order": ["top"], "duration": [40_000_000]})),
    "orientation": write(Record(SIX.astype("u1"), {"pixfmt": ["gray"],
                                                   "orientation": [0, 1, 1, 0]})),
    "cameras": write(Record(SPECKS, {"camera-names": ["left"], "camera-models": [
        *[9.0, 0, 4, 0, 9, 3, 0, 0, 1], *np.eye(3).flat, 0, 0, 5, 0, -0.1, *[0] * 13]})),
    "clock": write(Record(SIX.astype("u1"), {"camera": ["left"], "clock": [0], "frame": [-2]})),
    "row-labels": shards(1, [Record(SIX.astype("f4"), {"row": [0], "row-labels": ["the", ""]})]),
    "moments": shards(2, mean_and_std_parts(np.array([[1, 0], [1, 4]])),
                      mean_and_std_parts(np.array([[7, 0], [7, 4]]))),
    "top-k": shards(1, *([top_k_part(text_table("query row score label", rows, [3]),
                                     [0, 2, 1, 1, 2])] for rows in MATCHES)),
}
