"""Planar images for tests, and the formulas of BT.601, BT.709 and BT.2020 in double precision."""

from typing import Any, Sequence

import numpy as np
import numpy.typing as npt

import tsr

Array = npt.NDArray[Any]
WEIGHTS = {"601": (0.299, 0.114), "709": (0.2126, 0.0722), "2020": (0.2627, 0.0593)}


def steps(pixfmt: str) -> tuple[int, int]:
    """Luma samples to one chroma sample, down and across."""
    return (1, 1) if "444" in pixfmt else (1, 2) if "422" in pixfmt else (2, 2)


def depth(pixfmt: str) -> int:
    return int(pixfmt[len("yuv420p"):] or 8)


def record(pixfmt: str, parts: Sequence[Array], **tags: str) -> tsr.Record:
    """An image of Y, Cb and Cr."""
    height, width = parts[0].shape
    stored = [parts[0], np.dstack(parts[1:])] if pixfmt == "nv12" else parts
    flat = np.concatenate([part.ravel() for part in stored])
    made = tsr.Record(flat.astype("u1" if depth(pixfmt) == 8 else "u2"))
    made.tags = {"pixfmt": [pixfmt], "size": [width, height]}
    made.tags.update({key: [value] for key, value in tags.items()})
    return made


def noise(rng: np.random.Generator, pixfmt: str, height: int, width: int) -> list[Array]:
    down, across = steps(pixfmt)
    shapes = [(height, width)] + [(-(-height // down), -(-width // across))] * 2
    return [rng.integers(0, 2 ** depth(pixfmt), shape) for shape in shapes]


def planes(image: tsr.Record) -> list[Array]:
    pixfmt = str(image.tags["pixfmt"][0])
    width, height = np.array(image.tags["size"])
    luma, chroma = image.array[: width * height], image.array[width * height :]
    pair = chroma.reshape(-1, 2).T if pixfmt == "nv12" else chroma.reshape(2, -1)
    return [luma.reshape(height, width), *pair.reshape(2, -(-height // steps(pixfmt)[0]), -1)]


def positions(count: int, step: int, cosited: bool) -> Array:
    """Where samples lie, in pixels from the edge of the image."""
    return np.arange(count) * step + (0.5 if cosited else step / 2)


def coding(limits: str, bits: int) -> tuple[Array, Array]:
    """The stored numbers of Y, Cb and Cr are the first of these plus the second times the value."""
    unit = 2.0 ** (bits - 8)
    if limits == "limited":
        return np.array([16, 128, 128]) * unit, np.array([219, 224, 224]) * unit
    return np.array([0, 128, 128]) * unit, np.full(3, 2.0**bits - 1)


def to_rgb(stored: Array, matrix: str, limits: str, bits: int = 8) -> Array:
    """From [...,3] to RGB of 0 to 1, not clipped."""
    (red, blue), (zero, unit) = WEIGHTS[matrix], coding(limits, bits)
    y, cb, cr = np.moveaxis((stored - zero) / unit, -1, 0)
    r, b = y + 2 * (1 - red) * cr, y + 2 * (1 - blue) * cb
    return np.stack([r, (y - red * r - blue * b) / (1 - red - blue), b], -1)


def from_rgb(rgb: Array, matrix: str, limits: str, bits: int = 8) -> Array:
    """From [...,3] of 0 to 1 to stored numbers, neither rounded nor clipped."""
    (red, blue), (zero, unit) = WEIGHTS[matrix], coding(limits, bits)
    r, g, b = np.moveaxis(rgb, -1, 0)
    y = red * r + (1 - red - blue) * g + blue * b
    cb, cr = (b - y) / (2 - 2 * blue), (r - y) / (2 - 2 * red)
    stored: Array = zero + unit * np.stack([y, cb, cr], -1)
    return stored


def worst(got: Array, exact: Array, largest: int) -> float:
    """The greatest error of stored numbers."""
    assert got.shape == exact.shape, (got.shape, exact.shape)
    return float(np.abs(got - np.clip(exact, 0, largest)).max())
