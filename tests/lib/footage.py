"""Small clips of a disc before a textured ground, and what vmotion makes of them."""

from typing import Any, Iterable, Optional, Sequence

import numpy as np
import numpy.typing as npt

import tsr
from tools import records

__all__ = ["clip", "motion", "miss"]

Array = npt.NDArray[Any]
Place = Sequence[float]


def clip(path: Iterable[Optional[Place]], radius: float = 4, contrast: float = 100,
         sigma: Any = 1.2, gain: Any = 1, offset: Any = 0) -> Array:
    """A frame of 160x120 for each place (x, y), or without the disc for None."""
    random = np.random.default_rng(1)
    y, x = np.mgrid[:120, :160]
    ground = 80 + 25 * np.sin(x / 9) * np.cos(y / 13) + random.uniform(-3, 3, x.shape)
    covers = np.array([0 * x if at is None else
                       np.clip(radius + 0.5 - np.hypot(x - at[0], y - at[1]), 0, 1) for at in path])
    frames = (ground + contrast * covers) * gain + offset + sigma * random.normal(size=covers.shape)
    result: Array = np.clip(frames.round(), 0, 255).astype(np.uint8)
    return result


def motion(frames: Array, options: str = "") -> dict[int, Array]:
    """By frame number."""
    return {int(each.tags["frame"][0]): each.array
            for each in records(f"vmotion {options}", tsr.write(*frames))}


def miss(image: Array, place: Place, others: Sequence[Place] = ()) -> float:
    """How far from the place the centre of the motion is, apart from that around other places.
    Infinite if there is none, or if any lies over 12 pixels from it."""
    points = np.argwhere(image)[:, ::-1]
    for other in others:
        points = points[np.hypot(*(points - other).T) > 8]
    if len(points) == 0 or np.hypot(*(points - place).T).max() > 12:
        return np.inf
    center = np.average(points, 0, image[points[:, 1], points[:, 0]].astype(float))
    return float(np.hypot(*(center - place)))
