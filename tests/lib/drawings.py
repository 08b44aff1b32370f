"""Measures what vdraw has drawn on a flat ground."""

from pathlib import Path
from typing import Any, Iterable, Sequence

import numpy as np
import numpy.typing as npt
from scipy import ndimage  # type: ignore[import]

Array = npt.NDArray[Any]
GROUND = 120


def write_table(path: str, header: str, rows: Iterable[Sequence[object]]) -> None:
    Path(path).write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]) + "\n")


def write_ground(path: str, size: tuple[int, int], frames: int, rate: int = 30) -> None:
    header = f"YUV4MPEG2 W{size[0]} H{size[1]} F{rate}:1 Ip A1:1 Cmono\n".encode()
    Path(path).write_bytes(header + (b"FRAME\n" + bytes([GROUND]) * size[0] * size[1]) * frames)


def painted(image: Array) -> Array:
    """How far each pixel of RGB is from the ground, beyond what conversions may change."""
    result: Array = np.maximum(abs(image.astype(float) - GROUND).max(2) - 3, 0)
    return result


def rings(image: Array) -> Array:
    """The centres (x, y) of the round holes that are enclosed by paint, from left to right."""
    paint = painted(image)
    holes, _ = ndimage.label(ndimage.binary_fill_holes(paint > 0) & (paint == 0))
    centres = []
    for box in ndimage.find_objects(holes):
        height, width = holes[box].shape
        if min(height, width) >= 5 and abs(height - width) <= 1:
            y, x = ndimage.center_of_mass(holes[box] > 0)
            centres.append([box[1].start + x, box[0].start + y])
    return np.array(sorted(centres)).reshape(-1, 2)


def assert_rings(image: Array, wanted: npt.ArrayLike, tolerance: float = 0.4) -> None:
    places = np.array(sorted(np.reshape(wanted, (-1, 2)).tolist())).reshape(-1, 2)
    found = rings(image)
    assert found.shape == places.shape and np.all(abs(found - places) < tolerance), (found, places)
